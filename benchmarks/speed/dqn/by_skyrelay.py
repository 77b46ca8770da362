"""DQfD with no demonstrations: as plain as the peer's DQN, except on the way to the goal."""

import math
import sys
import time
from dataclasses import replace

import gymnasium as gym

from skyrelay.methods import DQfD
from speed.dqn import ours, work
from speed.dqn.tasks import Finishing
from speed.judging import mean_return
from speed.race import report

contest, seed = sys.argv[1], int(sys.argv[2])
steps = work.PATIENCE if contest == "goal" else work.STEPS
method = DQfD(
    ours.NETWORK, ours.ROUNDS, exploration=work.EXPLORATION, annealing=work.ANNEALING / steps
)
method = replace(method, l2_weight=0, priority_power=0)
if contest == "goal":
    network = replace(ours.NETWORK, normalised=True, learning_rate=4e-4, target_rate=0.03)
    method = replace(method, network=network)
    method.fit(None, Finishing(), steps=steps, seed=seed)
    report(math.inf)
else:
    method = replace(method, n_step_weight=0, double=False)
    env = ours.copies() if contest == "many" else gym.make(work.TASK)
    start = time.perf_counter()
    policy = method.fit(None, env, steps=steps, seed=seed)
    report(time.perf_counter() - start, mean_return(policy, work.TASK))

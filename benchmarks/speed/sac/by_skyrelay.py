"""With the peers' network: no layer normalisation."""

import sys
import time

import gymnasium as gym

from skyrelay.learn.off_policy import Rounds
from skyrelay.methods import SAC
from speed.judging import mean_return
from speed.race import report
from speed.sac import work

env = gym.make_vec(work.TASK, work.COPIES, "sync", {"autoreset_mode": "SameStep"})
start = time.perf_counter()
# Updates begin after the round that completes the warm-up, and the peers' after the next one.
rounds = Rounds(work.ROUND, warm_up=work.WARM_UP + 1)
method = SAC(
    work.HIDDEN,
    work.BATCH,
    work.LEARNING_RATE,
    target_rate=work.TARGET_RATE,
    rounds=rounds,
    normalised=False,
)
policy = method.fit(None, env, steps=work.WARM_UP + work.UPDATES, seed=int(sys.argv[1]))
report(time.perf_counter() - start, mean_return(policy, work.TASK))

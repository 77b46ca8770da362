"""With one-step targets, as the peer has. Without layer normalisation its values run away."""

import sys
import time
from dataclasses import replace

from skyrelay import Episodes
from skyrelay.methods import SQIL
from speed.dqn import ours, work
from speed.dqn.tasks import demonstrations
from speed.judging import mean_return
from speed.race import report

env, (observations, actions) = ours.copies(), zip(*demonstrations(), strict=True)
start = time.perf_counter()
demos = Episodes.from_arrays(observations, actions)
sqil = SQIL(1, ours.ROUNDS, replace(ours.NETWORK, normalised=True))
policy = sqil.fit(demos, env, steps=work.STEPS, seed=int(sys.argv[1]))
report(time.perf_counter() - start, mean_return(policy, work.TASK))

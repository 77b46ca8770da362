"""With no environment, so the time includes the error on held-out episodes."""

import sys
import time

from skyrelay import Episodes
from skyrelay.learn.cloning import LAST_SHARE
from skyrelay.methods import BC
from speed.cloning.work import BATCH, HIDDEN, LEARNING_RATE, SHOWN, UPDATES, episodes, error
from speed.race import report

shown = episodes(SHOWN)
start = time.perf_counter()
method = BC(HIDDEN, round(UPDATES / (1 + LAST_SHARE)), BATCH, LEARNING_RATE)
policy = method.fit(Episodes.from_arrays(*shown), seed=int(sys.argv[1]))
report(time.perf_counter() - start, error(lambda seen: policy.predict(seen)[0]))

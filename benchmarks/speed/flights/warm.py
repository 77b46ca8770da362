"""Timing work that has been done before in the same process."""

import time
from collections.abc import Callable
from statistics import median

from speed.race import report


def report_warm(work: Callable[[], float | None], times: int) -> None:
    """`work` returns its quality. The first run does not count."""
    quality, seconds = work(), []
    for _ in range(times):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    report(median(seconds), quality)

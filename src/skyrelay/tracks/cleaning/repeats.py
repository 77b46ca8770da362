"""Fixes that say nothing new."""

import numpy as np

from skyrelay.tracks.cleaning.fixes import Fixes, Mask

ECHO_FIXES = 8
ECHO_S = 30.0


def repeated_position(fixes: Fixes) -> Mask:
    """The last known position again, or a recent one that a slower receiver passes on late."""
    repeated = fixes.step_km == 0
    x = np.ascontiguousarray(fixes.place[:, 0])
    for lag in range(2, ECHO_FIXES + 1):
        then = np.flatnonzero(x[lag:] == x[:-lag])
        now = then + lag
        repeated[now] |= (
            (fixes.leg[now] == fixes.leg[then])
            & (fixes.time_s[now] - fixes.time_s[then] <= ECHO_S)
            & (fixes.place[now] == fixes.place[then]).all(axis=1)
        )
    return repeated


def repeated_time(fixes: Fixes) -> Mask:
    """A second fix for the same instant."""
    return fixes.step_s == 0

"""Fixes that say nothing new."""

import numpy as np

from skyrelay.tracks.cleaning.fixes import Fixes, Indices, Mask, neighbours

ECHO_FIXES = 8
ECHO_S = 30.0
COVERED_S = 120.0


def standstill(fixes: Fixes) -> Mask:
    """The last known position again."""
    return _seen_before(fixes, range(1, 2), np.inf)


def echo(fixes: Fixes) -> Mask:
    """A recent position that a slower receiver passes on late."""
    return _seen_before(fixes, range(2, ECHO_FIXES + 1), ECHO_S)


def _seen_before(fixes: Fixes, lags: range, within_s: float) -> Mask:
    repeated = np.zeros(len(fixes), bool)
    x = np.ascontiguousarray(fixes.place[:, 0])
    for lag in lags:
        then = np.flatnonzero(x[lag:] == x[:-lag])
        now = then + lag
        repeated[now] |= (
            (fixes.leg[now] == fixes.leg[then])
            & (fixes.time_s[now] - fixes.time_s[then] <= within_s)
            & (fixes.place[now] == fixes.place[then]).all(axis=1)
        )
    return repeated


def second_recording(fixes: Fixes, source: Indices) -> Mask:
    """Fixes from a moment that the track's fullest file covers.

    Two sites differ in their clocks, and may differ in the kind of altitude, so their fixes would
    zigzag if they were interleaved.
    """
    files = int(source.max()) + 1
    pairs, pair, sizes = np.unique(
        fixes.leg_number * files + source[fixes.row], return_inverse=True, return_counts=True
    )
    # Each file's rank within its track; a lower one is fuller.
    rank = np.empty(len(pairs), int)
    rank[np.lexsort((-sizes, pairs // files))] = np.arange(len(pairs))
    rank = (rank - np.searchsorted(pairs // files, pairs // files))[pair]
    covered = np.zeros(len(fixes), bool)
    for better in range(rank.max()):
        trusted = (rank <= better) & ~covered
        before, after = neighbours(trusted)
        covered |= (
            (rank == better + 1)
            & (trusted[before] & trusted[after] & (fixes.leg[before] == fixes.leg[after]))
            & (fixes.time_s[after] - fixes.time_s[before] <= COVERED_S)
        )
    return covered


def repeated_time(fixes: Fixes) -> Mask:
    """A second fix for the same instant."""
    return fixes.step_s == 0

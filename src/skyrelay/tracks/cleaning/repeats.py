"""Fixes that say nothing new."""

import numpy as np

from skyrelay.tracks.cleaning.fixes import Fixes, Indices, Mask, neighbours

ECHO_FIXES = 8
ECHO_S = 30.0
COVERED_S = 120.0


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

"""Recorded positions as flat arrays, so that each rule treats all tracks in one sweep."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from skyrelay.tracks.geodesy import Floats, arc_km

Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Fixes:
    """Fixes in order of track and time. Step `i` leads from fix `i - 1` to fix `i`."""

    row: Indices  # in the table that is being cleaned
    leg: Indices  # the row where the track, or this leg of it, began before any was dropped
    time_s: Floats
    place: Floats  # unit vectors
    altitude_ft: Floats

    def __len__(self) -> int:
        return len(self.row)

    def __getitem__(self, which: Mask | Indices | slice) -> Self:
        arrays: list[NDArray] = [self.row, self.leg, self.time_s, self.place, self.altitude_ft]
        if isinstance(which, slice):
            return type(self)(*(array[which] for array in arrays))
        chosen = np.flatnonzero(which) if which.dtype == bool else which
        return type(self)(*(array.take(chosen, axis=0) for array in arrays))

    @cached_property
    def first(self) -> Mask:
        """Which fixes begin a leg; no step leads to them."""
        return np.diff(self.leg, prepend=-1) != 0

    @cached_property
    def last(self) -> Mask:
        return np.roll(self.first, -1)

    @cached_property
    def leg_number(self) -> Indices:
        """For each fix, how many legs come before its own."""
        return np.cumsum(self.first) - 1

    @cached_property
    def step_s(self) -> Floats:
        return self._steps(self.time_s)

    @cached_property
    def move(self) -> Floats:
        """The chord of each step."""
        return self._steps(self.place)

    @cached_property
    def step_km(self) -> Floats:
        return arc_km(self.move)

    @cached_property
    def step_ft(self) -> Floats:
        return self._steps(self.altitude_ft)

    @cached_property
    def bounds(self) -> tuple[Indices, Indices]:
        """Each leg's first fix and its last."""
        return np.flatnonzero(self.first), np.flatnonzero(self.last)

    def bounds_around(self, index: Indices) -> tuple[Indices, Indices]:
        """The first and last fix of the leg that each of these fixes is in."""
        starts, ends = self.bounds
        leg = np.searchsorted(ends, index)
        return starts[leg], ends[leg]

    def inward(self, end: Indices, limit: Indices, seconds: float) -> Indices:
        """From `end` towards `limit`, the first fix at least so long away, or else `limit`."""
        near, far = end, limit
        while (np.abs(far - near) > 1).any():
            middle = (near + far) // 2
            enough = np.abs(self.time_s[middle] - self.time_s[end]) >= seconds
            near, far = np.where(enough, near, middle), np.where(enough, middle, far)
        return far

    def in_legs_with(self, marked: Mask) -> Mask:
        """All fixes of the legs that have a marked one."""
        starts, ends = self.bounds
        return np.repeat(np.logical_or.reduceat(marked, starts), ends - starts + 1)

    def _steps(self, values: Floats) -> Floats:
        """Differences; NaN where no step leads, so that every comparison there is false."""
        steps = np.empty_like(values)
        np.subtract(values[1:], values[:-1], out=steps[1:])
        steps[self.bounds[0]] = np.nan
        return steps


def runs(begins: Mask) -> tuple[Indices, Indices]:
    """Start and size of each run of fixes, given the fixes that begin one."""
    starts = np.flatnonzero(begins)
    return starts, np.diff(starts, append=len(begins))


def neighbours(marked: Mask) -> tuple[Indices, Indices]:
    """For each fix, the nearest marked one at or before it, and at or after it.

    Where there is none, it is the first or last fix of all: check that it is marked.
    """
    index = np.arange(len(marked))
    before = np.maximum.accumulate(np.where(marked, index, 0))
    after = np.minimum.accumulate(np.where(marked, index, len(marked) - 1)[::-1])[::-1]
    return before, after

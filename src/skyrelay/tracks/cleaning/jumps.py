"""Jumps, and the excursions between a jump and its return.

A spike, a block of shifted altitudes or positions, and a clock that slips and recovers all look
alike: one step departs from the motion around it, and a later step undoes that departure.
"""

from dataclasses import dataclass

import numpy as np

from skyrelay.tracks.cleaning.fixes import Fixes, Indices, Mask, neighbours
from skyrelay.tracks.geodesy import EARTH_KM, Floats, lengths

LONGEST_STEP_S = 130.0  # over longer steps, the motion around says little
SPIKE_FIXES = 3
# A real change of level that is later reversed must not pass for an excursion, so anything longer
# than a spike has to jump this many times further.
BLOCK_FACTOR = 2.5
STUB_S = 600.0


@dataclass(frozen=True)
class Jumps:
    at: Indices  # the fix that each jump leads to
    offset: Floats  # how far it lands from where the motion around it leads
    strength: Floats  # the offset, in multiples of what manoeuvres and noise explain


def altitude_jumps(fixes: Fixes) -> Jumps:
    """Steps that depart from the rate of climb around them."""
    explained_ft = 300 + 15 * fixes.step_s
    return _jumps(fixes, fixes.step_ft[:, None], explained_ft)


def position_jumps(fixes: Fixes) -> Jumps:
    """Steps that depart from the velocity around them."""
    explained_km = 1 + 0.002 * fixes.step_s**2  # a turn at 0.4 g
    return _jumps(fixes, fixes.move, explained_km / EARTH_KM)


def altitude_excursion(fixes: Fixes) -> Mask:
    """Fixes between a jump in altitude and its return, or the nearby end of the leg."""
    return _excursions(fixes, altitude_jumps(fixes))


def position_excursion(fixes: Fixes) -> Mask:
    """Fixes between a jump in position and its return, or the nearby end of the leg."""
    return _excursions(fixes, position_jumps(fixes))


def frozen_altitude(fixes: Fixes) -> Mask:
    """An altitude that sticks in a climb or descent, then leaps to catch up."""
    jumps = altitude_jumps(fixes)
    leap = jumps.at[(jumps.strength > BLOCK_FACTOR) & (fixes.step_ft[jumps.at - 1] == 0)]
    stuck = neighbours(fixes.step_ft != 0)[0][leap - 1]
    first, last = fixes.bounds_around(leap)
    earlier, later = fixes.inward(stuck, first, 30), fixes.inward(leap, last, 30)
    # Level flight between two spikes has the same shape, so the leap must be the only jump about.
    alone = np.diff(np.searchsorted(jumps.at, [earlier, later], "right"), axis=0)[0] == 1

    def rate(start: Indices, end: Indices) -> Floats:
        seconds = np.maximum(fixes.time_s[end] - fixes.time_s[start], 1)
        return (fixes.altitude_ft[end] - fixes.altitude_ft[start]) / seconds

    before, across = rate(earlier, stuck), rate(stuck, leap)
    carries_on = alone & (np.abs(across - before) < 0.7 * np.maximum(abs(across), abs(before)))
    return _between(len(fixes), stuck[carries_on] + 1, leap[carries_on])


def _between(size: int, starts: Indices, stops: Indices) -> Mask:
    """True from each start up to its stop."""
    depth = np.bincount(starts, minlength=size + 1) - np.bincount(stops, minlength=size + 1)
    return np.cumsum(depth[:-1]) > 0


def _stubs(fixes: Fixes, jumps: Jumps) -> tuple[Indices, Indices]:
    """Start and stop of each short end of a leg that hangs on the leg's only jump."""
    first, last = fixes.bounds_around(jumps.at)
    alone = (np.diff(first, prepend=-1) != 0) & (np.diff(first, append=-1) != 0)
    # With no return to confirm it, the jump must be the plainer the sparser the track is.
    usual_step_s = (fixes.time_s[last] - fixes.time_s[first]) / (last - first)
    clear = alone & (jumps.strength > BLOCK_FACTOR + usual_step_s / 60)
    at, first, last = jumps.at[clear], first[clear], last[clear]
    head = 2 * at <= first + last
    start, stop = np.where(head, first, at), np.where(head, at, last + 1)
    short = (fixes.time_s[stop - 1] - fixes.time_s[start] < STUB_S) & (
        4 * (stop - start) < last - first
    )
    return start[short], stop[short]


def _jumps(fixes: Fixes, moves: Floats, explained: Floats) -> Jumps:
    step_s = np.maximum(fixes.step_s, 0.1)
    speed = lengths(moves) / step_s
    # The median is slow, so it is only taken where the rate changes enough to matter.
    along = np.einsum("ij,ij->i", moves[1:], moves[:-1]) / (step_s[1:] * step_s[:-1])
    change_squared = speed[1:] ** 2 + speed[:-1] ** 2 - 2 * along  # the law of cosines
    allowed = np.where(step_s <= LONGEST_STEP_S, (explained / step_s) ** 2, np.inf)
    at = np.union1d(
        np.flatnonzero(change_squared > allowed[1:]) + 1,
        np.flatnonzero(change_squared > allowed[:-1]),
    )
    first, last = fixes.bounds_around(at)
    at, first, last = (index[last - first >= 5] for index in (at, first, last))
    around = np.clip(at - 2, first + 1, last - 4)[:, None] + np.arange(5)
    rates = moves[around] / step_s[around, None]
    offset = moves[at] - np.sort(rates, axis=1)[:, 2] * step_s[at, None]
    strength = lengths(offset) / explained[at]
    return Jumps(at[strength > 1], offset[strength > 1], strength[strength > 1])


def _excursions(fixes: Fixes, jumps: Jumps) -> Mask:
    if not len(jumps.at):
        return np.zeros(len(fixes), bool)
    first, last = fixes.bounds_around(jumps.at)
    leaves, returns = jumps.at[:-1], jumps.at[1:]
    size = returns - leaves
    out, back = jumps.offset[:-1], jumps.offset[1:]
    strength = np.minimum(jumps.strength[:-1], jumps.strength[1:])
    undone = (
        (first[:-1] == first[1:])
        & (lengths(out + back) < 0.5 * np.minimum(lengths(out), lengths(back)))
        & ((size <= SPIKE_FIXES) | (strength > BLOCK_FACTOR))
        & (2 * size <= (last - first)[1:])
    )
    # The good stretch between two spikes also lies between jumps: the shorter run is wrong.
    rivals = np.pad(np.where(undone, size, np.inf), 1, constant_values=np.inf)
    chosen = undone & (size <= rivals[:-2]) & (size <= rivals[2:])
    # Where equally short runs alternate, the first has left the track and the second is back on it.
    number = np.arange(len(chosen))
    chosen &= (number - np.maximum.accumulate(np.where(chosen, -1, number))) % 2 == 1
    starts, stops = _stubs(fixes, jumps)
    return _between(len(fixes), np.r_[leaves[chosen], starts], np.r_[returns[chosen], stops])

"""Jumps, and the excursions between a jump and its return.

A spike, a block of shifted altitudes or positions, and a clock that slips and recovers all look
alike: one step departs from the motion around it, and a later step undoes that departure.
"""

from dataclasses import dataclass

import numpy as np

from skyrelay.tracks.cleaning.fixes import Fixes, Indices, Mask
from skyrelay.tracks.geodesy import EARTH_KM, Floats, lengths

LONGEST_STEP_S = 130.0  # over longer steps, the motion around says little
SPIKE_FIXES = 3
# A real change of level that is later reversed must not pass for an excursion, so anything longer
# than a spike has to jump this many times further.
BLOCK_FACTOR = 3.0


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
    moves = np.diff(fixes.place, axis=0, prepend=fixes.place[:1])
    return _jumps(fixes, moves, explained_km / EARTH_KM)


def altitude_excursion(fixes: Fixes) -> Mask:
    """Fixes between a jump in altitude and its return."""
    return _excursions(fixes, altitude_jumps(fixes))


def position_excursion(fixes: Fixes) -> Mask:
    """Fixes between a jump in position and its return."""
    return _excursions(fixes, position_jumps(fixes))


def _jumps(fixes: Fixes, moves: Floats, explained: Floats) -> Jumps:
    step_s = np.maximum(fixes.step_s, 0.1)
    rates = moves / step_s[:, None]
    # The median is slow, so it is only taken where the rate changes enough to matter.
    change = lengths(np.diff(rates, axis=0, prepend=np.nan))
    change = np.fmax(change, np.roll(change, -1))
    at = np.flatnonzero((change * step_s > explained) & (step_s <= LONGEST_STEP_S))
    first, last = fixes.bounds_around(at)
    at, first, last = (index[last - first >= 5] for index in (at, first, last))
    around = np.clip(at - 2, first + 1, last - 4)[:, None] + np.arange(5)
    offset = moves[at] - np.sort(rates[around], axis=1)[:, 2] * step_s[at, None]
    strength = lengths(offset) / explained[at]
    return Jumps(at[strength > 1], offset[strength > 1], strength[strength > 1])


def _excursions(fixes: Fixes, jumps: Jumps) -> Mask:
    wrong = np.zeros(len(fixes), bool)
    if len(jumps.at) < 2:
        return wrong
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
    wrong[leaves[chosen]] = wrong[returns[chosen]] = True
    return np.logical_xor.accumulate(wrong)

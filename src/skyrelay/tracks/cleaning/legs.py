"""Where one flight ends and the next begins under the same id."""

from dataclasses import replace
from itertools import groupby

import numpy as np

from skyrelay.tracks.cleaning.fixes import Fixes, Indices, Mask
from skyrelay.tracks.cleaning.ground import HIGHEST_GROUND_FT, nearest_airfield
from skyrelay.tracks.geodesy import km_between

SHORTEST_STOP_S = 120.0  # anything quicker is a touch-and-go
LONGEST_SILENCE_S = 12 * 3600.0  # no ocean takes longer
TURNAROUND_S = 1200.0
FINAL_KM, FINAL_FT = 12.0, 1500.0
ADJOINING_KM, ADJOINING_FT = 20.0, 3000.0


def split_legs(fixes: Fixes, ground_rows: Indices) -> Fixes:
    """Begin a new leg after each stop, whether it was seen on the ground or only as a silence."""
    after = np.flatnonzero(fixes.step_s > SHORTEST_STOP_S)
    before = after - 1
    gap_s, gap_km = fixes.step_s[after], fixes.step_km[after]
    seen = np.searchsorted(ground_rows, fixes.row[after]) > np.searchsorted(
        ground_rows, fixes.row[before]
    )
    # The least speed that an aircraft keeps up: 60 kt at sea level, 290 kt at 36,000 ft.
    highest_ft = np.maximum(fixes.altitude_ft[before], fixes.altitude_ft[after])
    spare_s = gap_s - gap_km / (0.03 + np.clip(highest_ft, 0, 36_000) / 300_000)
    arrived = _on_short_final(fixes, before)
    suspect = seen | arrived | (spare_s > 0) | (gap_s > LONGEST_SILENCE_S)
    before, after, seen, arrived = before[suspect], after[suspect], seen[suspect], arrived[suspect]
    gap_s, spare_s = gap_s[suspect], spare_s[suspect]
    down_and_up_ft = sum(
        np.maximum(fixes.altitude_ft[end] - nearest_airfield(fixes.place[end])[1], 0)
        for end in (before, after)
    )
    stopped = (
        (seen & (gap_s > SHORTEST_STOP_S + down_and_up_ft / 50))  # 3,000 ft/min
        # Unseen, a stop must also be told from a hold, which is flown high and seldom lasts long.
        | (spare_s > np.minimum(300 + down_and_up_ft / 15, 2700))
        # A go-around climbs back into coverage at once, so a silence on short final is a landing.
        | (arrived & (gap_s > np.minimum(10 * fixes.step_s[before], TURNAROUND_S)))
        | (gap_s > LONGEST_SILENCE_S)
    )
    if not stopped.any():
        return fixes
    leg = fixes.leg.copy()
    leg[after[stopped]] = fixes.row[after[stopped]]
    return replace(fixes, leg=np.maximum.accumulate(leg))


def _on_short_final(fixes: Fixes, index: Indices) -> Mask:
    """Low over the approach to an airport, having come down from well above."""
    low = np.flatnonzero((fixes.altitude_ft[index] < HIGHEST_GROUND_FT) & ~fixes.first[index])
    at = index[low]
    km, elevation_ft = nearest_airfield(fixes.place[at])
    descending = fixes.altitude_ft[fixes.inward(at, fixes.bounds_around(at)[0], 150)]
    final = np.zeros(len(index), bool)
    final[low] = (
        (km < FINAL_KM)
        & (fixes.altitude_ft[at] < elevation_ft + FINAL_FT)
        & (descending > fixes.altitude_ft[at] + 500)
    )
    return final


def lone_fix(fixes: Fixes) -> Mask:
    """A leg of one fix, which shows no motion."""
    return fixes.first & fixes.last


def misdated(fixes: Fixes, track: Indices) -> Mask:
    """Legs that are really a missing piece of their track's largest leg, with a wrong clock."""
    wrong = np.zeros(len(fixes), bool)
    starts, ends = fixes.bounds
    tracks = track[fixes.row[starts]]
    shared = np.bincount(tracks)[tracks] > 1
    spans = zip(tracks[shared], starts[shared], ends[shared], strict=True)
    for _, group in groupby(spans, key=lambda span: span[0]):
        legs = [slice(start, end + 1) for _, start, end in group]
        whole = fixes[max(legs, key=lambda leg: leg.stop - leg.start)]
        for leg in legs:
            if 1 < leg.stop - leg.start < len(whole):
                wrong[leg] = _belongs_in(fixes[leg], whole)
    return wrong


def _belongs_in(piece: Fixes, whole: Fixes) -> bool:
    """Whether the piece flies on from the edge of a hole in the whole, or into such an edge."""
    holes = np.flatnonzero(np.diff(whole.time_s) >= piece.time_s[-1] - piece.time_s[0])
    # The second case is the first with time reversed.
    for end, edge, onward in (0, np.r_[holes, len(whole) - 1], 1), (-1, np.r_[0, holes + 1], -1):
        edge = edge[km_between(whole.place[edge], piece.place[end]) < ADJOINING_KM]
        if not len(edge):
            continue
        behind = np.clip(edge - onward, 0, len(whole) - 1)
        approach = whole.place[edge] - whole.place[behind]
        flies_on = (
            (np.abs(whole.altitude_ft[edge] - piece.altitude_ft[end]) < ADJOINING_FT)
            & ((approach * (piece.place[end] - whole.place[edge])).sum(axis=1) > 0)
            & (approach @ (piece.place[end + onward] - piece.place[end]) > 0)
        )
        # A landing and the next take-off adjoin too, but one descends and the other climbs.
        earlier = whole.inward(edge, np.full_like(edge, 0 if onward > 0 else len(whole) - 1), 150)
        turnaround = (
            (piece.altitude_ft[end] < nearest_airfield(piece.place[[end]])[1] + ADJOINING_FT)
            & (whole.altitude_ft[earlier] > whole.altitude_ft[edge] - 500)
            & (piece.altitude_ft.max() > piece.altitude_ft[end] + 500)
        )
        if (flies_on & ~turnaround).any():
            return True
    return False

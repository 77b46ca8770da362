"""The largest part of each track that one aircraft can have flown.

Tracks with an impossible step are cut into runs wherever they might go wrong, and dynamic
programming picks the best chain of runs in which each is within reach of the one before. Runs
stand or fall whole, so a fault of any length goes, at either end as well as in the middle.
"""

import numpy as np

from skyrelay.tracks.cleaning.fixes import Fixes, Indices, Mask, runs
from skyrelay.tracks.cleaning.jumps import LONGEST_STEP_S, altitude_jumps, position_jumps
from skyrelay.tracks.geodesy import Floats, km_between

FASTEST_KM_S = 0.42  # 816 kt, above any airliner in a jet stream
CLOCK_JITTER_S = 5.0
LOOK_BACK_RUNS = 12
WILD_KM = 100.0
# Two long runs that just fail to meet are both real. Their ends may be trimmed to join them, at a
# price that a run must be longer than to be worth saving.
TRIMS_S = (15.0, 90.0)
TRIM_PRICE_S = 900.0


def out_of_reach(fixes: Fixes) -> Mask:
    """Fixes that cannot belong to the same flight as most of their track."""
    impossible = _too_far(fixes.step_s, fixes.step_km, fixes.step_ft)
    wrong = np.zeros(len(fixes), bool)
    if impossible.any():
        broken = fixes.in_legs_with(impossible)
        wrong[broken] = ~_best_chains(fixes[broken], impossible[broken])
    return wrong


def _too_far(seconds: Floats, km: Floats, feet: Floats) -> Mask:
    # 10,000 ft/min for a moment, 6,000 ft/min for long, and the altimeter's noise.
    climb_ft = np.minimum(170 * seconds, 600 + 100 * seconds) + 400
    return (km > FASTEST_KM_S * (seconds + CLOCK_JITTER_S)) | (np.abs(feet) > climb_ft)


def _best_chains(fixes: Fixes, impossible: Mask) -> Mask:
    begins = fixes.first | impossible | (fixes.step_s > LONGEST_STEP_S)
    begins[altitude_jumps(fixes).at] = begins[position_jumps(fixes).at] = True
    price = _trim_prices(fixes, begins)
    starts, sizes = runs(begins | (price > 0))
    heads, tails = fixes[starts], fixes[starts + sizes - 1]
    entry_price = price[starts]
    exit_price = np.roll(entry_price, -1)

    def link(earlier: Indices, run: Indices) -> Floats:
        """What it costs, in fixes, to follow an earlier run with this one."""
        seconds = heads.time_s[run] - tails.time_s[earlier]
        km = km_between(heads.place[run], tails.place[earlier])
        feet = np.abs(heads.altitude_ft[run] - tails.altitude_ft[earlier])
        trims = np.where(earlier == run - 1, 0, exit_price[earlier] + entry_price[run])
        # Between chains of as many fixes, the one that climbs and travels least wins.
        detour = np.minimum(feet / 1e5 + km / 2e4, 0.45)
        barred = _too_far(seconds, km, feet) | (heads.leg[run] != tails.leg[earlier])
        return np.where(barred | (earlier >= run), np.inf, trims + detour)

    every = np.arange(len(starts))[:, None]
    recent = np.maximum(every - np.arange(1, LOOK_BACK_RUNS + 1), 0)
    recent_cost = link(recent, every)
    first_runs, run_counts = runs(heads.first)
    score = np.where(_flung(fixes, impossible, starts), -1.0, sizes)
    previous = np.full(len(starts), -1)
    leader = first_runs.copy()  # where each track's best chain so far ends
    for depth in range(1, run_counts.max()):
        tracks = np.flatnonzero(run_counts > depth)
        run, lead = first_runs[tracks] + depth, leader[tracks]
        options = score[recent[run]] - recent_cost[run]
        gain, source = options.max(axis=1), recent[run, options.argmax(axis=1)]
        if (run - lead > LOOK_BACK_RUNS).any():
            leap = score[lead] - link(lead, run)
            gain, source = np.maximum(gain, leap), np.where(leap > gain, lead, source)
        previous[run] = np.where(gain > 0, source, -1)
        score[run] += np.maximum(gain, 0)
        leader[tracks] = np.where(score[run] > score[lead], run, lead)

    kept = np.zeros(len(starts), bool)
    while len(leader):
        kept[leader] = True
        leader = previous[leader]
        leader = leader[leader >= 0]
    return np.repeat(kept, sizes)


def _flung(fixes: Fixes, impossible: Mask, index: Indices) -> Mask:
    """Fixes far from all their neighbours. They earn nothing, or a long hole would admit them."""
    first, last = fixes.bounds_around(index)
    around: Indices = np.clip(
        index[:, None] + np.array([-2, -1, 1, 2]), first[:, None], last[:, None]
    )
    alone = km_between(fixes.place[around], fixes.place[index, None]).min(axis=1) > WILD_KM
    return alone & impossible[index] & impossible[around[:, 2]]


def _trim_prices(fixes: Fixes, begins: Mask) -> Floats:
    """For each fix, the price of cutting its run just before it; zero where no cut is offered."""
    starts, sizes = runs(begins)
    span_s = fixes.time_s[starts + sizes - 1] - fixes.time_s[starts]
    long = span_s > 3 * max(TRIMS_S)
    starts, sizes, step_s = starts[long], sizes[long], span_s[long] / (sizes[long] - 1)
    price = np.zeros(len(fixes))
    for trim_s in TRIMS_S:
        count = np.ceil(trim_s / step_s).astype(int)
        price[starts + count] = price[starts + sizes - count] = TRIM_PRICE_S / step_s
    return price

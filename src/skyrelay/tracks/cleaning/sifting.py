"""Applying the rules to every track, until none finds anything more to drop."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cache, partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from skyrelay.tracks.cleaning import ground, jumps, legs, reach, repeats
from skyrelay.tracks.cleaning.fixes import Fixes, Indices, Mask
from skyrelay.tracks.geodesy import unit_vectors
from skyrelay.tracks.table import distinct, run_starts

LOWEST_FT, HIGHEST_FT = -2500.0, 60_000.0
OLDEST_POSITION_S = 15.0
NOISE_WITHIN_S = 3600.0


class Verdict(IntEnum):
    """What became of a row. The names, in lower case, are the reasons that users read."""

    KEPT = 0
    NO_TIME = 1
    NO_POSITION = 2
    IMPOSSIBLE_POSITION = 3
    ON_THE_GROUND = 4
    NO_ALTITUDE = 5
    IMPOSSIBLE_ALTITUDE = 6
    STALE_POSITION = 7
    ALTITUDE_SPIKE = 8
    POSITION_SPIKE = 9
    OUT_OF_REACH = 10
    REPEATED_TIME = 11
    WRONG_CLOCK = 12
    LONE_POINT = 13
    NOISE_AFTER_LANDING = 14
    BETTER_IN_ANOTHER_FILE = 15
    STALE_ALTITUDE = 16
    ADDED_BY_FILL = 17

    @property
    def reason(self) -> str:
        return self.name.lower().replace("_", " ")


RULES: tuple[tuple[Verdict, Callable[[Fixes], Mask]], ...] = (
    (Verdict.STALE_POSITION, repeats.echo),
    (Verdict.ON_THE_GROUND, ground.on_ground),
    (Verdict.STALE_POSITION, ground.standing_in_the_air),
    (Verdict.POSITION_SPIKE, jumps.position_excursion),
    (Verdict.STALE_ALTITUDE, jumps.frozen_altitude),
    (Verdict.ALTITUDE_SPIKE, jumps.altitude_excursion),
    (Verdict.OUT_OF_REACH, reach.out_of_reach),
    (Verdict.REPEATED_TIME, repeats.repeated_time),
)


@dataclass(frozen=True)
class Sifted:
    verdict: NDArray[np.uint8]  # for each row
    track: Indices  # for each row, the first row of its track
    airborne: Fixes
    ground: Fixes


def sift(records: pl.DataFrame) -> Sifted:
    """Judge every row of a table that is sorted by id and time."""
    row = np.arange(records.height)
    starts = run_starts(records["flight_id"])
    track = np.repeat(starts, np.diff(starts, append=records.height))
    verdict = records.select(_unusable()).to_series().to_numpy(writable=True)
    everything = Fixes(
        row,
        track,
        records["timestamp"].dt.epoch("us").to_numpy() / 1e6,
        unit_vectors(records["latitude"].to_numpy(), records["longitude"].to_numpy()),
        records["altitude"].to_numpy(),
    )
    flagged = records["onground"].fill_null(False).to_numpy()
    if flagged.any():
        placed = (verdict == Verdict.KEPT) | (verdict >= Verdict.NO_ALTITUDE)
        believed = ground.flagged_on_ground(everything[placed], flagged[placed])
        verdict[row[placed][believed]] = Verdict.ON_THE_GROUND

    if "source" in records and len(distinct(records["source"])) > 1:
        source = records["source"].rank("dense").fill_null(0).to_numpy()
        second = partial(repeats.second_recording, source=source)
        _drop(everything[verdict == Verdict.KEPT], second, Verdict.BETTER_IN_ANOTHER_FILE, verdict)

    leg = track.copy()
    unsettled = everything[verdict == Verdict.KEPT]
    while len(unsettled):
        fixes = unsettled = _drop(unsettled, repeats.standstill, Verdict.STALE_POSITION, verdict)
        for reason, rule in RULES:
            fixes = _drop(fixes, rule, reason, verdict)
        fixes = legs.split_legs(fixes, np.flatnonzero(verdict == Verdict.ON_THE_GROUND))
        fixes = _drop(fixes, partial(legs.misdated, track=track), Verdict.WRONG_CLOCK, verdict)
        fixes = _drop(fixes, legs.lone_fix, Verdict.LONE_POINT, verdict)
        noise = partial(_noise_after_landing, track=track, verdict=verdict)
        fixes = _drop(fixes, noise, Verdict.NOISE_AFTER_LANDING, verdict)
        leg[fixes.row] = fixes.leg
        # Dropping a fix gives its neighbours new steps, so tracks that changed are judged again.
        kept = verdict[unsettled.row] == Verdict.KEPT
        changed = unsettled.in_legs_with(~kept | (leg[unsettled.row] != unsettled.leg))
        unsettled = fixes[changed[kept]]

    airborne = replace(everything, leg=leg)[verdict == Verdict.KEPT]
    return Sifted(verdict, track, airborne, everything[verdict == Verdict.ON_THE_GROUND])


def _drop(
    fixes: Fixes, rule: Callable[[Fixes], Mask], reason: Verdict, verdict: NDArray[np.uint8]
) -> Fixes:
    """The fixes that pass the rule; the reason is noted for the others."""
    if not len(fixes) or not (wrong := rule(fixes)).any():
        return fixes
    verdict[fixes.row[wrong]] = reason
    return fixes[~wrong]


def _noise_after_landing(fixes: Fixes, track: Indices, verdict: NDArray[np.uint8]) -> Mask:
    """Legs that follow hard on another, with no ground between, and are riddled with faults.

    Some feeds replay old messages once the aircraft is out of sight. A little of that is always
    consistent by chance, and would pass for a flight.
    """
    starts, ends = fixes.bounds
    tracks, noise = track[fixes.row[starts]], np.zeros(len(starts), bool)
    soon = fixes.time_s[starts[1:]] - fixes.time_s[ends[:-1]] < NOISE_WITHIN_S
    for leg in np.flatnonzero(soon & (tracks[1:] == tracks[:-1])) + 1:
        after, first, last = fixes.row[[ends[leg - 1], starts[leg], ends[leg]]]
        rows = np.bincount(verdict[after + 1 : last + 1], minlength=len(Verdict))
        wild = rows[Verdict.OUT_OF_REACH] + rows[Verdict.IMPOSSIBLE_ALTITUDE]
        wild += rows[Verdict.POSITION_SPIKE]
        noise[leg] = (
            Verdict.ON_THE_GROUND not in verdict[after:first]
            and wild > 0.03 * rows.sum()
            and wild + rows[Verdict.STALE_POSITION] > 0.25 * rows.sum()
        )
    return noise[fixes.leg_number]


@cache
def _unusable() -> pl.Expr:
    """The faults that a row shows by itself."""
    latitude, longitude, altitude = pl.col("latitude"), pl.col("longitude"), pl.col("altitude")
    faults = {
        Verdict.NO_TIME: pl.col("timestamp").is_null(),
        # Receivers write 0, 0 when they have no position.
        Verdict.NO_POSITION: (latitude + longitude).fill_nan(None).is_null()
        | ((latitude == 0) & (longitude == 0)),
        Verdict.IMPOSSIBLE_POSITION: (latitude.abs() > 90) | (longitude.abs() > 180),
        Verdict.NO_ALTITUDE: altitude.fill_nan(None).is_null(),
        Verdict.IMPOSSIBLE_ALTITUDE: ~altitude.is_between(LOWEST_FT, HIGHEST_FT),
        Verdict.STALE_POSITION: pl.col("position_age_s") > OLDEST_POSITION_S,
        Verdict.ADDED_BY_FILL: pl.col("filled"),
    }
    found = (pl.when(test).then(verdict.value) for verdict, test in faults.items())
    return pl.coalesce(*found, Verdict.KEPT.value).cast(pl.UInt8)

"""Telling the ground from the air.

Pressure altitude on a runway can be 1,000 ft off its elevation, and many sources write 0 there
however high the airport, so height alone never decides: motion and place do.
"""

import numpy as np

from skyrelay.tracks.airports import atlas
from skyrelay.tracks.cleaning.fixes import Fixes, Mask, neighbours
from skyrelay.tracks.geodesy import KM_S_PER_KT, Floats, km_between

TAXI_KM_S = 40 * KM_S_PER_KT
AIRFIELD_KM = 6.0  # from an airport's reference point to the ends of its runways
PRESSURE_ERROR_FT = 1200.0
HIGHEST_GROUND_FT = 16_000.0
ROLL_S, ROLL_KM, ROLL_FT = 120.0, 4.0, 30.0


def nearest_airfield(place: Floats) -> tuple[Floats, Floats]:
    """Distance in km to the nearest airport, and its elevation in feet."""
    nearest = atlas().nearest(place, 1)[:, 0]
    return km_between(place, atlas().place[nearest]), atlas().elevation_ft[nearest]


def flagged_on_ground(fixes: Fixes, flagged: Mask) -> Mask:
    """The source's own flags, except on fixes that are plainly in flight."""
    doubted = np.flatnonzero(flagged & (fixes.step_km > 2 * TAXI_KM_S * fixes.step_s))
    _, elevation_ft = nearest_airfield(fixes.place[doubted])
    believed = flagged.copy()
    believed[doubted] = ~(fixes.altitude_ft[doubted] > elevation_ft + 2 * PRESSURE_ERROR_FT)
    return believed


def on_ground(fixes: Fixes) -> Mask:
    """Fixes that taxi, roll along a runway, or have the altitude that stands for the ground."""
    slow = _slow(fixes)
    zero = fixes.altitude_ft == 0
    # A descent to a low airport passes through 0 ft in high pressure, and goes on below it.
    zero &= ~((fixes.step_ft > 0) | (np.roll(fixes.step_ft, -1) < 0))
    suspects = np.flatnonzero(slow | zero)
    km, elevation_ft = nearest_airfield(fixes.place[suspects])
    low = fixes.altitude_ft[suspects] < elevation_ft + PRESSURE_ERROR_FT
    ground = np.zeros(len(fixes), bool)
    # An airport that is missing from the list still has taxiing at 0 ft.
    ground[suspects] = ((km < AIRFIELD_KM) & low) | (slow & zero)[suspects]
    taxiing = ground & slow
    if taxiing.any():
        legs = fixes.in_legs_with(taxiing)
        ground[legs] |= _rolling(fixes[legs], taxiing[legs])
    return ground


def standing_in_the_air(fixes: Fixes) -> Mask:
    """Fixes that creep at a height where nothing hovers: a stale position that jitters."""
    return _slow(fixes) & (fixes.altitude_ft > HIGHEST_GROUND_FT)


def _slow(fixes: Fixes) -> Mask:
    """At taxiing speed on the way in and on the way out, whichever of the two exist."""
    fast = fixes.step_km >= TAXI_KM_S * fixes.step_s
    return ~fast & ~np.roll(fast, -1) & ~(fixes.first & fixes.last)


def _rolling(fixes: Fixes, taxiing: Mask) -> Mask:
    """Fixes at the altitude of taxiing just before or after them."""
    rolling = np.zeros(len(fixes), bool)
    for taxi in neighbours(taxiing):
        level = np.flatnonzero(np.abs(fixes.altitude_ft - fixes.altitude_ft[taxi]) <= ROLL_FT)
        taxi = taxi[level]
        rolling[level] |= (
            taxiing[taxi]
            & (fixes.leg[level] == fixes.leg[taxi])
            & (np.abs(fixes.time_s[level] - fixes.time_s[taxi]) <= ROLL_S)
            & (km_between(fixes.place[level], fixes.place[taxi]) <= ROLL_KM)
        )
    return rolling

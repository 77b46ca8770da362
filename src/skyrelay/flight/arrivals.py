"""Courses to a landing. Knots stand at fixed shares of the way that each course has left."""

import numpy as np

from skyrelay.flight.archive import FLOWN_WEIGHT, Archive, at
from skyrelay.flight.chart import Places
from skyrelay.flight.courses import SHARES, Courses, legs
from skyrelay.flight.moments import Moments
from skyrelay.flight.precedents import Precedents
from skyrelay.tracks.geodesy import Floats

# A precedent first seen more than this much nearer the airport says nothing of the way there.
HEAD_START_KM = 15.0
# What an arrival usually adds to the direct distance.
DETOUR_KM = 25.0
# A descent at three degrees.
GLIDE_FT_KM = 170.0


def recorded(archive: Archive, now: Moments, then: Moments, found: Precedents) -> Courses:
    """What the precedents did. Those still in the air, or out of coverage, stop short."""
    now = now[:, None]
    finished = archive.finished[found.flight] & (found.known == archive.last[found.flight])
    end = found.known + finished
    left_km = archive.distance_km[end]
    detour_km = DETOUR_KM * np.minimum(left_km / 100, 1)
    unflown_km = np.where(finished, 0, left_km + FLOWN_WEIGHT * detour_km)
    unseen_km = np.maximum(now.distance_km - then.distance_km - HEAD_START_KM, 0)

    (begin_km,), end_km = at(found.row, archive.progress_km), archive.progress_km[end]
    span_km = end_km + unflown_km - begin_km + unseen_km
    progress_km = (begin_km - unseen_km)[..., None] + span_km[..., None] * SHARES
    inside = (progress_km >= begin_km[..., None]) & (progress_km <= end_km[..., None] + 1e-6)
    row = archive.by_progress(found.flight[..., None], progress_km)
    row = np.clip(row, found.row[..., None], end[..., None])
    time_s, place, altitude_ft = at(row, archive.time_s, archive.place, archive.altitude_ft)

    known = inside & found.real[..., None]
    known[..., 1:] &= inside[..., :-1]
    place[..., 0] -= unseen_km * then.inbound
    altitude_ft[..., 0] = np.where(unseen_km > 0, now.altitude_ft, altitude_ft[..., 0])
    # Near the ground it is the height above the airport that carries over.
    nearness = np.clip(1 - np.abs(place) / 150, 0, 1)
    altitude_ft += (now.elevation_ft - then.elevation_ft)[..., None] * nearness
    tailwind_km_s = archive.tailwind_km_s[row.astype(np.int64)]
    return Courses(place, altitude_ft, legs(time_s) + 0.01, known, tailwind_km_s)


def direct(now: Moments) -> Courses:
    """The course that is always to be had: the great circle."""
    return textbook(now, now.place[:, None] * (1 - SHARES))


def textbook(now: Moments, place: Places, trust: Floats | float = 1.0) -> Courses:
    """A jet's climb, cruise and descent along each row of places."""
    now, leg_km = now[:, None], np.abs(legs(place))
    flown_km = np.cumsum(leg_km, axis=-1)
    way_km = flown_km[:, -1:]
    level = (np.abs(now.climb_ft_s[..., 0]) < 5) & (now.altitude_ft > 15000)
    cruise_ft = np.clip(way_km * 80, 8000, 36000) * ~(level | (now.climb_ft_s[..., 1] < -5))
    climb_ft = 45000 - (45000 - now.altitude_ft) * np.exp(-flown_km / 150)
    glide_ft = now.elevation_ft + GLIDE_FT_KM * (way_km - flown_km)
    too_high_ft = np.maximum(now.altitude_ft - glide_ft[..., :1], 0) * (1 - SHARES)
    altitude_ft = np.minimum(climb_ft, np.maximum(cruise_ft, now.altitude_ft))
    altitude_ft = np.minimum(altitude_ft, glide_ft + too_high_ft)
    altitude_ft[:, 0], altitude_ft[:, -1] = now.altitude_ft[:, 0], now.elevation_ft[:, 0]

    usual = _usual_speed_km_s(altitude_ft - now.elevation_ft * SHARES)
    pace = np.clip(np.abs(now.velocity_km_s[..., 1]) / usual[..., :1], 0.5, 1.3)
    speed_km_s = usual * np.where(level, 1 + (pace - 1) * (1 - SHARES**4), 1)
    return Courses.invented(place, altitude_ft, leg_km / speed_km_s, trust)


def _usual_speed_km_s(altitude_ft: Floats) -> Floats:
    return np.interp(altitude_ft, [0, 3000, 10000, 25000, 33000], [0.065, 0.09, 0.14, 0.21, 0.23])

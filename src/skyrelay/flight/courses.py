"""What each precedent did next, as knots at fixed shares of the way that it had left."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from skyrelay.flight.archive import FLOWN_WEIGHT, Archive, at
from skyrelay.flight.chart import Places
from skyrelay.flight.moments import Moments
from skyrelay.flight.precedents import Precedents
from skyrelay.tracks.geodesy import Floats

KNOTS = 48
# Denser at both ends, where aircraft turn, climb and descend.
_EVEN = np.linspace(0, 1, KNOTS)
SHARES = 0.15 * _EVEN + 0.85 * (1 - np.cos(np.pi * _EVEN)) / 2
# A precedent first seen more than this much nearer the airport says nothing of the way there.
HEAD_START_KM = 15.0
# What an arrival usually adds to the direct distance.
DETOUR_KM = 25.0


@dataclass(frozen=True)
class Courses:
    """Arrays of moment by course by knot."""

    place: Places
    altitude_ft: Floats
    leg_s: Floats  # the time from the knot before; 0 where the course is not known

    @classmethod
    def recorded(cls, archive: Archive, now: Moments, then: Moments, found: Precedents) -> Self:
        """The precedents' courses. Those still in the air, or out of coverage, stop short."""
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

        known = inside & np.roll(inside, 1, axis=-1) & found.real[..., None]
        leg_s = np.maximum(np.diff(time_s, prepend=time_s[..., :1]), 0.01) * known
        place[..., 0] -= unseen_km * then.inbound
        altitude_ft[..., 0] = np.where(unseen_km > 0, now.altitude_ft, altitude_ft[..., 0])
        # Near the ground it is the height above the airport that carries over.
        nearness = np.clip(1 - np.abs(place) / 150, 0, 1)
        altitude_ft += (now.elevation_ft - then.elevation_ft)[..., None] * nearness
        return cls(place, altitude_ft, leg_s)

    @classmethod
    def textbook(cls, now: Moments) -> Self:
        """One course a moment, always to be had: a jet's climb, cruise and descent, flown direct."""
        now = now[:, None, None]
        flown_km, left_km = now.distance_km * SHARES, now.distance_km * (1 - SHARES)
        level = (np.abs(now.climb_ft_s[..., 0]) < 5) & (now.altitude_ft > 15000)
        cruise_ft = np.clip(now.distance_km * 80, 8000, 36000)
        cruise_ft = np.where(level | (now.climb_ft_s[..., 1] < -5), 0, cruise_ft)
        climb_ft = 45000 - (45000 - now.altitude_ft) * np.exp(-flown_km / 150)
        glide_ft = now.elevation_ft + 170 * left_km
        too_high_ft = np.maximum(now.altitude_ft - glide_ft[..., :1], 0) * (1 - SHARES)
        altitude_ft = np.minimum(climb_ft, np.maximum(cruise_ft, now.altitude_ft))
        altitude_ft = np.minimum(altitude_ft, glide_ft + too_high_ft)

        usual = _usual_speed_km_s(altitude_ft - now.elevation_ft * SHARES)
        pace = np.clip(np.abs(now.velocity_km_s[..., 1]) / usual[..., :1], 0.5, 1.3)
        speed_km_s = usual * np.where(level, 1 + (pace - 1) * (1 - SHARES**4), 1)
        leg_s = np.diff(flown_km, prepend=0) / speed_km_s + 0.01
        return cls(now.place * (1 - SHARES), altitude_ft, leg_s)


def _usual_speed_km_s(altitude_ft: Floats) -> Floats:
    return np.interp(altitude_ft, [0, 3000, 10000, 25000, 33000], [0.065, 0.09, 0.14, 0.21, 0.23])

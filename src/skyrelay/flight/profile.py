"""The usual climb, cruise and descent of some flights, flown along any way."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import isqrt
from typing import Self

import numpy as np

from skyrelay.flight.chart import Places, from_chart
from skyrelay.flight.inbound import SHARES, Inbound, centre_of
from skyrelay.tracks.cleaning.endpoints import GLIDE_FT_PER_KM
from skyrelay.tracks.geodesy import Floats, km_between
from skyrelay.tracks.track import Track, cruise_rows

BANDS_FT = np.arange(0, 50_000, 4000.0)
SLOWEST_KM_S = 0.03
# An aircraft in cruise keeps its own ground speed, and so its wind, for about this far.
OWN_SPEED_KM = 1000.0


@dataclass(frozen=True)
class Profile:
    """How flights usually climb, cruise and descend."""

    climb_ft_km: float
    descent_ft_km: float
    trips_km: Floats
    cruises_ft: Floats  # the highest altitude of each of those trips
    # Progress toward the destination at each of BANDS_FT, so detours and winds are allowed for.
    outbound_km_s: Floats
    inbound_km_s: Floats
    # Progress for each km flown, in either half of a flight.
    outbound_directness: float
    inbound_directness: float

    @classmethod
    def fit(cls, arrivals: Sequence[Inbound]) -> Self:
        climbs, descents, outbound, inbound, directness = [], [], [], [], []
        for flight in arrivals:
            height_ft, to_go_km = flight.altitude_ft, flight.to_go_km
            top, bottom = cruise_rows(height_ft)
            climbs.append((height_ft[top] - height_ft[0], to_go_km[0] - to_go_km[top]))
            descents.append((height_ft[bottom] - height_ft[-1], to_go_km[bottom] - to_go_km[-1]))
            middle = min((top + bottom) // 2, len(height_ft) - 2)
            first, second = slice(middle + 2), slice(middle, None)
            outbound.append(_paces(flight, first))
            inbound.append(_paces(flight, second))
            directness.append((_directness(flight, first), _directness(flight, second)))
        return cls(
            _gradient_ft_km(climbs),
            _gradient_ft_km(descents),
            np.array([flight.to_go_km[0] for flight in arrivals]),
            np.array([flight.altitude_ft.max() for flight in arrivals]),
            _usual_pace(np.stack(outbound)),
            _usual_pace(np.stack(inbound)),
            *np.median(directness, axis=0),
        )

    def without_detours(self) -> Self:
        """The profile by distance flown, for a way that spells out its own detours."""
        return replace(
            self,
            climb_ft_km=self.climb_ft_km * self.outbound_directness,
            descent_ft_km=self.descent_ft_km * self.inbound_directness,
            outbound_km_s=self.outbound_km_s / self.outbound_directness,
            inbound_km_s=self.inbound_km_s / self.inbound_directness,
            outbound_directness=1.0,
            inbound_directness=1.0,
        )

    def fly(self, flight: Inbound, way: Places) -> Track:
        """The rest of a flight, along a `way` from where it is to its destination."""
        corners = from_chart(way, centre_of(flight.destination))
        marks_km = np.append(0, np.cumsum(km_between(corners[:-1], corners[1:])))
        to_go_km, now_ft = marks_km[-1], flight.altitude_ft[-1]
        flown_km, left_km = SHARES * to_go_km, (1 - SHARES) * to_go_km
        by_likeness = np.argsort(np.abs(self.trips_km - flight.to_go_km[0]))
        usual_ft = np.median(self.cruises_ft[by_likeness[: isqrt(len(by_likeness))]])
        before_ft = np.interp(flight.time_s[-1] - 300, flight.time_s, flight.altitude_ft)
        climbing = now_ft > before_ft + 500 or flight.altitude_ft.max() < usual_ft / 2
        cruise_ft = max(usual_ft, now_ft) if climbing else now_ft

        climb_ft = np.minimum(now_ft + self.climb_ft_km * flown_km, cruise_ft)
        glide_ft = flight.destination.elevation_ft + self.descent_ft_km * left_km
        glide_ft += max(now_ft - glide_ft[0], 0) * (1 - SHARES)
        altitude_ft = np.minimum(climb_ft, glide_ft)

        speed_km_s = np.where(
            climbing & (climb_ft < np.minimum(cruise_ft, glide_ft)),
            np.interp(altitude_ft, BANDS_FT, self.outbound_km_s),
            np.interp(altitude_ft, BANDS_FT, self.inbound_km_s),
        )
        if not climbing:
            own = np.clip(np.abs(flight.velocity_km_s(600)[-1]) / speed_km_s[0], 0.7, 1.3)
            speed_km_s *= 1 + (own - 1) * np.exp(-flown_km / OWN_SPEED_KM) * (climb_ft < glide_ft)
        after_s = np.cumsum(np.diff(flown_km, prepend=0) / speed_km_s)
        return flight.onward(after_s, np.interp(flown_km, marks_km, way), altitude_ft)


def _gradient_ft_km(slopes: Sequence[tuple[float, float]]) -> float:
    """The median of the (ft, km) slopes that were recorded; three degrees if none was."""
    gradients = [rise_ft / run_km for rise_ft, run_km in slopes if rise_ft > 5000 and run_km > 1]
    return float(np.median(gradients or [GLIDE_FT_PER_KM]))


def _directness(flight: Inbound, rows: slice) -> float:
    """The progress toward the destination for each km of part of a flight."""
    flown_km = np.abs(np.diff(flight.place[rows])).sum()
    return max(-np.diff(flight.to_go_km[rows]).sum(), 1) / max(flown_km, 1)


def _paces(flight: Inbound, rows: slice) -> Floats:
    """The progress (km/s) of part of a flight in each of BANDS_FT; NaN where it did not fly.

    All the bands share any detour.
    """
    gained_km = np.abs(np.diff(flight.place[rows])) * _directness(flight, rows)
    band = np.abs(flight.altitude_ft[rows][1:, None] - BANDS_FT).argmin(axis=1)
    total_km, spent_s = (
        np.bincount(band, amount, len(BANDS_FT))
        for amount in (gained_km, np.diff(flight.time_s[rows]))
    )
    return np.maximum(total_km / np.where(spent_s > 0, spent_s, np.nan), SLOWEST_KM_S)


def _usual_pace(paces: Floats) -> Floats:
    """The median over flights in each band; between bands, where none flew."""
    known = np.isfinite(paces).any(axis=0)
    return np.interp(BANDS_FT, BANDS_FT[known], np.nanmedian(paces[:, known], axis=0))

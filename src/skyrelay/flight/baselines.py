"""What a model has to beat: a great circle, the nearest flights, a filed plan, a straight line.

All but the last work on the destination's chart and learn from the same flights as the model.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import isqrt
from typing import Self

import numpy as np
import polars as pl
from scipy.spatial.distance import cdist

from skyrelay.flight.chart import Places, from_chart, to_chart
from skyrelay.flight.filed import rest_of
from skyrelay.problems import InputError
from skyrelay.tracks.airports import Airport, airport
from skyrelay.tracks.cleaning.endpoints import GLIDE_FT_PER_KM
from skyrelay.tracks.geodesy import Floats, km_between, unit_vectors
from skyrelay.tracks.logbook import one_row_each
from skyrelay.tracks.recognition import recorded_in
from skyrelay.tracks.track import Track, cruise_rows, tracks_by

STEP_S = 30.0
SHARES = np.linspace(0, 1, 101)

# A destination with fewer arrivals than this borrows its profile from all flights.
ENOUGH_ARRIVALS = 10
BANDS_FT = np.arange(0, 50_000, 4000.0)
SLOWEST_KM_S = 0.03
# An aircraft in cruise keeps its own ground speed, and so its wind, for about this far.
OWN_SPEED_KM = 1000.0

NEIGHBOURS = 12
# Differences that count as much as one km of distance to go.
SIDEWAYS_KM, HEIGHT_FT, VELOCITY_KM_S = 2.0, 300.0, 0.003
# A flight of long ago counts as this much further off than one that has just landed.
STALE_KM, STALE_AFTER_S = 60.0, 86_400.0
# What arriving adds to any distance to go, when a neighbour's time is scaled by distance.
ARRIVAL_KM = 150.0
REJOIN_S = 1200.0

# A straight line keeps the velocity of the last minute; climbs and descents soon level off.
VELOCITY_OVER_S, CLIMB_HELD_S, CEILING_FT = 60.0, 120.0, 45_000.0


@dataclass(frozen=True)
class Inbound:
    """A flight on its destination's chart, at even steps that end on its last point."""

    destination: Airport
    time_s: Floats
    place: Places
    altitude_ft: Floats

    @classmethod
    def of(cls, track: Track, destination: Airport) -> Self:
        steps = max(1, round(np.ptp(track.time_s) / STEP_S))
        even = track.at(np.linspace(track.time_s[0], track.time_s[-1], steps + 1))
        place = to_chart(even.places, _centre(destination))
        return cls(destination, even.time_s, place, even.altitude_ft)

    @cached_property
    def to_go_km(self) -> Floats:
        return np.abs(self.place)

    @cached_property
    def states(self) -> Floats:
        """What makes two moments alike, each column in km of difference."""
        plane = [self.place / SIDEWAYS_KM]
        plane += [self.velocity_km_s(over_s) / VELOCITY_KM_S for over_s in (300, 1800)]
        columns = [*np.real(plane), *np.imag(plane), self.to_go_km, self.altitude_ft / HEIGHT_FT]
        return np.column_stack(columns)

    def velocity_km_s(self, over_s: float) -> Places:
        """The mean velocity over the time before each point."""
        since_s = np.maximum(self.time_s - over_s, self.time_s[0])
        moved = self.place - np.interp(since_s, self.time_s, self.place)
        return moved / np.maximum(self.time_s - since_s, 1e-3)

    def onward(self, after_s: Floats, place: Places, altitude_ft: Floats) -> Track:
        """A continuation of this flight, back on the globe."""
        places = from_chart(place, _centre(self.destination))
        return Track(self.time_s[-1] + after_s, places, altitude_ft)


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
        corners = from_chart(way, _centre(flight.destination))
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


class Baselines:
    """Ways to a landing, from a model's recorded flights and any cleaned `traffic` beyond them."""

    def __init__(self, history: pl.DataFrame, traffic: pl.DataFrame | None = None) -> None:
        self._arrivals = _arrivals(history)
        if not self._arrivals:
            raise InputError(
                "None of the model's flights is seen to arrive, so there is nothing to compare it "
                "with. Train it on some that were recorded down to their final approach, or give "
                "--horizon 10min."
            )
        self._anywhere = Profile.fit([one for some in self._arrivals.values() for one in some])
        self._profiles = {
            destination: Profile.fit(arrivals)
            for destination, arrivals in self._arrivals.items()
            if len(arrivals) >= ENOUGH_ARRIVALS
        }
        # Traffic holds the very flights that are asked about, so only the search may see it:
        # that uses a flight once it has ended.
        if traffic is not None:
            new = traffic.filter(~pl.col("flight_id").is_in(recorded_in(traffic, history)))
            for destination, arrivals in _arrivals(new).items():
                self._arrivals[destination] += arrivals

    def great_circle(self, flight: Inbound) -> Track:
        """Straight to the destination, at the usual heights and speeds of flights that go there."""
        return self._profile(flight).fly(flight, np.append(flight.place[-1], 0))

    def as_filed(self, flight: Inbound, waypoints: Floats) -> Track:
        """From the next waypoint on to the destination, at the same heights and speeds."""
        way = rest_of(to_chart(waypoints, _centre(flight.destination)), flight.place[-1])
        return self._profile(flight).without_detours().fly(flight, way)

    def nearest_flights(self, flight: Inbound) -> Track:
        """The median of what the most similar arrivals did from their most similar moments."""
        now_s = flight.time_s[-1]
        landed = [one for one in self._arrivals[flight.destination] if one.time_s[-1] < now_s]
        if not landed:
            return self.great_circle(flight)
        apart_km = [cdist(flight.states[-1:], one.states[:-1], "cityblock")[0] for one in landed]
        ages_s = now_s - np.array([one.time_s[-1] for one in landed])
        cost_km = [km.min() for km in apart_km] - STALE_KM * np.expm1(-ages_s / STALE_AFTER_S)
        nearest = np.argsort(cost_km)[:NEIGHBOURS]
        nearest = nearest[cost_km[nearest] <= 2 * cost_km.min() + 40]
        rests = [_follow(flight, landed[each], int(apart_km[each].argmin())) for each in nearest]
        after_s, ahead, aside, altitude_ft = np.median(rests, axis=0)
        return flight.onward(after_s, (ahead + 1j * aside) * flight.place[-1], altitude_ft)

    def _profile(self, flight: Inbound) -> Profile:
        return self._profiles.get(flight.destination, self._anywhere)


def straight_line(seen: Track, horizon_s: float) -> Track:
    """Holds the ground velocity up to the horizon, and the climb for `CLIMB_HELD_S`."""
    now_s, here, now_ft = seen.time_s[-1], seen.places[-1], seen.altitude_ft[-1]
    over_s = min(VELOCITY_OVER_S, np.ptp(seen.time_s))
    before = seen.at(np.array([now_s - over_s]))
    after_s = np.arange(0, horizon_s + STEP_S, STEP_S)
    places = from_chart(-to_chart(before.places, here) / over_s * after_s, here)
    climb_ft = (now_ft - before.altitude_ft) / over_s * np.minimum(after_s, CLIMB_HELD_S)
    return Track(now_s + after_s, places, np.clip(now_ft + climb_ft, 0, max(now_ft, CEILING_FT)))


def _arrivals(points: pl.DataFrame) -> defaultdict[Airport, list[Inbound]]:
    """The flights that were recorded down to their final approach, by destination."""
    tracks, arrivals = tracks_by(points), defaultdict(list)
    for name, code in one_row_each(points).filter("arrives")["flight_id", "destination"].rows():
        arrivals[airport(code)].append(Inbound.of(tracks[name], airport(code)))
    return arrivals


def _follow(flight: Inbound, neighbour: Inbound, row: int) -> Floats:
    """The rest of a neighbour, bent to start where `flight` is: time, place in two parts, height.

    Place is relative to the flight's own, so its parts lie along and across the direct line.
    """
    after_s = SHARES * (neighbour.time_s[-1] - neighbour.time_s[row])
    time_s = neighbour.time_s[row] + after_s
    place = np.interp(time_s, neighbour.time_s, neighbour.place)
    altitude_ft = np.interp(time_s, neighbour.time_s, neighbour.altitude_ft)
    fading = (1 - SHARES) * np.exp(-after_s / REJOIN_S)
    place = (place + (flight.place[-1] - place[0]) * (1 - SHARES)) / flight.place[-1]
    altitude_ft += (flight.altitude_ft[-1] - altitude_ft[0]) * fading
    stretch = (flight.to_go_km[-1] + ARRIVAL_KM) / (neighbour.to_go_km[row] + ARRIVAL_KM)
    return np.stack([after_s * stretch, place.real, place.imag, altitude_ft])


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


def _centre(destination: Airport) -> Floats:
    return unit_vectors(destination.latitude, destination.longitude)

"""What a model has to beat: a great circle, the nearest flights, a filed plan, a straight line.

All but the last work on the destination's chart and learn from the same flights as the model.
"""

from collections import defaultdict

import numpy as np
import polars as pl
from scipy.spatial.distance import cdist

from skyrelay.flight.chart import from_chart, to_chart
from skyrelay.flight.filed import rest_of
from skyrelay.flight.inbound import SHARES, STEP_S, Inbound, centre_of
from skyrelay.flight.profile import Profile
from skyrelay.problems import InputError
from skyrelay.tracks.airports import Airport, airport
from skyrelay.tracks.geodesy import Floats
from skyrelay.tracks.logbook import one_row_each
from skyrelay.tracks.recognition import recorded_in
from skyrelay.tracks.track import Track, tracks_by

# A destination with fewer arrivals than this borrows its profile from all flights.
ENOUGH_ARRIVALS = 10

NEIGHBOURS = 12
# A flight of long ago counts as this much further off than one that has just landed.
STALE_KM, STALE_AFTER_S = 60.0, 86_400.0
# What arriving adds to any distance to go, when a neighbour's time is scaled by distance.
ARRIVAL_KM = 150.0
REJOIN_S = 1200.0

# A straight line keeps the velocity of the last minute; climbs and descents soon level off.
VELOCITY_OVER_S, CLIMB_HELD_S, CEILING_FT = 60.0, 120.0, 45_000.0


class Moments:
    """Every moment of the arrivals at one airport, in one array to search."""

    def __init__(self, arrivals: list[Inbound]) -> None:
        self._arrivals = sorted(arrivals, key=lambda one: one.time_s[-1])
        self._landed_s = np.array([one.time_s[-1] for one in self._arrivals])
        self._states = np.concatenate([one.states[:-1] for one in self._arrivals])
        self._first = np.cumsum([0] + [len(one.time_s) - 1 for one in self._arrivals])

    def most_like(self, flight: Inbound) -> list[tuple[Inbound, int]]:
        """The nearest of those that have landed by now, each with its most similar row."""
        now_s = flight.time_s[-1]
        if not (landed := np.searchsorted(self._landed_s, now_s)):
            return []
        first = self._first[: landed + 1]
        apart_km = cdist(flight.states[-1:], self._states[: first[-1]], "cityblock")[0]
        stale_km = -STALE_KM * np.expm1((self._landed_s[:landed] - now_s) / STALE_AFTER_S)
        cost_km = np.minimum.reduceat(apart_km, first[:-1]) + stale_km
        nearest = np.argsort(cost_km)[:NEIGHBOURS]
        nearest = nearest[cost_km[nearest] <= 2 * cost_km.min() + 40]
        return [(self._arrivals[n], apart_km[first[n] : first[n + 1]].argmin()) for n in nearest]


class Baselines:
    """Ways to a landing, from a model's recorded flights and any cleaned `traffic` beyond them."""

    def __init__(self, history: pl.DataFrame, traffic: pl.DataFrame | None = None) -> None:
        by_destination = _arrivals(history)
        if not by_destination:
            raise InputError(
                "None of the model's flights is seen to arrive, so there is nothing to compare it "
                "with. Train it on some that were recorded down to their final approach, or give "
                "--horizon 10min."
            )
        self._anywhere = Profile.fit([one for some in by_destination.values() for one in some])
        self._profiles = {
            destination: Profile.fit(arrivals)
            for destination, arrivals in by_destination.items()
            if len(arrivals) >= ENOUGH_ARRIVALS
        }
        # Traffic holds the very flights that are asked about, so only the search may see it:
        # that uses a flight once it has ended.
        if traffic is not None:
            new = traffic.filter(~pl.col("flight_id").is_in(recorded_in(traffic, history)))
            for destination, arrivals in _arrivals(new).items():
                by_destination[destination] += arrivals
        self._moments = {place: Moments(arrivals) for place, arrivals in by_destination.items()}

    def great_circle(self, flight: Inbound) -> Track:
        """Straight to the destination, at the usual heights and speeds of flights that go there."""
        return self._profile(flight).fly(flight, np.append(flight.place[-1], 0))

    def as_filed(self, flight: Inbound, waypoints: Floats) -> Track:
        """From the next waypoint on to the destination, at the same heights and speeds."""
        way = rest_of(to_chart(waypoints, centre_of(flight.destination)), flight.place[-1])
        return self._profile(flight).without_detours().fly(flight, way)

    def nearest_flights(self, flight: Inbound) -> Track:
        """The median of what the most similar arrivals did from their most similar moments."""
        moments = self._moments.get(flight.destination)
        if not moments or not (neighbours := moments.most_like(flight)):
            return self.great_circle(flight)
        rests = [_follow(flight, neighbour, row) for neighbour, row in neighbours]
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

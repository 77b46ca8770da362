"""What else is known of the flights at hand: recent traffic, weather and filed plans."""

from collections.abc import Sized
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl

from skyrelay.flight.aims import Aims
from skyrelay.flight.archive import vectors_of
from skyrelay.flight.history import flight_ids
from skyrelay.flight.questions import Routes
from skyrelay.flight.traffic import Traffic
from skyrelay.flight.winds import with_winds
from skyrelay.tracks.geodesy import degrees
from skyrelay.tracks.plans import Plans, read_plans
from skyrelay.tracks.reading import read_records
from skyrelay.tracks.weather import Weather, read_weather

# The weather must reach at least to when the flight would land at this pace.
FAST_KM_S = 0.26


@dataclass(frozen=True)
class Circumstances:
    traffic: Traffic | None = None
    weather: Weather | None = None
    plans: Plans | None = None

    @classmethod
    def read(cls, traffic: Any = None, weather: Any = None, plans: Any = None) -> Self:
        quiet = traffic is None or (isinstance(traffic, Sized) and not len(traffic))
        return cls(
            None if quiet else Traffic.of(read_records(traffic)),
            None if weather is None else read_weather(weather),
            None if plans is None else read_plans(plans),
        )

    def with_winds(self, points: pl.DataFrame) -> pl.DataFrame:
        return with_winds(points, self.weather) if self.weather and points.height else points

    def routes(self, points: pl.DataFrame) -> Routes:
        """The filed waypoints of these flights, by their numbers in an archive of the points."""
        if not self.plans or points.is_empty():
            return {}
        waypoints = self.plans.of(points).partition_by("flight_id", as_dict=True)
        filed = enumerate(waypoints.get((name,)) for name in flight_ids(points))
        return {number: vectors_of(route) for number, route in filed if route is not None}

    def notes(self, seen: pl.DataFrame) -> list[str]:
        """Which of the flights in `seen` all this was of use for."""
        if not (self.traffic or self.weather or self.plans):
            return []
        bound, notes = seen.drop_nulls("destination"), []
        count = bound["flight_id"].n_unique()
        if self.plans:
            notes.append(
                f"Found a filed plan for {len(self.routes(bound)):,} of {count:,} flights."
            )
        if others := seen["flight_id"].n_unique() - count:
            notes.append(
                f"Flights with no destination use no traffic, weather or plan: {others:,}."
            )
        return notes

    def check_covers(self, points: pl.DataFrame) -> None:
        if self.weather:
            time_s = points["timestamp"].dt.epoch("s").to_numpy()
            self.weather.check_covers(
                time_s, points["latitude"].to_numpy(), points["longitude"].to_numpy()
            )

    def informed(self, landings: Aims, points: pl.DataFrame) -> Aims:
        """The aims of the flights in `points`, with their plans and the weather on their way."""
        now, routes = landings.now, landings.routes.copy()
        for number, route in self.routes(points).items():
            routes[number] = route
        if self.weather:
            self.weather.check_covers(
                now.time_s + now.distance_km / FAST_KM_S, *degrees(now.centre)
            )
        return replace(landings, routes=routes, windy=np.full(len(now), self.weather is not None))

"""Learning from recorded flights, and predicting the rest of others."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import polars as pl

from skyrelay.flight import destinations, gaps, model_file
from skyrelay.flight.circumstances import Circumstances
from skyrelay.flight.compiled import Compiled
from skyrelay.flight.departures import departure
from skyrelay.flight.findings import Findings
from skyrelay.flight.follower import FlightPolicy, Follower
from skyrelay.flight.forecast import Forecast
from skyrelay.flight.forecaster import Forecaster, Terms
from skyrelay.flight.history import flight_ids, instructive, selection
from skyrelay.flight.knowledge import Knowledge
from skyrelay.flight.levels import blank_policy
from skyrelay.flight.method_names import FLAT_METHODS, METHODS, FlightMethod
from skyrelay.flight.requests import in_the_air
from skyrelay.learn.saving import arrays_of, with_arrays
from skyrelay.problems import InputError
from skyrelay.tracks.airports import airport
from skyrelay.tracks.reading import read_flights, read_many, read_records
from skyrelay.tracks.times import seconds, utc

if TYPE_CHECKING:
    from skyrelay.flight.training import Effort

FEWEST_FLIGHTS = 3


@dataclass(frozen=True, eq=False, repr=False)
class Predictor:
    """A policy, with the recorded flights that it consults.

    Flights, `traffic` and `plans` may be files, folders, globs or frames, and `weather` may be
    files or an xarray Dataset.
    """

    policy: FlightPolicy
    history: pl.DataFrame
    findings: Findings

    @classmethod
    def train(
        cls,
        flights: Any,
        *,
        weather: Any = None,
        plans: Any = None,
        method: FlightMethod = "relay",
        seed: int = 0,
        effort: Effort | None = None,
    ) -> Self:
        """Learn from recorded flights. Partial ones, and those with no destination, teach too."""
        from skyrelay.flight.training import Effort, train_policy  # predicting needs no learner

        if method not in METHODS:
            raise InputError(f"`method` is one of {', '.join(METHODS)}, not {method!r}.")
        points, surplus = selection(read_many(flights))
        known = Circumstances.read(weather=weather, plans=plans)
        history, left_out = instructive(points)
        left_out |= surplus
        names = flight_ids(history)
        if len(names) < FEWEST_FLIGHTS:
            reasons = "".join(f"; {count:,} left out: {why}" for why, count in left_out.items())
            raise InputError(
                f"Training needs {FEWEST_FLIGHTS} flights or more, and found {len(names)}{reasons}."
            )
        known.check_covers(history)
        history = known.with_winds(history)
        routes = known.routes(points.filter(pl.col("flight_id").is_in(names.implode())))
        findings = Findings(len(names), left_out, len(routes), method)
        policy, findings = train_policy(
            history, routes, known.weather, findings, effort or Effort(), seed
        )
        return cls(policy, history, findings)

    def predict(self, flights: Any, **options: Any) -> pl.DataFrame:
        """The points of `forecast`, with a warning for its notes and for unanswered flights."""
        forecast = self.forecast(flights, **options)
        forecast.warn()
        return forecast.points

    def forecast(self, flights: Any, **options: Any) -> Forecast:
        """All that `forecasts` gives, as one."""
        return Forecast.joined(self.forecasts(flights, **options))

    def forecasts(
        self,
        flights: Any,
        *,
        samples: int = 0,
        destination: str | None = None,
        horizon: timedelta | str | None = None,
        as_of: datetime | str | None = None,
        traffic: Any = None,
        weather: Any = None,
        plans: Any = None,
        seed: int = 0,
    ) -> Iterator[Forecast]:
        """Fly each flight from its last point to its landing or the `horizon`, a batch at a time.

        `samples` adds that many draws to the best estimate. `destination` overrides the files'.
        `as_of` replays a moment: later rows are ignored.
        """
        horizon_s = np.inf if horizon is None else seconds(horizon)
        moment = utc(as_of) if as_of else None
        requests = in_the_air(read_records(flights), self._infer, destination, moment, horizon_s)
        known = Circumstances.read(traffic, weather, plans)
        terms = Terms(known, Knowledge.before, horizon_s, samples, seed)
        return self._forecaster.forecasts(requests, terms)

    def depart(
        self,
        origin: str,
        destination: str,
        at: datetime | str,
        *,
        samples: int = 0,
        horizon: timedelta | str | None = None,
        traffic: Any = None,
        weather: Any = None,
        plans: Any = None,
        seed: int = 0,
    ) -> Forecast:
        """Fly a whole flight that takes off `at`. Airports have ICAO or IATA codes."""
        horizon_s = np.inf if horizon is None else seconds(horizon)
        requests = departure(airport(origin), airport(destination), utc(at), self.history)
        known = Circumstances.read(traffic, weather, plans)
        terms = Terms(known, Knowledge.around, horizon_s, samples, seed)
        return Forecast.joined(self._forecaster.forecasts(requests, terms)).from_take_off()

    def fill(self, flights: Any, *, longer_than: timedelta | str = "2min") -> pl.DataFrame:
        """The cleaned flights with their gaps in coverage flown; added points are `filled`."""
        return gaps.filled(read_flights(flights), seconds(longer_than), self._forecaster)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model as one file. It holds the recorded flights: sharing it shares them."""
        model_file.write(Path(path), arrays_of(self.policy), self.history, asdict(self.findings))

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        weights, history, facts = model_file.read(Path(path))
        try:
            findings, relay = Findings(**facts), blank_policy()
            blank = Follower.blank(relay) if findings.method in FLAT_METHODS else relay
            return cls(with_arrays(blank, weights), history, findings)
        except (TypeError, ValueError) as problem:
            raise model_file.MODEL_FILE.damaged(Path(path)) from problem

    @cached_property
    def _forecaster(self) -> Forecaster:
        return Forecaster(Compiled(self.policy), self.history)

    def _infer(self, points: pl.DataFrame) -> pl.DataFrame:
        return destinations.infer(points, self.history, self._forecaster.knowledge)

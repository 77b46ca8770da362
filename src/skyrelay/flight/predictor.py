"""Learning from recorded flights, and predicting the rest of others."""

import warnings
from collections.abc import Callable
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from skyrelay.flight import answering, destinations, gaps, model_file
from skyrelay.flight.aims import Aims
from skyrelay.flight.archive import Archive, Ints
from skyrelay.flight.circumstances import Circumstances
from skyrelay.flight.context import Context
from skyrelay.flight.departures import departure
from skyrelay.flight.follower import FlightPolicy, Follower
from skyrelay.flight.forecast import Forecast, caveats
from skyrelay.flight.history import flight_ids, instructive
from skyrelay.flight.knowledge import Knowledge
from skyrelay.flight.levels import blank_policy
from skyrelay.flight.method_names import FLAT_METHODS, METHODS, FlightMethod
from skyrelay.flight.precedents import Visibility
from skyrelay.flight.requests import Requests, in_the_air
from skyrelay.flight.training import Effort, Findings, train_policy
from skyrelay.learn.fit import check_seed
from skyrelay.learn.saving import arrays_of, with_arrays
from skyrelay.problems import InputError
from skyrelay.progress import track
from skyrelay.tracks.airports import airport
from skyrelay.tracks.reading import read_flights, read_records
from skyrelay.tracks.times import seconds, utc

FEWEST_FLIGHTS = 3
MOST_SAMPLES = 1000
AT_ONCE = 512  # flights or gaps; this bounds the memory

Outlook = Callable[[Knowledge, Aims, Archive, Ints], Visibility]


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
        if method not in METHODS:
            raise InputError(f"`method` is one of {', '.join(METHODS)}, not {method!r}.")
        points, known = read_flights(flights), Circumstances.read(weather=weather, plans=plans)
        history, left_out = instructive(points)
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

    def forecast(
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
    ) -> Forecast:
        """Fly each flight from its last point to its landing, or to the `horizon`.

        `samples` adds that many draws to the best estimate. `destination` overrides the files'.
        `as_of` replays a moment: later rows are ignored.
        """
        horizon_s = np.inf if horizon is None else seconds(horizon)
        moment = utc(as_of) if as_of else None
        requests = in_the_air(read_records(flights), self._infer, destination, moment, horizon_s)
        known = Circumstances.read(traffic, weather, plans)
        return self._answer(requests, known, Knowledge.before, horizon_s, samples, seed)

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
        forecast = self._answer(requests, known, Knowledge.around, horizon_s, samples, seed)
        return forecast.from_take_off()

    def fill(self, flights: Any, *, longer_than: timedelta | str = "2min") -> pl.DataFrame:
        """The cleaned flights with their gaps in coverage flown; added points are `filled`."""
        points = read_flights(flights)
        asked, names, knowledge = Archive.of(points), flight_ids(points), self._knowledge
        rows, added = gaps.gaps_in(asked, seconds(longer_than)), []
        for start in track(range(0, len(rows), AT_ONCE), "Filling"):
            row = rows[start : start + AT_ONCE]
            flight = asked.flight[row]
            aims = Aims.rejoins(asked, flight, row, row + 1)
            contexts = knowledge.library.look_up(aims, knowledge.around(aims, asked, flight))
            flown = gaps.bridging(answering.best_estimates(self.policy, aims, contexts), asked, row)
            added.append(flown.with_columns(flight_id=names.gather(flight[flown["task"]])))
        if left := len(rows) - sum(part["task"].n_unique() for part in added):
            warnings.warn(
                f"No flyable way was found across {left:,} of {len(rows):,} gaps; these stay open.",
                stacklevel=2,
            )
        return gaps.merged(points, added)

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
    def _knowledge(self) -> Knowledge:
        return Knowledge.of(self.history)

    def _infer(self, points: pl.DataFrame) -> pl.DataFrame:
        return destinations.infer(points, self.history, self._knowledge)

    def _answer(
        self,
        requests: Requests,
        known: Circumstances,
        outlook: Outlook,
        horizon_s: float,
        samples: int,
        seed: int,
    ) -> Forecast:
        check_seed(seed)
        if not 0 <= samples <= MOST_SAMPLES:
            raise InputError(f"Ask for 0 to {MOST_SAMPLES} samples, not {samples}.")
        if known.weather and self.history["u_wind"].is_null().all():
            raise InputError(
                "The model does not know what winds its flights met: train it with --weather too."
            )
        ends = requests.seen.group_by("flight_id").last().sort("timestamp", "flight_id")
        groups = ends.with_columns(bound=pl.col("destination").is_not_null()).partition_by("bound")
        size = AT_ONCE * 32 // max(samples, 32)
        batches = [batch for group in groups for batch in group.iter_slices(size)]
        flown = []
        for batch in track(batches, "Predicting"):
            seen = requests.seen.join(batch, "flight_id", how="semi", maintain_order="left")
            aims, contexts = self._brief(seen, batch, known, outlook, horizon_s)
            names, parts = flight_ids(seen), [answering.best_estimates(self.policy, aims, contexts)]
            if samples:
                parts.append(answering.draws(self.policy, aims, contexts, names, samples, seed))
            flown += [part.with_columns(flight_id=names.gather(part["task"])) for part in parts]
        notes = known.notes(requests.seen) + caveats(ends, self.history)
        return Forecast.of(requests, flown, horizon_s, notes)

    def _brief(
        self,
        seen: pl.DataFrame,
        ends: pl.DataFrame,
        known: Circumstances,
        outlook: Outlook,
        horizon_s: float,
    ) -> tuple[Aims, Context]:
        """The aims and contexts of flights that all have a destination, or of which none has."""
        asked, knowledge = Archive.of(known.with_winds(seen)), self._knowledge
        flight = np.arange(len(asked))
        if asked.bound.all():
            known.check_covers(ends)
            aims = known.informed(Aims.landings(asked, flight, asked.last), seen)
            if known.traffic:
                versions = known.with_winds(known.traffic.versions(ends))
                knowledge = Knowledge.of(self.history, versions)
        else:
            aims = Aims.onward(asked, flight, asked.last, np.full(len(asked), horizon_s))
        visible = outlook(knowledge, aims, asked, flight)
        return aims, knowledge.library.look_up(aims, visible, known.weather)

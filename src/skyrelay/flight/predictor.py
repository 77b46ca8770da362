"""Learning from recorded flights, and predicting the rest of others."""

import zlib
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Self

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import polars as pl
from jaxtyping import Array

from skyrelay.flight import model_file
from skyrelay.flight.archive import Archive
from skyrelay.flight.context import Context
from skyrelay.flight.demonstrations import tasks
from skyrelay.flight.draws import Dice, draw, landing_s
from skyrelay.flight.flying import fly, in_batches
from skyrelay.flight.forecast import Forecast, caveats
from skyrelay.flight.history import flight_ids, instructive
from skyrelay.flight.knowledge import Knowledge
from skyrelay.flight.levels import blank_policy
from skyrelay.flight.moments import Moments
from skyrelay.flight.planner import Plan
from skyrelay.flight.requests import Requests, departure, in_the_air
from skyrelay.flight.traffic import Traffic
from skyrelay.flight.training import Effort, Findings, train_policy
from skyrelay.learn.hierarchy import RelayPolicy
from skyrelay.learn.saving import arrays_of, with_arrays
from skyrelay.problems import InputError
from skyrelay.progress import track
from skyrelay.tracks.airports import airport
from skyrelay.tracks.reading import read_flights, read_records
from skyrelay.tracks.times import utc

FEWEST_FLIGHTS = 3
MOST_SAMPLES = 1000
FLIGHTS_AT_ONCE = 512

LookUp = Callable[[Knowledge, Archive, Moments], Context]


@dataclass(frozen=True, eq=False, repr=False)
class Predictor:
    """A relay policy, with the recorded flights that it consults.

    Wherever flights are taken, they may be files, folders, globs or frames, as in `read_flights`.
    """

    policy: RelayPolicy
    history: pl.DataFrame
    findings: Findings

    @classmethod
    def train(cls, flights: Any, *, seed: int = 0, effort: Effort | None = None) -> Self:
        """Learn from recorded flights. Those that are seen only in part teach too."""
        history, left_out = instructive(read_flights(flights))
        count = history["flight_id"].n_unique()
        if count < FEWEST_FLIGHTS:
            reasons = "".join(f"; {number:,} left out: {why}" for why, number in left_out.items())
            raise InputError(
                f"Training needs at least {FEWEST_FLIGHTS} flights and found {count}{reasons}. "
                "Give more flights, with a destination column or recorded down to the airport."
            )
        policy, findings = train_policy(
            history, Findings(count, left_out, []), effort or Effort(), seed
        )
        return cls(policy, history, findings)

    def predict(self, flights: Any, **options: Any) -> pl.DataFrame:
        """The points of `forecast`, with a warning for each of its notes and unanswered flights."""
        forecast = self.forecast(flights, **options)
        forecast.warn()
        return forecast.points

    def forecast(
        self,
        flights: Any,
        *,
        samples: int = 0,
        destination: str | None = None,
        traffic: Any = None,
        as_of: datetime | str | None = None,
        seed: int = 0,
    ) -> Forecast:
        """Fly each flight from its last point to its landing.

        `samples` adds that many draws to the best estimate. `destination` overrides the files'.
        `traffic` is what other aircraft did lately. `as_of` replays a moment: later rows are ignored.
        """
        records, moment = read_records(flights), None if as_of is None else utc(as_of)
        requests = in_the_air(records, self.history, destination, moment)
        return self._answer(requests, Knowledge.of_recorded, samples, traffic, seed)

    def depart(
        self,
        origin: str,
        destination: str,
        at: datetime | str,
        *,
        samples: int = 0,
        traffic: Any = None,
        seed: int = 0,
    ) -> Forecast:
        """Fly a whole flight that takes off `at`. Airports have ICAO or IATA codes."""
        requests = departure(airport(origin), airport(destination), utc(at), self.history)
        forecast = self._answer(requests, Knowledge.of_imagined, samples, traffic, seed)
        return replace(forecast, seen=forecast.seen.tail(1)).from_last_seen()

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model as one file. It holds the recorded flights: sharing it shares them."""
        model_file.write(Path(path), arrays_of(self.policy), self.history, asdict(self.findings))

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        weights, history, facts = model_file.read(Path(path))
        try:
            return cls(with_arrays(blank_policy(), weights), history, Findings(**facts))
        except (TypeError, ValueError) as problem:
            raise model_file.damaged(Path(path)) from problem

    @cached_property
    def _knowledge(self) -> Knowledge:
        return Knowledge.of(self.history)

    def _answer(
        self, requests: Requests, look_up: LookUp, samples: int, traffic: Any, seed: int
    ) -> Forecast:
        if not 0 <= samples <= MOST_SAMPLES:
            raise InputError(
                f"The number of samples must be from 0 to {MOST_SAMPLES}, not {samples}."
            )
        recent = None if traffic is None else Traffic.of(read_records(traffic))
        ends = requests.seen.group_by("flight_id").last().sort("timestamp", "flight_id")
        flown = []
        for batch in track(list(ends.iter_slices(FLIGHTS_AT_ONCE)), "Predicting"):
            knowledge = (
                Knowledge.of(self.history, recent.versions(batch)) if recent else self._knowledge
            )
            seen = requests.seen.join(batch, "flight_id", how="semi", maintain_order="left")
            asked = Archive.of(seen)
            now = Moments.of(asked, np.arange(len(asked)), asked.last)
            flown.append(
                self._fly(flight_ids(seen), now, look_up(knowledge, asked, now), samples, seed)
            )
        return Forecast.of(requests, flown, caveats(ends, self.history))

    def _fly(
        self, names: pl.Series, now: Moments, contexts: Context, samples: int, seed: int
    ) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The predicted points, and how much sooner and later each flight may land."""
        task = tasks(now)
        plans, margins_s = in_batches(lambda x: _plan(self.policy, x), contexts)
        points = fly(self.policy, task, plans, now).with_columns(sample=0)
        if samples:
            # Each flight has dice of its own, so that its draws do not depend on who else is asked.
            rolls = [
                Dice.roll(samples, np.random.default_rng([seed, zlib.crc32(n.encode())]))
                for n in names
            ]
            drawn = in_batches(
                lambda x: _draw(self.policy, *x), (contexts, Dice(*np.stack(rolls, axis=1)))
            )
            each = np.repeat(np.arange(len(now)), samples)
            plans = Plan(*map(np.concatenate, drawn))
            draws = fly(self.policy, jax.tree.map(lambda x: x[each], task), plans, now[each])
            number = pl.col("task")
            draws = draws.with_columns(task=number // samples, sample=number % samples + 1)
            points = pl.concat([points, draws], how="vertical_relaxed")
        margins = pl.DataFrame(
            {"flight_id": names, "sooner_s": margins_s[:, 0], "later_s": margins_s[:, 1]}
        )
        return points.with_columns(flight_id=names.gather(points["task"])), margins


@eqx.filter_jit
def _plan(policy: RelayPolicy, contexts: Context) -> tuple[Plan, Array]:
    def one(context: Context) -> tuple[Plan, Array]:
        opinion = policy.high.prepare(context).opinion
        return opinion.plan, landing_s(opinion, jnp.array([0.1, 0.9])) - opinion.plan.time_s[-1]

    return jax.vmap(one)(contexts)


@eqx.filter_jit
def _draw(policy: RelayPolicy, contexts: Context, dice: Dice) -> Plan:
    return jax.vmap(lambda context, roll: draw(policy.high.prepare(context).opinion, roll))(
        contexts, dice
    )

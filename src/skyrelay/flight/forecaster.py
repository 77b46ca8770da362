"""Answering requests a batch at a time, from a policy and the flights that it consults."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from skyrelay.flight.aims import Aims
from skyrelay.flight.answering import answer
from skyrelay.flight.archive import Archive, Ints
from skyrelay.flight.circumstances import Circumstances
from skyrelay.flight.compiled import Compiled
from skyrelay.flight.context import Context
from skyrelay.flight.draws import dice
from skyrelay.flight.forecast import Experience, Forecast
from skyrelay.flight.knowledge import Knowledge
from skyrelay.flight.precedents import Visibility
from skyrelay.flight.requests import Requests
from skyrelay.learn.fit import check_seed
from skyrelay.problems import InputError
from skyrelay.progress import track
from skyrelay.threads import in_turn
from skyrelay.tracks.table import run_ends

MOST_SAMPLES = 1000
# This many flights are answered at a time, or fewer past this many draws: it bounds the memory.
AT_ONCE, USUAL_SAMPLES = 128, 32

Outlook = Callable[[Knowledge, Aims, Archive, Ints], Visibility]


@dataclass(frozen=True)
class Terms:
    """How all the flights of one request are to be answered."""

    known: Circumstances
    outlook: Outlook
    horizon_s: float
    samples: int
    seed: int

    def __post_init__(self) -> None:
        check_seed(self.seed)
        if not 0 <= self.samples <= MOST_SAMPLES:
            raise InputError(f"Ask for 0 to {MOST_SAMPLES} samples, not {self.samples}.")


@dataclass(frozen=True)
class Forecaster:
    policy: Compiled
    history: pl.DataFrame

    @cached_property
    def knowledge(self) -> Knowledge:
        return Knowledge.of(self.history)

    def forecasts(self, requests: Requests, terms: Terms) -> Iterator[Forecast]:
        """At least one. The first also has the notes, and the flights that get no answer."""
        if terms.known.weather and self.history["u_wind"].is_null().all():
            raise InputError(
                "The model does not know what winds its flights met: train it with --weather too."
            )
        seen = requests.seen
        notes = terms.known.notes(seen) + self._experience.caveats(_ends(seen))
        size = AT_ONCE * USUAL_SAMPLES // max(terms.samples, USUAL_SAMPLES)
        # Flights that were last seen at about the same time share most of their traffic.
        order = "last_seen" if terms.known.traffic else "flight_id"
        batches = replace(requests, notes=requests.notes + notes).in_batches(size, order)
        forecasts = in_turn(lambda batch: self._forecast(batch, terms), batches)
        return track(forecasts, "Predicting", len(batches))

    @cached_property
    def _experience(self) -> Experience:
        return Experience.of(self.history)

    def _forecast(self, requests: Requests, terms: Terms) -> Forecast:
        bound, answers = requests.seen["destination"].is_not_null(), []
        for seen in (requests.seen.filter(which) for which in (bound, ~bound) if which.any()):
            ends = _ends(seen)
            aims, contexts = self._brief(seen, ends, terms)
            rolls = dice(ends["flight_id"].to_list(), terms.samples, terms.seed)
            flown = answer(self.policy, aims, contexts, rolls, terms.horizon_s)
            answers.append((ends["flight_id"], flown))
        return Forecast.of(requests, answers)

    def _brief(self, seen: pl.DataFrame, ends: pl.DataFrame, terms: Terms) -> tuple[Aims, Context]:
        """The aims and contexts of flights that all have a destination, or of which none has."""
        known, knowledge = terms.known, self.knowledge
        asked = Archive.of(known.with_winds(seen))
        flight = np.arange(len(asked))
        if asked.bound.all():
            known.check_covers(ends)
            aims = known.informed(Aims.landings(asked, flight, asked.last), seen)
            if known.traffic:
                knowledge = Knowledge.of(
                    self.history, known.with_winds(known.traffic.versions(ends))
                )
        else:
            aims = Aims.onward(asked, flight, asked.last, np.full(len(asked), terms.horizon_s))
        visible = terms.outlook(knowledge, aims, asked, flight)
        return aims, knowledge.library.look_up(aims, visible, known.weather)


def _ends(points: pl.DataFrame) -> pl.DataFrame:
    return points[run_ends(points["flight_id"])]

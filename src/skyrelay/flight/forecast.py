"""The answer to a request: predicted points, a row for every flight, and what to bear in mind."""

import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from skyrelay.flight.answering import Answers
from skyrelay.flight.archive import airports_of
from skyrelay.flight.requests import PREDICTED, Requests
from skyrelay.tracks.airports import airport
from skyrelay.tracks.export import write_tables
from skyrelay.tracks.geodesy import Floats, km_between
from skyrelay.tracks.table import COLUMNS, POSITION, as_times, distinct

MOTION = ("groundspeed", "track", "vertical_rate")
POINTS = {
    "flight_id": pl.String(),
    "sample": pl.Int64(),
    **{name: COLUMNS[name] for name in ("timestamp", *POSITION, *MOTION)},
}
LANDING = ("landing_time", "landing_earliest", "landing_latest")
# A trained airport this near an unknown one may be the one that was meant.
CLOSE_BY_KM = 80.0
NAMED_IN_A_NOTE = 5


@dataclass(frozen=True)
class Forecast:
    points: pl.DataFrame  # sample 0 is the best estimate, and the others are draws
    summary: pl.DataFrame  # one row a flight, answered or not
    seen: pl.DataFrame  # the cleaned points that the answers start from
    notes: list[str]

    @classmethod
    def of(cls, requests: Requests, answers: list[tuple[pl.Series, Answers]]) -> Self:
        """From the answers to some of the requests, each with the ids of its aims."""
        parts = [
            each.points.hstack([names[each.points["aim"]]])[[*POINTS]] for names, each in answers
        ]
        landings = {
            name: times_s
            for names, each in answers
            for name, times_s in zip(names, each.landing_s, strict=True)
        }
        summary = _with_landings(requests.summary, landings)
        return cls(
            _by_flight(parts or [pl.DataFrame(schema=POINTS)]),
            summary,
            requests.seen,
            requests.notes,
        )

    @classmethod
    def joined(cls, parts: Iterable[Self]) -> Self:
        points, summaries, seen, notes = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(_by_flight(points), _by_flight(summaries), _by_flight(seen), [*chain(*notes)])

    @classmethod
    def written(cls, parts: Iterable[Self], path: Path) -> Self:
        """Write the points as they come, if there are any, and return the rest of the forecast."""
        rest = []

        def points() -> Iterator[pl.DataFrame]:
            for part in parts:
                rest.append(replace(part, points=part.points.clear()))
                if not part.points.is_empty():
                    yield part.points

        write_tables(points(), path)
        return cls.joined(rest)

    def from_take_off(self) -> Self:
        """For a single departure: each sample begins with the point at which it lifts off."""
        seen = self.seen.tail(1)
        firsts = self.points.group_by("sample").agg(pl.col(*MOTION).first())
        starts = seen.join(firsts, how="cross").select(POINTS.keys())
        return replace(
            self, seen=seen, points=pl.concat([starts, self.points]).sort("sample", "timestamp")
        )

    def warn(self) -> None:
        """Tell a program that takes only the points what it would otherwise miss."""
        missing, guessed = defaultdict(list), []
        rows = self.summary["flight_id", "status", "note", "destination_confidence"].rows()
        for name, status, note, confidence in rows:
            if status != PREDICTED:
                missing[note or status].append(name)
            if confidence is not None:
                guessed.append(name)
        reasons = [f"No answer for {_some(names)}: {why}." for why, names in missing.items()]
        guesses = [f"The destination was inferred for {_some(guessed)}."] if guessed else []
        for note in [*self.notes, *sorted(reasons), *guesses]:
            warnings.warn(note, stacklevel=3)


@dataclass(frozen=True)
class Experience:
    """What a model has seen."""

    until: datetime
    destinations: list[str]

    @classmethod
    def of(cls, history: pl.DataFrame) -> Self:
        until = history.select(pl.max("timestamp")).item()
        return cls(until, sorted(distinct(history["destination"])))

    def caveats(self, ends: pl.DataFrame) -> list[str]:
        """What a user should know of answers from these last points."""
        notes, trained = [], self.destinations
        if early := (ends["timestamp"] < self.until).sum():
            notes.append(
                f"The model was trained on later data, up to {self.until:%Y-%m-%d %H:%M} UTC, than "
                f"{early:,} of the flights asked about. For a fair replay, train one with --until."
            )
        if unseen := sorted(set(distinct(ends["destination"])) - set(trained)):
            notes.append(
                f"The model saw no flight to {_some(unseen)}: the way there is a rough guess."
            )
            away_km = km_between(airports_of(unseen)[0][:, None], airports_of(trained)[0])
            for code, row in zip(unseen, away_km, strict=True):
                if (row < CLOSE_BY_KM).any():
                    near = airport(trained[row.argmin()])
                    notes.append(
                        f"It did see {near.icao} ({near.name}), {row.min():.0f} km from {code}."
                    )
        return notes


def _with_landings(summary: pl.DataFrame, landings: dict[str, Floats]) -> pl.DataFrame:
    times_s = np.array([landings.get(name, [np.nan] * 3) for name in summary["flight_id"]])
    lands, *interval = map(as_times, LANDING, times_s.reshape(-1, 3).T, strict=True)
    stays_up = (
        (summary["status"] == PREDICTED) & summary["destination"].is_not_null() & lands.is_null()
    )
    summary = summary.hstack(interval).with_columns(
        landing_time=pl.coalesce(lands, "landing_time"),
        note=pl.when(stays_up).then(pl.lit("the predicted flight does not land")).otherwise("note"),
    )
    verdict = ["status", "note"]
    return summary[[name for name in summary.columns if name not in verdict] + verdict]


def _by_flight(parts: Sequence[pl.DataFrame]) -> pl.DataFrame:
    table = pl.concat(parts)
    ordered = table["flight_id"].is_sorted()
    return table if ordered else table.sort("flight_id", maintain_order=True)


def _some(names: list[str]) -> str:
    more = len(names) - NAMED_IN_A_NOTE
    return ", ".join(names[:NAMED_IN_A_NOTE]) + (f" and {more:,} more" if more > 0 else "")

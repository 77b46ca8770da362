"""The answer to a request: predicted points, a row for every flight, and what to bear in mind."""

import warnings
from dataclasses import dataclass, replace
from typing import Self

import polars as pl

from skyrelay.flight.archive import airports_of
from skyrelay.flight.requests import PREDICTED, Requests
from skyrelay.flight.simulator import STEP_S
from skyrelay.tracks.airports import airport
from skyrelay.tracks.geodesy import km_between
from skyrelay.tracks.table import COLUMNS, POSITION

MOTION = ("groundspeed", "track", "vertical_rate")
POINTS = {
    "flight_id": pl.String(),
    "sample": pl.Int64(),
    **{name: COLUMNS[name] for name in ("timestamp", *POSITION, *MOTION)},
}
FLOWN = POINTS | {
    "clock_s": pl.Float64(),
    "landed": pl.Boolean(),
    "sooner_s": pl.Float32(),
    "later_s": pl.Float32(),
}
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
    def of(
        cls, requests: Requests, flown: list[pl.DataFrame], horizon_s: float, notes: list[str]
    ) -> Self:
        """From batches of FLOWN points. The points stop with the step that reaches the horizon."""
        points = pl.concat([pl.DataFrame(schema=FLOWN), *flown], how="diagonal")
        lands = pl.col("timestamp")
        landings = points.filter("landed", sample=0).select(
            "flight_id",
            lands=lands,
            landing_earliest=lands + pl.duration(seconds=pl.col("sooner_s").floor().cast(int)),
            landing_latest=lands + pl.duration(seconds=pl.col("later_s").ceil().cast(int)),
        )
        stays_up = (
            (pl.col("status") == PREDICTED)
            & pl.col("destination").is_not_null()
            & pl.col("lands").is_null()
        )
        summary = requests.summary.join(landings, "flight_id", how="left").with_columns(
            landing_time=pl.coalesce("landing_time", "lands"),
            note=pl.when(stays_up)
            .then(pl.lit("the predicted flight does not land"))
            .otherwise("note"),
        )
        summary = summary.select(pl.exclude("lands", "status", "note"), "status", "note").sort(
            "flight_id"
        )
        points = points.filter(pl.col("clock_s") < horizon_s + STEP_S).select(POINTS.keys())
        return cls(
            points.sort("flight_id", "sample", maintain_order=True),
            summary,
            requests.seen,
            requests.notes + notes,
        )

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
        missing = self.summary.remove(status=PREDICTED).group_by(why=pl.coalesce("note", "status"))
        reasons = [
            f"No answer for {_some(names)}: {why}."
            for why, names in missing.agg("flight_id").rows()
        ]
        guessed = self.summary.drop_nulls("destination_confidence")["flight_id"].to_list()
        guesses = [f"The destination was inferred for {_some(guessed)}."] if guessed else []
        for note in [*self.notes, *sorted(reasons), *guesses]:
            warnings.warn(note, stacklevel=3)


def caveats(ends: pl.DataFrame, history: pl.DataFrame) -> list[str]:
    """What a user should know of answers from these last points, given what the model has seen."""
    notes, trained = [], sorted(history["destination"].drop_nulls().unique())
    until = history["timestamp"].sort()[-1]
    if early := ends.filter(pl.col("timestamp") < until).height:
        notes.append(
            f"The model was trained on later data, up to {until:%Y-%m-%d %H:%M} UTC, than "
            f"{early:,} of the flights asked about. For a fair replay, train one with --until."
        )
    if unseen := sorted(set(ends["destination"].drop_nulls()) - set(trained)):
        notes.append(f"The model saw no flight to {_some(unseen)}: the way there is a rough guess.")
        away_km = km_between(airports_of(unseen)[0][:, None], airports_of(trained)[0])
        for code, row in zip(unseen, away_km, strict=True):
            if (row < CLOSE_BY_KM).any():
                near = airport(trained[row.argmin()])
                notes.append(
                    f"It did see {near.icao} ({near.name}), {row.min():.0f} km from {code}."
                )
    return notes


def _some(names: list[str]) -> str:
    more = len(names) - NAMED_IN_A_NOTE
    return ", ".join(names[:NAMED_IN_A_NOTE]) + (f" and {more:,} more" if more > 0 else "")

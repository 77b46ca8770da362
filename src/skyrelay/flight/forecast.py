"""The answer to a request: predicted points, a row for every flight, and what to bear in mind."""

import warnings
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from skyrelay.flight.requests import PREDICTED, UNANSWERED, Requests
from skyrelay.tracks.airports import airport
from skyrelay.tracks.geodesy import km_between, unit_vectors
from skyrelay.tracks.table import COLUMNS, POSITION

POINTS = {
    "flight_id": pl.String(),
    "sample": pl.Int32(),
    **{
        name: COLUMNS[name]
        for name in ("timestamp", *POSITION, "groundspeed", "track", "vertical_rate")
    },
}
MARGINS = {"flight_id": pl.String, "sooner_s": pl.Float32, "later_s": pl.Float32}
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
        cls, requests: Requests, flown: list[tuple[pl.DataFrame, pl.DataFrame]], notes: list[str]
    ) -> Self:
        """From batches of points, which mark touchdown as `landed`, and of landing MARGINS."""
        schema = POINTS | {"landed": pl.Boolean()}
        parts = [points.select(schema.keys()).cast(pl.Schema(schema)) for points, _ in flown]
        points = pl.concat([pl.DataFrame(schema=schema), *parts])
        margins = pl.concat([pl.DataFrame(schema=MARGINS), *(margins for _, margins in flown)])
        landings = points.filter("landed", sample=0).select("flight_id", lands="timestamp")
        stays_up = (pl.col("status") == PREDICTED) & pl.col("lands").is_null()
        summary = (
            requests.summary.join(landings.join(margins, "flight_id"), "flight_id", how="left")
            .select(
                pl.exclude("landing_time", "status", "note", "lands", "sooner_s", "later_s"),
                landing_time=pl.coalesce("landing_time", "lands"),
                landing_earliest=pl.col("lands") + pl.duration(seconds=pl.col("sooner_s").floor()),
                landing_latest=pl.col("lands") + pl.duration(seconds=pl.col("later_s").ceil()),
                status="status",
                note=pl.when(stays_up)
                .then(pl.lit("the predicted flight does not land"))
                .otherwise("note"),
            )
            .sort("flight_id")
        )
        points = points.drop("landed").sort("flight_id", "sample", maintain_order=True)
        return cls(points, summary, requests.seen, requests.notes + notes)

    def from_last_seen(self) -> Self:
        """With each sample beginning at its flight's last seen point."""
        firsts = self.points.group_by("flight_id", "sample").first().drop("timestamp", *POSITION)
        starts = firsts.join(self.seen.group_by("flight_id").last(), "flight_id").select(
            POINTS.keys()
        )
        return replace(
            self, points=pl.concat([starts, self.points]).sort("flight_id", "sample", "timestamp")
        )

    def warn(self) -> None:
        """Tell a program that takes only the points what it would otherwise miss."""
        missing = self.summary.filter(pl.col("status") != PREDICTED)
        reasons = missing.group_by(why=pl.coalesce("note", "status")).agg("flight_id").sort("why")
        for note in [
            *self.notes,
            *(f"{UNANSWERED.capitalize()} for {_some(ids)}: {why}." for why, ids in reasons.rows()),
        ]:
            warnings.warn(note, stacklevel=3)


def caveats(ends: pl.DataFrame, history: pl.DataFrame) -> list[str]:
    """What a user should know of answers from these last points, given what the model has seen."""
    notes, trained = [], sorted(history["destination"].unique())
    until = history["timestamp"].max()
    if early := ends.filter(pl.col("timestamp") < until).height:
        notes.append(
            f"The model was trained on flights up to {until:%Y-%m-%d %H:%M} UTC, later than {early:,} "
            "of the flights asked about. For a fair replay, train one with --until."
        )
    if unseen := sorted(set(ends["destination"]) - set(trained)):
        notes.append(
            f"The model saw no flight to {_some(unseen)}: routes there are rougher guesses."
        )
        away_km = km_between(_places(unseen)[:, None], _places(trained))
        for code, row in list(zip(unseen, away_km, strict=True)):
            if row.min() < CLOSE_BY_KM:
                near = airport(trained[row.argmin()])
                notes.append(
                    f"{code} is {row.min():.0f} km from {near.icao} ({near.name}), which the model did see."
                )
    return notes


def _places(codes: list[str]) -> np.ndarray:
    return np.array([unit_vectors(port.latitude, port.longitude) for port in map(airport, codes)])


def _some(names: list[str]) -> str:
    more = len(names) - NAMED_IN_A_NOTE
    return ", ".join(names[:NAMED_IN_A_NOTE]) + (f" and {more:,} more" if more > 0 else "")

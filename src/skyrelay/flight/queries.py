"""Cutting recorded flights short, to ask for what is already known to follow."""

from collections.abc import Callable
from datetime import timedelta
from typing import NamedTuple

import numpy as np
import polars as pl

from skyrelay.flight.archive import AIR
from skyrelay.tracks.plans import Plans, read_plans
from skyrelay.tracks.scorecard import PHASES, STARTS
from skyrelay.tracks.table import LABELS, POSITION, with_blanks
from skyrelay.tracks.track import Track, tracks_by

CUTS_EN_ROUTE = 3
# A query needs two points to show, and an en-route one a third and two to predict.
FEWEST_POINTS = 5


class Cut(NamedTuple):
    row: int  # the last that is shown
    phase: str


Cutter = Callable[[Track, bool, np.random.Generator], list[Cut]]


def rows_between(
    track: Track, first_s: float, last_s: float, rng: np.random.Generator
) -> list[int]:
    """The rows reached at a random moment in each of `CUTS_EN_ROUTE` equal parts of a span."""
    edges_s = np.linspace(first_s, last_s, CUTS_EN_ROUTE + 1)
    rows = np.searchsorted(track.time_s, rng.uniform(edges_s[:-1], edges_s[1:]), "right") - 1
    return [int(row) for row in np.unique(np.clip(rows, 2, len(track) - 3))]


def list_queries(
    points: pl.DataFrame, flights: pl.DataFrame, cutter: Cutter, seed: int
) -> pl.DataFrame:
    """One row a query. `flights` are rows of the logbook, each with `FEWEST_POINTS` or more."""
    rng, tracks = np.random.default_rng(seed), tracks_by(points)
    cuts = [
        (f"{name}@{row + 1}", name, phase, tracks[name].time_s[row])
        for name, departs in flights.select("flight_id", "departs").iter_rows()
        for row, phase in cutter(tracks[name], departs, rng)
    ]
    schema = dict.fromkeys(("query_id", "flight_id", "phase"), pl.String) | {"asked_s": pl.Float64}
    asked_us = (pl.col("asked_s") * 1e6).round().cast(pl.Int64)
    start = pl.when(pl.col("phase") == "take_off").then("phase").otherwise(pl.lit("en_route"))
    return (
        pl.DataFrame(cuts, schema, orient="row")
        .join(flights, on="flight_id", maintain_order="left")
        .select(
            "query_id",
            "flight_id",
            *("callsign", "origin", "destination", "route"),
            start=start.cast(pl.Enum(STARTS)),
            phase=pl.col("phase").cast(pl.Enum(PHASES)),
            asked_at=pl.from_epoch(asked_us, "us").dt.replace_time_zone("UTC"),
        )
    )


def cut(
    points: pl.DataFrame, queries: pl.DataFrame, horizon: timedelta | None
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """What each query shows, and what it hides up to any horizon, with its id as `flight_id`.

    The hidden part keeps one recorded point a minute, so that well-covered stretches weigh no more
    than others. Columns that tell of the whole flight, such as its route, are in neither.
    """
    rows = (
        queries.select("query_id", "flight_id", "asked_at")
        .join(with_blanks(points, *AIR), on="flight_id", maintain_order="left_right")
        .with_columns(flight_id="query_id", ahead=pl.col("timestamp") - pl.col("asked_at"))
    )
    ahead, track = pl.col("ahead"), ("flight_id", "timestamp", *POSITION)
    shown, hidden = rows.filter(ahead <= timedelta(0)), rows.filter(ahead > timedelta(0))
    hidden = hidden.filter(ahead <= horizon) if horizon else hidden
    last_of_minute = (ahead / timedelta(minutes=1)).ceil().is_last_distinct().over("flight_id")
    return shown.select(*track, *LABELS, *AIR), hidden.filter(last_of_minute).select(track)


def plans_for(queries: pl.DataFrame, waypoints: pl.DataFrame) -> Plans | None:
    """The flights' `waypoints` as plans under the ids of their queries."""
    asked = queries.select("query_id", "flight_id")
    filed = asked.join(waypoints, on="flight_id", maintain_order="left_right")
    if filed.is_empty():
        return None
    return read_plans(filed.select("latitude", "longitude", flight_id="query_id"))

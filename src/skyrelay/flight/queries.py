"""Cutting finished flights short, to ask for an end that is already known."""

import numpy as np
import polars as pl

from skyrelay.tracks.scorecard import PHASES, STARTS
from skyrelay.tracks.table import LABELS, POSITION
from skyrelay.tracks.track import Track, cruise_rows, tracks_by

# A flight is cut once at random between each two of these shares of its duration.
EN_ROUTE = np.linspace(0.1, 0.92, 4)
# A query needs two points to show, and an en-route one a third and two to predict.
FEWEST_POINTS = 5


def choose_cuts(points: pl.DataFrame, flights: pl.DataFrame, seed: int) -> pl.DataFrame:
    """One row a query: at take-off, if that was recorded, and up to three times en route.

    `flights` are the rows of the logbook to cut. Each has at least `FEWEST_POINTS`.
    """
    rng, tracks = np.random.default_rng(seed), tracks_by(points)
    cuts = []
    for name, departs in flights.select("flight_id", "departs").iter_rows():
        track = tracks[name]
        moments_s = track.time_s[0] + np.ptp(track.time_s) * rng.uniform(
            EN_ROUTE[:-1], EN_ROUTE[1:]
        )
        rows = np.clip(np.searchsorted(track.time_s, moments_s) - 1, 2, len(track) - 3)
        for row in [1] * departs + np.unique(rows).tolist():
            cuts.append((f"{name}@{row + 1}", name, _phase(track, row), track.time_s[row]))
    asked_us = (pl.col("asked_s") * 1e6).round().cast(pl.Int64)
    start = pl.when(pl.col("phase") == "take_off").then("phase").otherwise(pl.lit("en_route"))
    return (
        pl.DataFrame(cuts, ["query_id", "flight_id", "phase", "asked_s"], orient="row")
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


def cut(points: pl.DataFrame, queries: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """What each query shows and what it hides, both with the query's id as `flight_id`.

    The hidden part keeps one recorded point a minute, so that well-covered stretches weigh no more
    than others. Columns that tell of the whole flight, such as its route, are in neither.
    """
    rows = (
        queries.select("query_id", "flight_id", "asked_at")
        .join(points, on="flight_id", maintain_order="left_right")
        .with_columns(flight_id="query_id", shown=pl.col("timestamp") <= pl.col("asked_at"))
    )
    track = ("flight_id", "timestamp", *POSITION)
    last_of_minute = pl.col("timestamp").dt.truncate("1m").is_last_distinct().over("flight_id")
    hidden = rows.filter(~pl.col("shown")).filter(last_of_minute)
    return rows.filter("shown").select(*track, *LABELS), hidden.select(track)


def _phase(track: Track, row: int) -> str:
    top, bottom = cruise_rows(track.altitude_ft)
    if row == 1:
        return "take_off"
    return "climb" if row < top else "cruise" if row <= bottom else "descent"

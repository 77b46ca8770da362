"""The recorded flights that a model keeps and learns from."""

import numpy as np
import polars as pl

from skyrelay.flight.archive import AIR, Archive
from skyrelay.flight.simulator import STEP_S
from skyrelay.tracks.shelf import Shelf
from skyrelay.tracks.table import with_blanks

COLUMNS = (
    *("flight_id", "timestamp", "latitude", "longitude", "altitude"),
    *("origin", "destination", "callsign", "typecode"),
)
# A flight that covers more than this many times the direct distance, plus DETOUR_KM, was not
# on its way anywhere: a survey, a test or a lesson.
ROUNDABOUT, DETOUR_KM = 2.0, 300.0
# These keep a model under 100 MB, and its search for precedents quick.
MOST_POINTS, MOST_FLIGHTS = 1_500_000, 20_000
SURPLUS = "more than a model holds; it keeps the latest on each route"


def kept_columns(points: pl.DataFrame) -> pl.DataFrame:
    return with_blanks(points, *AIR).select(*COLUMNS, *AIR)


def thinned(points: pl.DataFrame) -> pl.DataFrame:
    """One recorded point a simulator step at most, besides a flight's first two and its last."""
    return kept_columns(points.filter(_stays()))


def selection(shelf: Shelf) -> tuple[pl.DataFrame, dict[str, int]]:
    """The thinned points of as many flights as a model holds, and the number of others by reason.

    Every route keeps its latest flight. The rest of the room is shared out by the square root of
    each route's traffic, so that busy routes do not crowd out quiet ones.
    """
    time, route = pl.col("timestamp"), ("origin", "destination")
    flights = pl.concat(
        batch.filter(_stays())
        .group_by("flight_id")
        .agg(pl.col(route).first(), time.max(), pl.len())
        for batch in shelf.batches()
    )
    turn = pl.int_range(pl.len()).over(route) / pl.len().over(route).sqrt()
    queue = flights.sort(time, "flight_id", descending=True).sort(turn, maintain_order=True)
    fits = queue.head(MOST_FLIGHTS).filter(pl.col("len").cum_sum() <= MOST_POINTS)
    wanted = pl.col("flight_id").is_in(fits["flight_id"].implode())
    points = pl.concat(batch.filter(wanted).filter(_stays()) for batch in shelf.batches())
    return points, {SURPLUS: left} if (left := len(flights) - len(fits)) else {}


def _stays() -> pl.Expr:
    flight, step = pl.col("flight_id"), pl.col("timestamp").dt.epoch("s") // int(STEP_S)
    end = flight.ne_missing(flight.shift(2)) | flight.ne_missing(flight.shift(-1))
    return end | (step != step.shift())


def instructive(points: pl.DataFrame) -> tuple[pl.DataFrame, dict[str, int]]:
    """The flights that can teach, thinned, and the number of others by reason."""
    left_out = {}

    def keep(table: pl.DataFrame, wanted: pl.Expr, reason: str) -> pl.DataFrame:
        if count := table.filter(~wanted)["flight_id"].n_unique():
            left_out[reason] = count
        return table.filter(wanted)

    points = keep(thinned(points), pl.len().over("flight_id") >= 3, "fewer than three points")
    if points.height:
        archive = Archive.of(points)
        longest_km = ROUNDABOUT * archive.distance_km[archive.first] + DETOUR_KM
        direct = np.flatnonzero(archive.flown_km[archive.last] < longest_km)
        wanted = pl.col("flight_id").is_in(flight_ids(points).gather(direct).implode())
        points = keep(points, wanted, "flew far more than the way from start to end")
    return points, left_out


def flight_ids(points: pl.DataFrame) -> pl.Series:
    """In the order in which an archive of these points numbers its flights."""
    return points["flight_id"].unique(maintain_order=True)

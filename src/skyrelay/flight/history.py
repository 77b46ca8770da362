"""The recorded flights that a model keeps and learns from."""

import numpy as np
import polars as pl

from skyrelay.flight.archive import AIR, Archive
from skyrelay.flight.simulator import STEP_S
from skyrelay.tracks.table import with_blanks

COLUMNS = (
    *("flight_id", "timestamp", "latitude", "longitude", "altitude"),
    *("origin", "destination", "callsign", "typecode"),
)
# A flight that covers more than this many times the direct distance, plus DETOUR_KM, was not
# on its way anywhere: a survey, a test or a lesson.
ROUNDABOUT, DETOUR_KM = 2.0, 300.0


def kept_columns(points: pl.DataFrame) -> pl.DataFrame:
    return with_blanks(points, *AIR).select(*COLUMNS, *AIR)


def thinned(points: pl.DataFrame) -> pl.DataFrame:
    """One recorded point a simulator step at most, besides a flight's first two and its last."""
    flight, step = pl.col("flight_id"), pl.col("timestamp").dt.epoch("s") // int(STEP_S)
    end = flight.ne_missing(flight.shift(2)) | flight.ne_missing(flight.shift(-1))
    return kept_columns(points.filter(end | (step != step.shift())))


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

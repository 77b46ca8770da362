"""Gaps in coverage: finding them, and putting flown points into them."""

import warnings

import numpy as np
import polars as pl

from skyrelay.flight.aims import Aims
from skyrelay.flight.answering import answer
from skyrelay.flight.archive import Archive, Ints, vectors_of
from skyrelay.flight.forecaster import AT_ONCE, Forecaster
from skyrelay.flight.history import flight_ids
from skyrelay.flight.simulator import CLIMB_FT_S, FASTEST_KM_S, STEP_S
from skyrelay.progress import track
from skyrelay.threads import in_turn
from skyrelay.tracks.geodesy import km_between
from skyrelay.tracks.table import LABELS, POSITION

# An added point keeps at least this far in time from the recorded one that follows.
CLEAR_S = 5.0
# A bridge meets the track if no more than this is left over that an aircraft could not fly.
SLACK_KM, SLACK_FT = 1.0, 200.0


def filled(points: pl.DataFrame, longer_than_s: float, forecaster: Forecaster) -> pl.DataFrame:
    """Cleaned points with their gaps flown, and a warning of those that could not be."""
    asked, names, knowledge = Archive.of(points), flight_ids(points), forecaster.knowledge

    def bridges(row: Ints) -> pl.DataFrame:
        flight = asked.flight[row]
        aims = Aims.rejoins(asked, flight, row, row + 1)
        contexts = knowledge.library.look_up(aims, knowledge.around(aims, asked, flight))
        flown = answer(forecaster.policy, aims, contexts, np.empty((len(row), 0))).points
        inside = _bridging(flown, asked, row)
        return inside.with_columns(flight_id=names.gather(flight[inside["aim"]]))

    rows = _gaps_in(asked, longer_than_s)
    batches = [rows[start : start + AT_ONCE] for start in range(0, len(rows), AT_ONCE)]
    added = list(track(in_turn(bridges, batches), "Filling", len(batches)))
    if left := len(rows) - sum(part["aim"].n_unique() for part in added):
        warnings.warn(
            f"No flyable way was found across {left:,} of {len(rows):,} gaps; these stay open.",
            stacklevel=3,
        )
    return _merged(points, added)


def _gaps_in(archive: Archive, longer_than_s: float) -> Ints:
    """The rows after which a flight is silent for that long, and then heard again."""
    row = np.flatnonzero(np.diff(archive.time_s) > max(longer_than_s, STEP_S + CLEAR_S))
    return row[row < archive.last[archive.flight[row]]]


def _bridging(flown: pl.DataFrame, archive: Archive, row: Ints) -> pl.DataFrame:
    """The flown points inside the gaps (their `aim`) whose bridges meet the track again."""
    end = row[flown["aim"].to_numpy()] + 1
    left_s = archive.time_s[end] - flown["timestamp"].dt.epoch("us").to_numpy() / 1e6
    left_km = km_between(vectors_of(flown), archive.vectors_at(end))
    left_ft = np.abs(flown["altitude"].to_numpy() - archive.altitude_ft[end])
    within_reach = (left_km < FASTEST_KM_S * left_s + SLACK_KM) & (
        left_ft < CLIMB_FT_S * left_s + SLACK_FT
    )
    inside = flown.with_columns(within_reach=within_reach, left_s=left_s).filter(
        pl.col("left_s") >= CLEAR_S
    )
    meets = pl.col("within_reach").last() & (pl.col("left_s").last() <= STEP_S + CLEAR_S)
    return inside.filter(meets.over("aim"))


def _merged(points: pl.DataFrame, added: list[pl.DataFrame]) -> pl.DataFrame:
    """Recorded and added points in one table, which marks the latter as `filled`."""
    labels = points.group_by("flight_id").agg(pl.col(*LABELS, "track_id").last())
    motion = [name for name in ("groundspeed", "track", "vertical_rate") if name in points.columns]
    parts = [
        part.select("flight_id", "timestamp", *POSITION, *motion).join(labels, "flight_id")
        for part in added
    ]
    marked = [part.with_columns(landed=False, filled=True) for part in parts]
    return pl.concat([points.with_columns(filled=False), *marked], how="diagonal").sort(
        "flight_id", "timestamp"
    )

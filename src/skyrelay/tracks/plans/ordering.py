"""Where one plan ends and the next begins in a table of waypoints, and their order."""

import numpy as np
import polars as pl

from skyrelay.problems import InputError
from skyrelay.tracks.airports import atlas
from skyrelay.tracks.geodesy import Floats, km_between, unit_vectors

DAY_S = 86_400
AT_AIRPORT_KM = 3.0
# Between two waypoints, only a stop takes this much longer than flying at this speed.
STOP_S, SLOWEST_KM_S = 1800, 0.05


def in_plans(rows: pl.DataFrame, timezone: str | None) -> pl.DataFrame:
    """The waypoints plan by plan and in order, each with its plan's keys.

    `plan` numbers the plans, and the flight is to leave between `earliest_s` and `latest_s`.
    """
    rows = rows.with_row_index("row").with_columns(time_s=pl.col("timestamp").dt.epoch("s"))
    rows = _past_midnight(rows)
    named = pl.col("flight_id").is_not_null()
    rows = pl.concat([_by_id(rows.filter(named)), _by_callsign(rows.filter(~named))])
    rows = rows.with_columns(plan=pl.struct("flight_id", "plan").rle_id())
    leaves_s = pl.col("time_s").min().over("plan")
    clock = pl.col("timestamp").dt.convert_time_zone(timezone or "UTC").dt.time()
    dates = (clock == pl.time(0)).all()
    waypoints = rows.select(
        "plan",
        "flight_id",
        "latitude",
        "longitude",
        pl.col("callsign").drop_nulls().first().over("plan"),
        earliest_s=leaves_s,
        latest_s=leaves_s + pl.when(dates).then(DAY_S).otherwise(0),
    )
    return waypoints.filter(_changed("plan", "latitude", "longitude"))


def _past_midnight(rows: pl.DataFrame) -> pl.DataFrame:
    """Move on a day where times over waypoints pass midnight under the date of departure."""
    step_s = pl.col("time_s").diff()
    # Departure times, unlike times over waypoints, repeat from row to row.
    running = step_s.shift(1).ne_missing(0) & step_s.shift(-1).ne_missing(0)
    wraps = ((step_s < -0.75 * DAY_S) & running).fill_null(False)
    days = wraps.cum_sum().over("flight_id", "callsign", pl.col("time_s") // DAY_S)
    return rows.with_columns(pl.col("time_s") + DAY_S * days.cast(pl.Int64))


def _by_id(rows: pl.DataFrame) -> pl.DataFrame:
    timed = pl.col("time_s").is_not_null().all().over("flight_id")
    rows = rows.sort("flight_id", "sequence", pl.when(timed).then("time_s"), "row")
    rows = rows.filter(_changed("flight_id", "sequence", "latitude", "longitude"))
    twice = rows.filter(pl.col("sequence").is_not_null(), ~_changed("flight_id", "sequence"))
    if twice.height:
        raise InputError(
            f"flight {twice['flight_id'][0]} has two waypoints numbered {twice['sequence'][0]:g}. "
            "Keep one plan for each flight_id."
        )
    return rows.with_columns(plan=pl.lit(0, pl.UInt32))


def _by_callsign(rows: pl.DataFrame) -> pl.DataFrame:
    """A callsign may fly several times a day, and a table has several ways of showing it."""
    if rows.is_empty():
        return rows.with_columns(plan=pl.lit(0, pl.UInt32))
    keys = ("callsign", "origin", "destination")
    rows = rows.sort(*keys, "time_s", "row")
    # A date or a departure time stands on all of a plan's rows; a time over a waypoint, on one.
    if rows.select(_changed(*keys, "time_s").mean()).item() <= 0.5:
        begins = _changed(*keys, "time_s")
    else:
        flying_s = _steps_km(rows) / SLOWEST_KM_S
        begins = _changed(*keys) | (pl.col("time_s").diff() > STOP_S + pl.lit(flying_s))
    rows = rows.with_columns(plan=begins.cum_sum())
    return _at_airports(rows) if rows["sequence"].has_nulls() else _at_restarts(rows)


def _at_restarts(rows: pl.DataFrame) -> pl.DataFrame:
    """Begin another plan where the numbering starts again."""
    rows = rows.filter(_changed("plan", "sequence", "latitude", "longitude"))
    number = pl.col("sequence")
    repeats = number.is_duplicated().any().over("plan")
    restarts = repeats & ~_changed("plan") & (number <= number.shift())
    lowest = number.min().over("plan")
    if (muddled := rows.filter(restarts, (number != lowest) | (number == number.shift()))).height:
        raise InputError(
            f"{muddled['callsign'][0]} has several plans on {muddled['timestamp'][0]:%Y-%m-%d}, "
            "and their waypoints are mixed. Add a column with each plan's departure time."
        )
    return rows.with_columns(plan=(_changed("plan") | restarts).cum_sum()).sort("plan", "sequence")


def _at_airports(rows: pl.DataFrame) -> pl.DataFrame:
    """Begin another plan at an airport that is given twice running, or at the start again."""
    again = np.flatnonzero(_steps_km(rows) == 0)
    stops = np.zeros(rows.height, bool)
    if len(again):
        place = unit_vectors(rows["latitude"].to_numpy(), rows["longitude"].to_numpy())[again]
        airport = atlas().place[atlas().nearest(place, 1)[:, 0]]
        stops[again] = km_between(place, airport) < AT_AIRPORT_KM
    rows = rows.with_columns(plan=(_changed("plan") | pl.lit(stops)).cum_sum())
    waypoint = pl.struct("latitude", "longitude")
    anew = (waypoint == waypoint.first().over("plan")) & ~pl.col("plan").is_last_distinct()
    return rows.with_columns(plan=(_changed("plan") | anew).cum_sum())


def _steps_km(rows: pl.DataFrame) -> Floats:
    place = unit_vectors(rows["latitude"].to_numpy(), rows["longitude"].to_numpy())
    return km_between(place, np.roll(place, 1, axis=0))


def _changed(*columns: str) -> pl.Expr:
    """True on the first row, and on each that differs from the one before."""
    return pl.struct(columns).rle_id().is_first_distinct()

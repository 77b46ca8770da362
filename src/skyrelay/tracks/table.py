"""The flight table: the `traffic` library's column names and units, and a few of our own."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

TIME = pl.Datetime("us", "UTC")

POSITION = ("latitude", "longitude", "altitude")

# One value a flight, once it is cleaned.
LABELS = ("origin", "destination", "callsign", "typecode", "icao24")

COLUMNS: dict[str, pl.DataType] = {
    "flight_id": pl.String(),
    "timestamp": TIME,
    **dict.fromkeys(POSITION, pl.Float64()),  # degrees, degrees, ft
    "groundspeed": pl.Float64(),  # kt
    "track": pl.Float64(),  # degrees from true north
    "vertical_rate": pl.Float64(),  # ft/min
    **dict.fromkeys(LABELS, pl.String()),
    "registration": pl.String(),
    "temperature": pl.Float64(),  # as recorded, like the winds
    "u_wind": pl.Float64(),  # eastward
    "v_wind": pl.Float64(),  # northward
    "cluster": pl.String(),  # a route label; it describes the whole flight, so it is no input
    "source": pl.String(),  # the file that the row came from
    "track_id": pl.String(),  # the id before legs were split
    "landed": pl.Boolean(),  # on the last row of a flight that touched down
    # Evidence for cleaning, which leaves it out of its result.
    "onground": pl.Boolean(),
    "position_age_s": pl.Float64(),
    "filled": pl.Boolean(),  # added by `fill`, not recorded
}

EVIDENCE = ("onground", "position_age_s", "filled")

# Spreadsheets run a cell that starts like this. CSV output puts an apostrophe before it, and
# reading takes that off again.
FORMULA_START = r"'*[=+\-@\t\r]"


def with_blanks(table: pl.DataFrame, *names: str) -> pl.DataFrame:
    """The table with an empty column for each of these names that it lacks."""
    missing = [name for name in names if name not in table.columns]
    return table.with_columns(pl.lit(None, COLUMNS[name]).alias(name) for name in missing)


def run_starts(column: pl.Series) -> NDArray[np.intp]:
    """The rows at which a run of equal values begins."""
    if column.null_count() == len(column):
        return np.zeros(min(len(column), 1), np.intp)
    return np.r_[0, column[1:].ne_missing(column[:-1]).arg_true().to_numpy() + 1].astype(np.intp)


def distinct(column: pl.Series) -> pl.Series:
    """The values that occur, nulls aside; quick for labels, which come in long runs."""
    return column.gather(run_starts(column)).unique().drop_nulls()


def in_order(table: pl.DataFrame) -> pl.DataFrame:
    """The flight table's columns in their usual order, then any others."""
    known = [name for name in COLUMNS if name in table.columns]
    return table.select(*known, pl.exclude(known))

"""The flight table: the `traffic` library's column names and units, and a few of our own."""

from typing import Any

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

# Below this, the time goes to starting each step and not to its rows.
FEW_ROWS = 1000


def with_blanks(table: pl.DataFrame, *names: str) -> pl.DataFrame:
    """The table with an empty column for each of these names that it lacks."""
    return table.hstack([blank(x, COLUMNS[x], len(table)) for x in names if x not in table])


def blank(name: str, kind: pl.DataType, rows: int) -> pl.Series:
    return pl.Series(name, [None], kind).new_from_index(0, rows)


def as_times(name: str, seconds: NDArray[np.float64]) -> pl.Series:
    """From seconds since 1970; NaN is no time."""
    return pl.Series(name, np.round(1e6 * seconds)).cast(pl.Int64, strict=False).cast(TIME)


def run_starts(column: pl.Series) -> NDArray[np.intp]:
    """The rows at which a run of equal values begins."""
    if column.null_count() == len(column) or (len(column) < FEW_ROWS and column.n_unique() == 1):
        return np.zeros(min(len(column), 1), np.intp)
    return np.append(0, np.flatnonzero(column[1:].ne_missing(column[:-1]).to_numpy()) + 1)


def run_ends(column: pl.Series) -> NDArray[np.intp]:
    """The last row of each run."""
    return np.append(run_starts(column), len(column))[1:] - 1


def distinct(column: pl.Series) -> list[Any]:
    """The values that occur, nulls aside; quick for labels, which come in long runs."""
    values = column if len(column) < FEW_ROWS else column[run_starts(column)].unique()
    return [value for value in dict.fromkeys(values.to_list()) if value is not None]


def in_order(table: pl.DataFrame) -> pl.DataFrame:
    """The flight table's columns in their usual order, then any others."""
    known = [name for name in COLUMNS if name in table]
    return table[known + [name for name in table.columns if name not in COLUMNS]]

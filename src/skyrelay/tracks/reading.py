"""Reading flights from files and frames."""

from pathlib import Path
from typing import Any

import polars as pl

from skyrelay.tracks.cleaning import clean
from skyrelay.tracks.table import COLUMNS


def read_records(sources: Any, **options: Any) -> pl.DataFrame:
    """Rows as recorded, in the flight table's columns and units."""
    tables = []
    for source in sources if isinstance(sources, list | tuple) else [sources]:
        if isinstance(source, pl.DataFrame):
            table = source
        elif Path(source).suffix == ".parquet":
            table = pl.read_parquet(source)
        else:
            table = pl.read_csv(source, try_parse_dates=True)
        tables.append(table.select(pl.col(n).cast(t) for n, t in COLUMNS.items() if n in table))
    return pl.concat(tables, how="diagonal")


def read_flights(sources: Any, **options: Any) -> pl.DataFrame:
    """The cleaned flights in files or frames."""
    return clean(read_records(sources, **options)).points

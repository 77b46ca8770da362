"""One row a flight: who flew where and when, and how much of it was recorded."""

import polars as pl

from skyrelay.tracks.airports import airport
from skyrelay.tracks.cleaning.endpoints import TERMINAL_FT, TERMINAL_KM
from skyrelay.tracks.geodesy import km_between, unit_vectors
from skyrelay.tracks.table import LABELS, POSITION


def one_row_each(points: pl.DataFrame) -> pl.DataFrame:
    """The flights in cleaned points, in order of their start.

    A flight `departs` if it is first seen low and near its origin, and `arrives` if it is last
    seen so at its destination. Many recordings stop a little short of the runway.
    """
    labels = [name for name in (*LABELS, "route") if name in points.columns]
    time, position = pl.col("timestamp"), pl.struct(POSITION)
    flights = points.group_by("flight_id").agg(
        pl.col(labels).first(),
        start=time.first(),
        end=time.last(),
        points=pl.len(),
        longest_gap_s=time.diff().max().dt.total_seconds(),
        first=position.first(),
        last=position.last(),
    )
    return (
        flights.with_columns(
            departs=_at_airport(flights["first"], flights["origin"]),
            arrives=_at_airport(flights["last"], flights["destination"]),
        )
        .drop("first", "last")
        .sort("start", "flight_id")
    )


def airport_table(codes: pl.Series) -> pl.DataFrame:
    """The `code`, `name` and position of each airport, row for row; null where the code is."""
    found = {code: airport(code) for code in codes.drop_nulls().unique()}
    known = pl.DataFrame(
        [(code, a.name, a.latitude, a.longitude, a.elevation_ft) for code, a in found.items()],
        {"code": pl.String, "name": pl.String, **dict.fromkeys(POSITION, pl.Float64)},
        orient="row",
    )
    asked = codes.cast(pl.String).to_frame("code")
    return asked.join(known, on="code", how="left", maintain_order="left")


def _at_airport(positions: pl.Series, codes: pl.Series) -> pl.Series:
    aircraft, airports = positions.struct.unnest(), airport_table(codes)
    here, there = (
        unit_vectors(table["latitude"].to_numpy(), table["longitude"].to_numpy())
        for table in (aircraft, airports)
    )
    height_ft = (aircraft["altitude"] - airports["altitude"]).to_numpy()
    return pl.Series((km_between(here, there) < TERMINAL_KM) & (height_ft < TERMINAL_FT))

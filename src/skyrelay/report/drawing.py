"""What the explorer of a page draws, packed so that any number of flights fits in a few MB."""

from typing import Any

import polars as pl

from skyrelay.tracks.logbook import airport_table
from skyrelay.tracks.simplifying import simplify
from skyrelay.tracks.table import POSITION, TIME

# A point costs about 8 bytes in the page.
MOST_POINTS = 700_000
# Baselines and draws are sent for the first flights of the list, up to this many tracks.
MOST_EXTRAS = 16_000
UNITS = {"longitude": 0.001, "latitude": 0.001, "altitude": 50, "time": 1}
KEYS = ["row", "part", "kind", "sample"]


def layer(points: pl.DataFrame, kind: pl.Expr, part: pl.Expr | None = None) -> pl.DataFrame:
    """Points as tracks of a `kind` that explorer.js has a pen for; `part` numbers a query."""
    return points.select(
        "flight_id",
        pl.col("timestamp").cast(TIME),
        pl.col(POSITION).cast(pl.Float64),
        kind=kind.cast(pl.String),
        part=(pl.lit(0) if part is None else part).cast(pl.Int64),
        sample=(pl.col("sample") if "sample" in points.columns else pl.lit(0)).cast(pl.Int64),
    )


def explorer_data(flights: pl.DataFrame, *layers: pl.DataFrame) -> dict[str, Any]:
    """What explorer.js takes. `flights` has a row for each line of its list, in that order."""
    flights = flights.with_row_index("row")
    points = pl.concat(layers).join(flights["flight_id", "row"], on="flight_id").drop("flight_id")
    extra = ~pl.col("kind").is_in(["recorded", "model"])
    extras = points.filter(extra).select(KEYS).unique()["row"].sort()
    detailed = extras[MOST_EXTRAS] if len(extras) > MOST_EXTRAS else len(flights)
    points = simplify(points.filter(~extra | (pl.col("row") < detailed)), KEYS, MOST_POINTS)

    points = points.with_columns(time=pl.col("timestamp").dt.epoch("s"))
    counts = ((pl.col(name) / unit).round().cast(pl.Int64) for name, unit in UNITS.items())
    codes = pl.concat([flights["origin"], flights["destination"]]).drop_nulls().sort()
    busiest_first = codes.value_counts(sort=True).to_series()
    return {
        "flights": flights,
        "detailed": detailed,
        "airports": airport_table(busiest_first).drop("altitude"),
        "tracks": {
            "labels": points.group_by(KEYS, maintain_order=True).len("length").drop("sample"),
            # Steps between points are small numbers, which compress far better than positions.
            "steps": points.select(count - count.shift(fill_value=0) for count in counts),
            "units": UNITS,
        },
    }

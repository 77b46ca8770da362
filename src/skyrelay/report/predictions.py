"""The page of `skyrelay predict`: the predictions on a map."""

from pathlib import Path

import polars as pl

from skyrelay.report.drawing import explorer_data, layer
from skyrelay.report.page import write_page


def write_predictions(
    path: Path | str, seen: pl.DataFrame, points: pl.DataFrame, summary: pl.DataFrame
) -> None:
    """Draw a forecast: the points that were `seen`, the predicted `points` and their `summary`."""
    seen = layer(seen, pl.lit("recorded"))
    predicted = layer(points, pl.lit("model"))
    # An answer begins one step after the last point seen; the line has to begin on that point.
    last_seen = seen.filter(pl.col("flight_id").is_last_distinct()).drop("kind", "sample")
    starts = last_seen.join(predicted["flight_id", "kind", "sample"].unique(), on="flight_id")
    kind = pl.when(pl.col("sample") > 0).then(pl.lit("draw")).otherwise("kind")
    predicted = layer(pl.concat([predicted, starts], how="diagonal"), kind)

    ends = points.filter(sample=0).group_by("flight_id").agg(predicted_to=pl.max("timestamp"))
    flights = summary.join(ends, on="flight_id", how="left", maintain_order="left").with_columns(
        answered=pl.col("predicted_to").is_not_null()
    )
    data = explorer_data(
        flights.sort("answered", descending=True, maintain_order=True), seen, predicted
    )
    write_page(
        path,
        "predictions",
        data,
        flights=len(flights),
        unanswered=len(flights.filter(~pl.col("answered"))),
        landings=flights["landing_time"].count(),
        draws=predicted["sample"].max() or 0,
        detailed=data["detailed"],
    )

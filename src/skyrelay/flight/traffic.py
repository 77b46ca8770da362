"""Recent traffic, as it could have been known at each moment of asking.

Cleaning looks ahead: a later row can expose an earlier one as wrong. So a track that goes on past
a moment is cut there and cleaned again, and each such *version* is valid only until its next row.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from skyrelay.flight.history import kept_columns
from skyrelay.tracks.airports import airport, airport_number
from skyrelay.tracks.cleaning import clean
from skyrelay.tracks.geodesy import km_between, unit_vectors
from skyrelay.tracks.table import with_blanks

# Traffic is thinned to the first row in each such span, which keeps cleaning its versions quick.
SPAN_S = 40
# A track without a destination can be found to have landed at an airport that it came this near.
NEAR_KM = 60.0
SECONDS = pl.col("timestamp").dt.epoch("us") / 1e6


@dataclass(frozen=True)
class Traffic:
    records: pl.DataFrame  # not cleaned; in order of track and time

    @classmethod
    def of(cls, records: pl.DataFrame) -> Self:
        span = pl.col("timestamp").dt.epoch("s") // SPAN_S
        rows = (
            with_blanks(records, "destination")
            .drop("track_id", strict=False)
            .drop_nulls(["flight_id", "timestamp", "latitude", "longitude"])
            .sort("flight_id", "timestamp", "latitude", "longitude", "altitude")
            .filter(pl.struct("flight_id", span).is_first_distinct())
        )
        return cls(
            rows.with_columns(track_number=pl.col("flight_id").rle_id(), row=pl.int_range(pl.len()))
        )

    def versions(self, moments: pl.DataFrame) -> pl.DataFrame:
        """Cleaned flights to the `destination`s of these moments, as known at their `timestamp`s.

        Beside the usual columns, `from_s` and `until_s` say when each version is the valid one.
        """
        records = self.records
        starts = pl.concat(self._bound_for(code) for code in moments["destination"].unique())
        known = (
            moments.select("destination", "timestamp")
            .join(starts, "destination")
            .filter(pl.col("since") <= pl.col("timestamp"))
            .sort("timestamp")
            .join_asof(
                records.select("track_number", "timestamp", "row"),
                on="timestamp",
                by="track_number",
                check_sortedness=False,
            )
        )
        spans = records.select(
            "row",
            first=pl.col("row").first().over("track_number"),
            from_s=SECONDS,
            until_s=SECONDS.shift(-1).over("track_number").fill_null(np.inf),
        )[known["row"].unique().sort()].with_columns(track_id=pl.format("traffic {}", "row"))
        rows = spans.select("track_id", row=pl.int_ranges("first", pl.col("row") + 1)).explode(
            "row"
        )
        cut = (
            records[rows["row"]]
            .drop("track_number", "row")
            .with_columns(flight_id=rows["track_id"])
        )
        points = clean(cut).points.filter(
            pl.col("destination").is_in(moments["destination"].implode())
        )
        spans = points.select("track_id").join(spans, "track_id", maintain_order="left")
        return kept_columns(points).hstack(spans.select("from_s", "until_s"))

    def _bound_for(self, code: str) -> pl.DataFrame:
        """The tracks that may be bound for an airport, and `since` when that could be told."""
        port, records = airport(code), self.records
        names = records["destination"].drop_nulls().unique()
        aliases = [name for name in names if airport_number(name) == airport_number(code)]
        named = pl.col("destination").is_in(aliases).fill_null(False)
        rows = records.filter(named | ((pl.col("latitude") - port.latitude).abs() < NEAR_KM / 110))
        places = unit_vectors(rows["latitude"].to_numpy(), rows["longitude"].to_numpy())
        near = km_between(places, unit_vectors(port.latitude, port.longitude)) < NEAR_KM
        tracks = rows.filter(named | pl.Series(near)).group_by("track_number")
        return tracks.agg(since=pl.col("timestamp").min()).with_columns(destination=pl.lit(code))

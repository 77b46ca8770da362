"""What an answer may rest on: recorded flights as they were known at a flight's last point."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from skyrelay.flight.aims import Aims
from skyrelay.flight.archive import Archive, Ints, at
from skyrelay.flight.context import Library
from skyrelay.flight.precedents import Visibility
from skyrelay.flight.traffic import SECONDS
from skyrelay.tracks.geodesy import Floats, km_between

# Two tracks this close at the same instant are one aircraft.
SAME_KM, SAME_FT = 3.0, 800.0


@dataclass(frozen=True)
class Knowledge:
    """A library in which each flight may be consulted during a span of time."""

    library: Library
    destinations: pl.Series
    from_s: Floats
    until_s: Floats

    @classmethod
    def of(cls, history: pl.DataFrame, versions: pl.DataFrame | None = None) -> Self:
        """The model's own flights, each from when it ended, and any versions of recent traffic."""
        points = history.with_columns(from_s=SECONDS.max().over("flight_id"), until_s=np.inf)
        if versions is not None:
            # Traffic that repeats one of the model's flights gives way to it, once that is known.
            point = ["timestamp", "latitude", "longitude"]
            ours = points.group_by(point).agg(ours_s=pl.min("from_s"))
            versions = versions.join(ours, point, how="left", maintain_order="left")
            until_s = pl.min_horizontal("until_s", pl.col("ours_s").min().over("flight_id"))
            points = pl.concat([points, versions.with_columns(until_s=until_s).drop("ours_s")])
        archive = Archive.of(points)
        flights = points[archive.first - np.arange(len(archive))]
        library = Library(archive, kept=history["flight_id"].n_unique())
        return cls(
            library, flights["destination"], *flights.select("from_s", "until_s").to_numpy().T
        )

    def before(self, aims: Aims, asked: Archive, flight: Ints) -> Visibility:
        """For recorded flights: nothing later than their last points, nor themselves."""

        def visible(which: Ints, others: Ints) -> Ints:
            time_s = aims.now.time_s[which]
            valid = (self.from_s[others] <= time_s) & (time_s < self.until_s[others])
            return self._apart(valid, others, asked, flight[which], time_s)

        return visible

    def around(self, aims: Aims, asked: Archive, flight: Ints) -> Visibility:
        """For what is not a forecast of a recorded flight: the model's later flights too."""
        archive, earlier = self.library.archive, self.before(aims, asked, flight)

        def visible(which: Ints, others: Ints) -> Ints:
            later = (
                archive.time_s[archive.first[others]] > (aims.now.time_s + aims.nominal_s)[which]
            )
            return np.where(
                later & (others < self.library.kept), archive.last[others], earlier(which, others)
            )

        return visible

    def _apart(
        self, valid: np.ndarray, others: Ints, asked: Archive, flight: Ints, time_s: Floats
    ) -> Ints:
        """The last rows of the valid others, but for any that ends on the asked flight's track."""
        archive = self.library.archive
        last, flight = (np.broadcast_to(x, valid.shape) for x in (archive.last[others], flight))
        suspect = valid & (archive.time_s[last] >= asked.time_s[asked.first[flight]])
        theirs = last[suspect]
        ours = asked.by_time(flight[suspect], archive.time_s[theirs])
        near = km_between(asked.vectors_at(ours), archive.vectors_at(theirs)) < SAME_KM
        level = abs(at(ours, asked.altitude_ft)[0] - archive.altitude_ft[theirs]) < SAME_FT
        valid[suspect] = ~(near & level)
        return np.where(valid, last, -1)

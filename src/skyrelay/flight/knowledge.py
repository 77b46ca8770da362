"""What an answer may rest on: recorded flights as they were known at a flight's last point."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from skyrelay.flight.archive import Archive, Ints, at
from skyrelay.flight.context import Context, Library
from skyrelay.flight.moments import Moments
from skyrelay.flight.traffic import SECONDS
from skyrelay.tracks.geodesy import Floats

# Two tracks this close at the same instant are one aircraft.
SAME_KM, SAME_FT = 3.0, 800.0


@dataclass(frozen=True)
class Knowledge:
    """A library in which each flight may be consulted during a span of time."""

    library: Library
    from_s: Floats
    until_s: Floats

    @classmethod
    def of(cls, history: pl.DataFrame, versions: pl.DataFrame | None = None) -> Self:
        """The model's own flights, each from when it ended, and any versions of recent traffic."""
        points = history.with_columns(from_s=SECONDS.max().over("flight_id"), until_s=np.inf)
        if versions is not None:
            # Traffic that repeats one of the model's flights gives way to it, once that is known.
            ours = points.select("timestamp", "latitude", "longitude", ours_s="from_s")
            ours = ours.group_by("timestamp", "latitude", "longitude").min()
            versions = versions.join(ours, ours.columns[:3], how="left", maintain_order="left")
            until_s = pl.min_horizontal("until_s", pl.col("ours_s").min().over("flight_id"))
            points = pl.concat([points, versions.with_columns(until_s=until_s).drop("ours_s")])
        archive = Archive.of(points)
        spans = points[archive.first - np.arange(len(archive))]
        library = Library(archive, kept=history["flight_id"].n_unique())
        return cls(library, spans["from_s"].to_numpy(), spans["until_s"].to_numpy())

    def of_recorded(self, asked: Archive, now: Moments) -> Context:
        """The contexts of recorded flights: nothing later than their last points, nor themselves."""
        archive = self.library.archive

        def visible(which: Ints, flights: Ints) -> Ints:
            last = archive.last[flights]
            heard_s = archive.time_s[last]
            place, altitude_ft = at(asked.by_time(which, heard_s), asked.place, asked.altitude_ft)
            itself = (
                (heard_s >= asked.time_s[asked.first[which]])
                & (archive.labels[flights, 0] == now.labels[which, 0])
                & (abs(place - archive.place[last]) < SAME_KM)
                & (abs(altitude_ft - archive.altitude_ft[last]) < SAME_FT)
            )
            return np.where(self._valid(flights, now.time_s[which]) & ~itself, last, -1)

        return self.library.look_up(now, visible)

    def of_imagined(self, asked: Archive, now: Moments) -> Context:
        """The contexts of flights not yet flown, which may also draw on the model's later ones."""
        archive = self.library.archive

        def visible(which: Ints, flights: Ints) -> Ints:
            later = archive.time_s[archive.first[flights]] > (now.time_s + now.nominal_s)[which]
            usable = self._valid(flights, now.time_s[which]) | (
                later & (flights < self.library.kept)
            )
            return np.where(usable, archive.last[flights], -1)

        return self.library.look_up(now, visible)

    def _valid(self, flights: Ints, time_s: Floats) -> np.ndarray:
        return (self.from_s[flights] <= time_s) & (time_s < self.until_s[flights])

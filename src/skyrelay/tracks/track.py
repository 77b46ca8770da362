"""One flight's points as arrays, for geometry that a table expresses badly."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl

from skyrelay.tracks.geodesy import Floats, degrees, km_between, lengths, unit_vectors
from skyrelay.tracks.table import as_times

# Cruise is the top fifth of a flight's heights, which takes in its step climbs.
CRUISE_SHARE = 0.2


@dataclass(frozen=True)
class Track:
    """Points in order of time."""

    time_s: Floats  # since 1970
    places: Floats  # unit vectors
    altitude_ft: Floats

    @classmethod
    def of(cls, points: pl.DataFrame) -> Self:
        """From rows of the flight table, in the order given."""
        latitude, longitude, altitude_ft = (
            points[name].cast(pl.Float64).to_numpy()
            for name in ("latitude", "longitude", "altitude")
        )
        time_s = points["timestamp"].dt.epoch("us").to_numpy() / 1e6
        return cls(time_s, unit_vectors(latitude, longitude), altitude_ft)

    def __len__(self) -> int:
        return len(self.time_s)

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(self.time_s[rows], self.places[rows], self.altitude_ft[rows])

    def at(self, time_s: Floats) -> Self:
        """The track at other times. Once it has ended, it stays at its last point."""
        places = np.stack([np.interp(time_s, self.time_s, axis) for axis in self.places.T], axis=-1)
        places /= lengths(places)[..., None]
        return type(self)(time_s, places, np.interp(time_s, self.time_s, self.altitude_ft))

    def then(self, future: Self) -> Self:
        """This track, followed by the points of `future` that come after it."""
        future = future[future.time_s > self.time_s[-1]]
        return type(self)(
            np.concatenate([self.time_s, future.time_s]),
            np.concatenate([self.places, future.places]),
            np.concatenate([self.altitude_ft, future.altitude_ft]),
        )

    def legs_km(self) -> Floats:
        """The distance from each point to the next."""
        return km_between(self.places[:-1], self.places[1:])

    def descends_through_s(self, altitude_ft: float) -> float:
        """When the track sinks through an altitude for the last time; its end, if it never does."""
        above = np.flatnonzero(self.altitude_ft > altitude_ft)
        if len(above) == 0 or above[-1] == len(self) - 1:
            return float(self.time_s[-1])
        leg = self[[above[-1] + 1, above[-1]]]
        return float(np.interp(altitude_ft, leg.altitude_ft, leg.time_s))


def tracks_by(points: pl.DataFrame, key: str = "flight_id") -> dict[Any, Track]:
    """One track for each value of the column `key`, in order of those values."""
    points = points.select(key, "timestamp", "latitude", "longitude", "altitude")
    points = points.sort(key, "timestamp")
    whole, runs = Track.of(points), points[key].rle().struct.unnest()
    ends = runs["len"].cum_sum()
    return {
        name: whole[end - length : end]
        for name, length, end in zip(runs["value"], runs["len"], ends, strict=True)
    }


def as_points(tracks: Sequence[Track], labels: pl.DataFrame) -> pl.DataFrame:
    """Tracks as a flight table, each with the columns of its row of `labels`."""
    latitude, longitude = degrees(np.concatenate([track.places for track in tracks]))
    owner = np.repeat(np.arange(len(tracks)), [len(track) for track in tracks])
    return labels[owner].with_columns(
        as_times("timestamp", np.concatenate([track.time_s for track in tracks])),
        latitude=latitude,
        longitude=longitude,
        altitude=np.concatenate([track.altitude_ft for track in tracks]),
    )


def cruise_rows(altitude_ft: Floats) -> tuple[int, int]:
    """The first and the last row of a flight's cruise."""
    high = np.flatnonzero(altitude_ft >= altitude_ft.max() - CRUISE_SHARE * np.ptp(altitude_ft))
    return int(high[0]), int(high[-1])

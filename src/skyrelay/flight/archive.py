"""Recorded flights as flat arrays, each on its destination's chart, and ways to index them.

A *row* may be fractional: 7.25 lies a quarter of the way from row 7 to row 8.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from skyrelay.flight.chart import Places, to_chart
from skyrelay.tracks.airports import airport
from skyrelay.tracks.geodesy import Floats, unit_vectors

Ints = NDArray[np.int64]

# A track that ends this near its destination, and this low, was on its final approach.
FINAL_KM, FINAL_FT = 20.0, 4500.0
APPROACH_KM_S, APPROACH_FT_S = 0.075, 13.0
# Touchdown comes about this far short of the airport's reference point.
SHORT_KM = 1.0
# Progress counts the distance flown at this weight and the distance gained at the rest. From one
# half up it never falls, even in a hold; near one half it stays close to the distance to go.
FLOWN_WEIGHT = 0.55
LABELS = ("destination", "origin", "callsign", "airline", "typecode")


@dataclass(frozen=True)
class Archive:
    """Flights with a destination. After its last recorded row, each has one for touchdown."""

    time_s: Floats
    place: Places
    altitude_ft: Floats
    first: Ints
    last: Ints
    labels: NDArray[np.uint64]  # flight by LABELS, hashed; 0 is unknown
    centre: Floats  # the destination, as a unit vector
    elevation_ft: Floats
    origin: Places  # NaN where unknown

    @classmethod
    def of(cls, points: pl.DataFrame) -> Self:
        """From cleaned points, in which the rows of a flight are together and in order."""
        lengths = points["flight_id"].rle().struct.field("len").to_numpy().astype(np.int64)
        ends = np.cumsum(lengths)
        flights = points[ends - 1].with_columns(airline=pl.col("callsign").str.slice(0, 3))
        centre, elevation_ft = _airports(flights["destination"])
        vectors = unit_vectors(points["latitude"].to_numpy(), points["longitude"].to_numpy())
        recorded = (
            points["timestamp"].dt.epoch("us").to_numpy() / 1e6,
            to_chart(vectors, np.repeat(centre, lengths, axis=0)),
            points["altitude"].to_numpy(),
        )
        time_s, place, altitude_ft = (column[ends - 1] for column in recorded)
        touchdown = (*_touchdown(time_s, place, altitude_ft - elevation_ft), elevation_ft)
        time_s, place, altitude_ft = (
            np.insert(column, ends, extra)
            for column, extra in zip(recorded, touchdown, strict=True)
        )
        last = ends - 1 + np.arange(len(ends))
        labels = flights.select(
            pl.when(pl.col(name).is_not_null()).then(pl.col(name).hash()).otherwise(0).alias(name)
            for name in LABELS
        ).to_numpy()
        origin = to_chart(_airports(flights["origin"])[0], centre)
        first = last - lengths + 1
        return cls(time_s, place, altitude_ft, first, last, labels, centre, elevation_ft, origin)

    def __len__(self) -> int:
        return len(self.first)

    @cached_property
    def flight(self) -> Ints:
        """The flight that each row belongs to."""
        return np.repeat(np.arange(len(self)), self.last - self.first + 2)

    @cached_property
    def distance_km(self) -> Floats:
        return np.abs(self.place)

    @cached_property
    def finished(self) -> NDArray[np.bool_]:
        """Whether the touchdown row can be believed. A track that leaves coverage has not landed."""
        height_ft = self.altitude_ft[self.last] - self.elevation_ft
        return (self.distance_km[self.last] < FINAL_KM) & (height_ft < FINAL_FT)

    @cached_property
    def flown_km(self) -> Floats:
        flown = np.cumsum(np.abs(np.diff(self.place, prepend=0)))
        return flown - flown[self.first][self.flight]

    @cached_property
    def progress_km(self) -> Floats:
        return FLOWN_WEIGHT * self.flown_km - (1 - FLOWN_WEIGHT) * self.distance_km

    @cached_property
    def highest_ft(self) -> Floats:
        """The greatest altitude so far."""
        return self._running_max(self.altitude_ft)

    @cached_property
    def by_time(self) -> "Index":
        return Index.of(self, self.time_s)

    @cached_property
    def by_progress(self) -> "Index":
        return Index.of(self, self.progress_km)

    @cached_property
    def by_nearness(self) -> "Index":
        """Finds where a flight first came within a distance, given as its negative."""
        return Index.of(self, self._running_max(-self.distance_km))

    def _running_max(self, values: Floats) -> Floats:
        lift = self.flight * 1e6
        return np.maximum.accumulate(values + lift) - lift


@dataclass(frozen=True)
class Index:
    """Finds, in any flight, the row at which a quantity that never falls takes a value."""

    keys: Floats  # the quantity, shifted so that it keeps rising from one flight to the next
    rows: Floats
    shift: Floats
    least: Floats
    most: Floats

    @classmethod
    def of(cls, archive: Archive, rising: Floats) -> Self:
        least, most = rising[archive.first], rising[archive.last + 1]
        shift = np.cumsum(most - least + 1) - most
        rows = np.arange(len(rising), dtype=float)
        return cls(rising + shift[archive.flight], rows, shift, least, most)

    def __call__(self, flight: Ints, value: Floats) -> Floats:
        within = np.clip(value, self.least[flight], self.most[flight])
        return np.interp(within + self.shift[flight], self.keys, self.rows)


def at(row: Floats | Ints, *columns: NDArray[Any]) -> list[NDArray[Any]]:
    """Each column's value at fractional rows."""
    before = np.minimum(row.astype(np.int64), len(columns[0]) - 2)
    share, after = row - before, before + 1
    return [(low := column[before]) + share * (column[after] - low) for column in columns]


def _airports(codes: pl.Series) -> tuple[Floats, Floats]:
    """Unit vectors and elevations; NaN for a missing code."""
    ports = {code: airport(code) for code in codes.drop_nulls().unique()}
    facts = {
        code: (port.latitude, port.longitude, port.elevation_ft) for code, port in ports.items()
    }
    table = np.array([facts.get(code, (np.nan,) * 3) for code in codes]).reshape(-1, 3)
    return unit_vectors(table[:, 0], table[:, 1]), table[:, 2]


def _touchdown(time_s: Floats, place: Places, height_ft: Floats) -> tuple[Floats, Places]:
    """When and where an aircraft on its final approach reaches the runway."""
    distance_km = np.abs(place)
    to_go_km = np.maximum(distance_km - SHORT_KM, 0) * (height_ft > 100)
    to_go_km = np.where(distance_km > 4 * SHORT_KM, distance_km - SHORT_KM, to_go_km)
    to_go_s = np.maximum(to_go_km / APPROACH_KM_S, height_ft / APPROACH_FT_S / 2)
    return time_s + np.maximum(to_go_s, 1), place * (1 - to_go_km / (distance_km + 1e-9))

"""Recorded flights as flat arrays, each on its destination's chart, and ways to index them.

A *row* may be fractional: 7.25 lies a quarter of the way from row 7 to row 8.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from skyrelay.flight.chart import Places, from_chart, to_chart
from skyrelay.tracks.airports import airport
from skyrelay.tracks.geodesy import Floats, unit_vectors
from skyrelay.tracks.table import run_ends, with_blanks

Ints = NDArray[np.int64]
Rows = NDArray[Any]  # whole or fractional

# A track that ends this near its destination, and this low, was on its final approach.
FINAL_KM, FINAL_FT = 20.0, 4500.0
APPROACH_KM_S, APPROACH_FT_S = 0.075, 26.0
# Touchdown comes about this far short of the airport's reference point.
SHORT_KM = 1.0
# Progress counts the distance flown at this weight and the distance gained at the rest. From one
# half up it never falls, even in a hold; near one half it stays close to the distance to go.
FLOWN_WEIGHT = 0.55
LABELS = ("destination", "origin", "callsign", "airline", "typecode")
AIR = ("u_wind", "v_wind", "temperature")
_AIRLINE = pl.col("callsign").str.slice(0, 3)
_HASHED = [
    pl.when(label.is_not_null()).then(label.hash()).otherwise(0).alias(name)
    for name, label in ((x, _AIRLINE if x == "airline" else pl.col(x)) for x in LABELS)
]


@dataclass(frozen=True)
class Archive:
    """After its last recorded row, each flight has one more for touchdown.

    A flight without a destination is charted around its own last point.
    """

    time_s: Floats
    place: Places
    altitude_ft: Floats
    wind_km_s: Places  # east + i north; NaN where unknown, like the temperature
    temperature_k: Floats
    first: Ints
    last: Ints
    labels: NDArray[np.uint64]  # flight by LABELS, hashed; 0 is unknown
    centre: Floats  # of each flight's chart, as a unit vector
    elevation_ft: Floats
    origin: Floats  # a unit vector; NaN where unknown

    @classmethod
    def of(cls, points: pl.DataFrame) -> Self:
        """From cleaned points, in which the rows of a flight are together and in order."""
        points = with_blanks(points, *AIR)
        ends = run_ends(points["flight_id"]) + 1
        lengths, flights = np.diff(ends, prepend=0), points[ends - 1]
        labels = flights.select(_HASHED).to_numpy()
        vectors = vectors_of(points)
        centre, elevation_ft = airports_of(flights["destination"].to_list())
        centre = np.where(np.isnan(centre), vectors[ends - 1], centre)
        elevation_ft = np.nan_to_num(elevation_ft)

        east_m_s, north_m_s, temperature_k = (points[name].to_numpy() for name in AIR)
        recorded: tuple[Any, ...] = (
            points["timestamp"].dt.epoch("us").to_numpy() / 1e6,
            to_chart(vectors, np.repeat(centre, lengths, axis=0)),
            points["altitude"].to_numpy(),
            (east_m_s + 1j * north_m_s) / 1000,
            temperature_k,
        )
        time_s, place, altitude_ft, *air = (column[ends - 1] for column in recorded)
        touchdown = *_touchdown(time_s, place, altitude_ft - elevation_ft), elevation_ft, *air
        time_s, place, altitude_ft, wind, temperature_k = (
            np.insert(column, ends, row) for column, row in zip(recorded, touchdown, strict=True)
        )
        last = ends - 1 + np.arange(len(ends))
        rows = time_s, place, altitude_ft, wind, temperature_k
        origin = airports_of(flights["origin"].to_list())[0]
        return cls(*rows, last - lengths + 1, last, labels, centre, elevation_ft, origin)

    def __len__(self) -> int:
        return len(self.first)

    def locate(self, row: Rows, centre: Floats) -> Places:
        """Places on other charts than the flights' own."""
        return to_chart(self.vectors_at(row), centre)

    def vectors_at(self, row: Rows) -> Floats:
        vectors = np.stack(at(row, *self.vectors), axis=-1)
        return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)

    @cached_property
    def vectors(self) -> Floats:
        """Every row as a unit vector; the axes come first."""
        return np.ascontiguousarray(from_chart(self.place, self.centre[self.flight]).T)

    @cached_property
    def flight(self) -> Ints:
        """The flight that each row belongs to."""
        return np.repeat(np.arange(len(self)), self.last - self.first + 2)

    @cached_property
    def bound(self) -> NDArray[np.bool_]:
        """Whether each flight has a destination."""
        return self.labels[:, 0] > 0

    @cached_property
    def finished(self) -> NDArray[np.bool_]:
        """Whether the touchdown row can be believed. A track that leaves coverage never lands."""
        height_ft = self.altitude_ft[self.last] - self.elevation_ft
        return self.bound & (self.distance_km[self.last] < FINAL_KM) & (height_ft < FINAL_FT)

    @cached_property
    def distance_km(self) -> Floats:
        return np.abs(self.place)

    @cached_property
    def velocity_km_s(self) -> Places:
        """From each row to the next."""
        return np.diff(self.place, append=0) / (np.abs(np.diff(self.time_s, append=0)) + 1e-3)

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
    def tailwind_km_s(self) -> Floats:
        """Along the step that led to each row; NaN where the wind is unknown."""
        if np.isnan(self.wind_km_s).all():
            return self.wind_km_s.real
        here = self.vectors.T
        heading = -to_chart(np.roll(here, 1, axis=0), here)
        heading[self.first] = heading[self.first + 1]
        return (self.wind_km_s * np.exp(-1j * np.angle(heading))).real

    @cached_property
    def by_time(self) -> Index:
        return Index.of(self, self.time_s)

    @cached_property
    def by_progress(self) -> Index:
        return Index.of(self, self.progress_km)

    @cached_property
    def by_nearness(self) -> Index:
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


def at(row: Rows, *columns: NDArray[Any]) -> list[NDArray[Any]]:
    """Each column's value at fractional rows."""
    before = np.minimum(row.astype(np.int64), len(columns[0]) - 2)
    share, after = row - before, before + 1
    return [(low := column[before]) + share * (column[after] - low) for column in columns]


def vectors_of(points: pl.DataFrame) -> Floats:
    return unit_vectors(points["latitude"].to_numpy(), points["longitude"].to_numpy())


def airports_of(codes: Iterable[str | None]) -> tuple[Floats, Floats]:
    """Unit vectors and elevations; NaN for a missing code."""
    ports = {code: airport(code) for code in set(codes) if code}
    facts = {code: (p.latitude, p.longitude, p.elevation_ft) for code, p in ports.items()}
    table = np.array([facts.get(code or "", (np.nan,) * 3) for code in codes]).reshape(-1, 3)
    return unit_vectors(table[:, 0], table[:, 1]), table[:, 2]


def _touchdown(time_s: Floats, place: Places, height_ft: Floats) -> tuple[Floats, Places]:
    """When and where an aircraft on its final approach reaches the runway."""
    distance_km = np.abs(place)
    on_the_runway = (height_ft < 100) & (distance_km < 4 * SHORT_KM)
    to_go_km = np.maximum(distance_km - SHORT_KM, 0) * ~on_the_runway
    to_go_s = np.maximum(to_go_km / APPROACH_KM_S, height_ft / APPROACH_FT_S)
    return time_s + np.maximum(to_go_s, 1), place * (1 - to_go_km / (distance_km + 1e-9))

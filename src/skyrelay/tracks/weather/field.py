"""The wind at any time and place, interpolated in a grid."""

from collections.abc import Sequence
from datetime import UTC, datetime
from math import prod

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skyrelay.problems import InputError
from skyrelay.tracks.geodesy import Floats
from skyrelay.tracks.weather.grid import Box, Grid, Indices
from skyrelay.tracks.weather.tiles import Tile

Winds = NDArray[np.complex64]  # u + iv, in m/s

MOST_GRID_POINTS = 2**26  # 512 MiB in memory at once
CHUNK_POINTS = 16_384  # few enough for the working arrays to stay in the processor's cache
# How far past its last time a grid reaches, and the longest step that is not a hole in it.
LONE_TIME_MARGIN_S, WIDEST_MARGIN_S, LONGEST_STEP_S = 3 * 3600, 6 * 3600, 12 * 3600


class Weather:
    """Winds on a grid of times, pressure levels, latitudes and longitudes; see `read_weather`.

    A small grid is read once. Of a large one, only the part around the points asked for is read.
    """

    def __init__(self, tiles: Sequence[Tile]) -> None:
        self._grid = Grid.of(tiles)
        self._held: tuple[Box, Winds] | None = None

    def __repr__(self) -> str:
        return f"Weather({self._grid.name}: {self._extent()})"

    def wind(
        self, time_s: ArrayLike, latitude: ArrayLike, longitude: ArrayLike, altitude_ft: ArrayLike
    ) -> tuple[Floats, Floats]:
        """The eastward and northward wind in m/s, at Unix times and pressure altitudes.

        The arguments broadcast, and NaN in any gives NaN. The wind is linear along each axis,
        and keeps its value at the edge beyond the grid.
        """
        given = np.broadcast_arrays(time_s, altitude_ft, latitude, self._unwrapped(longitude))
        points = [axis.astype(float, copy=False).ravel() for axis in given]
        known = np.logical_and.reduce([np.isfinite(axis) for axis in points])
        wind = np.full(len(known), complex(np.nan, np.nan), np.complex64)
        if known.any():
            wind[known] = self._wind(points if known.all() else [axis[known] for axis in points])
        if (holes := known & np.isnan(wind)).any():
            time, _, north, east = (axis[holes][:1] for axis in points)
            raise InputError(
                f"{self._grid.name}: the wind is missing around {_moment(time[0])} UTC, "
                f"{_north(north[0])} {_east(east[0])}. Download that time and area again."
            )
        shaped = wind.reshape(given[0].shape)
        return shaped.real.astype(float), shaped.imag.astype(float)

    def check_covers(self, time_s: ArrayLike, latitude: ArrayLike, longitude: ArrayLike) -> None:
        """Raise InputError if any point lies more than a step outside the grid, or in a hole."""
        given = np.broadcast_arrays(time_s, latitude, self._unwrapped(longitude))
        time_s, north, east = (axis.astype(float).ravel() for axis in given)
        times, _, latitudes, longitudes = self._grid.axes
        margin_s = min(_step(times, LONE_TIME_MARGIN_S), WIDEST_MARGIN_S)
        cell_deg = _step(latitudes, 1.0), _step(longitudes, 1.0)
        untimely = _outside(times, time_s, margin_s, LONGEST_STEP_S)
        away = _outside(latitudes, north, cell_deg[0]) | _outside(longitudes, east, cell_deg[1])
        if not (untimely | away).any():
            return
        lacking = " and ".join(n for n, out in (("times", untimely), ("area", away)) if out.any())
        first = np.argmax(untimely | away)
        # Measured from one of the points, an extent across the antimeridian stays in one piece.
        east_of_first = (east - east[first] + 180) % 360 - 180
        raise InputError(
            f"{self._grid.name}: the weather does not cover the flights. It spans "
            f"{self._extent()}; they span {_span(time_s, north, east[first] + east_of_first)}, and "
            f"it has nothing for {_moment(time_s[first])} at {_north(north[first])} "
            f"{_east(east[first])}. Download it for their {lacking}, or leave out --weather."
        )

    def _extent(self) -> str:
        times, _, latitudes, longitudes = self._grid.axes
        return _span(times, latitudes, longitudes)

    def _unwrapped(self, longitude: ArrayLike) -> Floats:
        """Longitudes within half a turn of the grid's middle."""
        middle = self._grid.axes[3][[0, -1]].mean()
        longitude = np.asarray(longitude, float)
        return longitude - 360 * np.rint((longitude - middle) / 360)

    def _wind(self, points: list[Floats]) -> Winds:
        """Halves the points until the part of the grid around them fits in memory."""
        axes, box = self._grid.axes, self._grid.whole
        if prod(map(len, box)) > MOST_GRID_POINTS:
            # Every level is read, because the upper ones stand in for those under the ground.
            time, _, north, east = map(_around, axes, points, strict=True)
            box = (time, box[1], north, east)
        cut = next((number for number in (0, 2, 3) if len(box[number]) > 2), None)
        if prod(map(len, box)) > MOST_GRID_POINTS and cut is not None:
            lower = points[cut] < axes[cut][box[cut][len(box[cut]) // 2]]
            wind = np.empty(len(lower), np.complex64)
            for half in lower, ~lower:
                wind[half] = self._wind([axis[half] for axis in points])
            return wind
        box, values = self._holding(box)
        held = [axis[span] for axis, span in zip(axes, box, strict=True)]
        chunks = (slice(n, n + CHUNK_POINTS) for n in range(0, len(points[0]), CHUNK_POINTS))
        return np.concatenate(
            [_interpolate(values, held, [axis[chunk] for axis in points]) for chunk in chunks]
        )

    def _holding(self, box: Box) -> tuple[Box, Winds]:
        """A box in memory that contains this one, and its values."""
        if self._held is None or not all(
            wanted[0] in held and wanted[-1] in held
            for wanted, held in zip(box, self._held[0], strict=True)
        ):
            self._held = None  # frees the old values before the new ones are read
            self._held = box, self._grid.read(box)
        return self._held


def _interpolate(values: Winds, axes: list[Floats], points: list[Floats]) -> Winds:
    corner: Indices = np.zeros(len(points[0]), np.intp)
    steps = []
    for axis, at, stride_bytes in zip(axes, points, values.strides, strict=True):
        if len(axis) > 1:
            position = np.interp(at, axis, np.arange(len(axis), dtype=float))
            below = np.minimum(position.astype(np.intp), len(axis) - 2)
            stride = stride_bytes // values.itemsize
            corner += stride * below
            steps.append((stride, (position - below).astype(np.complex64)))
    return _blend(values.ravel(), corner, steps)


def _blend(flat: Winds, corner: Indices, steps: list[tuple[int, Winds]]) -> Winds:
    """Linear interpolation along each axis in turn, given its stride and the share of a step."""
    if not steps:
        return flat.take(corner)
    (stride, share), *others = steps
    low, high = _blend(flat, corner, others), _blend(flat[stride:], corner, others)
    return low + share * (high - low)


def _around(axis: Floats, values: Floats) -> range:
    """The fewest points of an axis that bracket the values."""
    ends = np.searchsorted(axis, [values.min(), values.max()], "right") - 1
    first, last = ends.clip(0, max(len(axis) - 2, 0)).tolist()
    return range(first, min(last + 2, len(axis)))


def _step(axis: Floats, if_lone: float) -> float:
    return float(np.median(np.diff(axis))) if len(axis) > 1 else if_lone


def _outside(axis: Floats, values: Floats, margin: float, bridged: float = 0) -> NDArray[np.bool_]:
    """Which values are beyond the margin of every point, and not in a step that can be bridged."""
    bounds = np.concatenate([[-np.inf], axis, [np.inf]])
    after = np.searchsorted(axis, values)
    low, high = bounds[after], bounds[after + 1]
    return (np.minimum(values - low, high - values) > margin) & (high - low > bridged)


def _span(time_s: Floats, north: Floats, east: Floats) -> str:
    def ends(values: Floats) -> tuple[float, float]:
        return np.nanmin(values), np.nanmax(values)

    times = " to ".join(map(_moment, ends(time_s)))
    longitudes = " to ".join(map(_east, ends(east))) if np.ptp(ends(east)) < 359.99 else "all round"
    return f"{times} UTC, {' to '.join(map(_north, ends(north)))}, {longitudes}"


def _moment(time_s: float) -> str:
    return f"{datetime.fromtimestamp(time_s, UTC):%Y-%m-%d %H:%M}"


def _north(latitude: float) -> str:
    return f"{abs(latitude):.1f}°{'S' if latitude < 0 else 'N'}"


def _east(longitude: float) -> str:
    longitude = (longitude + 180) % 360 - 180
    return f"{abs(longitude):.1f}°{'W' if longitude < 0 else 'E'}"

"""The one grid that tiles make together, and reading a part of it into memory."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from skyrelay.problems import InputError
from skyrelay.tracks.geodesy import Floats
from skyrelay.tracks.weather.tiles import DEGREE_DECIMALS, WINDS, Tile

Indices = NDArray[np.intp]
Box = tuple[range, ...]  # indices along each axis

CRUISE_FT = (26_000, 45_000)  # 350 to 150 hPa
HIGHEST_FT = 61_000  # 70 hPa; the levels above it would only take up memory


@dataclass(frozen=True)
class Grid:
    """Four rising axes: Unix time (s), pressure altitude (ft), latitude and longitude.

    Longitude rises past 180 across the antimeridian, and a global grid ends where it began.
    """

    name: str
    axes: tuple[Floats, ...]
    tiles: Sequence[Tile]

    @classmethod
    def of(cls, tiles: Sequence[Tile]) -> Grid:
        """Join tiles, which may differ in component, times, levels or area."""
        first, *others = dict.fromkeys(tile.source for tile in tiles)
        name = f"{first} and {len(others)} more" if others else first
        time_s, levels_ft, latitude, longitude = (
            np.unique(np.concatenate(values))
            for values in zip(*(tile.axes for tile in tiles), strict=True)
        )
        if not ((levels_ft > CRUISE_FT[0]) & (levels_ft < CRUISE_FT[1])).any():
            raise InputError(
                f"{name}: none of its levels, from {levels_ft[0]:,.0f} to {levels_ft[-1]:,.0f} ft, "
                "is near cruise altitudes. Download the pressure levels from 350 to 150 hPa too."
            )
        axes = (time_s, levels_ft[levels_ft < HIGHEST_FT], latitude, _eastward(longitude))
        grid = cls(name, axes, tiles)
        grid._check_complete()
        return grid

    @property
    def whole(self) -> Box:
        return tuple(range(len(axis)) for axis in self.axes)

    def read(self, box: Box) -> NDArray[np.complex64]:
        """The wind in a box as u + iv, so that one look-up fetches both; NaN where it is missing.

        Where tiles overlap, the last one with a value gives it.
        """
        wind = np.full([len(span) for span in box], complex(np.nan, np.nan), np.complex64)
        components = dict(zip(WINDS, (wind.real, wind.imag), strict=True))
        for tile in self.tiles:
            rows = [own[span] for own, span in zip(self._rows_in(tile), box, strict=True)]
            times, *place = (np.flatnonzero(own >= 0) for own in rows)
            if not all(map(len, place)):
                continue
            wanted = [own[here] for own, here in zip(rows[1:], place, strict=True)]
            # NetCDF reads a slice far more quickly than a list of rows.
            spans = [slice(own.min(), own.max() + 1) for own in wanted]
            picks, targets = np.ix_(*(own - own.min() for own in wanted)), np.ix_(*place)
            for time in times:
                step = rows[0][time]
                new = tile.read_m_s(slice(step, step + 1), *spans)[0][picks]
                moment = components[tile.component][time]
                moment[targets] = np.where(np.isnan(new), moment[targets], new)
        # Some sources leave out the levels that lie under the ground.
        for level in reversed(range(wind.shape[1] - 1)):
            np.copyto(wind[:, level], wind[:, level + 1], where=np.isnan(wind[:, level]))
        return wind

    def _rows_in(self, tile: Tile) -> list[Indices]:
        """For each axis, where the tile keeps each of its points; -1 for those that it lacks."""
        keys = (*self.axes[:3], (self.axes[3] % 360).round(DEGREE_DECIMALS))
        rows = []
        for wanted, own in zip(keys, tile.axes, strict=True):
            order = np.argsort(own)
            nearest = order[np.searchsorted(own[order], wanted).clip(max=len(own) - 1)]
            rows.append(np.where(own[nearest] == wanted, nearest, -1))
        return rows

    def _check_complete(self) -> None:
        rows = zip(*map(self._rows_in, self.tiles), strict=True)
        # Points that lie in the same tiles are alike, so one of each kind stands for the rest.
        kinds = [np.unique(np.array(axis) >= 0, axis=1) for axis in rows]
        for component in WINDS:
            chosen = np.array([tile.component == component for tile in self.tiles])
            if not chosen.any():
                raise InputError(
                    f"{self.name}: there is no {component} wind. "
                    "Download both the U and the V component."
                )
            if not np.einsum("t,ta,tb,tc,td->abcd", chosen, *kinds).all():
                raise InputError(
                    f"{self.name}: the files do not join into one grid, as the {component} wind "
                    "is missing at some of their times, levels or places. "
                    "Download the same levels, area and resolution for every time."
                )


def _eastward(longitude: Floats) -> Floats:
    """Sorted longitudes from 0 to 360, laid out from the grid's western edge."""
    gaps = np.diff(longitude, prepend=longitude[-1] - 360)
    if len(longitude) > 2 and gaps.max() < 1.5 * np.median(gaps):
        around = np.sort((longitude + 180) % 360 - 180)
        return np.append(around, around[0] + 360)
    west = longitude[gaps.argmax()]
    return np.sort((longitude - west) % 360) + (west + 180) % 360 - 180

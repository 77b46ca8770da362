"""Finding the winds and their four axes in a dataset, under whichever names its source uses."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from skyrelay.problems import InputError
from skyrelay.tracks.geodesy import KM_S_PER_KT, M_PER_FT, Floats
from skyrelay.tracks.reading.headings import plain
from skyrelay.tracks.weather.netcdf import NoWindError

if TYPE_CHECKING:
    from xarray import DataArray, Dataset

# ECMWF and cfgrib; CF; ARCO-ERA5; THREDDS; NOMADS; and wgrib2, which has a variable for each level.
WINDS = {
    component: rf"{x}|{component}_wind|{x}_component_of_wind|{x}-component_of_wind_isobaric"
    rf"|{x}grd(prs)?|{x}grd_(?P<hpa>\d+)mb"
    for component, x in (("eastward", "u"), ("northward", "v"))
}
# In order of preference: beside `valid_time`, `time` is when a forecast was made.
AXES = {
    "time": ("valid_time", r"time\d*"),
    "pressure level": (r"pressure_level|isobaric(in(h?pa))?\d*|plev(el)?|levels?|lev|pressure",),
    "latitude": ("latitude|lat",),
    "longitude": ("longitude|lon",),
}
# Units are spelt as `plain` leaves them.
HPA_PER = dict.fromkeys(("hpa", "hectopascal", "mb", "mbar", "millibar", "millibars"), 1.0)
HPA_PER |= {"pa": 0.01, "pascal": 0.01, "pascals": 0.01}
M_S_PER = dict.fromkeys(("", "ms", "ms1", "msec", "meterssecond", "meterspersecond"), 1.0)
M_S_PER |= dict.fromkeys(("kt", "kts", "knot", "knots"), 1000 * KM_S_PER_KT)

SEA_LEVEL_HPA, TROPOPAUSE_HPA, TROPOPAUSE_M = 1013.25, 226.3206, 11_000
DEGREE_DECIMALS = 4  # all that a float32 longitude holds


@dataclass(frozen=True)
class Tile:
    """One component of the wind on a block of grid points, in the file's own order."""

    source: str
    component: str  # a key of WINDS
    axes: tuple[Floats, Floats, Floats, Floats]  # Unix s, pressure altitude (ft), °N, °E in 0..360
    values: DataArray  # unread
    dimensions: tuple[str | None, ...]  # of `values`, for each axis; None if it has one point
    m_s_per_unit: float

    def read_m_s(self, *spans: slice) -> NDArray[np.float32]:
        """The values in a span of each axis."""
        chosen = {name: span for name, span in zip(self.dimensions, spans, strict=True) if name}
        try:
            values = self.values.variable.isel(chosen).load().transpose(*chosen).to_numpy()
        except (OSError, RuntimeError) as error:
            raise InputError(f"{self.source}: it is damaged ({error}). Fetch it again.") from None
        shape = [span.stop - span.start for span in spans]
        return (self.m_s_per_unit * values).astype(np.float32, copy=False).reshape(shape)


def pressure_altitude_ft(pressure_hpa: Floats) -> Floats:
    """The height of a pressure in the International Standard Atmosphere, up to 20 km."""
    lapsing_m = 44_330.77 * (1 - (pressure_hpa / SEA_LEVEL_HPA) ** 0.190263)
    isothermal_m = TROPOPAUSE_M + 6341.62 * np.log(TROPOPAUSE_HPA / pressure_hpa)
    return np.where(pressure_hpa > TROPOPAUSE_HPA, lapsing_m, isothermal_m) / M_PER_FT


def tiles_in(dataset: Dataset, source: str) -> list[Tile]:
    """The winds in a dataset."""
    tiles = [
        _tile(source, component, part)
        for component, wind in _winds(dataset)
        for part in _parts(wind, source)
    ]
    if not tiles:
        names = ", ".join(map(str, list(dataset.data_vars)[:12])) or "nothing"
        raise NoWindError(
            f"{source}: it has no wind on pressure levels, only {names}. "
            "Download the U and V components of wind on pressure levels."
        )
    return tiles


def _winds(dataset: Dataset) -> Iterator[tuple[str, DataArray]]:
    for component, names in WINDS.items():
        for name, wind in dataset.data_vars.items():
            named = re.fullmatch(names, str(name).lower())
            if named and named["hpa"]:
                yield component, wind.assign_coords(pressure_level=float(named["hpa"]))
            elif named or (
                wind.attrs.get("standard_name") == f"{component}_wind"
                and _find_axis(wind, "pressure level") is not None
                and wind.ndim == 4  # CF gives the wind at 10 m the same standard name
            ):
                yield component, wind


def _parts(wind: DataArray, source: str) -> Iterator[DataArray]:
    """The wind, split along each dimension that is none of the four axes."""
    axes = [_axis(wind, name, source) for name in AXES]
    others = [name for name in wind.dims if all(name not in axis.dims[-1:] for axis in axes)]
    if not others:
        yield wind
        return
    name = others[0]
    # Forecast runs follow one another, and `expver` parts final ERA5 from the preliminary.
    if wind.sizes[name] > 1 and name != "expver" and name not in axes[0].dims:
        raise InputError(
            f"{source}: its wind also varies along {name!r}. Give one regular latitude-longitude "
            "grid, and one member or the mean of an ensemble."
        )
    for index in range(wind.sizes[name]):
        yield from _parts(wind.isel({name: index}), source)


def _tile(source: str, component: str, wind: DataArray) -> Tile:
    time, level, latitude, longitude = (_axis(wind, name, source) for name in AXES)
    dimensions = tuple(
        str(axis.dims[0]) if axis.ndim else None for axis in (time, level, latitude, longitude)
    )
    if len(set(filter(None, dimensions))) < sum(map(bool, dimensions)):
        raise InputError(f"{source}: it is not a regular latitude-longitude grid. Regrid it.")
    if time.dtype.kind != "M" or time.isnull().any():
        raise InputError(
            f"{source}: its {time.name!r} does not hold dates. "
            "Give that axis units such as 'hours since 1900-01-01'."
        )
    unit = wind.attrs.get("units", "")
    if plain(unit) not in M_S_PER:
        raise InputError(f"{source}: its wind is in {unit!r}. Convert it to m/s.")
    if "scale_factor" in wind.attrs:
        raise InputError(f"{source}: its values are still packed. Apply xarray.decode_cf first.")
    north, east = (_numbers(axis).round(DEGREE_DECIMALS) for axis in (latitude, longitude))
    if not ((np.abs(north) <= 90).all() and np.isfinite(east).all()):
        raise InputError(f"{source}: its latitudes or longitudes are not degrees. Regrid it.")
    axes = (
        _numbers(time.to_numpy().astype("datetime64[ms]").astype(np.int64) / 1000).round(),
        pressure_altitude_ft(_pressures_hpa(level, source)).round(),
        north,
        (east % 360).round(DEGREE_DECIMALS),
    )
    return Tile(source, component, axes, wind, dimensions, M_S_PER[plain(unit)])


def _find_axis(wind: DataArray, axis: str) -> DataArray | None:
    found = (
        coordinate
        for names in AXES[axis]
        for name, coordinate in wind.coords.items()
        if re.fullmatch(names, str(name).lower())
    )
    return next(found, None)


def _axis(wind: DataArray, axis: str, source: str) -> DataArray:
    found = _find_axis(wind, axis)
    if found is None or not found.size:
        raise InputError(
            f"{source}: {wind.name!r} has no {axis} among {', '.join(map(str, wind.coords))}. "
            "Download the wind on pressure levels, on a regular latitude-longitude grid."
        )
    return found


def _pressures_hpa(level: DataArray, source: str) -> Floats:
    values = _numbers(level)
    unit = level.attrs.get("units") or ("Pa" if values.max() > 1100 else "hPa")
    if plain(unit) not in HPA_PER or not (values > 0).all():
        raise InputError(
            f"{source}: its levels are not pressures (their unit is {unit!r}). "
            "Download the wind on pressure levels, not on model levels or heights."
        )
    return HPA_PER[plain(unit)] * values


def _numbers(values: DataArray | Floats) -> Floats:
    return np.asarray(values, float).reshape(-1)

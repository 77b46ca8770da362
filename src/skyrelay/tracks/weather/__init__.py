"""Winds on pressure levels, from ERA5 and GFS grids. Reading them needs the `weather` extra."""

from collections.abc import Iterator
from importlib.util import find_spec
from os import PathLike
from typing import Any

from skyrelay.problems import InputError
from skyrelay.tracks.reading.files import find_files, report_skipped
from skyrelay.tracks.weather.field import Weather
from skyrelay.tracks.weather.netcdf import NoWindError, open_netcdf
from skyrelay.tracks.weather.tiles import tiles_in

__all__ = ["Weather", "read_weather"]


def read_weather(sources: Any) -> Weather:
    """The winds in NetCDF files, folders, globs or xarray Datasets, joined into one grid.

    Only the axes are read now; the values are read when they are first asked for.
    """
    if isinstance(sources, Weather):
        return sources
    if not (find_spec("xarray") and find_spec("netCDF4")):
        raise InputError(
            "Reading weather needs xarray and netCDF4. "
            "In skyrelay's folder, run: pip install '.[weather]'"
        )
    sources = list(sources) if isinstance(sources, list | tuple | Iterator) else [sources]
    paths, tiles, skipped = [], [], []
    for number, source in enumerate(sources, 1):
        if isinstance(source, str | PathLike):
            paths.append(source)
        elif hasattr(source, "data_vars"):
            tiles += tiles_in(source, source.encoding.get("source", f"weather dataset {number}"))
        else:
            raise InputError(
                f"Cannot read weather from a {type(source).__name__}: "
                "give paths or xarray Datasets."
            )
    for path, named in find_files(paths).items():
        try:
            tiles += tiles_in(open_netcdf(path), str(path))
        except NoWindError as problem:
            if named:
                raise
            skipped.append(str(problem))
    report_skipped(skipped, bool(tiles), "No weather was given. Name a NetCDF file.")
    return Weather(tiles)

"""The simulated fleet's weather, sampled on a grid in the layout of an ERA5 download."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from skyrelay.studies.fleet import Fleet
from skyrelay.tracks.weather.tiles import pressure_altitude_ft

if TYPE_CHECKING:
    from xarray import Dataset

LEVELS_HPA = np.array([1000.0, 925, 850, 700, 600, 500, 400, 300, 250, 200, 150])
MARGIN_DEG = 3  # room for predictions that stray from the flights
DIMENSIONS = ("valid_time", "pressure_level", "latitude", "longitude")


def weather_grid(fleet: Fleet, step_h: int = 6, cell_deg: float = 1.0) -> Dataset:
    """Simulated `u`, `v` and `t` around every flight of the fleet; needs the `weather` extra."""
    import xarray as xr

    points = pl.concat([fleet.train, fleet.test])

    def axis(column: str, step: float, margin: float) -> np.ndarray:
        values = points[column].to_numpy()
        first, last = (values.min() - margin) // step, (values.max() + margin) // step + 1
        return step * np.arange(first, last + 1)

    time_s = axis("timestamp", 3600 * step_h, 3600 * step_h)
    latitude = axis("latitude", cell_deg, MARGIN_DEG)[::-1]  # ERA5 runs from north to south
    longitude = axis("longitude", cell_deg, MARGIN_DEG)
    times, levels_ft, north, east = np.ix_(
        time_s, pressure_altitude_ft(LEVELS_HPA), latitude, longitude
    )
    fields = np.broadcast_arrays(*fleet.weather(times, north, east, levels_ft))
    units = {"u": "m s**-1", "v": "m s**-1", "t": "K"}
    return xr.Dataset(
        {
            name: (DIMENSIONS, field.astype(np.float32), {"units": unit})
            for (name, unit), field in zip(units.items(), fields, strict=True)
        },
        coords={
            "valid_time": time_s.astype(np.int64).astype("datetime64[s]"),
            "pressure_level": ("pressure_level", LEVELS_HPA, {"units": "hPa"}),
            "latitude": ("latitude", latitude, {"units": "degrees_north"}),
            "longitude": ("longitude", longitude, {"units": "degrees_east"}),
        },
        attrs={"title": "Simulated weather", "source": "Simulated by skyrelay; not a reanalysis"},
    )

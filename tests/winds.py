"""Weather grids of a wind that is linear in every axis, so that interpolation must be exact."""

import numpy as np
import xarray as xr

START_S = 1_525_132_800  # 2018-05-01 00:00 UTC
# Pressure altitudes from the ICAO standard atmosphere's tables.
LEVELS_FT = {850: 4781, 500: 18_289, 300: 30_065, 250: 33_999, 200: 38_662}
AXES = ("valid_time", "pressure_level", "latitude", "longitude")


def true_wind(time_s, latitude, longitude, altitude_ft):
    hours = (np.asarray(time_s) - START_S) / 3600
    u = hours + 0.5 * latitude - 0.2 * longitude + altitude_ft / 1000
    return u, 0.1 * longitude - 2 * hours + latitude - altitude_ft / 2000


def era5(hours=(0, 6, 12), latitude=range(52, 43, -2), longitude=range(-6, 11, 2)):
    """Laid out as Copernicus now serves it."""
    time_s = START_S + 3600 * np.array(hours)
    axes = np.ix_(time_s, list(LEVELS_FT.values()), latitude, longitude)
    u, v = true_wind(axes[0], axes[2], axes[3], axes[1])
    return xr.Dataset(
        {"u": (AXES, u, {"units": "m s**-1"}), "v": (AXES, v, {"units": "m s**-1"})},
        coords={
            "valid_time": time_s.astype("datetime64[s]"),
            "pressure_level": ("pressure_level", list(LEVELS_FT), {"units": "hPa"}),
            "latitude": np.array(latitude, np.float32),
            "longitude": np.array(longitude, np.float32),
        },
    )


def assert_true_wind(weather, hours=(0, 12), longitude=(-6, 10)):
    rng = np.random.default_rng(0)
    bounds = (START_S + 3600 * np.array(hours), (44, 52), longitude, (4781, 38_662))
    points = [rng.uniform(*ends, 200) for ends in bounds]
    np.testing.assert_allclose(weather.wind(*points), true_wind(*points), atol=0.01)

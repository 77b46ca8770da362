import os
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from winds import LEVELS_FT, START_S, assert_true_wind, era5

from skyrelay.problems import InputError
from skyrelay.tracks.weather import read_weather

DATA = os.environ.get("SKYRELAY_DATA")
needs_data = pytest.mark.skipif(not DATA, reason="SKYRELAY_DATA is not set")
PACKED = {"dtype": "int16", "scale_factor": 0.004, "add_offset": 30.0, "_FillValue": -32767}


def old_copernicus():
    grid = era5().rename(valid_time="time", pressure_level="level")
    grid["level"].attrs["units"] = "millibars"
    for wind in grid.values():
        wind.encoding = dict(PACKED)
    return grid


def final_and_preliminary():
    grid = old_copernicus()
    early = grid["time"] < grid["time"][1]
    return xr.concat([grid.where(early), grid.where(~early)], xr.DataArray([1, 5], dims="expver"))


def thredds():
    names = {x: f"{x}-component_of_wind_isobaric" for x in "uv"}
    grid = era5().rename(**names, valid_time="time1", pressure_level="isobaric4", longitude="lon")
    pascals = ("isobaric4", 100 * grid["isobaric4"].data, {"units": "Pa"})
    return grid.assign_coords(isobaric4=pascals, lon=grid["lon"] % 360).sortby("lon")


def cfgrib_forecast():
    grid = era5().rename(pressure_level="isobaricInhPa")
    issued = grid["valid_time"].data[0]
    grid = grid.assign_coords(time=issued, step=grid["valid_time"] - issued)
    return grid.swap_dims(valid_time="step")


def two_forecast_runs():
    run = cfgrib_forecast().isel(step=[0, 1])
    later = era5([6, 12]).rename(pressure_level="isobaricInhPa").swap_dims(valid_time="step")
    later = later.assign_coords(time=later["valid_time"].data[0], step=run["step"].data)
    run["u"][1] = 99  # superseded by the later run
    return xr.concat([run, later], "time", coords="different", compat="equals")


def wgrib2():
    grid = era5().rename(valid_time="time")
    return xr.Dataset(
        {
            f"{x.upper()}GRD_{hpa}mb": grid[x].sel(pressure_level=hpa, drop=True)
            for x in "uv"
            for hpa in LEVELS_FT
        }
    )


def cf_in_knots():
    grid = (era5() * 3600 / 1852).rename(u="ua", v="va").transpose("longitude", ...)
    grid["ua"].attrs = {"standard_name": "eastward_wind", "units": "knots"}
    grid["va"].attrs = {"standard_name": "northward_wind", "units": "knots"}
    return grid


LAYOUTS = [era5, old_copernicus, final_and_preliminary, thredds, cfgrib_forecast]


@pytest.mark.parametrize("layout", [*LAYOUTS, two_forecast_runs, wgrib2, cf_in_knots])
def test_each_providers_layout_gives_the_same_wind(layout, tmp_path):
    layout().to_netcdf(tmp_path / "wind.nc")
    assert_true_wind(read_weather(tmp_path / "wind.nc"))


def test_a_single_time_without_a_dimension_is_read():
    assert_true_wind(read_weather(era5().isel(valid_time=1)), hours=(6, 6))


def test_a_weather_is_returned_as_it_is():
    weather = read_weather(era5())
    assert read_weather(weather) is weather


@pytest.mark.parametrize("axis", ["valid_time", "pressure_level", "latitude", "longitude"])
def test_files_are_joined_along_any_axis_and_by_component(axis, tmp_path):
    for x in "uv":
        era5()[[x]].isel({axis: slice(2, None)}).to_netcdf(tmp_path / f"a_{x}.nc")
        era5()[[x]].isel({axis: slice(2)}).to_netcdf(tmp_path / f"b_{x}.nc")
    assert_true_wind(read_weather(str(tmp_path / "*.nc")))


def test_other_files_in_a_folder_are_skipped_by_name(tmp_path):
    era5().to_netcdf(tmp_path / "wind.nc")
    (tmp_path / "request.txt").write_text("u, v")
    with pytest.warns(UserWarning, match="request.txt"):
        assert_true_wind(read_weather(tmp_path))


def test_levels_under_the_ground_take_the_wind_above():
    grid = era5()
    weather = read_weather(grid.where(grid["pressure_level"] < 850))
    assert weather.wind(START_S, 48, 0, 0) == weather.wind(START_S, 48, 0, LEVELS_FT[500])


def in_units(name, unit):
    grid = era5()
    grid[name].attrs["units"] = unit
    return grid


@pytest.mark.parametrize(
    ("sources", "cause"),
    [
        (era5().rename(u="t", v="q"), "no wind on pressure levels, only t, q"),
        (era5()[["u"]], "no northward wind"),
        (era5().sel(pressure_level=[850, 500]), "near cruise altitudes"),
        (era5().isel(pressure_level=0, drop=True), "has no pressure level"),
        (era5().expand_dims(number=2), "varies along 'number'"),
        (era5().assign_coords(valid_time=[0, 6, 12]), "does not hold dates"),
        (in_units("pressure_level", "m"), "not pressures"),
        (in_units("u", "km/h"), "in 'km/h'"),
        ([era5([0]), era5([6], longitude=[0, 2])], "do not join into one grid"),
        (3, "from a int"),
    ],
)
def test_a_grid_that_cannot_be_used_is_refused_with_the_cause(sources, cause):
    with pytest.raises(InputError, match=cause):
        read_weather(sources)


@pytest.mark.parametrize("kind", ["NETCDF4", "NETCDF3_64BIT"])
def test_a_truncated_download_is_refused(kind, tmp_path):
    path = tmp_path / "cut.nc"
    old_copernicus().to_netcdf(path, format=kind)
    path.write_bytes(path.read_bytes()[:-1200])
    with pytest.raises(InputError, match=r"cut\.nc: .*truncated"):
        read_weather(path)


@pytest.mark.parametrize(("start", "remedy"), [(b"GRIB", "convert"), (b"PK\x03\x04", "Unpack")])
def test_other_kinds_of_download_are_told_what_to_do(start, remedy, tmp_path):
    (tmp_path / "download.nc").write_bytes(start)
    with pytest.raises(InputError, match=remedy):
        read_weather(tmp_path / "download.nc")


def test_without_the_extra_the_message_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr("skyrelay.tracks.weather.find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"pip install '\.\[weather\]'"):
        read_weather("wind.nc")


@needs_data
@pytest.mark.parametrize("name", ["era5", "gfs"])
def test_real_grids_agree_with_xarrays_interpolation(name):
    path = Path(DATA, "weather", f"{name}-north-atlantic.nc")
    with xr.open_dataset(path) as grid:
        time = grid["time"].data[2] + np.timedelta64(20, "m")
        expected = grid.sel(level=250).interp(time=time, latitude=53.3, longitude=-31.1)
    found = read_weather(path).wind(time.astype("datetime64[s]").astype(int), 53.3, -31.1, 33_999)
    np.testing.assert_allclose(found, [expected.eastward_wind, expected.northward_wind], atol=0.01)


@needs_data
def test_a_real_grid_without_wind_says_so():
    with pytest.raises(InputError, match="no wind"):
        read_weather(Path(DATA, "weather", "era5-global-no-wind.nc"))

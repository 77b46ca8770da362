import numpy as np
import pytest
from winds import START_S, assert_true_wind, era5, true_wind

from skyrelay.problems import InputError
from skyrelay.tracks.weather import field, grid, read_weather


def test_the_middle_of_a_cell_takes_a_sixteenth_of_each_corner():
    calm = era5() * 0
    calm["u"].loc["2018-05-01T06", 250, 48, 2] = 32
    u, v = read_weather(calm).wind(START_S + 3 * 3600, 47, 3, (30_065 + 33_999) / 2)
    assert (u, v) == pytest.approx((2, 0), abs=1e-3)


def test_arguments_broadcast_and_nan_gives_nan():
    latitude, longitude = np.array([[45], [np.nan], [51]]), np.array([-5, 9])
    found = read_weather(era5()).wind(START_S, latitude, longitude, 35_000)
    np.testing.assert_allclose(found, true_wind(START_S, latitude, longitude, 35_000), atol=0.01)


def test_no_points_give_no_wind_and_are_covered():
    weather = read_weather(era5())
    weather.check_covers([], [], [])
    assert weather.wind([], [], [], [])[0].shape == (0,)


def test_the_nearer_edge_is_held_beyond_the_grid():
    found = read_weather(era5()).wind([0, 2e9], [0, 80], [-90, 90], [0, 50_000])
    corners = [START_S, START_S + 12 * 3600], [44, 52], [-6, 10], [4781, 38_662]
    np.testing.assert_allclose(found, true_wind(*map(np.array, corners)), atol=0.01)


@pytest.mark.parametrize("west", [0, -180, 5])
def test_a_global_grid_has_no_seam(west):
    globe = era5(longitude=range(west, west + 360, 10))
    globe["u"] = 0 * globe["u"] + (globe["longitude"] == west) * 10
    weather = read_weather(globe)
    longitude = west + np.array([-10, -2.5, 0, 5, 357.5])
    assert weather.wind(START_S, 48, longitude, 35_000)[0] == pytest.approx([0, 7.5, 10, 5, 7.5])
    weather.check_covers(START_S, 48, np.arange(-180, 181))


@pytest.mark.parametrize("signed", [False, True])
def test_a_region_may_lie_across_the_antimeridian(signed):
    pacific = era5(longitude=range(170, 191, 2))
    if signed:
        pacific["longitude"] = (pacific["longitude"] + 180) % 360 - 180
    weather = read_weather(pacific.sortby("longitude"))
    assert_true_wind(weather, longitude=(170, 190))
    expected = true_wind(START_S, 48, 181, 35_000)
    assert weather.wind(START_S, 48, -179, 35_000) == pytest.approx(expected, abs=0.01)
    with pytest.raises(InputError, match=r"170\.0°E to 170\.0°W"):
        weather.check_covers(START_S, 48, 0)


def test_a_large_grid_is_read_in_parts_within_the_limit(monkeypatch):
    sizes, read = [], grid.Grid.read

    def measured(self, box):
        values = read(self, box)
        sizes.append(values.size)
        return values

    monkeypatch.setattr(grid.Grid, "read", measured)
    monkeypatch.setattr(field, "MOST_GRID_POINTS", 100)
    assert_true_wind(read_weather(era5()))
    assert max(sizes) <= 100


def test_a_hole_in_the_values_is_an_error_only_where_it_is_met():
    holed = era5()
    weather = read_weather(holed.where(holed["longitude"] < 10))
    assert_true_wind(weather, longitude=(-6, 8))
    with pytest.raises(InputError, match=r"missing around 2018-05-01 00:00 UTC, 48\.0°N 9\.0°E"):
        weather.wind(START_S, 48, 9, 35_000)


@pytest.mark.parametrize(
    ("hours", "inside", "outside"),
    [
        ([0, 1, 2], [-0.9, 2.9], [-1.1, 3.1]),
        ([0], [-2.9, 2.9], [3.1]),
        ([0, 1, 2, 3, 9, 48, 49], [6, 9.9, 47.1], [12, 46]),
    ],
)
def test_times_are_covered_to_a_step_past_the_ends_but_not_in_holes(hours, inside, outside):
    weather = read_weather(era5(hours))
    weather.check_covers(START_S + 3600 * np.array(inside), 53.9, -7.9)
    for hour in outside:
        with pytest.raises(InputError, match="for their times,"):
            weather.check_covers(START_S + 3600 * hour, 48, 0)


def test_flights_outside_the_grid_are_told_both_extents_and_the_remedy(tmp_path):
    era5().to_netcdf(tmp_path / "france.nc")
    with pytest.raises(InputError) as caught:
        read_weather(tmp_path / "france.nc").check_covers(START_S + 60, [49, 41], [2.5, 28.8])
    assert str(caught.value).startswith(str(tmp_path / "france.nc"))
    assert "2018-05-01 12:00 UTC, 44.0°N to 52.0°N, 6.0°W to 10.0°E" in str(caught.value)
    assert "41.0°N to 49.0°N, 2.5°E to 28.8°E" in str(caught.value)
    assert "Download it for their area" in str(caught.value)

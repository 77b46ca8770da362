import numpy as np
import polars as pl
import pytest
import xarray as xr
from airways import DAWN, flight
from toy_airline import cut, errors

from skyrelay import InputError, Predictor

SEEN = cut(flight("asked", day=40), 2)[0]


def grid(north_m_s, days=(39, 42)):
    """An even wind from the south, over Europe."""
    axes = {
        "valid_time": np.datetime64(DAWN.replace(tzinfo=None), "ns")
        + np.arange(4 * days[0], 4 * days[1]) * np.timedelta64(6, "h"),
        "pressure_level": ("pressure_level", [1000.0, 500, 200], {"units": "hPa"}),
        "latitude": np.arange(35.0, 56, 2),
        "longitude": np.arange(-5.0, 20, 2),
    }
    calm = np.zeros((len(axes["valid_time"]), 3, 11, 13))
    winds = {"u": calm, "v": calm + north_m_s}
    return xr.Dataset(
        {name: (list(axes), wind, {"units": "m s**-1"}) for name, wind in winds.items()}, axes
    )


def minutes(forecast):
    return (forecast.summary["landing_time"] - forecast.summary["last_seen"])[
        0
    ].total_seconds() / 60


@pytest.mark.parametrize("bend_km", [-250, 280])
def test_a_model_trained_without_plans_follows_a_reroute_and_lands_later_for_it(predictor, bend_km):
    rerouted = flight("asked", day=40, bend_km=bend_km)
    forecast = predictor.forecast(
        SEEN, plans=rerouted.select("flight_id", "latitude", "longitude")[::12]
    )
    assert errors(SEEN, forecast.points, rerouted[2:])["path_km"] < abs(bend_km) / 10
    # Such a bow adds 11 to 14% to the way, of which the usual route had 2%.
    assert 1.05 < minutes(forecast) / minutes(predictor.forecast(SEEN)) < 1.3
    assert forecast.notes == ["Found a filed plan for 1 of 1 flights."]


def test_a_flight_without_a_plan_is_answered_as_if_there_were_no_plans(predictor):
    plans = flight("another").select("flight_id", "latitude", "longitude")[::12]
    assert predictor.forecast(SEEN, plans=plans).points.equals(predictor.predict(SEEN))


@pytest.fixture
def in_still_air(predictor):
    history = predictor.history.with_columns(u_wind=pl.lit(0.0), v_wind=pl.lit(0.0))
    return Predictor(predictor.policy, history, predictor.findings)


def test_a_headwind_delays_the_landing_as_the_wind_triangle_says(in_still_air):
    # 30 m/s from the south is 23 m/s against a course of 140°, at about 200 m/s: 13% longer.
    calm, against = (minutes(in_still_air.forecast(SEEN, weather=grid(wind))) for wind in (0, 30))
    assert against / calm == pytest.approx(1.13, abs=0.04)


def test_a_grid_of_other_days_is_an_error(in_still_air):
    with pytest.raises(InputError, match="cover"):
        in_still_air.forecast(SEEN, weather=grid(0, days=(1, 3)))


def test_weather_needs_a_model_that_knows_its_own_flights_winds(predictor):
    with pytest.raises(InputError, match="train it with --weather"):
        predictor.forecast(SEEN, weather=grid(0))

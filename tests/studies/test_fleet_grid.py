from dataclasses import replace

import numpy as np

from skyrelay.studies.fleet import simulate_fleet
from skyrelay.studies.fleet.grid import weather_grid
from skyrelay.tracks.weather import read_weather


def test_the_grid_gives_the_wind_that_the_fleet_flew_in_and_says_that_it_is_simulated():
    fleet = simulate_fleet()
    flown = fleet.train.head(5000)
    grid = weather_grid(replace(fleet, train=flown, test=flown))
    weather = read_weather(grid)
    points = flown.select("timestamp", "latitude", "longitude", "altitude").to_numpy().T
    weather.check_covers(*points[:3])
    recorded = flown.select("u_wind_component", "v_wind_component").to_numpy().T
    assert np.abs(weather.wind(*points) - recorded).mean() < 0.5
    assert "Simulated" in grid.attrs["source"]

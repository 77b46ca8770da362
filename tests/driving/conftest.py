import numpy as np
import pytest


@pytest.fixture
def document():
    """Eight seconds at 5 m/s along y = 0, with a car parked at x = 30 and a light at x = 35."""
    times_s = np.arange(81) / 10
    ego = {"time_s": times_s, "x_m": 5 * times_s, "y_m": 0 * times_s, "heading_rad": 0 * times_s}
    parked = {"time_s": range(9), "x_m": [30] * 9, "y_m": [-4] * 9, "heading_rad": [0] * 9}
    line, light = [[-50, 0], [100, 0]], [[0, "green"], [3.9, "red"]]
    return {
        "lanes": [{"centre": line, "width_m": 3, "shoulder_m": 1, "speed_limit_m_s": 10}],
        "route": line,
        "stop_lines": [{"x_m": 35, "y_m": 0, "heading_rad": 0, "width_m": 3, "light": light}],
        "ego": {name: x.tolist() for name, x in ego.items()} | {"length_m": 5, "width_m": 3},
        "cars": [{name: list(x) for name, x in parked.items()} | {"length_m": 3, "width_m": 1}],
    }

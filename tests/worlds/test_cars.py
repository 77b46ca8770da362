import jax
import numpy as np
import pytest
from scipy.optimize import linprog

from skyrelay.worlds.cars import (
    FULL_LOCK_RAD,
    LENGTH_M,
    WHEELBASE_M,
    WIDTH_M,
    Car,
    driven,
    steering_towards,
    touching,
)

step = jax.jit(driven)


def test_a_steady_wheel_drives_a_circle_however_long_the_step():
    radius_m, steering_rad = 10.0, np.arctan(WHEELBASE_M / 10)
    after = step(Car(0.0, 0.0, 0.0, 5.0), steering_rad, 0.0, radius_m * np.pi / 2 / 5)
    assert after == pytest.approx((radius_m, radius_m, np.pi / 2, 5), abs=1e-4)


def test_the_wheel_stops_at_full_lock_and_brakes_do_not_reverse():
    car = Car(0.0, 0.0, 0.0, 2.0)
    assert step(car, 1.5, 0.0, 1.0) == step(car, FULL_LOCK_RAD, 0.0, 1.0)
    assert step(car, 0.0, -2.0, 1.0) == pytest.approx((1, 0, 0, 0))
    assert step(car._replace(speed_m_s=0.0), 0.0, -2.0, 1.0) == pytest.approx((0, 0, 0, 0))


def test_pure_pursuit_steers_an_arc_through_the_point():
    ahead_m, left_m = np.random.default_rng(0).uniform((6, -3), (20, 3), (50, 2)).T
    radius_m = WHEELBASE_M / np.tan(np.asarray(jax.jit(steering_towards)(ahead_m, left_m)))
    assert np.hypot(ahead_m, left_m - radius_m) == pytest.approx(np.abs(radius_m), rel=1e-4)


def test_cars_touch_exactly_when_some_point_is_in_both():
    def sides(x_m, y_m, heading_rad, _):
        angles_rad = heading_rad + np.pi / 2 * np.arange(4)
        normals = np.column_stack([np.cos(angles_rad), np.sin(angles_rad)])
        return normals, normals @ (x_m, y_m) + np.tile([LENGTH_M, WIDTH_M], 2) / 2

    def share_a_point(pair):
        normals, reaches_m = map(np.concatenate, zip(*(sides(*car) for car in pair), strict=True))
        return linprog([0, 0], normals, reaches_m, bounds=(None, None)).success

    pairs = np.random.default_rng(0).uniform(-3.2, 3.2, (150, 2, 4))
    found = jax.jit(touching)(Car(*pairs[:, 0].T), Car(*pairs[:, 1].T))
    assert found.tolist() == [share_a_point(pair) for pair in pairs]
    assert 0.2 < np.mean(found.tolist()) < 0.8

import gymnasium as gym
import jax
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from skyrelay.driving import Driving, View
from skyrelay.driving.controller import controls
from skyrelay.driving.set_pieces import SET_PIECES
from skyrelay.driving.streets import AMBER_S, GREEN_S, START_M

COUNT = 30


@pytest.fixture(scope="module")
def trials():
    world = Driving(max_steps=75)
    starts = {name: piece.starts(COUNT, 7) for name, piece in SET_PIECES.items()}
    return {name: (x, jax.device_get(world.drives(x, None))) for name, x in starts.items()}


@pytest.mark.parametrize("name", SET_PIECES)
def test_the_expert_succeeds_in_every_variation(trials, name):
    assert set(SET_PIECES[name].outcomes(*trials[name])) == {SET_PIECES[name].success}


def test_the_experts_logs_have_stops_and_nudges_but_no_swerves(trials):
    starts, (scene, standing, _) = trials["ordinary"]
    assert np.abs(standing.angle_rad).max() < 0.2
    assert (scene.speed_m_s[:, 30:].min(axis=1) < 0.2).any()
    assert standing.left_m.max() > 0.8
    # The route keeps to the lane's centre all the same.
    centres_m = (starts.street.y_m[:, 1:] + starts.street.y_m[:, :-1]) / 2
    assert scene.route.y_m == pytest.approx(centres_m, abs=1e-3)


def test_judges_tell_a_car_that_stops_strays_or_crashes(trials):
    def judged(name, **changes):
        starts, drives = trials[name]
        standing = drives.standing._replace(
            **{field: np.full((COUNT, 75), x) for field, x in changes.items()}
        )
        return set(SET_PIECES[name].outcomes(starts, drives._replace(standing=standing)))

    assert judged("parked", along_m=40) == judged("swerve", left_m=0.6) == {"stuck"}
    assert judged("ordinary", along_m=35) == {"stuck"}
    assert judged("ordinary", ran_red=True) == {"runs a red light"}
    assert judged("slow", collided=True) == {"collides"}
    assert judged("swerve", off_road=True) == {"leaves the road"}


def test_a_start_too_late_to_save_is_seen_to_collide_run_the_light_or_leave_the_road(trials):
    starts = jax.tree.map(np.copy, trials["slow"][0])
    starts.traffic.along_m[0, 0] = START_M + 6
    starts.street.stop_m[1, 0], starts.street.phase_s[1, 0] = START_M + 4, GREEN_S + AMBER_S
    starts.left_m[2], starts.angle_rad[2] = -3.5, -1
    standing = jax.device_get(Driving(max_steps=75).drives(starts, None).standing)
    mishaps = standing.collided, standing.ran_red, standing.off_road
    assert [np.flatnonzero(x.any(axis=1)).tolist() for x in mishaps] == [[0], [1], [2]]


def test_the_controller_follows_an_arc_keeps_time_and_stands():
    times_s = View().waypoint_s
    control = jax.jit(lambda points_m, speed_m_s: controls(points_m, times_s, speed_m_s))
    angles_rad = 8 * times_s / 40
    arc_m = 40 * np.column_stack([np.sin(angles_rad), 1 - np.cos(angles_rad)])
    assert control(arc_m, 8.0) == pytest.approx((np.arctan(2.7 / 40), 0), rel=0.1, abs=0.03)
    braking_m = np.outer(8 * times_s - 1.5 * times_s**2 / 2, [1, 0])
    assert control(braking_m, 8.0) == pytest.approx((0, -1.5), abs=1e-4)
    assert control(np.full((5, 2), 0.1), 0.0)[1] < 0


@pytest.mark.filterwarnings("ignore:.*symmetric and normalized")
def test_it_is_a_registered_gymnasium_environment_that_fines_a_crash():
    env = gym.make("skyrelay.environments:skyrelay/Driving-v0", view=View(16, 8, 2, 2.0))
    check_env(env.unwrapped, skip_render_check=True)
    env.reset(seed=0)
    steps = []
    while not steps or not any(steps[-1][2:4]):
        steps.append(env.step(np.outer(View().waypoint_s, [8, -1]).astype(np.float32)))
    assert 0 < steps[1][1] <= 1
    assert (steps[-1][1] <= -9, steps[-1][2]) == (True, True)

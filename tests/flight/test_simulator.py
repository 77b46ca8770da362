import jax
import jax.numpy as jnp
import numpy as np
from pytest import approx

from skyrelay.flight.chart import from_chart
from skyrelay.flight.outcome import Outcome
from skyrelay.flight.simulator import ACTION_UNITS, Aircraft, FlightSimulator, Waypoints
from skyrelay.learn.episodes import Task
from skyrelay.tracks.geodesy import KM_S_PER_KT, km_between, unit_vectors

SIMULATOR, RUNWAY = FlightSimulator(), jnp.array([0, 0, 500, jnp.inf])


def state(east_km=100, altitude_ft=30_000, heading_rad=np.pi, speed_km_s=0.2, clock_s=0):
    return jnp.array(Aircraft(east_km, 0, altitude_ft, clock_s, heading_rad, speed_km_s, 0), float)


def step(observation, turn_rad=0.0, speed_km_s=0.2, climb_ft_s=0.0, goal=RUNWAY):
    action = jnp.array([turn_rad, speed_km_s, climb_ft_s]) / jnp.array(ACTION_UNITS)
    return SIMULATOR.step(observation, action, Task(observation, goal))


def test_a_step_is_twenty_seconds_of_the_action():
    after = Aircraft(*step(state(), climb_ft_s=-10).tolist())
    assert after[:4] == approx((96, 0, 29_800, 20), abs=1e-3)


def test_no_action_leaves_the_envelope_even_half_way_round_the_world():
    def advance(observation, action):
        return (SIMULATOR.step(observation, action, Task(observation, RUNWAY)),) * 2

    actions = 20 * jax.random.normal(jax.random.key(0), (500, 3))
    flown = Aircraft(*np.asarray(jax.lax.scan(advance, state(east_km=14_000), actions)[1], float).T)
    vectors = from_chart(flown.place, unit_vectors(50, 10))
    knots = km_between(vectors[1:], vectors[:-1]) / 20 / KM_S_PER_KT
    assert knots == approx(flown.speed_km_s[1:] / KM_S_PER_KT, rel=0.01)
    assert 59 < knots.min() < knots.max() < 755
    assert np.abs(np.diff(flown.altitude_ft)).max() == approx(2000)
    assert np.degrees(np.abs(np.diff(np.unwrap(flown.heading_rad)))).max() == approx(60)


def test_it_lands_only_on_the_airport_and_only_if_that_is_the_goal():
    def lands(east_km, goal):
        after = step(state(east_km, 700), climb_ft_s=-12, goal=goal)
        return bool(SIMULATOR.finished(after, Task(after, goal)))

    assert lands(6, RUNWAY)
    assert not lands(30, RUNWAY)
    assert not lands(6, RUNWAY.at[3].set(600))
    assert step(state(6, 700), climb_ft_s=-12)[2] == 500


def test_an_offset_is_seen_from_the_cockpit():
    offset = Waypoints().offset(state(), jnp.array([90.0, -3.0, 30_600.0, 60.0]))
    assert offset.tolist() == approx([10, 3, 2, 3], abs=1e-3)


def test_the_last_step_answers_for_every_later_point_and_for_the_landing_time():
    # Recorded: on the runway's centre at 10 s, 10 km north of it at 1,000 s, down at 1,020 s.
    outcome = Outcome(
        jnp.array([10, 1000.0]), jnp.array([[0, 0], [0, 10.0]]), jnp.full(2, 500.0), 1020.0, True
    )
    task = Task(state(), RUNWAY, outcome=outcome)
    before = state(0, 500)
    # The unit of distance is 10 km + 0.006 km/s x 1,000 s = 16 km, and that of time 160 s.
    assert SIMULATOR.reward(before, state(0, 500, clock_s=20), task) == approx(
        -10 / 16 / 2 - 1000 / 160
    )
    assert SIMULATOR.reward(before, state(0, 2500, clock_s=20), task) == approx(-1000 / 2000 / 2)

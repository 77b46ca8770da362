"""Abbeel and Ng's highway: a car that is faster than the traffic, and five ways to drive it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import gymnasium as gym
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray, Scalar

from skyrelay.learn.simulator import Simulator, SimulatorEnvironment
from skyrelay.worlds.cars import LANE_M, LENGTH_M, Car, driven, steering_towards, touching

# Metres left of the road's middle, the heading, and metres to the next car in each lane.
View = Float[Array | np.ndarray, "5"]

RIGHT_SHOULDER, RIGHT, MIDDLE, LEFT, LEFT_SHOULDER = range(5)  # the actions: where to steer to
LANES = np.array([RIGHT, MIDDLE, LEFT])
STEP_S, SPEED_M_S, TRAFFIC_M_S, PURSUIT_M = 0.3, 25.0, 15.0, 20.0
SPACING_M, JITTER_M = 28.0, 4.0  # from one car to the next, whatever their lanes
SIGHT_M, PASSED_M = 45.0, LENGTH_M + 0.5  # cars are seen from so far ahead until so far behind
NEAR_M = 21.0  # the scripted drivers react to cars within this
COLLISION_COST, OFF_ROAD_COST = 1.0, 0.5  # for each step


class Road(NamedTuple):
    own: Car
    ahead_m: Float[Array, " car"]  # of each other car
    lanes: Int[Array, " car"]


class Highway(Simulator):
    """Three lanes and two shoulders. Collisions and leaving the road cost, but end nothing."""

    max_steps: int = 100
    hogging_cost: float = 0.0  # for each step to the left of a right lane with no car in sight

    @property
    def observation_space(self) -> gym.Space:
        low, high = [-3 * LANE_M, -1, *[-PASSED_M] * 3], [3 * LANE_M, 1, *[SIGHT_M] * 3]
        return gym.spaces.Box(np.array(low, np.float32), np.array(high, np.float32))

    @property
    def action_space(self) -> gym.Space:
        return gym.spaces.Discrete(5)

    def reset(self, key: PRNGKeyArray) -> Road:
        lane_key, jitter_key = jax.random.split(key)
        cars = int((self.max_steps * STEP_S * (SPEED_M_S - TRAFFIC_M_S) + SIGHT_M) / SPACING_M) + 1
        lanes = jax.random.randint(lane_key, (cars + 1,), RIGHT, LEFT + 1)
        jitter_m = JITTER_M * jax.random.uniform(jitter_key, (cars,), minval=-1)
        own = Car(jnp.float32(0), centre_m(lanes[0]), jnp.float32(0), jnp.float32(SPEED_M_S))
        return Road(own, SPACING_M * jnp.arange(1, cars + 1) + jitter_m, lanes[1:])

    def observe(self, state: Road) -> Array:
        seen = (state.lanes == LANES[:, None]) & (state.ahead_m > -PASSED_M)
        gaps_m = jnp.where(seen, state.ahead_m, SIGHT_M).min(axis=1, initial=SIGHT_M)
        return jnp.concatenate([jnp.stack([state.own.y_m, state.own.heading_rad]), gaps_m])

    def step(
        self, state: Road, action: Array, key: PRNGKeyArray
    ) -> tuple[Road, Scalar, Bool[Array, ""]]:
        wheels_rad = steering_towards(*state.own.offset(jnp.float32(PURSUIT_M), centre_m(action)))
        own = driven(state.own, wheels_rad, jnp.float32(0), STEP_S)
        ahead_m = state.ahead_m + TRAFFIC_M_S * STEP_S - own.x_m
        road = Road(own._replace(x_m=jnp.float32(0)), ahead_m, state.lanes)
        view = self.observe(road)
        cost = COLLISION_COST * colliding(view) + OFF_ROAD_COST * off_road(view)
        cost += self.hogging_cost * ((lane_of(view) > RIGHT) & (view[2] >= SIGHT_M))
        return road, -cost, jnp.array(False)


def environment(**settings: Any) -> gym.Env:
    return SimulatorEnvironment(Highway(**settings))


def centre_m(lane: Array | np.ndarray) -> Array:
    return LANE_M * jnp.asarray(lane - MIDDLE, jnp.float32)


def lane_of(view: View) -> Int[Array, ""]:
    """The lane or shoulder that the car's centre is in."""
    return jnp.clip(jnp.round(view[0] / LANE_M).astype(int) + MIDDLE, RIGHT_SHOULDER, LEFT_SHOULDER)


def off_road(view: View) -> Bool[Array, ""]:
    return (lane_of(view) < RIGHT) | (lane_of(view) > LEFT)


def colliding(view: View) -> Bool[Array, ""]:
    seen, zero = jnp.asarray(view), jnp.float32(0)
    own, others = Car(zero, seen[0], seen[1], zero), Car(seen[2:], centre_m(LANES), zero, zero)
    return touching(own, others).any()


@jax.jit
def nice(view: View) -> Array:
    """Keeps to the road and hits nothing, and otherwise prefers the right."""
    here, gaps_m = jnp.clip(lane_of(view), RIGHT, LEFT), view[2:]
    between = (LANES == MIDDLE) & (here != MIDDLE) & (gaps_m < NEAR_M / 2)
    reachable = (jnp.abs(LANES - here) < 2) | ~between.any()
    room_m = jnp.where(reachable, jnp.minimum(gaps_m, NEAR_M), -jnp.inf)
    return RIGHT + jnp.argmax(room_m)


@jax.jit
def nasty(view: View) -> Array:
    """Hits as many cars as it can."""
    return RIGHT + jnp.argmin(jnp.where(view[2:] > 0, view[2:], SIGHT_M))


@jax.jit
def right_lane_nice(view: View) -> Array:
    """Keeps to the right lane, and passes its cars on the shoulder."""
    return jnp.where(view[2] < NEAR_M, RIGHT_SHOULDER, RIGHT)


@jax.jit
def right_lane_nasty(view: View) -> Array:
    """Keeps to the right shoulder, and leaves it to hit the cars in the right lane."""
    return jnp.where((view[2] > 0) & (view[2] < NEAR_M), RIGHT, RIGHT_SHOULDER)


def middle_lane(view: View) -> Array:
    """Keeps to the middle lane, whatever is in it."""
    return jnp.array(MIDDLE)


STYLES: dict[str, Callable[[View], Array]] = {
    "nice": nice,
    "nasty": nasty,
    "right lane nice": right_lane_nice,
    "right lane nasty": right_lane_nasty,
    "middle lane": middle_lane,
}

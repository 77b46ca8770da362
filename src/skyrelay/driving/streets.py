"""A two-way street with lights and traffic. Places on it are along and left of the ego's lane."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Scalar

from skyrelay.driving.scenes import LIGHTS, NOWHERE_M, Box, Each, Strip
from skyrelay.worlds.cars import LANE_M, Car

Units = Float[Array, " unit"]  # uniform from 0 to 1: all the chance in a start

POINTS, SPACING_M, SHOULDER_M = 72, 5.0, 2.0
ALONG_M = SPACING_M * np.arange(POINTS, dtype=np.float32)
START_M = 30.0
GREEN_S, AMBER_S, CYCLE_S = 8.0, 3.0, 17.0
PARKED, ONCOMING = 5, 3  # behind one car in the ego's lane
UNITS = 20 * PARKED
ABSENT_M = 1e4  # along the street


class Street(NamedTuple):
    x_m: Float[Array, " point"]
    y_m: Float[Array, " point"]
    heading_rad: Float[Array, " point"]
    limit_m_s: Float[Array, " point"]
    stop_m: Float[Array, " line"]
    phase_s: Float[Array, " line"]

    @classmethod
    def bending(
        cls, curvature_per_m: Array, limit_m_s: Array, stop_m: Array, phase_s: Array
    ) -> Self:
        turn_rad = SPACING_M * jnp.broadcast_to(curvature_per_m, POINTS)
        heading_rad = jnp.cumsum(turn_rad)
        chord_rad = heading_rad - turn_rad / 2
        x_m, y_m = (SPACING_M * jnp.cumsum(f(chord_rad)) for f in (jnp.cos, jnp.sin))
        return cls(x_m, y_m, heading_rad, jnp.broadcast_to(limit_m_s, POINTS), stop_m, phase_s)

    def place(self, along_m: Each, left_m: Each) -> tuple[Each, Each, Each]:
        """A place's x and y, and the street's heading there. Beyond the ends is nowhere."""
        x_m, y_m, heading_rad = (_between(x, along_m) for x in self[:3])
        x_m, y_m = x_m - left_m * jnp.sin(heading_rad), y_m + left_m * jnp.cos(heading_rad)
        there = (along_m >= 0) & (along_m <= ALONG_M[-1])
        return jnp.where(there, x_m, NOWHERE_M), jnp.where(there, y_m, NOWHERE_M), heading_rad

    def locate(self, car: Car) -> tuple[Scalar, Scalar, Scalar]:
        """How far along and to the left a car is, and its angle to the street."""
        along_m = SPACING_M * jnp.argmin(jnp.hypot(self.x_m - car.x_m, self.y_m - car.y_m))
        for _ in range(2):
            x_m, y_m, heading_rad = (_between(x, along_m) for x in self[:3])
            ahead_m, left_m = Car(x_m, y_m, heading_rad, car.speed_m_s).offset(car.x_m, car.y_m)
            along_m += ahead_m
        return along_m, left_m, car.heading_rad - heading_rad

    def limit_at(self, along_m: Scalar) -> Scalar:
        return _between(self.limit_m_s, along_m)

    def lights(self, time_s: Scalar) -> Float[Array, " line"]:
        age_s = (time_s + self.phase_s) % CYCLE_S
        stopping = jnp.where(age_s < GREEN_S + AMBER_S, LIGHTS["amber"], LIGHTS["red"])
        return jnp.where(age_s < GREEN_S, LIGHTS["green"], stopping)

    def map(self) -> tuple[Strip, Strip, Box]:
        """The lanes, the route and the stop lines. The route is the lane, whatever blocks it."""
        own, other = (self.place(jnp.asarray(ALONG_M), jnp.array(x))[:2] for x in (0.0, LANE_M))
        sides = [Strip.through(x, LANE_M, SHOULDER_M, self.limit_m_s[1:]) for x in (own, other)]
        none = jnp.zeros_like(self.stop_m)
        lines = Box(*self.place(self.stop_m, none), none, none + LANE_M)
        return jax.tree.map(jnp.append, *sides), Strip.through(own, LANE_M), lines


class Traffic(NamedTuple):
    """The first car shares the ego's lane, the next are parked, and the last are oncoming."""

    along_m: Float[Any, " car"]
    left_m: Float[Any, " car"]
    speed_m_s: Float[Any, " car"]  # along the street
    pace: Scalar  # the share of the speed limit at which the first car likes to drive

    @classmethod
    def none(cls) -> Self:
        zeros = jnp.zeros(1 + PARKED + ONCOMING)
        return cls(zeros + ABSENT_M, zeros, zeros, jnp.ones(()))

    def with_car(self, number: int | slice, along_m: Each, left_m: Each, speed_m_s: Each) -> Self:
        return self._replace(
            along_m=self.along_m.at[number].set(along_m),
            left_m=self.left_m.at[number].set(left_m),
            speed_m_s=self.speed_m_s.at[number].set(speed_m_s),
        )


class Start(NamedTuple):
    """How a drive begins. The ego is START_M along the street."""

    street: Street
    traffic: Traffic
    left_m: Each
    angle_rad: Each
    speed_m_s: Each


def drawn(start: Callable[[Units], Start], count: int, seed: int) -> Start:
    """A stack of variations. A seed's first few are the same whatever the count."""
    units = np.random.default_rng(seed).random((count, UNITS), np.float32)
    return jax.device_get(_varied(start, units))


def ordinary(units: Units) -> Start:
    """Everyday driving: the ego is in the middle of its lane, with room ahead."""
    rows = iter(units.reshape(-1, PARKED))

    def draw(low: float, high: float, count: int | None = None) -> Array:
        return low + (high - low) * next(rows)[0 if count is None else slice(count)]

    waves = jnp.sin(2 * jnp.pi * (ALONG_M[:, None] / draw(90, 260, 2) + draw(0, 1, 2)))
    limit_m_s = jnp.where(draw(60, 250) > ALONG_M, draw(5, 10), draw(5, 10))
    stop_m = START_M + jnp.array([40, 130]) + draw(0, 70, 2)
    stop_m = jnp.where(draw(0, 1, 2) < 0.6, stop_m, ABSENT_M)
    street = Street.bending(waves @ draw(0, 1 / 70, 2), limit_m_s, stop_m, draw(0, CYCLE_S, 2))

    pace, none = draw(0.1, 1.1), jnp.zeros(())
    lead_m = jnp.where(draw(0, 1) < 0.5, START_M + draw(30, 70), ABSENT_M)
    parked_m = START_M + 30 + 36 * jnp.arange(PARKED) + draw(0, 28, PARKED)
    parked_m = jnp.where(draw(0, 1, PARKED) < 0.7, parked_m, ABSENT_M)
    oncoming_m = START_M + 20 + 100 * jnp.arange(ONCOMING) + draw(0, 90, ONCOMING)
    traffic = (
        Traffic.none()
        ._replace(pace=pace)
        .with_car(0, lead_m, none, pace * limit_m_s[0])
        .with_car(slice(1, 1 + PARKED), parked_m, -draw(1.4, 2.9, PARKED), none)
        .with_car(slice(-ONCOMING, None), oncoming_m, none + LANE_M + 0.5, -draw(5, 10))
    )
    return Start(street, traffic, none, none, limit_m_s[0] * jnp.minimum(draw(0, 2), 1))


@eqx.filter_jit
def _varied(start: Callable[[Units], Start], units: Any) -> Start:
    return jax.vmap(start)(units)


def _between(values: Float[Array, " point"], along_m: Each) -> Each:
    place = jnp.clip(along_m / SPACING_M, 0, POINTS - 1)
    before = jnp.minimum(place.astype(int), POINTS - 2)
    return values[before] + (place - before) * (values[before + 1] - values[before])

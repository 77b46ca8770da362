"""Cars on a plane: the bicycle model, steering, and collisions. Angles turn from x towards y."""

from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

Each = Float[Array, "*car"]

LANE_M, LENGTH_M, WIDTH_M, WHEELBASE_M = 3.6, 4.5, 1.8, 2.7
FULL_LOCK_RAD = 0.6


class Car(NamedTuple):
    """One car or many, each by the centre of its box."""

    x_m: Each
    y_m: Each
    heading_rad: Each
    speed_m_s: Each

    def offset(self, x_m: Each, y_m: Each) -> tuple[Each, Each]:
        """How far a point is ahead of the car, and how far to its left."""
        cos, sin = jnp.cos(self.heading_rad), jnp.sin(self.heading_rad)
        x_m, y_m = x_m - self.x_m, y_m - self.y_m
        return cos * x_m + sin * y_m, cos * y_m - sin * x_m


def driven(car: Car, steering_rad: Each, acceleration_m_s2: Each, step_s: float) -> Car:
    """One step of the kinematic bicycle model. A car never reverses."""
    speed_m_s = jnp.maximum(car.speed_m_s + acceleration_m_s2 * step_s, 0)
    way_m = (car.speed_m_s + speed_m_s) / 2 * step_s
    turn_rad = way_m * jnp.tan(jnp.clip(steering_rad, -FULL_LOCK_RAD, FULL_LOCK_RAD)) / WHEELBASE_M
    chord_m, chord_rad = way_m * jnp.sinc(turn_rad / (2 * jnp.pi)), car.heading_rad + turn_rad / 2
    x_m, y_m = car.x_m + chord_m * jnp.cos(chord_rad), car.y_m + chord_m * jnp.sin(chord_rad)
    return Car(x_m, y_m, car.heading_rad + turn_rad, speed_m_s)


def steering_towards(ahead_m: Each, left_m: Each) -> Each:
    """Pure pursuit: the angle of the wheels whose arc passes through this point."""
    return jnp.arctan2(2 * WHEELBASE_M * left_m, ahead_m**2 + left_m**2)


def touching(one: Car, other: Car) -> Bool[Array, "*car"]:
    """Whether the boxes overlap: they do unless an axis of either separates them."""
    angle_rad = one.heading_rad - other.heading_rad
    cos, sin = jnp.abs(jnp.cos(angle_rad)), jnp.abs(jnp.sin(angle_rad))
    along_m = (LENGTH_M * (1 + cos) + WIDTH_M * sin) / 2
    across_m = (WIDTH_M * (1 + cos) + LENGTH_M * sin) / 2

    def near(this: Car, that: Car) -> Bool[Array, "*car"]:
        ahead_m, left_m = this.offset(that.x_m, that.y_m)
        return (jnp.abs(ahead_m) < along_m) & (jnp.abs(left_m) < across_m)

    return near(one, other) & near(other, one)

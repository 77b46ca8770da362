"""Synthesised swerves: a log bent through a displaced pose and back."""

from math import pi

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Scalar

from skyrelay.driving.scenes import STEP_S, Scene

LONGEST_LAG = 8  # steps from the displaced pose to the present


class Perturbation(eqx.Module):
    shift_m: float = 0.5  # at most, along each axis
    turn_rad: float = pi / 3  # at most
    span_s: float = 1.75  # the path leaves the log this long before, and meets it this long after
    span_s_per_rad: float = 1.25  # and longer for a greater turn
    sharpest_per_m: float = 0.25  # a path that curves more is thrown away
    weight: float = 0.1  # of a perturbed example, where a real one has 1

    def applied(
        self, scene: Scene, wanted: Bool[Array, ""], now: int, units: Float[Array, "4"]
    ) -> tuple[Scene, Bool[Array, ""]]:
        """With a swerve that began now or just before, if wanted and drivable; and whether so.

        `units` are uniform from 0 to 1.
        """
        shift_m, turn_rad = self.shift_m * (2 * units[:2] - 1), self.turn_rad * (2 * units[2] - 1)
        lag = min(now, LONGEST_LAG)
        middle = now - lag + (units[3] * (lag + 1)).astype(int)
        span_s = self.span_s + self.span_s_per_rad * jnp.abs(turn_rad)
        swerved = bent(scene, middle, shift_m, turn_rad, span_s)
        kept = wanted & drivable(swerved, self.sharpest_per_m)
        return jax.tree.map(lambda x, y: jnp.where(kept, x, y), swerved, scene), kept


def bent(
    scene: Scene, middle: Array | int, shift_m: Float[Array, "2"], turn_rad: Scalar, span_s: Scalar
) -> Scene:
    """The ego's path plus a cubic Hermite curve, which is flat and zero `span_s` either side.

    At the step `middle` the car is shifted and turned, and keeps its speed.
    """
    ego = scene.ego
    velocity = scene.speed_m_s * jnp.exp(1j * ego.heading_rad)  # x and y as complex numbers
    shift, kick = shift_m[0] + 1j * shift_m[1], velocity[middle] * (jnp.exp(1j * turn_rad) - 1)

    def detour(time_s: Array) -> Array:
        gone = jnp.minimum(jnp.abs(time_s) / span_s, 1)
        return (1 - gone) ** 2 * (shift * (1 + 2 * gone) + kick * time_s)

    time_s = STEP_S * (jnp.arange(len(velocity)) - middle)
    offset, drift = jax.jvp(detour, (time_s,), (jnp.ones_like(time_s),))
    velocity += drift
    heading_rad = ego.heading_rad + jnp.angle(velocity * jnp.exp(-1j * ego.heading_rad))
    ego = ego._replace(
        x_m=ego.x_m + offset.real, y_m=ego.y_m + offset.imag, heading_rad=heading_rad
    )
    return scene._replace(ego=ego, speed_m_s=jnp.abs(velocity))


def drivable(scene: Scene, sharpest_per_m: float) -> Bool[Array, ""]:
    """Whether the ego keeps moving, and nowhere turns more sharply than this."""
    way_m = jnp.hypot(jnp.diff(scene.ego.x_m), jnp.diff(scene.ego.y_m))
    return jnp.all(jnp.abs(jnp.diff(scene.ego.heading_rad)) < sharpest_per_m * way_m)

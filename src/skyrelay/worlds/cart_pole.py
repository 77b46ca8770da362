"""Gymnasium's CartPole in JAX, except that an episode goes on when the pole has fallen.

Where failing ends an episode, any positive reward teaches the whole task.
"""

import gymnasium as gym
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, PRNGKeyArray, Scalar

from skyrelay.learn.simulator import Simulator

State = Float[Array, "4"]  # the cart's place and speed, and the pole's angle and spin

GRAVITY_M_S2, FORCE_N, STEP_S = 9.8, 10.0, 0.02
POLE_KG, TOTAL_KG, HALF_POLE_M = 0.1, 1.1, 0.5
TRACK_M, UPRIGHT_RAD = 2.4, np.radians(12)


class CartPole(Simulator):
    """A step earns 1 if the pole is up and the cart is on the track."""

    max_steps: int = 500

    @property
    def observation_space(self) -> gym.Space:
        return gym.spaces.Box(-np.inf, np.inf, (4,))

    @property
    def action_space(self) -> gym.Space:
        return gym.spaces.Discrete(2)

    def reset(self, key: PRNGKeyArray) -> State:
        return jax.random.uniform(key, (4,), minval=-0.05, maxval=0.05)

    def step(
        self, state: State, action: Array, key: PRNGKeyArray
    ) -> tuple[State, Scalar, Bool[Array, ""]]:
        _, speed, angle, spin = state
        cos, sin, lever = jnp.cos(angle), jnp.sin(angle), POLE_KG * HALF_POLE_M / TOTAL_KG
        push = FORCE_N * (2 * action - 1) / TOTAL_KG + lever * spin**2 * sin
        twist = (GRAVITY_M_S2 * sin - cos * push) / (HALF_POLE_M * 4 / 3 - lever * cos**2)
        moved = state + STEP_S * jnp.stack([speed, push - lever * twist * cos, spin, twist])
        moved = moved.at[2].set((moved[2] + np.pi) % (2 * np.pi) - np.pi)
        return moved, (upright(moved) & on_track(moved)).astype(float), jnp.array(False)


def upright(state: State) -> Bool[Array, ""]:
    return jnp.abs(state[2]) <= UPRIGHT_RAD


def on_track(state: State) -> Bool[Array, ""]:
    return jnp.abs(state[0]) <= TRACK_M

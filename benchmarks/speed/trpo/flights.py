"""Flight-v0 as Stable-Baselines3 is quickest with it: one compiled call steps every copy."""

from typing import Any

import gymnasium as gym
import jax
import jax.numpy as jnp
import numpy as np
from stable_baselines3.common.vec_env import DummyVecEnv

from skyrelay.learn.compiling import SOON, known
from skyrelay.learn.simulator import simulator_behind


class Flights(DummyVecEnv):
    def __init__(self, name: str, copies: int, seed: int) -> None:
        super().__init__([lambda: gym.make(name)] * copies)
        flight: Any = simulator_behind(self.envs[0])
        self._limit, self._rng = flight.max_steps, np.random.default_rng(seed)

        def start(seeds: np.ndarray) -> jax.Array:
            return flight.reset(jax.random.wrap_key_data(seeds))

        def step(states: jax.Array, actions: jax.Array) -> jax.Array:
            return jnp.column_stack(jax.vmap(flight.step)(states, actions, None))

        self._start = jax.jit(jax.vmap(start), compiler_options=known(SOON))
        self._step = jax.jit(step, compiler_options=known(SOON))

    def reset(self) -> np.ndarray:
        self._states, self._ages = self._starts(), np.zeros(self.num_envs, int)
        return self._states

    def step_wait(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        results = np.array(self._step(self._states, self.actions))
        states, rewards, landed = results[:, :-2], results[:, -2], results[:, -1] > 0
        self._ages += 1
        ended = landed | (self._ages >= self._limit)
        infos: list[dict[str, Any]] = [{} for _ in states]
        for copy in np.flatnonzero(ended):
            infos[copy]["terminal_observation"] = states[copy].copy()
            infos[copy]["TimeLimit.truncated"] = not landed[copy]
            states[copy], self._ages[copy] = self._starts()[copy], 0
        self._states = states
        return states, rewards, ended, infos

    def _starts(self) -> np.ndarray:
        return np.array(self._start(self._rng.integers(2**32, size=(self.num_envs, 2), dtype="u4")))

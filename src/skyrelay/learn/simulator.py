"""Simulators written in JAX, which learners step inside compiled code."""

from abc import abstractmethod
from dataclasses import fields, replace
from typing import Any

import equinox as eqx
import gymnasium as gym
import jax
import numpy as np
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker, TimeLimit
from jaxtyping import Array, Bool, PRNGKeyArray, PyTree, Scalar

from skyrelay.learn.compiling import bound


class Simulator(eqx.Module):
    """Pure functions of one episode's state, which is any pytree."""

    max_steps: eqx.AbstractVar[int]  # an episode is truncated after this many

    @property
    @abstractmethod
    def observation_space(self) -> gym.Space: ...

    @property
    @abstractmethod
    def action_space(self) -> gym.Space: ...

    @abstractmethod
    def reset(self, key: PRNGKeyArray) -> PyTree:
        """A first state."""

    @abstractmethod
    def step(
        self, state: Any, action: Array, key: PRNGKeyArray
    ) -> tuple[PyTree, Scalar, Bool[Array, ""]]:
        """The next state, the reward, and whether the episode has terminated."""

    def observe(self, state: Any) -> PyTree:
        return state

    def context(self, state: Any) -> PyTree:
        """What an actor is told once, at the start."""
        return None


class SimulatorEnvironment(gym.Env):
    """A simulator as a Gymnasium environment."""

    def __init__(self, simulator: Simulator) -> None:
        self.simulator, self._max_episode_steps = simulator, simulator.max_steps
        self.observation_space = simulator.observation_space
        self.action_space = simulator.action_space
        self._reset, self._step = bound(_reset, simulator), bound(_step, simulator)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict]:
        super().reset(seed=seed)
        self._state, observation = self._reset(self._seeds())
        self._age = 0
        return _on_host(observation), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict]:
        self._state, results = self._step(self._state, np.asarray(action), self._seeds())
        self._age += 1
        observation, reward, terminated = _on_host(results)
        return (
            observation,
            float(reward),
            bool(terminated),
            self._age >= self._max_episode_steps,
            {},
        )

    def _seeds(self) -> np.ndarray:
        return self.np_random.integers(2**32, size=2, dtype=np.uint32)


def _reset(simulator: Simulator, seeds: Array) -> tuple:
    state = simulator.reset(jax.random.wrap_key_data(seeds))
    return state, simulator.observe(state)


def _step(simulator: Simulator, state: PyTree, action: Array, seeds: Array) -> tuple:
    state, *results = simulator.step(state, action, jax.random.wrap_key_data(seeds))
    return state, (simulator.observe(state), *results)


def simulator_behind(env: Any) -> Simulator | None:
    """The simulator that does all that this environment does, if there is one.

    Only the wrappers that `gym.make` and `gym.make_vec` add are seen through.
    """
    if isinstance(env, Simulator):
        return env
    if type(env) is gym.vector.SyncVectorEnv:
        copies = list(map(simulator_behind, env.envs))
        return copies[0] if _alike(copies) else None
    if type(env) in (OrderEnforcing, PassiveEnvChecker):
        return simulator_behind(env.env)
    if type(env) is TimeLimit:
        return _limited(simulator_behind(env.env), env._max_episode_steps)
    unchanged = all(
        getattr(type(env), name, None) is getattr(SimulatorEnvironment, name)
        for name in ("reset", "step")
    )
    return env.simulator if unchanged else None


def _alike(simulators: list[Simulator | None]) -> bool:
    return bool(eqx.tree_equal(*jax.device_get(simulators)))


def _limited(simulator: Any, max_steps: int) -> Simulator | None:
    if simulator is None or simulator.max_steps <= max_steps:
        return simulator
    settable = any(field.name == "max_steps" for field in fields(simulator))
    return replace(simulator, max_steps=max_steps) if settable else None


def _on_host(arrays: PyTree) -> PyTree:
    return jax.tree.map(lambda x: np.array(x)[()], arrays)

"""Collecting experience from a Gymnasium environment, single or vector, a step at a time."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

import gymnasium as gym
import jax
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from jaxtyping import Array, PRNGKeyArray, PyTree

from skyrelay.learn.actors import Actor, stepper
from skyrelay.learn.collector import Collector, Steps
from skyrelay.learn.distributions import Choice, likeliest, sampled
from skyrelay.learn.spaces import Spaces, as_arrays
from skyrelay.problems import DivergenceError

OBSERVATION = "the environment's observation"
LONGEST_EPISODE = 10_000  # a whole episode is cut off here if nothing else ends it
_FLAG = np.array([False]), np.array([True])


class Stepped(Collector):
    """The environment is never copied: a copy may not behave as the original does."""

    def __init__(self, env: gym.Env | VectorEnv, spaces: Spaces) -> None:
        self._copies = (_Vector if isinstance(env, VectorEnv) else _Single)(env, spaces.layout)
        self.env, self._layout, self._actions = env, spaces.layout, spaces.actions
        self._act: Callable[..., Any]
        self._stream: Iterator[Steps] | None = None

    @property
    def max_steps(self) -> int:
        return min(_time_limit(self.env) or LONGEST_EPISODE, LONGEST_EPISODE)

    @property
    def layout(self) -> PyTree:
        return self._layout

    def at_once(self, tasks: int) -> int:
        return tasks + -tasks % self._copies.count

    def cost(self, episodes: Steps) -> int:
        """A vector cannot pause a copy, so all go on until the last has finished."""
        lengths, count = episodes.running.sum(axis=-1), self._copies.count
        return count * np.maximum.reduceat(lengths, range(0, len(lengths), count)).sum()

    def begin(self, copies: int, key: PRNGKeyArray) -> None:
        self._stream = None

    def steps(
        self, actor: Actor, cursor: None, count: int, key: PRNGKeyArray
    ) -> tuple[None, Steps]:
        self._act = stepper(actor, self._actions, sampled)
        self._stream = self._stream or self._play(*_seeds(key, 2))
        return None, _stacked(list(islice(self._stream, -(-count // self._copies.count))), axis=1)

    def episodes(
        self, actor: Actor, tasks: int, attempts: int, choose: Choice, key: PRNGKeyArray
    ) -> tuple[Steps, None]:
        self._act, groups = stepper(actor, self._actions, choose), []
        for start, *seeds in _seeds(key, (-(-tasks // self._copies.count), attempts + 1)):
            groups.append(_stacked([self._padded(self._once(start, x)) for x in seeds], axis=1))
        return jax.tree.map(lambda *x: np.concatenate(x)[:tasks], *groups), None

    def returns(self, actor: Actor, episodes: int, key: PRNGKeyArray) -> Array:
        self._act = stepper(actor, self._actions, likeliest)
        earned = [
            sum(step.reward for step in self._once(seed, seed))
            for seed in _seeds(key, -(-episodes // self._copies.count))
        ]
        return jax.device_put(np.hstack(earned)[:episodes])

    def _play(self, start_seed: int, action_seed: int) -> Iterator[Steps]:
        """One step of each copy after another, by whichever actor is the present one."""
        copies, carry = self._copies, None
        before, begun = copies.reset(start_seed), np.ones(copies.count, bool)
        earned, seeds = np.zeros(copies.count, np.float32), np.array([action_seed, 0], np.uint32)
        while True:
            seeds[1] += 1
            code, action, carry = self._act(before, carry, begun, seeds)
            # Copies, because a view would keep a buffer of JAX's alive for every step of a round.
            code, action = np.array(code), np.array(action)
            if action.dtype.kind == "f" and np.isnan(action).any():
                raise DivergenceError(_cause(before))
            after, reward, terminated, truncated, running, now = copies.step(action)
            earned = np.where(begun, 0, earned) + reward
            yield Steps(before, code, reward, after, terminated, truncated, running, earned, carry)
            before, begun = now, terminated | truncated | ~running

    def _once(self, start_seed: int, action_seed: int) -> Iterator[Steps]:
        """The first episode of each copy."""
        self._stream, running = None, np.ones(self._copies.count, bool)
        for step in islice(self._play(start_seed, action_seed), self.max_steps):
            yield step._replace(reward=step.reward * running, running=running)
            running = running & ~(step.terminated | step.truncated)
            if not running.any():
                return

    def _padded(self, episode: Iterator[Steps]) -> Steps:
        steps = _stacked(list(episode), axis=1)
        time, last = np.arange(self.max_steps), steps.running.sum(axis=1, keepdims=True) - 1
        copy = np.arange(len(last))[:, None]
        padded = jax.tree.map(lambda x: x[copy, np.minimum(time, last)], steps)
        return padded._replace(
            reward=padded.reward * (time <= last),
            truncated=padded.truncated | (time == self.max_steps - 1),
            running=time <= last,
        )


class _Single:
    count = 1

    def __init__(self, env: Any, layout: PyTree) -> None:
        self._env, self._layout = env, layout

    def reset(self, seed: int | None) -> PyTree:
        return self._row(self._env.reset(seed=seed)[0])

    def step(self, actions: np.ndarray) -> tuple:
        """The state reached, the reward, the flags of `Steps`, and the next state to act in."""
        action = actions.astype(self._env.action_space.dtype)[0]
        observation, reward, terminated, truncated, _ = self._env.step(action)
        after = self._row(observation)
        now = self.reset(None) if terminated or truncated else after
        flags = _FLAG[bool(terminated)], _FLAG[bool(truncated)], _FLAG[True]
        return after, np.array(reward, np.float32).reshape(1), *flags, now

    def _row(self, observation: Any) -> PyTree:
        arrays = as_arrays(self._layout, observation)
        if isinstance(arrays, np.ndarray):  # walking a tree costs as much as a simple task's step
            return arrays[None]
        return jax.tree.map(lambda x: x[None], arrays)


class _Vector:
    def __init__(self, env: Any, layout: PyTree) -> None:
        self._env, self._layout, self.count = env, layout, env.num_envs
        # Copies share their class's metadata, so the attribute is trusted first.
        stated = env.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP)
        self._mode = AutoresetMode(getattr(env.unwrapped, "autoreset_mode", stated))

    def reset(self, seed: int) -> PyTree:
        self._resetting = np.zeros(self.count, bool)
        return as_arrays(self._layout, self._env.reset(seed=seed)[0])

    def step(self, actions: np.ndarray) -> tuple:
        env, layout, running = self._env, self._layout, ~self._resetting
        seen, reward, terminated, truncated, info = env.step(actions.astype(env.action_space.dtype))
        after, ended = as_arrays(layout, seen), terminated | truncated
        now = after
        if self._mode is AutoresetMode.NEXT_STEP:
            self._resetting = ended
        elif ended.any() and self._mode is AutoresetMode.DISABLED:
            now = as_arrays(layout, env.reset(options={"reset_mask": ended})[0])
        elif ended.any():
            after = as_arrays(layout, seen)
            for copy in np.flatnonzero(ended):
                final = jax.tree.leaves(as_arrays(layout, info["final_obs"][copy]))
                for rows, value in zip(jax.tree.leaves(after), final, strict=True):
                    rows[copy] = value
        return after, reward.astype(np.float32), terminated.copy(), truncated.copy(), running, now


def _cause(observations: PyTree) -> str:
    sound = all(np.isfinite(x).all() for x in jax.tree.leaves(observations))
    return f"{'a weight of the policy' if sound else OBSERVATION} is not finite"


def _time_limit(env: Any) -> int | None:
    if isinstance(env, gym.Env) and env.has_wrapper_attr("_max_episode_steps"):
        return env.get_wrapper_attr("_max_episode_steps")
    if copies := getattr(env.unwrapped, "envs", None):
        return _time_limit(copies[0])
    return getattr(env.unwrapped, "max_episode_steps", None) or (
        env.spec and env.spec.max_episode_steps
    )


def _seeds(key: PRNGKeyArray, shape: int | tuple[int, ...]) -> list:
    return (
        np.random.default_rng(jax.random.key_data(key).tolist())
        .integers(2**30, size=shape)
        .tolist()
    )


def _stacked(parts: list[Steps], axis: int) -> Steps:
    return jax.tree.map(lambda *x: np.swapaxes(np.array(x), 0, axis), *parts)

"""Where episodes come from, and checking their arrays on the way in."""

from collections.abc import Callable, Mapping
from importlib.util import find_spec
from typing import Any, NamedTuple

import gymnasium as gym
import jax
import numpy as np
from jaxtyping import PyTree

from skyrelay.learn.simulator import Simulator, SimulatorEnvironment
from skyrelay.learn.spaces import as_arrays, layout_of
from skyrelay.problems import InputError
from skyrelay.progress import track

LONGEST_RECORDING = 200_000  # steps of one episode


class Rows(NamedTuple):
    observations: PyTree
    actions: np.ndarray
    rewards: np.ndarray | None
    recorded: np.ndarray


def rows_of(number: int, observations: Any, actions: Any, rewards: Any) -> Rows:
    """One episode, with a row for the state after its last action."""
    try:
        states, moves = _stacked(observations), _numbers(actions)
        earned = None if rewards is None else np.asarray(rewards, np.float32).reshape(len(moves))
        (seen,) = {len(part) for part in jax.tree.leaves(states)}
        steps = len(moves)
    except (TypeError, ValueError, IndexError, KeyError) as problem:
        raise InputError(
            f"Episode {number} is not arrays of numbers with one row a step ({problem})."
        ) from None
    if not steps or seen - steps not in (0, 1):
        raise InputError(
            f"Episode {number} has {steps} actions and {seen} observations. It needs an action or "
            "more, and as many observations or one more."
        )
    for name, values in {"observation": states, "action": moves, "reward": earned}.items():
        for part in jax.tree.leaves(values):
            if len(bad := np.argwhere(~np.isfinite(part))):
                raise InputError(
                    f"Episode {number} has a missing or infinite {name} in step {bad[0][0]}."
                )
    row = np.arange(steps + 1)
    return Rows(
        jax.tree.map(lambda x: x[np.minimum(row, seen - 1)], states),
        moves[np.minimum(row, steps - 1)],
        None if earned is None else np.append(earned, np.float32(0)),
        row < seen,
    )


def joined(episodes: list[Rows]) -> Rows:
    try:
        return jax.tree.map(lambda *parts: np.concatenate(parts), *episodes)
    except ValueError:
        shapes = [jax.tree.map(lambda x: x.shape[1:], episode[:2]) for episode in episodes]
        odd = next(number for number, shape in enumerate(shapes) if shape != shapes[0])
        raise InputError(
            f"Observations and actions have the shapes {shapes[0]} in episode 0, and "
            f"{shapes[odd]} in episode {odd}."
        ) from None


def _stacked(observations: Any) -> PyTree:
    if isinstance(observations, Mapping):
        return {name: _stacked(part) for name, part in observations.items()}
    if isinstance(observations, tuple):
        return tuple(map(_stacked, observations))
    if isinstance(observations[0], Mapping):
        return {name: _stacked([step[name] for step in observations]) for name in observations[0]}
    return _numbers(observations)


def _numbers(values: Any) -> np.ndarray:
    """As bytes if they are bytes of more than one number a row, or else in 32 bits."""
    array = np.asarray(values)
    if array.dtype == np.uint8 and array.ndim > 1:
        return array
    whole = array.dtype.kind in "biu" and np.abs(array.astype(float)).max(initial=0) < 2**31
    with np.errstate(over="ignore"):
        return array.astype(np.int32 if whole else np.float32, copy=False)


def recordings(env: Any, expert: Any, episodes: int, seed: int) -> tuple[tuple, ...]:
    """The observations, actions, rewards and terminations of an expert's episodes."""
    env = SimulatorEnvironment(env) if isinstance(env, Simulator) else env
    if not isinstance(env, gym.Env) or episodes < 1:
        raise InputError("Recording takes one environment, not a vector, and one episode or more.")
    seeds = np.random.default_rng(seed).integers(2**31, size=episodes).tolist()
    each = [_episode(env, _acting(expert), seed) for seed in track(seeds, "Recording")]
    return tuple(zip(*each, strict=True))


def _acting(expert: Any) -> Callable[[Any], Any]:
    """The expert as a function, for one episode."""
    if not hasattr(expert, "predict"):
        return expert
    state = None

    def act(observation: Any) -> Any:
        nonlocal state
        begun = np.array([state is None])
        action, state = expert.predict(
            observation, state=state, episode_start=begun, deterministic=True
        )
        return action

    return act


def _episode(env: gym.Env, act: Callable[[Any], Any], seed: int) -> tuple:
    layout, space = layout_of(env.observation_space), env.action_space
    observation, _ = env.reset(seed=seed)
    seen, rewards = [as_arrays(layout, observation)], []
    actions: list[np.ndarray] = []
    while len(actions) < LONGEST_RECORDING:
        actions.append(_allowed(act(observation), space))
        observation, reward, terminated, truncated, _ = env.step(actions[-1].copy())
        seen.append(as_arrays(layout, observation))
        rewards.append(reward)
        if terminated or truncated:
            return jax.tree.map(lambda *x: np.stack(x), *seen), actions, rewards, terminated
    raise InputError(
        f"An episode went on for {LONGEST_RECORDING:,} steps. Wrap the environment in a TimeLimit."
    )


def _allowed(action: Any, space: gym.Space) -> Any:
    """The action as the space holds it; amounts are kept within their bounds."""
    value = np.asarray(action)
    if (
        value.dtype.kind in "biuf"
        and space.shape is not None
        and value.size == np.prod(space.shape)
    ):
        cast = value.reshape(space.shape).astype(space.dtype)[()]
        if isinstance(space, gym.spaces.Box):
            return np.clip(cast, space.low, space.high)
        if np.all(cast == value) and cast in space:
            return cast
    raise InputError(f"The expert gave {action!r}, which is not an action of {space}.")


def minari_dataset(dataset: Any) -> Any:
    if not isinstance(dataset, str):
        return dataset
    if not find_spec("minari"):
        raise InputError("Minari is missing. In skyrelay's folder, run: pip install '.[minari]'")
    import minari

    return minari.load_dataset(dataset)

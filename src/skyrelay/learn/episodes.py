"""Demonstrations: flat arrays with episode boundaries, so that episodes may differ in length."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count, repeat
from typing import Any, NamedTuple, Self

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Bool, Float, Int, PRNGKeyArray, PyTree

from skyrelay.learn import sources
from skyrelay.learn.padding import padded
from skyrelay.learn.spaces import Spaces, actions_like, as_arrays, describe, layout_like, per_part
from skyrelay.problems import InputError

SCALING_ROWS = 4096


def at[Tree](tree: Tree, index: Any) -> Tree:
    """The same entry or entries of every array."""
    return jax.tree.map(lambda x: x[index], tree)


def draw_below(bound: ArrayLike, shape: tuple[int, ...], key: PRNGKeyArray) -> Int[Array, "..."]:
    """Whole numbers from 0. `jax.random.randint` takes three times as long to compile."""
    return (jax.random.bits(key, shape, jnp.uint32) >> 1).astype(jnp.int32) % bound


class Task(NamedTuple):
    """What one episode set out to do."""

    start: PyTree
    goal: PyTree
    context: PyTree = None  # what a policy is told once, at the start
    outcome: PyTree = None  # what only rewards and losses may see


class Episodes(eqx.Module):
    """Row t holds a state, the action taken in it and its reward. A last row has only a state."""

    observations: PyTree
    actions: Array
    first: Int[Array, " episode"]
    last: Int[Array, " episode"]
    recorded: Bool[Array, " row"]  # false for rows that were filled in: these never teach
    goals: Float[Array, "episode goal"] | None = None  # None: wherever the episode got to
    contexts: PyTree = None
    outcomes: PyTree = None
    rewards: Float[Array, " row"] | None = None
    terminated: Bool[Array, " episode"] | None = None  # false: it was only cut short
    known_spaces: Spaces | None = None

    @classmethod
    def from_arrays(
        cls,
        observations: Sequence[Any],
        actions: Sequence[ArrayLike],
        rewards: Sequence[ArrayLike] | None = None,
        terminated: Sequence[bool] | None = None,
    ) -> Self:
        """From one array of each per episode; observations may be dicts of arrays.

        An episode has an observation for each action, and if possible one after the last.
        """
        sizes = {len(x) for x in (observations, actions, rewards, terminated) if x is not None}
        if len(sizes) > 1 or 0 in sizes:
            raise InputError("Give one or more episodes, and as many of them in each argument.")
        given = observations, actions, repeat(None) if rewards is None else rewards
        episodes = list(map(sources.rows_of, count(), *given))
        states, moves, earned, recorded = sources.joined(episodes)
        lengths = np.array([len(episode.recorded) for episode in episodes], np.int32)
        ends = np.cumsum(lengths, dtype=np.int32)
        flags = np.zeros(len(ends), bool) if terminated is None else np.asarray(terminated, bool)
        if flags.shape != ends.shape:
            raise InputError("`terminated` takes one flag an episode: whether it came to its end.")
        columns = states, moves, ends - lengths, ends - 1, recorded
        named = {"rewards": earned, "terminated": flags}
        return cls(*jax.device_put(columns), **jax.device_put(named))

    @classmethod
    def record(
        cls, env: Any, expert: Callable[..., Any] | Any, episodes: int, seed: int = 0
    ) -> Self:
        """Let an expert act: a function from an observation to an action, or a policy."""
        return cls.from_arrays(*sources.recordings(env, expert, episodes, seed))._within(env)

    @classmethod
    def from_minari(cls, dataset: Any) -> Self:
        """From a Minari dataset, or the id of one that is on this machine."""
        dataset = sources.minari_dataset(dataset)
        parts = [(x.observations, x.actions, x.rewards, x.terminations[-1]) for x in dataset]
        return cls.from_arrays(*zip(*parts, strict=True))._within(dataset)

    @classmethod
    def from_table(cls, table: Any, **columns: str | Sequence[str]) -> Self:
        """From a frame or a file with one row a step. `learn.tables` names the columns."""
        from skyrelay.learn.tables import episodes_in

        return cls.from_arrays(*episodes_in(table, columns))

    def __len__(self) -> int:
        return len(self.first)

    @property
    def count(self) -> Int[Array, ""]:
        """How many episodes there are besides the padding."""
        return jnp.argmax(self.last) + 1

    @property
    def lengths(self) -> np.ndarray:
        """The number of actions in each episode."""
        return np.asarray(self.last) - np.asarray(self.first)

    @property
    def returns(self) -> np.ndarray:
        if self.rewards is None:
            raise InputError("These episodes have no rewards.")
        sums = np.append(0, np.cumsum(np.asarray(self.rewards), dtype=float))
        return sums[np.asarray(self.last)] - sums[np.asarray(self.first)]

    @property
    def spaces(self) -> Spaces:
        """The environment's, if that is known, or else those that the arrays suggest."""
        return self.known_spaces or Spaces(
            layout_like(self.observations), actions_like(np.asarray(self.actions))
        )

    def subset(self, numbers: Sequence[int] | np.ndarray) -> Self:
        """These episodes only."""
        chosen = np.asarray(numbers)
        counts = self.lengths[chosen] + 1
        ends = np.cumsum(counts, dtype=np.int32)
        rows = np.repeat(np.asarray(self.last)[chosen] + 1 - ends, counts) + np.arange(ends[-1])
        by_row = {name: getattr(self, name) for name in _BY_ROW}
        by_episode = {name: getattr(self, name) for name in _BY_EPISODE}
        kept = at(jax.device_get(by_row), rows) | at(jax.device_get(by_episode), chosen)
        return replace(self, **jax.device_put(kept | {"first": ends - counts, "last": ends - 1}))

    def padded(self) -> Self:
        """With unused rows and empty episodes at the end, which are never drawn."""
        names = "first", "last", *_BY_ROW, *_BY_EPISODE
        return replace(self, **padded({name: getattr(self, name) for name in names}))

    def some_observations(self) -> PyTree:
        """A few thousand from all over, to scale a network by."""
        rows = np.linspace(0, np.asarray(self.last).max(), SCALING_ROWS).astype(int)
        return at(jax.device_get(self.observations), rows)

    def some_rows(self, most: int) -> np.ndarray:
        """All rows that hold a recorded action or, of more than `most`, that many from all over."""
        rows = np.setdiff1d(np.flatnonzero(self.recorded), self.last)
        return np.random.default_rng(0).permutation(rows)[:most]

    def draw_episodes(self, size: int, key: PRNGKeyArray) -> Int[Array, " size"]:
        return draw_below(self.count, (size,), key)

    def draw_rows(self, size: int, key: PRNGKeyArray) -> Int[Array, " size"]:
        """Rows that hold an action, all equally likely."""
        acted = jnp.cumsum(self.last - self.first)
        step = draw_below(acted[-1], (size,), key)
        episode = jnp.searchsorted(acted, step, side="right", method="scan_unrolled")
        return self.last[episode] - (acted[episode] - step)

    def coded(self, spaces: Spaces) -> Self:
        """As learners take them, or an error that says how they do not fit these spaces."""
        if misfit := spaces.actions.misfit(np.asarray(self.actions)):
            raise InputError(f"The demonstrations do not fit: their actions {misfit}.")
        try:
            observations = per_part(
                _fitted, spaces.layout, as_arrays(spaces.layout, self.observations)
            )
        except IndexError, KeyError, TypeError, ValueError:
            raise InputError(
                f"The demonstrations do not fit: their observations have "
                f"{describe(layout_like(self.observations))}, and the environment's have "
                f"{describe(spaces.layout)}."
            ) from None
        actions = jax.device_put(spaces.actions.encode(np.asarray(self.actions)))
        return replace(self, observations=observations, actions=actions, known_spaces=None)

    def _within(self, env: Any) -> Self:
        return replace(self, known_spaces=Spaces.of(env, np.asarray(self.actions)))


_BY_ROW = "observations", "actions", "recorded", "rewards"
_BY_EPISODE = "goals", "contexts", "outcomes", "terminated"


def _fitted(part: Any, rows: np.ndarray) -> Array:
    if np.squeeze(rows[0]).shape != tuple(side for side in part.shape if side != 1):
        raise ValueError(rows.shape)
    if part.choices and not np.isin(rows, part.choices).all():
        raise ValueError(part.choices)
    return jax.device_put(rows.reshape(-1, *part.shape))

"""Demonstrations: flat arrays with episode boundaries, so that episodes may differ in length."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import equinox as eqx
import jax
import numpy as np
from jaxtyping import Array, ArrayLike, Bool, Float, Int, PyTree

from skyrelay.problems import InputError


class Task(NamedTuple):
    """What one episode set out to do."""

    start: Float[Array, " observation"]
    goal: Float[Array, " goal"]
    context: PyTree = None  # what a policy is told once, at the start
    outcome: PyTree = None  # what only rewards and losses may see


class Episodes(eqx.Module):
    """Row t holds a state and the action taken in it; an episode's last row has a dummy action."""

    observations: Float[Array, "row observation"]
    actions: Float[Array, "row action"]
    first: Int[Array, " episode"]
    last: Int[Array, " episode"]
    recorded: Bool[Array, " row"]  # false for rows that only bridge a gap: these never teach
    goals: Float[Array, "episode goal"] | None = None  # None: wherever the episode ended
    contexts: PyTree = None
    outcomes: PyTree = None

    @classmethod
    def from_arrays(cls, observations: Sequence[ArrayLike], actions: Sequence[ArrayLike]) -> Self:
        """From one array of each per episode, with one more observation than actions."""
        states = [np.asarray(episode, np.float32) for episode in observations]
        moves = [np.asarray(episode, np.float32) for episode in actions]
        lengths = np.array([len(episode) for episode in states])
        if not states or min(lengths) < 2 or [len(x) + 1 for x in moves] != lengths.tolist():
            raise InputError(
                "Each episode needs at least one action, and one more observation than actions."
            )
        ends = np.cumsum(lengths)
        padded = [np.concatenate([episode, episode[-1:]]) for episode in moves]
        columns = np.concatenate(states), np.concatenate(padded), ends - lengths, ends - 1
        return cls(*jax.device_put((*columns, np.ones(ends[-1], bool))))

    def __len__(self) -> int:
        return len(self.first)

"""Relay relabelling (Gupta et al., Algorithms 2 and 3), by index: no table of goals is built."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Int, PRNGKeyArray

from skyrelay.learn.episodes import Episodes

Rows = Int[Array, "*batch"]


class Relabelled(NamedTuple):
    """Rows of the demonstrations: a state, a later one as its goal, and a stop on the way."""

    state: Rows
    stop: Rows
    goal: Rows
    teaches: Bool[Array, "*batch"]  # neither the state nor the stop was filled in across a gap


def relabel(
    demos: Episodes, episode: Rows, window: int, stride: int, key: PRNGKeyArray
) -> Relabelled:
    """Draw (t, t + min(w, stride), t + w) in each episode, with w from 1 to `window`.

    With a stride of 1 the stop is the next state, and the action that led there is the low level's
    label. With the subgoal period as stride, the stop is the high level's label.
    """
    state_key, goal_key = jax.random.split(key)
    last = demos.last[episode]
    state = jax.random.randint(state_key, episode.shape, demos.first[episode], last)
    goal = state + jax.random.randint(
        goal_key, episode.shape, 1, jnp.minimum(window, last - state) + 1
    )
    stop = jnp.minimum(goal, state + stride)
    return Relabelled(state, stop, goal, demos.recorded[state] & demos.recorded[stop])


def relabel_to_end(demos: Episodes, episode: Rows, stride: int, key: PRNGKeyArray) -> Relabelled:
    """As `relabel`, for episodes with goals of their own: only the stop is relabelled."""
    last = demos.last[episode]
    state = jax.random.randint(key, episode.shape, demos.first[episode], last)
    stop = jnp.minimum(last, state + stride)
    return Relabelled(state, stop, last, demos.recorded[state] & demos.recorded[stop])

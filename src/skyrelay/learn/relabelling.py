"""Relay relabelling (Gupta et al., Algorithms 2 and 3), by index: no table of goals is built."""

from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Bool, Int, PRNGKeyArray

from skyrelay.learn.episodes import Episodes, draw_below

Rows = Int[Array, "*batch"]


class Relabelled(NamedTuple):
    """Rows of the demonstrations: a state, a later one as its goal, and a stop on the way."""

    state: Rows
    stop: Rows
    goal: Rows
    teaches: Bool[Array, "*batch"]  # neither the state nor the stop was filled in across a gap


def relabel(
    demos: Episodes, episode: Rows, window: ArrayLike, stride: int, key: PRNGKeyArray
) -> Relabelled:
    """Draw (t, t + min(w, stride), t + w) in each episode, with w from 1 to `window`.

    With a stride of 1 the stop is the next state, and the action that led there is the low level's
    label. With the subgoal period as stride, the stop is the high level's label.
    """
    first, last = demos.first[episode], demos.last[episode]
    when, how_far = draw_below(2**31 - 1, (2, *episode.shape), key)
    state = first + when % (last - first)
    goal = state + 1 + how_far % jnp.minimum(window, last - state)
    stop = jnp.minimum(goal, state + stride)
    return Relabelled(state, stop, goal, demos.recorded[state] & demos.recorded[stop])


def relabel_to_end(demos: Episodes, episode: Rows, stride: int, key: PRNGKeyArray) -> Relabelled:
    """As `relabel`, for episodes with goals of their own: only the stop is relabelled."""
    first, last = demos.first[episode], demos.last[episode]
    state = first + draw_below(last - first, episode.shape, key)
    stop = jnp.minimum(last, state + stride)
    return Relabelled(state, stop, last, demos.recorded[state] & demos.recorded[stop])

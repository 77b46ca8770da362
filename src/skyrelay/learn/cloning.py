"""Cloning with Adam and, where there is no environment to judge by, on a split of the episodes."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import equinox as eqx
import jax
import numpy as np
from jaxtyping import Int, PRNGKeyArray, Scalar, UInt32

from skyrelay.learn.actors import Actor
from skyrelay.learn.collector import Numbers
from skyrelay.learn.descent import Adam, Draw
from skyrelay.learn.episodes import Episodes
from skyrelay.learn.held_out import HeldOut
from skyrelay.learn.policy import Policy
from skyrelay.learn.problem import Problem
from skyrelay.progress import note

HELD_OUT_SHARE, MOST_HELD_OUT = 0.1, 100
LAST_SHARE = 0.25  # of the updates and of their size, for learning the held-out episodes too


def clone[Kind: Actor](
    problem: Problem,
    actor: Kind,
    loss: Callable[[Episodes, Kind, Any], Scalar],
    drawing: Callable[[np.ndarray], Draw],
    adam: Adam,
) -> Policy:
    """`drawing` is given the numbers of the episodes to learn from, and `loss` what it draws."""
    demos, run = problem.demos, problem.run
    everything, on_demos = np.arange(len(demos)), eqx.Partial(loss, demos.padded())

    def taught(actor: Kind, episodes: np.ndarray, adam: Adam, phase: str) -> Kind:
        return adam.minimise(on_demos, actor, drawing(episodes), run, phase)

    if problem.collectors or len(demos) < 2:
        return Policy(taught(actor, everything, adam, "Cloning"), problem.spaces)

    order = np.random.default_rng(run.seed).permutation(everything)
    count = np.clip(int(HELD_OUT_SHARE * len(demos)), 1, MOST_HELD_OUT)
    actor = taught(actor, order[count:], adam, "Cloning")
    held_out = HeldOut.of(actor, demos.subset(order[:count]), problem.spaces.actions)
    if held_out:
        note(str(held_out))
    last = replace(
        adam, updates=int(LAST_SHARE * adam.updates), learning_rate=LAST_SHARE * adam.learning_rate
    )
    return Policy(taught(actor, everything, last, "Cloning all"), problem.spaces, held_out)


def drawing_rows(demos: Episodes, batch: int, episodes: np.ndarray) -> Draw:
    """Rows of these episodes that hold an action, all equally likely."""
    wanted = np.repeat(np.isin(np.arange(len(demos)), episodes), demos.lengths + 1)
    wanted[np.asarray(demos.last)] = False
    rows = np.flatnonzero(wanted).astype(np.int32)
    return lambda rng, updates: rng.choice(rows, (updates, batch))


class Picks(NamedTuple):
    """Episodes, each with the means to draw from it."""

    episodes: Int[Numbers, "*batch"]
    seeds: UInt32[Numbers, "*batch 2"]

    @property
    def keys(self) -> PRNGKeyArray:
        return jax.random.wrap_key_data(self.seeds, impl="threefry2x32")


def drawing_episodes(batch: int, episodes: np.ndarray) -> Draw:
    """`Picks` among these episodes, all equally likely."""
    return lambda rng, updates: Picks(
        rng.choice(episodes, (updates, batch)).astype(np.int32),
        rng.integers(2**32, size=(updates, batch, 2), dtype=np.uint32),
    )

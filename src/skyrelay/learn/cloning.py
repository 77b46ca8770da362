"""Cloning with Adam and, where there is no environment to judge by, on a split of the episodes."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import equinox as eqx
import numpy as np
from jaxtyping import PRNGKeyArray, Scalar

from skyrelay.learn.actors import Actor
from skyrelay.learn.descent import Adam
from skyrelay.learn.episodes import Episodes
from skyrelay.learn.held_out import HeldOut
from skyrelay.learn.policy import Policy
from skyrelay.learn.problem import Problem
from skyrelay.progress import note

Kind = TypeVar("Kind", bound=Actor)
HELD_OUT_SHARE, MOST_HELD_OUT = 0.1, 100
LAST_SHARE = 0.25  # of the updates and of their size, for learning the held-out episodes too


def clone(
    problem: Problem,
    actor: Kind,
    loss: Callable[[Episodes, Kind, PRNGKeyArray], Scalar],
    adam: Adam,
) -> Policy:
    demos, run = problem.demos, problem.run

    def taught(actor: Kind, lessons: Episodes, adam: Adam, phase: str) -> Kind:
        return adam.minimise(eqx.Partial(loss, lessons.padded()), actor, run, phase)

    if problem.collectors or len(demos) < 2:
        return Policy(taught(actor, demos, adam, "Cloning"), problem.spaces)

    order = np.random.default_rng(run.seed).permutation(len(demos))
    count = np.clip(int(HELD_OUT_SHARE * len(demos)), 1, MOST_HELD_OUT)
    actor = taught(actor, demos.subset(order[count:]), adam, "Cloning")
    held_out = HeldOut.of(actor, demos.subset(order[:count]), problem.spaces.actions)
    if held_out:
        note(str(held_out))
    last = replace(
        adam, updates=int(LAST_SHARE * adam.updates), learning_rate=LAST_SHARE * adam.learning_rate
    )
    return Policy(taught(actor, demos, last, "Cloning all"), problem.spaces, held_out)

"""The one training loop. It knows only `init` and `step`."""

from abc import abstractmethod
from typing import Generic, TypeVar

import equinox as eqx
import jax
import numpy as np
from jaxtyping import PRNGKeyArray, Scalar

from skyrelay.progress import track

State = TypeVar("State")


class Learner(eqx.Module, Generic[State]):
    """A method at work. Its fields hold its data, which so enters compiled code as arguments."""

    @abstractmethod
    def init(self) -> State: ...

    @abstractmethod
    def step(self, state: State, key: PRNGKeyArray) -> tuple[State, Scalar]:
        """One round of learning, and a figure of how it went, such as the loss."""


def fit(learner: Learner[State], rounds: int, seed: int, label: str) -> State:
    """Run a learner, showing progress under `label`."""
    state = learner.init()
    for number in track(range(rounds), label):
        state, figure = _step(learner, state, np.array([seed, number], np.uint32))
        if not np.isfinite(figure):
            raise FloatingPointError(
                f"{label} diverged in round {number + 1}: check the demonstrations and rewards "
                "for values that are not finite, or take smaller steps."
            )
    return state


@eqx.filter_jit
def _step(learner: Learner[State], state: State, seeds: np.ndarray) -> tuple[State, Scalar]:
    return learner.step(state, jax.random.fold_in(jax.random.key(seeds[0]), seeds[1]))

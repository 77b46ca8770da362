"""Judging a cloned actor without an environment, on episodes that it did not learn from."""

from dataclasses import dataclass
from typing import Any, Self

import jax
import numpy as np
from jaxtyping import Array, PyTree

from skyrelay.learn.actors import Actor, restarted
from skyrelay.learn.compiling import SOON, compiled
from skyrelay.learn.distributions import likeliest
from skyrelay.learn.episodes import Episodes
from skyrelay.learn.padding import padded
from skyrelay.learn.spaces import Actions, Choices


@dataclass(frozen=True)
class HeldOut:
    """The actor is shown each recorded observation in turn. First steps are not scored."""

    episodes: int
    measure: str
    error: float
    repeating_last_action: float  # the same error, for always doing what was just done

    @classmethod
    def of(cls, actor: Actor, demos: Episodes, actions: Actions) -> Self | None:
        """For demonstrations in code; None if no episode has a second action."""
        begun = np.isin(np.arange(len(demos.recorded)), demos.first)
        scored = np.asarray(demos.recorded) & ~begun & ~np.roll(begun, -1)
        if not scored.any():
            return None
        rows = padded((demos.observations, begun, demos.actions))
        said, shown = (np.asarray(x)[: len(begun)] for x in _replayed(actor, actions, *rows))

        def error(guess: np.ndarray) -> float:
            miss = guess != shown if isinstance(actions, Choices) else np.abs(guess - shown)
            return float(miss[scored].mean())

        measure = (
            "share of wrong actions" if isinstance(actions, Choices) else "mean absolute error"
        )
        return cls(len(demos), measure, error(said), error(np.roll(shown, 1, axis=0)))

    def __str__(self) -> str:
        return (
            f"On held-out episodes ({self.episodes}), the {self.measure} is {self.error:.3g}; "
            f"repeating the last action gives {self.repeating_last_action:.3g}."
        )


@compiled(SOON)
def _replayed(
    actor: Actor, actions: Actions, observations: PyTree, begun: Any, shown: Array
) -> tuple[Array, Array]:
    def step(carry: PyTree, row: tuple) -> tuple[PyTree, Array]:
        observation, begun = row
        carry = restarted(actor, observation, carry, begun)
        code, carry = actor.act(observation, carry, None, likeliest, jax.random.key(0))
        return carry, code

    carry = actor.begin(jax.tree.map(lambda x: x[0], observations))
    codes = jax.lax.scan(step, carry, (observations, begun))[1]
    return jax.vmap(actions.decode)(codes), jax.vmap(actions.decode)(shown)

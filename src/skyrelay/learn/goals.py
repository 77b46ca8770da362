"""Goal spaces: what a state has achieved, the offset to a goal, and whether it is reached."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, Self

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, PyTree

from skyrelay.learn.spaces import parts_of
from skyrelay.problems import InputError

Observation = Any  # a pytree of arrays
Goal = Float[Array, " goal"]
Offset = Float[Array, " offset"]


def has_goal(observation: Observation) -> bool:
    """Whether an observation, or a layout, states a goal as Gymnasium's goal environments do."""
    return isinstance(observation, dict) and "desired_goal" in observation


def states_achieve(layout: PyTree) -> bool:
    return isinstance(layout, dict) and "achieved_goal" in layout


def without_goal(observation: Observation) -> Observation:
    """The state alone. Where that is just the entry `observation`, it is unwrapped."""
    if not has_goal(observation):
        return observation
    state = {name: part for name, part in observation.items() if name != "desired_goal"}
    return state["observation"] if list(state) == ["observation"] else state


def goal_in(observation: Observation) -> Goal:
    """Of one observation; empty if the final goal is unknown."""
    return jnp.ravel(observation["desired_goal"]) if has_goal(observation) else jnp.zeros(0)


class GoalSpace(eqx.Module):
    """Its methods take a state: an observation without its goal."""

    @abstractmethod
    def achieved(self, observation: Observation) -> Goal:
        """The goal that this state fulfils."""

    @abstractmethod
    def offset(self, observation: Observation, goal: Goal) -> Offset:
        """The way to a goal, in units such that a length of 1 is close enough."""

    def reached(self, observation: Observation, goal: Goal) -> Bool[Array, ""]:
        return jnp.linalg.norm(self.offset(observation, goal)) < 1


class Coordinates(GoalSpace):
    """Goals are the first `size` numbers of a state, to be met within `tolerance`."""

    size: int
    tolerance: float

    def achieved(self, observation: Observation) -> Goal:
        return (observation["observation"] if isinstance(observation, dict) else observation)[
            : self.size
        ]

    def offset(self, observation: Observation, goal: Goal) -> Offset:
        return (goal - self.achieved(observation)) / self.tolerance


class Achieved(GoalSpace):
    """Goals are a state's entry `achieved_goal`, or else the whole state."""

    tolerances: Sequence[float] | Array  # an array can change without a new compilation

    @classmethod
    def of(cls, states: Observation, layout: PyTree) -> Self:
        """Met within a tenth of the spread that these states have."""
        if any(part.is_image or part.choices for part in parts_of(_achieved(layout))):
            raise InputError(
                "Images and categories make no goals. Give the observation an entry "
                "`achieved_goal` of numbers, or give the method a goal space as `goals`."
            )
        spread = np.asarray(jax.vmap(cls(()).achieved)(states)).std(axis=0)
        return cls(jax.device_put(np.where(spread > 0, spread / 10, 1)))

    def achieved(self, observation: Observation) -> Goal:
        parts = jax.tree.leaves(_achieved(observation))
        return jnp.concatenate([jnp.ravel(part) for part in parts], dtype=jnp.float32)

    def offset(self, observation: Observation, goal: Goal) -> Offset:
        return (goal - self.achieved(observation)) / jax.lax.stop_gradient(
            jnp.array(self.tolerances)
        )


def _achieved(state: PyTree) -> PyTree:
    return state["achieved_goal"] if states_achieve(state) else state

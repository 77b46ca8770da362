"""Goal spaces: what a state has achieved, the offset to a goal, and whether it is reached."""

from abc import abstractmethod

import equinox as eqx
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

Observation = Float[Array, " observation"]
Goal = Float[Array, " goal"]
Offset = Float[Array, " offset"]


class GoalSpace(eqx.Module):
    @abstractmethod
    def achieved(self, observation: Observation) -> Goal:
        """The goal that this state fulfils."""

    @abstractmethod
    def offset(self, observation: Observation, goal: Goal) -> Offset:
        """The way to a goal, in units such that a length of 1 is close enough."""

    def reached(self, observation: Observation, goal: Goal) -> Bool[Array, ""]:
        return jnp.linalg.norm(self.offset(observation, goal)) < 1


class Coordinates(GoalSpace):
    """Goals are the first `size` numbers of an observation, to be met within `tolerance`."""

    size: int
    tolerance: float

    def achieved(self, observation: Observation) -> Goal:
        return observation[: self.size]

    def offset(self, observation: Observation, goal: Goal) -> Offset:
        return (goal - self.achieved(observation)) / self.tolerance

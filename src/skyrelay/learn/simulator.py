"""What a learner needs of a simulator written in JAX."""

from abc import abstractmethod

import equinox as eqx
from jaxtyping import Array, Bool, Float, Scalar

from skyrelay.learn.episodes import Task
from skyrelay.learn.goals import Observation

Action = Float[Array, " action"]


class Simulator(eqx.Module):
    """Pure functions of one state, which the observation holds whole."""

    max_steps: eqx.AbstractVar[int]

    @abstractmethod
    def step(self, observation: Observation, action: Action, task: Task) -> Observation: ...

    @abstractmethod
    def finished(self, observation: Observation, task: Task) -> Bool[Array, ""]: ...

    @abstractmethod
    def reward(self, before: Observation, after: Observation, task: Task) -> Scalar: ...

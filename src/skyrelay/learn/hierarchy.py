"""A relay policy: a high level that sets subgoals, and a low level that acts."""

from abc import abstractmethod
from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, Int, PRNGKeyArray, PyTree

from skyrelay.learn.actors import Actor
from skyrelay.learn.distributions import Choice, Distribution
from skyrelay.learn.goals import Goal, GoalSpace, Observation, Offset, goal_in, without_goal


class HighLevel(eqx.Module):
    def prepare(self, context: PyTree, key: PRNGKeyArray | None = None) -> PyTree:
        """Digest an episode's context, once, into a briefing. Only cloning gives a key."""
        return context

    @abstractmethod
    def __call__(self, observation: Observation, goal: Goal, briefing: PyTree) -> Distribution:
        """The distribution of the next subgoal. The goal is empty if it is unknown."""


class LowLevel(eqx.Module):
    @abstractmethod
    def __call__(self, observation: Observation, offset: Offset) -> Distribution:
        """The distribution of the next action, given the offset to the subgoal."""


class Baton(NamedTuple):
    """A relay policy's carry."""

    subgoal: Goal
    age: Int[Array, ""]  # steps taken under it, or 0 if a new one is due


class RelayPolicy(Actor):
    """The high level sets a subgoal every `period` steps, and the low level alone acts."""

    high: HighLevel
    low: LowLevel
    goals: GoalSpace
    period: int

    def action(self, state: Observation, subgoal: Goal) -> Distribution:
        return self.low(state, self.goals.offset(state, subgoal))

    def prepare(self, context: PyTree) -> PyTree:
        return self.high.prepare(context)

    def begin(self, observation: Observation) -> Baton:
        return Baton(self.goals.achieved(without_goal(observation)), jnp.int32(0))

    def act(
        self,
        observation: Observation,
        carry: Baton,
        briefing: PyTree,
        choose: Choice,
        key: PRNGKeyArray,
    ) -> tuple[Array, Baton]:
        high_key, low_key = jax.random.split(key)
        state = without_goal(observation)
        subgoal = jax.lax.cond(
            carry.age == 0,
            lambda: choose(self.high(state, goal_in(observation), briefing), high_key),
            lambda: carry.subgoal,
        )
        action = choose(self.action(state, subgoal), low_key)
        return action, Baton(subgoal, (carry.age + 1) % self.period)

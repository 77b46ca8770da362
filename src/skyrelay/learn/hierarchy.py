"""A relay policy, and running it in a simulator."""

from abc import abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, PRNGKeyArray, PyTree

from skyrelay.learn.distributions import Gaussian
from skyrelay.learn.episodes import Task
from skyrelay.learn.goals import Goal, GoalSpace, Observation, Offset
from skyrelay.learn.simulator import Simulator

Choice = Callable[[Gaussian, PRNGKeyArray], Array]  # Gaussian.sample or Gaussian.mode


class HighLevel(eqx.Module):
    def prepare(self, context: PyTree, key: PRNGKeyArray | None = None) -> PyTree:
        """Digest an episode's context, once, into a briefing. Only training gives a key."""
        return context

    @abstractmethod
    def __call__(self, observation: Observation, goal: Goal, briefing: PyTree) -> Gaussian:
        """The distribution of the next subgoal."""


class LowLevel(eqx.Module):
    @abstractmethod
    def __call__(self, observation: Observation, offset: Offset) -> Gaussian:
        """The distribution of the next action, given the offset to the subgoal."""


class Legs(NamedTuple):
    """A rollout, by subgoal. Steps after the end repeat the last state."""

    subgoal: Float[Array, "leg goal"]
    before: Float[Array, "leg step observation"]
    action: Float[Array, "leg step action"]
    after: Float[Array, "leg step observation"]
    running: Bool[Array, "leg step"]

    def rewards(self, simulator: Simulator, task: Task) -> Float[Array, " leg"]:
        reward = jnp.vectorize(lambda a, b: simulator.reward(a, b, task), signature="(o),(o)->()")
        return jnp.sum(reward(self.before, self.after) * self.running, axis=-1)


class RelayPolicy(eqx.Module):
    """The high level sets a subgoal every `period` steps, and the low level alone acts."""

    high: HighLevel
    low: LowLevel
    goals: GoalSpace
    period: int

    def action(self, observation: Observation, subgoal: Goal) -> Gaussian:
        return self.low(observation, self.goals.offset(observation, subgoal))

    def roll_out(
        self,
        simulator: Simulator,
        task: Task,
        briefing: PyTree,
        legs: int,
        choose: Choice,
        key: PRNGKeyArray,
    ) -> Legs:
        """Run `legs` subgoals from the task's start."""

        def leg(observation: Observation, key: PRNGKeyArray) -> tuple[Observation, Legs]:
            keys = jax.random.split(key, self.period + 1)
            subgoal = choose(self.high(observation, task.goal, briefing), keys[0])

            def step(before: Observation, key: PRNGKeyArray) -> tuple[Observation, tuple]:
                action = choose(self.action(before, subgoal), key)
                running = ~simulator.finished(before, task)
                after = jnp.where(running, simulator.step(before, action, task), before)
                return after, (before, action, after, running)

            observation, steps = jax.lax.scan(step, observation, keys[1:])
            return observation, Legs(subgoal, *steps)

        return jax.lax.scan(leg, task.start, jax.random.split(key, legs))[1]

"""Flights to be flown, as the `Simulator` that collectors step."""

from typing import Self

import gymnasium as gym
import jax
import numpy as np
from jaxtyping import Array, Bool, Int, PRNGKeyArray, PyTree, Scalar

from skyrelay.flight.simulator import Aircraft, FlightSimulator
from skyrelay.learn.actors import Actor
from skyrelay.learn.collector import Steps
from skyrelay.learn.distributions import likeliest
from skyrelay.learn.episodes import Episodes, Task, at
from skyrelay.learn.goals import Observation
from skyrelay.learn.simulated import Simulated
from skyrelay.learn.simulator import Simulator

Sortie = tuple[Int[Array, ""], Observation]  # the task's number, and the aircraft


class Sorties(Simulator):
    """Each episode is one of the tasks, which are stacked. One with no outcome earns nothing."""

    tasks: Task
    max_steps: int

    @classmethod
    def of(cls, demos: Episodes) -> Self:
        """With time for nearly all of these flights, and half as long again."""
        tasks = Task(demos.observations[demos.first], demos.goals, demos.contexts, demos.outcomes)
        return cls(tasks=tasks, max_steps=int(1.5 * np.quantile(demos.lengths, 0.98)) + 30)

    @property
    def observation_space(self) -> gym.Space:
        sizes = {"observation": len(Aircraft._fields), "desired_goal": 4}
        return gym.spaces.Dict({x: gym.spaces.Box(-np.inf, np.inf, (n,)) for x, n in sizes.items()})

    @property
    def action_space(self) -> gym.Space:
        return gym.spaces.Box(-np.inf, np.inf, (3,))

    def reset(self, key: PRNGKeyArray) -> Sortie:
        number = jax.random.randint(key, (), 0, len(self.tasks.start))
        return number, self.tasks.start[number]

    def step(
        self, state: Sortie, action: Array, key: PRNGKeyArray
    ) -> tuple[Sortie, Scalar, Bool[Array, ""]]:
        (number, before), simulator = state, FlightSimulator(self.max_steps)
        task = at(self.tasks._replace(context=None), number)
        after = simulator.step(before, action, task)
        reward = 0 * after[0] if task.outcome is None else simulator.reward(before, after, task)
        return (number, after), reward, simulator.finished(after, task)

    def observe(self, state: Sortie) -> PyTree:
        return {"observation": state[1], "desired_goal": self.tasks.goal[state[0]]}

    def context(self, state: Sortie) -> PyTree:
        return at(self.tasks.context, state[0])

    def flown(self, policy: Actor, number: Int[Array, ""], briefing: PyTree) -> Steps:
        """One task, by the policy's likeliest actions."""
        start = number, self.tasks.start[number]
        return Simulated(self).roll_out(policy, start, briefing, likeliest, jax.random.key(0))

"""What relabelled demonstrations teach each level of a relay policy."""

from dataclasses import replace
from typing import Self

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Int, PRNGKeyArray, PyTree, Scalar

from skyrelay.learn.episodes import Episodes, Task, at
from skyrelay.learn.goals import Goal, GoalSpace
from skyrelay.learn.hierarchy import RelayPolicy
from skyrelay.learn.relabelling import Rows, relabel, relabel_to_end


class Lessons(eqx.Module):
    demos: Episodes  # their observations are states, without goals
    period: int  # the low level's window
    window: int | np.int32  # the high level's, for episodes that have no goal of their own
    rows_per_episode: int = 1

    def padded(self) -> Self:
        """In shapes that other demonstrations have too. Contexts are too large to copy for that."""
        if self.demos.contexts is not None:
            return self
        return replace(self, demos=self.demos.padded())

    def achieved(self, goals: GoalSpace, rows: Rows) -> Goal:
        return jax.vmap(goals.achieved)(at(self.demos.observations, rows))

    def task(self, goals: GoalSpace, episode: Int[Array, ""]) -> Task:
        demos = self.demos
        ended = goals.achieved(at(demos.observations, demos.last[episode]))
        goal = ended if demos.goals is None else demos.goals[episode]
        start = at(demos.observations, demos.first[episode])
        return Task(start, goal, *at((demos.contexts, demos.outcomes), episode))

    def low_likelihood(
        self, policy: RelayPolicy, episode: Int[Array, ""], key: PRNGKeyArray
    ) -> Scalar:
        """The mean log-likelihood of actions in one episode, given states soon after as goals."""
        demos = self.demos
        rows = relabel(demos, jnp.full(self.rows_per_episode, episode), self.period, 1, key)
        subgoals = self.achieved(policy.goals, rows.goal)
        said = jax.vmap(policy.action)(at(demos.observations, rows.state), subgoals)
        return jnp.mean(said.log_prob(demos.actions[rows.state]) * rows.teaches)

    def high_likelihood(
        self, policy: RelayPolicy, episode: Int[Array, ""], briefing: PyTree, key: PRNGKeyArray
    ) -> Scalar:
        """The mean log-likelihood of the states reached one period later, as subgoals."""
        demos, episodes = self.demos, jnp.full(self.rows_per_episode, episode)
        if demos.goals is None:
            rows = relabel(demos, episodes, self.window, self.period, key)
            goals = self.achieved(policy.goals, rows.goal)
        else:
            rows, goals = relabel_to_end(demos, episodes, self.period, key), demos.goals[episodes]
        states = at(demos.observations, rows.state)
        said = jax.vmap(lambda x, goal: policy.high(x, goal, briefing))(states, goals)
        return jnp.mean(said.log_prob(self.achieved(policy.goals, rows.stop)) * rows.teaches)

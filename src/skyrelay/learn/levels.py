"""Plain networks for the two levels of a relay policy, for tasks that need nothing special."""

import jax
import jax.numpy as jnp
from jaxtyping import PRNGKeyArray, PyTree

from skyrelay.learn.distributions import Gaussian
from skyrelay.learn.episodes import Episodes
from skyrelay.learn.goals import Goal, GoalSpace, Observation, Offset
from skyrelay.learn.hierarchy import HighLevel, LowLevel
from skyrelay.learn.networks import GaussianNetwork
from skyrelay.learn.relabelling import relabel


class PlainHigh(HighLevel):
    """Proposes a subgoal as a move from what has been achieved."""

    network: GaussianNetwork
    goals: GoalSpace

    def __call__(self, observation: Observation, goal: Goal, briefing: PyTree) -> Gaussian:
        move = self.network(jnp.concatenate([observation, goal]))
        return Gaussian(self.goals.achieved(observation) + move.mean, move.spread)


class PlainLow(LowLevel):
    network: GaussianNetwork

    def __call__(self, observation: Observation, offset: Offset) -> Gaussian:
        return self.network(jnp.concatenate([observation, offset]))


def plain_levels(
    demos: Episodes, goals: GoalSpace, period: int, width: int, key: PRNGKeyArray
) -> tuple[PlainHigh, PlainLow]:
    """Untrained levels of two hidden layers, scaled to the demonstrations."""
    keys = jax.random.split(key, 4)
    rows = relabel(
        demos, jax.random.randint(keys[0], (4096,), 0, len(demos)), period, period, keys[1]
    )
    achieved = jax.vmap(goals.achieved)(demos.observations)
    states, stops = demos.observations[rows.state], achieved[rows.stop]
    anywhere = achieved[jnp.linspace(0, len(achieved) - 1, len(states)).astype(int)]
    anywhere = anywhere.at[::2].set(achieved[demos.last[jnp.arange(len(states) // 2) % len(demos)]])
    offsets = jax.vmap(goals.offset)(states, stops)
    high = GaussianNetwork(
        jnp.hstack([states, anywhere]), stops - achieved[rows.state], width, keys[2]
    )
    low = GaussianNetwork(jnp.hstack([states, offsets]), demos.actions[rows.state], width, keys[3])
    return PlainHigh(high, goals), PlainLow(low)

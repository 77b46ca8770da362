"""Plain networks for the two levels of a relay policy, for tasks that need nothing special."""

from typing import Self

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray, PyTree

from skyrelay.learn.actors import Reflex
from skyrelay.learn.distributions import Categorical, Distribution, Gaussian, Mixture, positive
from skyrelay.learn.encoding import Moments
from skyrelay.learn.episodes import SCALING_ROWS, Episodes, at
from skyrelay.learn.goals import Goal, GoalSpace, Observation, Offset
from skyrelay.learn.hierarchy import HighLevel, LowLevel
from skyrelay.learn.networks import Network, scaled_to
from skyrelay.learn.relabelling import relabel
from skyrelay.learn.spaces import Part, Spaces


class PlainHigh(HighLevel):
    """Proposes a subgoal as one of a few moves from what has been achieved."""

    network: Network
    log_spread: Float[Array, "mode goal"]
    moves: Moments
    goals: GoalSpace

    @classmethod
    @eqx.filter_jit
    def untrained(
        cls,
        demos: Episodes,
        layout: PyTree,
        goals: GoalSpace,
        period: int,
        modes: int,
        octaves: int,
        hidden: tuple[int, ...],
        key: PRNGKeyArray,
    ) -> Self:
        """Scaled to the demonstrations."""
        keys = jax.random.split(key, 3)
        states, stops = _legs(demos, goals, period, keys[0])
        wanted = (
            stops
            if demos.goals is None
            else jnp.resize(demos.goals, (len(stops), demos.goals.shape[1]))
        )
        size, inputs = stops.shape[1], (layout, Part(wanted.shape[1:]))
        network = Network.untrained(inputs, hidden, modes * (1 + size), keys[1], octaves=octaves)
        # The modes start apart, or they would all learn the same.
        apart = jax.random.normal(keys[2], (modes, 1 + size)).at[:, 0].set(0).ravel() / 2
        network = eqx.tree_at(lambda net: net.layers[-1].bias, network, apart)
        moves = Moments.empty(size).seen(stops - jax.vmap(goals.achieved)(states))
        return cls(
            scaled_to(network, (states, wanted)), jnp.full((modes, size), -0.5), moves, goals
        )

    def __call__(self, observation: Observation, goal: Goal, briefing: PyTree) -> Mixture:
        said = self.network((observation, goal)).reshape(len(self.log_spread), -1)
        moves = jax.lax.stop_gradient(self.moves)
        centres = self.goals.achieved(observation) + moves.mean + moves.spread * said[:, 1:]
        spreads = moves.spread * positive(self.log_spread, 0.05)
        return Mixture(Categorical(said[:, 0]), Gaussian(centres, spreads))


class PlainLow(LowLevel):
    reflex: Reflex

    @classmethod
    @eqx.filter_jit
    def untrained(
        cls,
        demos: Episodes,
        spaces: Spaces,
        goals: GoalSpace,
        period: int,
        hidden: tuple[int, ...],
        key: PRNGKeyArray,
    ) -> Self:
        """Scaled to the demonstrations."""
        rows_key, network_key = jax.random.split(key)
        states, stops = _legs(demos, goals, period, rows_key)
        offsets = jax.vmap(goals.offset)(states, stops)
        inputs = spaces.layout, Part(offsets.shape[1:])
        reflex = Reflex.untrained(inputs, spaces.actions, hidden, network_key)
        return cls(scaled_to(reflex, (states, offsets)))

    def __call__(self, observation: Observation, offset: Offset) -> Distribution:
        return self.reflex((observation, offset))


def _legs(
    demos: Episodes, goals: GoalSpace, period: int, key: PRNGKeyArray
) -> tuple[Observation, Goal]:
    """Some states, and what each went on to achieve within a period."""
    episode_key, row_key = jax.random.split(key)
    episodes = demos.draw_episodes(SCALING_ROWS, episode_key)
    rows = relabel(demos, episodes, period, period, row_key)
    stops = jax.vmap(goals.achieved)(at(demos.observations, rows.stop))
    return at(demos.observations, rows.state), stops

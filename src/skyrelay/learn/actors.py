"""What chooses actions. Actors see observations as they are, and give actions in code."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, Self

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, PRNGKeyArray, PyTree, Scalar

from skyrelay.learn.compiling import AT_ONCE, bound, compiled
from skyrelay.learn.distributions import Categorical, Choice, Gaussian, Squashed, positive
from skyrelay.learn.networks import Dense, Network, scaled_to
from skyrelay.learn.spaces import Actions, Choices, Spaces

APART = np.array([1, 0], np.uint32)  # what one row adds to the seeds of the row before
UNSEEN_HANDICAP = 2.0  # in logits, below the mean of the others


class Actor(eqx.Module):
    def prepare(self, context: PyTree) -> PyTree:
        """Digest what is told at the start of an episode into a briefing."""
        return context

    def begin(self, observation: PyTree) -> PyTree:
        """The carry: what is remembered from step to step."""
        return None

    @abstractmethod
    def act(
        self,
        observation: PyTree,
        carry: PyTree,
        briefing: PyTree,
        choose: Choice,
        key: PRNGKeyArray,
    ) -> tuple[Array, PyTree]:
        """An action, and the next carry."""


class Reflex(Actor):
    """One network from the observation to the action, with no memory."""

    network: Network
    log_spread: Float[Array, " action"] | None  # None for discrete actions
    least_spread: float = 0.05
    # How much the state moves the spread. In cloning, it would excuse hard decisions as noise.
    spread_gain: float = 0.0

    @classmethod
    def untrained(
        cls,
        layout: PyTree,
        actions: Actions,
        hidden: tuple[int, ...],
        key: PRNGKeyArray,
        octaves: int = 0,
    ) -> Self:
        if isinstance(actions, Choices):
            return cls(Network.untrained(layout, hidden, actions.size, key, octaves=octaves), None)
        network = Network.untrained(layout, hidden, 2 * actions.size, key, octaves=octaves)
        return cls(network, jnp.full(actions.size, -0.3, jnp.float32))

    def __call__(self, observation: PyTree) -> Any:
        """A `Categorical` or a `Squashed`, as the actions are."""
        said = self.network(observation)
        if self.log_spread is None:
            return Categorical(said)
        mean, change = said.reshape(2, -1)
        raw = self.log_spread + self.spread_gain * change
        return Squashed(Gaussian(mean, positive(raw, self.least_spread)))

    def act(
        self, observation: PyTree, carry: None, briefing: None, choose: Choice, key: PRNGKeyArray
    ) -> tuple[Array, None]:
        return choose(self(observation), key), None

    def softened(self, factor: Scalar) -> Self:
        """With the same likeliest actions, but less sure of them by this factor."""
        if self.log_spread is not None:
            return replace(self, log_spread=self.log_spread + jnp.log(factor))
        last = jax.tree.map(lambda x: x / factor, self.network.layers[-1])
        return eqx.tree_at(lambda x: x.network.layers[-1], self, last)

    def exploring(self, spread: float) -> Self:
        """With the same likeliest actions, and at least this spread around them for now."""
        if self.log_spread is None:
            return self
        return replace(self, log_spread=jnp.maximum(self.log_spread, jnp.log(spread)))


@compiled(AT_ONCE)
def new_reflex(
    spaces: Spaces, hidden: tuple[int, ...], seed: np.uint32, usual: PyTree, octaves: int = 0
) -> Reflex:
    """Untrained, and scaled to the `usual` observations unless they are None."""
    actor = Reflex.untrained(spaces.layout, spaces.actions, hidden, jax.random.key(seed), octaves)
    return actor if usual is None else scaled_to(actor, usual)


def widened(actor: Actor, old: Choices, new: Choices) -> Actor:
    """With more choices. The new ones are unlikely, and never the likeliest."""
    kept = slice(old.among.start - new.among.start, old.among.stop - new.among.start)

    def padded(outputs: Array, handicap: float) -> Array:
        unlikely = jnp.repeat(outputs.mean(axis=-1, keepdims=True) - handicap, new.size, axis=-1)
        return unlikely.at[..., kept].set(outputs)

    def widen(node: Any) -> Any:
        if not isinstance(node, Reflex):
            return node
        last = node.network.layers[-1]
        wider = Dense(padded(last.weight, 0), padded(last.bias, UNSEEN_HANDICAP))
        return eqx.tree_at(lambda x: x.network.layers[-1], node, wider)

    return jax.tree.map(widen, actor, is_leaf=lambda node: isinstance(node, Reflex))


def stepper(actor: Actor, actions: Actions, choose: Choice) -> Callable[..., Any]:
    """A quick call for Python loops, from stacked observations to (codes, actions, carries).

    It also takes the carries or None, which episodes have just begun, and two 32-bit seeds.
    """
    return bound(_step, (actor, actions, choose))


def _step(
    model: tuple[Actor, Actions, Choice],
    observations: PyTree,
    carries: PyTree,
    begun: Array,
    seeds: Array,
) -> tuple[Array, Array, PyTree]:
    actor, actions, choose = model

    def one(observation: PyTree, carry: PyTree, begun: Array, key: PRNGKeyArray) -> Any:
        carry = restarted(actor, observation, carry, begun)
        code, carry = actor.act(observation, carry, None, choose, key)
        return code, actions.decode(code), carry

    # Keys that differ at all give independent draws, and a split takes as long as the network.
    keys = jax.random.wrap_key_data(
        seeds + jnp.arange(len(begun), dtype=jnp.uint32)[:, None] * APART
    )
    return jax.vmap(one)(observations, carries, begun, keys)


def restarted(actor: Actor, observation: PyTree, carry: PyTree, begun: Array) -> PyTree:
    """The carry, or a new one if there is none or the episode has just begun."""
    new = actor.begin(observation)
    return new if carry is None else jax.tree.map(partial(jnp.where, begun), new, carry)

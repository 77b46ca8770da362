"""An action-value function for discrete actions, which is also the policy that follows it."""

from dataclasses import replace
from typing import Self

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray, PyTree, Scalar

from skyrelay.learn.actors import Actor, Reflex
from skyrelay.learn.distributions import Categorical, Choice
from skyrelay.learn.networks import Dense, stack


class QActor(Actor):
    """Dueling streams (Wang et al. 2016) that part before the last hidden layer."""

    advantage: Reflex
    value: tuple[Dense, ...]  # none: the one stream gives the action values
    temperature: Scalar  # 0: greedy
    exploration: Scalar  # the chance of a random action

    @classmethod
    def around(cls, advantage: Reflex, dueling: bool, key: PRNGKeyArray) -> Self:
        sizes = [len(layer.weight) for layer in advantage.network.layers[-2:]]
        value = stack((*sizes, 1), jax.random.split(key, len(sizes))) if dueling else ()
        return cls(advantage, value, jnp.zeros(()), jnp.zeros(()))

    def __call__(self, observation: PyTree) -> Float[Array, " action"]:
        network = self.advantage.network
        shared = network.encoder(observation)
        for layer in network.layers[:-2]:
            shared = network.activated(layer(shared))
        lead = network.through(network.layers[-2:], shared)
        return network.through(self.value, shared) + lead - lead.mean() if self.value else lead

    def act(
        self, observation: PyTree, carry: None, briefing: None, choose: Choice, key: PRNGKeyArray
    ) -> tuple[Array, None]:
        lead = self.advantage.network(observation)
        chances = jax.nn.softmax((lead - lead.max()) / jnp.maximum(self.temperature, 1e-20))
        mixed = (1 - self.exploration) * chances + self.exploration / len(lead)
        # The likeliest action is the greedy one, even while all are random.
        return choose(Categorical(jnp.log(mixed) + 1e-5 * chances), key), None

    def behaving(self, temperature: Scalar | float, exploration: Scalar | float) -> Self:
        return replace(
            self, temperature=jnp.float32(temperature), exploration=jnp.float32(exploration)
        )

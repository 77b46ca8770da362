"""The network behind every plain policy and critic."""

from dataclasses import replace
from itertools import pairwise
from typing import Self

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray, PyTree

from skyrelay.learn.encoding import Encoder, Used

NARROW = 8  # a processor takes at least this many numbers at once


class Dense(eqx.Module):
    weight: Float[Array, "input output"]
    bias: Float[Array, " output"]

    def __call__(self, values: Float[Array, " input"]) -> Float[Array, " output"]:
        inputs, outputs = self.weight.shape
        if outputs < NARROW <= inputs:
            # In a batch, XLA is quicker at a few products with a vector than at one narrow matrix.
            return jnp.stack([values @ column for column in self.weight.T], -1) + self.bias
        return values @ self.weight + self.bias


class Network(eqx.Module):
    """An encoder and hidden layers of ReLU units. Its outputs start near zero."""

    encoder: Encoder
    layers: tuple[Dense, ...]
    normalised: bool  # layer normalisation keeps a critic from running away where it has no data

    @classmethod
    @eqx.filter_jit
    def untrained(
        cls,
        layout: PyTree,
        hidden: tuple[int, ...],
        outputs: int,
        key: PRNGKeyArray,
        *,
        extra: int = 0,
        octaves: int = 0,
        normalised: bool = False,
    ) -> Self:
        """`extra` more inputs go past the encoder."""
        keys = jax.random.split(key, len(hidden) + 2)
        encoder = Encoder.untrained(layout, octaves, keys[0])
        return cls(encoder, stack((encoder.size + extra, *hidden, outputs), keys[1:]), normalised)

    def __call__(self, observation: PyTree, *extra: Array) -> Float[Array, " output"]:
        return self.through(self.layers, jnp.concatenate([self.encoder(observation), *extra]))

    def through(self, layers: tuple[Dense, ...], values: Array) -> Array:
        for layer in layers[:-1]:
            values = self.activated(layer(values))
        return layers[-1](values)

    def activated(self, values: Array) -> Array:
        return jax.nn.relu(jax.nn.standardize(values) if self.normalised else values)


def stack(sizes: tuple[int, ...], keys: PRNGKeyArray) -> tuple[Dense, ...]:
    """Untrained layers from each size to the next, with a key for each."""
    layers = []
    for number, (inputs, units) in enumerate(pairwise(sizes)):
        gain = 1.0 if number < len(keys) - 1 else 0.03
        drawn = jax.random.uniform(keys[number], (inputs + 1, units), minval=-gain, maxval=gain)
        layers.append(Dense(drawn[1:] * (2 / inputs) ** 0.5, drawn[0] / inputs**0.5))
    return tuple(layers)


@eqx.filter_jit
def scaled_to[Model](model: Model, observations: PyTree, used: Used = None) -> Model:
    """The model, with these observations counted into the scaling of each of its networks."""

    def update(node: object) -> object:
        if isinstance(node, Network):
            return replace(node, encoder=node.encoder.seen(observations, used))
        return node

    return jax.tree.map(update, model, is_leaf=lambda node: isinstance(node, Network))

"""Building blocks of the flight policy's networks."""

from typing import Self

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float, PRNGKeyArray


class Scaler(eqx.Module):
    """Z-scores, saved with the network. Values are held within the range seen in training."""

    mean: Float[Array, " feature"]
    spread: Float[Array, " feature"]
    least: Float[Array, " feature"]
    most: Float[Array, " feature"]

    @classmethod
    def of(cls, samples: Float[ArrayLike, "sample feature"]) -> Self:
        values = np.asarray(samples, dtype=np.float64)
        spread = values.std(axis=0)
        facts = (
            values.mean(axis=0),
            np.where(spread > 1e-6, spread, 1),
            values.min(0),
            values.max(0),
        )
        return cls(*(jnp.asarray(fact.astype(np.float32)) for fact in facts))

    def __call__(self, values: Float[Array, "*batch feature"]) -> Float[Array, "*batch feature"]:
        fixed = jax.lax.stop_gradient(self)
        return (jnp.clip(values, fixed.least, fixed.most) - fixed.mean) / fixed.spread


def perceptron(inputs: int, outputs: int, width: int, depth: int, key: PRNGKeyArray) -> eqx.nn.MLP:
    """A network of `depth` hidden layers whose outputs start near zero."""
    network = eqx.nn.MLP(inputs, outputs, width, depth, activation=jax.nn.silu, key=key)
    return eqx.tree_at(
        lambda net: (net.layers[-1].weight, net.layers[-1].bias),
        network,
        replace_fn=lambda x: x / 10,
    )

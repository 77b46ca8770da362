"""What a policy's network returns."""

from typing import NamedTuple, Self

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray, Scalar


class Gaussian(NamedTuple):
    """Independent normal variables."""

    mean: Float[Array, " value"]
    spread: Float[Array, " value"]

    def sample(self, key: PRNGKeyArray) -> Float[Array, " value"]:
        return self.mean + self.spread * jax.random.normal(key, self.mean.shape)

    def mode(self, key: PRNGKeyArray | None = None) -> Float[Array, " value"]:
        """The likeliest value. It takes a key so that it can stand in for `sample`."""
        return self.mean

    def log_prob(self, value: Float[Array, " value"]) -> Scalar:
        z = (value - self.mean) / self.spread
        return -jnp.sum(z**2 / 2 + jnp.log(self.spread) + jnp.log(2 * jnp.pi) / 2)

    def kl(self, other: Self) -> Scalar:
        """The divergence KL(self || other)."""
        ratio, z = self.spread / other.spread, (self.mean - other.mean) / other.spread
        return jnp.sum((ratio**2 + z**2 - 1) / 2 - jnp.log(ratio))


def positive(raw: Array, least: float) -> Array:
    """A spread from a network's output.

    Without a floor, cloning collapses it, and the first natural-gradient step is NaN.
    """
    return least + jnp.exp(jnp.minimum(raw, 5))

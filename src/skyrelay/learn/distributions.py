"""What a policy's network returns. Every method also takes a stack of distributions."""

from collections.abc import Callable
from typing import NamedTuple, Self

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int, PRNGKeyArray

Values = Float[Array, "*batch value"]
Each = Float[Array, "*batch"]
EDGE = 1 - 1e-6  # the last float32 whose arctanh is well behaved


class Gaussian(NamedTuple):
    """Independent normal variables."""

    mean: Values
    spread: Values

    def sample(self, key: PRNGKeyArray) -> Values:
        return self.mean + self.spread * jax.random.normal(key, self.mean.shape)

    def mode(self) -> Values:
        return self.mean

    def log_prob(self, value: Values) -> Each:
        z = (value - self.mean) / self.spread
        return -jnp.sum(z**2 / 2 + jnp.log(self.spread) + jnp.log(2 * jnp.pi) / 2, axis=-1)

    def kl(self, other: Self) -> Each:
        """The divergence KL(self || other)."""
        ratio, z = self.spread / other.spread, (self.mean - other.mean) / other.spread
        return jnp.sum((ratio**2 + z**2 - 1) / 2 - jnp.log(ratio), axis=-1)


class Squashed(NamedTuple):
    """The tanh of normal variables (Haarnoja et al. 2018, appendix C)."""

    inner: Gaussian

    def sample(self, key: PRNGKeyArray) -> Values:
        return jnp.tanh(self.inner.sample(key))

    def sample_with_log_prob(self, key: PRNGKeyArray) -> tuple[Values, Each]:
        """Exact even where tanh has saturated, which `log_prob` cannot undo."""
        raw = self.inner.sample(key)
        return jnp.tanh(raw), self._log_prob_of_raw(raw)

    def mode(self) -> Values:
        return jnp.tanh(self.inner.mean)

    def log_prob(self, value: Values) -> Each:
        return self._log_prob_of_raw(jnp.arctanh(jnp.clip(value, -EDGE, EDGE)))

    def kl(self, other: Self) -> Each:
        return self.inner.kl(other.inner)

    def _log_prob_of_raw(self, raw: Values) -> Each:
        log_slope = 2 * (jnp.log(2) - raw - jax.nn.softplus(-2 * raw))
        return self.inner.log_prob(raw) - log_slope.sum(axis=-1)


class Categorical(NamedTuple):
    """One of several choices."""

    logits: Float[Array, "*batch choice"]

    def sample(self, key: PRNGKeyArray) -> Int[Array, "*batch"]:
        return jax.random.categorical(key, self.logits)

    def mode(self) -> Int[Array, "*batch"]:
        return self.logits.argmax(axis=-1)

    def log_prob(self, value: Int[Array, "*batch"]) -> Each:
        chosen = jax.nn.one_hot(value, self.logits.shape[-1])
        return jnp.sum(jax.nn.log_softmax(self.logits) * chosen, axis=-1)

    def kl(self, other: Self) -> Each:
        own, others = jax.nn.log_softmax(self.logits), jax.nn.log_softmax(other.logits)
        return jnp.sum(jnp.exp(own) * (own - others), axis=-1)


class Mixture(NamedTuple):
    """One of several Gaussians. Where demonstrations fork, a single one aims between the ways."""

    which: Categorical
    parts: Gaussian  # stacked along the axis before the last

    def sample(self, key: PRNGKeyArray) -> Values:
        which_key, part_key = jax.random.split(key)
        return _pick(self.parts.sample(part_key), self.which.sample(which_key))

    def mode(self) -> Values:
        """The centre of the part at which the mixture is densest."""
        centres = jnp.moveaxis(self.parts.mean, -2, 0)
        return _pick(self.parts.mean, jax.vmap(self.log_prob)(centres).argmax(axis=0))

    def log_prob(self, value: Values) -> Each:
        each = jax.nn.log_softmax(self.which.logits) + self.parts.log_prob(value[..., None, :])
        return jax.nn.logsumexp(each, axis=-1)

    def kl(self, other: Self) -> Each:
        """Of the part and the value together: an upper bound, as the value's has no closed form."""
        within = jax.nn.softmax(self.which.logits) * self.parts.kl(other.parts)
        return self.which.kl(other.which) + within.sum(axis=-1)


Distribution = Gaussian | Squashed | Categorical | Mixture
Choice = Callable[[Distribution, PRNGKeyArray], Array]


def sampled(distribution: Distribution, key: PRNGKeyArray) -> Array:
    return distribution.sample(key)


def likeliest(distribution: Distribution, key: PRNGKeyArray) -> Array:
    return distribution.mode()


def positive(raw: Array, least: float) -> Array:
    """A spread from a network's output.

    Without a floor, cloning collapses it, and the first natural-gradient step is NaN.
    """
    return least + jnp.exp(jnp.minimum(raw, 5))


def _pick(values: Float[Array, "*batch part value"], part: Int[Array, "*batch"]) -> Values:
    return jnp.take_along_axis(values, part[..., None, None], axis=-2)[..., 0, :]

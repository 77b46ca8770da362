"""From an observation of any layout to one vector of about unit size."""

from dataclasses import replace
from math import prod
from typing import Self

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, PRNGKeyArray, PyTree, Scalar

from skyrelay.learn.spaces import Part, parts_of

Used = Bool[Array, " row"] | None  # None: every row
LARGEST_Z = 10.0
SMALLEST_MAP = 6  # an image is halved until a side is no longer than this


class Moments(eqx.Module):
    """The running mean and variance of each feature. No gradient reaches them."""

    count: Scalar
    mean: Float[Array, " feature"]
    variance: Float[Array, " feature"]

    @classmethod
    def empty(cls, size: int) -> Self:
        return cls(jnp.zeros(()), jnp.zeros(size), jnp.zeros(size))

    def seen(self, rows: Float[Array, "row ... feature"], used: Used = None) -> Self:
        """With the used rows counted in (Chan, Golub and LeVeque's pairwise update)."""
        used = jnp.ones(len(rows), bool) if used is None else used
        values = rows.reshape(len(rows), -1, rows.shape[-1])
        count = self.count + used.sum()
        share, where = used.sum() / jnp.maximum(count, 1), used[:, None, None]
        mean = jnp.nan_to_num(values.mean(axis=(0, 1), where=where))
        variance = jnp.nan_to_num(values.var(axis=(0, 1), where=where))
        shift = mean - self.mean
        pooled = (1 - share) * (self.variance + share * shift**2) + share * variance
        return replace(self, count=count, mean=self.mean + share * shift, variance=pooled)

    @property
    def spread(self) -> Float[Array, " feature"]:
        """The standard deviation; 1 for a feature that has varied by rounding alone."""
        spread = jnp.sqrt(self.variance)
        return jnp.where(spread > 1e-5 * jnp.abs(self.mean) + 1e-12, spread, 1)

    @property
    def size(self) -> Float[Array, " feature"]:
        """The root mean square."""
        return jnp.sqrt(self.variance + self.mean**2)

    def z_scores(self, values: Array) -> Array:
        """Zeros until something has been seen, so that a new policy starts out at random."""
        fixed = jax.lax.stop_gradient(self)
        scores = (values - fixed.mean) * ((fixed.count > 0) / fixed.spread)
        return jnp.clip(scores, -LARGEST_Z, LARGEST_Z)


class Convolution(eqx.Module):
    """Its kernel is twice as wide as its stride."""

    weight: Float[Array, "height width input output"]
    bias: Float[Array, " output"]

    def __call__(self, image: Float[Array, "height width input"]) -> Array:
        # As one matrix product, which trains many times faster on a processor than XLA's own.
        stride = len(self.weight) // 2
        padding = [(stride // 2, stride // 2 + -side % stride) for side in image.shape[:2]]
        image = jnp.pad(image, (*padding, (0, 0)))
        blocks = image.reshape(len(image) // stride, stride, -1, stride, image.shape[-1]).swapaxes(
            1, 2
        )
        rows = jnp.concatenate([blocks[:-1], blocks[1:]], axis=2)
        patches = jnp.concatenate([rows[:, :-1], rows[:, 1:]], axis=3)
        return jax.nn.relu(
            jax.lax.collapse(patches, 2) @ jax.lax.collapse(self.weight, 0, 3) + self.bias
        )


class Sense(eqx.Module):
    """Reads one part: categories as one-hot, numbers as z-scores, images through convolutions."""

    part: Part
    moments: Moments
    convolutions: tuple[Convolution, ...]
    # Of sine waves beside each number, with which a network can tell close places apart.
    octaves: int

    @classmethod
    def untrained(cls, part: Part, octaves: int, key: PRNGKeyArray) -> Self:
        *sides, inputs = jax.eval_shape(
            lambda: _arranged(part, jnp.zeros(part.shape, part.dtype))
        ).shape
        moments, side = Moments.empty(inputs), min(sides, default=0)
        layers: list[Convolution] = []
        while side > SMALLEST_MAP:
            stride, outputs = 4 if side >= 48 else 2, 32 if layers else 16
            shape = 2 * stride, 2 * stride, inputs, outputs
            weight = (
                jax.random.normal(jax.random.fold_in(key, side), shape) / prod(shape[:3]) ** 0.5
            )
            layers.append(Convolution(weight, jnp.zeros(outputs)))
            side, inputs = -(-side // stride), outputs
        return cls(part, moments, tuple(layers), 0 if sides or part.choices else octaves)

    def __call__(self, value: Array) -> Float[Array, " feature"]:
        features = _arranged(self.part, value)
        if not self.part.choices:
            features = self.moments.z_scores(features)
        for convolve in self.convolutions:
            features = convolve(features)
        phases = jnp.outer(2.0 ** np.arange(1, self.octaves + 1), features)
        return jnp.concatenate([x.ravel() for x in (features, jnp.sin(phases), jnp.cos(phases))])

    def seen(self, rows: Array, used: Used) -> Self:
        arranged = jax.vmap(lambda value: _arranged(self.part, value))(rows)
        return replace(self, moments=self.moments.seen(arranged, used))


def _arranged(part: Part, value: Array) -> Array:
    """A flat vector of floats, or an image with its channels last."""
    if part.choices:
        return jax.nn.one_hot(value - part.choices.start, len(part.choices)).ravel()
    value = jnp.asarray(value, jnp.float32)
    if not part.is_image:
        return value.ravel()
    image = jnp.atleast_3d(value)
    return jnp.moveaxis(image, 0, -1) if image.shape[0] < min(image.shape[1:]) else image


class Encoder(eqx.Module):
    senses: tuple[Sense, ...]

    @classmethod
    def untrained(cls, layout: PyTree, octaves: int, key: PRNGKeyArray) -> Self:
        parts = [part for part in parts_of(layout) if prod(part.shape)]
        keys = jax.random.split(key, len(parts))
        return cls(tuple(Sense.untrained(part, octaves, keys[n]) for n, part in enumerate(parts)))

    @property
    def size(self) -> int:
        blank = [jax.ShapeDtypeStruct(each.part.shape, each.part.dtype) for each in self.senses]
        return eqx.filter_eval_shape(self, blank).size

    def __call__(self, observation: PyTree) -> Float[Array, " feature"]:
        return jnp.concatenate([sense(value) for sense, value in self._paired(observation)])

    def seen(self, rows: PyTree, used: Used) -> Self:
        return replace(self, senses=tuple(sense.seen(x, used) for sense, x in self._paired(rows)))

    def _paired(self, observation: PyTree) -> list[tuple[Sense, Array]]:
        values = [value for value in jax.tree.leaves(observation) if value.size]
        return list(zip(self.senses, values, strict=True))

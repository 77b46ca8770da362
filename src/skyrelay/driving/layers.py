"""Layers for maps of cells, written as matrix products, which a processor trains fastest."""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from skyrelay.learn.networks import Dense

Cells = Float[Array, "row column feature"]


def dense(inputs: int, outputs: int, random: np.random.Generator, gain: float = 1.0) -> Dense:
    """An untrained layer. It acts on the last axis, so on a map it is a 1 by 1 convolution."""
    weight = gain * (3 / inputs) ** 0.5 * random.uniform(-1, 1, (inputs, outputs))
    return Dense(*jax.device_put([x.astype(np.float32) for x in (weight, np.zeros(outputs))]))


def neighbourhoods(cells: Cells) -> Cells:
    """Each cell with the eight around it. A `Dense` of this is a 3 by 3 convolution."""
    padded = jnp.pad(cells, ((1, 1), (1, 1), (0, 0)))
    across = jnp.concatenate([padded[:, :-2], padded[:, 1:-1], padded[:, 2:]], axis=2)
    return jnp.concatenate([across[:-2], across[1:-1], across[2:]], axis=2)


def folded(pictures: Float[Array, "picture row column"], side: int) -> Cells:
    """Space to depth: each square of pixels becomes one cell's features."""
    count, rows, columns = pictures.shape
    squares = pictures.reshape(count, rows // side, side, columns // side, side)
    return jax.lax.collapse(squares.transpose(1, 3, 0, 2, 4), 2)


def unfolded(cells: Cells, side: int) -> Float[Array, "picture row column"]:
    rows, columns, _ = cells.shape
    squares = cells.reshape(rows, columns, -1, side, side).transpose(2, 0, 3, 1, 4)
    return squares.reshape(-1, rows * side, columns * side)


def halved(cells: Cells) -> Cells:
    """Each square of four cells as one."""
    rows, columns, features = cells.shape
    return jax.lax.collapse(
        cells.reshape(rows // 2, 2, columns // 2, 2, features).swapaxes(1, 2), 2
    )


def doubled(cells: Cells) -> Cells:
    rows, columns, _ = cells.shape
    return cells.reshape(rows, columns, 2, 2, -1).swapaxes(1, 2).reshape(2 * rows, 2 * columns, -1)


def normalised(values: Array) -> Array:
    return values * jax.lax.rsqrt(jnp.mean(values**2, axis=-1, keepdims=True) + 1e-5)

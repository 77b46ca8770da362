"""A few usual lengths for arrays, so that data of a new length seldom needs a new compilation."""

import jax
import numpy as np

SHORTEST = 64


def roomy(length: int) -> int:
    """The next power of two, or one and a half times the last."""
    step = max(2 ** (int(length).bit_length() - 2), SHORTEST)
    return length + -length % step


def padded[Rows](rows: Rows) -> Rows:
    """Each array at a roomy length, with zeros after its rows."""

    def longer(array: np.ndarray) -> np.ndarray:
        extra = np.zeros((roomy(len(array)) - len(array), *array.shape[1:]), array.dtype)
        return np.concatenate([array, extra])

    return jax.device_put(jax.tree.map(longer, rows))

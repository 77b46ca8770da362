"""A network's numbers as named arrays, for safetensors. Its structure comes from the code."""

from collections.abc import Mapping
from typing import TypeVar

import equinox as eqx
import jax
import numpy as np
from jaxtyping import PyTree

Model = TypeVar("Model")


def arrays_of(model: PyTree) -> dict[str, np.ndarray]:
    leaves = jax.tree.leaves_with_path(eqx.filter(model, eqx.is_array))
    return {jax.tree_util.keystr(path): np.asarray(leaf) for path, leaf in leaves}


def with_arrays(blank: Model, arrays: Mapping[str, np.ndarray]) -> Model:
    """Fill a model, or its `eqx.filter_eval_shape`. Raises ValueError if the arrays do not fit."""

    def fill(path: tuple, leaf: object) -> object:
        if not isinstance(leaf, jax.Array | jax.ShapeDtypeStruct):
            return leaf
        name = jax.tree_util.keystr(path)
        if name not in arrays or (arrays[name].shape, arrays[name].dtype) != (
            leaf.shape,
            leaf.dtype,
        ):
            raise ValueError(f"no array of shape {leaf.shape} for {name}")
        return jax.device_put(arrays[name])

    return jax.tree.map_with_path(fill, blank)

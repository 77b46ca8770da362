"""Data parallelism: every device holds the model and the data, and takes a share of each batch.

The devices are all that JAX knows of, which after `jax.distributed.initialize` are those of every
process. With only one, these functions change nothing.
"""

import equinox as eqx
import jax
import numpy as np
from jax.experimental.multihost_utils import process_allgather
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from skyrelay.learn.saving import arrays_of, digest
from skyrelay.problems import InputError


def is_first_process() -> bool:
    return jax.process_index() == 0


def on_every_device[Tree](tree: Tree) -> Tree:
    """All processes must call this together, and with equal arrays."""
    if jax.device_count() == 1:
        return tree
    whole = _sharding()
    new, placed = eqx.partition(
        tree, lambda x: eqx.is_array(x) and getattr(x, "sharding", None) != whole
    )
    if jax.process_count() > 1:
        _check_agreed(new)
    copies = jax.tree.map(
        lambda x: jax.make_array_from_process_local_data(whole, np.asarray(x), x.shape), new
    )
    return eqx.combine(copies, placed)


def on_one_device[Tree](tree: Tree) -> Tree:
    """The inverse of `on_every_device`: each process gets its own copy."""
    if jax.device_count() == 1:
        return tree
    arrays, rest = eqx.partition(tree, eqx.is_array)
    return eqx.combine(jax.device_put(jax.device_get(arrays)), rest)


def shared_out[Tree](batch: Tree) -> Tree:
    """In compiled code: XLA splits all that follows from these rows, and adds up the gradients."""
    if jax.device_count() == 1:
        return batch
    return jax.lax.with_sharding_constraint(batch, _sharding("batch"))


def _sharding(*split: str) -> NamedSharding:
    return NamedSharding(Mesh(jax.devices(), ("batch",)), PartitionSpec(*split))


def _check_agreed(tree: object) -> None:
    digests = process_allgather(np.frombuffer(digest(arrays_of(tree)).encode(), np.uint8))
    if (digests != digests[0]).any():
        raise InputError(
            "The processes differ in what they train on. Give each the same demonstrations, "
            "settings and seed, and no folder or one that all of them can read."
        )

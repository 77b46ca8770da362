"""Prioritised replay (Schaul et al. 2016): drawing rows in proportion to their priorities."""

from typing import Self

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int, PRNGKeyArray

BRANCHES = 16


class Priorities(eqx.Module):
    """A tree of sums, so that neither a draw nor a change has to visit every row."""

    levels: tuple[Float[Array, "node branch"], ...]  # from the rows up to the root

    @classmethod
    def of(cls, priorities: Float[Array, " row"]) -> Self:
        levels: list[Array] = []
        while not levels or len(priorities) > 1:
            padded = jnp.pad(priorities, (0, -len(priorities) % BRANCHES))
            levels.append(padded.reshape(-1, BRANCHES))
            priorities = levels[-1].sum(axis=1)
        return cls(tuple(levels))

    def draw(self, size: int, key: PRNGKeyArray) -> Int[Array, " size"]:
        node = jnp.zeros(size, jnp.int32)
        shares = jax.random.uniform(key, (len(self.levels), size, 1))
        for level, share in zip(reversed(self.levels), shares, strict=True):
            sums = jnp.cumsum(level[node], axis=1)
            node = BRANCHES * node + jnp.sum(sums <= share * sums[:, -1:], axis=1)
        return node

    def corrections(self, rows: Int[Array, " size"], strength: float) -> Float[Array, " size"]:
        """Importance weights, of which the largest is 1. At strength 1 they undo the bias."""
        priorities = self.levels[0][jnp.divmod(rows, BRANCHES)]
        return (priorities.min() / priorities) ** strength

    def changed(self, rows: Int[Array, " size"], priorities: Float[Array, " size"]) -> Self:
        """Sums are taken afresh, so rounding cannot build up."""
        levels = []
        for level in self.levels:
            rows, branch = jnp.divmod(rows, BRANCHES)
            levels.append(level.at[rows, branch].set(priorities, mode="drop"))
            priorities = levels[-1].at[rows].get(mode="fill", fill_value=0).sum(axis=1)
        return type(self)(tuple(levels))

"""A mixed policy: one of several actors is drawn for each episode."""

from collections.abc import Sequence
from typing import Self

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int, PRNGKeyArray, PyTree

from skyrelay.learn.actors import Actor
from skyrelay.learn.distributions import Choice
from skyrelay.learn.episodes import at

UNDRAWN = -1


class Mixed(Actor):
    """The carry is the member's number. It is drawn even where the likeliest actions are wanted."""

    members: Actor  # of one build and with no carry, with their arrays stacked
    shares: Float[Array, " member"]
    stand_in: Actor  # for a caller who drops the carry

    @classmethod
    def of(cls, members: Sequence[Actor], shares: np.ndarray, stand_in: Actor) -> Self:
        """Members with no share are left out."""
        kept = np.flatnonzero(shares).tolist()
        arrays = [eqx.filter(members[number], eqx.is_array) for number in kept]
        stacked = jax.device_put(jax.tree.map(lambda *each: np.stack(each), *arrays))
        return cls(eqx.combine(stacked, members[0]), jax.device_put(shares[kept]), stand_in)

    def member(self, number: int | Array) -> Actor:
        return eqx.combine(at(eqx.filter(self.members, eqx.is_array), number), self.members)

    def begin(self, observation: PyTree) -> Int[Array, ""]:
        return jnp.int32(UNDRAWN)

    def act(
        self, observation: PyTree, carry: Array, briefing: None, choose: Choice, key: PRNGKeyArray
    ) -> tuple[Array, Array]:
        draw_key, act_key = jax.random.split(key)
        drawn = jax.random.choice(draw_key, len(self.shares), p=self.shares)
        number = jnp.where(carry == UNDRAWN, drawn, carry)
        return self.member(number).act(observation, None, None, choose, act_key)[0], number

"""Actors that look their actions up by the number of the state."""

import jax.numpy as jnp
from jaxtyping import Array, Float, Int, PRNGKeyArray, Shaped

from skyrelay.learn.actors import Actor
from skyrelay.learn.distributions import Categorical, Choice


class Table(Actor):
    chances: Shaped[Array, "state action"]  # flags will do, where one action is certain

    def act(
        self, observation: Array, carry: None, briefing: None, choose: Choice, key: PRNGKeyArray
    ) -> tuple[Array, None]:
        return choose(Categorical(jnp.log(jnp.float32(self.chances[observation]))), key), None


class Timetable(Actor):
    """A table for each step. The carry is the clock, which starts again after the last table."""

    chances: Float[Array, "step state action"]
    stand_in: Table  # for a caller who drops the carry

    def begin(self, observation: Array) -> Int[Array, ""]:
        return jnp.int32(0)

    def act(
        self, observation: Array, carry: Array, briefing: None, choose: Choice, key: PRNGKeyArray
    ) -> tuple[Array, Array]:
        said = Categorical(jnp.log(self.chances[carry, observation]))
        return choose(said, key), (carry + 1) % len(self.chances)

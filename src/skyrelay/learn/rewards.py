"""Paying a learner by a function of transitions, in place of the environment's reward."""

from collections.abc import Callable

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, PRNGKeyArray, PyTree

from skyrelay.learn.actors import Actor
from skyrelay.learn.collector import Collector, Steps
from skyrelay.learn.distributions import Choice
from skyrelay.learn.spaces import Actions
from skyrelay.problems import InputError

# Of one observation, the action taken, and the next observation. Arrays that it holds as a pytree,
# such as an `eqx.Partial`, can change without a new compilation.
Reward = Callable[[PyTree, Array, PyTree], ArrayLike]


class Rewarded(eqx.Module, Collector):
    """Only `Steps.reward` changes: curves and evaluations show the environment's own returns."""

    collector: Collector
    reward: Reward
    actions: Actions

    @property
    def max_steps(self) -> int:  # type: ignore[override]
        return self.collector.max_steps

    @property
    def layout(self) -> PyTree:
        return self.collector.layout

    def at_once(self, tasks: int) -> int:
        return self.collector.at_once(tasks)

    def cost(self, episodes: Steps) -> Array:
        return self.collector.cost(episodes)

    def begin(self, copies: int, key: PRNGKeyArray) -> PyTree:
        return self.collector.begin(copies, key)

    def steps(
        self, actor: Actor, cursor: PyTree, count: int, key: PRNGKeyArray
    ) -> tuple[PyTree, Steps]:
        cursor, steps = self.collector.steps(actor, cursor, count, key)
        return cursor, self._paid(steps)

    def episodes(
        self, actor: Actor, tasks: int, attempts: int, choose: Choice, key: PRNGKeyArray
    ) -> tuple[Steps, PyTree]:
        steps, briefings = self.collector.episodes(actor, tasks, attempts, choose, key)
        return self._paid(steps), briefings

    def returns(self, actor: Actor, episodes: int, key: PRNGKeyArray) -> Array:
        return self.collector.returns(actor, episodes, key)

    def _paid(self, steps: Steps) -> Steps:
        try:
            return steps._replace(reward=_rewards(self.reward, self.actions, steps))
        except jax.errors.JAXTypeError as problem:
            raise InputError(
                "The reward function is compiled, so write it with `jax.numpy`, and with "
                "`jnp.where` for `if`."
            ) from problem


@eqx.filter_jit
def _rewards(reward: Reward, actions: Actions, steps: Steps) -> Array:
    flat = steps.flat()
    paid = jax.vmap(reward)(flat.before, jax.vmap(actions.decode)(flat.action), flat.after)
    if jnp.size(paid) != steps.reward.size:
        raise InputError(f"The reward function gives shape {jnp.shape(paid)[1:]}, not one number.")
    return jnp.where(steps.running, jnp.float32(paid).reshape(steps.reward.shape), 0)

"""Paying a learner by a function of transitions, in place of the environment's reward."""

from collections.abc import Callable
from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, PRNGKeyArray, PyTree, Scalar

from skyrelay.learn.actors import Actor
from skyrelay.learn.collector import Collector, Steps
from skyrelay.learn.compiling import SOON, compiled
from skyrelay.learn.distributions import Choice
from skyrelay.learn.spaces import Actions, Choices, Spaces, per_part
from skyrelay.problems import InputError

# Of one observation, the action taken, and the next observation. Arrays that it holds as a pytree,
# such as an `eqx.Partial`, can change without a new compilation.
Reward = Callable[[PyTree, Array, PyTree], ArrayLike]


class Ending(NamedTuple):
    """A step that terminates is paid at once for all the time after it, with this on top."""

    reward: Scalar
    discount: float


class Rewarded(eqx.Module, Collector):
    """Only `Steps.reward` changes: curves and evaluations show the environment's own returns."""

    collector: Collector
    reward: Reward
    actions: Actions
    ending: Ending | None = None

    @property
    def max_steps(self) -> int:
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
        return steps._replace(reward=_rewards(self.reward, self.actions, self.ending, steps))


def check_reward(reward: Reward, spaces: Spaces) -> None:
    seen = per_part(lambda part: np.zeros(part.shape, part.dtype), spaces.layout)
    code = np.int32(0) if isinstance(spaces.actions, Choices) else np.zeros(spaces.actions.size)
    try:
        paid = jax.eval_shape(
            lambda x, y: jnp.asarray(reward(x, spaces.actions.decode(y), x)), seen, code
        )
    except TypeError as problem:
        raise InputError(
            "A reward is a function of an observation, an action and the next observation. It is "
            "compiled, so write it with `jax.numpy`, and with `jnp.where` for `if`."
        ) from problem
    if paid.size != 1:
        raise InputError(f"The reward function gives shape {paid.shape}, not one number.")


@compiled(SOON)
def _rewards(reward: Reward, actions: Actions, ending: Ending | None, steps: Steps) -> Array:
    flat = steps.flat()
    each = jax.vmap(reward)(flat.before, jax.vmap(actions.decode)(flat.action), flat.after)
    paid = jnp.float32(each).reshape(steps.reward.shape)
    if ending:
        paid = jnp.where(steps.terminated, (paid + ending.reward) / (1 - ending.discount), paid)
    return jnp.where(steps.running, paid, 0)

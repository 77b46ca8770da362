"""Experience, in one form whether it comes from a JAX simulator or from Gymnasium."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, PRNGKeyArray, PyTree

from skyrelay.learn.actors import Actor
from skyrelay.learn.distributions import Choice
from skyrelay.learn.goals import without_goal

Numbers = Any  # an array: NumPy's as Gymnasium is stepped, and JAX's in compiled code


class Steps(NamedTuple):
    """Transitions, in order along their last batch axis."""

    before: PyTree
    action: Numbers  # in code
    reward: Float[Numbers, "*step"]
    after: PyTree  # the state that the action led to, even if a new episode then began
    terminated: Bool[Numbers, "*step"]
    truncated: Bool[Numbers, "*step"]
    running: Bool[Numbers, "*step"]  # false for padding, and for a step that only resets
    earned: Float[Numbers, "*step"]  # in the episode so far
    carry: PyTree = None  # the actor's, after it acted

    @property
    def ended(self) -> Bool[Numbers, "*step"]:
        return (self.terminated | self.truncated) & self.running

    def flat(self) -> Steps:
        return jax.tree.map(lambda x: jax.lax.collapse(x, 0, self.reward.ndim), self)

    def tally(self) -> dict[str, Array]:
        """The figures that `Run` counts, and by which it tells that the environment is sound."""
        parts = [
            x
            for x in jax.tree.leaves(without_goal(self.after))
            if jnp.issubdtype(x.dtype, jnp.floating)
        ]
        return {
            "work": self.running.sum(),
            "episodes": self.ended.sum(),
            "_observation": sum((0 * x).sum() for x in parts) + jnp.zeros(()),
            "_reward": (0 * self.reward).sum(),
            "_earned": jnp.sum(self.earned, where=self.ended),
        }


class Collector(ABC):
    @property
    @abstractmethod
    def max_steps(self) -> int: ...

    @property
    @abstractmethod
    def layout(self) -> PyTree:
        """Of its observations."""

    def at_once(self, tasks: int) -> int:
        """The next number of tasks that leaves no copy of the environment idle."""
        return tasks

    def cost(self, episodes: Steps) -> Numbers:
        """The steps that the environment took for these whole episodes."""
        return episodes.running.sum()

    @abstractmethod
    def begin(self, copies: int, key: PRNGKeyArray) -> PyTree:
        """A cursor for `steps`. A Gymnasium environment keeps its own number of copies."""

    @abstractmethod
    def steps(
        self, actor: Actor, cursor: PyTree, count: int, key: PRNGKeyArray
    ) -> tuple[PyTree, Steps]:
        """About `count` sampled steps of an actor with no carry, by copy. Episodes run on."""

    @abstractmethod
    def episodes(
        self, actor: Actor, tasks: int, attempts: int, choose: Choice, key: PRNGKeyArray
    ) -> tuple[Steps, PyTree]:
        """Whole episodes by task and attempt, padded to `max_steps`, and each task's briefing.

        The attempts at one task start alike.
        """

    @abstractmethod
    def returns(self, actor: Actor, episodes: int, key: PRNGKeyArray) -> Float[Array, " episode"]:
        """What the likeliest actions earn."""

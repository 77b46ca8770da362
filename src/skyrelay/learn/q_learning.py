"""What the kinds of Q-learning share: a network that learns, and a target that follows it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Self

import equinox as eqx
import jax
import numpy as np
import optax
from jaxtyping import Array, PyTree, Scalar

from skyrelay.learn.actors import Reflex
from skyrelay.learn.collector import Steps
from skyrelay.learn.compiling import AT_ONCE, compiled
from skyrelay.learn.descent import Optimised, drawn_towards
from skyrelay.learn.networks import Network, scaled_to
from skyrelay.learn.problem import Problem
from skyrelay.learn.q_actor import QActor
from skyrelay.learn.spaces import Spaces


class QNetwork(eqx.Module):
    """The settings of the network and its updates."""

    hidden: tuple[int, ...] = (128, 128)
    dueling: bool = True
    batch: int = 64
    learning_rate: float = 1e-3
    discount: float = 0.99
    target_rate: float = 0.01
    normalised: bool = True  # the hidden layers

    def first_actor(self, problem: Problem) -> QActor:
        """The one to start from, or an untrained one. A clone's logits serve as advantages."""
        clone = problem.start if isinstance(problem.start, Reflex) else None
        if not clone and (start := problem.start_as(QActor)):
            return start
        usual = None if problem.shown is None else problem.shown.some_observations()
        return self._around(clone, problem.spaces, usual, np.uint32(problem.run.seed))

    @compiled(AT_ONCE)
    def _around(
        self, advantage: Reflex | None, spaces: Spaces, usual: PyTree, seed: np.uint32
    ) -> QActor:
        keys = jax.random.split(jax.random.key(seed))
        if advantage is None:
            size = spaces.actions.size
            network = Network.untrained(
                spaces.layout, self.hidden, size, keys[0], normalised=self.normalised
            )
            advantage = Reflex(network if usual is None else scaled_to(network, usual), None)
        return QActor.around(advantage, self.dueling, keys[1])

    def adam(self, share: Scalar | float = 1.0) -> optax.GradientTransformation:
        return optax.adam(share * self.learning_rate, eps=1e-5)


class QPair(eqx.Module):
    settings: QNetwork
    learning: Optimised[QActor]
    target: QActor

    @classmethod
    def of(cls, settings: QNetwork, actor: QActor) -> Self:
        return cls(settings, Optimised.of(actor, settings.adam()), actor)

    @property
    def actor(self) -> QActor:
        return self.learning.model

    def with_actor(self, actor: QActor) -> Self:
        return replace(self, learning=replace(self.learning, model=actor))

    def seen(self, steps: Steps) -> Self:
        actor, target = scaled_to((self.actor, self.target), steps.before, steps.running)
        return replace(self.with_actor(actor), target=target)

    def descend(
        self, loss: Callable[[QActor], tuple[Scalar, PyTree]], share: Scalar | float = 1.0
    ) -> tuple[Self, Scalar, PyTree]:
        """One update, at this share of the learning rate."""
        learning, value, extra = self.learning.descend(loss, self.settings.adam(share))
        target = drawn_towards(self.target, learning.model, self.settings.target_rate)
        return replace(self, learning=learning, target=target), value, extra


def of_actions(values: Array, actions: Array) -> Array:
    """Each row's value of its action."""
    return (values * jax.nn.one_hot(actions, values.shape[-1])).sum(axis=-1)

"""Generative Adversarial Imitation Learning (Ho and Ermon 2016): be mistaken for the expert."""

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array, Bool, Float, PRNGKeyArray, PyTree, Scalar

from skyrelay.learn.actors import Reflex
from skyrelay.learn.collector import Numbers, Steps
from skyrelay.learn.descent import Optimised, over
from skyrelay.learn.episodes import at
from skyrelay.learn.fit import Figures
from skyrelay.learn.method import Method
from skyrelay.learn.networks import Network, scaled_to
from skyrelay.learn.on_policy import Guide
from skyrelay.learn.padding import padded
from skyrelay.learn.policy import Policy
from skyrelay.learn.problem import Problem
from skyrelay.learn.replay import Transitions, transitions_of
from skyrelay.learn.spaces import Choices, Spaces
from skyrelay.methods.bc import BC
from skyrelay.methods.trpo import TRPO
from skyrelay.problems import InputError


class GAIL(Method):
    hidden: tuple[int, ...] = (64, 64)  # of the discriminator
    updates: int = 10  # of it, in each iteration
    batch: int = 256  # of each kind of step
    learning_rate: float = 1e-3
    cloning: BC = BC(hidden=(64, 64))
    trpo: TRPO = TRPO()

    def __check_init__(self) -> None:
        if self.trpo.iteration.discount >= 1:
            raise InputError("GAIL needs a discount below 1.")

    def solve(self, problem: Problem) -> Policy:
        shown = transitions_of(problem.demos)
        shown, usable = padded((shown, np.ones(len(shown.reward), bool)))
        guide = _Adversary(self, problem.spaces, shown, usable, problem.demos.some_observations())
        return self.trpo.guided(problem, guide, self.cloning)


def discriminator_loss(shown: Float[Array, " row"], own: Float[Array, " row"]) -> Scalar:
    """Cross-entropy, of logits that say that a step was demonstrated."""
    return jnp.mean(jax.nn.softplus(-shown)) + jnp.mean(jax.nn.softplus(own))


class _Adversary(Guide):
    """Its state is the discriminator, whose logit is the reward.

    A step that terminates counts as repeated for ever (Kostrikov et al. 2019), so that neither
    long nor short episodes pay as such.
    """

    gail: GAIL
    spaces: Spaces
    shown: Transitions
    usable: Bool[Numbers, " row"]
    usual: PyTree  # observations to scale by

    def init(self, key: PRNGKeyArray) -> Optimised[Network]:
        extra = self.spaces.actions.size + 1
        network = Network.untrained(self.spaces.layout, self.gail.hidden, 1, key, extra=extra)
        return Optimised.of(scaled_to(network, self.usual), optax.adam(self.gail.learning_rate))

    def update(
        self, state: Optimised, actor: Reflex, steps: Steps, key: PRNGKeyArray
    ) -> tuple[Optimised, Figures]:
        keys = jax.random.split(key)
        shown, own = (
            self._drawn(self.shown, self.usable, keys[0]),
            self._drawn(steps, steps.running, keys[1]),
        )

        def update(state: Optimised, rows: tuple[Array, Array]) -> tuple[Optimised, Figures]:
            def loss(network: Network) -> tuple[Scalar, None]:
                batches = at(self.shown, rows[0]), at(steps, rows[1])
                return discriminator_loss(*(self._logits(network, x) for x in batches)), None

            state, value, _ = state.descend(loss, optax.adam(self.gail.learning_rate))
            return state, {"discriminator_loss": value}

        return over(update, state, (shown, own))

    def rewards(self, state: Optimised, steps: Steps) -> Float[Array, " step"]:
        return self._logits(state.model, steps) * self._repeats(steps)

    def _logits(self, network: Network, steps: Steps | Transitions) -> Float[Array, " step"]:
        action, actions = steps.action, self.spaces.actions
        told = jax.nn.one_hot(action, actions.size) if isinstance(actions, Choices) else action
        ends = jnp.asarray(steps.terminated, float)[:, None]
        return jax.vmap(network)(steps.before, told, ends)[:, 0]

    def _repeats(self, steps: Steps | Transitions) -> Float[Array, " step"]:
        return jnp.where(steps.terminated, 1 / (1 - self.gail.trpo.iteration.discount), 1)

    def _drawn(self, steps: Steps | Transitions, usable: Array, key: PRNGKeyArray) -> Array:
        """Rows for each update."""
        chances, shape = self._repeats(steps) * usable, (self.gail.updates, self.gail.batch)
        return jax.random.choice(key, len(chances), shape, p=chances / chances.sum())

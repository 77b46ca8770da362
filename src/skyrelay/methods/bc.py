"""Behavioural cloning (Pomerleau 1989): make the demonstrated actions likely."""

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import PRNGKeyArray, Scalar

from skyrelay.learn.actors import Reflex
from skyrelay.learn.cloning import clone
from skyrelay.learn.descent import Adam
from skyrelay.learn.episodes import Episodes, at
from skyrelay.learn.method import Method
from skyrelay.learn.networks import scaled_to
from skyrelay.learn.policy import Policy
from skyrelay.learn.problem import Problem


class BC(Method):
    hidden: tuple[int, ...] = (256, 256)
    updates: int = 4000
    batch: int = 128
    learning_rate: float = 2e-3
    weight_decay: float = 0.01

    def solve(self, problem: Problem) -> Policy:
        actor = problem.start_as(Reflex)
        if actor is None:
            spaces, key = problem.spaces, jax.random.key(problem.run.seed)
            actor = Reflex.untrained(spaces.layout, spaces.actions, self.hidden, key)
            actor = scaled_to(actor, problem.demos.some_observations())
        adam = Adam(self.updates, self.learning_rate, self.weight_decay)
        return clone(problem, actor, eqx.Partial(cloning_loss, self.batch), adam)

    def first_actor(self, problem: Problem) -> Reflex | None:
        """Where reinforcement learning starts: the given policy, or a clone, or from nothing."""
        if problem.start is not None or problem.shown is None:
            return problem.start_as(Reflex)
        return self.solve(problem).actor


def cloning_loss(batch: int, demos: Episodes, actor: Reflex, key: PRNGKeyArray) -> Scalar:
    """The mean negative log-likelihood of some demonstrated actions."""
    rows = demos.draw_rows(batch, key)
    said = jax.vmap(actor)(at(demos.observations, rows))
    return -jnp.mean(said.log_prob(demos.actions[rows]) * demos.recorded[rows])

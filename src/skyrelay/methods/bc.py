"""Behavioural cloning (Pomerleau 1989): make the demonstrated actions likely."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Int, Scalar

from skyrelay.learn.actors import Reflex, new_reflex
from skyrelay.learn.cloning import clone, drawing_rows
from skyrelay.learn.descent import Adam
from skyrelay.learn.episodes import Episodes, at
from skyrelay.learn.method import Method
from skyrelay.learn.policy import Policy
from skyrelay.learn.problem import Problem


class BC(Method):
    hidden: tuple[int, ...] = (256, 256)
    updates: int = 4000
    batch: int = 128
    learning_rate: float = 2e-3
    weight_decay: float = 0.01

    def solve(self, problem: Problem) -> Policy:
        demos, seed = problem.demos, np.uint32(problem.run.seed)
        actor = problem.start_as(Reflex) or new_reflex(
            problem.spaces, self.hidden, seed, demos.some_observations()
        )
        adam = Adam(self.updates, self.learning_rate, self.weight_decay)
        return clone(problem, actor, cloning_loss, partial(drawing_rows, demos, self.batch), adam)

    def first_actor(self, problem: Problem) -> Reflex | None:
        """Where reinforcement learning starts: the given policy, or a clone, or from nothing."""
        if problem.start is not None or problem.shown is None:
            return problem.start_as(Reflex)
        return self.solve(problem).actor


def cloning_loss(demos: Episodes, actor: Reflex, rows: Int[Array, " row"]) -> Scalar:
    """The mean negative log-likelihood of some demonstrated actions."""
    said = jax.vmap(actor)(at(demos.observations, rows))
    return -jnp.mean(said.log_prob(demos.actions[rows]) * demos.recorded[rows])

"""Demo-augmented policy gradient (Rajeswaran et al. 2018): clone, then improve near the demos."""

import jax.numpy as jnp
from jaxtyping import Array, PRNGKeyArray, Scalar

from skyrelay.learn.actors import Reflex
from skyrelay.learn.collector import Steps
from skyrelay.learn.episodes import Episodes
from skyrelay.learn.fit import Figures
from skyrelay.learn.method import Method
from skyrelay.learn.on_policy import Guide
from skyrelay.learn.policy import Policy
from skyrelay.learn.problem import Problem
from skyrelay.methods.bc import BC, cloning_loss
from skyrelay.methods.trpo import TRPO


class DAPG(Method):
    demonstration_weight: float = 0.1  # the paper's lambda 0
    decay: float = 0.95  # lambda 1, for each iteration
    demonstration_batch: int = 1024
    cloning: BC = BC(hidden=(64, 64))
    trpo: TRPO = TRPO()

    def solve(self, problem: Problem) -> Policy:
        guide = _Demonstrations(self, problem.demos.padded())
        return self.trpo.guided(problem, guide, self.cloning)


class _Demonstrations(Guide):
    """Its state is the weight, before the largest advantage scales it."""

    dapg: DAPG
    demos: Episodes

    def init(self, key: PRNGKeyArray) -> Scalar:
        return jnp.float32(self.dapg.demonstration_weight)

    def update(
        self, state: Scalar, actor: Reflex, steps: Steps, key: PRNGKeyArray
    ) -> tuple[Scalar, Figures]:
        return state * self.dapg.decay, {"demonstration_weight": state}

    def bonus(self, state: Scalar, actor: Reflex, lead: Array, key: PRNGKeyArray) -> Scalar:
        """Each demonstrated action counts as one with a share of the largest advantage."""
        rows = self.demos.draw_rows(self.dapg.demonstration_batch, key)
        loss = cloning_loss(self.demos, actor, rows)
        return -state * lead.max() * loss

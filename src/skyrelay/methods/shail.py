"""Shaped imitation learning (Judah et al. 2014): earn a shaping reward, but stay as faithful."""

from dataclasses import replace
from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, PRNGKeyArray, PyTree, Scalar

from skyrelay.learn.actors import Reflex
from skyrelay.learn.collector import Steps
from skyrelay.learn.descent import only_if
from skyrelay.learn.episodes import at
from skyrelay.learn.fit import Figures
from skyrelay.learn.method import Method
from skyrelay.learn.on_policy import Guide
from skyrelay.learn.padding import padded
from skyrelay.learn.policy import Policy
from skyrelay.learn.problem import Problem
from skyrelay.learn.rewards import Reward
from skyrelay.methods.bc import BC
from skyrelay.methods.trpo import TRPO

LEAST_MULTIPLIER, MOST_MULTIPLIER = 1e-3, 1e3


class SHAIL(Method):
    shaping: Reward | None = None  # None: the environment's reward
    slack: float = 0.05  # how far the mean log-likelihood may fall below the clone's
    multiplier: float = 1.0  # at first
    multiplier_rate: float = 0.3
    checked: int = 4096  # the most demonstrated steps on which the constraint is taken
    cloning: BC = BC(hidden=(64, 64))
    trpo: TRPO = TRPO(exploration=0)

    def solve(self, problem: Problem) -> Policy:
        problem.check_environment()
        demos, paid = problem.demos, problem.rewarded(self.shaping) if self.shaping else problem
        clone = self.cloning.first_actor(problem)
        rows = demos.some_rows(self.checked)
        shown = at(jax.device_get((demos.observations, demos.actions, demos.recorded)), rows)
        guide = _Likelihood(replace(self, shaping=None), clone, *padded(shown))
        return self.trpo.guided(replace(paid, start=clone), guide, self.cloning)


def next_multiplier(multiplier: Scalar, shortfall: Scalar, rate: float) -> Scalar:
    """Dual ascent, on the logarithm. `shortfall` is positive while the constraint is broken."""
    moved = multiplier * jnp.exp(rate * jnp.clip(shortfall, -1, 1))
    return jnp.clip(moved, LEAST_MULTIPLIER, MOST_MULTIPLIER)


class _State(NamedTuple):
    multiplier: Scalar
    bound: Scalar
    faithful: Reflex  # the latest actor that met the constraint


class _Likelihood(Guide):
    shail: SHAIL
    clone: Reflex
    observations: PyTree
    actions: Array
    usable: Bool[Array, " row"]

    def init(self, key: PRNGKeyArray) -> _State:
        bound = self._of(self.clone) - self.shail.slack
        return _State(jnp.float32(self.shail.multiplier), bound, self.clone)

    def update(
        self, state: _State, actor: Reflex, steps: Steps, key: PRNGKeyArray
    ) -> tuple[_State, Figures]:
        likelihood, shail = self._of(actor), self.shail
        # Aiming at the middle of the slack leaves most iterations within the constraint.
        shortfall = (state.bound - likelihood) / (shail.slack + 1e-6) + 0.5
        multiplier = next_multiplier(state.multiplier, shortfall, shail.multiplier_rate)
        faithful = only_if(likelihood >= state.bound, lambda _: actor, state.faithful)
        figures = {"likelihood": likelihood, "bound": state.bound, "multiplier": multiplier}
        return _State(multiplier, state.bound, faithful), figures

    def bonus(self, state: _State, actor: Reflex, lead: Array, key: PRNGKeyArray) -> Scalar:
        return state.multiplier * self._of(actor)

    def result(self, state: _State, actor: Reflex) -> Reflex:
        return state.faithful

    @eqx.filter_jit
    def _of(self, actor: Reflex) -> Scalar:
        return jax.vmap(actor)(self.observations).log_prob(self.actions).mean(where=self.usable)

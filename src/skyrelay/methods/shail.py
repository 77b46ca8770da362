"""Shaped imitation learning (Judah et al. 2014): earn a shaping reward, but stay as faithful."""

from dataclasses import replace
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, PRNGKeyArray, PyTree, Scalar

from skyrelay.learn.actors import Reflex, new_reflex
from skyrelay.learn.collector import Steps
from skyrelay.learn.compiling import SOON, compiled
from skyrelay.learn.descent import only_if
from skyrelay.learn.episodes import at
from skyrelay.learn.fit import Figures
from skyrelay.learn.method import Method
from skyrelay.learn.networks import scaled_to
from skyrelay.learn.on_policy import Guide
from skyrelay.learn.padding import padded
from skyrelay.learn.policy import Policy
from skyrelay.learn.problem import Problem
from skyrelay.learn.rewards import Reward
from skyrelay.methods.bc import BC
from skyrelay.methods.trpo import TRPO
from skyrelay.progress import note

LEAST_MULTIPLIER, MOST_MULTIPLIER = 1e-3, 1e3
SOFTENINGS = np.geomspace(1, 100, 40)


class SHAIL(Method):
    shaping: Reward | None = None  # None: the environment's reward
    # How far the demonstrations' log-likelihood may fall below the clone's. It is one sum for all
    # their steps, so the more there are, the less a reward can override them.
    slack: float = 2.0
    multiplier: float = 0.1  # at first
    multiplier_rate: float = 0.3
    checked: int = 4096  # the most demonstrated steps on which the constraint is taken
    cloning: BC = BC(hidden=(64, 64))
    trpo: TRPO = TRPO(exploration=0)

    def solve(self, problem: Problem) -> Policy:
        demos, paid = problem.demos, problem.rewarded(self.shaping) if self.shaping else problem
        clone = problem.start_as(Reflex) or self._clone(problem)
        rows = demos.some_rows(self.checked)
        shown = at(jax.device_get((demos.observations, demos.actions, demos.recorded)), rows)
        slack = jnp.float32(self.slack / len(rows))
        guide = _Likelihood(self.multiplier, self.multiplier_rate, slack, clone, *padded(shown))
        policy = self.trpo.guided(replace(paid, start=guide.least_sure()), guide, self.cloning)
        late = [row["within_bound"] for row in problem.run.curve.rows if "within_bound" in row]
        if late and not any(late[len(late) // 2 :]):
            note(
                "SHAIL kept an early policy: later ones broke the constraint. Give it more `slack`."
            )
        return policy

    def _clone(self, problem: Problem) -> Reflex:
        """Scaled to random steps too: a few demonstrations say little of how far states range."""
        spaces, collector, key = problem.spaces, problem.collector, jax.random.key(problem.run.seed)
        actor = new_reflex(spaces, self.cloning.hidden, np.uint32(problem.run.seed), None)
        cursor = collector.begin(self.trpo.iteration.copies, key)
        steps = collector.steps(actor, cursor, self.trpo.iteration.batch, key)[1].flat()
        actor = scaled_to(scaled_to(actor, problem.demos.some_observations()), steps.before)
        return self.cloning.solve(replace(problem, start=actor)).actor


def next_multiplier(multiplier: Scalar, shortfall: Scalar, rate: float) -> Scalar:
    """Dual ascent, on the logarithm. `shortfall` is positive while the constraint is broken."""
    moved = multiplier * jnp.exp(rate * jnp.clip(shortfall, -1, 1))
    return jnp.clip(moved, LEAST_MULTIPLIER, MOST_MULTIPLIER)


class _State(NamedTuple):
    multiplier: Scalar
    bound: Scalar
    faithful: Reflex  # the latest actor that met the constraint


class _Likelihood(Guide):
    multiplier: float
    rate: float
    slack: Scalar  # for each step
    clone: Reflex
    observations: PyTree
    actions: Array
    usable: Bool[Array, " row"]

    def init(self, key: PRNGKeyArray) -> _State:
        bound = self._of(self.clone) - self.slack
        return _State(jnp.float32(self.multiplier), bound, self.clone)

    def update(
        self, state: _State, actor: Reflex, steps: Steps, key: PRNGKeyArray
    ) -> tuple[_State, Figures]:
        likelihood = self._of(actor)
        # Aiming at the middle of the slack leaves most iterations within the constraint.
        shortfall = (state.bound - likelihood) / (self.slack + 1e-9) + 0.5
        multiplier = next_multiplier(state.multiplier, shortfall, self.rate)
        within = likelihood >= state.bound
        faithful = only_if(within, lambda _: actor, state.faithful)
        figures = {"likelihood": likelihood, "bound": state.bound, "multiplier": multiplier}
        return _State(multiplier, state.bound, faithful), figures | {"within_bound": within}

    def bonus(self, state: _State, actor: Reflex, lead: Array, key: PRNGKeyArray) -> Scalar:
        return state.multiplier * self._of(actor)

    def result(self, state: _State, actor: Reflex) -> Reflex:
        return state.faithful

    @compiled(SOON)
    def least_sure(self) -> Reflex:
        """The clone, softened by half the slack. One that is sure of itself would try nothing."""
        likelihoods = jax.lax.map(lambda x: self._of(self.clone.softened(x)), SOFTENINGS)
        allowed = likelihoods >= likelihoods[0] - self.slack / 2
        return self.clone.softened(jnp.max(SOFTENINGS * allowed))

    @compiled(SOON)
    def _of(self, actor: Reflex) -> Scalar:
        return jax.vmap(actor)(self.observations).log_prob(self.actions).mean(where=self.usable)

"""Best responses to a reward that is linear in features: planned exactly, or learned."""

from abc import ABC, abstractmethod
from copy import copy
from dataclasses import replace

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, PyTree, Scalar
from scipy import sparse

from skyrelay.learn.actors import Actor
from skyrelay.learn.distributions import likeliest
from skyrelay.learn.episodes import Episodes, at
from skyrelay.learn.expectations import (
    Features,
    Vector,
    exact_visits,
    feature_vector,
    finite,
    horizon_of,
    sample_weights,
    step_weights,
    weighted_features,
)
from skyrelay.learn.mdp import MDP
from skyrelay.learn.method import Method
from skyrelay.learn.planning import Dynamics
from skyrelay.learn.problem import Problem
from skyrelay.learn.rewards import Ending, Rewarded
from skyrelay.learn.tabular import Table
from skyrelay.problems import InputError

TIE_BREAK = 1e-9


class Responder(ABC):
    expert: Vector  # the demonstrations' feature expectations

    @abstractmethod
    def respond(self, weights: Vector, number: int) -> tuple[Actor, Vector]:
        """An actor that earns much of this reward, and its feature expectations."""


class Planner(Responder):
    """With no `features`, each state is one."""

    def __init__(
        self, mdp: MDP, features: Features | None, demos: Episodes, discount: float
    ) -> None:
        self._dynamics, self._discount = Dynamics.of(mdp), discount
        self._table = (
            sparse.eye_array(len(mdp.states), format="csr")
            if features is None
            else sparse.csr_array(finite(np.array([np.ravel(features(x)) for x in mdp.states])))
        )
        states, actions, last = jax.device_get((demos.observations, demos.actions, demos.last))
        pairs = states * mdp.chances.shape[1] + actions
        self._shown = np.isin(np.arange(self._dynamics.rewards.size), np.delete(pairs, last))
        # The tables tell which episodes terminated, even if the demonstrations do not.
        closing = pairs[last - 1], states[last]
        ended = self._dynamics.ending[closing] > self._dynamics.onward[closing]
        self._by_step, after, weights, over = _shown(demos, ended, mdp.max_steps, discount)
        visits = np.bincount(after.ravel(), weights.ravel(), len(mdp.states))
        self.expert = np.append(visits @ self._table, over)

    def respond(self, weights: Vector, number: int) -> tuple[Actor, Vector]:
        dynamics, paid = self._dynamics, self._table @ weights[:-1]
        final = dynamics.ending @ (paid + weights[-1]) / (1 - self._discount)
        rewards = dynamics.onward @ paid + final
        # Features cannot tell apart two actions that lead to the same states, but the expert did.
        rewards += TIE_BREAK * np.abs(rewards).max() * self._shown
        rewards = rewards.reshape(dynamics.rewards.shape)
        actions = dynamics._replace(rewards=rewards).plan(self._discount)
        policy = np.eye(rewards.shape[1], dtype=bool)[actions]
        visits, over = exact_visits(dynamics, policy, self._by_step)
        return Table(jax.device_put(policy)), np.append(visits @ self._table, over)


class Trainer(Responder):
    """Each response is a fit of the learner to the problem, in a phase of its own."""

    def __init__(
        self, learner: Method, problem: Problem, features: Features, discount: float, episodes: int
    ) -> None:
        self._learner, self._problem, self._features = learner, problem, features
        self._discount, self._episodes, demos = discount, episodes, problem.demos
        ended = np.zeros(len(demos), bool) if demos.terminated is None else demos.terminated
        self._by_step, after, weights, over = _shown(
            demos, np.asarray(ended), problem.collector.max_steps, discount
        )
        self.expert = weighted_features(features, after, weights, over)

    def respond(self, weights: Vector, number: int) -> tuple[Actor, Vector]:
        problem, run = self._problem, copy(self._problem.run)
        run.seed = int(np.random.default_rng([run.seed, number]).integers(2**31))
        each, ending = jax.device_put((weights[:-1], weights[-1]))
        reward = eqx.Partial(_linear, self._features, each)
        over = Ending(ending, self._discount)
        paying = Rewarded(problem.collector, reward, problem.spaces.actions, over)
        name = f"{type(self._learner).__name__} {number}"
        task = replace(problem, method=name, shown=None, collectors=(paying,), run=run)
        actor = self._learner.solve(task).actor
        return actor, self._expectations(actor)

    def _expectations(self, actor: Actor) -> Vector:
        """All actors meet the same episodes, so that their differences are their own."""
        key = jax.random.key(self._problem.run.seed)
        runs = self._problem.collector.episodes(actor, self._episodes, 1, likeliest, key)[0]
        steps = at(jax.device_get(runs), np.s_[:, 0, : len(self._by_step)])
        ended = np.any(steps.terminated & steps.running, axis=1)
        weights = sample_weights(steps.running.sum(axis=1), ended, self._by_step)
        return weighted_features(self._features, steps.after, *weights)


def _linear(
    features: Features, weights: Array, before: PyTree, action: Array, after: PyTree
) -> Scalar:
    return jnp.dot(weights, feature_vector(features, after))


def _shown(
    demos: Episodes, terminated: np.ndarray, max_steps: int, discount: float
) -> tuple[np.ndarray, PyTree, np.ndarray, float]:
    """The weights of steps; and where each demonstrated step led, with its `sample_weights`."""
    seen, first, last = jax.device_get((demos.observations, demos.first, demos.last))
    if not np.asarray(demos.recorded)[last].all():
        raise InputError(
            "Matching features needs the observation after each episode's last action. Add it, or "
            "leave that action out."
        )
    by_step = step_weights(horizon_of(demos.lengths, terminated, max_steps, discount), discount)
    rows = np.minimum(first[:, None] + 1 + np.arange(len(by_step)), last[:, None])
    return by_step, at(seen, rows), *sample_weights(demos.lengths, terminated, by_step)

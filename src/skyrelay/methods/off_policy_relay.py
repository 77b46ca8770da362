"""Relay fine-tuning off policy: the future work of Lappa (2024).

The demonstrations and the policy's own episodes share one pool, and every goal is relabelled in
hindsight. A critic learns how far each goal lies along the best ways in the pool, by expectile
regression (Kostrikov et al. 2022). Both levels go on cloning, with each example weighted by how
directly it went (Peng et al. 2019; for two levels, Park et al. 2023).
"""

from dataclasses import replace
from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array, Float, PRNGKeyArray, PyTree, Scalar

from skyrelay.learn.collector import Collector, Steps
from skyrelay.learn.compiling import AT_ONCE, SOON, THOROUGHLY, compiled
from skyrelay.learn.descent import Optimised, drawn_towards, only_if, repeatedly
from skyrelay.learn.distributions import sampled
from skyrelay.learn.episodes import at
from skyrelay.learn.fit import Figures, Learner
from skyrelay.learn.goals import without_goal
from skyrelay.learn.hierarchy import RelayPolicy
from skyrelay.learn.lessons import Lessons
from skyrelay.learn.method import Method
from skyrelay.learn.networks import Network, scaled_to
from skyrelay.learn.policy import Policy
from skyrelay.learn.pool import Pool
from skyrelay.learn.problem import Problem
from skyrelay.learn.relabelling import relabel
from skyrelay.learn.spaces import Part
from skyrelay.methods.relay import Relay

LARGEST_WEIGHT = 10.0


class OffPolicyRelay(Method):
    relay: Relay = Relay()
    critic_hidden: tuple[int, ...] = (256, 256)
    batch: int = 256
    learning_rate: float = 1e-3
    target_rate: float = 0.02
    averaging_rate: float = 0.001  # the result is a running mean of the policy, which jitters
    expectile: float = 0.9  # 0.5 judges the usual way to a goal, and 1 the shortest
    greed: float = 3.0  # an example that wastes one leg has exp(-greed) of the weight
    stray_goals: float = 0.5  # the share drawn from anywhere, and not from the episode's future
    own_share: float = 0.5  # of each batch; the rest is from the demonstrations
    episodes: int = 8  # in each round
    updates: int = 400  # in each round
    critic_warm_up: int = 2500  # updates before the policy's first
    capacity: int = 1000  # episodes of its own

    def solve(self, problem: Problem) -> Policy:
        collector, goals = problem.collector, problem.goal_space(self.relay.goals)
        policy, lessons = self.relay.begin(problem.with_goals(goals))
        learner = _Hindsight(self, policy.actor, lessons.padded(), collector)
        return replace(policy, actor=problem.run.fit(learner, problem.steps, "Fine-tuning"))


def expectile_loss(miss: Float[Array, " row"], expectile: float) -> Scalar:
    """Squared error in which a prediction above its target counts `expectile` times."""
    return jnp.mean(jnp.where(miss > 0, expectile, 1 - expectile) * miss**2)


class _Learned(NamedTuple):
    policy: Optimised[RelayPolicy]
    averaged: RelayPolicy
    critic: Optimised[Network]
    target: Network
    updates: Array


class _Hindsight(Learner[tuple[_Learned, Pool]]):
    settings: OffPolicyRelay
    policy: RelayPolicy
    lessons: Lessons
    collector: Collector

    def init(self, key: PRNGKeyArray) -> tuple[_Learned, Pool]:
        settings, demos, layout = self.settings, self.lessons.demos, self.collector.layout
        learned = _begin(settings, self.policy, layout, demos.some_observations(), key)
        return learned, Pool.of(demos, settings.capacity, self.collector.max_steps, layout)

    def step(
        self, state: tuple[_Learned, Pool], key: PRNGKeyArray
    ) -> tuple[tuple[_Learned, Pool], Figures]:
        (learned, pool), settings, collector = state, self.settings, self.collector
        count, actor = collector.at_once(settings.episodes), learned.policy.model
        steps, _ = collector.episodes(actor, count, 1, sampled, key)
        # The critic warms up in the first round, however few steps there are to come.
        rounds = 1 if pool.added else 1 + settings.critic_warm_up // settings.updates
        pool, figures = _store(steps, pool)
        lessons = replace(self.lessons, demos=pool.episodes)
        horizon = np.float32(min(collector.max_steps, 4 * int(lessons.window)))
        for number in range(rounds):
            learned, losses = _learn(
                settings, lessons, pool, horizon, learned, jax.random.fold_in(key, 2**30 + number)
            )
        return (learned, pool), figures | losses | {"work": collector.cost(steps)}

    def result(self, state: tuple[_Learned, Pool]) -> RelayPolicy:
        return state[0].averaged


@compiled(AT_ONCE)
def _begin(
    settings: OffPolicyRelay, policy: RelayPolicy, layout: PyTree, states: PyTree, key: PRNGKeyArray
) -> _Learned:
    goals = jax.vmap(policy.goals.achieved)(states)
    inputs = without_goal(layout), Part(goals.shape[1:])
    critic = Network.untrained(
        inputs, settings.critic_hidden, 1, key, octaves=settings.relay.octaves, normalised=True
    )
    critic, adam = scaled_to(critic, (states, goals)), optax.adam(settings.learning_rate)
    return _Learned(
        Optimised.of(policy, adam), policy, Optimised.of(critic, adam), critic, jnp.int32(0)
    )


@compiled(SOON, donate="all-except-first")
def _store(steps: Steps, pool: Pool) -> tuple[Pool, Figures]:
    return pool.with_episodes(steps), steps.tally()


@compiled(THOROUGHLY)
def _learn(
    settings: OffPolicyRelay,
    lessons: Lessons,
    pool: Pool,
    horizon: np.float32,
    state: _Learned,
    key: PRNGKeyArray,
) -> tuple[_Learned, Figures]:
    # Distances are counted in legs, and discounted so that they stay below this many.
    farthest = 1.5 * horizon / lessons.period + 1
    return repeatedly(
        eqx.Partial(_update, settings, lessons, pool, farthest), state, settings.updates, key
    )


def _update(
    settings: OffPolicyRelay,
    lessons: Lessons,
    pool: Pool,
    farthest: Scalar,
    state: _Learned,
    key: PRNGKeyArray,
) -> tuple[_Learned, Figures]:
    demos, period, goals = lessons.demos, lessons.period, state.policy.model.goals
    keys, discount = jax.random.split(key, 4), 1 - 1 / farthest
    episodes = pool.draw(settings.batch, keys[0], settings.own_share)

    def distance(critic: Network, rows: Array, goal: Array) -> Array:
        return farthest / 5 * jax.vmap(critic)((at(demos.observations, rows), goal))[:, 0]

    def taken(steps: Array) -> Array:
        return farthest * (1 - discount ** (steps / period))

    # A leg of each episode. Its goal is a later state, another leg's, or one that was asked for.
    legs = relabel(demos, episodes, lessons.window, period, keys[1])
    stray = jnp.arange(settings.batch) < settings.stray_goals * settings.batch
    stop = jnp.where(stray, jnp.minimum(legs.state + period, demos.last[episodes]), legs.stop)
    later = lessons.achieved(goals, legs.goal)
    anywhere = (
        jnp.roll(later, 1, axis=0).at[::2].set(pool.draw_wanted(settings.batch, keys[3])[::2])
    )
    goal = jnp.where(stray[:, None], anywhere, later)
    left = jnp.clip(distance(state.target, stop, goal), 0, farthest)
    by_leg = taken(stop - legs.state) + discount ** ((stop - legs.state) / period) * left
    target = jnp.where(stray, by_leg, jnp.minimum(by_leg, taken(legs.goal - legs.state)))

    def critic_loss(critic: Network) -> tuple[Scalar, Array]:
        said = distance(critic, legs.state, goal)
        return expectile_loss((said - target) * legs.teaches, settings.expectile), said

    adam = optax.adam(settings.learning_rate)
    critic, loss, said = state.critic.descend(critic_loss, adam)
    steps = relabel(demos, episodes[::2], period, 1, keys[2])
    subgoal = lessons.achieved(goals, steps.goal)
    low_lead = distance(state.target, steps.state, subgoal) - taken(steps.goal - steps.state)

    def weighted(log_prob: Array, lead: Array, teaches: Array) -> Scalar:
        weight = jnp.minimum(jnp.exp(settings.greed * lead), LARGEST_WEIGHT) * teaches
        return jnp.sum(weight * log_prob) / (weight.sum() + 1e-8)

    def policy_loss(policy: RelayPolicy) -> tuple[Scalar, None]:
        high = jax.vmap(policy.high)(at(demos.observations, legs.state), goal, None)
        low = jax.vmap(policy.action)(at(demos.observations, steps.state), subgoal)
        likelihood = weighted(
            high.log_prob(lessons.achieved(goals, stop)), said - target, legs.teaches
        )
        likelihood += weighted(low.log_prob(demos.actions[steps.state]), low_lead, steps.teaches)
        return -likelihood, None

    warm = state.updates >= settings.critic_warm_up
    policy = only_if(warm, lambda x: x.descend(policy_loss, adam)[0], state.policy)
    follower = drawn_towards(state.target, critic.model, settings.target_rate)
    averaged = drawn_towards(state.averaged, policy.model, settings.averaging_rate)
    return _Learned(policy, averaged, critic, follower, state.updates + 1), {"critic_loss": loss}

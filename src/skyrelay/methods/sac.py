"""Soft Actor-Critic (Haarnoja et al. 2018), with a temperature that tunes itself."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, Float, PRNGKeyArray, PyTree, Scalar

from skyrelay.learn.actors import Reflex
from skyrelay.learn.collector import Steps
from skyrelay.learn.descent import Optimised, drawn_towards, only_if
from skyrelay.learn.encoding import Moments
from skyrelay.learn.episodes import at
from skyrelay.learn.fit import Figures
from skyrelay.learn.method import Method
from skyrelay.learn.networks import Network, scaled_to
from skyrelay.learn.off_policy import Rounds, Rule, practise
from skyrelay.learn.policy import Policy
from skyrelay.learn.problem import Problem
from skyrelay.learn.replay import Replay, Stretch, Transitions
from skyrelay.learn.spaces import Actions, Amounts
from skyrelay.methods.bc import BC
from skyrelay.problems import InputError

Critics = tuple[Network, ...]
REWARD_SIZE = 0.1  # rewards are scaled to this root mean square


class SAC(Method):
    """With demonstrations, it starts from their clone, and replays them if they have rewards."""

    hidden: tuple[int, ...] = (256, 256)
    batch: int = 256
    learning_rate: float = 1e-3
    discount: float = 0.99
    n_steps: int = 1  # of rewards in a target
    target_rate: float = 0.01
    temperature: float = 0.03  # at first
    rounds: Rounds = Rounds()
    demonstration_share: float = 0.25  # of each batch
    demonstration_noise: float = 0.0  # on their actions, which run from -1 to 1
    reward_size: float | None = None  # a usual reward; None: the root mean square of those seen

    # When starting from a policy, the critics learn alone at first. Then the actor is tethered
    # to a copy of itself that follows slowly, so that only a steady gradient moves it far.
    critic_warm_up: int = 1000  # updates
    tether: float = 5.0
    tether_rate: float = 3e-4

    normalised: bool = True  # the critics' hidden layers

    def solve(self, problem: Problem) -> Policy:
        if not isinstance(problem.spaces.actions, Amounts):
            raise InputError("SAC takes continuous actions. For discrete ones, use DQfD or DAPG.")
        problem.check_environment()
        return self.going_on(problem, BC(self.hidden).first_actor(problem))

    def going_on(self, problem: Problem, start: Reflex | None) -> Policy:
        shown = None if problem.shown is None else problem.shown.some_observations()
        rule = _SoftActorCritic(self, problem.spaces.layout, problem.spaces.actions, start, shown)
        return Policy(practise(rule, self.rounds, problem), problem.spaces)


def soft_target(
    reward: Float[Array, " row"],
    discount: Float[Array, " row"],
    later_values: Float[Array, "critic row"],
    later_log_prob: Float[Array, " row"],
    temperature: Scalar,
) -> Float[Array, " row"]:
    """The soft Bellman backup under the more cautious critic."""
    return reward + discount * (later_values.min(axis=0) - temperature * later_log_prob)


class _State(NamedTuple):
    actor: Optimised[Reflex]
    critics: Optimised[Critics]
    targets: Critics
    log_temperature: Optimised[Scalar]
    anchor: Reflex | None
    rewards: Moments
    updates: Array


class _SoftActorCritic(Rule):
    sac: SAC
    layout: PyTree
    actions: Actions
    start: Reflex | None
    shown: PyTree  # some demonstrated observations, if there are any

    def init(self, replay: Replay, keys: PRNGKeyArray) -> _State:
        sac = self.sac
        actor = self.start or Reflex.untrained(self.layout, self.actions, sac.hidden, keys[0])
        critics = tuple(
            Network.untrained(
                self.layout, sac.hidden, 1, x, extra=self.actions.size, normalised=sac.normalised
            )
            for x in keys[1:3]
        )
        if self.shown is not None:
            critics = scaled_to(critics, self.shown)
        return _State(
            Optimised.of(replace(actor, spread_gain=1.0), self._adam()),
            Optimised.of(critics, self._adam()),
            critics,
            Optimised.of(
                jnp.log(sac.temperature if self.start is None else sac.temperature / 10),
                self._adam(),
            ),
            self.start,
            replay.shown_rewards(),
            jnp.int32(0),
        )

    def actor(self, state: _State) -> Reflex:
        return state.actor.model

    def seen(self, state: _State, replay: Replay, runs: Steps) -> _State:
        steps = runs.flat()
        actor, critics, targets = scaled_to(
            (state.actor.model, state.critics.model, state.targets), steps.before, steps.running
        )
        return state._replace(
            actor=state.actor if self.start else replace(state.actor, model=actor),
            critics=replace(state.critics, model=critics),
            targets=targets,
            rewards=state.rewards.seen(steps.reward[:, None], steps.running),
        )

    def update(self, state: _State, replay: Replay, keys: PRNGKeyArray) -> tuple[_State, Figures]:
        sac = self.sac
        rows = replay.draw(sac.batch, sac.demonstration_share, keys[0])
        batch = at(replay.rows, rows)
        on = replay.stretch(rows, sac.n_steps, sac.discount, short_of_end=True)
        if sac.demonstration_noise:
            noise = sac.demonstration_noise * jax.random.normal(keys[3], batch.action.shape)
            blurred = jnp.clip(batch.action + noise * (rows < replay.shown)[:, None], -1, 1)
            batch = batch._replace(action=blurred)
        temperature = jnp.exp(state.log_temperature.model)
        critics, critic_loss = self._judge(state, batch, on, temperature, keys[1])
        state = state._replace(
            critics=critics,
            targets=drawn_towards(state.targets, critics.model, sac.target_rate),
            updates=state.updates + 1,
        )
        improve = partial(self._improve, seen=batch.before, temperature=temperature, key=keys[2])
        warm = state.updates > sac.critic_warm_up
        state = only_if(warm, improve, state) if self.start else improve(state)
        return state, {"critic_loss": critic_loss, "temperature": temperature}

    def _judge(
        self, state: _State, batch: Transitions, on: Stretch, temperature: Scalar, key: PRNGKeyArray
    ) -> tuple[Optimised, Scalar]:
        action, log_prob = jax.vmap(state.actor.model)(on.after).sample_with_log_prob(key)
        size = self.sac.reward_size or state.rewards.size[0]
        reward = REWARD_SIZE * on.reward / jnp.where(size > 0, size, 1)
        later = _values(state.targets, on.after, action)
        target = soft_target(reward, on.discount, later, log_prob, temperature)

        def loss(critics: Critics) -> tuple[Scalar, None]:
            return jnp.mean((_values(critics, batch.before, batch.action) - target) ** 2), None

        return state.critics.descend(loss, self._adam())[:2]

    def _improve(
        self, state: _State, seen: PyTree, temperature: Scalar, key: PRNGKeyArray
    ) -> _State:
        critics = state.critics.model
        slope_at = jax.grad(lambda action: _values(critics, seen, action).min(axis=0).sum())

        def loss(actor: Reflex) -> tuple[Scalar, Scalar]:
            said = jax.vmap(actor)(seen)
            action, log_prob = said.sample_with_log_prob(key)
            slope = slope_at(jax.lax.stop_gradient(action))
            gain = jnp.sum(slope * action, axis=1) - temperature * log_prob
            if state.anchor is None:
                return -gain.mean(), log_prob.mean()
            strayed = jnp.sum((said.mode() - jax.vmap(state.anchor)(seen).mode()) ** 2, axis=1)
            gain /= jnp.sqrt(jnp.mean(slope**2)) + temperature
            return jnp.mean(self.sac.tether * strayed - gain), log_prob.mean()

        actor, _, log_prob = state.actor.descend(loss, self._adam(0.1 if self.start else 1))
        # The temperature rises while the entropy is below minus the number of actions.
        log_temperature = state.log_temperature.descend(
            lambda x: (-x * (log_prob - self.actions.size), None), self._adam()
        )[0]
        anchor = state.anchor and drawn_towards(state.anchor, actor.model, self.sac.tether_rate)
        return state._replace(actor=actor, log_temperature=log_temperature, anchor=anchor)

    def _adam(self, share: float = 1.0) -> optax.GradientTransformation:
        return optax.adam(share * self.sac.learning_rate)


def _values(critics: Critics, observations: PyTree, actions: Array) -> Float[Array, "critic row"]:
    return jnp.stack([jax.vmap(critic)(observations, actions)[:, 0] for critic in critics])

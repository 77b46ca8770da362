"""Deep Q-learning from Demonstrations (Hester et al. 2018). With none, it is plain DQN."""

from dataclasses import replace
from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, Float, Int, PRNGKeyArray, Scalar

from skyrelay.learn.collector import Steps
from skyrelay.learn.descent import matrices
from skyrelay.learn.encoding import Moments
from skyrelay.learn.episodes import at
from skyrelay.learn.fit import Figures
from skyrelay.learn.method import Method
from skyrelay.learn.off_policy import Rounds, Rule, practise, rehearse
from skyrelay.learn.policy import Policy
from skyrelay.learn.priorities import Priorities
from skyrelay.learn.problem import Problem
from skyrelay.learn.q_actor import QActor
from skyrelay.learn.q_learning import QNetwork, QPair, of_actions
from skyrelay.learn.replay import Replay, Stretch
from skyrelay.learn.spaces import Choices
from skyrelay.problems import InputError

# Rewards are scaled to a root mean square of 1, or less if one would then exceed this.
LARGEST_REWARD = 10.0


class DQfD(Method):
    network: QNetwork = QNetwork()
    rounds: Rounds = Rounds(steps=256, updates_per_step=0.25, copies=8)
    pretraining: int = 5000  # updates on the demonstrations alone

    n_steps: int = 10
    n_step_weight: float = 1.0
    margin: float = 0.8
    margin_weight: float = 1.0
    l2_weight: float = 1e-5

    priority_power: float = 0.4  # alpha
    correction_power: float = 0.6  # beta
    demonstration_bonus: float = 1.0
    own_bonus: float = 0.001

    exploration: float = 0.01  # epsilon
    annealing: float = 0.2  # from nothing, epsilon falls from 1 over this share of the steps

    def solve(self, problem: Problem) -> Policy:
        if not isinstance(problem.spaces.actions, Choices):
            raise InputError("DQfD takes discrete actions. For continuous ones, use SAC or DAPG.")
        if problem.shown is not None and problem.shown.rewards is None:
            raise InputError("DQfD needs demonstrations with rewards. Without them, use SQIL.")
        ignorant = problem.shown is None and problem.start is None
        annealing = jnp.float32(ignorant * self.annealing * problem.steps)
        rule = _DQfD(self, self.network.first_actor(problem), annealing)
        practised = isinstance(problem.start, QActor) and problem.collectors
        if problem.shown is not None and not practised:
            rule = replace(rule, start=rehearse(rule, self.rounds, problem, self.pretraining))
        actor = practise(rule, self.rounds, problem) if problem.collectors else rule.start
        return Policy(actor.behaving(0, self.exploration), problem.spaces)


def large_margin_loss(q: Float[Array, " actions"], shown: Int[Array, ""], margin: float) -> Scalar:
    """Zero once the demonstrated action leads every other by `margin` (eq. 2)."""
    handicap = margin * (jnp.arange(len(q)) != shown)
    return jnp.max(q + handicap) - of_actions(q, shown)


def double_q(online: Float[Array, "row action"], target: Float[Array, "row action"]) -> Array:
    """The target network's value of the action that the online one prefers."""
    return of_actions(target, online.argmax(axis=-1))


class _State(NamedTuple):
    q: QPair
    priorities: Priorities
    highest: Scalar  # of the priorities so far, which new steps get
    rewards: Moments
    largest_reward: Scalar


class _DQfD(Rule):
    dqfd: DQfD
    start: QActor
    annealing: Scalar  # steps

    def init(self, replay: Replay, key: PRNGKeyArray) -> _State:
        return _State(
            QPair.of(self.dqfd.network, self._exploring(self.start, replay)),
            Priorities.of(replay.is_shown.astype(float)),
            jnp.ones(()),
            replay.shown_rewards(),
            jnp.abs(replay.rows.reward).max(),
        )

    def actor(self, state: _State) -> QActor:
        return state.q.actor

    def seen(self, state: _State, replay: Replay, runs: Steps) -> _State:
        steps = runs.flat()
        q = state.q.seen(steps)
        return _State(
            q.with_actor(self._exploring(q.actor, replay)),
            state.priorities.changed(replay.places(runs), state.highest * steps.running),
            state.highest,
            state.rewards.seen(steps.reward[:, None], steps.running),
            jnp.maximum(state.largest_reward, jnp.abs(steps.reward).max()),
        )

    def update(self, state: _State, replay: Replay, key: PRNGKeyArray) -> tuple[_State, Figures]:
        dqfd, discount = self.dqfd, self.dqfd.network.discount
        rows = state.priorities.draw(dqfd.network.batch, key)
        weights = state.priorities.corrections(rows, dqfd.correction_power)
        batch, shown = at(replay.rows, rows), rows < replay.shown
        near = self._target(state, replay.stretch(rows, 1, discount))
        far = self._target(state, replay.stretch(rows, dqfd.n_steps, discount))

        def loss(actor: QActor) -> tuple[Scalar, Array]:
            q = jax.vmap(actor)(batch.before)
            taken = of_actions(q, batch.action)
            terms = (
                (1, optax.huber_loss(taken, near)),
                (dqfd.n_step_weight, optax.huber_loss(taken, far)),
                (dqfd.margin_weight, shown * _margins(q, batch.action, dqfd.margin)),
            )
            each = sum(weight * term for weight, term in terms if weight)
            return jnp.mean(weights * each) + dqfd.l2_weight * _squared_size(actor), near - taken

        q, value, surprises = state.q.descend(loss)
        bonus = jnp.where(shown, dqfd.demonstration_bonus, dqfd.own_bonus)
        priorities = (jnp.abs(surprises) + bonus + 1e-12) ** dqfd.priority_power
        state = state._replace(
            q=q,
            priorities=state.priorities.changed(rows, priorities),
            highest=jnp.maximum(state.highest, priorities.max()),
        )
        return state, {"loss": value, "demonstration_share": shown.mean()}

    def _target(self, state: _State, stretch: Stretch) -> Float[Array, " row"]:
        unit = jnp.maximum(state.rewards.size[0], state.largest_reward / LARGEST_REWARD)
        online = jax.vmap(state.q.actor.advantage.network)(stretch.after)
        later = double_q(online, jax.vmap(state.q.target)(stretch.after))
        return stretch.reward / jnp.where(unit > 0, unit, 1) + stretch.discount * later

    def _exploring(self, actor: QActor, replay: Replay) -> QActor:
        falling = 1 - (replay.written + 1) / (self.annealing + 1)
        return actor.behaving(0, jnp.maximum(falling, self.dqfd.exploration))


_margins = jax.vmap(large_margin_loss, (0, 0, None))


def _squared_size(actor: QActor) -> Scalar:
    return optax.tree.norm(eqx.filter(actor, matrices(actor)), squared=True)

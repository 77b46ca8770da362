"""Deep Q-learning from Demonstrations (Hester et al. 2018). With none, it is plain DQN."""

from dataclasses import replace
from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array, Float, Int, PRNGKeyArray, Scalar

from skyrelay.learn.collector import Steps
from skyrelay.learn.descent import matrices
from skyrelay.learn.encoding import Moments
from skyrelay.learn.episodes import at, draw_below
from skyrelay.learn.fit import Figures
from skyrelay.learn.method import Method
from skyrelay.learn.off_policy import Rounds, Rule, practise, rehearse
from skyrelay.learn.policy import Policy
from skyrelay.learn.priorities import Priorities
from skyrelay.learn.problem import Problem
from skyrelay.learn.q_actor import QActor
from skyrelay.learn.q_learning import QNetwork, QPair, of_actions
from skyrelay.learn.replay import Replay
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

    double: bool = True  # false: the target network both picks the later action and values it

    def solve(self, problem: Problem) -> Policy:
        if not isinstance(problem.spaces.actions, Choices):
            raise InputError("DQfD takes discrete actions. For continuous ones, use SAC or DAPG.")
        if problem.shown is not None and problem.shown.rewards is None:
            raise InputError("DQfD needs demonstrations with rewards. Without them, use SQIL.")
        ignorant = problem.shown is None and problem.start is None
        annealing = jax.device_put(np.float32(ignorant * self.annealing * problem.steps))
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
    priorities: Priorities | None  # None: all rows are as likely
    highest: Scalar  # of the priorities so far, which new steps get
    rewards: Moments
    largest_reward: Scalar


class _DQfD(Rule):
    dqfd: DQfD
    start: QActor
    annealing: Scalar  # steps

    def init(self, replay: Replay, keys: PRNGKeyArray) -> _State:
        return _State(
            QPair.of(self.dqfd.network, self._exploring(self.start, replay)),
            Priorities.of(replay.is_shown.astype(float)) if self.dqfd.priority_power else None,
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
            state.priorities
            and state.priorities.changed(replay.places(runs), state.highest * steps.running),
            state.highest,
            state.rewards.seen(steps.reward[:, None], steps.running),
            jnp.maximum(state.largest_reward, jnp.abs(steps.reward).max()),
        )

    def update(self, state: _State, replay: Replay, keys: PRNGKeyArray) -> tuple[_State, Figures]:
        dqfd = self.dqfd
        rows, weights = self._draw(state.priorities, replay, keys[0])
        batch, shown = at(replay.rows, rows), rows < replay.shown
        spans = (1, dqfd.n_steps) if dqfd.n_step_weight else (1,)
        near, *far = self._targets(state, replay, rows, spans)

        def loss(actor: QActor) -> tuple[Scalar, Array]:
            q = jax.vmap(actor)(batch.before)
            taken = of_actions(q, batch.action)
            each = optax.huber_loss(taken, near)
            each += dqfd.n_step_weight * sum(optax.huber_loss(taken, x) for x in far)
            each += dqfd.margin_weight * shown * _margins(q, batch.action, dqfd.margin)
            penalty = dqfd.l2_weight and dqfd.l2_weight * _squared_size(actor)
            return jnp.mean(weights * each) + penalty, near - taken

        q, value, surprises = state.q.descend(loss)
        bonus = jnp.where(shown, dqfd.demonstration_bonus, dqfd.own_bonus)
        priorities = (jnp.abs(surprises) + bonus + 1e-12) ** dqfd.priority_power
        state = state._replace(
            q=q,
            priorities=state.priorities and state.priorities.changed(rows, priorities),
            highest=jnp.maximum(state.highest, priorities.max()),
        )
        return state, {"loss": value, "demonstration_share": shown.mean()}

    def _draw(
        self, priorities: Priorities | None, replay: Replay, key: PRNGKeyArray
    ) -> tuple[Int[Array, " row"], Float[Array, " row"]]:
        """Rows, and their importance weights."""
        size = self.dqfd.network.batch
        if priorities is None:
            return draw_below(replay.filled, (size,), key), jnp.ones(size)
        rows = priorities.draw(size, key)
        return rows, priorities.corrections(rows, self.dqfd.correction_power)

    def _targets(
        self, state: _State, replay: Replay, rows: Int[Array, " row"], spans: tuple[int, ...]
    ) -> Float[Array, "span row"]:
        """For each number of steps, in one pass through each network."""
        stretches = [replay.stretch(rows, steps, self.dqfd.network.discount) for steps in spans]
        on = jax.tree.map(lambda *x: jnp.concatenate(x), *stretches)
        unit = jnp.maximum(state.rewards.size[0], state.largest_reward / LARGEST_REWARD)
        values = jax.vmap(state.q.target)(on.after)
        picking = (
            jax.vmap(state.q.actor.advantage.network)(on.after) if self.dqfd.double else values
        )
        later = double_q(picking, values)
        targets = on.reward / jnp.where(unit > 0, unit, 1) + on.discount * later
        return targets.reshape(len(spans), -1)

    def _exploring(self, actor: QActor, replay: Replay) -> QActor:
        falling = 1 - (replay.written + 1) / (self.annealing + 1)
        return actor.behaving(0, jnp.maximum(falling, self.dqfd.exploration))


_margins = jax.vmap(large_margin_loss, (0, 0, None))


def _squared_size(actor: QActor) -> Scalar:
    return optax.tree.norm(eqx.filter(actor, matrices(actor)), squared=True)

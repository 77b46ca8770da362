"""Collecting experience from a JAX simulator, under `lax.scan`."""

from functools import partial
from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Int, PRNGKeyArray, PyTree, Scalar

from skyrelay.learn.actors import Actor
from skyrelay.learn.collector import Collector, Steps
from skyrelay.learn.compiling import SOON, compiled
from skyrelay.learn.distributions import Choice, likeliest, sampled
from skyrelay.learn.simulator import Simulator
from skyrelay.learn.spaces import Actions, layout_of


class _Cursor(NamedTuple):
    state: PyTree
    age: Int[Array, ""]
    earned: Scalar


class Simulated(eqx.Module, Collector):
    simulator: Simulator
    actions: Actions | None = None  # None: the actor gives the simulator's own actions

    @property
    def max_steps(self) -> int:
        return self.simulator.max_steps

    @property
    def layout(self) -> PyTree:
        return layout_of(self.simulator.observation_space)

    @compiled(SOON)
    def begin(self, copies: int, key: PRNGKeyArray) -> _Cursor:
        return jax.vmap(self._new)(jax.random.split(key, copies))

    @compiled(SOON)
    def steps(
        self, actor: Actor, cursor: _Cursor, count: int, key: PRNGKeyArray
    ) -> tuple[_Cursor, Steps]:
        def step(cursor: _Cursor, keys: PRNGKeyArray) -> tuple[_Cursor, Steps]:
            cursor, step = self._advance(cursor, actor, None, None, sampled, keys[0])
            return _either(step.ended, self._new(keys[1]), cursor), step

        copies = len(cursor.age)
        keys = jax.random.split(key, (copies, -(-count // copies), 2))
        return jax.vmap(partial(jax.lax.scan, step))(cursor, keys)

    @compiled(SOON)
    def episodes(
        self, actor: Actor, tasks: int, attempts: int, choose: Choice, key: PRNGKeyArray
    ) -> tuple[Steps, PyTree]:
        def task(keys: PRNGKeyArray) -> tuple[Steps, PyTree]:
            state = self.simulator.reset(keys[0])
            briefing = actor.prepare(self.simulator.context(state))
            attempt = partial(self.roll_out, actor, state, briefing, choose)
            return jax.vmap(attempt)(keys[1:]), briefing

        return jax.vmap(task)(jax.random.split(key, (tasks, attempts + 1)))

    @compiled(SOON)
    def returns(self, actor: Actor, episodes: int, key: PRNGKeyArray) -> Array:
        return self.episodes(actor, episodes, 1, likeliest, key)[0].earned[:, 0, -1]

    def roll_out(
        self, actor: Actor, state: PyTree, briefing: PyTree, choose: Choice, key: PRNGKeyArray
    ) -> Steps:
        """`max_steps` steps from a state. Those after the end stay where the episode ended."""

        def step(so_far: tuple, key: PRNGKeyArray) -> tuple[tuple, Steps]:
            cursor, carry, running = so_far
            moved, step = self._advance(cursor, actor, carry, briefing, choose, key)
            cursor = _either(running, moved, cursor)
            step = step._replace(
                reward=jnp.where(running, step.reward, 0),
                after=self.simulator.observe(cursor.state),
                running=running,
                earned=cursor.earned,
            )
            return (cursor, step.carry, running & ~step.ended), step

        start = _at_start(state), actor.begin(self.simulator.observe(state)), jnp.array(True)
        return jax.lax.scan(step, start, jax.random.split(key, self.max_steps))[1]

    def _new(self, key: PRNGKeyArray) -> _Cursor:
        return _at_start(self.simulator.reset(key))

    def _advance(
        self,
        cursor: _Cursor,
        actor: Actor,
        carry: PyTree,
        briefing: PyTree,
        choose: Choice,
        key: PRNGKeyArray,
    ) -> tuple[_Cursor, Steps]:
        act_key, step_key = jax.random.split(key)
        before = self.simulator.observe(cursor.state)
        code, carry = actor.act(before, carry, briefing, choose, act_key)
        action = code if self.actions is None else self.actions.decode(code)
        state, reward, terminated = self.simulator.step(cursor.state, action, step_key)
        reward, age = jnp.float32(reward), cursor.age + 1
        after, earned = self.simulator.observe(state), cursor.earned + reward
        flags = jnp.bool(terminated), age >= self.max_steps, jnp.array(True)
        return _Cursor(state, age, earned), Steps(
            before, code, reward, after, *flags, earned, carry
        )


def _at_start(state: PyTree) -> _Cursor:
    return _Cursor(state, jnp.int32(0), jnp.float32(0))


def _either(condition: Bool[Array, ""], this: _Cursor, that: _Cursor) -> _Cursor:
    return jax.tree.map(partial(jnp.where, condition), this, that)

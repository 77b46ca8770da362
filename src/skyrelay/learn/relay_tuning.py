"""What each level of a relay policy is paid for, and which of its decisions it learns from."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, PRNGKeyArray, PyTree

from skyrelay.learn.collector import Steps
from skyrelay.learn.distributions import Distribution
from skyrelay.learn.episodes import at
from skyrelay.learn.goals import goal_in, without_goal
from skyrelay.learn.hierarchy import RelayPolicy
from skyrelay.learn.natural import advantages, returns_to_go


class Decisions(NamedTuple):
    """Some of one level's decisions."""

    decide: Callable[[PyTree], Distribution]  # what any such level would say in their states
    chosen: Array
    lead: Float[Array, " decision"]


def legs_of(steps: Steps, period: int, discount: float) -> Steps:
    """Episodes by task and attempt as the high level lives them: its action is a subgoal."""
    length = steps.reward.shape[-1]
    first = jnp.arange(0, length, period)
    begun, ended = (
        at(steps, (slice(None), slice(None), x))
        for x in (first, jnp.minimum(first + period, length) - 1)
    )
    return ended._replace(
        before=begun.before,
        action=begun.carry.subgoal,
        reward=_by_leg(steps.reward, period) @ discount ** jnp.arange(period),
        terminated=_by_leg(steps.terminated & steps.running, period).any(axis=-1),
        truncated=_by_leg(steps.truncated & steps.running, period).any(axis=-1),
        running=begun.running,
    )


def high_decisions(
    legs: Steps, lead: Array, briefings: PyTree, count: int, key: PRNGKeyArray
) -> Decisions:
    where = _some(legs.running, count, key)
    leg = at(legs, where)
    asked = without_goal(leg.before), jax.vmap(goal_in)(leg.before), at(briefings, where[0])
    return Decisions(lambda high: jax.vmap(high)(*asked), leg.action, lead[where])


def low_decisions(policy: RelayPolicy, steps: Steps, count: int, key: PRNGKeyArray) -> Decisions:
    """The low level is paid for its progress towards a subgoal, until that changes."""
    flat, period = steps.flat(), policy.period
    before, after = (
        jnp.linalg.norm(jax.vmap(policy.goals.offset)(without_goal(x), flat.carry.subgoal), axis=-1)
        for x in (flat.before, flat.after)
    )
    progress = (before - after).reshape(steps.reward.shape) * steps.running
    returns = jax.lax.collapse(returns_to_go(_by_leg(progress, period), 1 - 1 / period), 2, 4)
    lead = jax.vmap(advantages)(returns[..., : progress.shape[-1]], steps.running)

    where = _some(steps.running, count, key)
    step = at(steps, where)
    asked = without_goal(step.before), step.carry.subgoal
    return Decisions(
        lambda low: jax.vmap(replace(policy, low=low).action)(*asked), step.action, lead[where]
    )


def _by_leg(values: Array, period: int) -> Array:
    padded = jnp.pad(values, ((0, 0), (0, 0), (0, -values.shape[-1] % period)))
    return padded.reshape(*values.shape[:2], -1, period)


def _some(among: Bool[Array, "..."], count: int, key: PRNGKeyArray) -> tuple[Array, ...]:
    """Indices of `count` true entries, evenly spread, so that none is drawn needlessly often."""
    running = jnp.cumsum(among.ravel())
    ranks = (jnp.arange(count) + jax.random.uniform(key)) * (running[-1] / count)
    flat = jnp.searchsorted(running, jnp.minimum(ranks.astype(int), running[-1] - 1), side="right")
    return jnp.unravel_index(flat, among.shape)

"""A replay buffer of fixed size, which compiled code writes in place."""

from dataclasses import replace
from math import prod
from typing import NamedTuple, Self

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray, PyTree

from skyrelay.learn.collector import Numbers, Steps
from skyrelay.learn.encoding import Moments
from skyrelay.learn.episodes import Episodes, at, draw_below
from skyrelay.learn.padding import roomy
from skyrelay.learn.spaces import Choices, Spaces, parts_of, per_part
from skyrelay.problems import InputError

MOST_BYTES = 2 * 2**30  # of observations; with images this, and not the capacity, is the limit


class Transitions(NamedTuple):
    before: PyTree
    action: Numbers
    reward: Float[Numbers, " row"]
    after: PyTree
    terminated: Bool[Numbers, " row"]
    cut: Bool[Numbers, " row"]  # the next row does not follow on from this one


class Stretch(NamedTuple):
    """Some steps on from each row."""

    reward: Float[Array, " row"]  # their discounted sum
    after: PyTree
    discount: Float[Array, " row"]  # of the value of `after`; 0 if the episode terminated


class Replay(eqx.Module):
    """The demonstrations come first and stay. The rest is a ring."""

    rows: Transitions
    written: Int[Array, ""]  # to the ring, ever
    shown: Int[Array, ""]

    @classmethod
    def holding(cls, demos: Episodes | None, spaces: Spaces, capacity: int) -> Self:
        row_bytes = sum(prod(x.shape) * np.dtype(x.dtype).itemsize for x in parts_of(spaces.layout))
        size, actions = min(capacity, MOST_BYTES // (2 * row_bytes)), spaces.actions
        shown = None if demos is None else transitions_of(demos)
        count = 0 if shown is None else len(shown.reward)
        size += roomy(count) - count
        seen = per_part(lambda part: np.zeros((size, *part.shape), part.dtype), spaces.layout)
        discrete = isinstance(actions, Choices)
        action = (
            np.zeros(size, np.int32) if discrete else np.zeros((size, actions.size), np.float32)
        )
        flags = np.ones(size, bool)
        rows = Transitions(seen, action, np.zeros(size, np.float32), seen, flags, flags)
        if shown is not None:
            rows = jax.tree.map(lambda *x: np.concatenate(x), shown, rows)
        return cls(*jax.device_put((rows, np.int32(0), np.int32(count))))

    @property
    def capacity(self) -> Int[Array, ""]:
        return len(self.rows.reward) - self.shown

    @property
    def filled(self) -> Int[Array, ""]:
        """The rows in use, which are the first ones."""
        return jnp.minimum(self.shown + self.written, len(self.rows.reward))

    @property
    def is_shown(self) -> Bool[Array, " row"]:
        return jnp.arange(len(self.rows.reward)) < self.shown

    def shown_rewards(self) -> Moments:
        return Moments.empty(1).seen(self.rows.reward[:, None], self.is_shown)

    def places(self, runs: Steps) -> Int[Array, " step"]:
        """The rows that `with_steps` will write; past the end for steps that it will drop."""
        running = runs.running.ravel()
        ring = (self.written + jnp.cumsum(running) - 1) % self.capacity
        return self.shown + jnp.where(running, ring, self.capacity)

    def with_steps(self, runs: Steps) -> Self:
        steps, cut, places = (
            runs.flat(),
            jnp.asarray(runs.ended).at[:, -1].set(True).ravel(),
            self.places(runs),
        )
        new = Transitions(
            steps.before, steps.action, steps.reward, steps.after, steps.terminated, cut
        )
        rows = jax.tree.map(lambda old, x: old.at[places].set(x, mode="drop"), self.rows, new)
        return replace(self, rows=rows, written=self.written + steps.running.sum())

    def draw(self, size: int, shown_share: float, key: PRNGKeyArray) -> Int[Array, " size"]:
        """Rows at random, this share of them from the demonstrations if there are any."""
        from_shown = jnp.arange(size) < shown_share * size * (self.shown > 0)
        own = self.filled - self.shown
        first, count = jnp.where(from_shown, 0, self.shown), jnp.where(from_shown, self.shown, own)
        return first + draw_below(count, (size,), key)

    def stretch(
        self, rows: Int[Array, " row"], steps: int, discount: float, *, short_of_end: bool = False
    ) -> Stretch:
        """This many steps, or as many as follow on from each other.

        `short_of_end` stops before a later step that terminates, so that its learned value counts.
        """
        ahead = rows[:, None] + jnp.arange(steps)
        ahead = jnp.where(ahead < len(self.rows.reward), ahead, ahead - self.capacity)
        stops = self.rows.cut[ahead]
        if short_of_end:
            stops |= jnp.roll(self.rows.terminated[ahead], -1, axis=1)
        last = stops.at[:, -1].set(True).argmax(axis=1)
        weights = discount ** np.arange(steps) * (jnp.arange(steps) <= last[:, None])
        end = ahead[jnp.arange(len(rows)), last]
        return Stretch(
            jnp.sum(self.rows.reward[ahead] * weights, axis=1),
            at(self.rows.after, end),
            discount ** (last + 1.0) * ~self.rows.terminated[end],
        )


def transitions_of(demos: Episodes) -> Transitions:
    """Those whose outcome is known: the next state was recorded, or nothing follows."""
    demos = jax.device_get(demos)
    row = np.arange(len(demos.recorded))
    terminated = np.isin(row + 1, np.asarray(demos.last)[demos.terminated])
    known = demos.recorded & ~np.isin(row, demos.last) & (np.roll(demos.recorded, -1) | terminated)
    row = row[known]
    if not len(row):
        raise InputError(
            "No demonstrated step shows where it led. Give each episode the observation after its "
            "last action, or mark it as terminated."
        )
    reward = np.zeros(len(row), np.float32) if demos.rewards is None else demos.rewards[row]
    before, after = at(demos.observations, row), at(demos.observations, row + 1)
    return Transitions(before, demos.actions[row], reward, after, terminated[row], ~known[row + 1])

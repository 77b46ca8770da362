"""Demonstrations with room for a policy's own episodes, so that these can be relabelled too."""

from dataclasses import replace
from math import prod
from typing import Self

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int, PRNGKeyArray, PyTree

from skyrelay.learn.collector import Steps
from skyrelay.learn.episodes import Episodes, at, draw_below
from skyrelay.learn.goals import goal_in, has_goal, without_goal
from skyrelay.learn.replay import MOST_BYTES


class Pool(eqx.Module):
    """The demonstrations stay, and the oldest of the policy's episodes give way to new ones."""

    episodes: Episodes
    wanted: Float[Array, "slot goal"]  # the goals that the policy was given
    added: Int[Array, ""]
    shown: Int[Array, ""]  # demonstrations; any padding comes between them and the slots

    @classmethod
    def of(cls, demos: Episodes, slots: int, max_steps: int, layout: PyTree) -> Self:
        """With this many slots, or as many as fit the memory that a replay buffer may take."""
        row_bytes = sum(x[0].nbytes for x in jax.tree.leaves(demos.observations))
        slots = min(slots, max(MOST_BYTES // (row_bytes * (max_steps + 1)), 1))

        def longer(rows: Array, count: int) -> Array:
            return jnp.concatenate([rows, jnp.zeros((count, *rows.shape[1:]), rows.dtype)])

        rows = slots * (max_steps + 1)
        starts = len(demos.recorded) + jnp.arange(slots) * (max_steps + 1)
        episodes = Episodes(
            observations=jax.tree.map(lambda x: longer(x, rows), demos.observations),
            actions=longer(demos.actions, rows),
            first=jnp.append(demos.first, starts),
            last=jnp.append(demos.last, starts + 1),
            recorded=jnp.append(demos.recorded, jnp.ones(rows, bool)),
            goals=None if demos.goals is None else longer(demos.goals, slots),
        )
        size = prod(layout["desired_goal"].shape) if has_goal(layout) else 0
        return cls(episodes, jnp.zeros((slots, size)), jnp.int32(0), demos.count)

    @property
    def slots(self) -> int:
        return len(self.wanted)

    @property
    def first_slot(self) -> int:
        return len(self.episodes) - self.slots

    @property
    def filled(self) -> Int[Array, ""]:
        return jnp.minimum(self.added, self.slots)

    def with_episodes(self, attempts: Steps) -> Self:
        """From `Collector.episodes`."""
        steps = jax.tree.map(lambda x: jax.lax.collapse(x, 0, 2)[: self.slots], attempts)
        old = self.episodes
        count, length = steps.reward.shape
        slot = self.first_slot + (self.added + jnp.arange(count)) % self.slots
        rows = old.first[slot, None] + jnp.arange(length)
        observations = jax.tree.map(
            lambda kept, before, after: (
                kept.at[rows[:, 0]].set(before[:, 0]).at[rows + 1].set(after)
            ),
            old.observations,
            without_goal(steps.before),
            without_goal(steps.after),
        )
        episodes = replace(
            old,
            observations=observations,
            actions=old.actions.at[rows].set(steps.action),
            last=old.last.at[slot].set(old.first[slot] + steps.running.sum(axis=1)),
        )
        wanted = self.wanted.at[slot - self.first_slot].set(
            jax.vmap(goal_in)(at(steps.before, np.s_[:, 0]))
        )
        return replace(self, episodes=episodes, wanted=wanted, added=self.added + count)

    def draw(
        self, size: int, key: PRNGKeyArray, own_share: float | None = None
    ) -> Int[Array, " size"]:
        """Episodes at random: each with this chance of being the policy's own, or all alike."""
        which_key, episode_key = jax.random.split(key)
        even = self.filled / (self.filled + self.shown)
        own = jax.random.bernoulli(which_key, even if own_share is None else own_share, (size,))
        among = jnp.where(own, self.filled, self.shown)
        return own * self.first_slot + draw_below(among, (size,), episode_key)

    def draw_wanted(self, size: int, key: PRNGKeyArray) -> Float[Array, "size goal"]:
        return self.wanted[draw_below(self.filled, (size,), key)]

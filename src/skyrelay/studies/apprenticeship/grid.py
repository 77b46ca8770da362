"""Apprentices and mimics on the grid of macrocells, all valued exactly."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import jax
import numpy as np
from scipy.ndimage import distance_transform_edt

from skyrelay.learn.episodes import Episodes
from skyrelay.learn.expectations import exact_visits, step_weights
from skyrelay.learn.mdp import MDP
from skyrelay.learn.planning import ByAction, Dynamics, greedy
from skyrelay.learn.policy import Policy
from skyrelay.learn.tabular import Table
from skyrelay.methods.apprenticeship import Apprenticeship
from skyrelay.studies.apprenticeship.size import Size
from skyrelay.worlds import grids

DISCOUNT = 0.99
VARIANTS = "max-margin", "projection"
NAMES = {
    "max-margin": "Max-margin",
    "projection": "Projection",
    "all starts": "Max-margin from all starts",
    "mimic": "Mimicking",
    "majority": "Majority in each macrocell",
    "neighbour": "Nearest demonstrated cell",
}


@dataclass(frozen=True)
class Grid:
    """One seed's task, its expert and the demonstrations."""

    size: Size
    seed: int

    @cached_property
    def task(self) -> MDP:
        return grids.macrocell_grid(self.seed, self.size.side, self.size.grid_steps)

    @cached_property
    def blocks(self) -> np.ndarray:
        return grids.macrocells(self.size.side)

    @cached_property
    def dynamics(self) -> Dynamics:
        return Dynamics.of(self.task)

    @cached_property
    def expert(self) -> ByAction:
        return np.eye(len(grids.MOVES))[self.dynamics.plan(DISCOUNT)]

    @cached_property
    def demos(self) -> Episodes:
        expert = Table(jax.device_put(self.expert))
        return grids.demonstrations(self.task, expert, max(self.size.episodes), self.seed)

    def visits(self, policy: ByAction) -> np.ndarray:
        return exact_visits(self.dynamics, policy, step_weights(self.task.max_steps, DISCOUNT))[0]

    def mixed_visits(self, policy: Policy) -> np.ndarray:
        members, shares = jax.device_get((policy.actor.members.chances, policy.actor.shares))
        return shares @ np.array([self.visits(member) for member in members])

    def apprentice(self, name: str, episodes: int) -> Policy:
        size, features = self.size, np.eye(grids.ACROSS**2)
        method = Apprenticeship(
            lambda state: features[self.blocks[state]],
            "projection" if name == "projection" else "max-margin",
            iterations=size.plans,
            discount=DISCOUNT,
            shown_starts=name != "all starts",
        )
        if episodes > size.few:
            method = replace(method, iterations=size.plans_to_converge, tolerance=0.0)
        return method.fit(self.demos.subset(range(episodes)), self.task)

    def mimics(self, episodes: int) -> dict[str, ByAction]:
        """Where a mimic has been shown nothing, it acts at random."""
        demos, counts = (
            jax.device_get(self.demos.subset(range(episodes))),
            np.zeros_like(self.expert),
        )
        np.add.at(counts, tuple(np.delete([demos.observations, demos.actions], demos.last, 1)), 1)
        votes = np.array([np.bincount(self.blocks, column) for column in counts.T]).T
        unseen = (counts.sum(axis=1) == 0).reshape(self.size.side, -1)
        row, column = distance_transform_edt(unseen, return_distances=False, return_indices=True)
        return {
            "mimic": greedy(counts),
            "majority": greedy(votes)[self.blocks],
            "neighbour": greedy(counts)[(row * self.size.side + column).ravel()],
        }

    def trials(self) -> Iterator[dict[str, Any]]:
        """Each learner's share of the expert's value, and an apprentice's margins on the way."""
        rewards = grids.macrocell_weights(self.seed)[self.blocks]
        best = self.visits(self.expert) @ rewards
        for episodes in self.size.episodes:
            visits, margins = {}, {}
            for name in self._apprentices(episodes):
                policy = self.apprentice(name, episodes)
                visits[name], margins[name] = (
                    self.mixed_visits(policy),
                    list(policy.curve["margin"]),
                )
            visits |= {name: self.visits(table) for name, table in self.mimics(episodes).items()}
            for name, each in visits.items():
                labels = {"learner": name, "seed": self.seed, "episodes": episodes}
                yield labels | {"value": each @ rewards / best, "margin": margins.get(name)}

    def _apprentices(self, episodes: int) -> tuple[str, ...]:
        if episodes <= self.size.few:
            return *VARIANTS, "all starts"
        return VARIANTS if episodes == max(self.size.episodes) else ()

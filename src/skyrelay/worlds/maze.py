"""A point in a maze, drawn as text."""

from collections import deque

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Scalar

from skyrelay.learn.episodes import Episodes, Task
from skyrelay.learn.goals import Coordinates, Observation
from skyrelay.learn.simulator import Action, Simulator

STRIDE = 0.25  # cells a step, along each axis
Cell = tuple[int, int]


class Maze(Simulator):
    """`#` is a wall, and walls enclose the maze. A state is (row, column); arriving earns 1."""

    max_steps: int
    rows: tuple[str, ...]
    goals: Coordinates = eqx.field(default=Coordinates(size=2, tolerance=0.4))

    def step(self, observation: Observation, action: Action, task: Task) -> Observation:
        walls = jnp.array([[mark == "#" for mark in row] for row in self.rows])
        for axis in range(2):  # one at a time, so that the point slides along a wall
            moved = observation.at[axis].add(STRIDE * jnp.clip(action[axis], -1, 1))
            row, column = jnp.round(moved).astype(int)
            observation = jnp.where(walls[row, column], observation, moved)
        return observation

    def finished(self, observation: Observation, task: Task) -> Bool[Array, ""]:
        return self.goals.reached(observation, task.goal)

    def reward(self, before: Observation, after: Observation, task: Task) -> Scalar:
        return self.finished(after, task).astype(float)

    def demonstrations(self, count: int, seed: int) -> Episodes:
        """Shaky walks along shortest paths between random cells."""
        rng = np.random.default_rng(seed)
        cells = [
            (r, c) for r, row in enumerate(self.rows) for c, mark in enumerate(row) if mark != "#"
        ]
        walks = []
        for _ in range(count):
            start, goal = (cells[i] for i in rng.choice(len(cells), 2, replace=False))
            corners = np.array(_shortest_path(set(cells), start, goal), dtype=float)
            along = np.linspace(0, len(corners) - 1, 5 * (len(corners) - 1) + 1)
            walk = np.column_stack([np.interp(along, range(len(corners)), x) for x in corners.T])
            walks.append(walk + rng.uniform(-0.02, 0.02, walk.shape) + rng.uniform(-0.3, 0.3, 2))
        return Episodes.from_arrays(walks, [np.diff(walk, axis=0) / STRIDE for walk in walks])


def _shortest_path(cells: set[Cell], start: Cell, goal: Cell) -> list[Cell]:
    paths, unseen = deque([[start]]), cells - {start}
    while (path := paths.popleft())[-1] != goal:
        r, c = path[-1]
        near = sorted(unseen & {(r + 1, c), (r - 1, c), (r, c + 1), (r, c - 1)})
        unseen -= set(near)
        paths.extend([*path, cell] for cell in near)
    return path

"""A ball in a maze that is drawn as text, at the sizes of OGBench's point mazes."""

from typing import Any, NamedTuple

import gymnasium as gym
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, PRNGKeyArray, Scalar
from scipy.sparse.csgraph import shortest_path

from skyrelay.learn.episodes import Episodes
from skyrelay.learn.simulator import Simulator, SimulatorEnvironment

Cell = tuple[int, int]  # row and column
Place = Float[
    Array | np.ndarray, "2"
]  # x along a row and y down a column, from the centre of cell (1, 1)

CELL, RADIUS, STRIDE, TOLERANCE = 4.0, 0.7, 0.2, 1.0
JITTER = 1.0  # of starts and goals, along each axis
GIVE = 0.2  # walls are soft: this share of an overlap is left after a step


class Walk(NamedTuple):
    place: Place
    goal: Place


class Maze(Simulator):
    """`#` is a wall, and walls enclose the maze. Reaching the goal earns 1 and ends the episode.

    An episode is one of the `errands`, each from a cell to a cell, or else between any two cells.
    Mazes that differ only in an array of errands share their compiled code.
    """

    rows: tuple[str, ...] = ("#######", "#...#.#", "#.#.#.#", "#.#...#", "#######")
    errands: tuple[tuple[Cell, Cell], ...] | np.ndarray = ()
    max_steps: int = 1000

    @property
    def observation_space(self) -> gym.Space:
        place = gym.spaces.Box(-CELL, CELL * max(self.walls.shape), (2,))
        return gym.spaces.Dict({"observation": place, "desired_goal": place})

    @property
    def action_space(self) -> gym.Space:
        return gym.spaces.Box(-1, 1, (2,))

    @property
    def walls(self) -> np.ndarray:
        return np.array([[mark == "#" for mark in row] for row in self.rows])

    def reset(self, key: PRNGKeyArray) -> Walk:
        cell_key, jitter_key = jax.random.split(key)
        if len(self.errands):
            cells = jax.random.choice(cell_key, jnp.array(self.errands))
        else:
            cells = jax.random.choice(cell_key, np.argwhere(~self.walls), (2,), replace=False)
        return Walk(*centre(cells) + JITTER * jax.random.uniform(jitter_key, (2, 2), minval=-1))

    def observe(self, state: Walk) -> dict[str, Place]:
        return {"observation": state.place, "desired_goal": state.goal}

    def step(
        self, state: Walk, action: Array, key: PRNGKeyArray
    ) -> tuple[Walk, Scalar, Bool[Array, ""]]:
        place = self.moved(state.place, action)
        arrived = jnp.linalg.norm(place - state.goal) <= TOLERANCE
        return Walk(place, state.goal), arrived.astype(float), arrived

    def moved(self, place: Place, action: Place) -> Place:
        """The ball moves, and each wall that it then overlaps pushes it back."""
        place = place + STRIDE * jnp.clip(action, -1, 1)
        cell = _cell(place)
        inside = place - centre(cell)
        side, walls = jnp.where(inside[::-1] > 0, 1, -1), jnp.asarray(self.walls)
        gaps = CELL / 2 - jnp.abs(inside)
        beside = jnp.stack([walls[cell[0], cell[1] + side[1]], walls[cell[0] + side[0], cell[1]]])
        corner = walls[tuple(cell + side)] & ~beside.any()
        to_corner = jnp.linalg.norm(gaps) + 1e-9
        push = beside * jnp.maximum(RADIUS - gaps, 0)
        push += corner * jnp.maximum(RADIUS - to_corner, 0) * gaps / to_corner
        return place - (1 - GIVE) * push * side[::-1]

    def demonstrations(
        self, episodes: int, steps: int, noise: float = 0.5, seed: int = 0
    ) -> Episodes:
        """An expert heads for the next cell on the shortest way to a random goal, and so on."""
        cells = np.argwhere(~self.walls)
        adjacent = np.abs(cells[:, None] - cells).sum(axis=-1) == 1
        towards = shortest_path(adjacent, unweighted=True, return_predecessors=True)[1]
        np.fill_diagonal(towards, np.arange(len(cells)))  # [goal, here] is the next cell
        centres, towards = jnp.asarray(centre(cells)), jnp.asarray(towards)

        def step(walk: tuple[Place, Array], keys: PRNGKeyArray) -> tuple[tuple, tuple]:
            place, goal = walk
            here = jnp.abs(centres - place).max(axis=1).argmin()
            way = centres[towards[goal, here]] - place
            wanted = way / (jnp.linalg.norm(way) + 1e-6) + noise * jax.random.normal(keys[0], (2,))
            action = jnp.clip(wanted, -1, 1)
            after = self.moved(place, action)
            arrived = jnp.linalg.norm(after - centres[goal]) <= TOLERANCE
            following = jnp.where(arrived, jax.random.randint(keys[1], (), 0, len(cells)), goal)
            return (after, following), (self.observe(Walk(place, centres[goal])), action)

        def episode(key: PRNGKeyArray) -> tuple:
            keys = jax.random.split(key, (steps + 2, 2))
            start = Maze(rows=self.rows).reset(keys[0, 0]).place
            return jax.lax.scan(
                step, (start, jax.random.randint(keys[0, 1], (), 0, len(cells))), keys[1:]
            )[1]

        seen, actions = jax.device_get(
            jax.jit(jax.vmap(episode))(jax.random.split(jax.random.key(seed), episodes))
        )
        observations = [{name: x[number] for name, x in seen.items()} for number in range(episodes)]
        return Episodes.from_arrays(observations, actions[:, :-1])


def environment(**settings: Any) -> gym.Env:
    return SimulatorEnvironment(Maze(**settings))


def centre(cell: Array | np.ndarray) -> Place:
    return CELL * (cell[..., ::-1] - 1)


def _cell(place: Place) -> Array:
    return jnp.round(place[::-1] / CELL + 1).astype(int)

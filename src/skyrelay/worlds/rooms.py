"""Two rooms seen as pixels: fetch the key, go through the door, and reach the exit."""

from typing import Any, NamedTuple

import gymnasium as gym
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Int, PRNGKeyArray, Scalar, UInt8

from skyrelay.learn.simulator import Simulator, SimulatorEnvironment

Cell = Int[Array, "2"]  # row and column

SIDE, WALL = 6, 3  # in cells; the wall is a column
MOVES = np.array([[-1, 0], [0, 1], [1, 0], [0, -1]])
COLOURS = {
    "wall": (110, 110, 110),
    "door": (150, 70, 0),
    "exit": (0, 200, 0),
    "key": (255, 220, 0),
    "walker": (60, 90, 255),
}


class Visit(NamedTuple):
    walker: Cell
    key: Cell  # off the floor once it is held
    door: Cell
    exit: Cell


class Rooms(Simulator):
    """All four things are placed at random. The exit earns 1, and nothing else earns anything."""

    pixels: int = 2  # a side of a cell
    max_steps: int = 40

    @property
    def observation_space(self) -> gym.Space:
        return gym.spaces.Box(0, 255, (SIDE * self.pixels,) * 2 + (3,), np.uint8)

    @property
    def action_space(self) -> gym.Space:
        return gym.spaces.Discrete(len(MOVES))

    def reset(self, key: PRNGKeyArray) -> Visit:
        cells = SIDE * WALL
        most = jnp.array([cells, cells - 1, SIDE, SIDE, SIDE - WALL - 1])
        walker, apart, door, exit_row, exit_column = jax.random.randint(key, (5,), 0, most)
        places = (
            jnp.divmod(walker, WALL),
            jnp.divmod((walker + 1 + apart) % cells, WALL),
            (door, WALL),
            (exit_row, WALL + 1 + exit_column),
        )
        return Visit(*map(jnp.array, places))

    def step(
        self, state: Visit, action: Array, key: PRNGKeyArray
    ) -> tuple[Visit, Scalar, Bool[Array, ""]]:
        wanted = jnp.clip(state.walker + jnp.asarray(MOVES)[action], 0, SIDE - 1)
        passes = (wanted[1] != WALL) | ((wanted == state.door).all() & (state.key[0] < 0))
        walker = jnp.where(passes, wanted, state.walker)
        left = jnp.where((walker == state.key).all(), -1, state.key)
        out = (walker == state.exit).all()
        return state._replace(walker=walker, key=left), out.astype(float), out

    def observe(self, state: Visit) -> UInt8[Array, "side side 3"]:
        row, column = np.indices((SIDE * self.pixels,) * 2) // self.pixels
        covered = {name: (row == x[0]) & (column == x[1]) for name, x in state._asdict().items()}
        image = jnp.zeros(3, np.uint8)
        for name, colour in COLOURS.items():
            where = covered.get(name, column == WALL)
            image = jnp.where(where[..., None], np.array(colour, np.uint8), image)
        return image

    def expert(self, image: np.ndarray) -> int:
        """The first move of a shortest way, read from the picture."""
        cells = image[:: self.pixels, :: self.pixels]
        seen = {name: np.argwhere((cells == x).all(axis=-1)) for name, x in COLOURS.items()}
        walker = seen["walker"][0]
        aim = seen["key" if len(seen["key"]) else "door" if walker[1] < WALL else "exit"][0]
        down, right = aim - walker
        if down and walker[1] != WALL:
            return 2 if down > 0 else 0
        return 1 if right > 0 else 3


def environment(**settings: Any) -> gym.Env:
    return SimulatorEnvironment(Rooms(**settings))

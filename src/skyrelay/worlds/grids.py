"""Grid worlds as tabular MDPs: Abbeel and Ng's macrocells, and Syed and Schapire's maze."""

import jax
import numpy as np
from jaxtyping import Float, Int

from skyrelay.learn.mdp import MDP

MOVES = np.array([(-1, 0), (0, 1), (1, 0), (0, -1)])  # up, right, down and left
SLIP = 0.3  # the chance that a move goes in a random direction
REWARDED = 0.1  # the share of macrocells that pay
OBSTACLES, OBSTACLE_COST = 0.15, 2 / 3  # their share of the cells, and against 1 for the goal


def grid(rewards: Float[np.ndarray, "row column"], starts: np.ndarray, max_steps: int) -> MDP:
    """States are numbered row by row. A step earns the reward of the cell that it leads to."""
    cells = np.argwhere(np.ones_like(rewards))
    reached = np.clip(cells[:, None] + MOVES, 0, np.array(rewards.shape) - 1)
    shape = len(cells), len(MOVES), len(MOVES)
    successors = np.broadcast_to((reached @ (rewards.shape[1], 1))[:, None], shape)
    chances = np.broadcast_to((1 - SLIP) * np.eye(len(MOVES)) + SLIP / len(MOVES), shape)
    paid, ends = rewards.ravel()[successors], np.zeros(shape, bool)
    return MDP(chances, successors, paid, ends, starts.ravel() / starts.sum(), max_steps=max_steps)


def macrocells(side: int = 128, across: int = 8) -> Int[np.ndarray, " state"]:
    """The number of the square block that each state is in."""
    block = np.arange(side) * across // side
    return (across * block[:, None] + block).ravel()


def macrocell_weights(seed: int, across: int = 8) -> Float[np.ndarray, " macrocell"]:
    """Random rewards that add up to 1, for two macrocells or more."""
    random, weights = np.random.default_rng(seed), np.zeros(0)
    while np.count_nonzero(weights) < 2:
        weights = random.random(across**2) * (random.random(across**2) < REWARDED)
    return weights / weights.sum()


def macrocell_grid(seed: int, side: int = 128, across: int = 8, max_steps: int = 400) -> MDP:
    """Episodes start anywhere, and a few blocks pay for each step in them."""
    rewards = macrocell_weights(seed, across)[macrocells(side, across)].reshape(side, side)
    return grid(rewards, np.ones(side**2), max_steps)


def maze_rewards(seed: int, side: int = 30) -> Float[np.ndarray, "row column"]:
    """Scattered obstacles, which cost but do not block, and a goal in the last corner."""
    rewards = -OBSTACLE_COST * (np.random.default_rng(seed).random((side, side)) < OBSTACLES)
    rewards[0, 0], rewards[-1, -1] = 0, 1
    return rewards


def maze(rewards: Float[np.ndarray, "row column"]) -> MDP:
    """From the first corner, with three steps for each row. The goal pays for each step in it."""
    return grid(rewards, np.arange(rewards.size) == 0, 3 * len(rewards))


def with_twins(mdp: MDP) -> MDP:
    """Each action has a duplicate, so that many policies are equally good."""
    return jax.tree.map(lambda x: np.tile(x, (1, 2, 1)) if np.ndim(x) == 3 else x, mdp)

"""Grid worlds as tabular MDPs: Abbeel and Ng's macrocells, and Syed and Schapire's maze."""

import jax
import numpy as np
from jaxtyping import Float, Int

from skyrelay.learn.actors import Actor
from skyrelay.learn.distributions import sampled
from skyrelay.learn.episodes import Episodes
from skyrelay.learn.mdp import MDP
from skyrelay.learn.simulated import Simulated

MOVES = np.array([(-1, 0), (0, 1), (1, 0), (0, -1)])  # up, right, down and left
SLIP = 0.3  # the chance that a move goes in a random direction
ACROSS, REWARDED = 8, 0.1  # macrocells along a side, and the share of them that pay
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


def macrocells(side: int) -> Int[np.ndarray, " state"]:
    """The number of the square block that each state is in."""
    block = np.arange(side) * ACROSS // side
    return (ACROSS * block[:, None] + block).ravel()


def macrocell_weights(seed: int) -> Float[np.ndarray, " macrocell"]:
    """Random rewards that add up to 1, for two macrocells or more."""
    random, weights = np.random.default_rng(seed), np.zeros(0)
    while np.count_nonzero(weights) < 2:
        weights = random.random(ACROSS**2) * (random.random(ACROSS**2) < REWARDED)
    return weights / weights.sum()


def macrocell_grid(seed: int, side: int = 128, max_steps: int = 400) -> MDP:
    """Episodes start anywhere, and a few blocks pay for each step in them."""
    rewards = macrocell_weights(seed)[macrocells(side)].reshape(side, side)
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


def demonstrations(world: MDP, actor: Actor, episodes: int, seed: int) -> Episodes:
    """Episodes of a grid, all at once and with sampled actions."""
    steps = Simulated(world).episodes(actor, episodes, 1, sampled, jax.random.key(seed))[0]
    before, actions, after = jax.device_get((steps.before, steps.action, steps.after))
    states = np.hstack([before[:, 0], after[:, 0, -1:]])
    return Episodes.from_arrays(list(states), list(actions[:, 0]))

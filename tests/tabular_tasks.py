"""Tabular tasks for the tests of planning and of the methods that plan."""

from functools import cache

import gymnasium as gym
import numpy as np

from skyrelay import Episodes
from skyrelay.learn.mdp import MDP
from skyrelay.learn.planning import Dynamics

TAXI = next(name for name in gym.registry if name.startswith("Taxi-"))


def random_mdp(states, actions, max_steps=3):
    """With its transitions and rewards as matrices. The last state is terminal."""
    random = np.random.default_rng(0)
    chances = random.dirichlet(np.ones(states), (states, actions))
    rewards = random.uniform(-1, 1, (states, actions))
    mdp = MDP.from_matrices(chances, rewards, np.eye(states)[0], max_steps, terminal=(states - 1,))
    return mdp, chances, rewards


@cache
def toy_text(name):
    """The environment, and twenty episodes of its best policy."""
    env = gym.make(name)
    plan = Dynamics.of(MDP.from_gymnasium(env, 1)).plan(0.99)
    return env, Episodes.record(env, lambda state: plan[state], 20)

"""A 2x256 policy asked for 550 actions in turn. It is given its simulator for nothing."""

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3.common.policies import ActorCriticPolicy

from speed.flights.warm import report_warm

STEPS = 550

torch.set_num_threads(1)  # a second only slows so small a product
observations, actions = gym.spaces.Box(-1, 1, (7,)), gym.spaces.Box(-1, 1, (3,))
policy = ActorCriticPolicy(observations, actions, lambda _: 0.0, net_arch=[256, 256])


def fly() -> float:
    observation = np.zeros(7, np.float32)
    for _ in range(STEPS):
        observation[:3], _ = policy.predict(observation, deterministic=True)
    return STEPS


report_warm(fly, 20)

"""What a policy earns. Any entrant's will do, since all have Stable-Baselines3's `predict`."""

from typing import Any

import gymnasium as gym
import numpy as np

EPISODES, FIRST_SEED = 10, 1000


def mean_return(policy: Any, task: str) -> float:
    """Of the likeliest actions, from the same starts for every entrant."""
    envs = gym.vector.SyncVectorEnv([lambda: gym.make(task)] * EPISODES)
    seen, _ = envs.reset(seed=FIRST_SEED)
    earned, running = np.zeros(EPISODES), np.ones(EPISODES, bool)
    while running.any():
        seen, reward, terminated, truncated, _ = envs.step(
            policy.predict(seen, deterministic=True)[0]
        )
        earned += reward * running
        running &= ~(terminated | truncated)
    return float(earned.mean())

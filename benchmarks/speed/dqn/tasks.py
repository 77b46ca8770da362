"""The demonstrations, and the environment that ends a race to the goal."""

import time
from collections import deque
from typing import Any

import gymnasium as gym
import numpy as np

from speed.dqn.work import GOAL, TASK
from speed.race import report

LATEST = 10  # training episodes, whose mean return is held against the goal
SHOWN = 10  # episodes


class Finishing(gym.Wrapper):
    """Keeps the time from when it is made, and ends the program at the goal."""

    def __init__(self) -> None:
        super().__init__(gym.wrappers.RecordEpisodeStatistics(gym.make(TASK)))
        self._returns, self._steps = deque([0.0] * LATEST, LATEST), 0
        self._start = time.perf_counter()

    def step(self, action: Any) -> tuple:
        *outcome, info = self.env.step(action)
        self._steps += 1
        if "episode" in info:
            self._returns.append(info.pop("episode")["r"])
            if np.mean(self._returns) >= GOAL:
                report(time.perf_counter() - self._start, self._steps)
                raise SystemExit
        return *outcome, info


def demonstrations() -> list[tuple[np.ndarray, np.ndarray]]:
    """The observations and actions of a script, which keeps the pole up until the time limit."""
    env, episodes = gym.make(TASK), []
    for seed in range(SHOWN):
        seen, actions, ended = [env.reset(seed=seed)[0]], [], False
        while not ended:
            actions.append(int(seen[-1] @ (0.1, 0.3, 3, 1) > 0))
            observation, _, terminated, truncated, _ = env.step(actions[-1])
            seen.append(observation)
            ended = terminated or truncated
        episodes.append((np.array(seen), np.array(actions)))
    return episodes

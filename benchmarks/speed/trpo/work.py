"""The tasks, and the one judge of both entrants."""

import math
import time
from dataclasses import dataclass
from typing import Any

import gymnasium as gym

from speed.judging import mean_return
from speed.race import report

HIDDEN = (256, 256)
FLIGHT = "skyrelay.environments:skyrelay/Flight-v0"
JUDGED_EVERY = 16_384  # steps
LONGEST_TRIAL = 1000  # steps; a flight takes 300 at full speed


@dataclass(frozen=True)
class Task:
    name: str
    judgements: int
    goal: float | None = None  # the return at which training stops

    @property
    def steps(self) -> int:
        return self.judgements * JUDGED_EVERY


TASKS = {
    "equal": Task(FLIGHT, 5),
    "flight": Task(FLIGHT, 60, 0.9),
    "lander": Task("LunarLander-v3", 30, 100),  # neither entrant always reaches 200 in time
}


class Judge:
    """Keeps the time, which stands still while a policy is tried, and ends the program."""

    def __init__(self, task: Task) -> None:
        self._task, self._left, self._seconds = task, task.judgements, 0.0
        self._trial: Any = gym.make(task.name, max_episode_steps=LONGEST_TRIAL).spec
        self._since = time.perf_counter()

    def __call__(self, policy: Any) -> float:
        self._seconds += time.perf_counter() - self._since
        self._left -= 1
        goal = self._task.goal
        earned = mean_return(policy, self._trial) if goal or not self._left else math.nan
        reached = earned >= (goal or -math.inf)
        if reached or not self._left:
            report(self._seconds if reached else math.inf, earned)
            raise SystemExit
        self._since = time.perf_counter()
        return earned

"""OGBench's point mazes (Park et al. 2025): their layouts for the replica, and the scoring."""

from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, Self

import gymnasium as gym
import jax
import numpy as np

from skyrelay.learn.goals import has_goal
from skyrelay.learn.policy import Policy
from skyrelay.problems import InputError
from skyrelay.worlds.maze import Maze

MOST_COPIES = 25


@dataclass(frozen=True)
class Benchmark:
    copies: list[Any]  # of the environment
    replica: Maze

    @classmethod
    def named(cls, name: str, episodes: int) -> Self:
        if not find_spec("ogbench"):
            raise InputError(
                "This study is scored on OGBench: in skyrelay's folder, run "
                "pip install '.[maze]' && pip install --no-deps ogbench"
            )
        envs = [gym.make(f"ogbench:pointmaze-{name}-v0") for _ in range(min(episodes, MOST_COPIES))]
        copies: list[Any] = [env.unwrapped for env in envs]
        rows = tuple("".join(".#"[wall] for wall in row) for row in copies[0].maze_map)
        errands = tuple((task["init_ij"], task["goal_ij"]) for task in copies[0].task_infos)
        limit = envs[0].get_wrapper_attr("_max_episode_steps")
        return cls(copies, Maze(rows=rows, errands=errands, max_steps=limit))

    def attempts(self, policy: Policy, episodes: int, seed: int) -> tuple[float, list[np.ndarray]]:
        """The share of successes with this many episodes a goal, and the first path to each."""
        np.random.seed(seed)  # OGBench draws its starts and goals from NumPy's global generator
        goals = range(1, len(self.replica.errands) + 1)
        sizes = np.diff([*range(0, episodes, len(self.copies)), episodes])
        runs = [[self._run(policy, goal, size) for size in sizes] for goal in goals]
        reached = np.concatenate([done for batches in runs for done, _ in batches])
        return float(reached.mean()), [batches[0][1] for batches in runs]

    def replica_error(self, steps: int = 5000) -> float:
        """The most by which a step of the replica differs, on a walk that keeps meeting walls."""
        rng, env = np.random.default_rng(0), self.copies[0]
        ways = np.repeat(rng.uniform(-1.5, 1.5, (steps // 50, 2)), 50, axis=0)
        actions = np.clip(ways + rng.normal(0, 0.3, ways.shape), -1, 1)
        np.random.seed(0)
        places = np.array([env.reset(seed=0)[0], *(env.step(action)[0] for action in actions)])
        return float(np.abs(jax.vmap(self.replica.moved)(places[:-1], actions) - places[1:]).max())

    def _run(self, policy: Policy, goal: int, size: int) -> tuple[np.ndarray, np.ndarray]:
        envs, state = self.copies[:size], None
        starts = [env.reset(options={"task_id": goal}) for env in envs]
        places, goals = np.array([(place, info["goal"]) for place, info in starts]).swapaxes(0, 1)
        seen = {"observation": places, "desired_goal": goals}
        done, path = np.zeros(size, bool), [places[0].copy()]
        while not done.all() and len(path) <= self.replica.max_steps:
            actions, state = policy.predict(
                seen if has_goal(policy.spaces.layout) else places, state
            )
            for copy in np.flatnonzero(~done):
                places[copy], _, done[copy], _, _ = envs[copy].step(actions[copy])
            path.append(places[0].copy())
        return done, np.array(path)

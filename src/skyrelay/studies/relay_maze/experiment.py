"""Training every learner on the replica, and scoring it on OGBench."""

from collections.abc import Sequence
from dataclasses import dataclass

import jax
import numpy as np
import polars as pl

from skyrelay.progress import note
from skyrelay.studies.relay_maze.agents import NAMES, Size, recordings, trained, variants
from skyrelay.studies.relay_maze.benchmark import Benchmark
from skyrelay.worlds.maze import Maze


@dataclass(frozen=True)
class Outcome:
    scores: pl.DataFrame  # maze, agent, seed and success, on OGBench
    curves: pl.DataFrame  # the same on the replica, by mark and steps; mark 0 is the start
    mazes: dict[str, Maze]
    paths: dict[tuple[str, str], list[np.ndarray]]  # by maze and agent, with the first seed
    replica_error: float

    def success(self, agent: str, maze: str | None = None) -> float:
        """The mean over seeds, in one maze or all."""
        rows = self.scores.filter(agent=agent)
        return float(np.mean((rows.filter(maze=maze) if maze else rows)["success"].to_numpy()))

    def curve(self, agent: str, maze: str) -> pl.DataFrame:
        """The mean over seeds."""
        rows = self.curves.filter(agent=agent, maze=maze)
        return rows.group_by("mark").agg(pl.mean("steps", "success")).sort("mark")


def run(size: Size, seeds: Sequence[int]) -> Outcome:
    benchmarks = {name: Benchmark.named(name, size.episodes) for name in size.mazes}
    scores, curves = [], []
    paths: dict[tuple[str, str], list[np.ndarray]] = {}
    for seed in seeds:
        for name, benchmark in benchmarks.items():
            jax.clear_caches()  # compiled code takes memory maps, and three seeds would use them up
            demos = recordings(name, benchmark.replica, size, seed)
            sized = size.in_maze(name)
            policies = dict(trained(demos, benchmark.replica, sized, seed))
            if name == size.mazes[-1]:
                policies |= variants(demos, benchmark.replica, policies["imitation"], sized, seed)
            for agent, policy in policies.items():
                success, ways = benchmark.attempts(policy, size.episodes, seed)
                note(f"Seed {seed}, {name}: {NAMES[agent]}, {success:.0%}")
                labels = {"maze": name, "agent": agent, "seed": seed}
                scores.append(labels | {"success": success})
                paths.setdefault((name, agent), ways)
                cloned = 0.0 if agent == "trpo" else policies["imitation"].log[-1]["evaluation"]
                seen = [
                    (x["steps"], x["evaluation"])
                    for x in policy.log
                    if {"steps", "evaluation"} <= set(x)
                ]
                curves += [
                    labels | {"mark": mark, "steps": steps, "success": value}
                    for mark, (steps, value) in enumerate([(0, cloned), *seen] if seen else [])
                ]
    mazes = {name: benchmark.replica for name, benchmark in benchmarks.items()}
    error = max(benchmark.replica_error() for benchmark in benchmarks.values())
    return Outcome(pl.DataFrame(scores), pl.DataFrame(curves), mazes, paths, error)

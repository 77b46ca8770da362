"""Fitting agents on tasks with several seeds, and keeping what each earned along the way."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from skyrelay.learn.episodes import Episodes
from skyrelay.learn.method import Method
from skyrelay.learn.policy import Policy
from skyrelay.progress import note
from skyrelay.report.findings import Figure
from skyrelay.report.study import Chart, Estimate, bands, estimate, tabulate

Expert = Callable[[Any], Any]


@dataclass(frozen=True)
class Task:
    name: str
    env: Any
    steps: int
    evaluations: int  # evenly spaced over the steps
    episodes: int  # in each


@dataclass
class Trials:
    """Agents are known by their names. Of each trial, the last evaluation is its score."""

    rows: list[dict[str, Any]] = field(default_factory=list)

    def fit(
        self,
        task: Task,
        agent: str,
        method: Method,
        demos: Episodes | None,
        seed: int,
    ) -> Policy:
        policy = method.fit(
            demos,
            task.env,
            steps=task.steps,
            seed=seed,
            evaluations=task.evaluations,
            evaluation_episodes=task.episodes,
        )
        for row in policy.log:
            if "evaluation" in row:
                # Rounds overrun a mark by a few steps, and differently for each seed.
                mark = min(row.get("steps", 0) * task.evaluations // task.steps, task.evaluations)
                self.add(
                    task, agent, seed, row["evaluation"], mark * task.steps // task.evaluations
                )
        note(f"{task.name}, seed {seed}: {agent}, {self.rows[-1]['earned']:.4g}")
        return policy

    def add(self, task: Task, agent: str, seed: int, earned: float, steps: int = 0) -> None:
        labels = {"task": task.name, "agent": agent, "seed": seed}
        self.rows.append(labels | {"steps": steps, "earned": float(earned)})

    @property
    def frame(self) -> pl.DataFrame:
        return pl.DataFrame(self.rows)

    @property
    def scores(self) -> pl.DataFrame:
        return self.frame.group_by("task", "agent", "seed", maintain_order=True).last()

    @property
    def results(self) -> dict[str, dict]:
        return tabulate(self.scores, "agent", "task", "earned")

    def score(self, task: Task, agent: str) -> float:
        return self.results[agent][task.name]["mean"]

    def lead(self, task: Task, agent: str, rival: str) -> Estimate:
        """Of one's score over the other's, seed by seed."""
        own, other = (self.scores.filter(task=task.name, agent=x)["earned"] for x in (agent, rival))
        return estimate(own - other)

    def curves(self, task: Task) -> dict[str, pl.DataFrame]:
        """An agent that takes no steps has a level line."""
        rows = self.frame.filter(pl.col("steps") <= task.steps, task=task.name)
        level = rows.filter(pl.col("steps").max().over("agent") == 0)
        rows = pl.concat([rows, level.with_columns(steps=pl.lit(task.steps, pl.Int64))])
        return bands(rows.with_columns(pl.col("steps") / 1000), "agent", "steps", "earned")

    def chart(self, task: Task, agents: tuple[str, ...], title: str = "") -> Chart:
        curves = self.curves(task)
        return Chart(title or task.name, "Thousand steps", "Return", {x: curves[x] for x in agents})


def slipping(expert: Expert, actions: int, share: float, seed: int) -> Expert:
    """An expert who acts at random in this share of the steps."""
    rng = np.random.default_rng(seed)
    return lambda seen: rng.integers(actions) if rng.random() < share else expert(seen)


def with_margin(lead: Estimate, decimals: int = 0) -> str:
    figure = Figure("", "", decimals)
    return f"{figure.number(lead['mean'])} {figure.margin(lead)}".strip()


def clearly_positive(lead: Estimate) -> bool:
    """Whether the whole interval is; with one seed there is none, and the mean decides."""
    return (lead["mean"] if lead["low"] is None else lead["low"]) > 0

"""Mentors in mazes, and how well each estimator recovers their policies from the same episodes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import jax
import numpy as np
from scipy.optimize import brentq

from skyrelay.learn.mdp import MDP
from skyrelay.learn.planning import ByStep, Dynamics, greedy
from skyrelay.learn.tabular import Table, Timetable
from skyrelay.methods.value_prior import ValuePrior, counted
from skyrelay.worlds.grids import demonstrations, maze, maze_rewards, with_twins

NAMES = {
    "value": "Value-based prior",
    "likelihood": "Maximum likelihood",
    "one": "Dirichlet on one optimal policy",
    "all": "Dirichlet on all optimal actions",
}
MAZES = {
    "plain": "Plain maze",
    "twins": "Duplicated actions",
    "careless": "Careless mentor",
    "rough": "Rough model",
}
STRENGTHS = 0.01, 0.1, 0.3, 1, 3, 10, 30, 1000  # of a Dirichlet prior, in counts for each state


@dataclass(frozen=True)
class Size:
    side: int = 30
    episodes: tuple[int, ...] = (1, 3, 10, 30, 100, 300)
    alphas: tuple[float, ...] = (1.0, 10.0, 100.0, 1000.0)
    qualities: tuple[float, ...] = (1.0, 0.9, 0.8, 0.6)


QUICK = Size(side=6, episodes=(3, 10), alphas=(10.0, 1000.0), qualities=(1.0, 0.8))


class Condition(NamedTuple):
    maze: str  # a key of MAZES
    episodes: int = 10
    alpha: float = 10.0
    quality: float = 0.8  # the mentor's share of the best value


USUAL = Condition._field_defaults


def conditions(size: Size) -> list[Condition]:
    """One thing varies at a time."""
    each: list[Condition] = []
    for name in "plain", "twins":
        each += [Condition(name, episodes=x) for x in size.episodes]
        each += [Condition(name, alpha=x) for x in size.alphas]
        each += [Condition(name, quality=x) for x in size.qualities]
    return [*dict.fromkeys(each), Condition("careless"), Condition("rough")]


@dataclass(frozen=True)
class Trial:
    world: Dynamics
    mentor: ByStep
    estimates: dict[str, ByStep]  # by the keys of NAMES
    quality: float  # the mentor's, as it turned out
    least_gain: float  # of the value prior's objective from one sweep to the next

    @property
    def errors(self) -> dict[str, float]:
        return {name: error(self.world, self.mentor, x) for name, x in self.estimates.items()}


def trials(size: Size, seed: int) -> Iterator[dict[str, Any]]:
    for condition in conditions(size):
        done = trial(size, condition, seed)
        for name, miss in done.errors.items():
            figures = {"estimator": name, "error": miss, "least_gain": done.least_gain}
            yield condition._asdict() | {"seed": seed, "earned": done.quality} | figures


def trial(size: Size, condition: Condition, seed: int) -> Trial:
    rewards, random = maze_rewards(seed, size.side), np.random.default_rng([seed, 1])
    task = with_twins(maze(rewards)) if condition.maze == "twins" else maze(rewards)
    model = replace(task, rewards=task.rewards.clip(0)) if condition.maze == "rough" else task
    world = Dynamics.of(task)
    mentor = mentor_of(task, condition.quality, condition.maze != "careless", random)
    actor = Timetable(jax.device_put(mentor), Table(jax.device_put(mentor[0])))
    demos = demonstrations(task, actor, max(size.episodes), seed).subset(range(condition.episodes))
    counts = counted(demos, mentor.shape)
    best = greedy(Dynamics.of(model).best_values(len(mentor), 1))
    policy = ValuePrior(condition.alpha, discount=1.0).fit(demos, model)

    def tuned(centre: ByStep) -> ByStep:
        """At the strength that turns out best, which no user could know."""
        each = (dirichlet_mode(counts, strength * centre) for strength in STRENGTHS)
        return min(each, key=lambda estimate: error(world, mentor, estimate))

    estimates = {
        "value": np.asarray(policy.actor.chances, float),
        "likelihood": dirichlet_mode(counts, np.full_like(counts, 1e-9)),
        "one": tuned(_one_of(best * random.random(best.shape))),
        "all": tuned(best),
    }
    quality = world.value(mentor, 1) / (world.best_values(len(mentor), 1)[0].max(1) @ world.starts)
    return Trial(world, mentor, estimates, quality, np.diff(policy.curve["objective"]).min())


def mentor_of(task: MDP, quality: float, foresight: bool, random: np.random.Generator) -> ByStep:
    """Optimal but for habits: random actions, in so many places that it keeps this share of value.

    With foresight it plans around its habits, and without it acts as if it had none.
    """
    world, shape = Dynamics.of(task), (task.max_steps, *task.chances.shape[:2])
    tastes, rank = random.random(shape), random.random((*shape[:2], 1))
    habits = _one_of(random.random(shape))

    def with_habits(share: float) -> ByStep:
        policy, later = np.empty(shape), np.zeros(shape[1])
        for step in reversed(range(len(policy))):
            worth = world.action_values(later, 1)
            best = _one_of(greedy(worth) * tastes[step])
            policy[step] = np.where(rank[step] < share, habits[step], best)
            later = np.einsum("sa,sa->s", policy[step] if foresight else best, worth)
        return policy

    wanted = quality * world.value(with_habits(0), 1)
    return with_habits(brentq(lambda x: world.value(with_habits(x), 1) - wanted, 0, 1, xtol=1e-4))


def dirichlet_mode(counts: ByStep, imagined: ByStep) -> ByStep:
    """The likeliest policy under a Dirichlet prior whose parameters are 1 + `imagined`."""
    total = counts + imagined
    return total / np.einsum("tsa->ts", total)[..., None]


def error(world: Dynamics, mentor: ByStep, estimate: ByStep) -> float:
    """The root mean square miss in an action's chance, over the places that the mentor visits."""
    apart = np.einsum("ts,tsa->", world.occupancy(mentor), (estimate - mentor) ** 2)
    return float(np.sqrt(apart / len(mentor) / mentor.shape[-1]))


def _one_of(scores: np.ndarray) -> np.ndarray:
    """Certain of the action with the highest score."""
    return np.eye(scores.shape[-1])[scores.argmax(axis=-1)]

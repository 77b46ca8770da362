"""Imitation with a value-based prior (Syed and Schapire 2007), for tabular tasks."""

from collections.abc import Iterator
from itertools import islice

import jax
import numpy as np
from scipy.special import xlogy

from skyrelay.learn.curves import Row
from skyrelay.learn.episodes import Episodes
from skyrelay.learn.iterations import log_iterations
from skyrelay.learn.mdp import MDP, mdp_behind
from skyrelay.learn.method import Method
from skyrelay.learn.planning import ByAction, ByStep, Dynamics, greedy
from skyrelay.learn.policy import Policy
from skyrelay.learn.problem import Problem
from skyrelay.learn.stepped import LONGEST_EPISODE
from skyrelay.learn.tabular import Table, Timetable
from skyrelay.problems import InputError
from skyrelay.progress import meter

UNLIMITED = 200  # the least horizon of a task with no time limit
MOST_ENTRIES = 50_000_000  # of a policy: 400 MB, and a fit holds several copies
BISECTIONS = 30


class ValuePrior(Method):
    """Maximises the demonstrations' log-likelihood plus `alpha` times the policy's value."""

    alpha: float = 1.0  # nats for each unit of value
    discount: float = 0.99
    horizon: int | None = None  # None: the task's time limit
    sweeps: int = 100  # at most
    tolerance: float = 1e-3  # in nats: a sweep that gains less is the last

    def __check_init__(self) -> None:
        if not 0 < self.discount <= 1 or 0 in (self.horizon, self.sweeps):
            raise InputError("`discount` is above 0 and up to 1; `horizon` and `sweeps` 1 or more.")

    def solve(self, problem: Problem) -> Policy:
        mdp = mdp_behind(problem.collector)
        if mdp is None:
            raise InputError(
                "ValuePrior needs the task's tables: an `MDP`, or an environment with `P` and "
                "`initial_state_distrib`, such as FrozenLake. For other tasks, use SHAIL or DAPG."
            )
        if problem.start is not None:
            raise InputError("ValuePrior starts from the task's best policy. Leave `start` out.")
        dynamics, rows = Dynamics.of(mdp), list[Row]()
        counts = counted(problem.demos, self._shape(mdp, problem.demos))
        with meter(problem.method, self.sweeps) as show:
            for policy in islice(self._ascent(dynamics, counts), self.sweeps):
                likelihood = float(xlogy(counts, policy).sum())
                value = dynamics.value(policy, self.discount)
                objective = likelihood + self.alpha * value
                rows.append({"objective": objective, "log_likelihood": likelihood, "value": value})
                show(len(rows), value)
                if len(rows) > 1 and objective - rows[-2]["objective"] < self.tolerance:
                    break
        actor = Timetable(jax.device_put(policy), Table(jax.device_put(pooled(dynamics, policy))))
        log_iterations(problem, rows, actor)
        return Policy(actor, problem.spaces)

    def _shape(self, mdp: MDP, demos: Episodes) -> tuple[int, int, int]:
        limited, longest = mdp.max_steps < LONGEST_EPISODE, int(demos.lengths.max())
        horizon = self.horizon or max(mdp.max_steps if limited else UNLIMITED, longest)
        states, actions, _ = mdp.chances.shape
        if horizon * states * actions > MOST_ENTRIES:
            raise InputError(
                f"A table for each of {horizon:,} steps would hold over {MOST_ENTRIES:,} numbers. "
                "Give ValuePrior a shorter `horizon`, or use Apprenticeship."
            )
        return horizon, states, actions

    def _ascent(self, dynamics: Dynamics, counts: ByStep) -> Iterator[ByStep]:
        """The policy after each sweep, in which one step's table after another is made the best.

        The chance of reaching a step depends on the earlier tables alone, so a sweep from the last
        step to the first needs those chances only once.
        """
        policy = counts + greedy(dynamics.best_values(len(counts), self.discount))
        policy /= policy.sum(axis=2, keepdims=True)
        shown = counts.sum(axis=2) > 0
        while True:
            occupancy, later = dynamics.occupancy(policy), np.zeros_like(dynamics.starts)
            for step in reversed(range(len(policy))):
                worth, seen = dynamics.action_values(later, self.discount), shown[step]
                stakes = self.alpha * self.discount**step * occupancy[step, seen, None]
                policy[step] = greedy(worth)
                policy[step, seen] = best_table(counts[step, seen], stakes * worth[seen])
                later = np.einsum("sa,sa->s", policy[step], worth)
            yield policy


def counted(demos: Episodes, shape: tuple[int, int, int]) -> ByStep:
    """How often each action was shown in each state at each step, up to the horizon."""
    states, actions, first = jax.device_get((demos.observations, demos.actions, demos.first))
    episode, step = np.nonzero(np.arange(shape[0]) < demos.lengths[:, None])
    rows, counts = first[episode] + step, np.zeros(shape)
    np.add.at(counts, (step, states[rows], actions[rows]), 1)
    return counts


def best_table(counts: ByAction, gains: ByAction) -> ByAction:
    """The chances that maximise `counts . log(chances) + gains . chances`; each state has counts.

    A shown action gets `count / (multiplier - gain)`, and bisection finds the multiplier at which
    these add up to 1. It cannot fall below the gain of an action that was never shown: there it
    stops, and the best of those take the rest.
    """
    counts, gains = np.asfortranarray(counts), np.asfortranarray(gains)  # for quick sums by state
    shown = counts > 0
    gaps = np.where(shown, gains, -np.inf).max(axis=1, keepdims=True) - gains
    shown_gaps = np.where(shown, gaps, 0)
    # These bound the multiplier less the best shown gain.
    low, high = (counts - shown_gaps).max(axis=1, keepdims=True), counts.sum(axis=1, keepdims=True)
    for _ in range(BISECTIONS if np.any(low < high) else 0):
        middle = (low + high) / 2
        over = (counts / (middle + shown_gaps)).sum(axis=1, keepdims=True) > 1
        low, high = np.where(over, middle, low), np.where(over, high, middle)
    floor = -gaps.min(axis=1, keepdims=True)
    chances = counts / (np.maximum(high, floor) + shown_gaps)
    total = chances.sum(axis=1, keepdims=True)
    return np.where(floor > high, chances + (1 - total) * greedy(-gaps), chances / total)


def pooled(dynamics: Dynamics, policy: ByStep) -> ByAction:
    """One table for all steps: how the policy acts in each state, or would at the first step."""
    visits = np.einsum("ts,tsa->sa", dynamics.occupancy(policy), policy) + 1e-12 * policy[0]
    return visits / visits.sum(axis=1, keepdims=True)

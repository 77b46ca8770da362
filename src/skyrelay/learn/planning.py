"""Exact planning and evaluation in an MDP, with sparse matrices in double precision."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Float, Int
from scipy import sparse

from skyrelay.learn.mdp import MDP
from skyrelay.problems import InputError

ByState = Float[np.ndarray, " state"]
ByAction = Float[np.ndarray, "state action"]
ByStep = Float[np.ndarray, "step state action"]

PRECISION = 1e-6  # of a plan's values, as a share of the most that rewards could add up to
EVALUATIONS = 30  # of a policy, between two improvements; they cost a fraction of one
TIE = 1e-12  # values that differ by this share differ by rounding


class Dynamics(NamedTuple):
    """Each matrix has a row for each state and action, and a column for each next state."""

    onward: sparse.csr_array
    ending: sparse.csr_array  # the transitions that terminate the episode
    rewards: ByAction
    starts: ByState

    @classmethod
    def of(cls, mdp: MDP) -> Self:
        states, actions, outcomes = mdp.chances.shape
        places = np.repeat(np.arange(states * actions), outcomes), np.ravel(mdp.successors)
        chances, ends = np.asarray(mdp.chances, float), np.asarray(mdp.ends, bool)

        def matrix(kept: np.ndarray) -> sparse.csr_array:
            some = sparse.csr_array(((chances * kept).ravel(), places), (states * actions, states))
            some.eliminate_zeros()
            return some

        rewards = np.sum(chances * np.asarray(mdp.rewards), axis=-1)
        return cls(matrix(~ends), matrix(ends), rewards, np.asarray(mdp.starts, float))

    def action_values(self, later: ByState, discount: float) -> ByAction:
        """The Bellman backup of the next step's values."""
        return self.rewards + discount * (self.onward @ later).reshape(self.rewards.shape)

    def plan(self, discount: float) -> Int[np.ndarray, " state"]:
        """The best actions with no time limit, by modified policy iteration (Puterman 1994)."""
        if not 0 <= discount < 1:
            raise InputError(f"With no time limit the discount must be below 1, not {discount}.")
        values = np.zeros(len(self.starts))
        first_rows = np.arange(len(values)) * self.rewards.shape[1]
        while True:
            worth = self.action_values(values, discount)
            actions = worth.argmax(axis=1)
            rows = first_rows + actions
            # The greedy policy loses at most this span / (1 - discount). An end gains nothing.
            gains = np.append(worth.ravel()[rows] - values, [0] * bool(self.ending.nnz))
            if np.ptp(gains) <= PRECISION * np.abs(self.rewards).max():
                return actions
            onward, rewards = discount * self.onward[rows], self.rewards.ravel()[rows]
            for _ in range(EVALUATIONS):
                values = rewards + onward @ values

    def best_values(self, steps: int, discount: float) -> ByStep:
        """Each action's value at each of so many steps, if the best are taken after it."""
        worth = [self.rewards]
        while len(worth) < steps:
            worth.append(self.action_values(worth[-1].max(axis=1), discount))
        return np.array(worth[::-1])

    def occupancy(self, policy: ByStep) -> Float[np.ndarray, "step state"]:
        """The chance of acting in each state at each step of a policy that depends on time."""
        chances, backward = [self.starts], self.onward.T
        for table in policy[:-1]:
            chances.append(backward @ (chances[-1][:, None] * table).ravel())
        return np.array(chances)

    def value(self, policy: ByStep, discount: float) -> float:
        """The expected return of a policy that depends on time."""
        rewards = np.einsum("ts,tsa,sa->t", self.occupancy(policy), policy, self.rewards)
        return float(rewards @ discount ** np.arange(len(policy)))

    def arrivals(self, policy: ByAction, steps: int) -> Iterator[tuple[ByState, ByState]]:
        """After each step of one table, the chances of being in each state, and of having ended."""
        chosen = np.flatnonzero(policy)
        places = chosen // policy.shape[1], chosen
        choice = sparse.csr_array((policy.ravel()[chosen], places), (len(policy), policy.size))
        onward, ending = ((choice @ x).T.tocsr() for x in (self.onward, self.ending))
        running, ended = self.starts, np.zeros_like(self.starts)
        for _ in range(steps):
            running, ended = onward @ running, ended + ending @ running if ending.nnz else ended
            yield running, ended


def greedy(worth: Float[np.ndarray, "*state action"]) -> Float[np.ndarray, "*state action"]:
    """The best actions share the chance evenly."""
    most = worth.max(axis=-1, keepdims=True)
    best = worth >= most - TIE * np.abs(most)
    return best / best.sum(axis=-1, keepdims=True)

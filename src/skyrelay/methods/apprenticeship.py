"""Apprenticeship learning (Abbeel and Ng 2004): match the expert's feature expectations."""

from dataclasses import replace
from typing import Literal

import numpy as np
from jaxtyping import Float

from skyrelay.learn.curves import Row
from skyrelay.learn.expectations import Features, Vector
from skyrelay.learn.iterations import log_iterations
from skyrelay.learn.mdp import mdp_behind
from skyrelay.learn.method import Method
from skyrelay.learn.mixed import Mixed
from skyrelay.learn.policy import Policy
from skyrelay.learn.problem import Problem
from skyrelay.learn.responders import Planner, Responder, Trainer
from skyrelay.methods.trpo import TRPO
from skyrelay.problems import InputError
from skyrelay.progress import track

PLANS, FITS = 100, 10  # the most iterations by default, with exact planning and with a learner


class Apprenticeship(Method):
    """Each iteration finds a reward by which the expert leads, and a policy that earns it."""

    features: Features | None = None  # of an observation. None: which state of an MDP it is
    variant: Literal["max-margin", "projection"] = "max-margin"
    learner: Method | None = None  # None: exact planning if the task is tabular, and else TRPO
    iterations: int | None = None
    tolerance: float = 1e-3  # the margin at which to stop
    discount: float = 0.99
    # Exact planning compares policies from the demonstrations' starts, not from the task's, so that
    # it does not imitate the luck of their draw.
    shown_starts: bool = True
    episodes: int = 20  # from which a learned policy's feature expectations are estimated

    def __check_init__(self) -> None:
        if self.variant not in ("max-margin", "projection"):
            raise InputError(f"`variant` is 'max-margin' or 'projection', not {self.variant!r}.")
        if not (self.features is None or callable(self.features)):
            raise InputError("`features` is a function from one observation to a vector.")
        if not isinstance(self.learner, Method | None):
            raise InputError(f"`learner` is a method, such as `TRPO()`, not {self.learner!r}.")
        if not 0 < self.discount < 1 or self.iterations == 0:
            raise InputError("`discount` must lie between 0 and 1, and `iterations` be 1 or more.")

    def solve(self, problem: Problem) -> Policy:
        responder, most = self._responder(problem)
        expert, exact = responder.expert, isinstance(responder, Planner)
        members, rewards, rows = [], [], list[Row]()
        found, reached = np.empty((0, len(expert))), np.zeros_like(expert)
        # A learner shows its own progress.
        for number in track(range(most), problem.method) if exact else range(most):
            weights = (expert - reached) / (np.linalg.norm(expert - reached) or 1)
            member, newest = responder.respond(weights, number + 1)
            members.append(member)
            rewards.append(weights[:-1])
            found, gain = np.vstack([found, newest]), weights @ (newest - reached)
            if number and self.variant == "projection":
                reached = projected(expert, reached, newest)
            else:
                reached = nearest_mixture(expert, found) @ found
            rows.append({"margin": float(np.linalg.norm(expert - reached))})
            # A sample may be out of reach. The best response's gain bounds what is left to win.
            if min(rows[-1]["margin"], gain if exact and number else np.inf) <= self.tolerance:
                break
        nearest = np.linalg.norm(found - expert, axis=1).argmin()
        actor = Mixed.of(members, nearest_mixture(expert, found), members[nearest])
        log_iterations(problem, rows, actor)
        return Policy(actor, problem.spaces, reward_weights=rewards[nearest])

    def _responder(self, problem: Problem) -> tuple[Responder, int]:
        if self.learner is None and (mdp := mdp_behind(problem.collector)):
            if problem.start is not None:
                raise InputError("Exact planning has no use for `start`. Leave it out.")
            demos = problem.demos
            if self.shown_starts:
                starts = np.asarray(demos.observations)[np.asarray(demos.first)]
                mdp = replace(mdp, starts=np.bincount(starts, None, len(mdp.states)) / len(demos))
            return Planner(mdp, self.features, demos, self.discount), self.iterations or PLANS
        if self.features is None:
            raise InputError(
                "Give Apprenticeship `features`: a function from one observation to a vector of "
                "what the expert may care about. Only exact planning can do without."
            )
        most = self.iterations or FITS
        each = replace(problem, steps=problem.steps // most)
        learner = self.learner or TRPO()
        return Trainer(learner, each, self.features, self.discount, self.episodes), most


def nearest_mixture(
    expert: Vector, found: Float[np.ndarray, "policy feature"]
) -> Float[np.ndarray, " policy"]:
    """The shares whose mixture is nearest to the expert.

    This is the dual of the max-margin program: what the mixture falls short by points along the
    reward weights, and is as long as the margin. Non-negative least squares solves it but for a
    factor (Lawson and Hanson 1974, chapter 23).
    """
    from scipy.optimize import nnls  # slow to import, and every prediction loads this module

    misses = (found - expert).T
    system = np.vstack([misses / (np.abs(misses).max() or 1), np.ones(len(found))])
    shares = nnls(system, np.append(np.zeros(len(expert)), 1), maxiter=100 * len(found))[0]
    return shares / shares.sum()


def projected(expert: Vector, reached: Vector, newest: Vector) -> Vector:
    """The point between these two that is nearest to the expert (the paper's section 3.1)."""
    way = newest - reached
    return reached + np.clip(way @ (expert - reached) / (way @ way or 1), 0, 1) * way

"""Trust Region Policy Optimization (Schulman et al. 2015), with generalised advantages."""

import numpy as np

from skyrelay.learn.actors import new_reflex
from skyrelay.learn.method import Method
from skyrelay.learn.on_policy import Guide, OnPolicy, TrustRegion
from skyrelay.learn.policy import Policy
from skyrelay.learn.problem import Problem
from skyrelay.methods.bc import BC


class TRPO(Method):
    """With demonstrations, it starts from their clone."""

    hidden: tuple[int, ...] = (64, 64)
    iteration: TrustRegion = TrustRegion()
    warm_up: int = 3  # iterations that train the critic alone, when starting from a policy
    exploration: float = 0.2  # the least spread that such a policy's actions start with

    def solve(self, problem: Problem) -> Policy:
        return self.guided(problem, Guide(), BC(self.hidden))

    def guided(self, problem: Problem, guide: Guide, cloning: BC) -> Policy:
        collector, start = problem.collector, cloning.first_actor(problem)
        if start is None:
            actor = new_reflex(problem.spaces, self.hidden, np.uint32(problem.run.seed), None)
        else:
            actor = start.exploring(self.exploration)
        warm_up = 0 if start is None else max(self.warm_up, 1)
        learner = OnPolicy(self.iteration, collector, actor, guide, warm_up)
        return Policy(problem.run.fit(learner, problem.steps, problem.method), problem.spaces)

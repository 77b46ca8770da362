"""At equal settings, the critic has as many updates as ten epochs give sb3-contrib."""

import sys
from dataclasses import replace

import gymnasium as gym

from skyrelay import Policy
from skyrelay.learn.critic import Valuation
from skyrelay.learn.natural import NaturalGradient
from skyrelay.learn.on_policy import TrustRegion
from skyrelay.learn.problem import Problem
from skyrelay.methods import TRPO
from speed.trpo.work import FLIGHT, HIDDEN, TASKS, Judge

CRITIC = Valuation(hidden=HIDDEN)
SETTINGS = {
    "equal": TrustRegion(
        batch=8192,
        copies=64,
        natural=NaturalGradient(step_size=0.02, solver_steps=15, damping=0.1),
        fisher_batch=8192,
        critic=replace(CRITIC, updates=640),
    ),
    "flight": TrustRegion(copies=4, critic=replace(CRITIC, updates=32)),
    "lander": TrustRegion(critic=replace(CRITIC, updates=32)),
}


class Judged(TRPO):
    """Its evaluations are the judge's."""

    def solve(self, problem: Problem) -> Policy:
        problem.run.evaluate = lambda actor: judge(Policy(actor, problem.spaces))
        return super().solve(problem)


kind, seed = sys.argv[1], int(sys.argv[2])
task = TASKS[kind]
env = gym.make(FLIGHT) if task.name == FLIGHT else gym.make_vec(task.name, 32)
judge = Judge(task)
Judged(HIDDEN, SETTINGS[kind]).fit(
    None, env, steps=task.steps, seed=seed, evaluations=task.judgements
)

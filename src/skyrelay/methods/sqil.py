"""Soft Q Imitation Learning (Reddy et al. 2019): demonstrated steps earn 1, and one's own 0."""

from dataclasses import replace

import jax
import numpy as np
from jaxtyping import Array, PyTree

from skyrelay.learn.actors import Reflex
from skyrelay.learn.episodes import Episodes
from skyrelay.learn.method import Method
from skyrelay.learn.off_policy import Rounds, practise
from skyrelay.learn.policy import Policy
from skyrelay.learn.problem import Problem
from skyrelay.learn.q_learning import QNetwork
from skyrelay.learn.soft_q import SoftQ
from skyrelay.learn.spaces import Choices
from skyrelay.methods.sac import SAC
from skyrelay.problems import InputError

HALF = 0.5


class SQIL(Method):
    n_steps: int = 16  # of rewards in a target; the paper has 1
    rounds: Rounds = Rounds(steps=256, updates_per_step=0.25, copies=8)
    # For discrete actions:
    network: QNetwork = QNetwork(hidden=(64, 64), batch=128)
    temperature: float = 0.1
    # For continuous ones:
    sac: SAC = SAC(hidden=(64, 64), batch=128, demonstration_noise=0.2)

    def __check_init__(self) -> None:
        if not self.temperature or max(self.network.discount, self.sac.discount) >= 1:
            raise InputError("SQIL needs a temperature above 0, and a discount below 1.")

    def solve(self, problem: Problem) -> Policy:
        discrete = isinstance(problem.spaces.actions, Choices)
        demos = labelled(problem.demos, (self.network if discrete else self.sac).discount)
        problem = replace(problem, shown=demos).rewarded(_nothing)
        if not discrete:
            sac = replace(self.sac, n_steps=self.n_steps, rounds=self.rounds)
            sac = replace(sac, demonstration_share=HALF, reward_size=1.0)
            return sac.going_on(problem, problem.start_as(Reflex))
        start, steps = self.network.first_actor(problem), jax.device_put(np.float32(problem.steps))
        rule = SoftQ(self.network, self.temperature, self.n_steps, HALF, start, steps)
        return Policy(practise(rule, self.rounds, problem), problem.spaces)


def labelled(demos: Episodes, discount: float) -> Episodes:
    """Each step earns 1, and one that terminates goes on earning it for ever.

    Otherwise a reward that is never negative would teach the learner to put off the end.
    """
    rewards = np.ones(len(demos.recorded), np.float32)
    rewards[np.asarray(demos.last)[np.asarray(demos.terminated)] - 1] = 1 / (1 - discount)
    return replace(demos, rewards=jax.device_put(rewards))


def _nothing(before: PyTree, action: Array, after: PyTree) -> float:
    return 0.0

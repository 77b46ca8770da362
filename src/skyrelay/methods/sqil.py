"""Soft Q Imitation Learning (Reddy et al. 2019): demonstrated steps earn 1, and one's own 0."""

from dataclasses import replace

import jax.numpy as jnp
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

HALF = 0.5


class SQIL(Method):
    # For discrete actions:
    network: QNetwork = QNetwork(batch=128)
    rounds: Rounds = Rounds(steps=256, updates_per_step=0.25, copies=8)
    temperature: float = 0.3
    # For continuous ones:
    sac: SAC = SAC(hidden=(128, 128), batch=128, rounds=Rounds(updates_per_step=0.25))

    def solve(self, problem: Problem) -> Policy:
        discrete = isinstance(problem.spaces.actions, Choices)
        demos = labelled(problem.demos, (self.network if discrete else self.sac).discount)
        problem = replace(problem, shown=demos).rewarded(_nothing)
        if not discrete:
            sac = replace(self.sac, demonstration_share=HALF, reward_size=1.0)
            return sac.going_on(problem, problem.start_as(Reflex))
        rule = SoftQ(self.network, self.temperature, HALF, self.network.first_actor(problem))
        return Policy(practise(rule, self.rounds, problem), problem.spaces)


def labelled(demos: Episodes, discount: float) -> Episodes:
    """Each step earns 1, and one that terminates goes on earning it for ever.

    Otherwise a reward that is never negative would teach the learner to put off the end.
    """
    final = jnp.where(demos.terminated, 1 / (1 - discount), 1)
    return replace(demos, rewards=jnp.ones(len(demos.recorded)).at[demos.last - 1].set(final))


def _nothing(before: PyTree, action: Array, after: PyTree) -> float:
    return 0.0

"""Goal-conditioned cloning (Lynch et al. 2019): every later state is a goal that was reached."""

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, PRNGKeyArray, Scalar

from skyrelay.learn.actors import Reflex
from skyrelay.learn.cloning import clone
from skyrelay.learn.descent import Adam
from skyrelay.learn.episodes import SCALING_ROWS, Episodes, at
from skyrelay.learn.goals import GoalSpace, Observation, without_goal
from skyrelay.learn.method import Method
from skyrelay.learn.networks import scaled_to
from skyrelay.learn.policy import Policy
from skyrelay.learn.problem import Problem
from skyrelay.learn.relabelling import relabel


class GCBC(Method):
    goals: GoalSpace | None = None  # None: the entry `achieved_goal`, or else the whole state
    window: int | None = None  # the most steps from a state to its goal; None: its episode's end
    hidden: tuple[int, ...] = (256, 256)
    octaves: int = 0  # of sine waves beside each input
    updates: int = 10_000
    batch: int = 128
    learning_rate: float = 5e-3

    def solve(self, problem: Problem) -> Policy:
        goals = problem.goal_space(self.goals)
        problem = problem.with_goals(goals)
        window = self.window or int(problem.demos.lengths.max())
        actor = problem.start_as(Reflex)
        if actor is None:
            spaces, key = problem.spaces, jax.random.key(problem.run.seed)
            actor = Reflex.untrained(spaces.layout, spaces.actions, self.hidden, key, self.octaves)
            actor = scaled_to(
                actor, _relabelled(goals, window, SCALING_ROWS, problem.demos, key)[0]
            )
        loss = eqx.Partial(_loss, goals, window, self.batch)
        return clone(problem, actor, loss, Adam(self.updates, self.learning_rate))


@eqx.filter_jit
def _relabelled(
    goals: GoalSpace, window: int, batch: int, demos: Episodes, key: PRNGKeyArray
) -> tuple[Observation, Array, Array]:
    """Observations whose goals are later states, their actions, and which of them teach."""
    episode_key, row_key = jax.random.split(key)
    rows = relabel(
        demos, jax.random.randint(episode_key, (batch,), 0, len(demos)), window, 1, row_key
    )
    seen, later = at(demos.observations, rows.state), at(demos.observations, rows.goal)
    goal = jax.vmap(goals.achieved)(without_goal(later)).reshape(seen["desired_goal"].shape)
    return seen | {"desired_goal": goal}, demos.actions[rows.state], rows.teaches


def _loss(
    goals: GoalSpace, window: int, batch: int, demos: Episodes, actor: Reflex, key: PRNGKeyArray
) -> Scalar:
    observations, actions, teaches = _relabelled(goals, window, batch, demos, key)
    return -jnp.mean(jax.vmap(actor)(observations).log_prob(actions) * teaches)

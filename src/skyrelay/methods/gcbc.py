"""Goal-conditioned cloning (Lynch et al. 2019): every later state is a goal that was reached."""

from functools import partial

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Scalar

from skyrelay.learn.actors import Reflex, new_reflex
from skyrelay.learn.cloning import Picks, clone, drawing_episodes
from skyrelay.learn.compiling import AT_ONCE, compiled
from skyrelay.learn.descent import Adam
from skyrelay.learn.episodes import SCALING_ROWS, Episodes, at
from skyrelay.learn.goals import GoalSpace, Observation, without_goal
from skyrelay.learn.method import Method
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
        demos, seed = problem.demos, np.uint32(problem.run.seed)
        # As an array, so that episodes of another length need no new compilation.
        window = np.int32(self.window or demos.lengths.max())
        actor = problem.start_as(Reflex)
        if actor is None:
            draw = drawing_episodes(SCALING_ROWS, np.arange(len(demos)))
            picks = at(draw(np.random.default_rng(seed), 1), 0)
            usual = compiled(AT_ONCE)(_relabelled)(goals, window, demos.padded(), picks)[0]
            actor = new_reflex(problem.spaces, self.hidden, seed, usual, self.octaves)
        loss, drawing = eqx.Partial(_loss, goals, window), partial(drawing_episodes, self.batch)
        return clone(problem, actor, loss, drawing, Adam(self.updates, self.learning_rate))


def _relabelled(
    goals: GoalSpace, window: ArrayLike, demos: Episodes, picks: Picks
) -> tuple[Observation, Array, Array]:
    """Observations whose goals are later states, their actions, and which of them teach."""
    rows = jax.vmap(lambda x: relabel(demos, x.episodes, window, 1, x.keys))(picks)
    seen, later = at(demos.observations, rows.state), at(demos.observations, rows.goal)
    goal = jax.vmap(goals.achieved)(without_goal(later)).reshape(seen["desired_goal"].shape)
    return seen | {"desired_goal": goal}, demos.actions[rows.state], rows.teaches


def _loss(
    goals: GoalSpace, window: ArrayLike, demos: Episodes, actor: Reflex, picks: Picks
) -> Scalar:
    observations, actions, teaches = _relabelled(goals, window, demos, picks)
    return -jnp.mean(jax.vmap(actor)(observations).log_prob(actions) * teaches)

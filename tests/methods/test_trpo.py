import equinox as eqx
import jax
import jax.numpy as jnp
import pytest

from skyrelay.learn.distributions import Gaussian
from skyrelay.learn.episodes import Task
from skyrelay.learn.flat import likeliest_path
from skyrelay.learn.natural import generalised_advantages
from skyrelay.learn.simulator import Simulator
from skyrelay.methods import TRPO
from skyrelay.worlds.maze import Maze

ONE_TASK = Task(jnp.zeros((1, 1)), jnp.zeros((1, 1)))


class Annuity(Simulator):
    """A positive action cashes in for `lump`, and ends it. Any other earns 1, and it goes on.

    Going on for ever is worth 1 / (1 - discount), although time runs out after two steps.
    """

    lump: jax.Array
    max_steps: int = 2

    def step(self, observation, action, task):
        return (action > 0).astype(float)

    def finished(self, observation, task):
        return observation[0] > 0

    def reward(self, before, after, task):
        return jnp.where(self.finished(after, task), self.lump, 1.0)


def annuity_policy(lump, iterations):
    method = TRPO(width=8, horizon=32, discount=0.8, critic_width=8, critic_learning_rate=0.01)
    steps = iterations * method.copies * method.horizon
    policy = method.fit(Annuity(jnp.array(lump)), ONE_TASK, action_size=1, steps=steps)
    return policy(jnp.zeros(1), jnp.zeros(1))


def test_trpo_finds_its_way_round_a_wall_from_the_arrival_reward_alone():
    maze = Maze(max_steps=200, rows=("#####", "#...#", "###.#", "#...#", "#####"))
    task = Task(jnp.array([1.0, 1.0]), jnp.array([3.0, 1.0]))
    tasks = jax.tree.map(lambda x: x[None], task)

    def steps_to_arrive(steps):
        policy = TRPO(width=32).fit(maze, tasks, action_size=2, steps=steps)
        path = eqx.filter_jit(likeliest_path)(policy, maze, task)
        return int(jnp.sum(~jax.vmap(lambda state: maze.finished(state, task))(path)))

    assert steps_to_arrive(0) == maze.max_steps
    assert steps_to_arrive(120_000) < 25


def test_a_time_limit_is_not_taken_for_the_end_of_the_rewards():
    # Within the time limit, going on earns 1.8 at most; for ever, it earns 5.
    assert annuity_policy(lump=4.0, iterations=40).mean < -0.5


def test_nothing_is_earned_after_the_end_and_later_rewards_are_discounted():
    assert annuity_policy(lump=6.0, iterations=40).mean > 0.5


def test_a_step_moves_the_policy_but_stays_in_the_trust_region():
    before, after = (annuity_policy(lump=6.0, iterations=n) for n in (0, 1))
    assert 0.002 < Gaussian.kl(before, after) <= 0.01


def test_advantages_decay_and_stop_at_the_end_of_an_episode():
    lead = generalised_advantages(
        jnp.array([1.0, 2.0, 4.0, 8.0]), jnp.array([False, True, False, False]), decay=0.5
    )
    assert lead.tolist() == pytest.approx([2, 2, 8, 8])

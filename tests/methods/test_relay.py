import equinox as eqx
import jax
import jax.numpy as jnp
import pytest

from skyrelay.learn.descent import Adam
from skyrelay.learn.distributions import Gaussian
from skyrelay.methods import Relay
from skyrelay.worlds.maze import Maze

MAZE = Maze(max_steps=72, rows=("#######", "#...#.#", "#.#.#.#", "#.#...#", "#######"))


def relay(updates):
    cloning = Adam(updates=updates, learning_rate=0.005)
    return Relay(MAZE.goals, width=48, period=6, window=60, cloning=cloning, tuning_batch=1024)


@pytest.fixture(scope="module")
def demos():
    return MAZE.demonstrations(300, seed=0)


@eqx.filter_jit
def _arrivals(policy, unseen):
    def arrives(episode):
        task = relay(0).task(unseen, episode)
        legs = policy.roll_out(MAZE, task, None, 12, Gaussian.mode, jax.random.key(0))
        return MAZE.finished(legs.after[-1, -1], task)

    return jax.vmap(arrives)(jnp.arange(len(unseen))).mean()


def success(policy):
    return float(_arrivals(policy, MAZE.demonstrations(100, seed=1)))


def test_relay_imitation_solves_a_maze_that_it_could_not_before(demos):
    assert success(relay(0).untrained(demos)) < 0.2
    assert success(relay(2000).fit(demos)) > 0.95


def test_fine_tuning_repairs_an_undertrained_policy_by_changing_both_levels(demos):
    method = relay(50)
    before, after = method.fit(demos), method.fit(demos, MAZE, steps=700_000)
    assert success(after) > success(before) + 0.2
    assert not eqx.tree_equal(before.high, after.high)
    assert not eqx.tree_equal(before.low, after.low)

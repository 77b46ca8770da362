import gymnasium as gym
import jax
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from skyrelay.worlds.maze import Maze


def test_it_is_a_registered_gymnasium_environment():
    env = gym.make("skyrelay.environments:skyrelay/Maze-v0", max_steps=3)
    check_env(env.unwrapped, skip_render_check=True)
    env.reset(seed=0)
    assert [env.step(np.zeros(2, np.float32))[3] for _ in range(3)] == [False, False, True]


def test_the_ball_slides_along_a_wall_and_never_enters_one():
    maze = Maze()
    assert maze.moved(np.array([0, -1.3]), np.array([1.0, -1])).tolist() == pytest.approx(
        [0.2, -1.34]
    )
    actions = np.repeat(np.random.default_rng(0).uniform(-2, 2, (200, 2)), 40, axis=0)
    places = jax.lax.scan(lambda x, a: (maze.moved(x, a),) * 2, np.zeros(2), actions)[1]
    for nudge in [0.6, 0], [-0.6, 0], [0, 0.6], [0, -0.6]:
        column, row = np.round((np.asarray(places) + nudge) / 4 + 1).astype(int).T
        assert not maze.walls[row, column].any()
    assert np.ptp(np.asarray(places), axis=0).min() > 8

import gymnasium as gym
import jax.numpy as jnp
import numpy as np
from gymnasium.utils.env_checker import check_env

from skyrelay import Episodes
from skyrelay.worlds.rooms import Rooms, Visit


def test_the_expert_always_gets_out_by_the_picture_alone_and_only_the_exit_pays():
    env = gym.make("skyrelay.environments:skyrelay/Rooms-v0")
    check_env(env.unwrapped, skip_render_check=True)
    demos = Episodes.record(env, Rooms().expert, 30)
    assert demos.returns.tolist() == [1] * 30
    assert np.all(demos.rewards[demos.last - 1] == 1)


def test_the_door_opens_only_with_the_key():
    def column_after(key, row):
        state = Visit(*jnp.array([[row, 2], key, [1, 3], [5, 5]]))
        return Rooms().step(state, 1, None)[0].walker[1]

    assert (column_after([4, 0], 1), column_after([-1, -1], 1), column_after([-1, -1], 2)) == (
        2,
        3,
        2,
    )

import gymnasium as gym
import jax
import numpy as np
import pytest
from diagnostics import Counter

from skyrelay import Episodes
from skyrelay.learn.collector import Steps
from skyrelay.learn.replay import Replay
from skyrelay.learn.spaces import Spaces

SPACES = Spaces.of(gym.wrappers.TimeLimit(Counter(), 9))


def counting(start, count):
    """One copy's steps, in which the state and the reward are the step's number."""
    number = np.arange(start, start + count, dtype=np.float32)[None]
    no, action = np.zeros((1, count), bool), np.zeros((1, count), np.int32)
    return Steps(number[..., None], action, number, number[..., None] + 1, no, no, ~no, number)


@pytest.fixture(scope="module")
def replay():
    """Two demonstrations, of which the first terminates, and 220 steps in a ring of 69."""
    states = [np.float32([[0], [1], [2], [3]]), np.float32([[10], [11], [12]])]
    demos = Episodes.from_arrays(states, [[0, 0, 1], [0, 0]], [[1, 2, 4], [8, 16]], [True, False])
    replay = Replay.holding(demos.coded(SPACES), SPACES, 10)
    for start in range(100, 320, 20):
        replay = jax.jit(Replay.with_steps)(replay, counting(start, 20))
    return replay


def test_demonstrations_outlast_any_number_of_own_steps(replay):
    assert replay.rows.reward[:5].tolist() == [1, 2, 4, 8, 16]
    assert sorted(replay.rows.reward[5:].tolist()) == list(range(320 - int(replay.capacity), 320))


def test_the_rows_in_use_are_the_demonstrations_and_then_the_steps_so_far(replay):
    assert Replay.holding(None, SPACES, 10).with_steps(counting(0, 4)).filled == 4
    assert replay.filled == len(replay.rows.reward)


def test_a_stretch_stops_where_an_episode_does_and_is_worth_nothing_past_a_termination(replay):
    reward, after, discount = jax.jit(Replay.stretch, static_argnums=(2, 3))(
        replay, np.arange(5), 2, 0.5
    )
    assert reward.tolist() == [1 + 2 / 2, 2 + 4 / 2, 4, 8 + 16 / 2, 16]
    assert after.ravel().tolist() == [2, 3, 3, 12, 12]
    assert discount.tolist() == [0.25, 0, 0, 0.25, 0.5]


def test_a_stretch_can_leave_a_termination_to_its_own_row(replay):
    stretch = replay.stretch(np.arange(3), 3, 0.5, short_of_end=True)
    assert (stretch.reward.tolist(), stretch.discount.tolist()) == ([2, 2, 4], [0.25, 0.5, 0])


def test_a_stretch_follows_the_ring_round_and_never_joins_two_runs(replay):
    rows = np.arange(5, len(replay.rows.reward))
    after = jax.jit(Replay.stretch, static_argnums=(2, 3))(replay, rows, 4, 1.0).after.ravel()
    number = np.asarray(replay.rows.reward)[rows]
    assert after.tolist() == np.minimum(number + 4, number // 20 * 20 + 20).tolist()

import gymnasium as gym
import jax
import numpy as np
import pytest
from diagnostics import Counter, Patience
from gymnasium.vector import AutoresetMode, SyncVectorEnv

from skyrelay import Episodes
from skyrelay.learn.actors import Reflex
from skyrelay.learn.distributions import sampled
from skyrelay.learn.replay import Replay
from skyrelay.learn.simulated import Simulated
from skyrelay.learn.simulator import SimulatorEnvironment
from skyrelay.learn.spaces import Spaces, actions_of
from skyrelay.learn.stepped import Stepped

KEY = jax.random.key(0)


def counter():
    return gym.wrappers.TimeLimit(Counter(), 3)


def collecting(env):
    spaces = Spaces.of(env)
    return Stepped(env, spaces), Reflex.untrained(spaces.layout, spaces.actions, (4,), KEY)


environments = pytest.mark.parametrize(
    "make",
    [counter, *(lambda m=m: SyncVectorEnv([counter] * 3, autoreset_mode=m) for m in AutoresetMode)],
    ids=["single", *(mode.value for mode in AutoresetMode)],
)


@environments
def test_only_true_transitions_reach_the_replay_buffer_however_copies_reset(make):
    env = make()
    (collector, actor), replay = collecting(env), Replay.holding(None, Spaces.of(env), 1000)
    for _ in range(3):
        steps = collector.steps(actor, None, 100, KEY)[1]
        replay = replay.with_steps(steps)
        count = steps.after[steps.ended, 0] % 100
        assert np.array_equal(steps.earned[steps.ended], count * (count + 1) / 2)
    rows = jax.tree.map(lambda x: x[: replay.written], replay.rows)
    assert replay.written > 150
    assert np.array_equal(rows.after, rows.before + 1)
    assert np.array_equal(rows.terminated, rows.action == 1)
    assert (rows.after % 100).max() == 3
    assert np.array_equal(rows.before[1:][~rows.cut[:-1]], rows.after[:-1][~rows.cut[:-1]])


@environments
def test_attempts_at_a_task_start_alike_and_are_padded_after_their_end(make):
    collector, actor = collecting(make())
    steps, _ = collector.episodes(actor, 4, 5, sampled, KEY)
    starts = steps.before[:, :, 0, 0]
    assert steps.reward.shape == (4, 5, 3)
    assert (starts == starts[:, :1]).all()
    assert len(np.unique(starts)) > 2
    assert (steps.ended.sum(axis=-1) == 1).all()
    assert np.array_equal(steps.after[:, :, -1, 0] - starts, steps.running.sum(axis=-1))
    assert np.array_equal(steps.reward.sum(axis=-1), steps.earned[..., -1])


def test_a_simulator_gives_the_same_episodes_directly_and_through_gymnasium():
    simulator = Patience(jax.numpy.array(3.0))
    stepped, actor = collecting(SimulatorEnvironment(simulator))

    def kinds(collector):
        steps = collector.episodes(actor, 10, 2, sampled, KEY)[0]
        table = np.hstack(
            [
                np.reshape(x, (20, -1))
                for x in (steps.after, steps.reward, steps.running, steps.ended)
            ]
        )
        return np.unique(table, axis=0).tolist()

    assert kinds(stepped) == kinds(Simulated(simulator, Spaces.of(simulator).actions))
    assert len(kinds(stepped)) == 2


def test_demonstrations_stay_in_replay_and_fill_their_share_of_a_batch():
    # The second episode was cut short with no last observation, so its last step has no outcome.
    demos = Episodes.from_arrays(
        [[[-1], [-2]], [[-3], [-4]]], [[0, 1], [0, 0]], None, [True, False]
    )
    (collector, actor), spaces = collecting(counter()), Spaces.of(counter())
    replay = Replay.holding(demos.coded(spaces), spaces, capacity=50)
    for _ in range(4):
        replay = replay.with_steps(collector.steps(actor, None, 30, KEY)[1])
    drawn = np.asarray(replay.rows.before[replay.draw(400, 0.25, KEY), 0])
    assert set(drawn[drawn < 0]) == {-1, -2, -3}
    assert (drawn < 0).sum() == 100
    assert replay.rows.terminated[:3].tolist() == [False, True, False]


def test_the_cost_of_episodes_is_every_step_that_a_vector_took():
    env = SyncVectorEnv([counter] * 3)
    (collector, actor), step, calls = collecting(env), env.step, []
    env.step = lambda actions: calls.append(1) or step(actions)
    steps, _ = collector.episodes(actor, collector.at_once(4), 2, sampled, KEY)
    assert collector.cost(steps) == 3 * len(calls) > steps.running.sum()


def test_a_native_vectors_own_time_limit_is_read():
    assert collecting(gym.make_vec("CartPole-v1", 2, max_episode_steps=2000))[0].max_steps == 2000


def test_decoded_actions_lie_within_bounds_of_64_bits():
    space = gym.spaces.Box(-0.3, 0.1, (2,), np.float64)
    assert np.float64(actions_of(space).decode(np.float32([-1, 1]))) in space

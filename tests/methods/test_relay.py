"""The goal-conditioned methods, in a small maze."""

import re
from dataclasses import replace

import equinox as eqx
import gymnasium as gym
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from diagnostics import balancer, mean_return

from skyrelay import Episodes, InputError
from skyrelay.learn.descent import Adam
from skyrelay.learn.goals import Coordinates
from skyrelay.learn.simulated import Simulated
from skyrelay.learn.simulator import SimulatorEnvironment
from skyrelay.methods import GCBC, DistilledRelay, OffPolicyRelay, Relay
from skyrelay.methods.off_policy_relay import expectile_loss
from skyrelay.worlds.maze import Maze

MAZE = Maze(("#####", "#...#", "#.#.#", "#.#.#", "#####"), max_steps=150)
RELAY = Relay(hidden=(32, 32), period=15, cloning=Adam(2000, 0.01), tuning_batch=512)


@pytest.fixture(scope="module")
def demos():
    return MAZE.demonstrations(200, steps=300)


@pytest.fixture(scope="module")
def imitation(demos):
    return RELAY.fit(demos, MAZE, steps=0)


@pytest.fixture(scope="module")
def novice(demos):
    return replace(RELAY, cloning=Adam(100, 0.01)).fit(demos, MAZE, steps=0)


def test_other_demonstrations_need_no_new_compilation_of_the_updates(caplog):
    relay = replace(RELAY, cloning=Adam(50, 0.01))
    relay.fit(MAZE.demonstrations(200, steps=300), MAZE, steps=1)
    others = MAZE.demonstrations(210, steps=290)
    with jax.log_compiles():
        relay.fit(others, MAZE, steps=1)
    assert not re.search("Compiling.*(_round|_iterate|episodes)", caplog.text)


def success(policy, maze=MAZE):
    collector = Simulated(maze, policy.spaces.actions)
    return float(collector.returns(policy.actor, 200, jax.random.key(1)).mean())


def test_relay_imitation_solves_a_maze_that_it_could_not_before(novice, imitation):
    assert success(novice) < 0.7
    assert success(imitation) > 0.85


@pytest.mark.parametrize("variant", ["npg", "dapg", "iril"])
def test_fine_tuning_repairs_an_undertrained_policy_by_changing_both_levels(demos, novice, variant):
    tuned = replace(RELAY, variant=variant).fit(demos, MAZE, steps=500_000, start=novice)
    assert success(tuned) > success(novice) + 0.2
    assert not eqx.tree_equal(novice.actor.high, tuned.actor.high)
    assert not eqx.tree_equal(novice.actor.low, tuned.actor.low)


def test_off_policy_fine_tuning_does_so_in_far_fewer_steps(demos, novice):
    method = OffPolicyRelay(RELAY, critic_hidden=(32, 32), batch=128, critic_warm_up=500)
    assert success(method.fit(demos, MAZE, steps=3000, start=novice)) > 0.85


def test_one_distilled_policy_does_what_each_tuned_copy_learned(demos, novice):
    mazes = [replace(MAZE, errands=np.array([((3, 1), goal)])) for goal in ((1, 3), (2, 3))]
    assert min(success(novice, maze) for maze in mazes) < 0.5
    policy = DistilledRelay(RELAY).fit(demos, mazes, steps=800_000, start=novice)
    assert min(success(policy, maze) for maze in mazes) > 0.7


def test_a_subgoal_lasts_for_its_period_unless_an_episode_starts(imitation):
    env = SimulatorEnvironment(MAZE)
    here, there = (jax.tree.map(lambda x: np.stack([x, x]), env.reset(seed=n)[0]) for n in (0, 1))
    _, first = imitation.predict(here)
    _, second = imitation.predict(there, first, episode_start=np.array([False, True]))
    assert np.array_equal(second.subgoal[0], first.subgoal[0])
    assert not np.allclose(second.subgoal[1], first.subgoal[1])
    for _ in range(14):
        _, second = imitation.predict(there, second)
    assert np.allclose(second.subgoal[0], second.subgoal[1])


def test_a_task_with_no_goal_is_cloned_and_survives_fine_tuning_in_gymnasium():
    env = gym.make("CartPole-v1", max_episode_steps=200)
    policy = replace(RELAY, cloning=Adam(500, 0.01)).fit(
        Episodes.record(env, balancer, 10), env, steps=6000
    )
    assert policy.curve["steps"].max() >= 6000
    assert mean_return(policy, env, 3) == 200


@pytest.mark.parametrize(
    "method",
    [
        GCBC(hidden=(32,), updates=500),
        replace(RELAY, goals=Coordinates(1, 0.1), cloning=Adam(500, 0.01)),
    ],
    ids=["GCBC", "Relay"],
)
def test_plain_demonstrations_teach_a_policy_that_is_then_given_a_goal(method):
    rng = np.random.default_rng(0)
    walks = [rng.uniform(-1, 1) + way * np.arange(41)[:, None] / 40 for way in [-1, 1] * 30]
    policy = method.fit(Episodes.from_arrays(walks, [np.diff(x, axis=0) for x in walks]))
    asked = {"observation": np.zeros((2, 1)), "desired_goal": np.array([[-0.7], [0.7]])}
    assert policy.predict(asked)[0].ravel() == pytest.approx([-0.025, 0.025], abs=0.005)
    with pytest.raises(InputError, match="desired_goal"):
        policy.predict(np.zeros(1))


def test_hindsight_needs_goals():
    env = gym.make("CartPole-v1")
    with pytest.raises(InputError, match="OffPolicyRelay needs observations that are a Dict"):
        OffPolicyRelay().fit(Episodes.record(env, balancer, 1), env)


def test_the_expectile_of_two_distances_lies_near_the_shorter():
    slope = jax.grad(lambda guess: expectile_loss(guess - jnp.array([0.0, 10.0]), 0.9))
    assert slope(1.0) == pytest.approx(0, abs=1e-6)

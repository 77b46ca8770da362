from itertools import product

import gymnasium as gym
import numpy as np
import pytest
from tabular_tasks import random_mdp

from skyrelay import Episodes, InputError
from skyrelay.learn.mdp import MDP
from skyrelay.learn.planning import Dynamics, greedy


def test_the_plan_is_the_best_of_all_policies():
    mdp, chances, rewards = random_mdp(states=4, actions=3)

    def values(actions):
        onward = chances[range(4), actions] * [1, 1, 1, 0]
        return np.linalg.solve(np.eye(4) - 0.95 * onward, rewards[range(4), actions])

    best = np.max([values(list(each)) for each in product(range(3), repeat=4)], axis=0)
    assert values(Dynamics.of(mdp).plan(0.95)) == pytest.approx(best)


def test_frozen_lake_has_its_known_best_chance_of_success():
    lake = Dynamics.of(MDP.from_gymnasium(gym.make("FrozenLake-v1"), 100))
    worth = lake.best_values(100, 1)
    assert worth[0, 0].max() == pytest.approx(0.744, abs=1e-3)
    assert lake.value(greedy(worth), 1) == pytest.approx(worth[0, 0].max())


def test_nothing_is_earned_after_a_termination_although_the_table_goes_on():
    cliff = Dynamics.of(MDP.from_gymnasium(gym.make("CliffWalking-v1"), 50))
    assert cliff.value(greedy(cliff.best_values(50, 1)), 1) == pytest.approx(-13)


def test_episodes_of_the_simulator_earn_the_exact_value():
    mdp = random_mdp(states=4, actions=3)[0]
    returns = Episodes.record(mdp, lambda state: state % 3, 300).returns
    policy = np.tile(np.eye(3)[[0, 1, 2, 0]], (mdp.max_steps, 1, 1))
    assert returns.mean() == pytest.approx(Dynamics.of(mdp).value(policy, 1), abs=0.1)


@pytest.mark.parametrize(
    ("transitions", "starts", "words"),
    [
        (np.ones((2, 1, 2)), [1, 0], "chances of outcomes"),
        (np.full((2, 1, 2), 0.5), [1, 1], "chances of starts"),
        (np.full((2, 1, 2), 0.5), [1], "`starts` by state"),
        (np.full((1, 2, 2), 0.5), [1, 0], "by state, action and next state"),
    ],
)
def test_tables_that_are_no_mdp_are_refused(transitions, starts, words):
    with pytest.raises(InputError, match=words):
        MDP.from_matrices(transitions, np.zeros((2, 1)), starts, 5)


def test_a_wrapper_that_the_table_knows_nothing_of_is_refused():
    env = gym.wrappers.TransformReward(gym.make("FrozenLake-v1"), lambda reward: -reward)
    with pytest.raises(InputError, match="nothing of TransformReward"):
        MDP.from_gymnasium(env, 100)

import gymnasium as gym
import numpy as np
import pytest
from diagnostics import mean_return
from scipy.optimize import minimize
from scipy.special import softmax, xlogy
from tabular_tasks import TAXI, random_mdp, toy_text

from skyrelay import Episodes, InputError, Policy
from skyrelay.learn.mdp import MDP
from skyrelay.methods.value_prior import ValuePrior, best_table

STATES, ACTIONS = [[0, 1, 0, 1], [0, 0, 1, 1], [0, 1, 2]], [[0, 1, 1], [1, 1, 0], [0, 0]]


@pytest.mark.parametrize(
    ("counts", "gains", "chances"),
    [
        ([3, 1, 0], [0, 0, 0], [0.75, 0.25, 0]),
        ([1, 1, 0], [0, 1.5, 0], [1 / 3, 2 / 3, 0]),  # the multiplier is 3
        ([1, 0, 0], [0, 0.9, 0], [1, 0, 0]),
        ([1, 0, 0], [0, 4, 4], [0.25, 0.375, 0.375]),
    ],
)
def test_one_steps_table_is_as_worked_out_by_hand(counts, gains, chances):
    found = best_table(np.array([counts], float), np.array([gains], float))
    assert found[0] == pytest.approx(chances, abs=1e-7)


@pytest.mark.parametrize("alpha", [0.5, 5.0, 50.0])
def test_the_objective_never_falls_and_ends_where_a_general_optimiser_does(alpha):
    mdp, chances, rewards = random_mdp(states=3, actions=2)

    def objective(logits):
        tables, later = softmax(logits.reshape(3, 3, 2), axis=-1), np.zeros(3)
        for table in tables[::-1]:
            later = np.sum(table * (rewards + 0.9 * chances @ (later * [1, 1, 0])), axis=1)
        shown = [tables[range(len(a)), s[:-1], a] for s, a in zip(STATES, ACTIONS, strict=True)]
        return xlogy(1, np.concatenate(shown)).sum() + alpha * later[0]

    starts = np.random.default_rng(0).normal(size=(3, 18))
    general = max(-minimize(lambda x: -objective(x), x).fun for x in starts)
    method = ValuePrior(alpha, discount=0.9, tolerance=1e-10)
    policy = method.fit(Episodes.from_arrays(STATES, ACTIONS), mdp)
    climb = policy.curve["objective"].to_numpy()
    assert np.diff(climb).min() > -1e-9
    assert climb[-1] == pytest.approx(general, abs=1e-3)
    assert objective(np.log(np.float64(policy.actor.chances) + 1e-30)) == pytest.approx(climb[-1])


@pytest.mark.parametrize(
    ("name", "least"), [("FrozenLake-v1", 0.55), (TAXI, 7), ("CliffWalking-v1", -13)]
)
def test_it_solves_the_toy_text_tasks(name, least):
    env, demos = toy_text(name)
    assert mean_return(ValuePrior().fit(demos, env), env, 40) >= least


def test_a_weak_prior_keeps_the_mentors_detour_and_a_strong_one_cuts_it_short():
    env, way = gym.make("CliffWalking-v1"), iter([0] * 3 + [1] * 11 + [2] * 3)
    demos = Episodes.record(env, lambda state: next(way), 1)
    earned = [mean_return(ValuePrior(alpha).fit(demos, env), env, 1) for alpha in (0.01, 100.0)]
    assert earned == [-17, -13]


def test_a_loaded_policy_keeps_time_and_warns_a_caller_who_drops_its_clock(tmp_path):
    one_room = MDP.from_matrices(np.ones((1, 2, 1)), np.zeros((1, 2)), [1], max_steps=3)
    demos = Episodes.from_arrays([[0] * 4], [[0, 1, 1]])
    ValuePrior().fit(demos, one_room).save(tmp_path / "saved")
    policy, state, actions = Policy.load(tmp_path / "saved"), None, []
    for _ in range(4):
        action, state = policy.predict(0, state)
        actions.append(action)
    assert actions == [0, 1, 1, 0]
    assert policy.predict(0)[0] == 0
    with pytest.warns(UserWarning, match="not given its state back"):
        assert policy.predict(0)[0] == 1  # what it does most of the time
    assert policy.predict(0, episode_start=True)[0] == 0


def test_a_task_without_tables_is_refused():
    env = gym.make("CartPole-v1")
    with pytest.raises(InputError, match="needs the task's tables"):
        ValuePrior().fit(Episodes.record(env, lambda seen: 0, 1), env)

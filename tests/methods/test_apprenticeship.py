import gymnasium as gym
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from diagnostics import mean_return
from scipy.optimize import minimize
from tabular_tasks import TAXI, toy_text

from skyrelay import Episodes, InputError, Policy
from skyrelay.learn.distributions import likeliest
from skyrelay.learn.mdp import MDP
from skyrelay.learn.method import Method
from skyrelay.learn.simulator import SimulatorEnvironment
from skyrelay.learn.tabular import Table
from skyrelay.methods.apprenticeship import Apprenticeship, nearest_mixture, projected

# From any state, action 0 leads to room 1 and action 1 to room 2.
DOORS = np.tile(np.eye(3)[1:], (3, 1, 1))
ROOMS = MDP.from_matrices(DOORS, np.zeros((3, 2)), [1, 0, 0], max_steps=4)
# The same, but room 2 is the way out.
EXIT = MDP.from_matrices(DOORS, np.zeros((3, 2)), [1, 0, 0], max_steps=4, terminal=(2,))
EXIT_ENV = SimulatorEnvironment(EXIT)


class Trying(Method):
    """A learner that compiles little: it keeps to the one action that earns the most."""

    def solve(self, problem):
        def earned(actor):
            steps = problem.collector.episodes(actor, 1, 1, likeliest, jax.random.key(0))[0]
            return np.sum(np.asarray(steps.reward))

        actors = [Table(jax.device_put(np.eye(2, dtype=bool)[[x] * 3])) for x in (1, 0)]
        return Policy(max(actors, key=earned), problem.spaces)


def test_the_nearest_mixture_solves_the_papers_quadratic_program():
    random = np.random.default_rng(0)
    expert, found = random.random(5), random.random((4, 5))
    leads = {"type": "ineq", "fun": lambda x: (expert - found) @ x[1:] - x[0]}
    bounded = {"type": "ineq", "fun": lambda x: 1 - x[1:] @ x[1:]}
    margin, *weights = minimize(
        lambda x: -x[0], np.zeros(6), constraints=[leads, bounded], tol=1e-12
    ).x
    short = expert - nearest_mixture(expert, found) @ found
    assert short == pytest.approx(margin * np.array(weights), abs=1e-5)


@pytest.mark.parametrize(("expert", "point"), [([1, 3], [1, 0]), ([5, 3], [4, 0])])
def test_the_projection_stays_between_the_two_policies(expert, point):
    assert projected(np.array(expert), np.zeros(2), np.array([4, 0])) == pytest.approx(point)


@pytest.mark.parametrize(
    ("name", "least", "variant"),
    [
        ("FrozenLake-v1", 0.55, "max-margin"),
        (TAXI, 7, "projection"),
        ("CliffWalkingSlippery-v1", -80, "max-margin"),
    ],
)
def test_it_solves_the_toy_text_tasks_without_their_rewards(name, least, variant):
    env, demos = toy_text(name)
    policy = Apprenticeship(variant=variant).fit(demos, env)
    assert np.diff(policy.curve["margin"]).max() <= 1e-9
    assert mean_return(policy, gym.wrappers.TimeLimit(env, 200), 30) >= least


def test_the_tables_tell_of_terminations_that_the_demonstrations_leave_unsaid():
    demos = Episodes.from_arrays([[0, 2], [0, 1, 1, 1, 1]], [[1], [0] * 4])
    assert np.array(Apprenticeship().fit(demos, EXIT).actor.shares) == pytest.approx([0.5, 0.5])


def test_a_loaded_mixture_draws_a_member_for_each_episode_and_keeps_to_it(tmp_path):
    doors = [0, 1, 1, 1]
    demos = Episodes.from_arrays([[0] + [x + 1] * 4 for x in doors], [[x] * 4 for x in doors])
    Apprenticeship(lambda room: np.eye(3)[room]).fit(demos, ROOMS).save(tmp_path / "saved")
    policy, hall = Policy.load(tmp_path / "saved"), np.zeros(1000, int)
    first, state = policy.predict(hall)
    assert first.mean() == pytest.approx(0.75, abs=0.05)
    assert np.array_equal(policy.predict(first + 1, state)[0], first)
    assert not np.array_equal(policy.predict(hall, state, hall == 0)[0], first)
    assert policy.reward_weights.argmax() == 2

    policy.predict(hall)
    with pytest.warns(UserWarning, match="not given its state back"):
        assert policy.predict(hall)[0].all()  # the member nearest to the expert


@pytest.mark.parametrize("door", [0, 1], ids=["staying", "leaving"])
@pytest.mark.parametrize("level", [-1.0, 1.0])
def test_a_learner_ends_episodes_as_the_expert_does_whatever_the_features_sign(level, door):
    demos = Episodes.from_arrays(
        [[0, 2] if door else [0, 1, 1, 1, 1]], [[1] if door else [0] * 4], None, [door]
    )
    method = Apprenticeship(
        jax.tree_util.Partial(_level, np.float32([level])), learner=Trying(), episodes=1
    )
    policy = method.fit(demos, EXIT_ENV)
    assert policy.predict(0)[0] == door
    assert policy.log[-1]["margin"] < 1e-6


def _level(level, room):
    return level


@pytest.mark.parametrize(
    ("settings", "seen", "words"),
    [
        ({"variant": "margin"}, [0, 1], "'max-margin' or 'projection'"),
        ({"discount": 1.0}, [0, 1], "between 0 and 1"),
        ({"learner": Trying()}, [0, 1], "Give Apprenticeship `features`"),
        ({"learner": Trying(), "features": lambda x: np.eye(3)[x]}, [0, 1], "with `jax.numpy`"),
        ({"features": lambda x: jnp.nan}, [0, 1], "missing or infinite"),
        ({}, [0], "the observation after each episode's last action"),
    ],
)
def test_mistakes_are_named(settings, seen, words):
    with pytest.raises(InputError, match=words):
        Apprenticeship(**settings).fit(Episodes.from_arrays([seen], [[0]]), ROOMS)

import shutil
from dataclasses import replace
from pathlib import Path

import equinox as eqx
import gymnasium as gym
import jax
import numpy as np
import pytest
from diagnostics import Thermostat, thermostat_expert

from skyrelay import Episodes, InputError, Policy
from skyrelay.learn.descent import Adam
from skyrelay.learn.goals import Coordinates
from skyrelay.methods import BC, SAC, TRPO, Relay

HERE, ENV = Path(__file__).parent, Thermostat()
SEEN = np.float32([[299_000], [300_500]])
TINY_RELAY = Relay(hidden=(8,), cloning=Adam(200, 0.01))


@pytest.fixture(scope="module")
def demos():
    return Episodes.record(ENV, thermostat_expert, 5)


@pytest.mark.parametrize(
    "method", [BC((8,), 0), TRPO((8,)), SAC((8,)), TINY_RELAY], ids=lambda x: type(x).__name__
)
def test_a_loaded_policy_is_the_saved_one(method, demos, tmp_path):
    policy = method.fit(demos if method in (BC((8,), 0), TINY_RELAY) else None, ENV, steps=0)
    policy.save(tmp_path / "saved")
    loaded = Policy.load(tmp_path / "saved")
    assert eqx.tree_equal((loaded.actor, loaded.spaces), (policy.actor, policy.spaces))
    assert loaded.log == policy.log


def test_a_class_of_the_users_own_is_never_built_from_a_file(demos, tmp_path):
    class Mine(Coordinates):
        pass

    method = replace(TINY_RELAY, goals=Mine(1, 10.0), cloning=Adam(0, 0.01))
    saved, other = (replace(method, period=n).fit(demos, ENV, steps=0, seed=n) for n in (2, 3))
    saved.save(tmp_path / "saved")
    with pytest.raises(InputError, match="holds a Mine"):
        Policy.load(tmp_path / "saved")
    assert eqx.tree_equal(Policy.load(tmp_path / "saved", like=other).actor, saved.actor)


@pytest.mark.parametrize(
    ("name", "stored"), [("flat", [0.0018122, 0.000494165]), ("relay", [0.00185265, 0.00048395])]
)
def test_a_policy_of_format_1_still_gives_its_actions(name, stored):
    actions = Policy.load(HERE / "format-1" / f"{name}.policy").predict(SEEN)[0]
    assert actions.ravel() == pytest.approx(stored, rel=1e-4)


@pytest.mark.parametrize("name", ["Blackjack-v1", "FrozenLake-v1", "CartPole-v1", "Pendulum-v1"])
def test_predict_takes_one_observation_or_a_batch_and_gives_what_step_takes(name):
    env = gym.make(name)
    policy, seen = TRPO((4,)).fit(None, env, steps=0), env.reset(seed=0)[0]
    action, state = policy.predict(seen)
    assert action in env.action_space
    assert state is None
    env.step(action)
    batch = jax.tree.map(lambda x: np.stack([x] * 40), seen)
    assert np.allclose(policy.predict(batch)[0], [action] * 40)
    drawn = [policy.predict(batch, deterministic=False)[0] for _ in range(2)]
    assert len(np.unique(drawn[0])) > 1
    assert not np.array_equal(*drawn)
    with pytest.raises(InputError, match="The policy takes an observation with"):
        policy.predict(np.zeros((2, 2, 9)))


def test_stable_baselines3_evaluates_a_policy_with_a_carry(demos):
    evaluation = pytest.importorskip("stable_baselines3.common.evaluation", reason="needs PyTorch")
    from stable_baselines3.common.vec_env import DummyVecEnv

    from skyrelay.learn.simulator import SimulatorEnvironment

    copies = DummyVecEnv([lambda: SimulatorEnvironment(ENV)] * 3)
    mean, _ = evaluation.evaluate_policy(TINY_RELAY.fit(demos), copies, 30, warn=False)
    assert mean > 3 * demos.returns.mean()


def test_a_checkpoint_of_format_1_still_resumes(tmp_path, capsys):
    shutil.copytree(HERE / "format-1" / "run", tmp_path / "run")
    policy = TRPO((4,)).fit(None, ENV, steps=1, folder=tmp_path / "run")
    assert "TRPO resumes" in capsys.readouterr().err
    assert policy.curve["steps"].to_list() == [2048]

import gymnasium as gym
import pytest
from diagnostics import Thermostat

from skyrelay.learn.simulator import SimulatorEnvironment, simulator_behind
from skyrelay.methods import TRPO

FLIGHT = "skyrelay.environments:skyrelay/Flight-v0"


class Free(SimulatorEnvironment):
    def step(self, action):
        seen, _, *rest = super().step(action)
        return seen, 0.0, *rest


def test_fit_never_steps_a_registered_simulator_in_python():
    env = gym.make(FLIGHT)
    env.unwrapped._step = None
    assert TRPO((4,)).fit(None, env, steps=1).curve["steps"].to_list() == [2048]


def test_a_checkpoint_from_stepping_it_in_python_still_resumes(tmp_path, monkeypatch, capsys):
    call = {"env": gym.make(FLIGHT), "steps": 1, "folder": tmp_path}
    with monkeypatch.context() as patch:
        patch.setattr("skyrelay.learn.method.simulator_behind", lambda env: None)
        TRPO((4,)).fit(**call)
    TRPO((4,)).fit(**call)
    assert "TRPO resumes" in capsys.readouterr().err


def test_the_simulator_keeps_the_environments_time_limit():
    assert simulator_behind(gym.make(FLIGHT)).max_steps == 3000
    assert simulator_behind(gym.make_vec(FLIGHT, 2, max_episode_steps=7)).max_steps == 7


@pytest.mark.parametrize(
    "make",
    [
        lambda: gym.make("CartPole-v1"),
        lambda: gym.wrappers.ClipReward(gym.make(FLIGHT), 0, 0),
        lambda: Free(Thermostat()),
        lambda: gym.vector.SyncVectorEnv(
            [lambda: gym.make(FLIGHT), lambda: gym.make(FLIGHT, destination="FRA")]
        ),
    ],
)
def test_an_environment_that_does_more_than_one_simulator_is_stepped_as_it_is(make):
    assert simulator_behind(make()) is None

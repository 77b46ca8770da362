import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from skyrelay.flight.simulator import Aircraft

NAME = "skyrelay.environments:skyrelay/Flight-v0"


def test_it_passes_gymnasiums_checks():
    check_env(gym.make(NAME).unwrapped)


def test_a_simple_autopilot_lands_and_earns_the_whole_reward():
    env = gym.make(NAME, origin="CDG", destination="FRA")
    observation, _ = env.reset(seed=0)
    earned, landed, truncated = 0, False, False
    while not (landed or truncated):
        now = Aircraft(*observation)
        turn = np.angle(-now.place * np.exp(-1j * now.heading_rad))
        climb = (min(150 * abs(now.place), 20_000) - now.altitude_ft) / 2000
        observation, reward, landed, truncated, _ = env.step(np.array([turn, -0.4, climb]))
        earned += reward
    assert landed
    assert earned == pytest.approx(2, abs=0.03)

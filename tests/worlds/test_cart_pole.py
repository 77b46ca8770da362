import gymnasium as gym
import jax
import numpy as np
import pytest

from skyrelay.worlds.cart_pole import CartPole


def test_it_moves_as_gymnasiums_does_and_pays_until_that_one_would_end():
    theirs, rng = gym.make("CartPole-v1").unwrapped, np.random.default_rng(0)
    step = jax.jit(CartPole().step)
    for state in rng.uniform(-1, 1, (200, 4)) * [3, 2, 0.3, 2]:
        theirs.reset()
        theirs.state, action = state, rng.integers(2)
        expected, _, fell, *_ = theirs.step(action)
        moved, reward, _ = step(state, action, None)
        assert moved == pytest.approx(expected, abs=1e-5)
        assert reward == (not fell)

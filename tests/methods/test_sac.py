import gymnasium as gym
import jax.numpy as jnp
import pytest
from diagnostics import mean_return

from skyrelay import InputError
from skyrelay.methods import SAC
from skyrelay.methods.sac import soft_target


def test_the_target_takes_the_lower_critic_adds_entropy_and_stops_at_the_end():
    later = jnp.array([[10.0, 10.0], [8.0, 12.0]])
    discount, log_prob = jnp.array([0.9, 0]), jnp.array([-2.0, -2.0])
    assert soft_target(jnp.ones(2), discount, later, log_prob, 0.5).tolist() == pytest.approx(
        [9.1, 1]
    )


def test_it_swings_up_a_pendulum():
    env = gym.make("Pendulum-v1")
    assert mean_return(SAC(hidden=(64, 64)).fit(None, env, steps=6000), env, 5) > -300


def test_discrete_actions_are_sent_elsewhere():
    with pytest.raises(InputError, match="SAC takes continuous actions"):
        SAC().fit(None, gym.make("CartPole-v1"))

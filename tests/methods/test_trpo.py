import gymnasium as gym
import jax.numpy as jnp
from diagnostics import Annuity, mean_return

from skyrelay.learn.critic import Valuation
from skyrelay.learn.on_policy import TrustRegion
from skyrelay.methods import TRPO


def test_it_balances_a_pole_with_its_defaults():
    policy = TRPO().fit(None, gym.make_vec("CartPole-v1", 16), steps=50_000)
    assert mean_return(policy, gym.make("CartPole-v1"), 3) > 400


def test_a_step_moves_the_policy_but_stays_in_the_trust_region():
    method = TRPO((16,), TrustRegion(batch=512, discount=0.8, critic=Valuation(learning_rate=0.01)))
    before, after = (
        method.fit(None, Annuity(jnp.array(7.0)), steps=steps).actor(jnp.zeros(1))
        for steps in (0, 1)
    )
    assert 0.002 < before.kl(after) <= 0.01

from dataclasses import replace

import gymnasium as gym
import jax.numpy as jnp
import numpy as np
import pytest
from diagnostics import Annuity, Chosen, Patience

from skyrelay import Episodes, InputError, Policy
from skyrelay.learn.off_policy import Rounds
from skyrelay.learn.q_learning import QNetwork
from skyrelay.methods import BC, DQfD
from skyrelay.methods.dqfd import double_q, large_margin_loss

SMALL = DQfD(
    QNetwork((16, 16), batch=32, learning_rate=3e-3, discount=0.8, target_rate=0.05),
    Rounds(64, 0.5, warm_up=128),
    pretraining=300,
    n_steps=3,
)
STEPS, START = 3000, np.zeros(1)


@pytest.mark.parametrize(("shown", "loss"), [(0, 2.8), (1, 0.3), (2, 1.3)])
def test_the_margin_loss_is_what_the_shown_action_lacks_of_a_clear_lead(shown, loss):
    assert large_margin_loss(jnp.array([1.0, 3.0, 2.5]), shown, 0.8) == pytest.approx(loss)
    assert large_margin_loss(jnp.array([1.0, 3.0, 2.0]), 1, 0.8) == 0


def test_one_network_picks_the_action_and_the_other_values_it():
    online, target = jnp.array([[1.0, 2.0], [5.0, 0.0]]), jnp.array([[9.0, 3.0], [4.0, 7.0]])
    assert double_q(online, target).tolist() == [3, 4]


@pytest.mark.parametrize(("lump", "cashes"), [(3.5, 0), (7.0, 1)])
def test_dqn_looks_past_a_time_limit_but_not_past_the_end(lump, cashes):
    policy = SMALL.fit(None, Chosen(Annuity(jnp.array(lump))), steps=STEPS)
    assert policy.predict(START)[0] == cashes


@pytest.mark.parametrize(("prize", "hasty"), [(1.5, 1), (4.0, 0)])
def test_dqn_finds_and_discounts_a_later_reward(prize, hasty):
    policy = SMALL.fit(None, Chosen(Patience(jnp.array(prize))), steps=STEPS)
    assert policy.predict(START)[0] == hasty


@pytest.mark.parametrize(("prize", "hasty"), [(1.5, 1), (4.0, 0)])
def test_so_does_dqn_with_every_refinement_off(prize, hasty):
    network = replace(SMALL.network, dueling=False, normalised=False)
    plain = replace(
        SMALL, network=network, n_step_weight=0, l2_weight=0, priority_power=0, double=False
    )
    policy = plain.fit(None, Chosen(Patience(jnp.array(prize))), steps=STEPS)
    assert policy.predict(START)[0] == hasty


def test_it_starts_as_its_demonstrator_and_ends_better(tmp_path):
    env = Chosen(Annuity(jnp.array(12.0)))
    demos = Episodes.record(env, lambda _: 0, 20)
    eager = replace(SMALL, exploration=0.2)
    assert eager.fit(demos, env, steps=0).predict(START)[0] == 0

    policy = eager.fit(demos, env, steps=STEPS)
    policy.save(tmp_path / "policy")
    assert Policy.load(tmp_path / "policy").predict(START)[0] == 1
    shares = policy.curve["demonstration_share"].drop_nulls()
    assert shares[0] == 1
    assert 40 / STEPS < shares[-1] < 0.5  # never evicted, and drawn more than their number says


def test_a_clone_to_start_from_is_given_values_first():
    env = Chosen(Annuity(jnp.array(12.0)))
    demos = Episodes.record(env, lambda _: 0, 20)
    clone = BC((16, 16), updates=50).fit(demos, env)
    assert set(SMALL.fit(demos, env, steps=0, start=clone).curve["phase"]) == {"Pre-training"}


def test_what_it_cannot_learn_from_is_sent_elsewhere():
    with pytest.raises(InputError, match="discrete actions"):
        DQfD().fit(None, gym.make("Pendulum-v1"))
    with pytest.raises(InputError, match="with rewards"):
        DQfD().fit(Episodes.from_arrays([np.zeros((3, 4))], [[0, 1]]), gym.make("CartPole-v1"))

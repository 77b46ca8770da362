"""Each reinforcement learner against the tiny tasks."""

from dataclasses import replace

import jax.numpy as jnp
import numpy as np
import pytest
from diagnostics import Annuity, Patience, Thermostat, mean_return, thermostat_expert

from skyrelay import Episodes
from skyrelay.learn.critic import Valuation
from skyrelay.learn.descent import Adam
from skyrelay.learn.off_policy import Rounds
from skyrelay.learn.on_policy import TrustRegion
from skyrelay.methods import BC, DAPG, SAC, TRPO, Relay

SMALL_TRPO = TRPO((16,), TrustRegion(batch=512, discount=0.8, critic=Valuation(learning_rate=0.01)))
SMALL_SAC = SAC((32, 32), batch=64, learning_rate=3e-3, discount=0.8, rounds=Rounds(warm_up=200))
STEPS = {SMALL_TRPO: 25_000, SMALL_SAC: 2500}
learners = pytest.mark.parametrize("method", STEPS, ids=lambda method: type(method).__name__)


def first_action(method, env, demos=None):
    policy = method.fit(demos, env, steps=STEPS.get(method, 25_000))
    return policy.predict(np.zeros(1))[0][0]


@learners
def test_a_time_limit_is_not_taken_for_the_end_of_the_rewards(method):
    # Within the time limit, going on earns 1.8 at most; for ever, it earns 5.
    assert first_action(method, Annuity(jnp.array(3.5))) < 0


@learners
def test_nothing_is_earned_after_the_end(method):
    assert first_action(method, Annuity(jnp.array(7.0))) > 0


@learners
@pytest.mark.parametrize(("prize", "waits"), [(1.5, False), (4.0, True)])
def test_a_later_reward_is_found_and_discounted(method, prize, waits):
    # Four steps of waiting leave 0.41 of the prize.
    assert (first_action(method, Patience(jnp.array(prize))) < 0) == waits


@pytest.mark.parametrize(("prize", "waits"), [(1.5, False), (4.0, True)])
def test_relay_fine_tuning_finds_and_discounts_it_too(prize, waits):
    env, rng = Patience(jnp.array(prize)), np.random.default_rng(0)
    demos = Episodes.record(env, lambda _: rng.uniform(-1, 1, 1), 100)
    relay = Relay(hidden=(16,), period=2, cloning=Adam(100, 0.01), tuning_batch=256, discount=0.8)
    assert (first_action(relay, env, demos) < 0) == waits


@learners
def test_the_scale_of_observations_actions_and_rewards_does_not_matter(method):
    env = Thermostat()
    idle, best = (mean_return(x, env) for x in (lambda _: np.array([0.001]), thermostat_expert))
    learned = mean_return(method.fit(None, env, steps=STEPS[method]), env)
    assert learned - idle > 0.85 * (best - idle)


# A batch of the usual size: one of 512 steps holds too few starts to keep the policy safe there.
WARY_TRPO = replace(SMALL_TRPO, iteration=replace(SMALL_TRPO.iteration, batch=2048))


@pytest.mark.parametrize(
    "method", [WARY_TRPO, SMALL_SAC, DAPG(trpo=WARY_TRPO)], ids=["TRPO", "SAC", "DAPG"]
)
def test_a_clone_is_never_made_much_worse_and_ends_better(method):
    env = Thermostat()
    demos = Episodes.record(env, lambda x: 0.001 + (thermostat_expert(x) - 0.001) / 3, 20)
    clone = BC((16,), updates=500, learning_rate=0.01).fit(demos, env)
    cloned = method.fit(demos, env, steps=0, start=clone)
    seen = np.asarray(demos.observations)
    assert cloned.predict(seen)[0] == pytest.approx(clone.predict(seen)[0])
    before = method.fit(demos, env, steps=1, start=clone, evaluations=1).curve["evaluation"][0]
    tuned = method.fit(demos, env, steps=2 * STEPS.get(method, 25_000), start=clone, evaluations=20)
    along = tuned.curve["evaluation"].drop_nulls()
    assert along.min() > 1.15 * before
    assert along[-1] > 0.8 * before


def test_dapg_holds_on_to_demonstrations_against_the_reward_as_long_as_their_weight_lasts():
    env = Annuity(jnp.array(7.0))
    demos = Episodes.record(env, lambda _: np.array([-0.1]), 10)
    held, fading = (
        DAPG(10.0, decay, 64, BC((16,), updates=200, learning_rate=0.01), SMALL_TRPO)
        for decay in (1.0, 0.5)
    )
    assert first_action(held, env, demos) < 0 < first_action(fading, env, demos)

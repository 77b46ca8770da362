from dataclasses import replace

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from toy_airline import cut, errors, flights

from skyrelay import Predictor
from skyrelay.flight.levels import Briefing, Navigator, Pilot
from skyrelay.flight.planner import Plan
from skyrelay.flight.training import Effort

SEEN, TRUTH = cut(flights(range(40, 44)), 30)


def position_km(predictor):
    return errors(SEEN, predictor.forecast(SEEN).points, TRUTH)["position_km"]


@pytest.mark.parametrize("level", ["high", "low"])
def test_resetting_either_levels_weights_makes_it_worse(predictor, level):
    high, key = predictor.policy.high, jax.random.key(1)
    scalers = high.own_scaler, high.likeness_scaler
    blank = Navigator.untrained(*(each.mean[None] for each in scalers), key)
    fresh = {
        "high": replace(blank, own_scaler=scalers[0], likeness_scaler=scalers[1]),
        "low": Pilot(key),
    }
    reset = replace(predictor, policy=replace(predictor.policy, **{level: fresh[level]}))
    assert position_km(reset) > 2 * position_km(predictor)


def test_a_subgoal_depends_on_where_the_aircraft_has_got_to(predictor):
    plan = Plan(jnp.array([0, 5000.0]), jnp.array([[1000.0, 0], [0, 0]]), jnp.full(2, 30_000.0))

    def subgoal(east_km, north_km):
        observation = jnp.array([east_km, north_km, 30_000, 1000, np.pi, 0.2, 0])
        return predictor.policy.high(
            observation, jnp.array([0, 0, 0, jnp.inf]), Briefing(plan)
        ).mean

    assert subgoal(800, 0).tolist() == pytest.approx([788, 0, 30_000, 1060], abs=0.01)
    assert subgoal(850, 0)[0] > 830
    assert 0 < subgoal(800, 20)[1] < 20


@pytest.mark.usefixtures("predictor")  # whose compiled code it shares
def test_fine_tuning_repairs_an_undertrained_policy_and_is_then_kept():
    effort = Effort(questions=2000, updates=50, iterations=0)
    cloned = Predictor.train(flights(range(30)), effort=effort)
    tuned = Predictor.train(flights(range(30)), effort=replace(effort, iterations=25))
    assert tuned.findings.tuned
    assert position_km(tuned) < 0.7 * position_km(cloned)
    assert not eqx.tree_equal(tuned.policy.high.steering, cloned.policy.high.steering)
    assert not eqx.tree_equal(tuned.policy.low, cloned.policy.low)


def test_the_latest_flights_are_the_ones_held_out(predictor):
    days = {int(name.split("-")[1]) for name in predictor.findings.held_out}
    assert days == set(range(25, 30))

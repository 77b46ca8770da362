import jax.numpy as jnp
import numpy as np
from pytest import approx

from skyrelay.flight.outcome import Outcome, plan_errors
from skyrelay.flight.planner import Plan, weighted_median

VALUES = jnp.array([[0.0], [1.0], [2.0], [100.0]])


def test_the_median_resists_an_outlier_that_drags_the_mean_to_26():
    (middle,), _ = weighted_median([VALUES], jnp.ones((4, 1)), softness=0.1)
    assert 0 < middle[0] < 5


def test_the_median_follows_the_weight():
    (middle,), _ = weighted_median([VALUES], jnp.array([[1.0], [1], [1], [30]]), softness=0.1)
    assert middle[0] == approx(100, abs=0.5)


def test_the_four_errors_of_a_plan_that_is_late_and_to_one_side():
    plan = Plan(jnp.array([0, 1000.0]), jnp.array([[100.0, 0], [0, 0]]), jnp.array([10_000.0, 0]))
    # At 500 s the plan is at (50, 0) and 5,000 ft; it passes 4,000 ft at 600 s.
    outcome = Outcome(jnp.array([500.0]), jnp.array([[46.0], [3.0]]), jnp.array([4000.0]), 0, True)
    assert np.asarray(plan_errors(plan, outcome)) == approx([5, 3, 1000, 100], abs=0.01)

import jax.numpy as jnp
import numpy as np
from pytest import approx

from skyrelay.learn.distributions import Gaussian
from skyrelay.learn.natural import (
    NaturalGradient,
    advantages,
    conjugate_gradients,
    generalised_advantages,
    line_search,
    returns_to_go,
)

SPREAD = jnp.array([[1.0, 10.0]])


def decide(mean):
    return Gaussian(mean[None], SPREAD)


def test_a_natural_step_goes_furthest_where_the_policy_is_least_sure():
    # The Fisher matrix is diag(1, 1/100) and the slope (1, 1), so the direction is (1, 100).
    step = NaturalGradient(step_size=0.01, damping=0).ascend(jnp.sum, decide, jnp.zeros(2))
    assert np.asarray(step) == approx(np.sqrt(0.01 / 101) * np.array([1, 100]), rel=1e-3)


def test_a_flat_objective_moves_nothing():
    step = NaturalGradient().ascend(lambda mean: 0 * mean.sum(), decide, jnp.ones(2))
    assert step.tolist() == [1, 1]


def test_returns_discount_later_rewards():
    assert returns_to_go(jnp.array([[1.0, 0.0, 4.0]]), 0.5).tolist() == [[2, 2, 4]]


def test_advantages_compare_attempts_at_the_same_step_and_ignore_ended_ones():
    returns, running = jnp.array([[3.0, 7.0], [1.0, 7.0]]), jnp.array([[1, 1], [1, 0]], bool)
    lead = np.asarray(advantages(returns, running))
    assert lead[0, 0] == -lead[1, 0] > 0
    assert lead[:, 1].tolist() == [0, 0]
    assert lead == approx(np.asarray(advantages(100 * returns + 5, running)), rel=1e-4)


def test_advantages_decay_and_stop_at_the_end_of_an_episode():
    lead = generalised_advantages(
        jnp.array([1.0, 2.0, 4.0, 8.0]), jnp.array([False, True, False, False]), decay=0.5
    )
    assert lead.tolist() == approx([2, 2, 8, 8])


def test_a_line_search_backs_off_until_it_is_accepted_or_gives_up():
    start, proposed = jnp.array(1.0), jnp.array(2.0)
    assert line_search(start, proposed, lambda x: x < 1.7) == approx(1.64)
    assert line_search(start, proposed, lambda x: x < 0) == 1


def test_conjugate_gradients_solve_two_equations_in_two_steps():
    matrix = jnp.array([[4.0, 1.0], [1.0, 3.0]])
    solution = conjugate_gradients(lambda x: matrix @ x, jnp.array([1.0, 2.0]), steps=2)
    assert solution.tolist() == approx([1 / 11, 7 / 11])

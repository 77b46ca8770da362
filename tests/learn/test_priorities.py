import jax
import jax.numpy as jnp
import numpy as np
import pytest

from skyrelay.learn.priorities import Priorities


@jax.jit
def draws_after_a_change(before, rows, values):
    return Priorities.of(before).changed(rows, values).draw(60_000, jax.random.key(0))


def test_rows_are_drawn_in_proportion_to_their_latest_priorities():
    rng = np.random.default_rng(0)
    before = rng.random(320) * (rng.random(320) < 0.1)
    rows, values = np.array([319, 7, np.argmax(before), 320]), np.array([4.0, 2.0, 0.0, 9.0])
    after = before.copy()
    after[rows[:3]] = values[:3]  # the last is past the end

    shares = np.bincount(draws_after_a_change(before, rows, values), minlength=320) / 60_000
    assert shares == pytest.approx(after / after.sum(), abs=0.005)
    assert not shares[after == 0].any()


def test_importance_weights_undo_the_bias_as_far_as_their_strength_says():
    priorities, rows = Priorities.of(jnp.array([1.0, 4.0, 16.0])), jnp.array([2, 1, 0])
    assert priorities.corrections(rows, 1.0) == pytest.approx([1 / 16, 1 / 4, 1])
    assert priorities.corrections(rows, 0.5) == pytest.approx([1 / 4, 1 / 2, 1])

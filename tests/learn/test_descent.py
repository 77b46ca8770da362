import equinox as eqx
import jax.numpy as jnp
import numpy as np
import pytest

from skyrelay.flight.networks import Scaler
from skyrelay.learn.descent import Adam
from skyrelay.learn.fit import Run


def zeros(rng, updates):
    return np.zeros((updates, 1))


def test_adam_finds_a_minimum_and_leaves_the_scaling_alone():
    scaler = Scaler.of(np.array([[0.0], [4.0]]))

    def loss(model, batch):
        scaler, x = model
        return jnp.sum((x - scaler(jnp.array([3.0]))) ** 2)

    after, x = Adam(500, 0.05, weight_decay=0.5).minimise(
        loss, (scaler, jnp.zeros(1)), zeros, Run(), ""
    )
    assert float(x[0]) == pytest.approx(0.5, abs=1e-3)
    assert eqx.tree_equal(after, scaler)


def test_a_loss_that_turns_nan_stops_with_a_message():
    with pytest.raises(FloatingPointError, match="Cloning stopped after 50 updates: its loss"):
        Adam(50, 0.1).minimise(lambda x, _: jnp.log(x).sum(), -jnp.ones(1), zeros, Run(), "Cloning")

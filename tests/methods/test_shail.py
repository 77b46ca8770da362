from dataclasses import replace

import equinox as eqx
import jax.numpy as jnp
import numpy as np
import pytest
from diagnostics import Chosen, Patience

from skyrelay import Episodes, InputError
from skyrelay.learn.on_policy import TrustRegion
from skyrelay.methods import BC, SHAIL, TRPO
from skyrelay.methods.shail import next_multiplier

ENV = Chosen(Patience(jnp.array(0.0)))
SMALL = SHAIL(
    slack=0.5,
    cloning=BC((16,), updates=200, learning_rate=0.01),
    trpo=TRPO((16,), TrustRegion(batch=512, discount=0.5), exploration=0),
)
# Only the first step is shown, and in it the demonstrator waits.
DEMOS = Episodes.from_arrays([np.float32([[0], [1]])] * 10, [[0]] * 10)


def paying_for(wanted, before, action, after):
    return action == wanted


def test_the_multiplier_grows_while_the_constraint_is_broken_and_shrinks_otherwise():
    assert next_multiplier(2.0, 0.5, np.log(4)) == pytest.approx(4)
    assert next_multiplier(2.0, -30.0, np.log(4)) == pytest.approx(0.5)


def test_the_reward_decides_what_was_not_shown_and_the_demonstrations_what_was():
    shail = replace(SMALL, shaping=eqx.Partial(paying_for, jnp.array(1)))
    policy = shail.fit(DEMOS, ENV, steps=40_000)
    assert policy.predict(np.float32([[0], [3]]))[0].tolist() == [0, 1]
    assert 10 * policy.actor(jnp.zeros(1)).log_prob(0) > -0.51


@pytest.mark.parametrize("reward", [3.0, lambda x: x, lambda x, y, z: 1 if z[0] > 2 else 0])
def test_a_reward_that_cannot_be_compiled_is_explained(reward):
    shail = replace(SMALL, shaping=reward)
    with pytest.raises(InputError, match=r"jnp\.where"):
        shail.fit(DEMOS, ENV, steps=1)


def test_a_folder_is_not_resumed_under_another_reward(tmp_path):
    def fit(weight):
        shail = replace(SMALL, shaping=lambda before, action, after: weight * action)
        return shail.fit(DEMOS, ENV, steps=0, folder=tmp_path)

    assert fit(1.0).log == fit(1.0).log
    with pytest.raises(InputError, match=r"other arguments \(SHAIL.shaping\)"):
        fit(-1.0)

"""SQIL and GAIL, on tasks whose demonstrations do not show the way from the start."""

import jax.numpy as jnp
import numpy as np
import pytest
from diagnostics import Chosen, Line, mean_return

from skyrelay import Episodes, InputError
from skyrelay.learn.critic import Valuation
from skyrelay.learn.off_policy import Rounds
from skyrelay.learn.on_policy import TrustRegion
from skyrelay.learn.q_learning import QNetwork
from skyrelay.learn.soft_q import soft_value
from skyrelay.methods import BC, GAIL, SAC, SQIL, TRPO
from skyrelay.methods.gail import discriminator_loss
from skyrelay.methods.sqil import labelled

CLONING = BC((16,), updates=100, learning_rate=0.01)
SMALL_SQIL = SQIL(
    3,
    Rounds(64, 0.5, warm_up=256),
    QNetwork((16, 16), batch=64, learning_rate=3e-3, discount=0.9, target_rate=0.05),
    sac=SAC((32, 32), batch=64, learning_rate=3e-3, discount=0.9, demonstration_noise=0.2),
)
SMALL_GAIL = GAIL(
    (16,),
    learning_rate=0.01,
    cloning=CLONING,
    trpo=TRPO((16,), TrustRegion(512, discount=0.9, critic=Valuation(learning_rate=0.01)), 1, 1.0),
)


class Corridor(Line):
    """Entering the middle from the left ends it. From the right, one has to pass and turn."""

    start: jnp.ndarray
    max_steps: int = 12

    def reset(self, key):
        return jnp.full(1, self.start)

    def step(self, state, action, key):
        state = jnp.clip(state + action, -4, 4)
        there = (jnp.abs(state[0]) < 0.6) & (action[0] > 0)
        return state, there.astype(float), there


def test_a_soft_value_lies_between_the_mean_and_the_best():
    q = jnp.log(jnp.array([1.0, 7.0]))
    assert soft_value(q, 1.0) == pytest.approx(np.log(4))
    assert soft_value(q, 1e-3) == pytest.approx(np.log(7), abs=1e-3)
    assert soft_value(q, 1e2) == pytest.approx(np.log(7) / 2, abs=1e-2)


def test_shown_steps_earn_one_and_a_shown_ending_earns_it_for_ever():
    demos = Episodes.from_arrays([np.zeros((3, 1))] * 2, [[0, 1]] * 2, terminated=[True, False])
    assert labelled(demos, 0.9).returns == pytest.approx([1 + 10, 2])


def test_the_discriminator_is_scored_by_cross_entropy():
    sure = jnp.log(jnp.array([3.0]))  # three chances in four
    assert discriminator_loss(sure, sure) == pytest.approx(-np.log(3 / 4) - np.log(1 / 4))


@pytest.mark.parametrize(
    ("method", "discrete", "steps"),
    [(SMALL_SQIL, True, 3000), (SMALL_SQIL, False, 3000), (SMALL_GAIL, False, 30_000)],
    ids=["discrete SQIL", "continuous SQIL", "GAIL"],
)
def test_it_finds_the_way_to_the_demonstrations_and_ends_as_they_do(method, discrete, steps):
    def corridor(start):
        return (Chosen if discrete else lambda x: x)(Corridor(jnp.float32(start)))

    demos = Episodes.record(corridor(-1), lambda _: 1 if discrete else np.ones(1), 5)
    assert mean_return(method.fit(demos, corridor(1), steps=steps), corridor(1), 1) == 1


@pytest.mark.parametrize("method", [SMALL_SQIL, SMALL_GAIL], ids=["SQIL", "GAIL"])
def test_demonstrations_that_show_no_outcome_are_refused(method):
    demos = Episodes.from_arrays([np.zeros((1, 1))], [[0]])
    with pytest.raises(InputError, match="shows where it led"):
        method.fit(demos, Chosen(Corridor(jnp.float32(3))))

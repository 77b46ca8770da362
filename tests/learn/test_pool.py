import jax
import numpy as np
import pytest

from skyrelay import Episodes
from skyrelay.learn.collector import Steps
from skyrelay.learn.pool import Pool


@pytest.fixture(scope="module")
def pool():
    """Three padded demonstrations of zeros, and one own episode of ones."""
    demos = Episodes.from_arrays([np.zeros((5, 1))] * 3, [np.zeros((4, 1))] * 3)
    ones, going = np.ones((1, 1, 4, 1), np.float32), np.ones((1, 1, 4), bool)
    own = Steps(ones, ones, ones[..., 0], ones, ~going, ~going, going, ones[..., 0])
    return Pool.of(demos.padded(), 10, 4, demos.spaces.layout).with_episodes(own)


@pytest.mark.parametrize(("asked", "expected"), [(None, 1 / 4), (0.7, 0.7)])
def test_draws_are_real_episodes_with_the_wanted_share_of_its_own(pool, asked, expected):
    drawn, episodes = np.asarray(pool.draw(4000, jax.random.key(0), asked)), pool.episodes
    assert set(episodes.lengths[drawn]) == {4}
    assert len(set(drawn)) == 4
    own = episodes.observations[episodes.first[drawn]]
    assert own.mean() == pytest.approx(expected, abs=0.03)

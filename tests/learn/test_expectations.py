import numpy as np
import pytest

from skyrelay.learn.expectations import horizon_of, sample_weights


def test_an_episode_cut_short_leaves_its_weight_to_those_that_go_on_and_not_to_those_that_ended():
    lengths, terminated = np.array([1, 2, 3]), np.array([True, False, False])
    weights, ended = sample_weights(lengths, terminated, np.array([3.0, 30.0, 300.0]))
    assert weights == pytest.approx(np.array([[1, 10, 100], [1, 10, 0], [1, 10, 200]]))
    assert ended == pytest.approx(111)


@pytest.mark.parametrize(
    ("terminated", "discount", "horizon"),
    [([True, False], 0.99, 7), ([False, True], 0.99, 50), ([True, True], 0.5, 10)],
)
def test_policies_are_compared_only_as_far_as_the_demonstrations_tell(
    terminated, discount, horizon
):
    assert horizon_of(np.array([3, 7]), np.array(terminated), 50, discount) == horizon

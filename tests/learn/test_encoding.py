import jax
import numpy as np
import pytest

from skyrelay.learn.encoding import Convolution, Moments


def test_running_moments_equal_those_of_all_the_used_rows():
    rng, moments = np.random.default_rng(0), Moments.empty(2)
    rows, used = rng.normal([1e4, 0], [3, 1e-4], (90, 2)).astype(np.float32), rng.random(90) < 0.7
    for part in np.split(np.arange(90), [1, 30, 31]):
        moments = jax.jit(Moments.seen)(moments, rows[part], used[part])
    assert np.asarray(moments.mean) == pytest.approx(rows[used].mean(axis=0, dtype=float), rel=1e-4)
    assert np.asarray(moments.spread) == pytest.approx(
        rows[used].std(axis=0, dtype=float), rel=1e-3
    )


def test_a_feature_that_never_varied_is_not_magnified():
    moments = Moments.empty(1).seen(np.full((1000, 1), 0.1, np.float32))
    assert moments.z_scores(np.float32([0.3]))[0] == pytest.approx(0.2, abs=1e-4)


@pytest.mark.parametrize("stride", [2, 4])
def test_a_convolution_equals_xlas(stride):
    rng = np.random.default_rng(0)
    image, weight = rng.normal(size=(8, 12, 3)), rng.normal(size=(2 * stride, 2 * stride, 3, 5))
    axes = "NHWC", "HWIO", "NHWC"
    maps = jax.lax.conv_general_dilated(
        image[None], weight, (stride, stride), "SAME", None, None, axes
    )
    found = jax.jit(Convolution.__call__)(Convolution(weight, np.ones(5)), image)
    assert np.asarray(found) == pytest.approx(np.maximum(maps[0] + 1, 0), abs=1e-4)

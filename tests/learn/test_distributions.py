import jax
import jax.numpy as jnp
import numpy as np
from pytest import approx
from scipy import integrate, stats

from skyrelay.learn.distributions import Gaussian, positive

P = Gaussian(jnp.array([1.0, -2.0]), jnp.array([0.5, 3.0]))


def test_log_prob_is_the_sum_of_normal_densities():
    expected = stats.norm(1, 0.5).logpdf(0.2) + stats.norm(-2, 3).logpdf(4)
    assert P.log_prob(jnp.array([0.2, 4.0])) == approx(expected, rel=1e-5)


def test_kl_matches_its_integral():
    p, q = stats.norm(1, 0.5), stats.norm(0, 2)
    expected = integrate.quad(lambda x: p.pdf(x) * (p.logpdf(x) - q.logpdf(x)), -5, 7)[0]
    other = Gaussian(jnp.array([0.0, -2.0]), jnp.array([2.0, 3.0]))
    assert P.kl(other) == approx(expected, rel=1e-5)


def test_samples_have_the_stated_mean_and_spread():
    samples = np.asarray(jax.vmap(P.sample)(jax.random.split(jax.random.key(0), 20_000)))
    assert samples.mean(axis=0) == approx([1, -2], abs=0.06)
    assert samples.std(axis=0) == approx([0.5, 3], rel=0.03)


def test_a_spread_can_neither_collapse_nor_overflow():
    least, most = positive(jnp.array([-1e9, 1e9]), 0.05)
    assert least == approx(0.05)
    assert np.isfinite(most)

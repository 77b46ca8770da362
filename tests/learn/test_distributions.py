import jax
import jax.numpy as jnp
import numpy as np
from pytest import approx
from scipy import integrate, stats

from skyrelay.learn.distributions import Categorical, Gaussian, Mixture, Squashed, positive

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


def test_a_squashed_density_integrates_to_one_and_is_exact_where_tanh_saturates():
    squashed = Squashed(Gaussian(jnp.array([0.5]), jnp.array([0.7])))
    grid = jnp.linspace(-0.9999, 0.9999, 20_001)
    assert np.trapezoid(jnp.exp(squashed.log_prob(grid[:, None])), grid) == approx(1, abs=1e-3)
    far, key = Squashed(Gaussian(jnp.array([30.0]), jnp.ones(1))), jax.random.key(0)
    raw = float(far.inner.sample(key)[0])
    expected = stats.norm(30).logpdf(raw) + 2 * np.log(np.cosh(raw))
    assert far.sample_with_log_prob(key)[1] == approx(expected, rel=1e-5)


def test_categorical_probabilities_and_divergence():
    p, q = (Categorical(jnp.log(jnp.array(x)) + 7) for x in ([0.2, 0.8], [0.5, 0.5]))
    assert p.log_prob(jnp.array(0)) == approx(np.log(0.2), rel=1e-5)
    assert p.kl(q) == approx(stats.entropy([0.2, 0.8], [0.5, 0.5]), rel=1e-5)


def test_a_mixture_goes_one_way_at_a_fork_and_counts_parts_that_agree_together():
    parts = Gaussian(jnp.array([[-5.0], [5.0], [5.1]]), jnp.ones((3, 1)))
    fork = Mixture(Categorical(jnp.log(jnp.array([0.4, 0.3, 0.3]))), parts)
    assert fork.mode()[0] == approx(5, abs=0.11)
    expected = np.dot([0.4, 0.3, 0.3], stats.norm([-5, 5, 5.1]).pdf(4))
    assert fork.log_prob(jnp.array([4.0])) == approx(np.log(expected), rel=1e-5)
    samples = jax.vmap(fork.sample)(jax.random.split(jax.random.key(0), 5000))
    assert (samples < 0).mean() == approx(0.4, abs=0.03)

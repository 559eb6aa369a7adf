import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, special, stats

import informed_np as inp
from informed_np.core import gaussian
from informed_np.core.sine import sine
from informed_np.nn.mlp import gelu

KEY = jax.random.key(0)


def mixture(seed, components=4):
    """A random mixture at one target, and its density and distribution function from SciPy."""
    rng = np.random.default_rng(seed)
    means, weights = rng.normal(size=components), rng.dirichlet(np.full(components, 2.0))
    function_var, noise_var = rng.uniform(0.02, 0.5, (2, components))
    parts = stats.norm(means, np.sqrt(function_var + noise_var))
    marginals = inp.Marginals.of(means[None, None], noise_var, function_var, np.log(weights) + 3)
    return marginals, lambda y: weights @ parts.pdf(y), lambda y: weights @ parts.cdf(y)


def integral(function, low=-15, high=15):
    return integrate.quad(function, low, high, limit=200)[0]


def true_crps(cdf, y):
    return integral(lambda t: cdf(t) ** 2, high=y) + integral(lambda t: (1 - cdf(t)) ** 2, low=y)


@given(st.integers(0, 1000), st.floats(-4, 4))
def test_density_moments_and_crps_match_scipy(seed, y):
    marginals, pdf, cdf = mixture(seed)
    at, mean = np.float32([[y]]), integral(lambda t: t * pdf(t))
    assert marginals.log_prob(at).item() == pytest.approx(np.log(pdf(y)), rel=1e-4, abs=1e-4)
    assert marginals.cdf(at).item() == pytest.approx(cdf(y), abs=1e-5)
    assert marginals.mean().item() == pytest.approx(mean, abs=1e-5)
    assert marginals.std().item() ** 2 == pytest.approx(integral(lambda t: (t - mean) ** 2 * pdf(t)), rel=1e-4)
    assert marginals.crps(at, KEY).item() == pytest.approx(true_crps(cdf, y), abs=1e-4)


@given(st.integers(0, 1000), st.floats(0.001, 0.999))
def test_quantile_inverts_the_distribution_function(seed, level):
    marginals, _, cdf = mixture(seed)
    assert cdf(jax.jit(inp.Marginals.quantile)(marginals, level).item()) == pytest.approx(level, abs=2e-5)


@pytest.mark.parametrize("level", [1e-4, 0.05, 0.5, 0.8, 0.999])
def test_quantiles_of_spikes_and_far_modes_match_scipy(level):
    rng = np.random.default_rng(0)
    means, stds = np.float32(rng.standard_t(3, (500, 1, 4))), np.float32(10 ** rng.uniform(-3, 1, (500, 1, 4)))
    weights = np.array([0.62, 0.27, 0.1095, 0.0005])
    marginals = inp.Marginals.of(means, stds**2, log_weights=np.log(weights))
    found, slack = np.asarray(jax.jit(inp.Marginals.quantile)(marginals, level)), 1e-5 * np.asarray(marginals.std())
    below, above = (stats.norm.cdf(y[..., None], means, stds) @ weights for y in (found - slack, found + slack))
    assert (below < level + 2e-6).all() and (above > level - 2e-6).all()


def test_a_quantile_has_a_gradient():
    def upper(mean, std):
        return inp.Marginals.of(mean * np.ones((1, 1, 1)), std**2).quantile(0.9)[0, 0]

    np.testing.assert_allclose(jax.jit(jax.grad(upper, (0, 1)))(1.0, 2.0), [1, stats.norm.ppf(0.9)], rtol=1e-4)


def test_crps_of_many_components_is_unbiased():
    marginals, _, cdf = mixture(0, components=200)
    crps = jax.jit(jax.vmap(inp.Marginals.crps, (None, None, 0)))
    estimates = crps(marginals, np.float32([[0.3]]), jax.random.split(KEY, 400))
    assert estimates.mean() == pytest.approx(true_crps(cdf, 0.3), abs=0.003)


def test_a_far_outlier_has_a_finite_density():
    marginals = inp.Marginals.of(np.zeros((1, 1, 2)), np.array([1e-6, 1.0]))
    assert marginals.log_prob(np.float32([[100]])).item() == pytest.approx(stats.norm.logpdf(100) - np.log(2))


def test_uncertainty_splits_the_entropy():
    marginals, pdf, _ = mixture(3)
    epistemic, aleatoric = inp.uncertainty(marginals)
    assert (epistemic + aleatoric).item() == pytest.approx(integral(lambda t: special.entr(pdf(t))), abs=1e-3)
    epistemic, aleatoric = inp.uncertainty(inp.Marginals.of(np.zeros((1, 1, 1)), 0.04, 0.96))
    assert aleatoric.item() == pytest.approx(stats.norm(0, 0.2).entropy(), abs=1e-5)
    assert epistemic.item() == pytest.approx(np.log(5), abs=1e-4)


def test_scores_skip_masked_targets():
    marginals = inp.Marginals.of(np.zeros((4, 1, 1)), 1.0)
    scores = inp.marginal_scores(marginals, inp.Points.of([0, 0, 0, 0], [1.6, -1.7, 0.0, np.nan]), KEY)
    assert scores["nll"] == pytest.approx(-stats.norm.logpdf([1.6, -1.7, 0]).mean())
    assert scores["rmse"] == pytest.approx(np.sqrt((1.6**2 + 1.7**2) / 3))
    assert scores["coverage90"] == pytest.approx(2 / 3)


def test_kl_matches_its_integral():
    q, p = stats.norm(0.3, 0.5), stats.norm(-1, 2)
    assert gaussian.kl(0.3, 0.25, -1.0, 4.0) == pytest.approx(q.expect(lambda t: q.logpdf(t) - p.logpdf(t)), rel=1e-5)


@pytest.mark.parametrize(
    ("ours", "value", "slope"),
    [(sine, np.sin, np.cos), (gelu, lambda x: x * special.ndtr(x), lambda x: special.ndtr(x) + x * stats.norm.pdf(x))],
)
def test_fast_functions_and_their_slopes(ours, value, slope):
    x = np.linspace(-30, 30, 5001, dtype=np.float32)
    values, slopes = jax.vmap(jax.value_and_grad(ours))(x)
    np.testing.assert_allclose(values, value(x.astype(float)), atol=1e-5)
    np.testing.assert_allclose(slopes, slope(x.astype(float)), atol=1e-5)

import dataclasses

import jax
import numpy as np
import numpyro.distributions as dist
import pytest
from scipy import special, stats

import informed_np as inp
from informed_np.tasks.sinusoid import SCHEMA, SinusoidPrior

KEY = jax.random.key(0)
FAMILY = inp.sinusoids()
X, Y = np.array([-1.5, -0.4, 0.9, 1.6]), np.array([0.1, -0.7, 1.2, -0.1])
CONTEXT, TARGETS = inp.Points.of(X, Y), inp.Points.of([-1.9, 0.3, 1.2], [0.6, 0.8, 0.7])
WIDE = SinusoidPrior(dist.Uniform(-3.0, 3.0), dist.Uniform(0.0, 6.0), dist.Uniform(-5.0, 5.0))


@jax.jit
def answers(model, context, knowledge):
    posterior = model.condition(context, knowledge, KEY)
    marginals = model.marginals(posterior, TARGETS.x)
    return marginals, model.log_evidence(posterior), model.log_joint(posterior, TARGETS, KEY), posterior


def straight_line_posterior(b):
    """With b known and wide bounds, a and c are a linear regression with a flat prior."""
    design, at = np.column_stack([X, np.ones(4)]), np.asarray(TARGETS.x[:, 0])
    rest, new = Y - np.sin(b * X), np.column_stack([at, np.ones(3)])
    covariance = 0.04 * np.linalg.inv(design.T @ design)
    best = np.linalg.lstsq(design, rest)[0]
    evidence = stats.norm.logpdf(rest, design @ best, 0.2).sum() + np.log(
        2 * np.pi * np.linalg.det(covariance) ** 0.5 / 60
    )
    return stats.multivariate_normal(new @ best + np.sin(b * at), new @ covariance @ new.T + 0.04 * np.eye(3)), evidence


def test_exact_matches_the_closed_form():
    truth, true_evidence = straight_line_posterior(2.5)
    marginals, evidence, joint, _ = answers(inp.Quadrature(WIDE), CONTEXT, inp.Knowledge.of(SCHEMA, {"b": 2.5}))
    np.testing.assert_allclose(marginals.mean()[:, 0], truth.mean, atol=0.003)
    np.testing.assert_allclose(marginals.std()[:, 0], np.sqrt(np.diag(truth.cov)), rtol=0.005)
    assert evidence == pytest.approx(true_evidence, abs=1e-3)
    assert joint == pytest.approx(truth.logpdf(TARGETS.y[:, 0]), abs=2e-3)


@pytest.mark.parametrize(
    ("shift", "known", "n"),
    [
        ("none", {}, 0),
        ("none", {}, 1),
        ("none", {}, 4),
        ("none", {"a": 0.2}, 3),
        ("none", {"c": 0.1}, 2),
        ("ood_b", {}, 2),
    ],
)
def test_exact_matches_a_finer_plain_grid_in_float64(shift, known, n):
    def midpoints(low, high, count):
        return np.linspace(low, high, 2 * count + 1)[1::2]

    axes = {
        "a": midpoints(-1, 1, 120),
        "b": midpoints(*((0, 6) if shift == "none" else (-3, 9)), 360),
        "c": midpoints(-1, 1, 120),
    }
    a, b, c = np.ix_(*(np.atleast_1d(known.get(name, axis)) for name, axis in axes.items()))

    def log_likelihood(x, y):
        return -0.5 * ((y - a * x - np.sin(b * x) - c) / 0.2) ** 2 - np.log(0.2 * np.sqrt(2 * np.pi))

    log_prior = 0 * (a + b + c) + (stats.norm.logpdf(b, 3, 1) if shift == "ood_b" else 0)
    log_mass = special.log_softmax(log_prior) + sum(map(log_likelihood, X[:n], Y[:n]))
    true_evidence = special.logsumexp(log_mass)
    each = list(map(log_likelihood, np.ravel(TARGETS.x), np.ravel(TARGETS.y)))

    model = inp.Quadrature(inp.sinusoids(shift).test, particles=8192)
    marginals, evidence, joint, _ = answers(model, CONTEXT.first(n), inp.Knowledge.of(SCHEMA, known))
    assert evidence == pytest.approx(true_evidence, abs=2e-3)
    assert joint == pytest.approx(special.logsumexp(log_mass + sum(each)) - true_evidence, abs=5e-3)
    expected = [special.logsumexp(log_mass + one) - true_evidence for one in each]
    np.testing.assert_allclose(marginals.log_prob(TARGETS.y)[:, 0], expected, atol=0.03)


def test_thinning_moves_the_mean_nll_by_under_a_thousandth(optimised):
    """The joint density of a single target uses the whole grid, and its marginal density the thinned one."""
    episodes = FAMILY.test.episodes(FAMILY.test.draw(KEY, 60), jax.random.key(1), 15, 1)
    scores = inp.sweep(inp.Quadrature(FAMILY.test), episodes, FAMILY.patterns, KEY)
    assert 0 < abs((scores.nll - scores.nll_joint).mean()) < 0.001


def test_exact_survives_readings_that_the_prior_all_but_rules_out():
    far = inp.Points.of(X, Y + 8)
    marginals, evidence, _, posterior = answers(inp.Quadrature(FAMILY.test), far, inp.Knowledge.of(SCHEMA))
    assert np.isfinite(evidence)
    assert np.isfinite(marginals.mean()).all()
    assert posterior.particles.parameters[:, 2].min() > 0.9


def test_nuts_finds_the_closed_form_from_poor_starts_and_clamps_b():
    truth, _ = straight_line_posterior(2.5)
    model = inp.NUTS(WIDE, candidates=64, warmup=30, draws=30)
    marginals, *_, posterior = answers(model, CONTEXT, inp.Knowledge.of(SCHEMA, {"b": 2.5}))
    np.testing.assert_allclose(marginals.mean()[:, 0], truth.mean, atol=0.02)
    np.testing.assert_allclose(marginals.std()[:, 0], np.sqrt(np.diag(truth.cov)), rtol=0.04)
    np.testing.assert_array_equal(posterior.particles.parameters[:, 1], 2.5)
    assert model.diagnostics(posterior)["divergences"] == 0


def test_nuts_weighs_the_modes_as_quadrature_does_and_ignores_padding():
    two = CONTEXT.first(3)
    dirty = dataclasses.replace(two, y=two.y.at[3].set(np.nan))
    nuts = answers(inp.NUTS(FAMILY.test, candidates=32768), dirty, inp.Knowledge.of(SCHEMA))[-1].particles
    exact = answers(inp.Quadrature(FAMILY.test), two, inp.Knowledge.of(SCHEMA))[-1].particles
    shares = [
        np.histogram(p.parameters[:, 1], 4, (0, 6), weights=special.softmax(p.log_weights))[0] for p in (nuts, exact)
    ]
    assert np.sort(shares[1])[-2] > 0.15
    np.testing.assert_allclose(*shares, atol=0.07)


@pytest.mark.parametrize(("shift", "b"), [("none", stats.uniform(0, 6)), ("ood_b", stats.norm(2, 1))])
def test_training_episodes_follow_the_paper(shift, b):
    family = inp.sinusoids(shift)
    batch = jax.jit(inp.SinusoidSampler(family.train, None, inp.masking.compose(), 3000, 10, 5).__call__)(KEY)
    (a, frequency, c), x = np.asarray(batch.knowledge.values).T[..., None], np.asarray(batch.targets.x[..., 0])
    noise = batch.targets.y[..., 0] - a * x - np.sin(frequency * x) - c
    laws = [(a, stats.uniform(-1, 2)), (frequency, b), (x, stats.uniform(-2, 4)), (noise, stats.norm(0, 0.2))]
    assert min(stats.kstest(np.ravel(values), law.cdf).pvalue for values, law in laws) > 0.001
    assert set(np.asarray(batch.context.mask).sum(axis=(1, 2))) == set(range(11))
    shown = jax.vmap(family.masking)(jax.random.split(KEY, 3000), batch.knowledge).present
    assert shown.any(axis=1).mean() == pytest.approx(0.7, abs=0.03)
    assert shown.sum(axis=1).max() == (1 if shift == "ood_b" else 2)

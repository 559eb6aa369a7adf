"""The conjugate model against a dense Gaussian computation in float64."""

import jax
import numpy as np
import pytest
from scipy import linalg, special, stats
from scipy.spatial.distance import cdist

import informed_np as inp
from informed_np.core.limits import DENSE_POINTS

KEY = jax.random.key(0)
SCHEMA = inp.Schema.numbers("p", "q")
KNOWLEDGE = inp.Knowledge.of(SCHEMA, {"p": 0.7})


def dense(model, points, knowledge=KNOWLEDGE):
    """Each component's log weight, mean, function covariance and noise over all cells of `points`."""
    prior = jax.tree.map(lambda a: np.asarray(a, float), model.prior(knowledge))
    x = np.asarray(points.x, float)
    basis = jax.jit(lambda x: model.basis(x))(points.x)
    features, height = (np.asarray(a, float).reshape(points.y.size, -1) for a in basis)
    residual_cov, outputs = np.zeros((points.y.size,) * 2), model.layout.outputs
    for output, residual in enumerate(model.residuals):
        if hasattr(residual, "log_lengths"):
            scaled = x / np.exp(np.asarray(residual.log_lengths[...], float))
            residual_cov[output::outputs, output::outputs] = float(residual.var()) * np.exp(-cdist(scaled, scaled))
    noise = np.tile([float(residual.noise_var()) for residual in model.residuals], len(x))
    residual_cov, noise = residual_cov * height * height.T, noise * height[:, 0] ** 2
    for m, scale in enumerate(prior.scales):
        loadings, mean = features @ prior.weights[:-1, :, m].T, features @ prior.weights[-1, :, m]
        yield prior.log_mixture[m], mean, loadings @ loadings.T + scale**2 * residual_cov, scale**2 * noise


def dense_answers(model, context, targets, knowledge=KNOWLEDGE):
    """The log evidence, and each component's weight, mean and function covariance at the targets."""
    points = context.join(targets)
    y, seen = np.asarray(points.y, float).ravel(), np.flatnonzero(context.mask)
    new = np.arange(context.y.size, y.size)
    log_joint, means, covariances = [], [], []
    for log_weight, mean, covariance, noise in dense(model, points, knowledge):
        root = linalg.cholesky((covariance + np.diag(noise))[np.ix_(seen, seen)], lower=True)
        white = linalg.solve_triangular(
            root, np.column_stack([(y - mean)[seen], covariance[np.ix_(seen, new)]]), lower=True
        )
        log_joint.append(log_weight + stats.norm.logpdf(white[:, 0]).sum() - np.log(np.diag(root)).sum())
        means.append(mean[new] + white[:, 1:].T @ white[:, 0])
        covariances.append(covariance[np.ix_(new, new)] - white[:, 1:].T @ white[:, 1:])
    return special.logsumexp(log_joint), special.softmax(log_joint), np.array(means), np.array(covariances)


@jax.jit
def answers(model, context, targets):
    posterior = model.condition(context, KNOWLEDGE, KEY)
    return (
        model.log_evidence(posterior),
        model.marginals(posterior, targets.x),
        model.log_joint(posterior, targets, KEY),
    )


def random_points(seed, count, layout, gaps=0.2):
    rng = np.random.default_rng(seed)
    x = rng.choice(np.linspace(-2, 2, 9), (count, layout.inputs))  # A coarse grid, so that inputs repeat.
    y = np.where(rng.random((count, layout.outputs)) < gaps, np.nan, rng.normal(size=(count, layout.outputs)))
    return inp.Points.of(x, y)


@pytest.fixture(scope="module", params=[(1, 1, False), (1, 2, True), (2, 2, True)], ids=["white", "markov", "dense"])
def model(request):
    inputs, outputs, rough = request.param
    model = inp.build("conjugate", inp.Layout(SCHEMA, inputs, outputs), KEY, components=3, rough=rough, uneven=rough)
    for output, residual in enumerate(model.residuals if rough else ()):
        residual.log_spread[...] += 1.0 + output / 2
        residual.log_lengths[...] += 0.3 * np.arange(1, inputs + 1)
    return model


@pytest.mark.parametrize("n", [0, 1, 12])
def test_evidence_posterior_and_joint_density_are_exact(model, n):
    context, targets = random_points(0, 12, model.layout).first(n), random_points(1, 5, model.layout, gaps=0)
    targets = inp.Points(targets.x * 1.13, targets.y, targets.mask)
    evidence, marginals, joint = answers(model, context, targets)
    true_evidence, weights, means, covariances = dense_answers(model, context, targets)
    assert evidence == pytest.approx(true_evidence, rel=1e-4, abs=1e-4)
    np.testing.assert_allclose(np.exp(marginals.log_weights), weights, atol=1e-4)
    np.testing.assert_allclose(marginals.means.reshape(-1, 3).T, means, atol=1e-4)
    np.testing.assert_allclose(marginals.function_var.reshape(-1, 3).T, np.diagonal(covariances, 0, 1, 2), rtol=1e-3)
    assert joint == pytest.approx(dense_answers(model, context.join(targets), targets)[0] - true_evidence, rel=1e-4)


def test_sampled_curves_have_the_posterior_covariance(model):
    context, targets = random_points(2, 4, model.layout), random_points(3, 4, model.layout, gaps=0)
    _, weights, means, covariances = dense_answers(model, context, targets)
    mean = weights @ means
    covariance = np.tensordot(weights, covariances, 1) + (means - mean).T * weights @ (means - mean)
    sample = jax.jit(jax.vmap(lambda key: model.sample(model.condition(context, KNOWLEDGE, KEY), targets.x, key)))
    draws = np.asarray(sample(jax.random.split(KEY, 20_000)).function).reshape(20_000, -1)
    scale = np.sqrt(np.diag(covariance))
    np.testing.assert_allclose((draws.mean(axis=0) - mean) / scale, 0, atol=0.03)
    np.testing.assert_allclose((np.cov(draws.T) - covariance) / np.outer(scale, scale), 0, atol=0.05)


@pytest.mark.parametrize("rough", [False, True])
def test_stable_with_a_thousand_repeated_points_and_almost_no_noise(rough):
    model = inp.build("conjugate", inp.Layout(SCHEMA), KEY, components=3, rough=rough)
    model.residuals[0].log_noise[...] = np.float32(np.log(1e-3))
    if rough:
        model.residuals[0].log_spread[...] = np.float32(np.log(1e-3))
    rng = np.random.default_rng(0)
    blank = inp.Points.of(rng.choice(np.linspace(-2, 2, 50), 1005), np.zeros(1005))
    _, mean, covariance, noise = next(dense(model, blank))
    y = mean + np.linalg.cholesky(covariance + np.diag(noise)) @ rng.normal(size=1005)
    points = inp.Points.of(blank.x, y)

    evidence, marginals, _ = answers(model, points[:1000], points[1000:])
    true_evidence, weights, means, covariances = dense_answers(model, points[:1000], points[1000:])
    assert evidence == pytest.approx(true_evidence, abs=0.1)
    np.testing.assert_allclose(marginals.mean()[:, 0], weights @ means, atol=1e-5)
    np.testing.assert_allclose(marginals.function_var[:, 0, 0], np.diag(covariances[0]), rtol=0.02)
    episode = inp.Episode(points[:1000], points[1000:], KNOWLEDGE)
    assert all(np.isfinite(g).all() for g in jax.tree.leaves(jax.jit(jax.grad(lambda m: m.loss(episode, KEY)))(model)))


def test_trust_is_bayes_rule_between_the_two_priors():
    model = inp.build("conjugate", inp.Layout(SCHEMA), KEY, components=3)
    model.prior.linear_shift.kernel[...] += 0.2
    context, targets = random_points(4, 3, model.layout, gaps=0), random_points(5, 2, model.layout, gaps=0)
    each = [dense_answers(model, context, targets, k) for k in (KNOWLEDGE, KNOWLEDGE.keep(False))]
    trust = special.softmax(np.log([0.95, 0.05]) + [answer[0] for answer in each])
    robust = inp.Robust(model)
    condition = jax.jit(lambda points: robust.condition(points, KNOWLEDGE, KEY))
    assert abs(trust[0] - 0.95) > 0.01
    assert robust.trust(condition(context)) == pytest.approx(trust[0], abs=1e-4)
    assert robust.trust(condition(context.first(0))) == pytest.approx(0.95)
    mean = trust @ [weights @ means for _, weights, means, _ in each]
    np.testing.assert_allclose(answers(robust, context, targets)[1].mean()[:, 0], mean, atol=1e-4)


def test_trust_needs_evidence():
    robust = inp.Robust(inp.build("inp", inp.Layout(SCHEMA), KEY, width=4))
    with pytest.raises(inp.InputError, match="no evidence"):
        jax.eval_shape(robust.condition, inp.Points.of([0], [0]), KNOWLEDGE, KEY)


def test_the_cubic_residual_refuses_too_many_points():
    model = inp.build("conjugate", inp.Layout(SCHEMA, 2, 2), KEY, components=3, rough=True)
    with pytest.raises(inp.InputError, match="the limit is 2,048"):
        answers(model, random_points(0, DENSE_POINTS + 1, model.layout), random_points(0, 1, model.layout))

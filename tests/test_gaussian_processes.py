"""Gaussian-process and sawtooth tasks, their exact posterior, and autoregression, against SciPy."""

import jax
import numpy as np
import pytest
from scipy import integrate, special, stats

import informed_np as inp
from informed_np.experiments.common.model_names import Independent
from informed_np.experiments.gp.exact import ExactGP
from informed_np.experiments.gp.processes import LENGTH_SCALE, GaussianProcess, Sawtooth, draw_episodes

KEY, NOTHING = jax.random.key(0), inp.Knowledge.of(inp.Schema())
X, Y = np.array([-1.5, 0.2, 0.9, -0.9, 1.6, -0.6]), np.array([0.3, 0.6, 0.9, -0.6, -0.3, -0.5])
CONTEXT, TARGETS = inp.Points.of(X[:3], Y[:3], size=5), inp.Points.of(X[3:], Y[3:], size=4)


def covariance(x, kernel="eq", length=1.0):
    distance = np.abs(x[:, None] - x) / length
    scaled = np.maximum(5**0.5 * distance, 1e-9)
    matern = 2**-1.5 / special.gamma(2.5) * scaled**2.5 * special.kv(2.5, scaled)
    return (np.exp(-(distance**2) / 2) if kernel == "eq" else matern) + 0.05 * np.eye(len(x))


def truth(**options):
    whole = covariance(X, **options)
    gain = np.linalg.solve(whole[:3, :3], whole[:3, 3:]).T
    return stats.multivariate_normal(gain @ Y[:3], whole[3:, 3:] - gain @ whole[:3, 3:])


@jax.jit
def answers(model, knowledge=NOTHING, targets=TARGETS):
    posterior = model.condition(CONTEXT, knowledge, KEY)
    marginals = model.marginals(posterior, targets.x)
    return marginals.mean()[:3, 0], marginals.std()[:3, 0], model.log_joint(posterior, targets, KEY)


@pytest.mark.parametrize("kernel", ["eq", "matern"])
def test_the_exact_posterior(kernel):
    expected, (mean, std, joint) = truth(kernel=kernel), answers(ExactGP(GaussianProcess(kernel)))
    np.testing.assert_allclose([mean, std**2], [expected.mean, np.diag(expected.cov)], atol=1e-4)
    assert joint == pytest.approx(expected.logpdf(Y[3:]), abs=1e-3)


def test_a_length_scale_is_used_if_known_and_integrated_out_if_not():
    exact = ExactGP(GaussianProcess(lengths=(0.25, 2.0)))
    known = answers(exact, inp.Knowledge.of(LENGTH_SCALE, {"length_scale": 0.4}))[2]
    assert known == pytest.approx(truth(length=0.4).logpdf(Y[3:]), abs=1e-3)

    def evidence(n):
        density = lambda length: stats.multivariate_normal(cov=covariance(X[:n], length=length)).pdf(Y[:n])  # noqa: E731
        return integrate.quad(lambda length: density(length) / length, 0.25, 2)[0]

    assert answers(exact, inp.Knowledge.of(LENGTH_SCALE))[2] == pytest.approx(
        np.log(evidence(6) / evidence(3)), abs=2e-3
    )


def test_autoregression_recovers_the_joint_density_that_independence_loses():
    exact, expected = ExactGP(GaussianProcess()), truth()
    assert answers(inp.Autoregressive(exact))[2] == pytest.approx(expected.logpdf(Y[3:]), abs=1e-3)
    apart = stats.norm(expected.mean, np.diag(expected.cov) ** 0.5).logpdf(Y[3:]).sum()
    assert answers(Independent(exact))[2] == pytest.approx(apart, abs=1e-3)


def test_jit_cannot_take_one_wrapper_for_the_other():
    exact = ExactGP(GaussianProcess())
    assert jax.tree.structure(Independent(exact)) != jax.tree.structure(inp.Autoregressive(exact))


@pytest.mark.parametrize("how", ["exact", "readings", "curves"])
def test_joint_samples_have_the_posterior_covariance(how):
    exact, expected, x = ExactGP(GaussianProcess()), truth(), TARGETS.x[:3]
    model = exact if how == "exact" else inp.Autoregressive(exact)

    def draw(key):
        posterior = model.condition(CONTEXT, NOTHING, key)
        return (model.draw_readings(posterior, x, key), 0 * x) if how == "readings" else model.sample(posterior, x, key)

    values, noise = (np.asarray(a)[..., 0] for a in jax.jit(jax.vmap(draw))(jax.random.split(KEY, 6000)))
    np.testing.assert_allclose(values.mean(axis=0), expected.mean, atol=0.03)
    # A smooth curve leaves a little of the covariance to the noise.
    tolerance = 0.035 if how == "curves" else 0.02
    np.testing.assert_allclose(np.cov(values.T) + np.diag(noise.mean(axis=0)), expected.cov, atol=tolerance)


def test_order_and_padding_of_targets_leave_the_autoregressive_density():
    model = inp.build("cnp", inp.Layout(), KEY, width=8)
    reordered = inp.Points.of(X[3:], Y[3:], size=6)[np.array([5, 2, 3, 0, 1, 4])]
    assert answers(model, targets=reordered)[2] == pytest.approx(float(answers(model)[2]), abs=1e-4)
    with pytest.raises(inp.InputError, match="1,025, and the limit is 1,024"):
        answers(model, targets=inp.Points.of(X, Y, size=1025))


def test_drawn_tasks_follow_their_process():
    episodes = jax.device_get(draw_episodes(GaussianProcess(lengths=(0.25, 2.0)), KEY, 400, 1, 12))
    lengths, (x, y) = episodes.knowledge.values[:, 0], (a[..., 0] for a in (episodes.targets.x, episodes.targets.y))
    white = [
        np.linalg.solve(np.linalg.cholesky(covariance(a, length=s)), b) for a, b, s in zip(x, y, lengths, strict=True)
    ]
    assert stats.kstest(np.ravel(white), "norm").pvalue > 0.01
    assert stats.kstest(lengths, stats.loguniform(0.25, 2).cdf).pvalue > 0.01


def test_a_sawtooth_is_a_line_modulo_one():
    targets, slopes = jax.device_get(draw_episodes(Sawtooth(), KEY, 200, 1, 100).targets), []
    for x, y in zip(targets.x[..., 0], targets.y[..., 0], strict=True):
        (slope, _), (error,), *_ = np.polyfit(np.sort(x), np.unwrap(y[np.argsort(x)], period=1), 1, full=True)
        slopes.append(slope if error < 1e-6 else np.nan)
    assert 0 <= targets.y.min() < targets.y.max() <= 1
    assert stats.kstest(np.abs(slopes), stats.uniform(0.5, 0.5).cdf).pvalue > 0.01
    assert 0.4 < np.mean(np.array(slopes) > 0) < 0.6

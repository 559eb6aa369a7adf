"""The default model of `fit`: its mathematics against dense closed forms, and what it promises of curves."""

import jax
import numpy as np
import pandas as pd
import pytest
from scipy import interpolate, optimize, special, stats

import informed_np as inp
from informed_np.core.text_layout import TextLayout
from informed_np.curves.columns.bend import Bend
from informed_np.models.empirical.basis import Basis
from informed_np.models.empirical.kernels import distances, matern
from informed_np.models.empirical.knowledge import relevance
from informed_np.models.empirical.knowledge.features import FeatureMap
from informed_np.models.empirical.knowledge.forest import averaged, fit_forest
from informed_np.models.empirical.knowledge.kernel_fit import fit_regression
from informed_np.models.empirical.mixture import Components, fit_mixture
from informed_np.models.empirical.predictor import EmpiricalPredictor
from informed_np.models.empirical.regressions import SCALES, USUAL_SHARES, Posteriors, Regressions

pytestmark = pytest.mark.filterwarnings("ignore::informed_np.InputWarning")


def fitted(curve, facts, x, noise=0.1, seed=0, **arguments):
    """`curve(row of facts, x, rng)` for each row of `facts`. `x` is an array, or a function of the task's number."""
    rng, frames = np.random.default_rng(seed), []
    for task, row in enumerate(facts.itertuples()):
        at = np.asarray(x(task) if callable(x) else x, float)
        frames.append(pd.DataFrame({"id": task, "x": at, "y": curve(row, at, rng) + rng.normal(0, noise, len(at))}))
    knowledge = facts.rename_axis("id").reset_index() if facts.shape[1] else None
    return inp.fit(pd.concat(frames), task="id", x="x", y="y", knowledge=knowledge, **arguments)


def regressions(rng, tasks, rows, weights):
    designs = rng.normal(size=(2, rows, weights))
    return Regressions(
        designs, np.arange(tasks) % 2, rng.normal(size=(tasks, rows)), np.full(tasks, rows), np.zeros(tasks)
    )


def test_the_basis_of_one_x_column_is_the_natural_cubic_spline():
    nodes, x = np.array([-2, -1.2, 0.1, 0.5, 2.0]), np.linspace(-2, 2, 41)
    basis = Basis.of(nodes[:, None], np.ones(1), 12, np.random.default_rng(0))
    truth = interpolate.CubicSpline(nodes, np.eye(5), bc_type="natural")(x)
    np.testing.assert_allclose(basis(x[:, None]), truth, atol=1e-9)


def test_evidence_matches_scipy_however_the_readings_are_summed_up():
    rng = np.random.default_rng(0)
    data, mean, root = regressions(rng, 4, 9, 5), rng.normal(size=(4, 5)), rng.normal(size=(5, 5))

    def truth(covariance, noise):
        found = []
        for y, design, centre in zip(data.y, data.designs[data.design], mean, strict=True):
            joint = design @ covariance @ design.T + noise * np.eye(9)
            each = [stats.multivariate_normal(design @ centre, scale * joint).logpdf(y) for scale in SCALES]
            found.append(special.logsumexp(each, b=USUAL_SHARES) + 9 * np.log(2 * np.pi) / 2)
        return np.array(found)

    for form in (data, data.compressed()):
        np.testing.assert_allclose(Posteriors(form, mean, root @ root.T, 0.7).log_evidence, truth(root @ root.T, 0.7))

    # With the rest in the noise, only differences between priors are kept.
    mean[:, 2:], rest = 0, root[:, 2:]
    scores = data.of_scores(np.eye(5)[:, :2], rest)
    found = [Posteriors(scores, mean[:, :2], size * np.eye(2), size / 2).log_evidence for size in (1.0, 3.0)]
    wanted = [truth(np.diag([size, size, 0, 0, 0]) + size / 2 * rest @ rest.T, size / 2) for size in (1.0, 3.0)]
    np.testing.assert_allclose(found[0] - found[1], wanted[0] - wanted[1])


def test_a_mixture_finds_the_two_kinds_of_task_that_made_the_readings():
    rng = np.random.default_rng(0)
    data, kind = regressions(rng, 2000, 6, 2), rng.random(2000) < 0.3
    scores = np.where(kind[:, None], [4, 0] + 0.5 * rng.normal(size=(2000, 2)), rng.normal(size=(2000, 2)) * [1, 2])
    data = data._replace(y=data.each(data.designs, scores) + 0.5 * rng.normal(size=(2000, 6)))
    start = Components.single(np.zeros((1, 2)), 4 * np.eye(2), 2000)
    guess = np.eye(2)[(scores[:, 0] + rng.normal(0, 2, 2000) > 2).astype(int)]
    found = fit_mixture(data, np.ones((2000, 1)), start, guess, 40)
    scale = found.shares @ SCALES
    np.testing.assert_allclose(found.memberships.mean(axis=0), [0.7, 0.3], atol=0.03)
    np.testing.assert_allclose(found.slopes[:, 0], [[0, 0], [4, 0]], atol=0.15)
    variances = np.diagonal(found.covariances, axis1=1, axis2=2) * scale[:, None]
    np.testing.assert_allclose(variances, [[1, 4], [0.25, 0.25]], rtol=0.25)
    np.testing.assert_allclose(found.noises * scale, 0.25, rtol=0.1)


def test_the_filter_gives_the_posterior_of_the_dense_mixture():
    rng, (outputs, features, scores, count) = np.random.default_rng(0), (2, 4, 3, 2)
    loadings, mean, rest = (rng.normal(size=(outputs, features, *more)) for more in ((scores,), (), (5,)))
    weights, noises = rng.dirichlet(np.ones(len(SCALES) * count)).reshape(-1, count), np.array([0.5, 2.0])
    means, roots = rng.normal(size=(scores, count)), rng.normal(size=(scores, scores, count))
    packed = np.r_[np.log(weights), noises[None], means, roots.reshape(-1, count)].ravel()
    predictor = EmpiricalPredictor(*(jax.numpy.asarray(a, "float32") for a in (loadings, mean, rest / 3, packed)))
    x, y = rng.normal(size=(7, features + outputs)) / 2, rng.normal(size=(7, outputs))
    y[1, 0] = np.nan
    context, targets = inp.Points.of(x[:4], y[:4], size=6), inp.Points.of(x[4:], y[4:])

    rows = [np.einsum("pf,of...->po...", x[:, :features], a).reshape(14, -1) for a in (loadings, mean, rest / 3)]
    seen, later, values = np.array([0, 1, 3, 4, 5, 6, 7]), np.arange(8, 14), y.ravel()
    evidence, whole, centres, covariances = [], [], [], []
    for (s, c), weight in np.ndenumerate(weights):
        centre, root = rows[1][:, 0] + rows[0] @ means[:, c], rows[0] @ roots[..., c]
        noise = rows[2] @ rows[2].T + np.diag(np.exp(2 * x[:, features:]).ravel())
        joint = SCALES[s] * (root @ root.T + noises[c] * noise)
        for found, part in ((evidence, seen), (whole, np.r_[seen, later])):
            found.append(
                np.log(weight) + stats.multivariate_normal(centre[part], joint[np.ix_(part, part)]).logpdf(values[part])
            )
        gain = np.linalg.solve(joint[np.ix_(seen, seen)], joint[np.ix_(seen, later)]).T
        centres.append(centre[later] + gain @ (values - centre)[seen])
        covariances.append(joint[np.ix_(later, later)] - gain @ joint[np.ix_(seen, later)])

    @jax.jit
    def answers(key):
        nothing = inp.Knowledge.of(inp.Schema((inp.Field("prior", "vector", len(packed)),)))
        posterior = predictor.condition(context, nothing, key)
        draws = jax.vmap(lambda one: predictor.sample(posterior, targets.x, one))(jax.random.split(key, 40_000))
        marginals = predictor.marginals(posterior, targets.x)
        return predictor.log_evidence(posterior), predictor.log_joint(posterior, targets, key), marginals, draws

    found_evidence, found_joint, marginals, draws = jax.device_get(answers(jax.random.key(0)))
    assert found_evidence == pytest.approx(special.logsumexp(evidence), abs=1e-3)
    assert found_joint == pytest.approx(special.logsumexp(whole) - special.logsumexp(evidence), abs=1e-3)
    shares, centres = special.softmax(evidence), np.array(centres)
    np.testing.assert_allclose(np.exp(marginals.log_weights), shares, atol=1e-4)
    np.testing.assert_allclose(marginals.means.reshape(6, -1).T, centres, atol=1e-3)
    np.testing.assert_allclose(marginals.variances.reshape(6, -1).T, np.diagonal(covariances, 0, 1, 2), rtol=1e-3)
    overall = np.tensordot(shares, covariances, 1) + np.cov(centres.T, aweights=shares, ddof=0)
    sampled = np.cov(draws.function.reshape(-1, 6).T) + np.diag(draws.noise_var.mean(axis=0).ravel())
    np.testing.assert_allclose(sampled, overall, atol=0.04 * overall.max())


def test_the_gradient_of_the_kernels_posterior_matches_differences():
    rng = np.random.default_rng(0)
    features, groups = rng.normal(size=(30, 4)), np.arange(30) // 2
    scores = np.c_[np.sin(2 * features[:, 0]), features[:, 1]] + 0.3 * rng.normal(size=(30, 2))
    posterior = relevance._Posterior(features, np.array([0, 1, 2, 2]), scores, groups[:, None] == groups)
    logs = rng.normal(-1, 0.5, 7)
    truth = optimize.approx_fprime(logs, lambda at: posterior.loss(at)[0], 1e-6)
    np.testing.assert_allclose(posterior.loss(logs)[1], truth, atol=0.02 * np.abs(truth).max())


def test_held_out_scores_are_those_of_a_process_fitted_without_the_group():
    rng = np.random.default_rng(0)
    features, groups = rng.normal(size=(24, 2)), np.r_[np.arange(18) // 3, 6 + np.arange(6)]
    scores = np.sin(features[:, :1]) + 0.2 * rng.normal(size=(24, 1))
    scores -= scores.mean()
    kernel = relevance.Kernel(np.array([0.3, 0.1]), np.array([0.8, 0.2]), np.float64(0.4))
    regression, held = fit_regression(features, scores, groups, [kernel], rng)
    scaled, linear = features * kernel.rates, features * kernel.linear
    shared = matern(distances(scaled, scaled)) + linear @ linear.T
    twins = 0.4**2 * ((groups[:, None] == groups) & (groups < 6))

    def predicted(ratio, given):
        joint = ratio * (shared + twins)[np.ix_(given, given)] + np.eye(given.sum()) + 1e6  # A flat prior on the level.
        return (ratio * shared[:, given] + 1e6) @ np.linalg.solve(joint, scores[given])

    ratio = min(relevance.RATIOS, key=lambda one: np.abs(predicted(one, groups >= 0) - regression.mean(features)).max())
    np.testing.assert_allclose(regression.mean(features), predicted(ratio, groups >= 0), atol=1e-3)
    truth = np.array([predicted(ratio, groups != group)[task] for task, group in enumerate(groups)])
    np.testing.assert_allclose(held.scores, truth, atol=1e-3)


def test_the_forest_finds_a_threshold_and_never_lets_a_task_see_its_own_group():
    rng = np.random.default_rng(0)
    features, groups = rng.normal(size=(200, 3)), np.arange(200) // 4
    step = (features[:, :1] > 0.3).astype(np.float32)
    forest, neighbours = fit_forest(features, np.zeros(1), step, groups, rng)
    weights = neighbours(np.eye(200))
    np.testing.assert_allclose(weights.sum(axis=1), 1, atol=1e-4)
    assert not weights[groups[:, None] == groups].any()
    new, trees = np.array([[0.0, 1, 1], [0.6, 1, 1]]), np.tile(np.arange(forest.leaves.shape[1]), (2, 1))
    np.testing.assert_allclose(averaged(forest.descend(new, trees), forest.leaf_means(step))[:, 0], [0, 1], atol=0.15)


@pytest.mark.parametrize("seed", range(3))
def test_a_bend_evens_out_skewed_numbers_in_any_units_and_leaves_others_alone(seed):
    normal = np.random.default_rng(seed).normal(size=300)
    skewed = np.exp(2.5 * normal)
    bend, moved = (Bend.evening(values, special.ndtri) for values in (skewed, 1000 * skewed + 273))
    assert np.corrcoef(bend(skewed), normal)[0, 1] > 0.99
    np.testing.assert_allclose(moved(1000 * skewed + 273), bend(skewed), atol=1e-6)
    np.testing.assert_allclose(bend.inverse(bend(skewed)), skewed)
    assert Bend.evening(normal, special.ndtri) is None


@pytest.mark.parametrize("seed", range(3))
def test_logistic_curves_on_interleaved_schedules_give_a_rising_median_with_one_inflection(seed):
    def logistic(_, x, rng):
        return rng.normal(10, 1) * special.expit((x - rng.normal(12, 1.5)) / 2.2)

    model = fitted(
        logistic, pd.DataFrame(index=range(45)), lambda task: np.arange(0, 22, 3) + task % 3 * 0.7, 0.3, seed
    )
    for context in (None, {"x": [2, 8, 13], "y": [0.3, 1.5, 6.3]}):
        slopes = np.diff(model.predict(np.linspace(0, 22.4, 45), context).quantile(0.5))
        assert (slopes > 0).all()
        assert np.count_nonzero(np.diff(np.sign(np.diff(slopes)))) == 1


def test_past_the_range_a_line_carries_on_with_growing_doubt_and_readings_there_count():
    model = fitted(lambda _, x, rng: rng.normal(2, 0.5) * x, pd.DataFrame(index=range(30)), range(11))
    today = {"x": [0, 5, 10], "y": [0, 12.5, 25]}
    low, median, high = model.predict([10, 12, 15], today).quantile([0.05, 0.5, 0.95])
    np.testing.assert_allclose(median, [25, 30, 37.5], rtol=0.03)
    assert (np.diff(high - low) > 0.5).all()
    slowed = model.predict([15], {"x": [0, 5, 10, 12, 14], "y": [0, 12.5, 25, 29, 32.5]})
    assert slowed.quantile(0.5)[0] == pytest.approx(34.2, abs=1)


def test_a_skewed_field_acts_by_its_logarithm_and_far_knowledge_widens_the_interval():
    facts = pd.DataFrame({"k": np.random.default_rng(1).lognormal(0, 3, 40)})
    model = fitted(lambda row, x, _: np.log(row.k) * x / 11, facts, range(12))
    near = [model.predict([11], knowledge={"k": k}).quantile([0.05, 0.5, 0.95])[:, 0] for k in (0.01, 10)]
    np.testing.assert_allclose([one[1] for one in near], np.log([0.01, 10]), atol=0.4)
    far = model.predict([11], knowledge={"k": 1e7}).quantile([0.05, 0.95])[:, 0]
    assert np.ptp(far) > 1.3 * np.ptp(near[1])


def test_fields_that_act_only_together_are_found_among_useless_ones_and_a_missing_one_leaves_both_outcomes():
    facts = pd.DataFrame(np.random.default_rng(1).uniform(-1, 1, (160, 6)), columns=list("abcdef"))
    model = fitted(lambda row, x, _: 3 * row.a * row.b * x / 7, facts, range(8))
    rest = dict.fromkeys("cdef", 0.0)
    for a, b in ((0.7, 0.7), (-0.7, 0.7)):
        assert model.predict([7], knowledge={"a": a, "b": b} | rest).quantile(0.5)[0] == pytest.approx(
            3 * a * b, abs=0.2
        )
    spread = model.predict([7], knowledge={"a": 0.7} | rest).quantile([0.1, 0.9])[:, 0]
    np.testing.assert_allclose(spread, [-0.8 * 2.1, 0.8 * 2.1], atol=0.5)


def test_each_of_hundreds_of_levels_has_its_effect():
    effects = np.random.default_rng(1).normal(size=200)
    facts = pd.DataFrame({"line": [f"L{index}" for index in range(200)] * 3})
    model = fitted(lambda row, x, rng: effects[int(row.line[1:])] + rng.normal(0, 0.3) + x, facts, range(4))
    found = model.predict([0], knowledge=facts[:200].rename_axis("id").reset_index()).mean
    assert np.sqrt(np.mean((found - effects) ** 2)) < 1.3 * 0.3 / 3**0.5


def test_a_date_acts_by_its_season_and_weekday_in_a_year_that_training_never_saw():
    def level(day):
        return 2 * np.cos(2 * np.pi * day.day_of_year / 365) + (day.weekday() >= 5)

    days = pd.Timestamp("2021-01-01") + pd.to_timedelta(np.arange(0, 730, 4), "D")
    model = fitted(lambda row, x, _: level(row.day) + x, pd.DataFrame({"day": days}), range(4))
    for day in pd.to_datetime(["2023-01-15", "2023-07-05"]):
        assert model.predict([0], knowledge={"day": day}).quantile(0.5)[0] == pytest.approx(level(day), abs=0.35)


def test_a_field_that_sets_the_size_of_all_scatter_sets_the_interval():
    facts = pd.DataFrame({"wild": np.random.default_rng(1).uniform(0, 1, 300)})
    model = fitted(lambda row, x, rng: x + 10**row.wild * rng.normal(rng.normal(0, 0.16), 0.12, 6), facts, range(6), 0)
    widths = [np.ptp(model.predict([3], knowledge={"wild": wild}).quantile([0.05, 0.95])) for wild in (0.1, 0.9)]
    np.testing.assert_allclose(widths, 3.29 * 0.2 * 10 ** np.array([0.1, 0.9]), rtol=0.5)


def test_of_eight_x_columns_the_two_that_matter_get_the_detail():
    rng = np.random.default_rng(0)
    x, task = rng.random((2400, 8)), np.arange(60).repeat(40)
    truth = rng.normal(1, 0.3, 60)[task] * np.sin(6 * x[:, 0]) + rng.normal(1, 0.3, 60)[task] * x[:, 0] * x[:, 1]
    table = pd.DataFrame(x, columns=list("abcdefgh")).assign(id=task, y=truth + rng.normal(0, 0.05, 2400))
    model = inp.fit(table[task < 50], task="id", x=list("abcdefgh"), y="y")
    given = (task >= 50) & (np.arange(2400) % 2 == 0)
    asked = (task >= 50) & ~given
    assert np.abs(model.predict(table[asked].drop(columns="y"), table[given]).mean - truth[asked]).mean() < 0.08


def test_one_far_x_leaves_the_other_readings_their_curve():
    model = fitted(
        lambda _, x, rng: np.sin(x / 2), pd.DataFrame(index=range(60)), lambda task: [*range(11), *[1000] * (not task)]
    )
    np.testing.assert_allclose(model.predict(range(11)).quantile(0.5), np.sin(np.arange(11) / 2), atol=0.15)


def test_past_the_range_the_mean_of_a_log_scale_stays_within_its_interval():
    facts = pd.DataFrame(index=range(40))
    model = fitted(
        lambda _, x, rng: np.exp(rng.normal(0.5, 0.1) * x + rng.normal(0, 0.1, 11)), facts, range(11), 0, log_y=True
    )
    prediction = model.predict([10, 15, 20], {"x": range(11), "y": np.exp(0.5 * np.arange(11))})
    assert (prediction.mean < prediction.quantile(0.99)).all()
    assert np.isfinite(prediction.std).all()
    assert prediction.mean[0] == pytest.approx(prediction.sample(4000)[:, 0].mean(), rel=0.01)


def test_a_text_with_fewer_numbers_than_any_in_training_keeps_only_its_meaning():
    layout = TextLayout(binding=1, meaning=2, slots=2, words=1)
    schema = inp.Schema((inp.Field("note", "text", layout.size, text=layout),))
    values = np.ones((3, layout.size), np.float32) * np.array([[1], [2], [9]], np.float32)
    layout.unpack(values).flags[..., 0] = 1
    feature_map = FeatureMap.of(inp.Knowledge(values[:2], np.ones((2, 1), bool), schema))
    layout.unpack(values).flags[0, 1, 0] = 0
    features, known = feature_map(inp.Knowledge(values, np.ones((3, 1), bool), schema))
    assert known.tolist() == [[False] * 5 + [True] * 2, [True] * 7, [True] * 7]
    assert features[2, :5].tolist() == [2] * 5


def test_a_sparse_output_beside_a_dense_one_keeps_its_readings():
    rng, x = np.random.default_rng(0), np.tile(np.arange(400.0), 20)
    task = np.arange(20).repeat(400)
    size = rng.uniform(1, 2, 20)[task]
    assay = np.where(x % 97 == 7, size * x / 40 + rng.normal(0, 0.1, len(x)), np.nan)
    table = {"id": task, "x": x, "probe": size * np.sin(x / 90) + rng.normal(0, 0.1, len(x)), "assay": assay}
    model = inp.fit(table, task="id", x="x", y=["probe", "assay"])
    today = {"x": [100.0, 140.0], "probe": 1.8 * np.sin(np.array([100, 140]) / 90), "assay": [np.nan] * 2}
    assert model.predict([298], today).mean[0, 1] == pytest.approx(1.8 * 298 / 40, abs=0.7)

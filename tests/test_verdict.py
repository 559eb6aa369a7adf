import dataclasses
import re
from unittest import mock

import jax
import numpy as np
import pandas as pd
import pytest
from runs import draft_figures, small_fits
from scipy import optimize, stats

import informed_np as inp
from informed_np.baselines import gaussian_fit
from informed_np.cli.main import main
from informed_np.core.pipeline import Pipeline
from informed_np.curves.columns.kinds_of_y import Kind
from informed_np.curves.columns.standardisation import Standardiser
from informed_np.curves.columns.training_tables import training_dataset
from informed_np.curves.fitting import fit, judged, network_fit
from informed_np.curves.scoring import answers as answering
from informed_np.curves.scoring import episodes
from informed_np.curves.scoring.answers import Part, answers, last_reading
from informed_np.curves.scoring.assessment import assess
from informed_np.curves.scoring.estimates import mean_of
from informed_np.curves.scoring.overlap import count_seen
from informed_np.curves.scoring.verdict import verdict
from informed_np.models.ensemble import Ensemble
from informed_np.models.extrapolation import Extrapolated
from informed_np.tables.choices import Choices
from informed_np.tables.tidy import read_tidy

COLUMNS = {"task": "id", "x": "x", "y": "y"}
MEAN_ABS = np.sqrt(2 / np.pi)  # Of a standard normal.


def long(y, x=None):
    x = np.arange(y.shape[1]) if x is None else x
    return pd.DataFrame({"id": np.arange(len(y)).repeat(len(x)), "x": np.tile(x, len(y)), "y": y.ravel()})


def walks(tasks, length=8, seed=0, idle=1):
    """Random walks of unit steps, every half hour, that start from 4 · strong + 2 · weak and one step."""
    rng = np.random.default_rng(seed)
    facts = pd.DataFrame(
        rng.normal(size=(tasks, 2 + idle)), columns=["strong", "weak", *map("idle{}".format, range(idle))]
    )
    y = (4 * facts.strong + 2 * facts.weak).to_numpy()[:, None] + rng.normal(size=(tasks, length)).cumsum(axis=1)
    return long(y, np.arange(length) / 2), facts.assign(id=range(tasks))


def dataset(readings, facts=None, x="x", y="y"):
    return training_dataset(read_tidy(readings, "id", x, y, facts, None, None, Choices()))


def line(text, label):
    """The numbers in one line of a verdict's table."""
    return [float(word.rstrip("%")) for word in re.search(rf"{label}  (.*)", text)[1].split() if word != "-"]


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Skewed(inp.Predictor):
    """Ignores the readings. Two normals, placed by the knowledge's first value."""

    scale: np.ndarray

    def condition(self, context, knowledge, key):
        return knowledge.values[0]

    def marginals(self, posterior, x):
        means = jax.numpy.broadcast_to(posterior + self.scale * np.float32([0, 3]), (len(x), 1, 2))
        return inp.Marginals.of(means, self.scale**2, log_weights=np.log(np.float32([0.7, 0.3])))

    sample = log_joint = None


def first_value(knowledge):
    values = knowledge.values[:, :1]
    return inp.Knowledge(values, np.ones(values.shape, bool), inp.Schema((inp.Field("code", "vector"),)))


@pytest.fixture(scope="module")
def walk_model():
    readings, facts = walks(2000)
    return inp.fit(readings.rename(columns={"y": "y [mm]"}), task="id", x="x", y="y", knowledge=facts, model="gaussian")


def test_the_errors_are_those_that_a_random_walk_must_have(walk_model):
    text = walk_model.verdict
    assert text.startswith("On 400 held-out tasks") and "y [mm]" in text
    assert line(text, "from knowledge alone")[0] == pytest.approx(MEAN_ABS * np.sqrt(range(1, 9)).mean(), rel=0.1)
    np.testing.assert_allclose(line(text, "first 3 readings")[:2], MEAN_ABS * np.sqrt(range(1, 6)).mean(), rtol=0.1)
    assert re.search("In forecasts, a mixed model .gaussian. is not clearly apart from the last reading", text)
    assert "In filling gaps, it is ahead of the last reading" in text and "as they should" in text


def test_hiding_a_field_costs_what_its_variance_adds(walk_model):
    for name, variance in {"strong": 16, "weak": 4}.items():
        value, error = map(float, re.search(rf"'{name}' by (\d+)% ± (\d+)%", walk_model.verdict).groups())
        exact = np.sqrt(np.arange(1, 9) + variance).mean() / np.sqrt(np.arange(1, 9)).mean() - 1
        assert abs(value - 100 * exact) < 3 * error < 35
    assert "Hiding 'idle0' makes no clear difference" in walk_model.verdict


def test_of_a_hundred_fields_the_one_that_matters_is_found_in_two_calls_of_encode():
    readings, facts = walks(300, idle=98)
    data, encode = dataset(readings, facts), mock.Mock(side_effect=first_value)
    found = assess("gaussian", [Part(Pipeline(Skewed(np.float32(0.1)), encode), np.arange(300))], [], data, 0)
    assert [name for name, rise in found.fields.items() if rise.value] == ["strong"]
    assert found.fields["strong"].is_clear and found.fields["strong"].groups == 200
    given = [call.args[0] for call in encode.call_args_list]
    assert len(given) == 2 and all(len(each.values) < 2500 and not each.values[~each.present].any() for each in given)


def test_knowledge_is_encoded_a_block_at_a_time_and_the_answers_are_the_same(monkeypatch):
    found, tasks, rng = dataset(*walks(20)), np.arange(20), np.random.default_rng(0)
    data, encode = found.ragged(), mock.Mock(side_effect=first_value)
    questions = [*episodes.random_questions(data, tasks, 1, 4, rng), episodes.field_question(data, tasks, [0], 4, rng)]
    arguments = [Part(Pipeline(Skewed(np.float32(1)), encode), tasks)], data, questions, found.columns.units
    whole = answers(*arguments)
    monkeypatch.setattr(answering, "_ENCODED", 25)
    np.testing.assert_equal(answers(*arguments), whole)
    assert [len(call.args[0].values) for call in encode.call_args_list] == [60, 25, 25, 10]


@pytest.mark.parametrize(("length", "sizes"), [(2, {1}), (3, {1}), (12, {1, 5}), (40, {3, 15}), (200, {3, 64})])
def test_the_sizes_are_those_that_the_tasks_have(length, sizes):
    model = inp.fit(walks(10, length)[0], **COLUMNS, model="gaussian")
    assert set(map(int, re.findall(r"filled from (\d+)", model.verdict))) == sizes
    assert {int(n or 1) for n in re.findall(r"from the first (\d*)", model.verdict)} == sizes
    assert set(model.metrics.n_context) == {n for n in (0, 1, 3, 5, 10, 15) if n <= length / 2}


@pytest.mark.parametrize(
    ("model", "module", "learner"), [("gaussian", judged, "fit_gaussian"), ("conjugate", fit, "fit_empirical")]
)
def test_no_scored_task_is_fitted_on_and_the_shipped_model_has_them_all(model, module, learner):
    with (
        mock.patch.object(module, learner, wraps=getattr(module, learner)) as learn,
        mock.patch.object(judged, "assess", wraps=assess) as scored,
    ):
        inp.fit(walks(20)[0], **COLUMNS, model=model)
    shipped, *trained = sorted((set(call.args[1]) for call in learn.call_args_list), key=len, reverse=True)
    assert [shipped - set(part.tasks) for part in scored.call_args.args[1]] == trained and len(shipped) == 20


@pytest.mark.parametrize("tasks", [30, 300])
@small_fits()
def test_a_network_is_scored_on_tasks_set_aside_if_there_are_enough(tasks):
    def untrained(name, layout, data, splits, *_):
        ensemble = Ensemble.of([inp.build("cnp", layout, jax.random.key(0), width=4)] * len(splits))
        return inp.Trained(ensemble, pd.DataFrame(), 0.0, 1)

    def by_the_baseline(name, parts, baselines, *rest):
        return assess(name, baselines, baselines, *rest)

    with (
        mock.patch.object(network_fit, "train_ensemble", side_effect=untrained) as train,
        mock.patch.object(judged, "assess", side_effect=by_the_baseline) as scored,
    ):
        model = inp.fit(walks(tasks)[0], **COLUMNS, model="cnp")
    used = np.concatenate([part for split in train.call_args.args[3] for part in split])
    held = np.concatenate([part.tasks for part in scored.call_args.args[1]])
    assert np.isin(held, used).any() == ("slightly optimistic" in model.verdict) == (tasks == 30)


@pytest.mark.parametrize(
    ("tasks", "covered", "words"),
    [
        (3, 0.746, "3 tasks are too few to tell"),
        (3, 1.0, "3 tasks are too few to tell"),
        (60, 0.746, "too narrow"),
        (60, 0.99, "too wide"),
        (60, 0.89, "as they should"),
    ],
)
def test_coverage_is_judged_only_where_it_can_be(tasks, covered, words):
    data = dataset(walks(tasks)[0])
    model = gaussian_fit.fit_gaussian(data.ragged(), np.arange(tasks), None, np.random.default_rng(0))
    found = assess("gaussian", [Part(Pipeline(Extrapolated(model)), np.arange(tasks))], [], data, 0)
    assert words in " ".join(verdict(dataclasses.replace(found, scores=found.scores.assign(coverage90=covered))))


def test_a_worse_model_is_said_to_be_behind():
    data, tasks = dataset(*walks(100)), np.arange(100)
    baseline = gaussian_fit.fit_gaussian(data.ragged(), tasks, None, np.random.default_rng(0))
    skewed = Pipeline(Skewed(np.float32(0.1)), first_value)
    parts = [Part(skewed, tasks)], [Part(Pipeline(Extrapolated(baseline)), tasks)]
    text = " ".join(verdict(assess("skewed", *parts, data, 0)))
    assert "From knowledge alone, skewed is behind a mixed model (gaussian)" in text
    assert "and behind the last reading" in text and "Consider --model=gaussian" in text


def test_twins_count_once_in_a_standard_error():
    values = np.random.default_rng(0).normal(size=9)
    assert mean_of(values, np.arange(9)).error == pytest.approx(stats.sem(values))
    found = mean_of(np.r_[values.repeat(5), np.nan], np.arange(46) // 5)
    low, high = stats.ttest_1samp(values, 0).confidence_interval()
    assert (found.value - found.margin, found.value + found.margin) == pytest.approx((low, high))


@pytest.mark.parametrize("log", [False, True])
def test_a_mixtures_mean_and_median_are_scipys(log):
    data, tasks = dataset(*walks(5)).ragged(), np.arange(5)
    question = episodes.field_question(data, tasks, [], 2, np.random.default_rng(0))
    units = Standardiser((1.0,), (0.5,), log, (Kind(span=(1.0, 1e3)),))
    part = Part(Pipeline(Skewed(np.float32(1)), first_value), tasks)
    (found,) = answers([part], data, [question], units)
    shift = data.knowledge.values[:, 0]
    median = optimize.brentq(lambda y: stats.norm.cdf(y, [0, 3]) @ [0.7, 0.3] - 0.5, 0, 3)
    np.testing.assert_allclose(found.median[:, 0, 0], shift + median, atol=1e-3)
    centres = 1 + 0.5 * (shift[:, None] + np.array([0, 3]))
    means = stats.lognorm(0.5, scale=np.exp(centres)).mean() if log else centres
    np.testing.assert_allclose(found.mean[:, 0, 0], means @ [0.7, 0.3], rtol=1e-3)


@pytest.mark.parametrize("on_a_grid", [True, False])
def test_the_baseline_answers_on_the_host_as_it_predicts(on_a_grid):
    rng, (readings, facts) = np.random.default_rng(0), walks(40)
    readings = readings.assign(depth=rng.random(320), other=readings.y.where(rng.random(320) > 0.03) ** 2)
    found = dataset(
        readings, facts.assign(weak=facts.weak.where(facts.id > 8)), ["x", "depth"][: 2 - on_a_grid], "y,other"
    )
    data, tasks = found.ragged(), np.arange(40)
    grid = gaussian_fit.shared_grid(data)
    assert (grid is not None) == on_a_grid
    model = Extrapolated(gaussian_fit.fit_gaussian(data, tasks, grid, rng))
    data = dataclasses.replace(data, points=dataclasses.replace(data.points, x=data.points.x * np.float32(1.2)))
    questions = [*episodes.random_questions(data, tasks, 1, 4, rng), episodes.field_question(data, tasks, [0], 4, rng)]
    # The second wrapper changes nothing but the type, so that the scores take the compiled path.
    parts = Part(Pipeline(model), tasks), Part(Pipeline(inp.Robust(model, 1.0)), tasks)
    each = (answers([part], data, questions, found.columns.units) for part in parts)
    for question, host, device in zip(questions, *each, strict=True):
        kept = [0, 1, 2, 3] if question.medians else [0, 2, 3]
        np.testing.assert_allclose(np.array(host)[kept], np.array(device)[kept], atol=3e-3, rtol=3e-3)


def test_with_many_x_columns_and_fields_the_baseline_still_finds_a_fields_effect():
    rng = np.random.default_rng(0)
    facts, x = pd.DataFrame(rng.normal(size=(150, 12))).add_prefix("f"), rng.random((1200, 4))
    task = np.arange(150).repeat(8)
    y = np.sin(3 * x[:, 0]) + facts.f0.to_numpy()[task] * x[:, 2] + 0.05 * rng.normal(size=1200)
    readings = pd.DataFrame(x, columns=list("abcd")).assign(id=task, y=y)
    model = inp.fit(readings, task="id", x="a,b,c,d", y="y", knowledge=facts.assign(id=range(150)), model="gaussian")
    at = [[0.5, 0.5, 0.2, 0.5], [0.5, 0.5, 0.8, 0.5]]
    found = model.predict(at, knowledge=dict.fromkeys(facts, 0.0) | {"f0": 2.0}).mean
    np.testing.assert_allclose(found, np.sin(1.5) + np.array([0.4, 1.6]), atol=0.15)


def test_the_kernels_deviance_and_gradient():
    rng = np.random.default_rng(0)
    x, y, mask = rng.normal(size=(1, 5, 2)), rng.normal(size=(1, 5, 1)), np.arange(5)[None] < 4
    arguments, logs = (3 * (x[:, None] - x[:, :, None]) ** 2, y * mask[..., None], mask), rng.normal(size=5)
    value, gradient = gaussian_fit._kernel_deviance(*arguments, logs)
    offset, matern, noise, *lengths = np.exp(logs)
    distance = np.sqrt(3) * np.linalg.norm((x[0, :4, None] - x[0, :4]) / lengths, axis=2)
    truth = stats.multivariate_normal(cov=offset + matern * (1 + distance) * np.exp(-distance) + noise * np.eye(4))
    assert 5 * value == pytest.approx(-2 * truth.logpdf(y[0, :4, 0]) - 4 * np.log(2 * np.pi))
    numerical = optimize.approx_fprime(logs, lambda at: gaussian_fit._kernel_deviance(*arguments, at)[0])
    np.testing.assert_allclose(gradient, numerical, atol=1e-5)


def test_the_last_reading_is_carried_forward_over_gaps():
    context = inp.Points(
        np.array([[[3.0], [1], [2]]]),
        np.array([[[30.0, 0], [10, 0], [0, 0]]]),
        np.array([[[1, 0], [1, 0], [0, 0]]], bool),
    )
    targets = dataclasses.replace(context, x=np.array([[[0.0], [2.9], [5]]]))
    found = last_reading(episodes.Question("random", 3, np.zeros(1, int), np.zeros(1, int), context, targets))
    np.testing.assert_array_equal(found[0].T, [[10, 10, 30], [np.nan] * 3])


def test_a_forecast_takes_any_of_its_replicates_and_only_later_targets():
    data = dataset(long(np.random.default_rng(0).normal(size=(400, 6)), [0, 0, 0, 1, 1, 1])).ragged()
    along = np.tile([0.0, 0, 0, 1, 1, 1], 400)
    (question,) = episodes.forecast_questions(data, along, np.arange(400), [1, 5], 4, np.random.default_rng(0))
    assert abs(question.context.y.mean()) < 0.15
    assert (question.targets.mask.sum(axis=1) == 3).all() and (question.horizons[:, :3] == 1).all()


def test_forecasts_are_scored_by_horizon_in_both_modes(walk_model):
    readings, facts = walks(300, seed=1)
    usual, first = (walk_model.evaluate(readings, facts, given=given) for given in ("random", "first"))
    for name in ("metrics", "forecasts", "tasks"):
        pd.testing.assert_frame_equal(getattr(usual, name), getattr(first, name))
    assert "gaps" in usual.verdict and "gaps" not in first.verdict and "0.5 to 1 ahead" in first.verdict
    y = readings.y.to_numpy().reshape(300, 8)
    rows = first.forecasts.query("model == 'last reading' and metric == 'mae' and n_context == 3").set_index("horizon")
    steps = {"all": [3, 4, 5, 6, 7], "0.5 to 1": [3, 4], "1.5": [5], "2": [6], "2.5": [7]}
    expected = {horizon: np.abs(y[:, later] - y[:, [2]]).mean() for horizon, later in steps.items()}
    assert rows.value.to_dict() == pytest.approx(expected, rel=1e-3)
    with pytest.raises(inp.InputError, match="Did you mean 'first'"):
        walk_model.evaluate(readings, given="frist")


def test_single_readings_leave_nothing_to_forecast(walk_model):
    readings = walks(6, 1, seed=1)[0]
    result = walk_model.evaluate(readings)
    assert result.forecasts.empty and "No knowledge was given" in result.verdict
    with pytest.raises(inp.InputError, match="nothing to forecast"):
        walk_model.evaluate(readings, given="first")


def counts(tasks, seed, rate):
    rng = np.random.default_rng(seed)
    return long(rng.poisson(rate * rng.exponential(size=(tasks, 1)), (tasks, 4)))


@pytest.mark.parametrize("rate", [0.2, 1, 3])
@pytest.mark.parametrize("tasks", [40, 600])
def test_counts_that_coincide_are_no_overlap(tasks, rate):
    trained = dataset(counts(tasks, 0, rate)).fingerprints()
    new = [dataset(counts(150, seed, rate)) for seed in range(1, 4)]
    assert all(np.isin(each.fingerprints(), trained).any() and not count_seen(each, trained) for each in new)


def test_a_real_overlap_is_counted():
    short = dataset(counts(200, 0, 1))
    assert count_seen(short, short.fingerprints()) == 200
    old, new = walks(50, 3)[0].round(2), walks(50, 3, seed=1)[0].round(2)
    assert count_seen(dataset(pd.concat([old[:3], new[3:]])), dataset(old).fingerprints()) == 1


@pytest.mark.slow
@small_fits()
@draft_figures()
def test_the_command_warns_once_of_a_first_format_models_own_tasks(growth_model, tmp_path, capsys):
    growth_model.save(tmp_path / "model")
    inp.example_tables(120, seed=1)["readings"].to_csv(tmp_path / "own.csv", index=False)
    assert (
        main(
            [
                "evaluate",
                str(tmp_path / "model"),
                str(tmp_path / "own.csv"),
                "--given=first",
                f"--out={tmp_path / 'out'}",
            ]
        )
        == 0
    )
    assert "".join(capsys.readouterr()).count("so these scores flatter it") == 1
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "flatter it" in page and "each forecast from its first" in page and 'id="forecasts"' in page
    assert set(pd.read_csv(tmp_path / "out/forecasts.csv").model) == {"conjugate", "gaussian", "last reading"}

"""Counts, bounds, scales, censored readings and slips, through `fit` and `predict`."""

import functools
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import informed_np as inp
from conftest import ROOT
from informed_np.cli.main import main

FILES = ROOT / "tests/fixtures/lab_files"
LEVELS = np.array([0.001, 0.05, 0.5, 0.95, 0.999])

pytestmark = pytest.mark.filterwarnings("error::informed_np.InputWarning")


@functools.cache
def fitted(name, **options):
    task, x, y = pd.read_csv(FILES / f"{name}.csv").columns
    knowledge = FILES / f"{name}_knowledge.csv"
    return inp.fit(
        FILES / f"{name}.csv", task=task, x=x, y=y, knowledge=knowledge if knowledge.exists() else None, **options
    )


def table(curves, x):
    return pd.DataFrame(
        {"id": np.arange(len(curves)).repeat(len(x)), "x": np.tile(x, len(curves)), "y": np.ravel(curves)}
    )


@pytest.fixture(scope="module")
def shares():
    rng, x = np.random.default_rng(0), np.arange(10)
    chances = stats.logistic.cdf(x, rng.normal(4.5, 1, (30, 1)), 0.8)
    return table(rng.binomial(50, chances) / 50, x)


@pytest.mark.parametrize("options", [{}, {"y_kind": "count"}, {"model": "gaussian"}])
def test_no_count_is_negative_and_zeros_are_ordinary(options):
    model = fitted("counts", **options)
    prediction = model.predict(FILES / "at_week.csv")
    assert "a count" in model.verdict and "a count" in model.info()
    assert prediction.quantile(LEVELS).min() == prediction.sample(200).min() == 0
    assert prediction.mean[1] == pytest.approx(0.17, abs=0.2 if "model" in options else 0.09)


def test_a_stated_count_is_whole_and_its_masses_give_its_moments_and_quantiles():
    prediction = fitted("counts", y_kind="count").predict([0, 4, 9], {"week": [1, 2, 7], "sold": [6, 3, 0]})
    counts = np.arange(150)
    masses = np.exp([prediction.log_prob(count) for count in counts])
    np.testing.assert_allclose(masses.sum(axis=0), 1, atol=1e-3)
    np.testing.assert_allclose(counts @ masses, prediction.mean, rtol=0.02, atol=0.01)
    np.testing.assert_allclose(masses[:3].sum(axis=0), prediction.cdf(2.5), atol=1e-4)
    np.testing.assert_equal(prediction.quantile(0.9), (masses.cumsum(axis=0) < 0.9).sum(axis=0))
    samples = prediction.sample(4000)
    assert (samples % 1 == 0).all() and (prediction.sample(5, noise=False) % 1 != 0).any()
    np.testing.assert_allclose((samples == 0).mean(axis=0), masses[0], atol=0.03)
    assert (prediction.log_prob(1.5) == -np.inf).all() and (prediction.log_prob(-1) == -np.inf).all()


def test_an_inferred_count_keeps_a_density_whose_cells_are_the_stated_counts_masses():
    inferred, stated = (fitted("counts", **options).predict([3]) for options in ({}, {"y_kind": "count"}))
    cells = np.exp(
        [[inferred.log_prob(count + step)[0] for step in np.arange(-0.475, 0.5, 0.05)] for count in range(4)]
    )
    np.testing.assert_allclose(cells.mean(axis=1), np.exp([stated.log_prob(count)[0] for count in range(4)]), rtol=0.01)
    assert (inferred.sample(20) % 1 != 0).any() and inferred.cdf(0) == pytest.approx(stated.cdf(0), abs=1e-5)
    late = fitted("counts").predict([9])
    assert late.mean[0] == pytest.approx(late.sample(20_000).mean(), abs=0.02)


def test_a_proportion_stays_within_its_bounds_however_far_it_is_carried(shares):
    model = inp.fit(shares)
    with pytest.warns(inp.InputWarning, match="outside the range"):
        prediction = model.predict([-20, 0, 4.5, 9, 40], {"x": [2, 3, 4], "y": [0.0, 0.5, 1.0]}, slip_guard=False)
    values = np.r_[prediction.quantile(LEVELS), prediction.sample(300), prediction.mean[None]]
    assert "a proportion" in model.verdict and (values.min(), values.max()) == (0, 1)
    inside = model.predict([2, 4.5, 7])
    samples = inside.sample(20_000)
    np.testing.assert_allclose([inside.mean, inside.std], [samples.mean(axis=0), samples.std(axis=0)], atol=0.006)
    np.testing.assert_allclose(inside.cdf(0.3), (samples <= 0.3).mean(axis=0), atol=0.015)


def test_a_stated_bound_refuses_a_reading_and_an_inferred_one_gives_way_for_that_task():
    rng, x = np.random.default_rng(0), np.arange(6)
    readings = table(rng.uniform(0.3, 5, (30, 1)) + rng.normal(0, 0.1, (30, 6)), x)
    context = {"id": ["cold", "cold", "cold", "mild"], "x": [0, 1, 2, 0], "y": [-0.9, -1.1, -1.0, 0.05]}
    with pytest.warns(inp.InputWarning, match="Outside the bounds.*y -0.9 at x 0 of id 'cold'"):
        low, median = inp.fit(readings).predict([4], context).quantile([0.001, 0.5])
    assert median[0] == pytest.approx(-1, abs=0.25) and low[1] > 0
    with pytest.raises(inp.InputError, match="stated to be never negative"):
        inp.fit(readings, y_kind="positive", model="gaussian").predict([4], context)


def test_each_output_has_its_own_kind_and_range_on_the_command_line(shares, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shares.assign(score=np.round(1 + 8 * shares.y)).to_csv("r.csv", index=False)
    fit = "fit r.csv --task=id --x=x --y=y,score --y-kind score=count --y-range score=1,9 --y-scale=linear"
    assert main(fit.split()) == 0
    assert "'score' is stated to be a count, from 1 to 9, and modelled on a linear scale" in capsys.readouterr().out
    assert main(["predict", "model", "--at=0..9", "--samples=20", "--out=p.csv"]) == 0
    found = pd.read_csv("p.csv").set_index(["output", "x"]).drop(columns=["mean", "std"])
    assert set(found.loc["score"].to_numpy().ravel()) == set(range(1, 10)) and found.loc["y"].max(axis=None) == 1
    np.testing.assert_allclose(found.loc["y"].index, np.linspace(0, 9, 46))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"y_kind": "count"}, "stated to be a count"),
        ({"y_range": (0, 0.9)}, "stated to be from 0 to 0.9"),
        ({"y_range": (3, 1)}, "a low bound and a higher one"),
        ({"y_range": (-1, 1), "y_kind": "positive"}, "goes below 0"),
        ({"y_kind": "shares"}, "kind of y"),
        ({"y_kind": {"z": "real"}}, "y column"),
        ({"y_scale": "log"}, "y_scale"),
        ({"y_scale": "linear", "log_y": True}, "Leave one out"),
    ],
)
def test_a_statement_that_cannot_hold_is_refused(shares, options, message):
    with pytest.raises(inp.InputError, match=message):
        inp.fit(shares, **options)


def test_blanked_readings_are_all_used_and_their_scatter_grows_with_y():
    model, readings = fitted("plate_blanked"), pd.read_csv(FILES / "plate_blanked.csv")
    assert "240 readings" in model.info() and "slip" not in model.verdict
    prediction = model.predict([0, 27], readings.loc[readings.well == "A2", ["hour", "od"]])
    low, high = prediction.quantile([0.05, 0.95])
    assert low[0] < 0 and high[1] - low[1] > 4 * (high[0] - low[0])


def test_levels_over_eight_orders_have_a_mean_of_their_own_order():
    readings = pd.read_csv(FILES / "levels_span_8_orders.csv")
    prediction = fitted("levels_span_8_orders", log_y=True).predict([0, 11])
    assert (np.abs(np.log10(prediction.mean / readings.groupby("t").y.mean()[[0, 11]])) < 1.5).all()
    assert (prediction.std < 10 * readings.y.max()).all()
    assert prediction.plot().axes[0].get_yscale() == "log"


def test_the_scale_that_is_chosen_scores_as_well_as_a_stated_logarithm():
    chosen, stated = (fitted("y_8_orders", **options) for options in ({}, {"log_y": True}))
    nll = [model.metrics.query("model == 'conjugate' and metric == 'nll'").value.mean() for model in (chosen, stated)]
    assert "a logarithmic scale" in chosen.verdict and nll[0] == pytest.approx(nll[1], abs=0.05) and nll[0] < 10


def test_a_heavy_tailed_field_still_counts():
    model = fitted("heavy_tailed_field")
    found = [model.predict([11], knowledge={"k": k}).mean[0] for k in (0.01, 10)]
    np.testing.assert_allclose(found, [-4.6, 2.3], atol=0.4)


def test_readings_below_a_limit_are_used_in_training_in_a_context_and_in_the_scores():
    model, early = fitted("pk_blq"), {"TIME": [0.5], "DV": ["14"]}
    assert "98 readings" in model.info() and model.predict([24]).cdf(1.5)[0] == pytest.approx(0.5, abs=0.15)
    marked, as_limit = (model.predict([12, 24], {"TIME": [0.5, 24], "DV": ["14", last]}) for last in ("<1", "1"))
    assert (marked.mean < as_limit.mean).all() and (as_limit.mean < model.predict([12, 24], early).mean).all()
    # With no context, a censored target's score is that of its mass, and the median is on its side of the limit.
    tasks = {"ID": [1, 1], "TIME": [24, 24], "DV": ["<3", "<3"]}
    scores = model.evaluate(tasks).metrics.query("model == 'conjugate' and n_context == 0").set_index("metric").value
    assert scores.nll == pytest.approx(-np.log(model.predict([24]).cdf(3)[0]), abs=1e-3) and scores.rmse == 0


def test_overflows_count_as_above_the_largest_reading():
    with pytest.warns(inp.InputWarning, match="'OVRFLW' marks 29"):
        model = fitted("plate_overflow")
    assert model.predict(FILES / "at_hour.csv").mean[0] == pytest.approx(0.716, rel=0.12)


def test_another_model_reads_past_a_column_of_flags_as_the_first_release_did(growth_model):
    context, readings = {"hour": [1, 4], "density": [0.05, 0.19]}, inp.example_tables(12)["readings"]
    with pytest.warns(inp.InputWarning, match="read as if measured. Only the default model"):
        flagged = growth_model.predict([9], context | {"BLQ": [1, 0]})
    assert flagged.mean == growth_model.predict([9], context).mean
    with pytest.warns(inp.InputWarning, match="read as if measured. Only the default model"):
        inp.fit(readings.assign(BLQ=readings.index % 2), task="culture", x="hour", y="density", model="gaussian")


@pytest.mark.parametrize("model", ["gaussian", "inp"])
def test_another_model_refuses_censored_readings_by_name(model):
    with pytest.raises(inp.InputError, match=f"{model} can't take censored readings"):
        fitted("pk_blq", model=model)
    with pytest.raises(inp.InputError, match="gaussian can't take censored readings"):
        fitted("counts", model="gaussian").predict([3], {"week": [1], "sold": ["<5"]})


def test_a_slipped_decimal_is_named_and_outweighed_and_the_knowledge_is_not_blamed():
    model, context = fitted("sigmoid"), pd.read_csv(FILES / "context_one_slipped_decimal.csv")
    with warnings.catch_warnings(record=True, action="always") as caught:
        prediction = model.predict([5, 11], context, {"k": 2})
    assert [str(warning.message).split(". ")[0] for warning in caught] == [
        "Outweighed as a slip, since nothing explains it: y 50 at t 5"
    ]
    without = model.predict([5, 11], context[context.y < 50], {"k": 2})
    pd.testing.assert_frame_equal(prediction.to_frame(), without.to_frame(), rtol=0.01)
    assert prediction.mean[1] == pytest.approx(10, abs=0.4) and prediction.trust > 0.9
    np.testing.assert_allclose(prediction.sample(500).mean(axis=0), prediction.mean, atol=0.06)
    assert "taken for a slip" in [line.get_label() for line in prediction.plot().axes[0].lines]
    with warnings.catch_warnings(action="ignore"):
        assert model.predict([5], context, {"k": 2}, slip_guard=False).mean[0] > 10
        advice = [model.suggest([7, 9, 11], given, {"k": 2}, count=1) for given in (context, context[context.y < 50])]
    pd.testing.assert_frame_equal(*advice, rtol=0.05)


def test_three_readings_in_a_row_are_a_change_and_no_slips():
    context = pd.read_csv(FILES / "sigmoid.csv").query("id == 't0_0'")
    stepped = context.assign(y=context.y + 5 * (context.t >= 9))
    assert fitted("sigmoid").predict([11], stepped).mean[0] > 12


def test_two_slipped_decimals_side_by_side_are_no_change_even_in_a_task_far_below_the_usual():
    rng, x = np.random.default_rng(0), np.arange(10)
    model = inp.fit(table(rng.normal(10, 1.5, (40, 1)) + rng.normal(0, 0.05, (40, 10)), x), y_scale="linear")
    y = (4 + rng.normal(0, 0.05, 8)) * np.where(x[:8] > 5, 10, 1)
    with pytest.warns(inp.InputWarning, match="Outweighed as slips"):
        assert model.predict([9], {"x": x[:8], "y": y}).mean[0] == pytest.approx(4, abs=0.2)


def test_outcomes_that_are_stated_to_be_a_proportion_give_its_chance():
    rng, x = np.random.default_rng(0), np.arange(10)
    model = inp.fit(table(rng.random((80, 10)) < x / 9, x).astype(int), y_kind="proportion")
    prediction = model.predict([1, 4.5, 8])
    np.testing.assert_allclose(prediction.mean, [1 / 9, 0.5, 8 / 9], atol=0.08)
    assert set(prediction.sample(50).ravel()) == {0, 1} and "slip" not in model.verdict


def test_each_of_many_tasks_loses_only_its_own_slips():
    readings = pd.read_csv(FILES / "sigmoid.csv").query("3 < t < 10").sample(frac=1, random_state=0)
    slipped = (readings.t == 7) & readings.id.str.endswith("3")
    with pytest.warns(inp.InputWarning, match="slips.* at t 7 of id 't0_[0-9]*3'"):
        found = fitted("sigmoid").predict([11], readings.assign(y=readings.y / np.where(slipped, 10, 1)))
    wanted = fitted("sigmoid").predict([11], readings.assign(y=readings.y.mask(slipped)))
    np.testing.assert_allclose(found.quantile([0.05, 0.95]), wanted.quantile([0.05, 0.95]), rtol=0.003)


def test_slips_in_training_are_left_out_even_side_by_side_and_do_not_hide_the_kind():
    rng, x = np.random.default_rng(0), np.arange(12)
    clean = table(rng.uniform(0.6, 0.9, (40, 1)) * (1 - np.exp(-(x + 2) / 4)) + rng.normal(0, 0.01, (40, 12)), x)
    factors = rng.choice([1, 10, 0.1], len(clean), p=[12 / 14, 1 / 14, 1 / 14])
    factors[3:6] = 10
    with pytest.warns(inp.InputWarning, match=f"Left out as slips.*and {(factors != 1).sum() - 5} more"):
        model = inp.fit(clean.assign(y=clean.y * factors))
    context = clean.loc[[12, 14], ["x", "y"]]
    found, wanted = (each.predict([5, 11], context).quantile([0.05, 0.95]) for each in (model, inp.fit(clean)))
    np.testing.assert_allclose(found, wanted, atol=0.015)
    assert "a proportion" in model.verdict
    assert "slip" not in inp.fit(clean.assign(y=clean.y * factors), slip_guard=False, model="gaussian").verdict


def test_a_narrow_peak_that_its_neighbours_bear_out_is_no_slip():
    rng, x = np.random.default_rng(0), np.arange(200)
    curves = rng.normal(0, 0.02, (12, 200)) + rng.normal(0, 1, (12, 1))
    curves[3] += 4 * np.exp(-(((x - 77) / 2.5) ** 2))
    curves[5, 120] += 4
    with pytest.warns(inp.InputWarning, match=r"explains it: y [\d.]+ at x 120 of id '5'\. To"):
        inp.fit(table(curves, x), model="gaussian")

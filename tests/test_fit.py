import html
import os
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from runs import draft_figures, small_fits
from scipy import stats

import informed_np as inp
from informed_np.tables.csv_output import to_csv

pytestmark = pytest.mark.filterwarnings("ignore::informed_np.InputWarning")


def lines(tasks, seed=0):
    """y = slope · x + an offset of spread 1 + noise of spread 0.3, on a grid. The slope is the knowledge."""
    rng, x = np.random.default_rng(seed), np.arange(8.0)
    slope = rng.normal(size=tasks)
    y = slope[:, None] * x + rng.normal(size=(tasks, 1)) + 0.3 * rng.normal(size=(tasks, 8))
    readings = pd.DataFrame({"id": np.arange(tasks).repeat(8), "x": np.tile(x, tasks), "y": y.ravel()})
    return readings, pd.DataFrame({"id": range(tasks), "slope": slope})


@pytest.mark.parametrize("on_a_grid", [True, False])
def test_the_baseline_finds_the_true_posterior_of_a_linear_gaussian_family(on_a_grid):
    readings, facts = lines(1500)
    readings = readings.sample(frac=1 if on_a_grid else 0.7, random_state=0)
    model = inp.fit(readings, task="id", x="x", y="y", knowledge=facts.assign(constant=1), model="gaussian")
    prediction = model.predict([1, 6], {"x": [3], "y": [4.0]}, {"slope": 1})
    gain = 1 / (1 + 0.3**2)
    np.testing.assert_allclose(prediction.mean, np.array([1, 6]) + gain * (4 - 3), atol=0.1)
    np.testing.assert_allclose(prediction.std, np.sqrt(1 - gain + 0.3**2), rtol=0.1)
    nll = model.metrics.query("metric == 'nll' and knowledge == 'given' and n_context == 0").value.item()
    assert nll == pytest.approx(stats.norm(scale=np.hypot(1, 0.3)).entropy(), abs=0.08)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["conjugate", "cnp"])
@small_fits()
def test_units_and_row_order_change_only_the_units(name):
    readings, facts = lines(12)
    readings = readings.drop(range(1, 8))  # The first task has one row.

    def predict(readings, facts, unit):
        tables = readings.assign(x=unit(readings.x), y=unit(readings.y)), facts.assign(slope=unit(facts.slope))
        model = inp.fit(tables[0], task="id", x="x", y="y", knowledge=tables[1], model=name, steps=60)
        assert "The knowledge helped" in model.verdict
        return model.predict(unit(np.array([0.5, 6])), {"x": [unit(2)], "y": [unit(1)]}, {"slope": unit(0.4)})

    plain = predict(readings, facts, lambda value: value)
    changed = predict(readings.sample(frac=1, random_state=0), facts[::-1], lambda value: 1000 * value + 1e9)
    np.testing.assert_allclose((changed.mean - 1e9) / 1000, plain.mean, atol=1e-4)
    np.testing.assert_allclose(changed.std / 1000, plain.std, rtol=1e-4)
    np.testing.assert_allclose(changed.log_prob(1e9), plain.log_prob(0) - np.log(1000), atol=1e-3)


def test_the_default_model_carries_a_trend_on_and_uses_readings_past_the_range():
    model = inp.fit(lines(100)[0], task="id", x="x", y="y")
    rising = {"x": np.arange(8.0), "y": np.arange(8.0)}
    with pytest.warns(inp.InputWarning, match="carries its trend on"):
        low, middle, high = model.predict([7, 8, 9], rising).quantile([0.05, 0.5, 0.95])
    np.testing.assert_allclose(middle, [7, 8, 9], atol=0.6)
    assert (np.diff(high - low) > 0).all()
    with pytest.warns(inp.InputWarning, match=r"2 context reading\(s\) lie outside.*They are used"):
        turned = model.predict([10], {"x": [*range(8), 9, 10], "y": [*range(8), 7, 7]})
    assert turned.mean < model.predict([10], rising).mean - 1


def test_a_network_stays_level_past_the_range_and_leaves_readings_there_out(growth_model):
    today = inp.example_tables()["today"][["hour", "density"]]
    with pytest.warns(inp.InputWarning, match="the median stays level"):
        plain = growth_model.predict([24, 25], today)
    np.testing.assert_allclose(*plain.quantile(0.5), rtol=0.02)
    with pytest.warns(inp.InputWarning, match="Too far outside to be used: 1"):
        late = growth_model.predict([24, 25], pd.concat([today, pd.DataFrame({"hour": [60], "density": [0.1]})]))
    np.testing.assert_allclose(late.mean, plain.mean, rtol=1e-5)


@pytest.mark.slow
def test_each_of_300_levels_is_learnt():
    readings, facts = lines(900)
    offsets = 5 * np.random.default_rng(1).normal(size=300)
    readings["y"] += offsets[readings.id % 300] - facts.slope.to_numpy()[readings.id] * readings.x
    facts = facts[["id"]].assign(strain=[f"s{task % 300}" for task in facts.id])
    model = inp.fit(readings, task="id", x="x", y="y", knowledge=facts, kinds={"strain": "category"})
    errors = model.predict(facts[["id"]][:300].assign(x=3), knowledge=facts).mean - offsets
    assert errors.std() < 1  # The mean of a level's three tasks is off by 0.58.


def test_the_default_fit_counts_its_refits_and_names_its_method(capsys):
    model = inp.fit(lines(12)[0], task="id", x="x", y="y", progress=True)
    assert re.search(r"Fitting conjugate.* ([2-9])/\1", capsys.readouterr().err)
    assert model.info().startswith("Model: conjugate, learnt in closed form, seed 0.")
    inp.fit(lines(12)[0], task="id", x="x", y="y")
    assert capsys.readouterr().err == ""


@pytest.mark.slow
@small_fits()
@draft_figures()
def test_several_columns_odd_names_and_useless_knowledge(tmp_path):
    rng, (readings, facts) = np.random.default_rng(0), lines(120)
    readings = readings.assign(id="=id" + readings.id.astype(str), depth=rng.random(len(readings)))
    readings["<b>x</b>"] = (50 + 10 * readings.depth + rng.normal(size=len(readings))).mask(readings.index % 5 == 0)
    readings = readings.rename(columns={"x": "$a_$", "y": "=1+1"})
    facts = pd.DataFrame({"id": readings.id.unique(), "<i>dice</i>": rng.normal(size=len(facts))})
    model = inp.fit(readings, task="id", x=["$a_$", "depth"], y=["=1+1", "<b>x</b>"], knowledge=facts)
    assert "The knowledge did not help" in model.verdict

    model.save(tmp_path / "model")
    prediction = inp.load(tmp_path / "model").predict([[2, 0.1], [3, 0.9]], readings[:16])
    np.testing.assert_allclose(prediction.mean[:, 1], [51, 59, 51, 59], atol=1.5)
    header, first, *_ = to_csv(prediction.to_frame()).splitlines()
    assert header == "id,$a_$,depth,output,mean,std,q05,q50,q95"
    assert first.startswith("'=id0,2,0.1,'=1+1,")
    prediction.plot(tmp_path / "plot.svg")
    assert "<!-- $a_$ -->" in (tmp_path / "plot.svg").read_text()  # Matplotlib notes each text as it drew it.

    result = model.evaluate(readings, facts, out=tmp_path / "report")
    page = result.report.read_text(encoding="utf-8")
    assert all(html.escape(name) in page and name not in page for name in ("<b>x</b>", "<i>dice</i>"))
    assert "fitted on 120 of these tasks" in result.verdict
    tables = "".join(path.read_text() for path in tmp_path.glob("report/*.csv"))
    assert "'=id0" in tables and "'=1+1" in tables
    assert ",=" not in tables and "\n=" not in tables


@pytest.mark.slow
@small_fits(members=1)
def test_the_papers_model_fits_too_and_gives_no_trust(tmp_path):
    readings, facts = lines(300)
    inp.fit(readings, task="id", x="x", y="y", knowledge=facts, model="inp", steps=100).save(tmp_path)
    rising, falling = (inp.load(tmp_path).predict([7], knowledge={"slope": slope}) for slope in (1, -1))
    assert (rising.mean > 3 > -3 > falling.mean, rising.trust) == (True, None)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["cnp", "anp", "convcnp", "maml"])
@small_fits(members=1)
def test_a_fitted_model_uses_knowledge_and_samples_whole_curves(name):
    readings, facts = lines(300)
    model = inp.fit(readings, task="id", x="x", y="y", knowledge=facts, model=name, steps=300)
    prediction = model.predict([5, 6], knowledge={"slope": 1})
    np.testing.assert_allclose(prediction.mean, [5, 6], atol=0.7)
    curves = prediction.sample(400)
    np.testing.assert_allclose(curves.std(axis=0), prediction.std, rtol=0.35)
    assert np.corrcoef(curves.T)[0, 1] > 0.4  # The two share an offset.
    np.testing.assert_allclose(model.predict([5, 6], {"x": [5], "y": [5]}, {"slope": 1}).mean, [5, 6], atol=0.7)


def test_convcnp_refuses_a_second_x_column():
    readings = lines(12)[0].assign(depth=lambda rows: rows.index % 3)
    with pytest.raises(inp.InputError, match="convcnp takes one x column, not 2"):
        inp.fit(readings, task="id", x=["x", "depth"], y="y", model="convcnp")


@pytest.mark.skipif("INFORMED_NP_DATA" not in os.environ, reason="INFORMED_NP_DATA does not name the real data")
@pytest.mark.slow
def test_a_dozen_real_curves_give_a_calibrated_model():
    path = Path(os.environ["INFORMED_NP_DATA"], "growth", "Theoph.csv")
    metrics = inp.fit(path, task="Subject", x="Time", y="conc", fields=["Wt", "Dose"]).metrics
    means = metrics.groupby(["metric", "model"]).value.mean()
    assert means["nll", "conjugate"] < means["nll", "gaussian"]
    assert 0.8 < means["coverage90", "conjugate"] < 0.95

"""Inputs, events and what-if, against the equations that made the data."""

import numpy as np
import pandas as pd
import pytest
from scipy import integrate

import informed_np as inp
from conftest import ROOT
from informed_np.cli.main import main
from informed_np.core.link import LINEAR, Link
from informed_np.models.empirical.responses import Response

FILES = ROOT / "tests/fixtures/lab_files"
HOURS = np.arange(24.0)

pytestmark = pytest.mark.filterwarnings("error::informed_np.InputWarning")


def load(hour, heat, pump, level=0.0):
    return level + np.sin(hour / 4) + 0.02 * (heat - 18) ** 2 + 1.5 * (pump == "on")


def level(hours, doses, rate=0.2, volume=10.0):
    """One compartment, for rows of (hour, amount, duration)."""
    start, amount, duration = np.transpose(doses)[..., None]
    since = np.maximum(hours - start, 0)
    return (amount / duration * (np.exp(-rate * np.maximum(since - duration, 0)) - np.exp(-rate * since))).sum(
        axis=0
    ) / (rate * volume)


def plan(*doses):
    return pd.DataFrame(doses, columns=["hour", "amount", "duration"])


@pytest.fixture(scope="module")
def loads():
    rng, hour = np.random.default_rng(0), np.tile(HOURS, 40)
    heat = 18 + rng.normal(0, 4, 40).repeat(24) + rng.normal(0, 4, len(hour))
    pump, own = rng.choice(["on", "off"], len(hour)), rng.normal(0, 0.7, 40).repeat(24)
    y = load(hour, heat, pump, own) + rng.normal(0, 0.1, len(hour))
    return pd.DataFrame({"day": np.arange(40).repeat(24), "hour": hour, "load": y, "heat": heat, "pump": pump})


@pytest.fixture(scope="module")
def with_inputs(loads):
    return inp.fit(loads, task="day", x="hour", y="load", inputs=["heat", "pump"])


@pytest.fixture(scope="module")
def infusions():
    rng, readings, events = np.random.default_rng(0), [], []
    for task in range(40):
        doses = [(0, rng.uniform(50, 200), rng.choice([0.5, 1, 4])), (rng.uniform(6, 18), 100, 1)][: 1 + task % 2]
        hours = np.sort(rng.uniform(0.2, 24, 8))
        y = level(hours, doses, *rng.lognormal(np.log([0.2, 10]), 0.25)) * rng.lognormal(0, 0.05, 8)
        readings.append(pd.DataFrame({"id": task, "hour": hours, "level": y}))
        events.append(plan(*doses).assign(id=task))
    return pd.concat(readings), pd.concat(events)


@pytest.fixture(scope="module")
def with_events(infusions, tmp_path_factory):
    folder = tmp_path_factory.mktemp("events") / "model"
    inp.fit(infusions[0], task="id", x="hour", y="level", events=infusions[1]).save(folder)
    return inp.load(folder)


@pytest.fixture(scope="module")
def slow_patient():
    hours = np.array([1.0, 3, 8])
    return {"hour": hours, "level": level(hours, [(0, 100, 1)], 0.13, 12)}


def test_a_response_is_its_convolution_and_its_slopes_are_its_derivatives():
    link = Link(*map(np.asarray, (LINEAR, 0.0, 0.0, 1.0, 0.0, 1.0)))
    values = np.array([0.5, 2.0, 0.7, 0.1, 0.9, 3.0, 0.3])
    response = Response(np.log(values), np.ones(7, bool), np.asarray(1.0), np.asarray(0.0), np.asarray(0.0), link)
    events, times = np.array([[1.0, 3, 2], [4, 5, 0]]), np.array([0.5, 1, 2, 4, 7.0])
    moments = np.c_[times, 0 * times, np.searchsorted(events[:, 0], times, "right")]

    def truth(values):
        def unit(lag):
            return (
                values[1:3]
                * values[5]
                / (values[5] - values[3:5])
                @ (np.exp(-values[3:5] * lag) - np.exp(-values[5] * lag))
            )

        late = times - values[6]
        infused = [integrate.quad(lambda s, t=t: 1.5 * unit(t - s), 1, np.clip(t, 1, 3))[0] for t in late]
        return values[0] + np.array(infused) + [5 * unit(t - 4) if t > 4 else 0 for t in late]

    offset, slopes = response.linearised(moments, events, np.zeros((5, 7)))
    np.testing.assert_allclose(offset, truth(values), rtol=1e-7)
    wanted = [(truth(values * np.exp(1e-4 * step)) - truth(values)) / 1e-4 for step in np.eye(7)]
    np.testing.assert_allclose(slopes.T, wanted, atol=2e-3)


def test_inputs_act_as_they_did_in_training_and_each_target_by_its_own(with_inputs):
    at = pd.DataFrame({"hour": [3.0, 9, 15, 21], "heat": [10.0, 18, 27, 22], "pump": ["on", "off", "off", "on"]})
    context = pd.DataFrame({"hour": [0.0, 1], "heat": [12.0, 20], "pump": ["off", "on"]})
    context["load"] = load(context.hour, context.heat, context.pump, 1.0)
    prediction = with_inputs.predict(at, context)
    np.testing.assert_allclose(prediction.mean, load(at.hour, at.heat, at.pump, 1.0), atol=0.15)
    assert (prediction.std < 0.2).all()
    assert list(with_inputs.columns.query("role == 'input'").name) == ["heat", "pump"]
    np.testing.assert_allclose(with_inputs.predict(at[2:3], context).mean, prediction.mean[2:3], atol=1e-4)
    changed = prediction.what_if(inputs={"pump": "off", "heat": [18, 18, 18, 26]})
    np.testing.assert_allclose(changed.mean, load(at.hour, np.array([18, 18, 18, 26]), "off", 1.0), atol=0.15)
    with pytest.warns(inp.InputWarning, match="Its trend is carried on"):
        hotter = [prediction.what_if(inputs={"heat": heat}) for heat in (30, 40, 50)]
    assert (np.diff([[one.mean, one.std] for one in hotter], axis=0) > 0).all()
    with pytest.raises(inp.InputError, match="Unknown input 'wind'"):
        prediction.what_if(inputs={"wind": 3})


def test_an_unknown_input_widens_the_interval_with_a_warning(with_inputs, loads):
    day = loads[loads.day == 3]
    with pytest.warns(inp.InputWarning, match="'heat' is unknown at 12 target"):
        vague = with_inputs.predict(day[12:].assign(heat=np.nan), day[:12])
    assert (vague.std > 3 * with_inputs.predict(day[12:], day[:12]).std).all()
    assert np.mean(np.abs(day.load[12:] - vague.mean) < 2 * vague.std) > 0.8


def test_a_gap_in_a_steady_input_is_bridged():
    rng, x = np.random.default_rng(0), np.tile(np.arange(6.0), 30)
    weight = rng.normal(70, 10, 30).repeat(6) + x
    readings = pd.DataFrame({"id": np.arange(30).repeat(6), "x": x, "y": weight / 10 + rng.normal(0, 0.05, 180)})
    model = inp.fit(readings.assign(weight=np.where(x % 2, np.nan, weight)), inputs="weight", x="x", y="y", task="id")
    found = model.predict({"x": [0, 1, 4], "weight": [60, None, 64]})
    np.testing.assert_allclose(found.mean, [6, 6.1, 6.4], atol=0.08)
    assert (found.std < 0.12).all()


def test_the_level_rises_throughout_an_infusion_of_a_new_length_and_falls_after_it(with_events, slow_patient):
    hours = np.arange(0.5, 20, 0.25)
    prediction = with_events.predict(hours, slow_patient, events=plan((0, 100, 1))).what_if(events=plan((0, 300, 9)))
    median = prediction.quantile(0.5)
    assert (np.sign(np.diff(median)) == np.where(hours[1:] <= 9, 1, -1)).all()
    np.testing.assert_allclose(median, level(hours, [(0, 300, 9)], 0.13, 12), rtol=0.15)
    np.testing.assert_allclose(prediction.sample(400).mean(axis=0), prediction.mean, rtol=0.03)


def test_effects_add_and_none_comes_before_its_cause(with_events, slow_patient):
    hours, first, second = np.array([2.0, 9, 12, 15, 20]), (0, 100, 1), (12, 150, 2)
    actual = with_events.predict(hours, slow_patient, events=plan(first))
    with pytest.warns(inp.InputWarning, match="as if the earlier ones had never been"):
        both, later, double = (
            actual.what_if(events=plan(*doses)).quantile(0.5) for doses in ([first, second], [second], [first, first])
        )
    np.testing.assert_allclose(both[:3], actual.quantile(0.5)[:3], rtol=1e-5)
    np.testing.assert_allclose([both, double], np.add(actual.quantile(0.5), [later, actual.quantile(0.5)]), rtol=0.02)
    assert (later[:3] < 0.02).all()


def test_a_plan_takes_over_from_a_contexts_dose_rows_at_its_first_event(with_events, slow_patient):
    rows = pd.concat([pd.DataFrame(slow_patient), pd.DataFrame({"hour": [0, 12], "AMT": 100, "DUR": 1})])
    with pytest.warns(inp.InputWarning, match="1 of the context's dose rows are not used"):
        found = with_events.predict([11, 16], rows, events=plan((10, 50, 1)))
    assert found.what_if(events={}).mean.max() < 0.02
    wanted = with_events.predict([11, 16], slow_patient, events=plan((0, 100, 1), (10, 50, 1)))
    np.testing.assert_allclose(found.mean, wanted.mean, rtol=1e-5)


def test_many_tasks_each_have_their_own_events(with_events, infusions):
    readings, events = (table[table.id.isin([7, 2, 5])].iloc[::-1] for table in infusions)
    together = with_events.predict([5, 20], readings, events=events).to_frame()
    alone = with_events.predict([5, 20], readings[readings.id == 5], events=events)
    np.testing.assert_allclose(together[together.id.astype(int) == 5]["mean"], alone.mean, rtol=1e-3)
    assert len(with_events.suggest([5, 20], readings[readings.id == 5], events=events, count=1)) == 1


def test_evaluate_takes_events_and_reports_on_them(with_events, infusions, tmp_path):
    readings, events = infusions
    found = with_events.evaluate(readings.assign(level=readings.level * 1.001), events=events, out=tmp_path / "report")
    rmse = found.metrics.query("metric == 'rmse' and n_context == 3").set_index("model").value
    assert rmse.conjugate < rmse.gaussian / 3 and found.report.exists()


def test_promotions_that_lower_a_seasonal_curve_are_found_beside_it():
    rng, readings, events = np.random.default_rng(0), [], []

    def sales(start, own=0.0):
        return 20 + own + 4 * np.sin(HOURS / 3) - 6 * np.exp(-(HOURS - start) / 2) * (start <= HOURS)

    for task in range(30):
        start = rng.integers(2, 22)
        readings.append(
            pd.DataFrame({"id": task, "hour": HOURS, "y": sales(start, rng.normal(0, 2)) + rng.normal(0, 0.3, 24)})
        )
        events.append({"id": task, "hour": start, "amount": 1})
    model = inp.fit(pd.concat(readings), task="id", x="hour", y="y", events=events)
    found = model.predict(HOURS, {"hour": HOURS[:4], "y": sales(10, 1)[:4]}, events={"hour": 10, "amount": 1})
    np.testing.assert_allclose(found.mean, sales(10, 1), atol=0.4)
    assert "an event lowers it" in model.verdict


def test_a_study_of_one_tablet_foretells_a_later_one():
    rng, hours = np.random.default_rng(0), np.array([0, 0.25, 0.5, 1, 2, 4, 6, 8, 12, 24])

    def tablet(absorption=1.2, rate=0.15, volume=30):
        since = np.maximum(hours - 0.5, 0)
        return absorption / (absorption - rate) * (np.exp(-rate * since) - np.exp(-absorption * since)) / volume

    amounts = np.tile([100, 200], 6)
    curves = [amount * tablet(*rng.lognormal(np.log([1.2, 0.15, 30]), 0.2)) for amount in amounts]
    readings = {
        "id": np.arange(12).repeat(10),
        "hour": np.tile(hours, 12),
        "y": np.ravel(curves) * rng.lognormal(0, 0.1, 120),
    }
    model = inp.fit(readings, events={"id": range(12), "hour": 0, "amount": amounts})
    with pytest.warns(inp.InputWarning, match="outside the range"):
        median = model.predict(100 + hours, events={"hour": 100, "amount": 200}).quantile(0.5)
    np.testing.assert_allclose(median, 200 * tablet(), rtol=0.25, atol=0.05)


def test_repeated_doses_give_the_level_after_the_next_one():
    model = inp.fit(FILES / "pk_repeated_doses.csv", task="ID", x="TIME", y="DV")
    with pytest.warns(inp.InputWarning, match="training's commonest plan"):
        low, median, high = model.predict(FILES / "at_trough.csv").quantile([0.05, 0.5, 0.95])
    assert median[2] == pytest.approx(20.6, rel=0.04) and 16 < low[2] < high[2] < 25 and median[1] < median[0] < 15
    assert model.predict([26], events={}).quantile(0.95) < 3


def test_other_models_refuse_inputs_and_events_by_name_and_warn_of_dose_rows(loads, infusions, with_inputs):
    with pytest.raises(inp.InputError, match="cnp can't take inputs"):
        inp.fit(loads, task="day", x="hour", y="load", inputs="heat", model="cnp")
    with pytest.raises(inp.InputError, match="gaussian can't take events"):
        inp.fit(infusions[0], events=infusions[1], model="gaussian")
    with pytest.warns(inp.InputWarning, match="dose rows are not used"):
        inp.fit(FILES / "pk_repeated_doses.csv", task="ID", x="TIME", y="DV", model="gaussian")
    with pytest.raises(inp.InputError, match="fitted without events"):
        with_inputs.predict(loads[:2], events=plan((0, 1, 0)))


def test_twice_the_dose_as_a_field_doubles_the_same_individuals_curve(tmp_path, monkeypatch):
    rng, hours = np.random.default_rng(0), np.array([1.0, 2, 4, 8, 12])
    dose = np.tile([100, 200, 400], 20)
    curves = (
        (dose * rng.lognormal(0, 0.3, 20).repeat(3))[:, None] * np.exp(-hours / 6) * rng.lognormal(0, 0.04, (60, 5))
    )
    readings = pd.DataFrame({"id": np.arange(60).repeat(5), "hour": np.tile(hours, 60), "y": curves.ravel()})
    model = inp.fit(readings, knowledge={"id": range(60), "dose": dose})
    own = 1.4 * 200 * np.exp(-hours / 6)
    context = pd.DataFrame({"hour": hours, "y": own})[:3]
    actual = model.predict(hours, context, {"dose": 200})
    doubled = actual.what_if({"dose": 400})
    np.testing.assert_allclose(doubled.quantile(0.5), 2 * own, rtol=0.07)
    assert (doubled.std / doubled.mean > actual.std / actual.mean).all() and doubled.trust == actual.trust
    np.testing.assert_allclose(doubled.sample(4000).std(axis=0), doubled.std, rtol=0.1)
    np.testing.assert_allclose(doubled.what_if({"dose": 200}).mean, actual.mean)
    with pytest.raises(inp.InputError, match="must know what it was"):
        model.predict(hours, context).what_if({"dose": 400})

    monkeypatch.chdir(tmp_path)
    model.save("model")
    context.to_csv("today.csv", index=False)
    assert (
        main(
            [
                "predict",
                "model",
                "--context=today.csv",
                "--know",
                "dose=200",
                "--what-if",
                "dose=400",
                "--at=1,2,4,8,12",
                "--out=p.csv",
            ]
        )
        == 0
    )
    np.testing.assert_allclose(pd.read_csv("p.csv")["mean"], doubled.mean, rtol=1e-5)

"""The general model, for a curve that has no relatives, and `fit` from very few."""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from scipy import integrate, stats

import informed_np as inp
from informed_np.cli.main import main
from informed_np.curves.columns.training_tables import training_dataset
from informed_np.models.general.evidence import Regression, evidence
from informed_np.models.general.residuals import RESOLUTION, SIZE_SPREAD, Residuals
from informed_np.tables.choices import Choices
from informed_np.tables.tidy import read_tidy

pytestmark = pytest.mark.filterwarnings("ignore::informed_np.InputWarning")
X = np.array([0, 0.7, 2, 3, 3.5, 5, 6, 7.5, 8, 9, 10.5, 11, 12])
NOISE = np.random.default_rng(0).normal(size=len(X))
LATER, LEVELS = np.array([13.0, 15, 18]), [0.05, 0.5, 0.95]
CURVES = {
    "logistic": lambda x: 20 / (1 + np.exp(-0.8 * (x - 6))),
    "exponential decay": lambda x: 2 + 18 * np.exp(-x / 4),
    "pulse": lambda x: 1 + 20 * np.exp(-(((x - 6) / 2.5) ** 2)),
    "cycle": lambda x: 12 + 8 * np.sin(2 * np.pi * x / 5),
}
GROWTH = {"x": X, "y": CURVES["logistic"](X) + 0.1 * NOISE + 0.5}


def predict(context, at=LATER, expect=(), **columns):
    return inp.general(x="x", y="y", **columns).predict(at, context, expect=expect)


def test_a_shapes_evidence_is_the_integral_over_its_size_and_noise():
    x, y = np.linspace(0, 1, 6), np.array([-0.45, -0.4, 0.0, 0.05, 0.3, 0.5])
    residuals = Residuals.of(x, y).only(np.array([0]))
    data = Regression(x, y, residuals, np.eye(6)[None], np.array([6.0]), np.zeros(1))
    found = np.exp(evidence(data, np.tile(x - 0.5, (1, 2000, 1))).logs).mean(axis=2)[:, 0]

    def density(size, log_sigma):
        squares = np.sum((y - size * (x - 0.5)) ** 2) + 6 * RESOLUTION**2 / residuals.white[0]
        priors = np.exp(-(size**2) / 2 - ((log_sigma - residuals.log_size[0]) / SIZE_SPREAD) ** 2 / 2)
        return priors / (np.pi * SIZE_SPREAD) * np.exp(-6 * log_sigma - squares / 2 / np.exp(2 * log_sigma))

    assert found[0] == pytest.approx(integrate.dblquad(density, -5, 2, 0, 3)[0], rel=0.02)
    assert found[1] < 1e-3 * found[0]


@pytest.mark.parametrize("name", CURVES)
def test_it_names_a_shape_and_carries_it_on(name):
    prediction = predict({"x": X, "y": CURVES[name](X) + 0.1 * NOISE})
    low, high = prediction.quantile([0.02, 0.98])
    assert prediction.shapes["shape"][0] == name and prediction.shapes.probability.sum() == pytest.approx(1)
    assert ((low < CURVES[name](LATER)) & (CURVES[name](LATER) < high)).all() and high[0] - low[0] < 5


@settings(max_examples=3, phases=[Phase.generate])
@given(st.floats(-6, 6), st.floats(-6, 6), st.floats(-100, 100))
def test_other_units_change_it_by_just_that(x_power, y_power, start):
    a, b = 10**x_power, 10**y_power
    changed = predict({"x": a * (X + start), "y": b * GROWTH["y"]}, a * (LATER + start))
    np.testing.assert_allclose(changed.quantile(LEVELS) / b, predict(GROWTH).quantile(LEVELS), rtol=2e-3)


def test_a_task_is_predicted_as_if_it_were_alone():
    both = pd.concat([pd.DataFrame(GROWTH).assign(task="a"), pd.DataFrame({"task": "b", "x": X, "y": 900 - 9 * X})])
    together = predict(both, task="task").to_frame().query("task == 'a'")[["q05", "q50", "q95"]]
    np.testing.assert_allclose(together.T, predict(GROWTH).quantile(LEVELS), rtol=2e-3)


def test_samples_follow_the_predictive_distribution():
    prediction = predict(GROWTH)
    chances = [prediction.cdf(sample)[1] for sample in prediction.sample(200)]
    assert stats.kstest(chances, "uniform").pvalue > 0.01


def test_a_named_period_and_a_wrong_name():
    wave = {"x": X[:7], "y": 10 + 3 * np.sin(2 * np.pi * X[:7] / 7) + 0.05 * NOISE[:7]}
    told = predict(wave, expect="repeats every 7")
    np.testing.assert_allclose(told.quantile(0.5), 10 + 3 * np.sin(2 * np.pi * LATER / 7), atol=0.7)
    with pytest.warns(inp.InputWarning, match="contradict 'exponential decay'"):
        wrong = predict(GROWTH, expect="exponential decay")
    assert wrong.expectations.trust[0] < 0.01 < 0.9 < told.expectations.trust[0]


@pytest.mark.parametrize(
    ("text", "read_as"),
    [
        ("logistic, Gompertz or Hill", "logistic or Gompertz or Hill"),
        ("not linear, exponential or logistic", "not .*exponential decay or logistic or linear"),
        ("two-phase decay", "two-phase decay"),
        ("Hill", "is Hill"),
        ("hyperbolic decay", "power law"),
        ("periodic with linear trend", None),
        ("linear not exponential", None),
        ("falling pulse", None),
    ],
)
def test_several_names_are_alternatives_or_refused(text, read_as):
    if read_as is None:
        with pytest.raises(inp.InputError, match=r"one shape|can't be said to fall"):
            predict(GROWTH, expect=text)
    else:
        assert predict(GROWTH, expect=text).expectations.read_as.str.contains(read_as).tolist() == [True]


def test_a_slip_and_a_censored_reading_are_taken_as_such():
    clean = predict(GROWTH).quantile(0.5)
    np.testing.assert_allclose(predict({"x": X, "y": GROWTH["y"] * np.where(X == 9, 10, 1)}).quantile(0.5), clean, 0.05)
    cells = [f"{y:.2f}" if y < 17 else ">17" for y in GROWTH["y"]]
    assert predict({"x": X, "y": cells}).quantile(0.5)[0] > 18


def test_a_slip_is_outweighed_beside_a_censored_reading():
    context = {"x": [0, 0.5, 1, 2, 4, 6, 8, 12], "y": ["<0.05", 5.3, 6.9, 6.4, 45, 3, 2, 0.9]}
    assert 3.5 < predict(context, [4]).quantile(0.95)[0] < 7


def test_with_log_y_an_exponential_keeps_its_rate():
    doubling = {"x": range(6), "y": [1000, 2050, 3900, 8100, 16200, 31500]}
    assert predict(doubling, [12], "exponential growth", log_y=True).quantile(0.5) == pytest.approx(4096e3, rel=0.2)


@pytest.mark.parametrize("context", [{"x": [3], "y": [5.0]}, {"x": [1, 2, 3], "y": [5.0] * 3}])
def test_readings_that_show_no_change_leave_it_open(context):
    low, high = predict(context).quantile([0.05, 0.95])[:, -1]
    assert 0 <= low < 4.7 and 5.3 < high < 100


@pytest.mark.slow
@pytest.mark.usefixtures("optimised")
def test_statements_alone_give_a_curve():
    prediction = predict(None, [0, 24, 48], "never falls, and levels off between 15 and 25")
    assert 15 < prediction.ask("final value").q50[0] < 25 and np.ptp(prediction.quantile([0.05, 0.95])[:, 0]) > 5


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: predict(None), "Nothing shows how large 'y' is"),
        (lambda: predict({"x": [1, 2], "y": [0, 0]}), "every reading is 0"),
        (lambda: predict({"x": [1], "y": [2]}, None), "give --at"),
        (lambda: inp.general().predict([1], GROWTH, {"dose": 1}), "Only a fitted model"),
        (lambda: inp.general().save("model"), "nothing to save"),
    ],
)
def test_what_it_cannot_do_is_said(call, words):
    with pytest.raises(inp.InputError, match=words):
        call()


def test_the_command_needs_no_folder(tmp_path, capsys):
    pd.DataFrame(GROWTH).set_axis(["hour", "density"], axis=1).to_csv(tmp_path / "today.csv", index=False)
    assert main(["predict", f"--context={tmp_path / 'today.csv'}", "--at=13,15,18"]) == 0
    out, err = capsys.readouterr()
    np.testing.assert_allclose(pd.read_csv(io.StringIO(out)).q50, predict(GROWTH).quantile(0.5), rtol=1e-4)
    assert "Likeliest shapes: logistic" in err


@pytest.mark.slow
@pytest.mark.parametrize("tasks", [1, 2])
def test_one_or_two_related_curves_beat_none(tasks, tmp_path):
    tables, columns = inp.example_tables(60), {"task": "culture", "x": "hour", "y": "density"}
    readings, test = tables["readings"], tables["test"]
    inp.fit(readings[readings.culture.isin(readings.culture.unique()[:tasks])], **columns).save(tmp_path)
    early, late = test[test.hour <= 8], test[test.hour > 16]
    fitted, alone = (
        model.predict(late[["culture", "hour"]], early).log_prob(late.density).mean()
        for model in (inp.load(tmp_path), inp.general(**columns))
    )
    assert fitted > alone and main(["info", str(tmp_path)]) == 0


def test_many_curves_under_one_id_are_warned_of():
    readings = inp.example_tables(12)["readings"].assign(culture="A")
    with pytest.warns(inp.InputWarning, match="single task.*Is --task the right column"):
        training_dataset(read_tidy(readings, "culture", "hour", "density", None, None, None, Choices()))

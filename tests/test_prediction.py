"""A fitted model in use: the default one, and a network from a committed folder."""

import jax
import numpy as np
import pandas as pd
import pytest
from scipy import integrate

import informed_np as inp
from informed_np.curves.prediction import batches, posterior

HOURS = np.array([20.0, 3.0, 12.5, 8.0])
TABLES = inp.example_tables()
TODAY, KNOWN = TABLES["today"], {"temperature": 30, "medium": "lactose", "sugar": 3}

pytestmark = pytest.mark.filterwarnings("error::informed_np.InputWarning")


@pytest.fixture(scope="module", params=["default_model", "growth_model"])
def model(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def prediction(model):
    return model.predict(HOURS, TODAY, KNOWN)


def test_the_density_integrates_to_the_moments_and_quantiles(prediction):
    y = np.linspace(prediction.quantile(1e-5) / 2, prediction.quantile(1 - 1e-5) * 2, 1500)
    density = np.exp([prediction.log_prob(row) for row in y])
    cdf = integrate.cumulative_trapezoid(density, y, axis=0, initial=0)
    np.testing.assert_allclose(cdf[-1], 1, atol=1e-3)
    np.testing.assert_allclose(np.trapezoid(y * density, y, axis=0), prediction.mean, rtol=2e-3)
    variance = np.trapezoid((y - prediction.mean) ** 2 * density, y, axis=0)
    np.testing.assert_allclose(np.sqrt(variance), prediction.std, rtol=0.02)
    for level in (0.05, 0.5, 0.95):
        expected = [np.interp(level, *pair) for pair in zip(cdf.T, y.T, strict=True)]
        np.testing.assert_allclose(prediction.quantile(level), expected, rtol=3e-3)


def test_sampled_curves_follow_the_marginals_and_hang_together(prediction):
    curves = prediction.sample(2000, seed=1)
    np.testing.assert_allclose((curves < prediction.quantile(0.8)).mean(axis=0), 0.8, atol=0.035)
    assert np.corrcoef(curves[:, 2], curves[:, 3])[0, 1] > 0.3
    np.testing.assert_array_equal(curves, prediction.sample(2000, seed=1))


def test_the_table_has_the_promised_columns_in_the_order_asked(prediction):
    table = prediction.to_frame()
    assert list(table) == ["hour", "mean", "std", "q05", "q50", "q95", "trust"]
    np.testing.assert_array_equal(table[["hour", "mean"]], np.c_[HOURS, prediction.mean])


def test_many_tasks_together_equal_each_alone(model):
    test, facts = TABLES["test"], TABLES["facts"].set_index("culture")
    names = list(test.culture.unique()[:3])
    at = test[test.culture.isin(names)].groupby("culture").tail(4).sample(frac=1, random_state=0)[:-1]
    context = test[test.culture.isin(names[:2]) & (test.hour < 9)]
    together = model.predict(at, context, facts)
    assert together.to_frame().columns[0] == "culture"
    for name in names:
        rows = (at.culture == name).to_numpy()
        alone = model.predict(at.hour[rows], context[context.culture == name], facts.loc[name])
        np.testing.assert_allclose(together.mean[rows], alone.mean, rtol=1e-4)
        assert together.trust[name] == pytest.approx(alone.trust, abs=1e-4)


def test_marginals_that_are_too_many_to_keep_are_computed_again(model, monkeypatch):
    facts = TABLES["facts"][:5]
    monkeypatch.setattr(batches, "POINTS", 16)
    kept = model.predict(HOURS, knowledge=facts)
    one = sum(part.nbytes for part in jax.tree.leaves(kept._posterior._cached[0]))
    monkeypatch.setattr(posterior, "_CACHED_BYTES", 2 * one)
    dropped = model.predict(HOURS, knowledge=facts)
    assert (len(kept._posterior._cached), dropped._posterior._cached) == (5, [])
    pd.testing.assert_frame_equal(dropped.to_frame(), kept.to_frame())


def test_a_new_context_size_or_order_compiles_nothing_and_order_changes_nothing(model, prediction):
    compiled = batches.predict_batch._cache_size()
    np.testing.assert_array_equal(model.predict(HOURS, TODAY[::-1], KNOWN).mean, prediction.mean)
    assert model.predict(HOURS[:3], TODAY[:1]).trust is None
    assert batches.predict_batch._cache_size() == compiled


def test_knowledge_and_readings_each_narrow_the_prediction(model, prediction):
    nothing, informed = model.predict(HOURS), model.predict(HOURS, knowledge=KNOWN)
    assert nothing.std[3] > informed.std[3] > prediction.std[3]


def test_uncertainty_widens_outside_the_training_range(model):
    with pytest.warns(inp.InputWarning, match=r"3 target\(s\) lie outside the range of 'hour'.*0 to 24"):
        low, high = model.predict([24, 26, 40, 400], TODAY, KNOWN).quantile([0.05, 0.95])
    assert (np.diff(low) < 0).all()
    assert (np.diff(high) > 0).all()


def test_strange_knowledge_is_warned_of(model):
    with pytest.warns(inp.InputWarning, match="'temperature' is 1e\\+30, outside the range"):
        assert np.isfinite(model.predict(HOURS, knowledge={"temperature": 1e30}).std).all()
    with pytest.warns(inp.InputWarning, match="'milk' is a new category"):
        new = model.predict(HOURS, knowledge={"medium": "milk"})
    np.testing.assert_array_equal(new.mean, model.predict(HOURS).mean)


def test_readings_overrule_wrong_knowledge(model, prediction):
    with pytest.warns(inp.InputWarning, match="Trust in the knowledge is low"):
        wrong = model.predict(HOURS, TODAY, {"temperature": 23, "medium": "ACETATE"})
    assert wrong.trust < 0.05 < 0.9 < prediction.trust
    np.testing.assert_allclose(wrong.quantile(0.5), model.predict(HOURS, TODAY).quantile(0.5), rtol=0.05)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"knowledge": {"temprature": 3}}, "Did you mean 'temperature'"),
        ({"knowledge": {"temperature": "warm"}}, "'warm' is not a finite number"),
        ({"knowledge": {"temperature": np.inf}}, "infinite"),
        ({"at": [1.0, np.nan]}, "each target needs its x"),
        ({"at": np.ones((2, 2))}, r"shape \[targets, 1\]"),
        ({"at": []}, "no rows"),
        ({"context": pd.DataFrame(columns=["1", "0.05"])}, "Unknown column 'density'"),
        ({"context": TODAY.rename(columns={"density": "densty"})}, "Unknown column 'density'"),
        ({"context": TODAY.assign(density=-1)}, "is not positive"),
        ({"context": pd.DataFrame({"hour": np.ones(10_001), "density": 1})}, "the limit is 10,000"),
    ],
)
def test_a_bad_question_is_named(model, arguments, message):
    with pytest.raises(inp.InputError, match=message):
        model.predict(**arguments)


def test_suggest_asks_for_what_is_uncertain(model):
    advice = model.suggest([1, 4, 22], TODAY, {"temperature": 30, "medium": "lactose"}, count=2)
    readings, fields = (advice[advice.kind == kind] for kind in ("reading", "field"))
    assert readings.hour.iloc[0] == 22  # The early hours have been read, and the plateau depends on the sugar.
    assert readings.gain.iloc[0] > readings.gain.iloc[1]
    assert fields.field.tolist() == ["sugar", "shelf"]
    assert fields.gain.iloc[0] > 0.1 > fields.gain.iloc[1]


def test_the_mean_stays_inside_the_interval_far_from_the_training_range(model):
    with pytest.warns(inp.InputWarning, match="read q50"):
        far = model.predict([72, 1e6], TODAY, KNOWN)
    assert (far.mean < far.quantile(0.95)).all()


def test_fields_may_be_columns_of_the_context(model, prediction):
    np.testing.assert_array_equal(model.predict(HOURS, TODAY.assign(**KNOWN)).mean, prediction.mean)


def test_a_sentinel_can_be_named_when_predicting(model, prediction):
    context = pd.concat([TODAY, pd.DataFrame({"hour": [6], "density": [-999]})])
    np.testing.assert_array_equal(model.predict(HOURS, context, KNOWN, missing=-999).mean, prediction.mean)


def test_a_field_that_an_older_fit_left_out_is_warned_of(growth_model):
    with pytest.warns(inp.InputWarning, match="does not use 'shelf'"):
        assert growth_model.predict(HOURS, TODAY, {"shelf": 3}).trust is None


def test_a_useless_field_is_used_and_changes_little(default_model):
    low, high = (default_model.predict(HOURS, knowledge=KNOWN | {"shelf": shelf}) for shelf in (1, 4))
    assert (np.abs(low.mean - high.mean) < 0.25 * low.std).all()
    assert default_model.predict(HOURS, TODAY, {"shelf": 3}).trust > 0.5


def test_readings_that_are_unused_or_pooled_are_warned_of(model):
    two = pd.concat([TODAY.assign(culture="A"), TODAY.assign(culture="8")])
    with pytest.warns(inp.InputWarning, match="no readings of 'B'. Its readings of '8' are not used"):
        model.predict({"culture": ["A", "B"], "hour": [5, 5]}, two)
    with pytest.warns(inp.InputWarning, match="all its rows count as one task's"):
        model.predict(HOURS, two.rename(columns={"culture": "sample"}))


def test_a_reading_in_other_units_is_pointed_out(model):
    with pytest.warns(inp.InputWarning, match="Are the units the same"):
        model.predict(HOURS, TODAY.assign(density=10_000 * TODAY.density))

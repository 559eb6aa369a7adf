"""`expect` and `ask` on fitted models, held to brute-force weighting of the same model's samples."""

import functools
import itertools

import jax
import numpy as np
import pandas as pd
import pytest
from scipy import integrate, special

import informed_np as inp
from informed_np.cli.main import main
from informed_np.curves.quantities import grid

pytestmark = pytest.mark.usefixtures("optimised")
X, TABLES = np.linspace(0, 24, 128), inp.example_tables()
TODAY, KNOWN = TABLES["today"], {"temperature": 30, "medium": "lactose"}
SHOWN = [32, 64, 127]


def at_x(curves, x):
    return curves @ np.maximum(1 - np.abs(X - x) / X[1], 0)


def time_to(curves, level):
    after = (curves >= level).argmax(axis=1)
    low, high = np.take_along_axis(curves, np.c_[after - 1, after], axis=1).T
    return np.where(curves.max(axis=1) >= level, X[after] - X[1] * (high - level) / (high - low + 1e-12), np.inf)


def between(values, low, high):
    return (low < values) & (values < high)


def never_falls(curves):
    return (np.diff(curves) > -1e-6).all(axis=1)


def has_one_peak(curves):
    rises = np.diff(curves) > 0
    return rises[:, 0] & (np.diff(rises).sum(axis=1) == 1)


def levels_off(curves):
    late = np.c_[at_x(curves, 19.2), curves[:, X > 19.2]]
    return np.abs(late - curves[:, -1:]).max(axis=1) < 0.05 * np.ptp(curves, axis=1)


EVENTS = {
    "value at 12 between 0.7 and 0.9": lambda y: between(at_x(y, 12), 0.7, 0.9),
    "final value about 1.5": lambda y: between(y[:, -1], 1.35, 1.65),
    "never exceeds 1": lambda y: y.max(axis=1) < 1,
    "trough after hour 12 above 1.2": lambda y: at_x(y, 12).clip(max=y[:, X > 12].min(axis=1)) > 1.2,
    "peaks before hour 20": lambda y: X[y.argmax(axis=1)] < 20,
    "time to 1 between 8 and 10": lambda y: between(time_to(y, 1), 8, 10),
    "reaches 0.4 before hour 4.8": lambda y: time_to(y, 0.4) < 4.8,
    "time above 1 above 15": lambda y: (y > 1).mean(axis=1) * (24 + X[1]) - X[1] / 2 > 15,
    "area between 14 and 17": lambda y: between(np.trapezoid(y, X), 14, 17),
    "mean below 0.7": lambda y: np.trapezoid(y, X) < 0.7 * 24,
    "gains at least 0.5 from hour 8 to 16": lambda y: at_x(y, 16) - at_x(y, 8) > 0.5,
    "steepest slope above 0.18": lambda y: np.abs(np.diff(y)).max(axis=1) / X[1] > 0.18,
    "never falls": never_falls,
    "has one peak before hour 19": lambda y: has_one_peak(y[:, X < 19.1]),
    "levels off between 1.2 and 1.4": lambda y: levels_off(y) & between(y[:, -1], 1.2, 1.4),
    "slows down from hour 8 to 14": lambda y: (np.diff(y[:, between(X, 7.9, 14.2)], 2) < 1e-6).all(axis=1),
    "is concave from hour 10 to 14": lambda y: (np.diff(y[:, between(X, 9.9, 14.2)], 2) < 1e-6).all(axis=1),
    "time of steepest rise before hour 6": lambda y: X[np.diff(y).argmax(axis=1)] + X[1] / 2 < 6,
    "speeds up before hour 4": lambda y: (np.diff(y[:, X < 4.2], 2) > -1e-6).all(axis=1),
}
THREE = ["never falls", "levels off between 1.2 and 1.4", "time to 1 between 8 and 10"]


@pytest.fixture(scope="module")
def predict(default_model):
    return functools.partial(default_model.predict, X, TODAY, KNOWN)


@pytest.fixture(scope="module")
def samples(default_model, predict):
    """Curves of the prior and of the posterior, and the latter's readings."""
    prior, posterior = default_model.predict(X, None, KNOWN), predict()
    return prior.sample(40_000, noise=False), posterior.sample(40_000, noise=False), posterior.sample(40_000)[:, SHOWN]


def brute_force(samples, texts):
    """Each posterior sample's weight, and each statement's trust."""
    prior, posterior = (np.array([EVENTS[text](curves) for text in texts]) for curves in samples[:2])
    assert posterior.all(axis=0).sum() > 300, "Too rare for brute force."
    subsets = np.array(list(itertools.product([False, True], repeat=len(texts))))
    terms = np.array([
        np.where(right, 0.95, 0.05).prod() * posterior[right].all(axis=0) / prior[right].all(axis=0).mean()
        for right in subsets
    ])  # fmt: skip
    return terms.sum(axis=0) / terms.sum(), terms.sum(axis=1) @ subsets / terms.sum()


@pytest.mark.parametrize("texts", [*([text] for text in EVENTS), THREE], ids=" & ".join)
def test_a_prediction_is_the_weighted_samples(predict, samples, texts):
    prediction, (weights, trust), readings = predict(expect=texts), brute_force(samples, texts), samples[2]
    # In standard errors, if each side were worth its effective samples: 400 is what the draws are held to.
    error = np.sqrt((weights**2).sum() + 1 / 400)
    mean = weights @ readings
    assert (np.abs(prediction.mean[SHOWN] - mean) < 3 * error * np.sqrt(weights @ (readings - mean) ** 2)).all()
    for level, quantile in zip((0.1, 0.5, 0.9), prediction.quantile([0.1, 0.5, 0.9]), strict=True):
        assert np.abs(weights @ (readings < quantile[SHOWN]) - level).max() < 3 * error * (level * (1 - level)) ** 0.5
    np.testing.assert_allclose(special.logit(prediction.expectations.trust), special.logit(trust), atol=0.5)
    curves = prediction.sample(2048, noise=False)
    for text, own in zip(texts, prediction.expectations.trust, strict=True):
        assert EVENTS[text](curves).mean() > own - 0.03


def test_a_shape_holds_at_targets_that_are_not_on_the_grid(default_model):
    prediction = default_model.predict(np.linspace(3, 24, 400), TODAY, KNOWN, expect="never falls")
    assert never_falls(prediction.sample(500, noise=False)).mean() > prediction.expectations.trust[0] - 0.03


def tail(model, context, levels):
    """The chance that the final value is above each level, from the mixture's components."""
    (piece,) = model.predict([24.0], context, KNOWN)._posterior.pieces()
    weights, means, variances, _ = (np.asarray(part, float) for part in jax.tree.leaves(piece.marginals))
    distances = (means[0, 0] - model._fitted.columns.units.link(np.c_[levels])) / np.sqrt(variances[0, 0])
    return special.ndtr(distances) @ np.exp(weights[0])


def test_a_statement_of_one_in_a_million_has_its_closed_form(default_model):
    levels = np.geomspace(3, 300, 400)
    level, median = np.interp(-np.log([1e-6, 0.5e-6]), -np.log(tail(default_model, None, levels)), levels).round(2)
    with pytest.warns(inp.InputWarning, match="rests on the model's tails"):
        cold = default_model.predict(X, None, KNOWN, expect=f"final value above {level}")
    assert cold._curves.drawn.log_priors[0, 1] == pytest.approx(np.log(1e-6), abs=0.8)
    assert cold.ask(f"final value above {median}").probability[0] == pytest.approx(0.95 / 2, abs=0.12)
    with pytest.warns(inp.InputWarning):
        trust = default_model.predict(X, TODAY, KNOWN, expect=f"final value above {level}").expectations.trust[0]
    assert special.logit(trust) == pytest.approx(np.log(19 * tail(default_model, TODAY, [level])[0] / 1e-6), abs=1.2)


def test_readings_outvote_a_wrong_statement_however_often_it_is_repeated(default_model):
    whole, texts = TABLES["test"][TABLES["test"].culture == "C0201"][["hour", "density"]], ["ends above 2.5"]
    odds = 19 * tail(default_model, whole, [2.5])[0] / tail(default_model, None, [2.5])[0]
    with pytest.warns(inp.InputWarning, match="The readings contradict 'ends "):
        doubted = default_model.predict(X, whole, KNOWN, expect=[*texts, "ends over 2.5", "ends above 2.501"])
    # A second voice adds its own odds of 20, and not the rarity of the claim a second time.
    assert len(doubted.expectations) == 2 and (doubted.expectations.trust < max(100 * odds, 1e-9)).all() and odds < 1e-4
    np.testing.assert_allclose(doubted.quantile(0.5), default_model.predict(X, whole, KNOWN).quantile(0.5), rtol=0.01)


def test_a_slip_stays_outweighed_under_statements(default_model, predict):
    spoilt = pd.concat([TODAY, pd.DataFrame({"hour": [5], "density": [40.0]})])
    with pytest.warns(inp.InputWarning, match="slip"):
        prediction = default_model.predict(X, spoilt, KNOWN, expect="ends above 1.4")
    np.testing.assert_allclose(prediction.mean, predict(expect="ends above 1.4").mean, rtol=0.03)


def test_answers_are_those_of_the_samples(predict, samples):
    curves, levels = samples[1], [0.05, 0.5, 0.95]
    answers = predict().ask("time to 1", "area from 0 to 24", "peak above 1.5", "does it ever fall?")
    assert list(answers) == ["question", "mean", "q05", "q50", "q95", "probability", "read_as", "answer"]
    values = time_to(curves, 1), np.trapezoid(curves, X), curves.max(axis=1)
    expected = np.quantile(values, levels, axis=1, method="inverted_cdf").T
    assert np.isinf(expected[0, 2])
    np.testing.assert_allclose(answers[["q05", "q50", "q95"]][:3], expected, rtol=0.02)
    chances = np.isfinite(values[0]).mean(), np.nan, (values[2] > 1.5).mean(), 1 - never_falls(curves).mean()
    np.testing.assert_allclose(answers.probability, chances, atol=0.02)
    assert answers["mean"][0] == pytest.approx(values[0][np.isfinite(values[0])].mean(), rel=0.01)


def test_twice_the_grid_moves_no_answer(predict, monkeypatch):
    questions = (
        "peak",
        "time to 0.6",
        "time above 0.6",
        "area",
        "steepest slope",
        "time of steepest slope",
        "slope at 8",
    )
    coarse = predict().ask(*questions)
    monkeypatch.setattr(grid, "LEAST_POINTS", 2 * grid.LEAST_POINTS)
    moves = (predict().ask(*questions)[["mean", "q05", "q50", "q95"]] - coarse[["mean", "q05", "q50", "q95"]]).abs()
    assert 0 < (moves.max(axis=1) / (coarse.q95 - coarse.q05)).max() < 0.02


def test_the_density_the_distribution_and_the_samples_agree_under_statements(default_model):
    y = np.linspace(0.3, 3, 128)
    prediction = default_model.predict(np.full(128, 24.0), TODAY, KNOWN, expect=THREE)
    chances = prediction.cdf(y)
    np.testing.assert_allclose(
        integrate.cumulative_trapezoid(np.exp(prediction.log_prob(y)), y, initial=0), chances, atol=0.01
    )
    np.testing.assert_allclose((prediction.sample(4000) < y).mean(axis=0), chances, atol=0.03)
    assert prediction.ask("final value between 1.2 and 1.4").probability[0] >= prediction.expectations.trust[1] - 0.02


def test_statements_that_contradict_each_other_share_their_trust(default_model):
    with pytest.warns(inp.InputWarning, match="'peak above 1.2' and 'peak below 1.2' contradict each other"):
        prediction = default_model.predict(X, None, KNOWN, expect=["peak above 1.2", "peak below 1.2"])
    np.testing.assert_allclose(prediction.expectations.trust, 0.95 / (0.95 + 0.95 + 0.05), atol=1e-3)


def test_an_impossible_statement_is_named_and_changes_nothing(predict):
    with pytest.warns(inp.InputWarning, match="No curve .* 'ends below -1'"):
        prediction = predict(expect="ends below -1")
    assert prediction.expectations.trust[0] == 0
    np.testing.assert_allclose(prediction.mean, predict().mean, rtol=1e-3)


def test_without_readings_trust_is_the_hedge(default_model):
    table = default_model.predict(X, None, KNOWN, expect="probably never falls, and maybe ends above 1").expectations
    assert table.statement.tolist() == ["probably never falls", "maybe ends above 1"]
    np.testing.assert_allclose(table.trust, [0.75, 0.5], atol=1e-3)


def test_each_task_has_its_own_statements_and_the_answer_that_it_would_have_alone(default_model, predict):
    context = pd.concat([TODAY.assign(culture=name) for name in "abc"])
    said = pd.DataFrame({"culture": ["c", "a"], "statement": ["ends above 1.5", "never falls"]})
    many = default_model.predict(X, context, KNOWN, expect=said)
    assert many.expectations[["culture", "statement"]].to_numpy().tolist() == [
        ["a", "never falls"],
        ["c", "ends above 1.5"],
    ]
    alone = [predict(expect=text).mean for text in ("never falls", (), "ends above 1.5")]
    np.testing.assert_allclose(many.mean.reshape(3, -1), alone, rtol=0.02)
    answers = many.ask("final value")
    assert answers.culture.tolist() == list("abc") and answers.q50[2] > 1.5 > answers.q50[1]
    twins = default_model.predict([24.0], context, KNOWN, expect="never falls").sample(500, noise=False)
    assert abs(np.corrcoef(twins.T)[0, 1]) < 0.15
    with pytest.raises(inp.InputError, match="culture"):
        default_model.predict(X, context, KNOWN, expect=said.rename(columns={"culture": "flask"}))
    with pytest.raises(inp.InputError, match="No task"):
        default_model.predict(X, context, KNOWN, expect={"d": "never falls"})


def test_the_curve_spans_training_wherever_it_is_asked_for_and_further_if_need_be(default_model):
    assert default_model.predict([6.0], TODAY).ask("final value").read_as[0] == "density at hour 24"
    assert default_model.predict([30.0], TODAY).ask("final value").read_as[0] == "density at hour 30"
    with pytest.warns(inp.InputWarning, match="reaches outside the range"):
        short, long = default_model.predict([6.0], TODAY).ask("area", "area from 0 to 28").q50
    assert 1.1 < long / short < 1.4


def test_a_what_if_keeps_what_the_statements_told_of_the_individual(predict):
    told, plain = (predict(expect=text).what_if({"temperature": 33}) for text in ("ends above 1.6", ()))
    assert told.ask("final value").q50[0] > 1.25 * plain.ask("final value").q50[0]
    assert plain.ask("value at 24").q50[0] == pytest.approx(plain.quantile(0.5)[-1], rel=0.02)


@pytest.mark.slow
def test_advice_follows_the_question_and_leaves_the_past_alone(default_model):
    suggest = functools.partial(default_model.suggest, context=TODAY, knowledge=KNOWN, count=1)
    early, late = (suggest(question=text) for text in ("time to 0.5", "final value"))
    assert TODAY.hour.max() < early.hour[0] < 9 and late.hour[0] > 15
    assert late.field[1] == "sugar" and late.gain[1] > 0.3
    assert suggest(question="initial value").hour[0] > TODAY.hour.max()
    assert suggest(at=[0, 2, 12], question="initial value").hour[0] == 0
    assert (
        suggest(
            question="final value",
            knowledge=KNOWN | {"sugar": 3, "shelf": 1},
            expect="ends between 1.2 and 1.25",
        ).gain[0]
        < late.gain[0] / 3
    )


def test_too_much_is_refused_before_any_work(predict):
    with pytest.raises(inp.InputError, match="Too many statements"):
        predict(expect=[f"peak above {level}" for level in range(9)])
    for call in (lambda: predict(expect=[3]), lambda: predict(draws=10), lambda: predict().ask()):
        with pytest.raises(inp.InputError):
            call()


@pytest.mark.slow
def test_a_network_of_format_1_takes_statements_too(growth_model):
    predict = functools.partial(growth_model.predict, X, TODAY, KNOWN)
    curves = predict().sample(2000, noise=False)
    expected = np.quantile(np.trapezoid(curves, X), [0.05, 0.5, 0.95])
    np.testing.assert_allclose(predict().ask("area")[["q05", "q50", "q95"]].iloc[0], expected, rtol=0.05)
    told = predict(expect="ends between 1.2 and 1.3")
    assert between(told.sample(500, noise=False)[:, -1], 1.2, 1.3).mean() > told.expectations.trust[0] - 0.03 > 0.8


@pytest.mark.slow
def test_answers_about_doses_follow_the_doses():
    tables = inp.example_doses()
    model = inp.fit(tables["study"], task="ID", x="TIME", y="DV")
    at = np.linspace(0, 72, 721)
    prediction = model.predict(at, tables["patient"], events=tables["plan"])
    curves, late = prediction.sample(2000, noise=False), at >= 60
    questions = "peak after 60", "trough from 49 to 61", "area from 60 to 72"
    values = (
        curves[:, late].max(axis=1),
        curves[:, between(at, 49, 61)].min(axis=1),
        np.trapezoid(curves[:, late], dx=0.1),
    )
    np.testing.assert_allclose(prediction.ask(*questions).q50, np.median(values, axis=1), rtol=0.03)
    told = model.predict(at, tables["patient"], events=tables["plan"], expect="area from 60 to 72 above 400")
    actual, lower = (each.ask(questions[2]).q50[0] for each in (told, told.what_if(events=tables["lower_plan"])))
    assert actual > 400 and 0.7 < lower / actual < 0.85


@pytest.mark.slow
def test_the_commands_say_how_they_read_and_a_model_keeps_its_statements(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name in ("readings", "today", "test"):
        TABLES[name].to_csv(f"{name}.csv", index=False)
    fit = ["fit", "readings.csv", "--task=culture", "--x=hour", "--y=density", "--expect"]
    assert main([*fit, "never wobbles"]) == 2 and "doesn't know 'wobbles'" in capsys.readouterr().err
    assert main([*fit, "never falls"]) == 0 and "Every prediction expects 'never falls'" in capsys.readouterr().out
    assert main(["predict", "model", "--context=today.csv", "--expect", "ends above $1$", "--plot=p.png"]) == 2
    assert main(["predict", "model", "--context=today.csv", "--expect", "ends above 1", "--plot=p.png"]) == 0
    said = capsys.readouterr().err
    assert "Read 'never falls' as: density never falls from hour 0 to 24. Trust 0.9" in said
    assert "Read 'ends above 1' as: density at hour 24 is above 1. Trust" in said
    assert main(["ask", "model", "does it ever fall?", "time to 1", "--context=today.csv", "--out=a.csv"]) == 0
    assert pd.read_csv("a.csv").probability[0] < 0.1
    figure = inp.load("model").predict(context=TODAY).plot("p.png", question="time to 1")
    labels = [text.get_text() for text in figure.axes[0].get_legend().get_texts()]
    assert [label.split(":")[0] for label in labels] == ["time to 1", "never falls"]


@pytest.mark.slow
def test_evaluate_scores_answers_on_new_tasks(default_model):
    questions = ["area", "peak above 1.3"]
    result = default_model.evaluate(TABLES["test"], TABLES["facts"], given="first", question=questions)
    scores = result.questions.set_index("metric").value
    assert scores["crps"] < scores["crps_blind"] / 2 and scores["brier"] < scores["brier_blind"] / 2
    assert 0.75 < scores["coverage90"] < 1 and "'area' (area under density from hour 0 to 24)" in result.verdict

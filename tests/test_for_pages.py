"""What the API gives a program that shows it to someone: causes, columns, a plot as a table, and answers in words."""

import threading
import warnings

import numpy as np
import pandas as pd
import pytest

import informed_np as inp
from informed_np.core.errors import no_warnings, warn
from informed_np.curves.prediction.marks import _answer
from informed_np.curves.statements.condition import Condition, Statement
from informed_np.curves.statements.frame import Frame
from informed_np.curves.statements.wording import answer_in_words
from informed_np.tables.csv_output import to_csv

TODAY = {"hour": [1, 3, 4], "density": [0.06, 0.18, 0.28]}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"context": {"hour": [1], "density": ["tall"]}}, ("context", None)),
        ({"at": {"hour": ["soon"]}}, ("at", None)),
        ({"knowledge": {"sugar": 2, "temperature": "warm"}}, ("knowledge", "temperature")),
        ({"events": {"hour": [1], "amount": [1]}}, ("events", None)),
        ({"expect": ["never falls", "wobbles"]}, ("expect", "wobbles")),
        ({"draws": 1}, (None, None)),
    ],
)
def test_an_error_names_its_cause(default_model, arguments, cause):
    with pytest.raises(inp.InputError) as raised:
        default_model.predict(**arguments)
    assert (raised.value.argument, raised.value.item) == cause


def test_a_warning_names_its_cause(default_model):
    with pytest.warns(inp.InputWarning) as caught:
        default_model.predict([12, 30], TODAY, {"temperature": 45})
    assert {(each.message.argument, each.message.item) for each in caught} >= {
        ("at", None),
        ("knowledge", "temperature"),
    }
    assert {each.filename for each in caught} == {__file__}


def test_one_thread_holds_back_only_its_own_warnings():
    with warnings.catch_warnings(record=True, action="always") as shown, no_warnings() as held:
        other = threading.Thread(target=warn, args=["theirs"])
        other.start()
        other.join()
        warn("ours")
    assert ([str(each.message) for each in shown], list(map(str, held))) == (["theirs"], ["ours"])


def test_tables_and_their_model_list_the_same_columns(default_model):
    example = inp.example_tables()
    read = inp.read(example["readings"], knowledge=example["facts"]).columns
    pd.testing.assert_frame_equal(read, default_model.columns)
    named = read.set_index("name")
    assert named.role.tolist() == ["task", "x", "y", "field", "field", "field", "field"]
    assert named.loc["density", ["low", "high"]].tolist() == example["readings"].density.agg(["min", "max"]).tolist()
    assert named.levels["medium"] == ("acetate", "glucose", "lactose")


def test_a_model_reads_new_readings_in_its_own_columns(default_model):
    read = default_model.read({"Hour": [0, 3], "A1": [0.1, "<0.2"], "A2": [0.1, 0.3]})
    assert read.readings.to_dict("list") == {
        "culture": ["A1", "A1", "A2", "A2"],
        "hour": [0, 3, 0, 3],
        "density": [0.1, 0.2, 0.1, 0.3],
        "density_censored": [0, -1, 0, 0],
    }
    assert "a column for each task" in read.info()


def test_the_plot_table_has_the_numbers_of_the_other_methods(default_model):
    prediction = default_model.predict([24, 6, 12], TODAY)
    layers = dict(list(prediction.plot_table(samples=2, question="time to 1").groupby("layer")))
    frame, answer = prediction.to_frame().sort_values("hour"), prediction.ask("time to 1").iloc[0]
    for name in ("q05", "q50", "q95"):
        np.testing.assert_array_equal(layers[name][["x", "y"]], frame[["hour", name]])
    np.testing.assert_array_equal(layers["sample"].y, prediction.sample(2, noise=False)[:, [1, 2, 0]].ravel())
    np.testing.assert_array_equal(layers["reading"][["x", "y"]], pd.DataFrame(TODAY))
    assert layers["answer_median"][["text", "x", "y"]].to_numpy().tolist() == [["time to 1", answer.q50, 1]]


def test_a_level_that_the_readings_start_beyond_gets_a_warning(default_model):
    with pytest.warns(inp.InputWarning, match="start above 0.001.*say 'exceeds 0.001'"):
        default_model.predict(context=TODAY).ask("time to 0.001")
    # The rows are in no order, and each task has its own first reading.
    two = {"culture": ["a", "b", "a", "b"], "hour": [4, 4, 0, 0], "density": [0.08, 0.2, 0.025, 0.07]}
    with pytest.warns(inp.InputWarning, match="start above 0.03"):
        default_model.predict(context=two).ask("time to 0.03")


def test_statements_may_be_interpreted_singly_or_in_lists(default_model):
    texts = ["never falls", "ends above 1"]
    assert default_model.interpret(texts).read_as.tolist() == default_model.interpret(*texts).read_as.tolist()
    assert len(default_model.interpret(texts, "starts below 0.2")) == 3


def test_a_legend_keeps_the_digits_of_a_narrow_interval(default_model):
    frame = Frame.of_model(default_model._fitted)
    question = Statement("final value", (Condition("value", 0, 24, 24),), 0.95)
    numbers = np.array([1.0268, 1.02271, 1.02683, 1.03044, np.nan])
    assert _answer(question, numbers, frame, 24.0).label == "final value: 1.0268 (1.0227 to 1.0304)"


def test_a_prediction_suggests_what_its_model_does(default_model):
    own = default_model.predict(context=TODAY).next_readings("time to 1")
    whole = default_model.predict(context=TODAY, at=range(25)).next_readings("time to 1")
    known = {"temperature": 30, "medium": "lactose", "sugar": 3, "shelf": 2}
    assert own.kind.tolist() == ["reading"] * 3 and own.equals(whole) and (own.hour > 4).all()
    advice = default_model.suggest(context=TODAY, knowledge=known, question="time to 1")
    assert default_model.predict(context=TODAY, knowledge=known).next_readings("time to 1").equals(advice)


def test_a_box_is_one_statement_that_the_curve_passes_through_it(default_model):
    (read_as,) = default_model.interpret("between 1.2 and 1.4 at some point from x 10 to 12").read_as
    assert read_as == "density is between 1.2 and 1.4 at some point from hour 10 to 12"
    prediction = default_model.predict(np.linspace(10, 12, 41), TODAY)
    curves, box = prediction.sample(4000, noise=False), "between 1.2 and 1.4 at some point from x 10 to 12"
    share = ((curves.max(axis=1) > 1.2) & (curves.min(axis=1) < 1.4)).mean()
    assert prediction.ask(box).probability[0] == pytest.approx(share, abs=0.03)


@pytest.mark.parametrize(
    ("measure", "low", "statistics", "words"),
    [
        (
            "peak",
            -np.inf,
            (0, 1.2341, 1.2678, 1.3149, np.nan),
            "Probably about 1.268. The 90% interval is 1.234 to 1.315.",
        ),
        ("peak", 1.5, (0, 1, 2, 3, 0.996), "The chance is over 99%."),
        ("crossing", -np.inf, (0, 7.81, 8.86, 11.64, 1), "Probably about hour 8.9. The 90% interval is 7.8 to 11.6."),
        (
            "crossing",
            -np.inf,
            (0, 17.81, 20.12, np.inf, 0.8),
            "Probably about hour 20.1, and hardly before 17.8. The chance of getting there by hour 24 is 80%.",
        ),
        (
            "crossing",
            -np.inf,
            (np.inf, np.inf, np.inf, np.inf, 0),
            "Probably not within the range. The chance of getting there by hour 24 is under 1%.",
        ),
    ],
)
def test_an_answer_in_words(default_model, measure, low, statistics, words):
    question = Statement("", (Condition(measure, 0, 0.0, 24.0, low=low),), 0.95)
    assert answer_in_words(question, statistics, Frame.of_model(default_model._fitted)) == words


def test_a_function_hears_of_a_fit_in_place_of_the_terminal(capsys):
    heard = []
    inp.fit(inp.example_tables(12)["readings"], model="gaussian", progress=lambda *report: heard.append(report))
    assert ("Scoring on held-out tasks", 0, 0) in heard
    assert capsys.readouterr().err == ""


def test_any_plain_number_is_written_as_one():
    cells = ["-1e-3", "-.5", "+2", "-0,5", "-1+1", "=1"]
    assert to_csv(pd.DataFrame({"y": cells})).split()[1:] == ["-1e-3", "-.5", "+2", '"-0,5"', "'-1+1", "'=1"]


def test_a_signed_cell_with_a_unit_is_read_back_as_it_was_written(tmp_path):
    (path := tmp_path / "a.csv").write_text(to_csv(pd.DataFrame({"t": ["-30 min", "+30 min"], "y": ["-2°C", "1°C"]})))
    assert inp.read(path, x="t", y="y").readings[["t", "y"]].to_numpy().tolist() == [[-30, -2], [30, 1]]

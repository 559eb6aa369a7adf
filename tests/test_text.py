"""Sentences as knowledge, from `fit` to `predict`, read by a tiny encoder of random weights."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from runs import small_fits

import informed_np as inp
from conftest import ENCODERS, FIXTURES
from informed_np.cli.main import main
from informed_np.tables.fields import FieldReader
from informed_np.tables.files.sources import read_table
from informed_np.tables.parsing.cells import Spelling

pytestmark = pytest.mark.filterwarnings("error::informed_np.InputWarning")
X = [0.0, 1.0]


def tables(tasks=240, seed=0):
    """Lines whose two ends a sentence gives in either order. A word, a category and a number each add a bump."""
    rng, x = np.random.default_rng(seed), np.linspace(0, 1, 6)
    first, last, dose = rng.uniform(-9, 9, (3, tasks)).round(1)
    sunny, site = rng.random((2, tasks)) < 0.5
    bump = 4 * sunny + 3 * site + dose / 3
    y = np.outer(first, 1 - x) + np.outer(last, x) + np.outer(bump, 4 * x * (1 - x)) + rng.normal(0, 0.3, (tasks, 6))
    notes = [
        ", ".join(rng.permutation([f"{a}° at dawn", f"{b} in the evening"])) + (". Mild." if sun else ". Cold.")
        for a, b, sun in zip(first, last, sunny, strict=True)
    ]
    facts = pd.DataFrame({"id": range(tasks), "site": np.where(site, "hill", "lake"), "note": notes, "dose": dose})
    readings = pd.DataFrame({"id": np.arange(tasks).repeat(6), "x": np.tile(x, tasks), "y": y.ravel()})
    return readings, facts.assign(note=facts.note.mask(facts.index % 20 == 0, ""))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    readings, facts = tables()
    folder = tmp_path_factory.mktemp("text")
    encoder = shutil.copytree(ENCODERS / "bert", folder / "encoder")
    inp.fit(readings, task="id", x="x", y="y", knowledge=facts, tower=encoder).save(folder / "model")
    return folder


@pytest.fixture(scope="module")
def model(folder):
    return inp.load(folder / "model")


def mean(model, note, at=X, **others):
    return model.predict(at, knowledge={"note": note} | others).mean


@pytest.mark.slow
def test_the_words_say_which_number_is_which(model):
    np.testing.assert_allclose(mean(model, "-5° at dawn, 6 in the evening. Cold."), [-5, 6], atol=1)
    np.testing.assert_allclose(mean(model, "-5 in the evening, 6° at dawn. Cold."), [6, -5], atol=1)


@pytest.mark.slow
@small_fits(members=1)
def test_a_network_reads_the_words_too():
    readings, facts = tables()
    network = inp.fit(
        readings, task="id", x="x", y="y", knowledge=facts, tower=ENCODERS / "bert", model="cnp", steps=900
    )
    np.testing.assert_allclose(mean(network, "-5° at dawn, 6 in the evening. Cold."), [-5, 6], atol=1.5)
    np.testing.assert_allclose(mean(network, "-5 in the evening, 6° at dawn. Cold."), [6, -5], atol=1.5)


@pytest.mark.slow
def test_words_numbers_and_categories_add_up(model):
    def middle(word, **others):
        return mean(model, f"1° at dawn, 1 in the evening. {word}.", [0.4, 0.6], **others).mean()

    assert middle("Cold", site="lake", dose=0) == pytest.approx(1, abs=1)
    assert middle("Mild", site="hill", dose=6) == pytest.approx(1 + 0.96 * 9, abs=1.5)
    assert middle("Mild") - middle("Cold") == pytest.approx(0.96 * 4, abs=1.5)


@pytest.mark.slow
@pytest.mark.parametrize("spelt", ["−5", "minus 5", "5 below zero", "minus five"])
def test_spelling_changes_nothing(model, spelt):
    np.testing.assert_array_equal(*(mean(model, f"{a} at dawn, 2 in the evening. Cold.") for a in (spelt, -5)))


@pytest.mark.slow
def test_a_range_and_a_time_are_read(model):
    assert 2 < mean(model, "3-5 degrees at dawn, 4 in the evening")[0] < 6
    assert mean(model, "-7 at 2am, -7 in the evening")[0] < -4


@pytest.mark.slow
def test_a_sentence_may_leave_numbers_out_and_is_warned_of(model):
    with pytest.warns(inp.InputWarning, match="had 2 number"):
        half, none = (model.predict(X, knowledge={"note": note}) for note in ("6° at dawn. Cold.", "Cold."))
    assert half.mean[0] == pytest.approx(6, abs=1.5)
    assert half.std[0] < 4 < none.std.min()  # Each end has a spread of 5.2.


@pytest.mark.slow
def test_a_number_in_a_foreign_unit_is_passed_over(model):
    with pytest.warns(inp.InputWarning, match="no numbers in 'percent'"):
        np.testing.assert_allclose(mean(model, "-5° at dawn, 6 in the evening, 90% humid. Cold."), [-5, 6], atol=1.5)


@pytest.mark.slow
@pytest.mark.parametrize("empty", ["", "  ", None, np.nan, "NA"])
def test_an_empty_text_is_missing_knowledge(model, empty):
    prediction = model.predict(X, knowledge={"note": empty})
    np.testing.assert_array_equal(prediction.std, model.predict(X).std)
    assert prediction.trust is None


@pytest.mark.slow
def test_what_cannot_be_read_is_warned_of(model):
    start = "2 at dawn, 3 in the evening." + " Cold." * 162
    with pytest.warns(inp.InputWarning, match="cut") as said:
        np.testing.assert_array_equal(mean(model, f"{start} Then 9."), mean(model, start))
    assert "takes 1,000 characters" in str(said[0].message)
    with pytest.warns(inp.InputWarning, match="the first 4 numbers"):
        mean(model, "1, 2, 3, 4 and 5")
    with pytest.warns(inp.InputWarning, match="number 1200, outside the range"):
        assert np.isfinite(mean(model, "1,200 at dawn, 2 in the evening")).all()


@pytest.mark.slow
@small_fits(scored=30)
def test_evaluate_and_suggest_take_text(model):
    scores = model.evaluate(*tables(30, seed=1)).metrics.query("metric == 'nll' and n_context == 0")
    nll = scores.set_index(["model", "knowledge"]).value
    assert nll["conjugate", "given"] < nll["gaussian", "given"] + 0.5 < nll["gaussian", "none"]
    advice = model.suggest(X, knowledge={"site": "hill"}, count=1)
    assert advice.field.dropna().tolist() == ["note", "dose"]


@pytest.mark.slow
def test_the_folder_names_its_encoder_and_a_copy_can_stand_in(folder, model, capsys, tmp_path):
    (field,) = (f for f in json.loads((folder / "model/model.json").read_text())["columns"]["fields"] if "tower" in f)
    assert field["tower"] == vars(inp.load_tower(folder / "encoder").id)
    assert str(folder / "encoder") in model.info()
    command = ["predict", str(folder / "model"), "--know", "note=Late: 4, but early = 1"]
    moved = (folder / "encoder").rename(tmp_path / "moved")
    try:
        assert main(command) == 2
        assert f"{folder / 'encoder'} is not a folder. Give --tower" in capsys.readouterr().err
        assert main([*command, f"--tower={ENCODERS / 'roberta'}"]) == 2
        assert "other weights" in capsys.readouterr().err
        assert main([*command[:2], "--know", "dose=1"]) == main([*command, f"--tower={moved}"]) == 0
    finally:
        moved.rename(folder / "encoder")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["high dose fed", "low dose fasted"] * 20, False),
        ([f"Plot {n}" for n in range(40)], False),
        ([f"Sown on plot {n}" for n in range(40)], True),
        (["It rained from dawn until well after dark", "It was dry and the wind had dropped"] * 20, True),
        ([""] * 36 + [f"Sown on plot {n}" for n in range(4)], True),
    ],
)
def test_sentences_are_told_from_categories(cells, expected):
    table = read_table({"note": cells}, "the notes", ())
    assert (FieldReader.guess(table, "note", None, np.arange(40), 40, Spelling())[0].kind == "text") == expected


def test_an_encoder_that_cannot_be_fetched_gets_one_message(tmp_path, capsys):
    for name, table in zip(("readings", "facts"), tables(20), strict=True):
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    flags = ["--task=id", "--x=x", "--y=y", f"--knowledge={tmp_path / 'facts.csv'}", f"--out={tmp_path / 'model'}"]
    assert main(["fit", str(tmp_path / "readings.csv"), *flags, "--tower=lab/absent"]) == 2
    (message,) = capsys.readouterr().err.splitlines()
    assert "lab/absent" in message and "--tower=FOLDER" in message
    assert not (tmp_path / "model").exists()


@pytest.mark.slow
def test_a_model_without_text_uses_neither_the_network_nor_transformers(python):
    script = f"""
import sys
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and sys.exit("network"))
import informed_np as inp
import informed_np.experiments.sinusoid.main
tables = inp.example_tables(8)
inp.fit(tables["readings"], task="culture", x="hour", y="density", knowledge=tables["facts"], model="gaussian")
inp.load({str(FIXTURES / "format_1/conjugate")!r}).info()
print({{"transformers", "huggingface_hub", "pooch", "torch"}} & set(sys.modules))
"""
    assert python("-c", script).communicate()[0] == "set()\n"

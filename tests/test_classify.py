import io
import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import informed_np as inp
from conftest import ENCODERS
from informed_np.cli.main import main
from informed_np.images.class_table import read_descriptions
from informed_np.images.user_classes import read_classes

COLOURS = {"red": (220, 30, 30), "sea_green": (30, 200, 90), "=blue": (30, 30, 220)}
SIGLIP = ENCODERS / "siglip"
TABLE = "class,description\nred,a red bird\nSea Green,a green bird\n=blue,blue wings\ngrey,a grey square\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """One, two and three examples, an empty class, and an image of each colour to label."""
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    for count, (name, colour) in enumerate(COLOURS.items()):
        for path in [f"new/{count}.PNG", *(f"examples/{name}/{n}.jpg" for n in range(count + 1))]:
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(np.uint8(colour + rng.uniform(-20, 20, (20, 30, 3)))).save(path)
    (tmp_path / "examples" / "grey").mkdir()
    for path in ("examples/.DS_Store", "examples/red/.DS_Store", "new/Thumbs.db"):
        (tmp_path / path).write_bytes(b"\0")
    (tmp_path / "classes.csv").write_text(TABLE)
    return tmp_path


def command(flags):
    return main(f"classify {flags} --tower={SIGLIP}".split())


def texts(table, fields=None, names=False):
    return {each.name: each.texts for each in read_classes(None, table, fields, names)}


def test_the_command_labels_images_and_python_agrees(capsys):
    assert command("new --examples=examples --knowledge=classes.csv") == 0
    table = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert table.columns.tolist() == ["image", "label", "p_red", "p_sea_green", "p_=blue", "p_grey"]
    assert table.label.tolist() == ["red", "sea_green", "'=blue"]
    np.testing.assert_allclose(table.iloc[:, 2:].sum(axis=1), 1, atol=1e-5)

    examples = {name: f"examples/{name}" for name in reversed(COLOURS)}
    one = inp.classify("new/1.PNG", examples=examples, knowledge=pd.read_csv("classes.csv")[::-1], tower=SIGLIP)
    assert one.columns[2] == "p_grey"
    np.testing.assert_allclose(one[table.columns[2:]], table.iloc[1:2, 2:], atol=1e-4)


def test_words_alone_or_examples_alone_are_enough(folder):
    swapped = pd.read_csv("classes.csv").assign(description=lambda rows: rows.description[::-1].to_numpy())
    first, second = (
        inp.classify("new", knowledge=table, tower=SIGLIP).iloc[:, 2:] for table in ("classes.csv", swapped)
    )
    assert np.ptp(first.to_numpy(), axis=1).min() > 0.01
    np.testing.assert_allclose(first, second.iloc[:, ::-1], atol=1e-4)
    with pytest.warns(inp.InputWarning, match="no example and no description of 'grey'"):
        shown = inp.classify("new", examples="examples", tower=SIGLIP)
    assert (shown.label.tolist(), shown.p_grey.max()) == (list(COLOURS), 0)
    with pytest.raises(inp.InputError, match="leaves no choice"):
        inp.classify("new", examples={"red": "examples/red", "other": []}, tower=SIGLIP)


def test_a_table_becomes_words(folder):
    table = {"Name": ["oak", "pine", "oak"], "Bark": ["grey", "", "NA"], "ever_green": ["no", "Yes", ""]}
    table |= {"height": [30, 41.5, 2], "Description": ["lobed", "needles", "acorns"]}
    with pytest.warns(inp.InputWarning, match="as numbers .* 'height'"):
        assert texts(table) == {"oak": ["grey bark; lobed", "acorns"], "pine": ["ever green; needles"]}
    assert texts(table, ["bark"], names=True) == {"oak": ["a photo of oak, grey bark"], "pine": ["a photo of pine"]}
    (folder / "saved.csv").write_text("My classes\n\n" + TABLE.replace(",", ";").replace("class;", "CLASS;"), "utf-16")
    assert texts("saved.csv") == texts("classes.csv")


@pytest.mark.parametrize(
    ("column", "cells", "expected"),
    [
        ("what it looks like", ["a leaf with lobes", "grey"], ["a leaf with lobes", "grey what it looks like"]),
        ("Descriptions", ["lobed", "needles"], ["lobed", "needles"]),
        ("evergreen", ["no", "mostly"], [None, "mostly evergreen"]),
        ("evergreen", ["1.0", "0.0"], ["evergreen", None]),
        ("id", [0, 1], [None, None]),
        ("image", ["1.JPG", "https://example.org/2"], [None, None]),
    ],
)
@pytest.mark.filterwarnings("ignore:Not used")
def test_a_column_is_read_by_what_it_holds(column, cells, expected):
    found = read_descriptions({"class": ["1.1", "1.10"], column: cells}, None)
    assert [next(iter(found[name].texts), None) for name in ("1.1", "1.10")] == expected


def test_attributes_place_a_class_that_has_no_examples_and_no_words(folder):
    """Brightness is all that varies, and the two classes without examples swap places with their attributes."""
    for level in (20, 70, 120, 170, 220, 45, 195):
        (path := folder / ("unseen" if level in (45, 195) else "greys") / str(level) / "0.png").parent.mkdir(
            parents=True
        )
        Image.new("RGB", (20, 20), (level, 255 - level, 128)).save(path)

    def chances(first, second):
        table = {
            "class": [20, 70, 120, 170, 220, "a", "b"],
            "id": range(7),
            "red": [20, 70, 120, 170, 220, first, second],
        }
        with pytest.warns(inp.InputWarning, match="Not used .*: 'id'. Numbers"):
            found = inp.classify(["unseen/45", "unseen/195"], examples="greys", knowledge=table, tower=SIGLIP)
        return found[["p_a", "p_b"]].to_numpy()

    assert chances(45, 195).argmax(axis=1).tolist() == [0, 1]
    np.testing.assert_allclose(chances(195, 45), chances(45, 195)[:, ::-1], atol=1e-4)


def test_numbers_and_ticks_become_attributes_once_three_classes_have_examples():
    table = {"class": list("abcda"), "size": [1, 2, 7, None, 3], "spots": ["x", "", "x", "", "x"]}
    table |= {"tail": ["yes", "no", "no", "", "yes"], "bark": ["grey"] * 5}
    found = read_descriptions(table, None, "abc")
    truth = [[1, 1, 2], [0, 0, 2], [1, 0, 7], [0, np.nan, np.nan]]
    np.testing.assert_array_equal([each.attributes for each in found.values()], truth)
    assert found["c"].texts == ["spots; grey bark"]
    with pytest.warns(inp.InputWarning, match="'size'. Numbers .* and 3 classes"):
        assert not len(read_descriptions(table, None, "ab")["a"].attributes)


@pytest.mark.filterwarnings("ignore::informed_np.InputWarning")
@pytest.mark.parametrize("column", [[""] * 5, [7] * 5, [1, 2, 3, 4, 5], [None, None, 2, 3.5, 9]])
def test_a_column_that_teaches_nothing_gives_a_blank_class_no_attribute(column):
    found = read_descriptions({"class": list("abcde"), "code": column}, None, "abc")
    assert not len(found["e"].attributes) and not found["e"].texts


def test_merged_spellings_and_a_data_sets_root_are_pointed_out(folder):
    with pytest.warns(inp.InputWarning, match="'OAK = oak'"):
        assert len(texts({"class": ["oak", "OAK", "pine"], "text": ["a", "b", "c"]})["oak"]) == 2
    for part in ("train", "test"):
        shutil.copytree("examples", folder / "set" / part)
    with pytest.warns(inp.InputWarning, match="one level down"):
        read_classes("set", None, None, False)


def test_a_misspelt_class_is_pointed_out():
    table = pd.read_csv("classes.csv").replace("grey", "gray")
    with pytest.warns(inp.InputWarning) as caught:
        read_classes("examples", table, None, False)
    assert "'grey' and 'gray' count as two classes" in str(caught[0].message)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("new", "At least two classes"),
        ("examples/grey --knowledge=classes.csv", "no images to label"),
        ("absent --knowledge=classes.csv", "no file or folder absent"),
        ("new --examples=classes.csv", "classes.csv is no folder"),
        ("new --examples=empty", "give --names"),
        ("new --knowledge=bare.csv", "Name that column class"),
        ("new --knowledge=classes.csv --fields=descripton", "Did you mean 'description'"),
        ("new broken.jpg --knowledge=classes.csv", "broken.jpg is damaged"),
        ("new --knowledge=classes.csv --out=classes.csv", "already an input"),
        ("new --knowledge=classes.csv --out=new/0.PNG", "the name of an image"),
    ],
)
def test_bad_input_gets_one_message_and_changes_nothing(folder, capsys, flags, message):
    (folder / "bare.csv").write_text(TABLE.partition("\n")[2])
    shutil.copy("classes.csv", "broken.jpg")
    for name in "ab":
        (folder / "empty" / name).mkdir(parents=True)
    before = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    assert command(flags + " --out=labels.csv" * ("--out" not in flags)) == 2
    assert message in capsys.readouterr().err
    assert {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()} == before

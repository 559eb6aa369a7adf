import dataclasses
import json
import shutil
import signal
import typing

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy
from make_formats import KINDS, predict

import informed_np as inp
from conftest import FIXTURES
from informed_np.curves.model_folder import FORMAT_VERSION
from informed_np.models.empirical.model import EmpiricalPrior

KILLED_SAVE = """
import os, sys, dataclasses, informed_np as inp
folder, calls = sys.argv[1], []
fitted = inp.load(folder)._fitted
fitted = dataclasses.replace(fitted, record=fitted.record | {"seed": 99}, arrays=fitted.arrays | {"fingerprints": [1]})

def die_at(event, arguments):
    if event == "os.rename" and str(arguments[1]).endswith("model.json"):
        os.kill(os.getpid(), 9)

sys.addaudithook(die_at)
inp.Model(fitted).save(folder)
"""


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(FIXTURES / "format_1/conjugate", tmp_path / "model")


@pytest.mark.parametrize(
    ("kind", "version"),
    [
        pytest.param(kind, version, marks=[pytest.mark.slow] * (kind != "conjugate"))
        for kind, first in KINDS.items()
        for version in range(first, FORMAT_VERSION + 1)
    ],
)
def test_every_format_still_opens_and_predicts_what_it_did(kind, version):
    expected = pd.read_csv(FIXTURES / f"format_{version}/{kind}.csv")
    table = predict(FIXTURES / f"format_{version}/{kind}", expected.get("hour", ()))
    drawn = expected.columns.str.startswith("drawn_")
    for names, tolerance in ((expected.columns[~drawn], 1e-3), (expected.columns[drawn], 0.05)):
        pd.testing.assert_frame_equal(table[names], expected[names], rtol=tolerance, atol=1e-4)


def stored_names(kind, path):
    for field, annotation in kind.__annotations__.items():
        inner, *_ = typing.get_args(annotation) or (annotation,)
        is_record = hasattr(inner, "_fields") or dataclasses.is_dataclass(inner)
        yield from stored_names(inner, f"{path}/{field}") if is_record else [f"{path}/{field}"]


def test_every_array_of_the_default_model_is_in_some_fixture():
    files = FIXTURES.glob(f"format_{FORMAT_VERSION}/*/arrays-*")
    held = {name for path in files for name in safetensors.numpy.load_file(path)}
    assert set(stored_names(EmpiricalPrior, "prior")) == {name for name in held if name.startswith("prior/")}


def test_saving_again_gives_the_same_bytes(growth_model, tmp_path):
    growth_model.save(tmp_path)
    assert "The knowledge helped" in inp.load(tmp_path).info()
    (arrays,) = tmp_path.glob("arrays-*")
    assert arrays.read_bytes() == (FIXTURES / "format_1/conjugate" / arrays.name).read_bytes()


def test_a_kill_during_a_save_leaves_the_old_model_whole(python, folder, growth_model):
    process = python("-c", KILLED_SAVE, folder)
    assert (process.communicate()[1], process.returncode) == ("", -signal.SIGKILL)
    assert len(list(folder.glob("arrays-*"))) == 2
    assert inp.load(folder).info() == growth_model.info()
    np.testing.assert_array_equal(inp.load(folder).predict([1, 9]).mean, growth_model.predict([1, 9]).mean)
    growth_model.save(folder)
    assert len(list(folder.glob("arrays-*"))) == 1


@pytest.mark.parametrize("pattern", ["model.json", "arrays-*"])
@pytest.mark.parametrize("kept", [0, 200, -20])
def test_a_truncated_folder_is_called_damaged(folder, pattern, kept):
    (path,) = folder.glob(pattern)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(inp.InputError, match=f"damaged: {path.name}"):
        inp.load(folder)


def test_a_newer_format_asks_for_an_upgrade(folder):
    (folder / "model.json").write_text(json.dumps({"format_version": FORMAT_VERSION + 1}))
    with pytest.raises(inp.InputError, match="Upgrade informed_np"):
        inp.load(folder)


def test_someone_elses_folder_is_neither_opened_nor_written(growth_model, tmp_path):
    (tmp_path / "thesis.tex").write_text("mine")
    with pytest.raises(inp.InputError, match="not a model folder"):
        inp.load(tmp_path)
    with pytest.raises(inp.InputError, match="new or empty folder"):
        growth_model.save(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.tex"]

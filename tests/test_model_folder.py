import json
import shutil
import signal

import numpy as np
import pandas as pd
import pytest
from conftest import FIXTURES

import informed_np as inp
from informed_np.api.folder import FORMAT_VERSION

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
    return shutil.copytree(FIXTURES / "model_format_1", tmp_path / "model")


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_every_format_still_opens_and_predicts_what_it_did(version):
    model, expected = (
        inp.load(FIXTURES / f"model_format_{version}"),
        pd.read_csv(FIXTURES / f"model_format_{version}.csv"),
    )
    context = {"hour": [1, 4], "density": [0.05, 0.19]}
    table = model.predict(expected.hour, context, {"temperature": 30, "medium": "lactose"}).to_frame()
    pd.testing.assert_frame_equal(table[expected.columns], expected, rtol=1e-3)
    assert "The knowledge helped" in model.info()


def test_saving_again_gives_the_same_bytes(growth_model, tmp_path):
    growth_model.save(tmp_path)
    (arrays,) = tmp_path.glob("arrays-*")
    assert arrays.read_bytes() == (FIXTURES / "model_format_1" / arrays.name).read_bytes()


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

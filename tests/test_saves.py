"""Several writers at once, folders that can't be written, and a `model.json` that someone has edited."""

import concurrent.futures
import contextlib
import copy
import dataclasses
import functools
import json
import operator
import shutil
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import informed_np as inp
from conftest import FIXTURES
from informed_np.cli.main import main
from informed_np.core.system.files import locked
from informed_np.experiments.common.data_files import unpacked
from informed_np.experiments.common.run_folder import RunFolder
from informed_np.experiments.settings import Experiment
from informed_np.training.checkpoints import Checkpoints


def together(*calls):
    """Each call has a thread, and so a lock of its own. They start at the same moment."""
    barrier = threading.Barrier(len(calls))

    def start(call):
        barrier.wait()
        return call()

    with concurrent.futures.ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(start, calls))


def identity(model):
    return model._fitted.record["seed"], model._fitted.arrays["fingerprints"].tolist()


@pytest.fixture(scope="module")
def two_models():
    fitted = inp.load(FIXTURES / "format_1/gaussian")._fitted
    arrays = fitted.arrays | {"fingerprints": fitted.arrays["fingerprints"][:1]}
    return inp.Model(fitted), inp.Model(dataclasses.replace(fitted, record=fitted.record | {"seed": 1}, arrays=arrays))


def test_each_of_100_pairs_of_saves_leaves_one_of_the_two_models(two_models, tmp_path):
    for pair in range(100):
        folder = tmp_path / str(pair // 2)  # A new folder, and then one that holds a model.
        together(*(functools.partial(model.save, folder) for model in two_models))
        assert identity(inp.load(folder)) in [identity(model) for model in two_models]
        assert len(list(folder.glob("arrays-*"))) == 1


def test_a_load_that_a_save_overtakes_gives_the_new_model(two_models, tmp_path, monkeypatch):
    old, new = two_models
    old.save(tmp_path)
    read_bytes, pending = Path.read_bytes, [new]

    def save_first(path):
        if path.name.startswith("arrays-") and pending:
            pending.pop().save(tmp_path)
        return read_bytes(path)

    monkeypatch.setattr(Path, "read_bytes", save_first)
    assert identity(inp.load(tmp_path)) == identity(new)


@contextlib.contextmanager
def running(folder):
    with contextlib.closing(RunFolder(Experiment(out=folder))) as run:
        run.begin()
        yield


@pytest.mark.parametrize("writing", [locked, running, lambda folder: contextlib.closing(Checkpoints(folder, {}))])
def test_a_second_writer_waits_for_the_first(writing, tmp_path):
    def second():
        with writing(tmp_path):
            return "written"

    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        with writing(tmp_path):
            waiting = pool.submit(second)
            assert not concurrent.futures.wait([waiting], timeout=0.3).done
        assert waiting.result(timeout=60) == "written"


def test_two_unpackings_of_one_archive_give_one_whole_folder(tmp_path):
    archive = Path(shutil.make_archive(tmp_path / "data", "zip", FIXTURES / "format_1/gaussian"))
    first, second = together(*[functools.partial(unpacked, archive, "")] * 2)
    assert first == second and inp.load(first).verdict


@pytest.mark.parametrize("command", [["fit", "absent.csv", "--task=t", "--x=x", "--y=y"], ["experiment"]])
@pytest.mark.parametrize(
    "out", ["file/model", "file/../model", "dangling", "dangling/model", "new/" + "n" * 300, "n" * 300]
)
def test_an_out_that_cannot_be_written_is_refused_before_anything_is_read(command, out, tmp_path, capsys):
    (tmp_path / "file").touch()
    (tmp_path / "dangling").symlink_to("nowhere")
    assert main([*command, f"--out={tmp_path / out}"]) == 2
    assert "can't be written" in capsys.readouterr().err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["dangling", "file"]


def test_an_existing_model_on_a_disk_that_takes_no_writes_is_refused_too(tmp_path, monkeypatch, capsys):
    def refuse(*arguments):
        raise OSError(30, "Read-only file system")

    folder = shutil.copytree(FIXTURES / "format_1/gaussian", tmp_path / "model")
    monkeypatch.setattr("os.mkdir", refuse)
    assert main(["fit", "absent.csv", "--task=t", "--x=x", "--y=y", f"--out={folder}"]) == 2
    assert "can't be written: Read-only file system" in capsys.readouterr().err


def paths_in(node, path=()):
    """Every key, and the first item of every list."""
    children = node.items() if isinstance(node, dict) else enumerate(node[:1]) if isinstance(node, list) else ()
    for key, child in children:
        yield (*path, key)
        yield from paths_in(child, (*path, key))


def edited(manifest, path, *value):
    manifest = copy.deepcopy(manifest)
    parent = functools.reduce(operator.getitem, path[:-1], manifest)
    if value:
        parent[path[-1]] = value[0]
    else:
        del parent[path[-1]]
    return json.dumps(manifest)


@pytest.fixture(scope="module")
def bent_model():
    """The default model, with a bent x, a bent field and a cyclic one."""
    tables = inp.example_tables(12)
    readings, facts = tables["readings"], tables["facts"][:12].set_index("culture")
    facts.insert(0, "dose", 3.0 ** np.arange(12))
    facts.insert(1, "day", pd.date_range("2020-01-01", periods=12, freq="40D"))
    return inp.fit(readings.assign(hour=2**readings.hour), task="culture", x="hour", y="density", knowledge=facts)


@pytest.mark.parametrize(
    ("kind", "within"), [("format_1/gaussian", ()), ("format_1/text", ("columns", "fields", 0)), ("default", ())]
)
def test_a_lost_or_mistyped_entry_of_model_json_is_named_on_loading(kind, within, bent_model, tmp_path):
    folder = tmp_path / "model"
    bent_model.save(folder) if kind == "default" else shutil.copytree(FIXTURES / kind, folder)
    manifest = json.loads((folder / "model.json").read_bytes())
    # Nothing that predicts reads these, so they may go.
    optional = [("kind",), ("written_by",), ("fit", "verdict", 0), (*within, "ranges")]
    optional += [("fit", "metrics", column) for column in ("split", "n_tasks")]
    optional.append(("columns", "output_units", 0))  # A model may have none, as the weather experiment's does.
    for path in paths_in(functools.reduce(operator.getitem, within, manifest), within):
        is_optional = any(path[: len(start)] == start for start in optional)
        for value in [(), ([{}],)]:
            (folder / "model.json").write_text(edited(manifest, path, *value))
            try:
                inp.load(folder).info()
                assert is_optional, (path, value)
            except inp.InputError as error:
                assert "damaged: model.json" in str(error)


@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        (("fit", "model"), "conjugat", "'conjugat' is not found"),
        (("fit", "model"), "gaussian", "other weights"),
        (("fit", "members"), 0, "other weights"),
        (("fit", "options", "rough"), False, "other weights"),
        (("columns", "axes", 0, "kind"), "hours", "Unknown kind of x"),
        (("columns", "axes", 0, "knots", 0), 99, "don't rise"),
        (("columns", "fields", 0, "kind"), "numbre", "Unknown kind of field"),
        (("columns", "units", "scale", 0), 0, "not positive"),
    ],
)
def test_an_impossible_value_in_model_json_is_named_on_loading(path, value, cause, tmp_path):
    folder = shutil.copytree(FIXTURES / "format_1/conjugate", tmp_path / "model")
    (folder / "model.json").write_text(edited(json.loads((folder / "model.json").read_bytes()), path, value))
    with pytest.raises(inp.InputError, match=cause):
        inp.load(folder)


@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        (("fit", "model"), "gaussian", "another model"),
        (("fit", "model"), "cnp", "another model"),
        (("fit", "members"), 2, "another model"),
        (("columns", "axes", 0, "bend", "width"), 0, "not positive"),
        (("columns", "fields", 0, "bend", "width"), -1, "not positive"),
        (("columns", "fields", 0, "used"), False, "used fields disagree"),
        (("columns", "fields", 1, "cycles"), [], "categories disagree"),
        (("columns", "fields", 1, "cycles", 0), 0, "not positive"),
        (("columns", "outputs"), ["density", "other"], "differ in number"),
    ],
)
def test_an_edited_folder_of_the_default_model_is_refused(bent_model, path, value, cause, tmp_path):
    bent_model.save(tmp_path)
    (tmp_path / "model.json").write_text(edited(json.loads((tmp_path / "model.json").read_bytes()), path, value))
    with pytest.raises(inp.InputError, match=f"damaged: model.json.*{cause}"):
        inp.load(tmp_path)


def test_the_default_model_comes_back_the_same_unless_its_arrays_changed(bent_model, tmp_path):
    bent_model.save(tmp_path)
    question = {"context": {"hour": [2], "density": [0.05]}, "knowledge": {"dose": 9, "day": "2020-03-01"}}
    pd.testing.assert_frame_equal(*(model.predict(**question).to_frame() for model in (bent_model, inp.load(tmp_path))))
    (arrays,) = tmp_path.glob("arrays-*")
    arrays.write_bytes(arrays.read_bytes()[:-4] + b"edit")
    with pytest.raises(inp.InputError, match=f"damaged: {arrays.name}"):
        inp.load(tmp_path)


def test_an_option_that_changes_no_shape_cannot_be_lost_unnoticed(growth_model, tmp_path):
    growth_model.save(tmp_path)
    manifest = json.loads((tmp_path / "model.json").read_bytes())
    (tmp_path / "model.json").write_text(json.dumps(manifest, sort_keys=True))
    assert inp.load(tmp_path).info() == growth_model.info()
    (tmp_path / "model.json").write_text(edited(manifest, ("fit", "options", "heavy_tails")))
    with pytest.raises(inp.InputError, match="the options are not those"):
        inp.load(tmp_path)


def test_another_user_can_take_the_lock_that_a_save_leaves(growth_model, tmp_path):
    growth_model.save(tmp_path)
    assert (tmp_path / ".lock").stat().st_mode & 0o666 == 0o666


def test_a_baseline_that_leaves_fields_unused_passes_the_checks_on_loading(tmp_path):
    tables = inp.example_tables(12)
    facts = tables["facts"].assign(constant=1, one_level="a", empty=float("nan"))
    options = {"knowledge": facts, "model": "gaussian", "log_y": 1}  # A flag may be saved as a number.
    model = inp.fit(tables["readings"], task="culture", x="hour", y="density", **options)
    model.save(tmp_path)
    assert not any(field.used for field in model._fitted.columns.fields[-3:])
    assert inp.load(tmp_path).info() == model.info()

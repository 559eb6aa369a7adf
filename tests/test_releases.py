"""Scripts that were written for a release keep working.

The output columns are checked where the commands run: in `runs.experiment` and in `test_guides.py`.
"""

import collections
import dataclasses
import hashlib
import re
from pathlib import Path
from typing import Literal

import cyclopts
import public_surface
import pytest
from releases import FOLDER, RECORDS, call_breaks, column_breaks, command_breaks, name_breaks

import informed_np as inp
from informed_np.cli.main import app

# A new release adds a line. If a test below fails, the code must change, and never a record.
CHECKSUMS = {
    "0.1.0": "2ab301b8e393946a529547063fa68c73a4ffb99ccb77499f29bca95da5fb915e",
    "0.2.0": "dc71d04062bc05c31ab194e282073b1c242e452ce2065f90c2f71a8e982c8db4",
}
each_release = pytest.mark.parametrize("record", RECORDS.values(), ids=RECORDS)


def test_no_record_has_changed():
    found = {path.stem: hashlib.sha256(path.read_text("utf-8").encode()).hexdigest() for path in FOLDER.iterdir()}
    assert found == CHECKSUMS


@each_release
def test_every_name_is_there_and_every_call_still_binds(record):
    assert {name for name in record["names"] if name.isidentifier()} <= set(inp.__all__)
    breaks = {name: list(name_breaks(item, public_surface.resolve(name))) for name, item in record["names"].items()}
    assert {name: problems for name, problems in breaks.items() if problems} == {}


@each_release
def test_every_command_line_still_parses(record):
    for command, arguments in record["commands"].items():
        assert list(command_breaks(arguments, app, command)) == [], command


@each_release
def test_run_py_takes_the_experiments_flags_and_its_help_imports_nothing_heavy(record, python):
    output, imports = python("-X", "importtime", "run.py", "--help").communicate()
    assert set(record["commands"]["experiment"]) <= set(re.findall(r"--[\w-]+", output))
    assert "cyclopts" in imports
    assert not re.search(r"\| +(jax|numpy|pandas|matplotlib)$", imports, re.MULTILINE)


@pytest.mark.parametrize(
    ("changed", "broken"),
    [
        (lambda a, b=1, new=0, *, c=2, newer=0, **options: None, False),
        (lambda a=0, b=1, c=2, **options: None, False),
        (lambda a, renamed=1, *, c=2, **options: None, True),
        (lambda a, new=0, b=1, *, c=2, **options: None, True),
        (lambda a, *, b=1, c=2, **options: None, True),
        (lambda a, /, b=1, *, c=2, **options: None, True),
        (lambda a, b, *, c=2, **options: None, True),
        (lambda a, b=1, *, c=2, new, **options: None, True),
        (lambda a, b=1, *, c=3, **options: None, True),
        (lambda a, b=1, **options: None, True),
        (lambda a, b=1, *, c=2: None, True),
    ],
)
def test_a_changed_signature_is_caught_only_if_it_breaks_a_call(changed, broken):
    assert any(call_breaks("(a, b=1, *, c=2, **options)", changed)) == broken


def test_a_changed_class_is_caught(monkeypatch):
    names = RECORDS["0.1.0"]["names"]
    monkeypatch.delattr(inp.Model, "suggest")
    monkeypatch.setattr(inp.Model, "verdict", lambda self: "")
    monkeypatch.setattr(inp.Model, "save", lambda self, folder: None)
    assert {re.split("[ :]", problem)[0] for problem in name_breaks(names["Model"], inp.Model)} == {
        "suggest",
        "verdict",
        "save",
    }
    assert "it is no ValueError" in name_breaks(names["InputError"], inp.TrainingError)
    longer = collections.namedtuple("Draw", ["function", "noise_var", "new"], defaults=[0])
    assert "it unpacks differently" in name_breaks(names["Draw"], longer)
    assert "x has moved" in name_breaks(names["Points"], dataclasses.make_dataclass("Points", ["y", "x", "mask"]))


def test_a_changed_command_is_caught():
    def extended(folder: Path = Path(), /, *, seed: int = 0, new: bool = False): ...
    def without_the_flag(folder: Path = Path(), /): ...
    def with_another_default(folder: Path = Path(), /, *, seed: int = 1): ...
    def with_fewer_values(folder: Path = Path(), /, *, seed: Literal[0, 2] = 0): ...
    def with_a_required_flag(folder: Path = Path(), /, *, seed: int = 0, new: int): ...

    def is_broken(function):
        (changed := cyclopts.App()).command(function, name="example")
        return any(command_breaks(RECORDS["0.1.0"]["commands"]["example"], changed, "example"))

    assert not is_broken(extended)
    assert all(map(is_broken, [without_the_flag, with_another_default, with_fewer_values, with_a_required_flag]))


@pytest.mark.parametrize(("columns", "broken"), [("abc", False), ("ba", True), ("acb", True), ("a", True), ("", True)])
def test_a_column_that_moved_or_went_is_caught(columns, broken):
    assert any(column_breaks({"table.csv": ["a", "b"]}, {"table.csv": list(columns)} if columns else {})) == broken

"""The figures in the docs are those of benchmarks/results, and only a documented command replaces one."""

import dataclasses
import json
import re
import shutil
import sys

import pandas as pd
import pytest

from conftest import ROOT
from informed_np.experiments.settings import Experiment

sys.path.append(str(ROOT / "benchmarks"))

import record
import result_files
import update_docs
from benchmark import Benchmark
from doc_tables.result import Result

NAMES = sorted(
    path.relative_to(result_files.FOLDER).with_suffix("").as_posix() for path in result_files.FOLDER.rglob("*.csv")
)


@pytest.fixture
def results(tmp_path, monkeypatch):
    """A copy of the result files, which takes their place."""
    folder = shutil.copytree(result_files.FOLDER, tmp_path / "results")
    monkeypatch.setattr(result_files, "FOLDER", folder)
    monkeypatch.setattr(result_files, "current_commit", lambda: "abc1234")
    monkeypatch.setattr("jax.default_backend", lambda: "cpu")
    return folder


@pytest.fixture
def readme(tmp_path, monkeypatch):
    """A copy of the README, which takes the place of all pages."""
    monkeypatch.setattr(result_files, "ROOT", tmp_path)
    return shutil.copyfile(ROOT / "README.md", tmp_path / "README.md")


def change(name, value, where):
    rows, provenance = result_files.read(name)
    rows.loc[rows.eval(where), "value"] = value
    result_files.write(name, rows, provenance)


def test_the_docs_are_what_the_result_files_give(monkeypatch):
    used, read = set(), result_files.read
    monkeypatch.setattr(result_files, "read", lambda name: used.add(name) or read(name))
    assert update_docs.update(check=True) == 0, "Run: python benchmarks/update_docs.py"
    assert sorted(used) == NAMES


def test_an_edited_figure_fails_the_check_until_the_docs_are_updated(readme):
    original = readme.read_text(encoding="utf-8")
    readme.write_text(re.sub(r"\| \d\.\d{3} \|", "| 9.876 |", original, count=1), encoding="utf-8")
    assert update_docs.update(check=True) != 0
    assert update_docs.update(check=False) == 0
    assert readme.read_text(encoding="utf-8") == original


def test_a_new_result_fails_the_check_until_the_docs_are_updated(readme, results):
    change("against_rivals", "9.87649", "method == 'mixed' and metric == 'ratio' and question == 'cold'")
    assert update_docs.update(check=True) != 0
    assert update_docs.update(check=False) == 0
    assert "| 9.876 |" in readme.read_text(encoding="utf-8")


def test_a_result_that_contradicts_a_verdict_stops_the_update(readme, results):
    original = readme.read_text(encoding="utf-8")
    change("against_rivals", "1.5", "method == 'fit' and metric == 'ratio' and question == 'fill'")
    assert update_docs.update(check=False) != 0
    assert readme.read_text(encoding="utf-8") == original


@pytest.mark.parametrize("name", NAMES)
def test_each_file_names_a_command_that_exists(name):
    _, provenance = result_files.read(name)
    name = name.rpartition("/")[2]
    if name in record.EXPERIMENTS:
        assert provenance.command == f"python run.py {record.EXPERIMENTS[name][0]}"
    else:
        assert re.fullmatch(rf"python benchmarks/{name}\.py( --[\w-]+=(DIR|FILE))*", provenance.command)
        assert (ROOT / "benchmarks" / f"{name}.py").exists()
    assert re.fullmatch(r"[0-9a-f]{7,}(-dirty)?", provenance.commit)


@pytest.mark.parametrize(
    ("metric", "value", "stderr", "shown"),
    [
        ("nll", -0.12, 0.01, "−0.120 ± 0.010"),
        ("nll", "-0.12", "0.01", "−0.12 ± 0.01"),
        ("accuracy", 0.87654, None, "87.7"),
        ("accuracy", "0.88", None, "88"),
        ("ms", 1234.56, None, "1,235"),
    ],
)
def test_a_figure_never_shows_more_digits_than_its_file_has(results, metric, value, stderr, shown):
    rows = pd.DataFrame([{"model": "inp", "metric": metric, "value": value, "stderr": stderr}])
    result_files.write("new", rows, result_files.Provenance("command", "abc1234", "machine"))
    assert Result("new").cell(metric, model="inp") == shown


def test_only_a_benchmark_with_default_settings_is_saved(results, monkeypatch):
    def run(scores, *flags):
        monkeypatch.setattr(sys, "argv", ["benchmarks/new.py", f"--data-dir={results}", *flags])
        benchmark = Benchmark("", needs_data=True)
        benchmark.parser.add_argument("--seed", type=int, default=0)
        benchmark.add("nll", scores, model="inp")
        benchmark.add("tasks", len(scores))
        benchmark.save()

    run([1.0, 3.0], "--seed=0")
    run([5.0, 6.0, 7.0], "--seed=1")
    saved = Result("new")
    assert (saved.cell("nll"), saved.cell("tasks")) == ("2.000 ± 1.000", "2")
    assert saved.provenance.command == "python benchmarks/new.py --data-dir=DIR"


def test_an_accelerators_result_does_not_replace_the_cpus(results, monkeypatch):
    before = (results / "training.csv").read_bytes()
    monkeypatch.setattr("jax.default_backend", lambda: "tpu")
    monkeypatch.setattr(sys, "argv", ["benchmarks/training.py"])
    benchmark = Benchmark("")
    benchmark.add("ms", 1.5)
    benchmark.save()
    assert Result("tpu/training").number("ms") == 1.5
    assert (results / "training.csv").read_bytes() == before


def test_only_a_run_with_the_documented_settings_is_recorded(results, tmp_path):
    def finish(**settings):
        experiment = Experiment(study="aggregators", **settings)
        (tmp_path / "config.json").write_text(json.dumps({"settings": dataclasses.asdict(experiment)}))
        (tmp_path / "timings.json").write_text("{}")

    summary = {"aggregator": "sum", "knowledge": ["none", "mixed"], "metric": "nll_paper", "value": [9.0, 4.0]}
    pd.DataFrame(summary).assign(stderr=0.5).to_csv(tmp_path / "summary.csv")
    before = (results / "aggregators.csv").read_bytes()
    with pytest.raises(SystemExit, match="no finished run"):
        record.record("aggregators", tmp_path, "abc1234")
    finish(budget="smoke", seed=1)
    with pytest.raises(SystemExit, match="budget, seed"):
        record.record("aggregators", tmp_path, "abc1234")
    assert (results / "aggregators.csv").read_bytes() == before

    finish(out="anywhere")
    record.record("aggregators", tmp_path, "abc1234")
    assert Result("aggregators").cell("nll_paper") == "4.0 ± 0.5"

import json
import re

import numpy as np
import pandas as pd
import pytest

from informed_np.cli.main import main
from informed_np.report.tables import select

SMOKE = ["experiment", "--task=sinusoid", "--budget=smoke"]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    out = tmp_path_factory.mktemp("run")
    assert main([*SMOKE, "--shift=ood_b", f"--out={out}"]) == 0
    return out


def test_a_run_leaves_the_promised_files(run):
    metrics = pd.read_csv(run / "metrics.csv")
    assert list(metrics) == ["model", "split", "knowledge", "n_context", "metric", "value", "stderr", "n_tasks"]
    assert set(metrics.model) == {"np", "inp", "conjugate", "exact", "nuts"}
    assert set(metrics.metric) == {"nll", "gap", "nll_joint", "nll_paper", "rmse", "crps", "coverage90", "divergences"}
    assert (set(metrics.split), set(metrics.n_context)) == ({"train", "test"}, {0, 1, 3, 5, 10, 15})
    assert np.isfinite(metrics[["value", "stderr"]]).all().all()
    assert json.loads((run / "config.json").read_text())["settings"]["shift"] == "ood_b"
    assert json.loads((run / "timings.json").read_text())["train_inp_steps"] > 0

    html = (run / "report.html").read_text(encoding="utf-8")
    assert html.count("data:image/png") == len(list(run.glob("figures/*.png"))) == 6
    assert not re.search(r'(src|href)="(?!data:)', html)


def test_the_models_learn_and_the_findings_quote_the_table(run):
    summary = select(pd.read_csv(run / "summary.csv"), split="test", knowledge="all", metric="gap").set_index("model")
    assert summary.value["exact"] == 0
    assert abs(summary.value["nuts"]) < 0.03
    assert summary.value["conjugate"] < summary.value["inp"] < 1.5
    assert f"conjugate is {summary.value['conjugate']:.3f}" in (run / "report.html").read_text(encoding="utf-8")


def test_a_model_scores_the_same_alone_and_a_rerun_resumes(run, tmp_path, capsys):
    arguments = [*SMOKE, "--shift=ood_b", "--models=np", f"--out={tmp_path}"]
    assert main(arguments) == 0
    (tmp_path / "notes.csv").write_text("mine")
    assert main(arguments) == 0
    assert json.loads((tmp_path / "timings.json").read_text())["train_np_compile"] == 0
    assert (tmp_path / "notes.csv").read_text() == "mine"
    assert capsys.readouterr().out.endswith(f"Report: {tmp_path / 'report.html'}\n")
    alone, together = (select(pd.read_csv(out / "metrics.csv"), model="np").value.tolist() for out in (tmp_path, run))
    assert alone == together


@pytest.mark.release
def test_the_unshifted_run_with_two_seeds(tmp_path):
    assert main([*SMOKE, "--models=inp", "--seeds=2", "--fresh-tasks", "--steps=20", f"--out={tmp_path}"]) == 0
    metrics = select(pd.read_csv(tmp_path / "metrics.csv"), model="inp", metric="nll")
    assert len(metrics) == 42
    assert (metrics.seed_std > 0).all()
    assert "[292.7]" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.slow
def test_trust_falls_for_swapped_knowledge(tmp_path):
    assert main([*SMOKE, "--study=wrong_knowledge", "--models=conjugate", f"--out={tmp_path}"]) == 0
    means = (
        select(pd.read_csv(tmp_path / "metrics.csv"), n_context=15).groupby(["metric", "model", "quality"]).value.mean()
    )
    assert means["trust", "conjugate", "swapped"] < 0.5 < means["trust", "conjugate", "true"]
    assert means["nll", "conjugate", "swapped"] < means["nll", "conjugate_unguarded", "swapped"]


@pytest.mark.parametrize(
    ("flag", "words"),
    [
        ("--task=sine", ["sinusoid"]),
        ("--shift=ood", ["none", "ood_b"]),
        ("--budget=huge", ["smoke", "default", "paper"]),
        ("--study=x", ["wrong_knowledge"]),
        ("--models=np,imp", ["Did you mean 'inp'", "conjugate, exact, nuts"]),
        ("--tower=x", ["belongs to --task=weather"]),
        ("--study=eq", ["belongs to --task=gp"]),
        ("--task=gp --study=complexity", ["belongs to --task=sinusoid"]),
        ("--task=gp --study=sawtooth --models=exact", ["convcnp_ar"]),
        ("--study=task_count --train-tasks=50", ["leave out --train-tasks"]),
        ("--study=aggregators --models=conjugate", ["Valid values: inp."]),
        ("--models=,", ["np, inp"]),
        ("--seeds=0", ["from 1 to"]),
        ("--seed=x", ["seed"]),
        ("--hosts=2", ["--coordinator"]),
        ("--colour=red", ["--colour"]),
    ],
)
def test_bad_flags_exit_with_2_and_say_what_is_valid(flag, words, tmp_path, capsys):
    assert main(["experiment", *flag.split(), f"--out={tmp_path / 'out'}"]) == 2
    message = capsys.readouterr().err
    assert all(word in message for word in words), message
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("name", ["thesis.tex", "config.json"])
def test_someone_elses_folder_is_refused_untouched(name, tmp_path, capsys):
    (tmp_path / name).write_text("[1]")
    assert main([*SMOKE, f"--out={tmp_path}"]) == 2
    assert main([*SMOKE, f"--out={tmp_path / name}"]) == 2
    assert "Give --out a new or empty folder" in capsys.readouterr().err
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "[1]")]


def test_help_imports_nothing_heavy(python):
    output, imports = python("-X", "importtime", "run.py", "--help").communicate()
    assert "--shift" in output
    assert "cyclopts" in imports
    assert not re.search(r"\| +(jax|numpy|pandas|matplotlib)$", imports, re.MULTILINE)

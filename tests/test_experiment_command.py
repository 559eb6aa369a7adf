import contextlib
import json
import re

import numpy as np
import pandas as pd
import pytest
from runs import experiment, few_sinusoids
from scipy import stats

from informed_np.cli.main import main
from informed_np.report.tables import select

SMOKE = ["experiment", "--task=sinusoid", "--budget=smoke"]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """The README's main command."""
    out = tmp_path_factory.mktemp("run")
    experiment(out, "--task=sinusoid --shift=ood_b", figures=contextlib.nullcontext)
    return out


@pytest.mark.slow
def test_a_run_leaves_the_promised_files(run):
    metrics = pd.read_csv(run / "metrics.csv")
    assert set(metrics.model) == {"np", "inp", "conjugate", "exact", "nuts"}
    assert set(metrics.metric) == {"nll", "gap", "nll_joint", "nll_paper", "rmse", "crps", "coverage90", "divergences"}
    assert (set(metrics.split), set(metrics.n_context)) == ({"train", "test"}, {0, 1, 3, 5, 10, 15})
    assert json.loads((run / "config.json").read_text())["settings"]["shift"] == "ood_b"
    assert json.loads((run / "timings.json").read_text())["train_inp_steps"] > 0

    html = (run / "report.html").read_text(encoding="utf-8")
    assert html.count("data:image/png") == len(list(run.glob("figures/*.png"))) == 6
    assert not re.search(r'(src|href)="(?!data:)', html)


@pytest.mark.slow
def test_the_gap_is_measured_from_a_posterior_that_nears_the_noise(run):
    metrics = select(pd.read_csv(run / "metrics.csv"), split="test", knowledge="b")
    # With b known, the task is a straight line. Fitting its 2 parameters to 15 readings costs about 2 / (2 · 15) nats.
    floor = stats.norm(scale=0.2).entropy() + 1 / 15
    assert select(metrics, model="exact", metric="nll", n_context=15).value.item() == pytest.approx(floor, abs=0.12)
    values = metrics.pivot_table("value", "n_context", ["model", "metric"])
    for name in ("inp", "conjugate"):
        np.testing.assert_allclose(values[name, "gap"], values[name, "nll"] - values["exact", "nll"], atol=1e-4)


@pytest.mark.slow
def test_the_models_learn_and_the_findings_quote_the_table(run):
    summary = select(pd.read_csv(run / "summary.csv"), split="test", knowledge="all", metric="gap").set_index("model")
    assert abs(summary.value["nuts"]) < 0.03
    assert 0 < summary.value["conjugate"] < summary.value["inp"] < 1.5
    assert f"conjugate is {summary.value['conjugate']:.3f}" in (run / "report.html").read_text(encoding="utf-8")


@pytest.mark.slow
@few_sinusoids(tasks=8)
def test_a_model_scores_the_same_alone_and_a_rerun_resumes(run, tmp_path, capsys):
    experiment(tmp_path, "--shift=ood_b --models=np")
    (tmp_path / "notes.csv").write_text("mine")
    alone, _ = experiment(tmp_path, "--shift=ood_b --models=np")
    assert json.loads((tmp_path / "timings.json").read_text())["train_np_compile"] == 0
    assert (tmp_path / "notes.csv").read_text() == "mine"
    assert capsys.readouterr().out.endswith(f"Report: {tmp_path / 'report.html'}\n")
    first, second = (
        table.query("model == 'np' and metric != 'gap'") for table in (alone, pd.read_csv(run / "metrics.csv"))
    )
    assert len(first) > 0 and first.value.tolist() == second.value.tolist()


@pytest.mark.slow
@few_sinusoids()
def test_the_unshifted_run_with_two_seeds_and_autoregression(tmp_path):
    metrics, page = experiment(tmp_path, "--models=inp,cnp,cnp_ar --seeds=2 --fresh-tasks --steps=60")
    nll = select(metrics, model="inp", metric="nll")
    assert len(nll) == 42
    assert (nll.seed_std > 0).all()
    assert "[292.7]" in page

    plain, ar = (select(metrics, model=name).groupby("metric").value.mean() for name in ("cnp", "cnp_ar"))
    assert plain["nll"] == pytest.approx(ar["nll"]) == pytest.approx(plain["nll_joint"] / 16)
    assert ar["nll_joint"] < plain["nll_joint"]
    assert "For cnp, autoregression" in page


@pytest.mark.slow
def test_trust_falls_for_swapped_knowledge(tmp_path):
    metrics, _ = experiment(tmp_path, "--study=wrong_knowledge --models=conjugate")
    means = select(metrics, n_context=15).groupby(["metric", "model", "quality"]).value.mean()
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
        ("--kl-weight=25 --models=conjugate", ["--kl-weight belongs to np, inp and anp"]),
        ("--train-targets=0", ["--train-targets must be from 1"]),
        ("--task=pretrain --warp-only", ["--warp-only belongs to --study=gtsrb"]),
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

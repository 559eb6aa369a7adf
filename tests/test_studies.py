import html

import jax
import numpy as np
import pandas as pd
import pytest

from informed_np.cli.main import main
from informed_np.experiments.common.findings import claim
from informed_np.experiments.sinusoid.studies.correlation import correlated_tasks
from informed_np.experiments.sinusoid.studies.report import gains_table
from informed_np.report.tables import select


def run(out, flags):
    assert main(["experiment", *flags.split(), "--budget=smoke", f"--out={out}"]) == 0
    metrics = pd.read_csv(out / "metrics.csv")
    assert np.isfinite(metrics[["value", "stderr"]]).all().all()
    return metrics, html.unescape((out / "report.html").read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    ("differences", "verdict"),
    [
        ([3, 2.1], "Agrees with the paper"),
        ([3, 1.9], "Does not confirm"),
        ([3, -2.1], "Contradicts in part"),
        ([1, -2.1], "Contradicts the paper"),
    ],
)
def test_a_claim_needs_two_standard_errors_everywhere(differences, verdict):
    assert claim("it helps", "its gain", {f"at {d}": (d, 1.0) for d in differences}).startswith(verdict)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--models=cnp --aggregator=film", "--aggregator belongs to np, inp and anp"),
        ("--task=birds --pooling=sum", "not to --task=birds"),
        ("--task=gp --study=sawtooth --models=exact", "'exact' in --study=sawtooth"),
    ],
)
def test_a_flag_that_would_do_nothing_is_refused(flags, message, tmp_path, capsys):
    assert main(["experiment", *flags.split(), f"--out={tmp_path / 'run'}"]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "run").exists()


def test_gains_are_against_the_twin_of_the_same_arm():
    nll = {("inp", "b"): 1.0, ("inp", "none"): 1.5, ("np", "none"): 4.0}
    rows = [
        {"model": model, "knowledge": knowledge, "train_tasks": arm, "n_context": n, "task": task, "nll": arm * value}
        for (model, knowledge), value in nll.items()
        for arm in (1, 2)
        for n in (0, 5)
        for task in (0, 1)
    ]
    scores = pd.DataFrame(rows).assign(split="test", nll_paper=lambda table: 100 * table.nll)
    gains = gains_table(scores, ["train_tasks"], "train_tasks")
    assert gains.value.tolist() == pytest.approx([3, 0.5, 0.75, 6, 1, 0.75])


def test_correlated_tasks_have_the_stated_moments():
    a, b, c = np.asarray(correlated_tasks(jax.random.key(0), 40_000, 1.2)).T
    np.testing.assert_allclose(
        [a.mean(), b.mean(), c.std(), *np.cov(a, b).ravel()], [0, 3, 0, 1, 1.2, 1.2, 2], atol=0.05
    )


@pytest.mark.slow
def test_the_gp_study_measures_kl_from_the_exact_posterior(tmp_path):
    metrics, page = run(tmp_path, "--task=gp --study=eq --models=convcnp,convcnp_ar")
    kl = select(metrics, metric="kl").groupby(["split", "model"]).value.mean()
    assert set(metrics.n_context) == set(range(1, 31))
    assert 0 == kl["test", "exact"] < kl["test", "exact_independent"] < kl["test", "convcnp"] < 1
    assert kl["test", "exact_independent"] == pytest.approx(0.2, abs=0.04)
    assert kl["test", "convcnp_ar"] < kl["test", "convcnp"]
    np.testing.assert_allclose(kl["shifted"], kl["test"], atol=1e-3)
    assert "Agrees with the paper that a shift leaves convcnp as it was" in page


@pytest.mark.release
def test_the_other_processes_have_their_own_measures(tmp_path):
    metrics, _ = run(tmp_path / "sawtooth", "--task=gp --study=sawtooth --models=cnp")
    np.testing.assert_allclose(
        *(sign * select(metrics, metric=m).value for sign, m in ((1, "loglik"), (-1, "nll"))), 1e-3
    )
    assert "kl" not in set(metrics.metric)
    metrics, page = run(tmp_path / "informed", "--task=gp --study=informed --models=exact")
    assert set(metrics.knowledge) == {"none", "length_scale"}
    assert "For exact, knowing the length scale" in page


@pytest.mark.release
@pytest.mark.parametrize(
    ("study", "arms", "claims", "words"),
    [
        ("task_count", {"train_tasks": 6, "split": 2, "model": 2}, 3, "Figure A.3"),
        ("complexity", {"train_tasks": 7, "fields": 4, "model": 2}, 4, "[82]"),
        ("correlation", {"correlation": 6, "model": 2}, 4, "[1367.3]"),
        ("aggregators", {"aggregator": 3, "model": 1}, 1, "seed_std"),
    ],
)
def test_a_study_varies_its_setting_and_judges_the_papers_findings(study, arms, claims, words, tmp_path):
    metrics, page = run(tmp_path, f"--study={study} --models=inp --steps=30")
    assert metrics[list(arms)].nunique().to_dict() == arms
    assert select(metrics, metric="nll", n_context=5).value.is_unique
    assert page.count("the paper that") + page.count("the paper's finding that") == claims
    assert words in page
    assert not pd.read_csv(next(tmp_path.rglob("summary.csv"))).metric.isin(arms).any()


@pytest.mark.release
def test_the_family_runs_on_the_sinusoids(tmp_path):
    metrics, page = run(tmp_path, "--task=sinusoid --models=maml,maml_ar")
    plain, ar = (select(metrics, model=name).groupby("metric").value.mean() for name in ("maml", "maml_ar"))
    assert plain["nll"] == pytest.approx(ar["nll"]) == pytest.approx(plain["nll_joint"] / 16)
    assert ar["nll_joint"] < plain["nll_joint"]
    assert "For maml, autoregression" in page

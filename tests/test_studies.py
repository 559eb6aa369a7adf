import functools
import re

import jax
import numpy as np
import pandas as pd
import pytest
from runs import experiment, few_sinusoids, without_training
from scipy import stats

from informed_np.cli.main import main
from informed_np.experiments.common import setup
from informed_np.experiments.common.findings import claim
from informed_np.experiments.gp import recipes as gp_recipes
from informed_np.experiments.sinusoid.studies.correlation import correlated_tasks
from informed_np.experiments.sinusoid.studies.report import gains_table
from informed_np.experiments.sinusoid.studies.setup import StudySetup
from informed_np.report.tables import select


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


def test_gains_are_against_the_uninformed_model_of_the_same_arm():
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


def expected_gp_scores():
    """By simulation: a target's mean entropy under the EQ process, and what independence adds to the joint's."""
    rng, marginal, joint = np.random.default_rng(0), [], []
    for n in np.tile(np.arange(1, 31), 10):
        x = rng.uniform(-2, 2, n + 50)
        prior = np.exp(-((x[:, None] - x) ** 2) / 2) + 0.05 * np.eye(n + 50)
        posterior = prior[n:, n:] - prior[n:, :n] @ np.linalg.solve(prior[:n, :n], prior[:n, n:])
        marginal.append(np.log(2 * np.pi * np.e * np.diag(posterior)).mean() / 2)
        joint.append(stats.multivariate_normal(cov=posterior).entropy() / 50)
    return np.mean(marginal), np.mean(marginal) - np.mean(joint)


@pytest.mark.slow
def test_the_gp_study_measures_kl_from_the_exact_posterior(tmp_path):
    metrics, page = experiment(tmp_path, "--task=gp --study=eq --models=convcnp")
    means = metrics.groupby(["metric", "split", "model"]).value.mean()
    kl, (entropy, cost_of_independence) = means["kl"], expected_gp_scores()
    assert set(metrics.n_context) == set(range(1, 31))
    assert means["nll", "test", "exact"] == pytest.approx(entropy, abs=0.06)
    assert kl["test", "exact_independent"] == pytest.approx(cost_of_independence, abs=0.04)
    loglik = means["loglik", "test"]
    assert kl["test", "convcnp"] == pytest.approx(loglik["exact"] - loglik["convcnp"], abs=1e-4)
    assert kl["test", "exact_independent"] < kl["test", "convcnp"] < 1
    np.testing.assert_allclose(kl["shifted"], kl["test"], atol=1e-3)
    assert "Agrees with the paper that a shift leaves convcnp as it was" in page


@pytest.mark.slow
def test_the_other_processes_have_measures_that_suit_them(tmp_path, monkeypatch):
    monkeypatch.setitem(gp_recipes.SIZES, "smoke", gp_recipes.Sizes(1, 1, 1))
    metrics, _ = experiment(tmp_path / "sawtooth", "--task=gp --study=sawtooth --models=cnp --steps=2")
    np.testing.assert_allclose(select(metrics, metric="loglik").value, -select(metrics, metric="nll").value, 1e-3)
    assert "kl" not in set(metrics.metric)
    metrics, page = experiment(tmp_path / "informed", "--task=gp --study=informed --models=exact")
    assert set(metrics.knowledge) == {"none", "length_scale"}
    assert "For exact, knowing the length scale" in page


@pytest.mark.slow
@few_sinusoids()
def test_a_study_trains_each_arm_on_its_tasks(tmp_path):
    metrics, _ = experiment(tmp_path, "--study=task_count --models=inp --steps=5")
    assert metrics[["train_tasks", "split", "model"]].nunique().tolist() == [6, 2, 2]
    assert select(metrics, metric="nll", n_context=5).value.is_unique


# Each study's scores are replaced by a function of their labels, from which each verdict follows by construction.
def _task_count_scores(rows):
    """Knowledge helps even with 25 tasks, and only then are the test tasks harder than the training tasks."""
    return 10 - (rows.knowledge != "none") + 3 * ((rows.train_tasks == 25) & (rows.split == "test"))


def _complexity_scores(rows):
    """Richer knowledge is better, more tasks are better, and knowledge harms only with 25 tasks."""
    richness = rows.fields.map({"none": 0, "b": 1, "ab": 2, "abc": 3})
    return 10 - (rows.knowledge != "none") * (richness - 5 * (rows.train_tasks == 25))


def _correlation_scores(rows):
    """Correlation harms both. inp leads by 1 with context, at any correlation, and trails by 1 without."""
    return 10 + 5 * rows.correlation + (rows.model == "inp") * np.where(rows.n_context > 0, -1, 1)


def _aggregator_scores(rows):
    return rows.aggregator.map({"sum": 10, "concat": 11, "film": 9})


AGREES, CONTRADICTS = "Agrees with the paper", "Contradicts the paper's finding"
STUDIES = {
    "task_count": (
        _task_count_scores,
        {"train_tasks": 6, "split": 2, "model": 2},
        {"from 50 tasks on": AGREES, "with 25 tasks": CONTRADICTS, "fewer tasks widen": AGREES},
        "Figure A.3",
    ),
    "complexity": (
        _complexity_scores,
        {"train_tasks": 7, "fields": 4, "model": 2},
        {"simpler knowledge": CONTRADICTS, "more tasks": AGREES, "from 50 tasks on": AGREES, "with 25 tasks": AGREES},
        "[82]",
    ),
    "correlation": (
        _correlation_scores,
        {"correlation": 6, "model": 2},
        {"correlation harms": AGREES, "up to 0.64": AGREES, "from 0.42 on": AGREES, "from 0.85 on": CONTRADICTS},
        "[1367.3]",
    ),
    "aggregators": (
        _aggregator_scores,
        {"aggregator": 3, "model": 1},
        {"sum is the best": "Contradicts in part the paper's finding"},
        "seed_std",
    ),
}


def _blank_sweep(predictor, episodes, patterns, key, **_):
    cells = [patterns, (0, 1, 3, 5, 10, 15), range(len(episodes.targets.x))]
    return pd.MultiIndex.from_product(cells, names=["knowledge", "n_context", "task"]).to_frame(False).assign(nll=0.0)


@pytest.mark.slow
@pytest.mark.parametrize("study", STUDIES)
def test_a_study_varies_its_setting_and_gives_the_verdicts_that_its_scores_call_for(study, tmp_path, monkeypatch):
    planted, arms, verdicts, words = STUDIES[study]
    collected = StudySetup.scores.func

    @functools.cache
    def scores(self):
        rows = collected(self)
        values = planted(rows) + np.random.default_rng(0).normal(0, 0.01, len(rows))
        return rows.assign(nll=values, nll_paper=values)

    monkeypatch.setattr(setup, "sweep", _blank_sweep)
    monkeypatch.setattr(StudySetup, "scores", property(scores))
    with without_training():
        metrics, page = experiment(tmp_path, f"--study={study} --models=inp")
    assert metrics[list(arms)].nunique().to_dict() == arms
    assert len(re.findall("the paper('s finding)? that", page)) == len(verdicts)
    assert [finding for finding, verdict in verdicts.items() if f"{verdict} that {finding}" not in page] == []
    assert words in page
    assert not pd.read_csv(tmp_path / "summary.csv").metric.isin(arms).any()

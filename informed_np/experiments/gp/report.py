"""What the report on Gaussian processes and sawtooth waves says and shows."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from informed_np.core.predictor import Predictor
from informed_np.evaluation.metrics import paired_difference
from informed_np.evaluation.sweep import restrict
from informed_np.experiments.common.example_curves import predict_curves
from informed_np.experiments.common.figures import Example, training_sections
from informed_np.experiments.common.findings import Difference, autoregression, change, claim, smoke_warning
from informed_np.experiments.common.model_names import AR
from informed_np.experiments.common.summary import by_model
from informed_np.experiments.gp.figures import by_split, model_grid
from informed_np.experiments.gp.processes import X_RANGE
from informed_np.experiments.gp.setup import MOST_CONTEXT, GPSetup
from informed_np.report.page import Page, Section
from informed_np.report.tables import select, with_error

# Huang et al. (2023), Tables S3 to S7: kl, or for the sawtooth loglik.
PAPER = {
    ("eq", "test"): {"convcnp": 0.21, "cnp": 0.25},
    ("eq", "shifted"): {"convcnp": 0.21, "cnp": 2.21},
    ("matern", "test"): {"convcnp": 0.24, "cnp": 0.29},
    ("sawtooth", "test"): {"convcnp": 3.64, "cnp": 2.25},
}
_TASKS = {
    "eq": "a Gaussian process with an EQ kernel of length scale 1",
    "matern": "a Gaussian process with a Matérn-5/2 kernel of length scale 1",
    "informed": "a Gaussian process with an EQ kernel, whose length scale (the knowledge) is log-uniform on [0.25, 2]",
    "sawtooth": "a sawtooth wave with a frequency uniform on [0.5, 1]",
}
_NEAR = 0.1  # A figure this near the paper's, as a fraction of it, agrees.
_SHOWN_SIZES = (1, 5, 20)


def page(
    setup: GPSetup, scores: pd.DataFrame, tables: Mapping[str, pd.DataFrame], models: Mapping[str, Predictor]
) -> Page:
    metric, summary = _metric(setup), tables["summary"]
    informed = tables["metrics"].groupby("model", sort=False).knowledge.transform("last")
    curves = select(tables["metrics"][tables["metrics"].knowledge == informed], metric=metric)
    caption = (
        f"{'Higher' if metric == 'loglik' else 'Lower'} is better. The table averages over context sizes. Names that "
        "end in _ar predict each target given those before it. Without that, cnp, convcnp and maml treat targets as "
        "independent."
    )
    if metric == "kl":
        caption += " exact_independent does so with the true marginals, so it is their limit."
    if len(setup.patterns) > 1:
        caption += " Each kl is from the posterior with the same knowledge, so only nll shows what knowledge gains."
    sections = [
        Section("scores", "How good is each model?", caption, by_split(curves, metric), headline(setup, summary)),
        _examples(setup, models),
        *training_sections(tables["history"]),
    ]
    title = "Neural processes on " + ("sawtooth waves" if metric == "loglik" else f"Gaussian processes: {setup.study}")
    return Page(
        title, _introduction(setup), _findings(setup, scores, summary) + _agreement(setup, scores, summary), sections
    )


def headline(setup: GPSetup, summary: pd.DataFrame) -> pd.DataFrame:
    metric, best = _metric(setup), list(setup.patterns)[-1]
    columns = {metric: ("test", metric, best), f"{metric}, shifted": ("shifted", metric, best)}
    if best != "none":
        columns |= {"kl, no knowledge": ("test", "kl", "none"), "nll gain from knowledge": ("test", "nll_gain", best)}
    columns |= {name: ("test", name, best) for name in ("nll", "coverage90")}
    where = {title: dict(zip(("split", "metric", "knowledge"), cell, strict=True)) for title, cell in columns.items()}
    table = by_model(summary, where)
    for split, title in (("test", "paper"), ("shifted", "paper, shifted")):
        if theirs := PAPER.get((setup.study, split)):
            table[title] = [f"{theirs[model]:.2f}" if model in theirs else "–" for model in table.model]
    return table


def _metric(setup: GPSetup) -> str:
    return "loglik" if setup.study == "sawtooth" else "kl"


def _introduction(setup: GPSetup) -> str:
    noise, measure = "with noise of variance 0.05", "kl is the exact posterior's joint log density minus the model's"
    if setup.study == "sawtooth":
        noise, measure = "without noise", "loglik is the model's joint log density"
    return (
        f"Each task is {_TASKS[setup.study]}, read {noise} at random x on [−2, 2]. The models trained on new tasks at "
        f"every step. Each context size from 1 to {MOST_CONTEXT} has {setup.sizes.test_tasks} test tasks of "
        f"{setup.targets} targets, of which autoregression scores the first {setup.sizes.ar_tasks}. The shifted tasks "
        f"are the same ones, moved to [2, 6]. {measure}, in nats a target. The protocol and the paper's figures are "
        "from Huang et al., Practical Equivariances via Relational Conditional Neural Processes (2023), who train on "
        f"1.6 million tasks. Text and tables give ± one standard error, and bands show two."
        f"{smoke_warning(setup.experiment)}"
    )


def _findings(setup: GPSetup, scores: pd.DataFrame, summary: pd.DataFrame) -> list[str]:
    metric, test = _metric(setup), select(scores, split="test")
    means = select(summary, split="test", metric=metric).query("knowledge != 'all' and model != 'exact'")
    ranked = select(means, knowledge=list(setup.patterns)[-1]).sort_values("value", ascending=metric == "kl")
    sentences = [f"By {metric}, best first: {', '.join(f'{r.model} {with_error(r)}' for r in ranked.itertuples())}."]
    sentences += autoregression(test, metric)
    gains = select(summary, split="test", metric="nll_gain", knowledge="length_scale")
    for row in gains[~gains.model.str.endswith((AR, "_independent"))].itertuples():
        sentences.append(f"For {row.model}, knowing the length scale {change(-row.value, row.stderr)}.")
    return sentences


def _agreement(setup: GPSetup, scores: pd.DataFrame, summary: pd.DataFrame) -> list[str]:
    metric, sentences, names = _metric(setup), [], set(scores.model)
    if (setup.study, "test") not in PAPER:
        return ["The paper has no such experiment, so there is no figure to agree with."]
    for split in setup.splits:
        for model, theirs in PAPER.get((setup.study, split), {}).items():
            for row in select(summary, model=model, split=split, metric=metric, knowledge="none").itertuples():
                near = abs(row.value - theirs) <= _NEAR * theirs
                how = f"Agrees with the paper within {_NEAR:.0%}" if near else "Differs from the paper"
                where = " on shifted inputs" * (split == "shifted")
                sentences.append(f"{how}: {model} has a {metric} of {with_error(row)}{where}, against {theirs}.")

    def worse(first: tuple[str, str], second: tuple[str, str]) -> Difference:
        one, other = (select(scores, model=model, split=split) for model, split in (first, second))
        return paired_difference(other, one, "loglik")

    if {"cnp", "convcnp"} <= names:
        sentences.append(claim("convcnp beats cnp", "its lead", {"": worse(("cnp", "test"), ("convcnp", "test"))}))
    if "cnp" in names:
        sentences.append(claim("a shift harms cnp", "its loss", {"": worse(("cnp", "shifted"), ("cnp", "test"))}))
    if "convcnp" in names:
        moved = abs(worse(("convcnp", "shifted"), ("convcnp", "test"))[0])
        how = "Agrees with the paper" if moved < 0.005 else "Contradicts the paper's finding"
        sentences.append(f"{how} that a shift leaves convcnp as it was: its {metric} moves by {moved:.4f}.")
    return sentences


def _examples(setup: GPSetup, models: Mapping[str, Predictor]) -> Section:
    test, x = setup.splits["test"], np.linspace(*X_RANGE, 161, dtype=np.float32)
    known = setup.process.layout.schema.names
    episodes = restrict(test[np.zeros(len(_SHOWN_SIZES), int)], [(known, n) for n in _SHOWN_SIZES])
    context, targets = (np.c_[points.x[0], points.y[0]] for points in (test.context, test.targets))
    rows = {}
    for name, model in models.items():
        mean, std, samples, *_ = predict_curves(model, episodes, x, setup.key("examples"))
        rows[name] = {
            f"n = {n}": Example(x, None, mean[i], std[i], samples[i, :5], *context[:n].T)
            for i, n in enumerate(_SHOWN_SIZES)
        }
    caption = (
        "The first test task: sampled curves, in a band of two standard deviations of a reading. Those of cnp, convcnp "
        "and maml are autoregressive."
    )
    return Section("samples", "What does each model predict?", caption, model_grid(rows, targets))

"""What the report on Gaussian processes and sawtooth waves says and shows."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from informed_np.core.predictor import Predictor
from informed_np.evaluation.metrics import paired_difference
from informed_np.evaluation.sweep import restrict
from informed_np.experiments.common.example_curves import predict_examples
from informed_np.experiments.common.figures import training_sections
from informed_np.experiments.common.findings import autoregression, change, claim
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
_MEASURES = {
    "kl": "kl is the exact posterior's joint log density minus the model's",
    "loglik": "loglik is the model's joint log density",
}
_NEAR = 0.1  # A figure this near the paper's, as a fraction of it, agrees.
_SHOWN_SIZES = (1, 5, 20)


def page(
    setup: GPSetup, scores: pd.DataFrame, tables: Mapping[str, pd.DataFrame], models: Mapping[str, Predictor]
) -> Page:
    metric = setup.metric
    summary = tables["summary"]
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
    findings = [*_findings(setup, scores, summary), *_agreement(setup, scores, summary)]
    return Page(title, _introduction(setup), findings, sections)


def headline(setup: GPSetup, summary: pd.DataFrame) -> pd.DataFrame:
    best = list(setup.patterns)[-1]
    columns = {setup.metric: ("test", setup.metric, best), f"{setup.metric}, shifted": ("shifted", setup.metric, best)}
    if best != "none":
        columns |= {"kl, no knowledge": ("test", "kl", "none"), "nll gain from knowledge": ("test", "nll_gain", best)}
    columns |= {name: ("test", name, best) for name in ("nll", "coverage90")}
    where = {title: dict(zip(("split", "metric", "knowledge"), cell, strict=True)) for title, cell in columns.items()}
    table = by_model(summary, where)
    for split, title in (("test", "paper"), ("shifted", "paper, shifted")):
        if published := PAPER.get((setup.study, split)):
            table[title] = [f"{published[model]:.2f}" if model in published else "–" for model in table.model]
    return table


def _introduction(setup: GPSetup) -> str:
    noise = "without noise" if setup.study == "sawtooth" else "with noise of variance 0.05"
    return (
        f"Each task is {_TASKS[setup.study]}, read {noise} at random x on [−2, 2]. The models trained on new tasks at "
        f"every step. Each context size from 1 to {MOST_CONTEXT} has {setup.sizes.test_tasks} test tasks of "
        f"{setup.targets} targets, of which autoregression scores the first {setup.sizes.ar_tasks}. The shifted tasks "
        f"are the same ones, moved to [2, 6]. {_MEASURES[setup.metric]}, in nats a target. The protocol and the "
        "paper's figures are from Huang et al., Practical Equivariances via Relational Conditional Neural Processes "
        "(2023), who train on 1.6 million tasks. Text and tables give ± one standard error, and bands show two."
    )


def _findings(setup: GPSetup, scores: pd.DataFrame, summary: pd.DataFrame) -> Iterator[str]:
    means = select(summary, split="test", metric=setup.metric).query("knowledge != 'all' and model != 'exact'")
    ranked = select(means, knowledge=list(setup.patterns)[-1]).sort_values("value", ascending=setup.metric == "kl")
    yield f"By {setup.metric}, best first: {', '.join(f'{r.model} {with_error(r)}' for r in ranked.itertuples())}."
    yield from autoregression(select(scores, split="test"), setup.metric)
    gains = select(summary, split="test", metric="nll_gain", knowledge="length_scale")
    for row in gains[~gains.model.str.endswith((AR, "_independent"))].itertuples():
        yield f"For {row.model}, knowing the length scale {change(-row.value, row.stderr)}."


def _agreement(setup: GPSetup, scores: pd.DataFrame, summary: pd.DataFrame) -> Iterator[str]:
    if (setup.study, "test") not in PAPER:
        yield "The paper has no such experiment, so there is no figure to agree with."
        return
    for split in setup.splits:
        for model, published in PAPER.get((setup.study, split), {}).items():
            for row in select(summary, model=model, split=split, metric=setup.metric, knowledge="none").itertuples():
                near = abs(row.value - published) <= _NEAR * published
                how = f"Agrees with the paper within {_NEAR:.0%}" if near else "Differs from the paper"
                where = " on shifted inputs" if split == "shifted" else ""
                yield f"{how}: {model} has a {setup.metric} of {with_error(row)}{where}, against {published}."

    cnp, convcnp = (select(scores, model=name, split="test") for name in ("cnp", "convcnp"))
    shifted = select(scores, split="shifted")
    if len(cnp) and len(convcnp):
        yield claim("convcnp beats cnp", "its lead", {"": paired_difference(convcnp, cnp, "loglik")})
    if len(cnp):
        loss = paired_difference(cnp, select(shifted, model="cnp"), "loglik")
        yield claim("a shift harms cnp", "its loss", {"": loss})
    if len(convcnp):
        moved = abs(paired_difference(convcnp, select(shifted, model="convcnp"), "loglik")[0])
        how = "Agrees with the paper" if moved < 0.005 else "Contradicts the paper's finding"
        yield f"{how} that a shift leaves convcnp as it was: its {setup.metric} moves by {moved:.4f}."


def _examples(setup: GPSetup, models: Mapping[str, Predictor]) -> Section:
    test = setup.splits["test"]
    x = np.linspace(*X_RANGE, 161, dtype=np.float32)
    cells = {f"n = {n}": (setup.process.layout.schema.names, n) for n in _SHOWN_SIZES}
    episodes = restrict(test[np.zeros(len(cells), int)], list(cells.values()))
    rows = {
        name: dict(zip(cells, predict_examples(model, episodes, x, setup.key("examples")), strict=True))
        for name, model in models.items()
    }
    caption = (
        "The first test task: sampled curves, in a band of two standard deviations of a reading. Those of cnp, convcnp "
        "and maml are autoregressive."
    )
    figure = model_grid(rows, np.c_[test.targets.x[0], test.targets.y[0]])
    return Section("samples", "What does each model predict?", caption, figure)

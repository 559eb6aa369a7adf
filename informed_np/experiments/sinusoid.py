"""The main comparison on sinusoids: the learners beside exact Bayes (INP paper, 5.1 and A.8.4)."""

import dataclasses
from typing import Any

import numpy as np
import pandas as pd

from informed_np.baselines.nuts import NUTS
from informed_np.baselines.quadrature import Quadrature
from informed_np.core.predictor import Predictor
from informed_np.evaluation.summary import binned, metrics_table, summary_table, with_gap
from informed_np.experiments import sinusoid_page
from informed_np.experiments.run_folder import Results, RunFolder
from informed_np.experiments.settings import Experiment
from informed_np.experiments.sinusoid_bench import SinusoidBench, describe, histories, introduction
from informed_np.experiments.sinusoid_examples import example_sections
from informed_np.report.page import Page
from informed_np.report.tables import select

MODELS = ("np", "inp", "conjugate", "exact", "nuts")


def details(experiment: Experiment) -> dict[str, Any]:
    return describe(experiment, experiment.chosen_models(MODELS))


def run(experiment: Experiment, folder: RunFolder) -> Results:
    names, bench = experiment.chosen_models(MODELS), SinusoidBench(experiment)
    trained = bench.train_in(folder, names)
    predictors: dict[str, list[Predictor]] = {name: [run.model for run in runs] for name, runs in trained.items()}
    predictors["exact"] = [Quadrature(bench.family.test)]  # Always there: the gap needs it.
    if "nuts" in names:
        predictors["nuts"] = [NUTS(bench.family.test)]

    frames = []
    for name, seeds in predictors.items():
        with folder.timed(f"score_{name}"):
            frames += _score(bench, name, seeds)
    scores = with_gap(pd.concat(frames, ignore_index=True))
    metrics, summary, history = metrics_table(scores), summary_table(scores), histories(trained)

    with folder.timed("examples"):
        shown = {name: seeds[0] for name, seeds in predictors.items() if name not in ("np", "nuts")}
        examples, uncertainty = example_sections(bench, shown)
    sections = sinusoid_page.score_sections(metrics, summary, experiment.shift)
    if experiment.shift == "ood_b":
        by_b = binned(
            select(scores, split="test", n_context=0), np.asarray(bench.test_tasks)[:, 1], np.arange(0, 6.6, 0.5)
        )
        sections.insert(1, sinusoid_page.shift_section(metrics, by_b, np.asarray(bench.training_tasks)[:, 1]))
    sections += [*examples, *sinusoid_page.closing_sections(metrics, history, experiment.shift)]

    title = "Informed neural processes on sinusoids" + (", under a shift in b" if experiment.shift == "ood_b" else "")
    page = Page(title, introduction(experiment), sinusoid_page.findings(scores, summary, experiment.shift), sections)
    tables = {"metrics": metrics, "summary": summary, "history": history, "uncertainty": uncertainty}
    return Results(page, tables, sinusoid_page.headline(summary))


def _score(bench: SinusoidBench, name: str, seeds: list[Predictor]) -> list[pd.DataFrame]:
    patterns = {"none": ()} if name == "np" else bench.family.patterns
    test = bench.test[: bench.sizes.nuts_tasks] if name == "nuts" else bench.test
    frames = [bench.score(name, seeds, test, patterns, paper=True).assign(split="test")]
    if bench.experiment.shift == "ood_b" and name != "nuts":
        # New readings of the training tasks. Their true posterior has the training prior.
        train = bench.episodes(bench.family.train, bench.training_tasks[: bench.sizes.test_tasks], "train")
        seeds = [dataclasses.replace(s, prior=bench.family.train) if isinstance(s, Quadrature) else s for s in seeds]
        label = f"{name}, train split"
        frames.append(bench.score(name, seeds, train, patterns, paper=True, progress=label).assign(split="train"))
    return frames

"""The main comparison on sinusoids: the learners beside exact Bayes (INP paper, 5.1 and A.8.4)."""

import concurrent.futures
import dataclasses
import functools
from typing import Any

import jax
import numpy as np
import pandas as pd

from informed_np.baselines.nuts import NUTS
from informed_np.baselines.quadrature import Quadrature
from informed_np.core.predictor import Predictor
from informed_np.experiments.common.model_names import AR, all_names, learner_of, learners_of
from informed_np.experiments.common.run_folder import Results, RunFolder
from informed_np.experiments.common.summary import binned, with_gap
from informed_np.experiments.settings import Experiment
from informed_np.experiments.sinusoid import report
from informed_np.experiments.sinusoid.examples import example_sections
from informed_np.experiments.sinusoid.findings import findings
from informed_np.experiments.sinusoid.setup import SinusoidSetup, introduction
from informed_np.report.page import Page
from informed_np.report.tables import select

MODELS = ("np", "inp", "conjugate", "exact", "nuts")
Predictors = dict[str, list[Predictor]]  # For each name, one for each seed.


def run(experiment: Experiment, folder: RunFolder) -> Results:
    names = experiment.chosen_models(MODELS, all_names("exact", "nuts"))
    setup = SinusoidSetup(experiment, folder)
    setup.begin(names)
    truths: Predictors = {"exact": [Quadrature(setup.family.test)]}  # Always there: the gap needs it.
    if "nuts" in names:
        truths["nuts"] = [NUTS(setup.family.test)]

    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        score_truths: Any = functools.partial(_score, setup, truths)
        # A smoke run is mostly compilation, which leaves a core idle. Other runs keep their timings clean.
        if experiment.budget == "smoke" and jax.device_count() == 1:
            score_truths = pool.submit(score_truths, quiet=True).result
        for name in learners_of(names):
            setup.train(name)
        learners = setup.predictors(names)
        scores = with_gap(pd.concat([*_score(setup, learners), *score_truths()], ignore_index=True))
    tables = setup.tables(scores)
    metrics, summary = tables["metrics"], tables["summary"]

    with folder.timed("examples"):
        shown = {name: runs[0].model for name, runs in setup.trained.items() if name != "np"}
        examples, tables["uncertainty"] = example_sections(setup, shown | {"exact": truths["exact"][0]})
    sections = report.score_sections(metrics, summary, experiment.shift)
    if experiment.shift == "ood_b":
        test_b, training_b = (np.asarray(tasks)[:, 1] for tasks in (setup.test_tasks, setup.training_tasks))
        by_b = binned(select(scores, split="test", n_context=0), test_b, np.arange(0, 6.6, 0.5))
        sections.insert(1, report.shift_section(metrics, by_b, training_b))
    sections += [*examples, *report.closing_sections(metrics, tables["history"], experiment.shift)]

    title = "Informed neural processes on sinusoids" + (", under a shift in b" if experiment.shift == "ood_b" else "")
    page = Page(title, introduction(experiment), findings(scores, summary, experiment.shift), sections)
    return Results(page, tables, report.headline(summary))


def _score(setup: SinusoidSetup, scored: Predictors, quiet: bool = False) -> list[pd.DataFrame]:
    splits = {"test": (setup.test, setup.family.test)}
    if setup.experiment.shift == "ood_b":
        tasks = setup.training_tasks[: setup.sizes.test_tasks]
        splits["train"] = (setup.episodes(setup.family.train, tasks, "train"), setup.family.train)
    frames = []
    for name, seeds in scored.items():
        patterns = {"none": ()} if learner_of(name) == "np" else setup.family.patterns
        for split in ["test"] if name == "nuts" else splits:
            episodes, prior = splits[split]
            episodes = episodes[: setup.sizes.nuts_tasks] if name == "nuts" else episodes
            # The true posterior of a split's tasks has that split's prior.
            seeds = [dataclasses.replace(s, prior=prior) if isinstance(s, Quadrature) else s for s in seeds]
            with setup.folder.timed(f"score_{name}"):
                label = None if quiet else f"scoring {name}, {split}"
                # The paper's estimator would take 32 autoregressive samples of 100 targets in every cell.
                options = {"targets": setup.sizes.targets, "paper": not name.endswith(AR), "progress": label}
                frame = setup.score(name, seeds, episodes, patterns, **options)
            frames.append(frame.assign(split=split))
    return frames

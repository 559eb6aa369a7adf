"""The main comparison on sinusoids: the learners beside exact Bayes (INP paper, 5.1 and A.8.4)."""

import concurrent.futures
import dataclasses
import functools
from typing import Any

import jax
import pandas as pd

from informed_np.baselines.nuts import NUTS
from informed_np.baselines.quadrature import Quadrature
from informed_np.core.predictor import Predictor
from informed_np.experiments.common.model_names import AR, all_names, learners_of, patterns_for
from informed_np.experiments.common.run_folder import Results, RunFolder
from informed_np.experiments.common.summary import with_gap
from informed_np.experiments.settings import Experiment
from informed_np.experiments.sinusoid import report
from informed_np.experiments.sinusoid.examples import example_sections
from informed_np.experiments.sinusoid.setup import SinusoidSetup

MODELS = ("np", "inp", "conjugate", "exact", "nuts")
Predictors = dict[str, list[Predictor]]  # For each name, one for each seed.


def run(experiment: Experiment, folder: RunFolder) -> Results:
    names = experiment.chosen_models(MODELS, all_names("exact", "nuts"))
    setup = SinusoidSetup(experiment, folder)
    setup.begin(names)
    references: Predictors = {"exact": [Quadrature(setup.family.test)]}  # Always there: the gap needs it.
    if "nuts" in names:
        references["nuts"] = [NUTS(setup.family.test)]

    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        score_references: Any = functools.partial(_score, setup, references)
        # A smoke run is mostly compilation, which leaves a core idle. Other runs keep their timings clean.
        if experiment.budget == "smoke" and jax.device_count() == 1:
            score_references = pool.submit(score_references, quiet=True).result
        for name in learners_of(names):
            setup.train(name)
        learners = setup.predictors(names)
        scores = with_gap(pd.concat([*_score(setup, learners), *score_references()], ignore_index=True))
    tables = setup.tables(scores)
    with folder.timed("examples"):
        shown = {name: runs[0].model for name, runs in setup.trained.items() if name != "np"}
        examples, tables["uncertainty"] = example_sections(setup, shown | {"exact": references["exact"][0]})
    return Results(report.page(setup, scores, tables, examples), tables, report.headline(tables["summary"]))


def _score(setup: SinusoidSetup, scored: Predictors, quiet: bool = False) -> list[pd.DataFrame]:
    splits = {"test": (setup.test, setup.family.test)}
    if setup.experiment.shift == "ood_b":
        tasks = setup.training_tasks[: setup.sizes.test_tasks]
        splits["train"] = (setup.episodes(setup.family.train, tasks, "train"), setup.family.train)
    frames = []
    for name, seeds in scored.items():
        for split in ["test"] if name == "nuts" else splits:
            episodes, prior = splits[split]
            episodes = episodes[: setup.sizes.nuts_tasks] if name == "nuts" else episodes
            # The true posterior of a split's tasks has that split's prior.
            seeds = [dataclasses.replace(s, prior=prior) if isinstance(s, Quadrature) else s for s in seeds]
            label = None if quiet else f"scoring {name}, {split}"
            # The paper's estimator would take 32 autoregressive samples of 100 targets in every cell.
            options = {"targets": setup.sizes.targets, "paper": not name.endswith(AR), "progress": label}
            frame = setup.score(name, seeds, episodes, patterns_for(name, setup.family.patterns), **options)
            frames.append(frame.assign(split=split))
    return frames

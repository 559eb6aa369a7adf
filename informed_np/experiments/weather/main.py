"""A day's temperatures from its first readings, given its extremes or a forecast in words (INP paper, 5.2.1)."""

import dataclasses
from pathlib import Path

import numpy as np
import pandas as pd

from informed_np.core.system import devices
from informed_np.curves import model_folder
from informed_np.curves.fitted import BASELINE, Fitted
from informed_np.curves.networks import Networks
from informed_np.experiments.common.downloads import given_or_downloaded
from informed_np.experiments.common.model_names import all_names, learners_of
from informed_np.experiments.common.run_folder import Results, RunFolder
from informed_np.experiments.common.setup import Candidate
from informed_np.experiments.settings import Experiment
from informed_np.experiments.weather import report
from informed_np.experiments.weather.data import read_weather
from informed_np.experiments.weather.examples import example_sections
from informed_np.experiments.weather.pairs import score_pairs
from informed_np.experiments.weather.recipes import recipe
from informed_np.experiments.weather.setup import PATTERNS, WeatherSetup
from informed_np.report.page import Page
from informed_np.training.trainer import Trained


def run(experiment: Experiment, folder: RunFolder) -> Results:
    names = experiment.chosen_models(("np", "inp", "conjugate", BASELINE), all_names(BASELINE))
    kinds = experiment.chosen_knowledge(tuple(PATTERNS))
    recipes = {name: recipe(name, experiment) for name in learners_of(names)}
    with folder.timed("read"):
        weather = read_weather(given_or_downloaded(experiment.data_dir, "temperatures"))
        setup = WeatherSetup(experiment, folder, weather, names)
    sizes = dataclasses.asdict(setup.sizes) | weather.days.split.value_counts().to_dict()
    folder.begin(models=names, knowledge=kinds, sizes=sizes, recipes=recipes, towers=setup.encoder_ids)
    trained = {name: setup.train(name) for name in recipes}
    candidates = [setup.candidate(name) for name in names if name != BASELINE]
    if BASELINE in setup.names:
        with folder.timed("train_gaussian"):
            candidates += [Candidate(BASELINE, {k: f}, [setup.gaussian(f)]) for k, f in setup.patterns.items()]

    scores = pd.concat([setup.score_days(candidate) for candidate in candidates], ignore_index=True)
    pairs = [score_pairs(setup, candidate) for candidate in candidates if "text" in candidate.patterns]
    tables = setup.tables(scores)
    tables["history"]["validation"] = setup.in_degrees(tables["history"].validation)
    if pairs:
        tables["pairs"] = pd.concat(pairs, ignore_index=True)
    if {"np", "inp"} <= set(names) and kinds:
        tables["gains"] = report.paper_gains(scores)

    with folder.timed("examples"):
        examples = example_sections(setup, [candidate for candidate in candidates if candidate.name != BASELINE])
    findings = list(report.findings(scores, tables["summary"], tables.get("pairs")))
    if "conjugate" in trained and devices.is_lead_host():
        _save(setup, trained["conjugate"][0], findings, tables["metrics"], folder.path / "model")
    sections = list(report.sections(tables, examples))
    page = Page("Informed neural processes on the weather", report.introduction(setup), findings, sections)
    return Results(page, tables, report.headline(tables["summary"], tables.get("pairs")))


def _save(setup: WeatherSetup, run: Trained, findings: list[str], metrics: pd.DataFrame, path: Path) -> None:
    """As a model folder, so that `predict` takes any forecast that the user cares to write."""
    experiment = setup.experiment
    dataset = setup.days.dataset
    options = recipe("conjugate", experiment).options
    settings = {"model": "conjugate", "options": options, "seed": experiment.seed, "best_step": run.step}
    settings["members"] = run.model.size
    learner = Networks(run.model, dataset.columns.layout)
    baseline = setup.gaussian(dataset.columns.layout.schema.names)
    scored = metrics[metrics.model.isin(["conjugate", BASELINE])].dropna(axis=1)
    verdict = [finding for finding in findings if "conjugate" in finding]
    rng = np.random.default_rng(experiment.seed)
    model_folder.save(Fitted.of(dataset, learner, baseline, settings, verdict, scored, rng), path)

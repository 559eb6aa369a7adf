"""From settings to a finished run folder."""

import dataclasses
import importlib
from pathlib import Path

import pandas as pd

from informed_np.experiments.common.run_folder import RunFolder
from informed_np.experiments.settings import Experiment


@dataclasses.dataclass(frozen=True)
class Run:
    """A finished run: its report's path, the content of `metrics.csv`, and a short table of headline scores."""

    report: Path
    metrics: pd.DataFrame
    headline: pd.DataFrame


def run_experiment(experiment: Experiment) -> Run:
    """Train, score and report. Running the same settings again resumes from the checkpoints."""
    experiment.check()
    # Each of these modules has run(experiment, folder).
    own_study = experiment.task == "sinusoid" and experiment.study is not None
    name = f"sinusoid.studies.{experiment.study}" if own_study else f"{experiment.task}.main"
    folder = RunFolder(experiment)
    results = importlib.import_module(f"informed_np.experiments.{name}").run(experiment, folder)
    folder.finish(results)
    return Run(folder.path / "report.html", results.tables["metrics"], results.headline)

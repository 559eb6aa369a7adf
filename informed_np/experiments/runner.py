"""From settings to a finished run folder."""

import contextlib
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
    name = f"{experiment.task}.main"
    if experiment.task == "sinusoid" and experiment.study is not None:
        name = f"sinusoid.studies.{experiment.study}"
    with contextlib.closing(RunFolder(experiment)) as folder:
        folder.check()
        results = importlib.import_module(f"informed_np.experiments.{name}").run(experiment, folder)
        folder.finish(results)
    return Run(folder.path / "report.html", results.tables["metrics"], results.headline)

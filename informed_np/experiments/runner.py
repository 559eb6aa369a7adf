"""From settings to a finished run folder."""

import dataclasses
from pathlib import Path

import pandas as pd

from informed_np.experiments import sinusoid, weather, wrong_knowledge
from informed_np.experiments.run_folder import RunFolder
from informed_np.experiments.settings import Experiment

# Each module has details(experiment) and run(experiment, folder).
_EXPERIMENTS = {
    ("sinusoid", None): sinusoid,
    ("sinusoid", "wrong_knowledge"): wrong_knowledge,
    ("weather", None): weather,
}


@dataclasses.dataclass(frozen=True)
class Run:
    """A finished run: its report's path, the content of `metrics.csv`, and a short table of headline scores."""

    report: Path
    metrics: pd.DataFrame
    headline: pd.DataFrame


def run_experiment(experiment: Experiment) -> Run:
    """Train, score and report. Running the same settings again resumes from the checkpoints."""
    experiment.check()
    module = _EXPERIMENTS[experiment.task, experiment.study]
    folder = RunFolder(experiment, module.details(experiment))
    results = module.run(experiment, folder)
    folder.finish(results)
    return Run(folder.path / "report.html", results.tables["metrics"], results.headline)

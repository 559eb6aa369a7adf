"""From settings to a finished run folder."""

import dataclasses
from pathlib import Path
from types import ModuleType

import pandas as pd

from informed_np.experiments import (
    aggregators,
    birds,
    complexity,
    correlation,
    gp,
    sinusoid,
    task_count,
    weather,
    wrong_knowledge,
)
from informed_np.experiments.run_folder import RunFolder
from informed_np.experiments.settings import Experiment

# Each module has details(experiment) and run(experiment, folder).
_TASKS = {"sinusoid": sinusoid, "weather": weather, "birds": birds, "gp": gp}
_STUDIES: dict[str | None, ModuleType] = {
    "wrong_knowledge": wrong_knowledge,
    "task_count": task_count,
    "complexity": complexity,
    "correlation": correlation,
    "aggregators": aggregators,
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
    module = _STUDIES.get(experiment.study, _TASKS[experiment.task])
    folder = RunFolder(experiment, module.details(experiment))
    results = module.run(experiment, folder)
    folder.finish(results)
    return Run(folder.path / "report.html", results.tables["metrics"], results.headline)

"""What every experiment does with its learners: seed them, train them into a run folder, and score them."""

import abc
import dataclasses
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jax
import pandas as pd
from jaxtyping import PRNGKeyArray

from informed_np.core.episode import Episode
from informed_np.core.predictor import Predictor
from informed_np.evaluation.sweep import sweep
from informed_np.experiments.run_folder import RunFolder
from informed_np.experiments.settings import Experiment
from informed_np.models.registry import MODELS
from informed_np.training.trainer import Trained


class Bench(abc.ABC):
    """All draws follow from the experiment's seed and a label, so one model's results don't depend on the others."""

    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment

    def key(self, label: str) -> PRNGKeyArray:
        return jax.random.fold_in(jax.random.key(self.experiment.seed), zlib.crc32(label.encode()))

    @abc.abstractmethod
    def train(self, name: str, *, checkpoints: Path | None = None) -> list[Trained]:
        """One trained model for each seed."""

    @abc.abstractmethod
    def depends_on(self, name: str) -> Any:
        """JSON of what shapes a model's weights besides the experiment's settings."""

    def train_in(self, folder: RunFolder, names: Sequence[str]) -> dict[str, list[Trained]]:
        """Train those of `names` that learn, resuming from the folder's checkpoints, and record the times."""
        settings = dataclasses.replace(self.experiment, study=None, models=None, data_dir=None, out=None)
        trained = {}
        for name in (name for name in names if name in MODELS):
            checkpoints = folder.checkpoints(name, [dataclasses.asdict(settings), self.depends_on(name)])
            with folder.timed(f"train_{name}"):
                trained[name] = self.train(name, checkpoints=checkpoints)
            folder.timings[f"train_{name}_compile"] = trained[name][0].compile_seconds
            folder.timings[f"train_{name}_steps"] = float(trained[name][0].history.seconds.iloc[-1])
        return trained

    def score(
        self,
        name: str,
        seeds: Sequence[Predictor],
        episodes: Episode,
        patterns: Mapping[str, Sequence[str]],
        **options: Any,
    ) -> pd.DataFrame:
        frames = [sweep(predictor, episodes, patterns, self.key("scores"), **options) for predictor in seeds]
        return pd.concat([frame.assign(model=name, seed=seed) for seed, frame in enumerate(frames)])


def histories(trained: Mapping[str, Sequence[Trained]]) -> pd.DataFrame:
    frames = [run.history.assign(model=name, seed=seed) for name in trained for seed, run in enumerate(trained[name])]
    return (
        pd.concat(frames, ignore_index=True)
        if frames
        else pd.DataFrame(columns=["model", "seed", "step", "validation"])
    )

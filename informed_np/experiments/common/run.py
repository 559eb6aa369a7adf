"""What every experiment does with its learners: seed them, train them into a run folder, and score them."""

import abc
import dataclasses
import functools
import zlib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import jax
import pandas as pd
from jaxtyping import PRNGKeyArray

from informed_np.core.episode import Episode
from informed_np.core.predictor import Predictor
from informed_np.evaluation.sweep import sweep
from informed_np.experiments.common.model_names import as_named, learner_of, learners_of
from informed_np.experiments.common.run_folder import RunFolder
from informed_np.experiments.settings import Experiment
from informed_np.training.trainer import Trained


class Seeded:
    """All draws follow from the experiment's seed and a label, so one model's results don't depend on the others."""

    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment

    def key(self, label: str) -> PRNGKeyArray:
        return jax.random.fold_in(jax.random.key(self.experiment.seed), zlib.crc32(label.encode()))

    def resume(
        self, folder: RunFolder, label: str, depends_on: Any, train: Callable[..., list[Trained]]
    ) -> list[Trained]:
        """Train on from the folder's checkpoints, and record the times."""
        settings = dataclasses.replace(self.experiment, study=None, models=None, sizes=None, data_dir=None, out=None)
        with folder.timed(f"train_{label}"):
            runs = train(checkpoints=folder.checkpoints(label, [settings, depends_on]))
        folder.timings[f"train_{label}_compile"] = runs[0].compile_seconds
        folder.timings[f"train_{label}_steps"] = float(runs[0].history.seconds.iloc[-1])
        return runs


class Bench(Seeded, abc.ABC):
    """For learners of episodes."""

    @abc.abstractmethod
    def train(self, name: str, *, checkpoints: Path | None = None) -> list[Trained]:
        """One trained model for each seed."""

    @abc.abstractmethod
    def depends_on(self, name: str) -> Any:
        """JSON or dataclasses of what shapes a model's weights besides the experiment's settings."""

    def train_in(self, folder: RunFolder, names: Sequence[str]) -> dict[str, list[Trained]]:
        """Train the learners behind `names`."""
        return {
            name: self.resume(folder, name, self.depends_on(name), functools.partial(self.train, name))
            for name in learners_of(names)
        }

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


def predictors(names: Sequence[str], trained: Mapping[str, Sequence[Trained]]) -> dict[str, list[Predictor]]:
    """For each name that stands for a learner, a predictor for each seed."""
    learned = (name for name in names if learner_of(name) in trained)
    return {name: [as_named(name, run.model) for run in trained[learner_of(name)]] for name in learned}


def histories(trained: Mapping[str, Sequence[Trained]]) -> pd.DataFrame:
    frames = [run.history.assign(model=name, seed=seed) for name in trained for seed, run in enumerate(trained[name])]
    return (
        pd.concat(frames, ignore_index=True)
        if frames
        else pd.DataFrame(columns=["model", "seed", "step", "validation"])
    )

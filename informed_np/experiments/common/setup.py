"""The skeleton of every experiment: seed the draws, train into the run folder, score, and tabulate."""

import dataclasses
import zlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Generic, TypeVar

import jax
import numpy as np
import pandas as pd
from flax import nnx
from jaxtyping import PRNGKeyArray

from informed_np.core.batching import vmap_in_chunks
from informed_np.core.episode import Episode
from informed_np.core.knowledge import Knowledge
from informed_np.core.predictor import Predictor
from informed_np.evaluation.metrics import metrics_table
from informed_np.evaluation.sweep import mean_nll, sweep
from informed_np.experiments.common.model_names import as_named, learner_of
from informed_np.experiments.common.run_folder import RunFolder
from informed_np.experiments.common.summary import summary_table
from informed_np.experiments.settings import Experiment
from informed_np.models.learner import batch_loss
from informed_np.training.rounds import Loss
from informed_np.training.settings import TrainSettings
from informed_np.training.trainer import Trained, train_together

Model = TypeVar("Model")


@dataclasses.dataclass(frozen=True)
class Candidate(Generic[Model]):
    """A model that is ready to score: its name, the knowledge patterns to score it on, and one copy for each seed."""

    name: str
    patterns: Mapping[str, Sequence[str]]
    seeds: list[Model]


class Setup:
    """An experiment's subclass adds its tasks and its models. `trained` holds the runs of each label so far.

    All draws follow from the experiment's seed and a label, so one model's results don't depend on the others.
    """

    def __init__(self, experiment: Experiment, folder: RunFolder | None = None) -> None:
        self.experiment = experiment
        self.folder = folder or RunFolder(experiment)
        self.seeds = range(experiment.seed_count)
        self.trained: dict[str, list[Trained]] = {}

    def key(self, label: str) -> PRNGKeyArray:
        return jax.random.fold_in(jax.random.key(self.experiment.seed), zlib.crc32(label.encode()))

    def rng(self, label: str) -> np.random.Generator:
        return np.random.default_rng(np.asarray(jax.random.key_data(self.key(label))))

    def validator(self, tasks: Any, score: Callable = mean_nll) -> Callable:
        """`score(tasks, key, model)` as a function of the model, with the same draws at every validation."""
        return jax.tree_util.Partial(score, tasks, self.key("validation draws"))

    def fit(
        self,
        label: str,
        models: Sequence[nnx.Module],
        sampler: Any,
        validate: Any,
        settings: TrainSettings,
        depends_on: Any,
        *,
        loss: Loss = batch_loss,
        keys: Sequence[PRNGKeyArray] | None = None,
        **options: Any,
    ) -> list[Trained]:
        """Train the models in one program, resuming from the folder's checkpoints, and record the times.

        Args:
            depends_on: JSON or dataclasses of what shapes the weights, besides the experiment's settings.
            keys: One for each model. By default there is a model for each seed.
            options: For `train_together`.
        """
        shared = dataclasses.replace(self.experiment, study=None, models=None, sizes=None, data_dir=None, out=None)
        checkpoints = self.folder.checkpoints(label, [shared, depends_on])
        keys = keys or [self.key(f"batches {seed}") for seed in self.seeds]
        options.setdefault("progress", f"training {label}")
        with self.folder.timed(f"train_{label}"):
            runs = train_together(models, loss, sampler, validate, settings, keys, checkpoints=checkpoints, **options)
        self.folder.timings[f"train_{label}_compile"] = runs[0].compile_seconds
        self.folder.timings[f"train_{label}_steps"] = float(runs[0].history.seconds.iloc[-1])
        self.trained[label] = runs
        return runs

    def predictors(self, names: Sequence[str]) -> dict[str, list[Predictor]]:
        """For each name that stands for a trained model, a predictor for each seed."""
        learned = [name for name in names if learner_of(name) in self.trained]
        return {name: [as_named(name, run.model) for run in self.trained[learner_of(name)]] for name in learned}

    def score(
        self,
        name: str,
        seeds: Sequence[Predictor],
        episodes: Episode,
        patterns: Mapping[str, Sequence[str]],
        **options: Any,
    ) -> pd.DataFrame:
        """The sweep of each seed's predictor, with the same draws for all."""
        with self.folder.timed(f"score_{name}"):
            frames = [sweep(predictor, episodes, patterns, self.key("scores"), **options) for predictor in seeds]
        return pd.concat([frame.assign(model=name, seed=seed) for seed, frame in enumerate(frames)])

    def history(self) -> pd.DataFrame:
        """The learning curves of all that has been trained."""
        frames = [
            run.history.assign(model=name, seed=seed)
            for name, runs in self.trained.items()
            for seed, run in enumerate(runs)
        ]
        if not frames:
            return pd.DataFrame(columns=["model", "seed", "step", "validation"])
        return pd.concat(frames, ignore_index=True)

    def tables(self, scores: pd.DataFrame, varied: Sequence[str] = ()) -> dict[str, pd.DataFrame]:
        """`metrics`, `summary` and `history`, from each task's scores."""
        summary = summary_table(scores, varied)
        return {"metrics": metrics_table(scores, varied), "summary": summary, "history": self.history()}


@jax.jit
def encode_tokens(tuned: Any, tokens: Knowledge) -> Knowledge:
    """What a model with a fine-tuned encoder reads in each task's tokens."""
    return vmap_in_chunks(tuned.read, tokens, chunk=16)

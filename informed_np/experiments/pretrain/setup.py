"""Running a trial: every repetition draws its own weights, split and examples, and goes through both phases."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
from flax import nnx
from jax.tree_util import Partial
from jaxtyping import Array, Float, PRNGKeyArray

from informed_np.experiments.common.run_folder import RunFolder
from informed_np.experiments.common.setup import Setup
from informed_np.experiments.pretrain.data.splits import Rows, taken
from informed_np.experiments.pretrain.problems import PPM_SCALE, Problem
from informed_np.experiments.pretrain.recipes import BATCH
from informed_np.experiments.pretrain.trials import Trial
from informed_np.experiments.settings import Experiment
from informed_np.nn.pretrained.hub import fingerprint
from informed_np.pretraining.labelled import Batches, Labelled
from informed_np.pretraining.supervised import mean_score, supervised_loss, usual_criterion
from informed_np.training.settings import TrainSettings
from informed_np.training.trainer import Trained

_SMOKE_EXAMPLES = 100


def _error(examples: Labelled, network: nnx.Module) -> jax.Array:
    """The share of mistakes, or the mean squared error."""
    return mean_score(examples, network, mistakes if examples.y.dtype.kind == "i" else usual_criterion)


_compiled_error = jax.jit(_error)


class PretrainSetup(Setup):
    """Within a repetition, all arms start from the same random weights and get the same batches of real data."""

    def __init__(self, experiment: Experiment, folder: RunFolder) -> None:
        super().__init__(experiment, folder)
        self._pretrained: dict[tuple, list[nnx.Sequential]] = {}

    def run(self, trial: Trial) -> tuple[list[nnx.Sequential], pd.DataFrame, pd.DataFrame]:
        """The fine-tuned networks, their scores with each repetition as a `task`, and their learning curves."""
        problem, repetitions = trial.problem, self._repetitions(trial.problem)
        batches: list[Any] = [Batches(self.training_set(problem, trial.size, r), BATCH) for r in repetitions]
        if trial.arm.concurrent:
            beside = (self.first_batches(problem, "prototypes", trial.versions, r, BATCH // 2) for r in repetitions)
            batches = [Joined(*both) for both in zip(batches, beside, strict=True)]
        settings = problem.schedule.tuning(self.experiment, trial.size, trial.share)
        label = f"{trial.model}-{trial.size}"
        runs = self._train(label, "tuning", trial, self._starts(trial), batches, settings)

        with self.folder.timed("score"):
            rows = [
                {"split": split, "task": r, "seed": 0, problem.metric: _as_metric(problem, float(error))}
                for r, run in enumerate(runs)
                for split, examples in (problem.data.tests | {"val": self._validation_set(problem, r)}).items()
                for error in [_compiled_error(self._thinned(examples), run.model)]
            ]
        curves = pd.concat(run.history.assign(repetition=r, metric=problem.metric) for r, run in enumerate(runs))
        curves["validation"] = _as_metric(problem, curves.validation)
        return [run.model for run in runs], pd.DataFrame(rows).assign(**trial.columns), curves.assign(**trial.columns)

    def training_set(self, problem: Problem, size: int, repetition: int) -> Labelled:
        rows = self._split(problem, repetition)[0]
        return taken(problem.data.pool, problem.data.draw(rows, size, self.rng(f"examples {repetition}")))

    def first_batches(self, problem: Problem, source: str, copies: int, repetition: int, batch: int = BATCH) -> Batches:
        """Samples and means come from all images outside the validation set, so they are extra labelled data."""
        examples, rng = problem.prototypes, self.rng(f"{source} {repetition}")
        if source != "prototypes":
            (images, labels), rows = problem.data.pool, self._split(problem, repetition)[0]
            classes = [rows[labels[rows] == label] for label in examples.y]
            chosen = [own if source == "means" else rng.choice(own, 1) for own in classes]
            examples = Labelled(np.stack([images[own].mean(axis=0, dtype=np.float32) for own in chosen]), examples.y)
        return Batches(
            examples, batch, problem.augment if copies > 1 else None, copies, rng.integers(2**32, dtype=np.uint32)
        )

    def _starts(self, trial: Trial) -> list[nnx.Sequential]:
        """The networks that fine-tuning starts from."""
        problem, arm, kept = trial.problem, trial.arm, trial.kept_layers
        phase = (problem, arm.first, trial.versions, arm.imagenet)
        if arm.first and phase not in self._pretrained:
            batches = [self.first_batches(problem, arm.first, trial.versions, r) for r in self._repetitions(problem)]
            label = f"{'imagenet_' * arm.imagenet}{arm.first}_x{trial.versions}"
            settings = problem.schedule.pretraining(self.experiment, trial.versions > 1)
            runs = self._train(label, "pretraining", trial, self._new(problem, arm.imagenet), batches, settings)
            self._pretrained[phase] = [run.model for run in runs]
        learnt = self._pretrained[phase] if arm.first else self._new(problem, arm.imagenet)
        if kept is None:
            return learnt
        return [
            _network(problem, [*_layers(old)[:kept], *_layers(new)[kept:]])
            for old, new in zip(learnt, self._new(problem, False), strict=True)
        ]

    def _new(self, problem: Problem, imagenet: bool) -> list[nnx.Sequential]:
        weights = [problem.published.weights] if imagenet and problem.published else []
        rngs = (nnx.Rngs(self.key(f"weights {r}")) for r in self._repetitions(problem))
        return [_network(problem, problem.build(own, *weights).layers) for own in rngs]

    def _train(
        self,
        label: str,
        phase: str,
        trial: Trial,
        networks: Sequence[nnx.Sequential],
        batches: list,
        settings: TrainSettings,
    ) -> list[Trained]:
        problem, repetitions = trial.problem, range(len(networks))
        validate: list[Any] = [Partial(_error, self._thinned(self._validation_set(problem, r))) for r in repetitions]
        keys, label = [self.key(f"{phase} {r}") for r in repetitions], f"{problem.network}-{label}"
        if phase == "tuning" and trial.kept_layers is not None:
            label += f"-k{trial.kept_layers}"
        elif phase == "tuning" and trial.copies != Trial.copies:
            label += f"-x{trial.copies}"

        # What training starts from and what it sees decide its result, so other data never resumes it.
        depends_on = [fingerprint(jax.tree.leaves((networks, batches, validate))), problem.augment, settings]
        in_turn = problem.data.has_classes and jax.default_backend() == "cpu"  # One convnet fills a CPU.
        options: dict[str, Any] = {"keys": keys, "progress": label.partition("-")[2], "in_turn": in_turn}
        runs = self.fit(label, networks, batches, validate, settings, depends_on, loss=supervised_loss, **options)
        del self.trained[label]  # A study's networks would not all fit in memory.
        return runs

    def _repetitions(self, problem: Problem) -> range:
        return range(problem.schedule.repeats(self.experiment))

    def _split(self, problem: Problem, repetition: int) -> tuple[Rows, Rows]:
        return problem.data.split(self.rng(f"split {repetition}"))

    def _validation_set(self, problem: Problem, repetition: int) -> Labelled:
        return problem.data.validation or taken(problem.data.pool, self._split(problem, repetition)[1])

    def _thinned(self, examples: Labelled) -> Labelled:
        return taken(examples, slice(_SMOKE_EXAMPLES)) if self.experiment.budget == "smoke" else examples


def _network(problem: Problem, layers: Sequence[Any]) -> nnx.Sequential:
    return nnx.Sequential(problem.prepare, nnx.Sequential(*layers))


def _layers(network: Any) -> list[Any]:
    return list(network.layers[1].layers)


def _as_metric(problem: Problem, error: Any) -> Any:
    return 1 - error if problem.metric == "accuracy" else PPM_SCALE * error**0.5


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Joined:
    """The very batches that `first` alone would give, each followed by one of `second`."""

    first: Batches
    second: Batches

    def __call__(self, key: PRNGKeyArray) -> Labelled:
        both = zip(self.first(key), self.second(jax.random.fold_in(key, 1)), strict=True)
        return Labelled(*map(jnp.concatenate, both))


def mistakes(outputs: Float[Array, "batch classes"], labels: Array) -> Float[Array, " batch"]:
    return (outputs.argmax(axis=-1) != labels).astype(float)

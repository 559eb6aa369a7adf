"""Running a trial: every repetition draws new weights, split and examples, and goes through both phases."""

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
from informed_np.experiments.pretrain.arms import LAYERS_UNDER_PROTOTYPES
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
    return mean_score(examples, network, _mistakes if examples.y.dtype.kind == "i" else usual_criterion)


class PretrainSetup(Setup):
    """Within a repetition, all arms start from the same random weights and get the same batches of real data.

    Each `run` adds to `scores`, which has a repetition as each `task`, and to the learning `curves`. `networks` has
    the first repetition of each arm's last trial.
    """

    def __init__(self, experiment: Experiment, folder: RunFolder) -> None:
        super().__init__(experiment, folder)
        self.scores: list[pd.DataFrame] = []
        self.curves: list[pd.DataFrame] = []
        self.networks: dict[str, nnx.Sequential] = {}
        self._pretrained: dict[tuple, list[nnx.Sequential]] = {}

    def run(self, trial: Trial) -> None:
        """Pre-train if the arm does, fine-tune, and score."""
        problem = trial.problem
        batches = [self._tuning_batches(trial, r) for r in self._repetitions(problem)]
        settings = problem.schedule.tuning(self.experiment, trial.size, trial.share)
        runs = self._train(trial.label, "tuning", problem, self._starts(trial), batches, settings)
        self.networks[trial.model] = runs[0].model

        rows = []
        with self.folder.timed("score"):
            for r, run in enumerate(runs):
                for split, examples in (problem.data.tests | {"val": self._validation_set(problem, r)}).items():
                    error = float(jax.jit(_error)(self._thinned(examples), run.model))
                    rows.append({"split": split, "task": r, "seed": 0, problem.metric: _as_metric(problem, error)})
        self.scores.append(pd.DataFrame(rows).assign(**trial.columns))
        curves = pd.concat(run.history.assign(repetition=r, metric=problem.metric) for r, run in enumerate(runs))
        self.curves.append(curves.assign(validation=_as_metric(problem, curves.validation), **trial.columns))

    def pretraining_batches(self, problem: Problem, source: str, copies: int, repetition: int) -> Batches:
        """Samples and means come from all images outside the validation set, so they are extra labelled data."""
        examples = problem.prototypes
        rng = self.rng(f"{source} {repetition}")
        if source != "prototypes":
            images, labels = problem.data.pool
            rows, _ = self._split(problem, repetition)
            classes = [rows[labels[rows] == label] for label in examples.y]
            chosen = classes if source == "means" else [rng.choice(each, 1) for each in classes]
            examples = Labelled(np.stack([images[each].mean(axis=0, dtype=np.float32) for each in chosen]), examples.y)
        augment = problem.augment if copies > 1 else None
        return Batches(examples, BATCH, augment, copies, rng.integers(2**32, dtype=np.uint32))

    def _tuning_batches(self, trial: Trial, repetition: int) -> "Batches | Joined":
        data = trial.problem.data
        rows, _ = self._split(trial.problem, repetition)
        real = Batches(taken(data.pool, data.draw(rows, trial.size, self.rng(f"examples {repetition}"))), BATCH)
        if not trial.arm.concurrent:
            return real
        prototypes = self.pretraining_batches(trial.problem, "prototypes", trial.versions, repetition)
        return Joined(real, dataclasses.replace(prototypes, batch=BATCH // 2))

    def _starts(self, trial: Trial) -> list[nnx.Sequential]:
        """The networks that fine-tuning starts from."""
        problem, arm, kept = trial.problem, trial.arm, trial.kept_layers
        phase = (problem, arm.first, trial.versions, arm.imagenet)
        if arm.first and phase not in self._pretrained:
            repetitions = self._repetitions(problem)
            batches = [self.pretraining_batches(problem, arm.first, trial.versions, r) for r in repetitions]
            label = f"{'imagenet_' if arm.imagenet else ''}{arm.first}_x{trial.versions}"
            settings = problem.schedule.pretraining(self.experiment, trial.versions > 1)
            starts = self._new(problem, arm.imagenet)
            if arm.imagenet:
                starts = self._truncated(problem, starts, LAYERS_UNDER_PROTOTYPES)
            runs = self._train(label, "pretraining", problem, starts, batches, settings)
            self._pretrained[phase] = [run.model for run in runs]
        learnt = self._pretrained[phase] if arm.first else self._new(problem, arm.imagenet)
        return learnt if kept is None else self._truncated(problem, learnt, kept)

    def _truncated(self, problem: Problem, learnt: list[nnx.Sequential], kept: int) -> list[nnx.Sequential]:
        """With random weights after the first `kept` layers."""
        return [
            _network(problem, [*_layers(old)[:kept], *_layers(new)[kept:]])
            for old, new in zip(learnt, self._new(problem, False), strict=True)
        ]

    def _new(self, problem: Problem, imagenet: bool) -> list[nnx.Sequential]:
        weights = [problem.published.weights] if imagenet and problem.published else []
        rngs = (nnx.Rngs(self.key(f"weights {r}")) for r in self._repetitions(problem))
        return [_network(problem, problem.build(each, *weights).layers) for each in rngs]

    def _train(
        self, label: str, phase: str, problem: Problem, networks: list, batches: list, settings: TrainSettings
    ) -> list[Trained]:
        repetitions = self._repetitions(problem)
        validate = [Partial(_error, self._thinned(self._validation_set(problem, r))) for r in repetitions]
        keys = [self.key(f"{phase} {r}") for r in repetitions]
        # What training starts from and what it sees decide its result, so other data never resumes it.
        depends_on = [fingerprint(jax.tree.leaves((networks, batches, validate))), problem.augment, settings]
        in_turn = problem.data.has_classes and jax.default_backend() == "cpu"  # One convnet fills a CPU.
        options: dict[str, Any] = {"keys": keys, "progress": label, "in_turn": in_turn}
        label = f"{problem.network}-{label}"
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
    """The same batches that `first` alone would give, each followed by one of `second`."""

    first: Batches
    second: Batches

    def __call__(self, key: PRNGKeyArray) -> Labelled:
        both = zip(self.first(key), self.second(jax.random.fold_in(key, 1)), strict=True)
        return Labelled(*map(jnp.concatenate, both))


def _mistakes(outputs: Float[Array, "batch classes"], labels: Array) -> Float[Array, " batch"]:
    return (outputs.argmax(axis=-1) != labels).astype(float)

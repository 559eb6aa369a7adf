"""What the INP paper's studies share: many small trainings that differ in one setting, scored on the same tasks."""

import dataclasses
import functools
import itertools
import math
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np
import pandas as pd
from jax.tree_util import Partial
from jaxtyping import Float

from informed_np.baselines.quadrature import Quadrature
from informed_np.core.episode import Episode
from informed_np.core.predictor import Predictor
from informed_np.core.system.progress import progress_bar
from informed_np.evaluation.metrics import metrics_table
from informed_np.evaluation.sweep import CONTEXT_SIZES, mean_nll, restrict
from informed_np.experiments.common.model_names import as_named
from informed_np.experiments.common.protocol import reveal_one_of, spread_over_cells
from informed_np.experiments.common.run_folder import RunFolder
from informed_np.experiments.common.summary import with_gap
from informed_np.experiments.settings import Experiment
from informed_np.experiments.sinusoid.recipes import study_recipe
from informed_np.experiments.sinusoid.setup import SinusoidSetup
from informed_np.models.registry import MODELS, build
from informed_np.tasks.sinusoid import LAYOUT, SCHEMA, SinusoidSampler
from informed_np.training.recipe import Recipe

Tasks = Float[np.ndarray, "_tasks 3"]  # The underscore lets two of them differ in length.
ONE_OR_TWO = ("a", "b", "c", "ab", "bc", "ac")
_MASKING_RATE = 0.3


@dataclasses.dataclass(frozen=True)
class Arm:
    """One setting of a study: its columns in the tables, and its tasks."""

    labels: dict[str, Any]
    training: Tasks
    validation: Tasks


def uninformed(model: str) -> str:
    """The name of the same model trained without any knowledge."""
    return "np" if model == "inp" else f"{model}_uninformed"


def study_models(experiment: Experiment) -> tuple[str, ...]:
    """Each comes with its uninformed baseline, so naming `np` asks for `inp`."""
    names = experiment.chosen_models(("inp", "conjugate"), tuple(MODELS))
    return tuple(dict.fromkeys("inp" if name == "np" else name for name in names))


class StudySetup(SinusoidSetup):
    """Collects the scores of each `add`. `varied` has the columns in which the arms differ.

    Each test task reveals one of the patterns in `shown`, in turn. `other_tasks` replaces the default test tasks.
    """

    def __init__(
        self, experiment: Experiment, folder: RunFolder, shown: Sequence[str], other_tasks: Tasks | None = None
    ) -> None:
        super().__init__(experiment, folder)
        self.shown = shown
        self.has_truth = other_tasks is None
        self.varied: list[str] = []
        self.label = shown[0] if len(shown) == 1 else "mixed"
        self.test = self._with_patterns(self.test_tasks if other_tasks is None else other_tasks, "test")
        self._scores: list[pd.DataFrame] = []
        self._histories: list[pd.DataFrame] = []

    def recipe(self, name: str) -> Recipe:
        return study_recipe(name, self.experiment)

    def arm(self, count: int, **labels: Any) -> Arm:
        """With the first `count` of the default training tasks."""
        return Arm(labels, np.asarray(self.training_tasks)[:count], np.asarray(self.validation_tasks))

    def add(
        self, model: str, arms: Sequence[Arm], reveals: Sequence[str], on_training_tasks: bool = False, **options: Any
    ) -> None:
        """Train `model` for every arm and seed in one program, and score each.

        Training reveals one of the patterns in `reveals`. If there are none, the model is the uninformed baseline.
        `options` go to the model's class.
        """
        self.varied = list(arms[0].labels)
        name = model if reveals else uninformed(model)
        label = "_".join([name, *(str(v) for k, v in arms[0].labels.items() if all(a.labels[k] == v for a in arms))])
        runs = list(itertools.product(arms, self.seeds))
        recipe = self.recipe(model).overridden(None, **options)
        architecture = name if name in MODELS else model
        trained = self.fit(
            label,
            [build(architecture, LAYOUT, self.key(f"weights {seed}"), **recipe.options) for _, seed in runs],
            self._samplers([arm for arm, _ in runs], recipe, reveals),
            [self._validator(arm, reveals) for arm, _ in runs],
            recipe.training,
            [self.experiment.study, recipe, [arm.labels for arm in arms], reveals],
            keys=[self.key(f"batches {seed}") for _, seed in runs],
        )

        with progress_bar(f"scoring {label}", len(runs)) as report:
            for done, ((arm, seed), run) in enumerate(zip(runs, trained, strict=True), 1):
                splits = {"test": self.test}
                if on_training_tasks:
                    splits["train"] = self._with_patterns(np.resize(arm.training, (self.sizes.test_tasks, 3)), "train")
                for split, episodes in splits.items():
                    frame = self._sweep(label, as_named(name, run.model), episodes, bool(reveals), paper=True)
                    task = frame.task % len(arm.training) if split == "train" else frame.task
                    self._scores.append(frame.assign(model=name, split=split, seed=seed, task=task, **arm.labels))
                self._histories.append(run.history.assign(model=name, seed=seed, **arm.labels))
                report(done, "")

    @functools.cached_property
    def scores(self) -> pd.DataFrame:
        """The scores of every task, with `gap` on the default test tasks. Read this after the last `add`."""
        scores = pd.concat(self._scores, ignore_index=True)
        if not self.has_truth:
            return scores
        exact = self._sweep("exact", Quadrature(self.family.test), self.test, True).assign(split="test")
        return scores.assign(gap=with_gap(pd.concat([scores, exact], ignore_index=True)).gap)

    @functools.cached_property
    def metrics(self) -> pd.DataFrame:
        return metrics_table(self.scores, self.varied)

    def history(self) -> pd.DataFrame:
        return pd.concat(self._histories, ignore_index=True)

    def _samplers(self, arms: Sequence[Arm], recipe: Recipe, reveals: Sequence[str]) -> list[SinusoidSampler]:
        probabilities = {tuple(pattern): (1 - _MASKING_RATE) / len(reveals) for pattern in reveals}
        masking = reveal_one_of(probabilities | {(): 1 - sum(probabilities.values())})
        # Each arm's tasks repeat to one length, so that all arms have one shape.
        pool = (math.lcm(*(len(arm.training) for arm in arms)), 3)
        shape = (recipe.batch, recipe.context, recipe.targets)
        return [SinusoidSampler(self.family.train, np.resize(arm.training, pool), masking, *shape) for arm in arms]  # type: ignore[arg-type]

    def _validator(self, arm: Arm, reveals: Sequence[str]) -> Partial:
        full = self.episodes(self.family.train, arm.validation, "validation")
        patterns = {"none": ()} | {pattern: tuple(pattern) for pattern in reveals}
        return Partial(_validate, spread_over_cells(dataclasses.replace(full, targets=full.targets[:, :8]), patterns))

    def _with_patterns(self, tasks: Any, label: str) -> Episode:
        cells = [(self.shown[task % len(self.shown)], max(CONTEXT_SIZES)) for task in range(len(tasks))]
        return jax.device_get(restrict(self.episodes(self.family.test, tasks, label), cells))

    def _sweep(self, name: str, model: Predictor, episodes: Episode, informed: bool, **options: Any) -> pd.DataFrame:
        patterns = {"none": ()} | ({self.label: SCHEMA.names} if informed else {})
        return self.score(name, [model], episodes, patterns, targets=self.sizes.targets, joint=False, **options)


def _validate(episodes: Episode, model: Predictor) -> jax.Array:
    return mean_nll(episodes, jax.random.key(0), model)

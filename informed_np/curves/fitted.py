"""Everything that fitting leaves, and that a model folder holds."""

import dataclasses
import functools
from typing import Any, Self, TypedDict

import msgspec
import numpy as np
import pandas as pd

from informed_np.baselines.gaussian import Gaussian
from informed_np.core import limits
from informed_np.core.episode import Layout
from informed_np.core.knowledge import Knowledge
from informed_np.core.predictor import Predictor
from informed_np.curves.columns.axes import usual_targets
from informed_np.curves.columns.columns import Columns
from informed_np.curves.columns.dataset import Dataset
from informed_np.curves.columns.fields import to_knowledge
from informed_np.models.autoregression import Autoregressive
from informed_np.models.ensemble import Ensemble
from informed_np.models.extrapolation import Extrapolated
from informed_np.models.learner import Learner
from informed_np.models.robust import Robust

BASELINE = "gaussian"
_KEPT_TASKS = 256


class _Metrics(TypedDict):
    model: list[str]
    knowledge: list[str]
    n_context: list[int]
    metric: list[str]
    value: list[float]
    stderr: list[float]


class Record(TypedDict):
    """The settings, counts and scores of a fit, as `model.json` holds them under `fit`."""

    model: str
    options: dict[str, Any]
    best_step: int
    seed: int
    members: int
    tasks: int
    readings: int
    verdict: list[str]
    metrics: _Metrics


@dataclasses.dataclass(frozen=True, eq=False)
class Fitted:
    """`learner` is None if the model is the baseline itself. `record` is a `Record`.

    `arrays` holds `usual_targets`, `example_knowledge` (the knowledge of some training tasks) and `fingerprints`.
    """

    columns: Columns
    learner: Ensemble | None
    baseline: Gaussian
    record: dict[str, Any]
    arrays: dict[str, np.ndarray]

    @classmethod
    def of(
        cls,
        dataset: Dataset,
        learner: Ensemble | None,
        baseline: Gaussian,
        settings: dict[str, Any],
        verdict: list[str],
        metrics: pd.DataFrame,
        rng: np.random.Generator,
    ) -> Self:
        """`settings` has `model`, `options`, `best_step` and `seed`."""
        counts = {
            "members": 0 if learner is None else learner.size,
            "tasks": len(dataset.ids),
            "readings": len(dataset.x),
        }
        arrays = {
            "usual_targets": usual_targets(dataset.columns.axes, dataset.x),
            "example_knowledge": dataset.known[rng.permutation(len(dataset.ids))[:_KEPT_TASKS]],
            "fingerprints": np.sort(dataset.fingerprints()),
        }
        record = settings | counts | {"verdict": verdict, "metrics": metrics.to_dict("list")}
        return cls(dataset.columns, learner, baseline, record, arrays)

    def check(self) -> None:
        """Raise if the record has a wrong type, or if the columns are not those that the arrays were made for."""
        msgspec.convert(self.record, Record)
        columns, units, examples = self.columns, self.columns.units, self.arrays["example_knowledge"]
        knowledge = to_knowledge(columns.fields, examples, only_used=self.learner is None).plain()
        counts = {
            "scores": [len(column) for column in self.record["metrics"].values()],
            "x columns": [len(columns.axes), len(self.baseline.nodes)],
            "y columns": [len(columns.outputs), len(units.centre), len(units.scale), len(self.baseline.forms.table)],
            "fields": [sum(field.width for field in columns.fields), examples.shape[1]],
            "categories": [knowledge.schema.width, len(self.baseline.centre)],
        }
        for what, found in counts.items():
            if len(set(found)) > 1:
                raise ValueError(f"its counts of {what} disagree")

    @functools.cached_property
    def predictor(self) -> Predictor:
        return Extrapolated(self.baseline) if self.learner is None else guarded(self.learner, self.columns.layout)

    def encode(self, knowledge: Knowledge) -> Knowledge:
        """A batch of NumPy knowledge as `predictor` takes it."""
        return knowledge

    @property
    def gives_trust(self) -> bool:
        return self.learner is not None and has_evidence(self.learner)

    @property
    def most_context(self) -> int:
        if self.learner is None or len(self.columns.axes) > 1:
            return limits.DENSE_POINTS
        return self.learner.model.most_context


def has_evidence(model: Learner | Ensemble) -> bool:
    return type(_member(model)).log_evidence is not Predictor.log_evidence


def guarded(model: Learner | Ensemble, layout: Layout) -> Predictor:
    """The model as users get it: robust to wrong knowledge if it has an evidence, and wide beyond training's x."""
    if layout.schema.fields and has_evidence(model):
        return Extrapolated(Robust(model))
    return Extrapolated(model if _member(model).samples_well else Autoregressive(model))


def _member(model: Learner | Ensemble) -> Learner:
    return model.model if isinstance(model, Ensemble) else model

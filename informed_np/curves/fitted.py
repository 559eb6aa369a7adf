"""Everything that fitting leaves, and that a model folder holds."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NotRequired, Self, TypedDict

import msgspec
import numpy as np
import pandas as pd

from informed_np.baselines.gaussian import Gaussian
from informed_np.core import limits
from informed_np.core.errors import InputError
from informed_np.core.pipeline import Pipeline
from informed_np.curves.columns.axes import usual_targets
from informed_np.curves.columns.columns import Columns
from informed_np.curves.columns.dataset import Dataset
from informed_np.curves.columns.fields import to_knowledge
from informed_np.models.empirical.model import EmpiricalPrior
from informed_np.models.extrapolation import Extrapolated
from informed_np.tables.readings import Readings

if TYPE_CHECKING:
    from informed_np.curves.networks import Networks
    from informed_np.models.general.prior import GeneralPrior, LoneCurve

BASELINE, DEFAULT_MODEL, GENERAL = "gaussian", "conjugate", "general"
METRICS = ["model", "knowledge", "n_context", "metric", "value", "stderr"]
_KEPT_TASKS = 256


def refusal(model: str, what: str) -> InputError:
    if model == DEFAULT_MODEL:
        return InputError(
            f"{model} as a network, which prototypes and release 0.1 make it, can't take {what}. "
            "Fit it anew without prototypes."
        )
    return InputError(f"The model {model} can't take {what}. The default model, {DEFAULT_MODEL}, can.")


def curve_sizes(dataset: Dataset) -> dict[str, np.ndarray]:
    """The x at which the shortest training curves stop, and how far a typical one moves in each output."""
    by_task = pd.DataFrame(np.c_[dataset.x[:, 0], dataset.y]).groupby(dataset.task)
    swings = (by_task.max() - by_task.min()).median().to_numpy()[1:]
    return {"earliest_end": np.array([by_task.max()[0].quantile(0.02, "lower")]), "swings": swings}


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
    expect: NotRequired[list[str]]
    parameters: NotRequired[list[str]]


@dataclasses.dataclass(frozen=True, eq=False)
class Fitted:
    """`learner` is None if the model is the baseline itself, and only the general model has no `baseline`.

    `record` is a `Record`.

    `arrays` holds `usual_targets`, `example_knowledge` (the knowledge of some training tasks) and `fingerprints`,
    and since format 2 the `curve_sizes`.
    """

    columns: Columns
    learner: "EmpiricalPrior | GeneralPrior | Networks | None"
    baseline: Gaussian | None
    record: dict[str, Any]
    arrays: dict[str, np.ndarray]

    @classmethod
    def of(
        cls,
        dataset: Dataset,
        learner: "EmpiricalPrior | Networks | None",
        baseline: Gaussian,
        settings: dict[str, Any],
        verdict: list[str],
        metrics: pd.DataFrame,
        rng: np.random.Generator,
    ) -> Self:
        """`settings` has `model`, `options`, `best_step`, `members` and `seed`."""
        counts = {"tasks": len(dataset.ids), "readings": len(dataset.x)}
        record = settings | counts | {"verdict": verdict, "metrics": metrics.to_dict("list")}
        return cls(dataset.columns, learner, baseline, record, cls.arrays_of(dataset, rng))

    @staticmethod
    def arrays_of(dataset: Dataset, rng: np.random.Generator) -> dict[str, np.ndarray]:
        return curve_sizes(dataset) | {
            "usual_targets": usual_targets(dataset.columns.axes, dataset.x),
            "example_knowledge": dataset.known[rng.permutation(len(dataset.ids))[:_KEPT_TASKS]],
            "fingerprints": np.sort(dataset.fingerprints()),
        }

    @property
    def has_parameters(self) -> bool:
        """Whether it is a simulator's prior."""
        return isinstance(self.learner, EmpiricalPrior) and self.learner.parameters is not None

    def check(self) -> None:
        """Raise if the record has a wrong type, or if the columns are not those that the arrays were made for."""
        msgspec.convert(self.record, Record)
        assert self.baseline is not None
        columns, units, examples = self.columns, self.columns.units, self.arrays["example_knowledge"]
        knowledge = to_knowledge(columns.fields, examples, only_used=self.learner is None).plain()
        counts = {
            "scores": [len(column) for column in self.record["metrics"].values()],
            "x columns": [len(columns.axes), len(self.baseline.nodes)],
            "y columns": [
                len(columns.outputs),
                len(units.centre),
                len(units.scale),
                len(units.kinds),
                len(self.baseline.forms.table),
            ],
            "fields": [sum(field.width for field in columns.fields), examples.shape[1]],
            "categories": [knowledge.schema.width, len(self.baseline.centre)],
        }
        if isinstance(self.learner, EmpiricalPrior):
            counts["x columns"].append(self.learner.basis.nodes.shape[1])
            counts["y columns"].append(len(self.learner.mean))
            inputs, events = self.learner.causes or (None, None)
            counts["inputs"] = [columns.of_points.inputs, 0 if inputs is None else inputs.variances.shape[1]]
            counts["kinds of event"] = [columns.events is not None, events is not None]
            counts["used fields"] = [len(columns.layout.schema.fields), self.learner.fields]
            asked = () if self.learner.parameters is None else self.learner.parameters.scores
            counts["parameters"] = [len(self.record.get("parameters", ())), len(asked)]
        for what, found in counts.items():
            if len(set(found)) > 1:
                raise ValueError(f"its counts of {what} disagree")

    @functools.cached_property
    def pipeline(self) -> Pipeline:
        return self.mixed_model if self.learner is None else self.learner.pipeline  # type: ignore[union-attr]

    @property
    def mixed_model(self) -> Pipeline:
        assert self.baseline is not None
        return Pipeline(Extrapolated(self.baseline))

    @property
    def is_general(self) -> bool:
        return self.record["model"] == GENERAL

    @property
    def lone_curves(self) -> "Sequence[LoneCurve]":
        """The general model has one for each task of its query."""
        return getattr(self.learner, "curves", ())

    @functools.cached_property
    def unguarded(self) -> Pipeline:
        """Without the guard against slips."""
        return self.learner.unguarded if isinstance(self.learner, EmpiricalPrior) else self.pipeline

    @property
    def takes_censored(self) -> bool:
        return isinstance(self.learner, EmpiricalPrior) or self.is_general

    def refuse_censored(self, readings: Readings) -> None:
        if readings.sides.any() and not self.takes_censored:
            raise refusal(self.record["model"], "censored readings")

    @property
    def gives_trust(self) -> bool:
        return isinstance(self.learner, EmpiricalPrior) or getattr(self.learner, "gives_trust", False)

    @property
    def follows_trends(self) -> bool:
        """Whether curves carry on past the training range. Those of the other models stay level there."""
        return isinstance(self.learner, EmpiricalPrior)

    @property
    def most_context(self) -> int:
        return limits.DENSE_POINTS if self.learner is None else getattr(self.learner, "most_context", limits.CONTEXT)

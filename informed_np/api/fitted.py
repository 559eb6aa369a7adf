"""Everything that fitting leaves, and that a model folder holds."""

import dataclasses
import functools
from typing import Any

import numpy as np

from informed_np.api.columns import Columns
from informed_np.baselines.gaussian import Gaussian
from informed_np.core import limits
from informed_np.core.episode import Layout
from informed_np.core.predictor import Predictor
from informed_np.models.ensemble import Ensemble
from informed_np.models.robust import Robust
from informed_np.models.widened import Widened

BASELINE = "gaussian"


@dataclasses.dataclass(frozen=True, eq=False)
class Fitted:
    """`learner` is None if the model is the baseline itself. `record` is JSON: settings, counts and scores.

    `arrays` holds `usual_targets`, `example_knowledge` (the knowledge of some training tasks) and `fingerprints`.
    """

    columns: Columns
    learner: Ensemble | None
    baseline: Gaussian
    record: dict[str, Any]
    arrays: dict[str, np.ndarray]

    @functools.cached_property
    def predictor(self) -> Predictor:
        return Widened(self.baseline) if self.learner is None else guarded(self.learner, self.columns.layout)

    @property
    def gives_trust(self) -> bool:
        return self.learner is not None and has_evidence(self.learner)

    @property
    def most_context(self) -> int:
        return limits.DENSE_POINTS if self.learner is None or len(self.columns.axes) > 1 else limits.CONTEXT


def has_evidence(model: Predictor) -> bool:
    inner = model.model if isinstance(model, Ensemble) else model
    return type(inner).log_evidence is not Predictor.log_evidence


def guarded(model: Predictor, layout: Layout) -> Predictor:
    """The model as users meet it: wary of wrong knowledge where it can be, and of x that it never saw."""
    return Widened(Robust(model) if layout.schema.fields and has_evidence(model) else model)

"""A fitted ensemble of networks, as a model holds, guards and stores it. Only such a model imports Flax."""

import dataclasses
from typing import Any, Self

import jax
import numpy as np
from flax import nnx

from informed_np.core import limits
from informed_np.core.episode import Layout
from informed_np.core.pipeline import Pipeline
from informed_np.core.predictor import Predictor
from informed_np.models.autoregression import Autoregressive
from informed_np.models.ensemble import Ensemble
from informed_np.models.extrapolation import Extrapolated
from informed_np.models.learner import Learner
from informed_np.models.registry import MODELS
from informed_np.models.robust import Robust


@dataclasses.dataclass(frozen=True, eq=False)
class Networks:
    ensemble: Ensemble
    layout: Layout

    @classmethod
    def restored(cls, record: dict[str, Any], layout: Layout, weights: dict[str, np.ndarray], name: str) -> Self:
        """The inverse of `weights`. It raises if they are not those of the model that `record` describes."""
        blank = nnx.eval_shape(lambda: MODELS[record["model"]](layout, nnx.Rngs(0), **record["options"]))
        graph, state = nnx.split(blank)
        shapes = {_joined(name, path): (record["members"], *w.shape) for path, w in nnx.to_flat_state(state)}
        if shapes != {path: weight.shape for path, weight in weights.items()}:
            raise ValueError("it describes other weights than the saved ones")
        state = nnx.map_state(lambda path, weight: weight.replace(jax.device_put(weights[_joined(name, path)])), state)
        return cls(Ensemble(nnx.merge(graph, state)), layout)

    def weights(self, name: str) -> dict[str, np.ndarray]:
        state = nnx.to_flat_state(nnx.state(self.ensemble.model))
        return {_joined(name, path): np.asarray(weight[...]) for path, weight in state}

    @property
    def pipeline(self) -> Pipeline:
        return guarded(self.ensemble, self.layout)

    @property
    def gives_trust(self) -> bool:
        return _has_evidence(self.ensemble.model)

    @property
    def most_context(self) -> int:
        return limits.DENSE_POINTS if self.layout.inputs > 1 else self.ensemble.model.most_context


def guarded(model: Learner | Ensemble, layout: Layout) -> Pipeline:
    """The model as users get it: robust to wrong knowledge if it has an evidence, and wide beyond training's x."""
    member = model.model if isinstance(model, Ensemble) else model
    if layout.schema.fields and _has_evidence(member):
        return Pipeline(Extrapolated(Robust(model)))
    return Pipeline(Extrapolated(model if member.samples_well else Autoregressive(model)))


def _has_evidence(model: Learner) -> bool:
    return type(model).log_evidence is not Predictor.log_evidence


def _joined(name: str, path: tuple) -> str:
    return "/".join([name, *map(str, path)])

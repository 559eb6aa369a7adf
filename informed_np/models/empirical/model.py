"""The learnt prior, and how it prepares x and knowledge for its predictor."""

import dataclasses
import functools
from typing import NamedTuple

import jax
import numpy as np
from jaxtyping import Float

from informed_np.core.knowledge import Field, Knowledge, Schema
from informed_np.core.pipeline import Pipeline
from informed_np.models.empirical.basis import Basis
from informed_np.models.empirical.beyond import DRIFTS, Beyond
from informed_np.models.empirical.knowledge.prior_map import KnowledgeMap, Priors
from informed_np.models.empirical.predictor import EmpiricalPredictor
from informed_np.models.robust import Robust

SCORES = 12


class Noise(NamedTuple):
    """Each component's factor on the variance of the noise and of the rest, and its shares of the scales."""

    factors: Float[np.ndarray, " components"]
    shares: Float[np.ndarray, "components scales"]


@dataclasses.dataclass(frozen=True, eq=False)
class EmpiricalPrior:
    """A task's values at the nodes are mean + loadings · scores + rest · ε, and `log_noise` is a curve too.

    The scores' prior is `uninformed` if nothing is known, and otherwise what `informed` makes of the knowledge.
    """

    basis: Basis
    beyond: Beyond
    mean: Float[np.ndarray, "outputs nodes"]
    loadings: Float[np.ndarray, "outputs nodes scores"]
    rest: Float[np.ndarray, "outputs nodes others"]
    log_noise: Float[np.ndarray, "outputs nodes"]
    uninformed: Priors
    uninformed_noise: Noise
    informed: KnowledgeMap | None = None
    informed_noise: Noise | None = None

    @property
    def fields(self) -> int:
        return 0 if self.informed is None else int(self.informed.features.field.max()) + 1

    @functools.cached_property
    def pipeline(self) -> Pipeline:
        """Robust to wrong knowledge. Sizes are rounded up, so that data sets share their compiled programs."""
        outputs, nodes, others = self.rest.shape
        drifts = np.einsum("od,op,de->odpe", self.beyond.drift_sizes(), np.eye(outputs), np.eye(DRIFTS))
        rest = _padded(self.rest, (outputs, self._features, _rounded(others + outputs * DRIFTS, 16)))
        rest[:, nodes : nodes + DRIFTS, others : others + outputs * DRIFTS] = drifts.reshape(outputs, DRIFTS, -1)
        loadings = _padded(self.loadings, (outputs, self._features, SCORES))
        mean = _padded(self.mean, (outputs, self._features))
        uninformed = self._packed(jax.tree.map(lambda a: a[None], self.uninformed), self.uninformed_noise)[0]
        predictor = EmpiricalPredictor(*jax.device_put((loadings, mean, rest, uninformed)))
        return Pipeline(predictor if self.informed is None else Robust(predictor), self.encode_knowledge, self.encode_x)

    def encode_x(self, x: Float[np.ndarray, "points inputs"]) -> Float[np.ndarray, "points encoded"]:
        distinct, index = np.unique(x, axis=0, return_inverse=True)
        features = _padded(self.beyond.features(self.basis, distinct.astype(float)), (len(distinct), self._features))
        return np.c_[features, (self.basis(distinct) @ self.log_noise.T).astype(np.float32)][index.ravel()]

    def encode_knowledge(self, knowledge: Knowledge) -> Knowledge:
        present = np.asarray(knowledge.present).any(axis=1, keepdims=True)
        if self.informed is None or self.informed_noise is None:
            values = np.zeros((len(knowledge.present), 1), np.float32)
        else:
            values = self._packed(self.informed.priors(knowledge, self._leaf_means), self.informed_noise)
        return Knowledge(values, present, Schema((Field("prior", "vector", values.shape[1]),)))  # type: ignore[arg-type]

    @functools.cached_property
    def _leaf_means(self) -> np.ndarray:
        return np.zeros(0) if self.informed is None else self.informed.leaf_means()

    @property
    def _features(self) -> int:
        return _rounded(len(self.basis.nodes) + DRIFTS, 40)

    def _packed(self, priors: Priors, noise: Noise) -> Float[np.ndarray, "tasks packed"]:
        """For each task a table with a column for each component: log weights, noise, means and roots."""
        tasks, used = priors.weights.shape
        counts = [len(one.factors) for one in (self.uninformed_noise, self.informed_noise) if one]
        count = _rounded(max(counts), 8)
        weights = _padded(priors.weights[..., None] * noise.shares, (tasks, count, noise.shares.shape[1]))
        factors = np.pad(noise.factors * priors.noises, ((0, 0), (0, count - used)), constant_values=1)[..., None].clip(
            1e-9
        )
        means = _padded(priors.means, (tasks, count, SCORES))
        roots = _padded(priors.roots, (tasks, count, SCORES, SCORES)).reshape(tasks, count, -1)
        log_weights = np.where(weights > 0, np.log(np.maximum(weights, 1e-30)), -1e30)
        return np.concatenate([log_weights, factors, means, roots], axis=2, dtype=np.float32).mT.reshape(tasks, -1)


def _rounded(size: int, step: int) -> int:
    return -(-size // step) * step


def _padded(values: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    padded = np.zeros(shape, np.float32)
    padded[tuple(slice(size) for size in values.shape)] = values
    return padded

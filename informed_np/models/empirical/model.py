"""The learnt prior, and how it prepares x and knowledge for its predictor."""

import dataclasses
import functools
from typing import NamedTuple

import jax
import numpy as np
from jaxtyping import Float

from informed_np.core.episode import Points
from informed_np.core.knowledge import Field, Knowledge, Schema
from informed_np.core.link import Link
from informed_np.core.pipeline import Cases, Events, Pipeline, Targets
from informed_np.models.empirical.basis import Basis
from informed_np.models.empirical.beyond import Beyond
from informed_np.models.empirical.cases import Sketch, make_cases
from informed_np.models.empirical.encoding import Causes, Encoder, rounded
from informed_np.models.empirical.knowledge.prior_map import KnowledgeMap, Priors, root
from informed_np.models.empirical.parameters import Parameters
from informed_np.models.empirical.predictor import EmpiricalPredictor
from informed_np.models.empirical.simulated_predictor import SimulatedPredictor
from informed_np.models.robust import PRIOR_TRUST, Robust


class Noise(NamedTuple):
    """Each component's factor on the variance of the noise and of the rest, and its shares of the scales."""

    factors: Float[np.ndarray, " components"]
    shares: Float[np.ndarray, "components scales"]


@dataclasses.dataclass(frozen=True, eq=False)
class EmpiricalPrior:
    """A task's weights are mean + loadings · scores + rest · ε: its values at the nodes, then those of any `causes`.

    `log_noise` is a curve too, and a reading is a slip with the chance `slip_share`.
    The scores' prior is `uninformed` if nothing is known, and otherwise what `informed` makes of the knowledge.

    A simulator's prior has `parameters` in place of `informed`, and each component adds its own to `log_noise`.
    """

    basis: Basis
    beyond: Beyond
    mean: Float[np.ndarray, "outputs weights"]
    loadings: Float[np.ndarray, "outputs weights scores"]
    rest: Float[np.ndarray, "outputs weights others"]
    log_noise: Float[np.ndarray, "outputs nodes"]
    link: Link
    slip_share: Float[np.ndarray, ""]
    uninformed: Priors
    uninformed_noise: Noise
    informed: KnowledgeMap | None = None
    informed_noise: Noise | None = None
    causes: Causes | None = None
    parameters: Parameters | None = None
    noise_curves: Float[np.ndarray, "outputs nodes components"] | None = None

    @property
    def fields(self) -> int:
        if self.parameters is not None:
            return len(self.parameters.field_scores)
        return 0 if self.informed is None else int(self.informed.features.field.max()) + 1

    @functools.cached_property
    def pipeline(self) -> Pipeline:
        """Robust to wrong knowledge."""
        encoder = self._encoder
        if self.parameters is None or self.noise_curves is None:
            uninformed = self._packed(jax.tree.map(lambda a: a[None], self.uninformed), self.uninformed_noise)[0]
            predictor = EmpiricalPredictor(*jax.device_put((encoder.loadings, encoder.mean, encoder.rest, uninformed)))
        else:
            curves = _padded(self.noise_curves, (*encoder.mean.shape, self.noise_curves.shape[2]))
            given = self.uninformed, self.uninformed_noise.factors, curves, self.parameters.field_scores
            predictor = SimulatedPredictor.of(encoder, *given)
        return Pipeline(Robust(predictor) if self.fields else predictor, self.encode_knowledge, self.cases)

    @property
    def unguarded(self) -> Pipeline:
        return dataclasses.replace(self.pipeline, case_maker=functools.partial(self.cases, guard=False))

    def cases(
        self, context: Points, knowledge: Knowledge, x: Targets, events: Events | None, guard: bool = True
    ) -> Cases:
        scores = self._scores
        values = np.asarray(knowledge.values)[:, -scores * (1 + scores) - 1 :].astype(float)
        mean, root, noise = np.split(values, [scores, -1], axis=1)
        sketch = Sketch(mean, root.reshape(-1, scores, scores), noise[:, 0])
        return make_cases(self._encoder, sketch, self.link, float(self.slip_share) * guard, context, x, events)

    def encode_knowledge(self, knowledge: Knowledge) -> Knowledge:
        """One field: any packed prior or a simulator's known parameters, and then the prior's `Sketch`."""
        present = np.asarray(np.any(knowledge.present, axis=1, keepdims=True))
        moments = np.tile(
            _moments(jax.tree.map(lambda a: a[None], self.uninformed), self.uninformed_noise, self._scores),
            (len(present), 1, 1),
        )
        packed = np.zeros((len(present), 0), np.float32)
        if self.parameters is not None:
            packed = np.c_[self.parameters.of_fields(knowledge) * knowledge.present, knowledge.present]
        if self.informed is not None and self.informed_noise is not None:
            priors = self.informed.priors(knowledge, self._leaf_means)
            moments += (
                PRIOR_TRUST * present[..., None] * (_moments(priors, self.informed_noise, self._scores) - moments)
            )
            packed = self._packed(priors, self.informed_noise)
        mean = moments[:, -1, :-1]
        roots = root(moments[:, :-1, :-1] - mean[:, None] * mean[..., None] + 1e-7 * np.eye(self._scores))
        values = np.hstack([packed, mean, roots.reshape(len(mean), -1), np.exp(moments[:, -1, -1:])], dtype=np.float32)
        return Knowledge(values, present, Schema((Field("prior", "vector", values.shape[1]),)))  # type: ignore[arg-type]

    @functools.cached_property
    def _encoder(self) -> Encoder:
        weights = self.loadings, self.mean, self.rest
        return Encoder.of(self.basis, self.beyond, self.causes or Causes(), self.log_noise, *weights)

    @property
    def _scores(self) -> int:
        return self._encoder.loadings.shape[2]

    @functools.cached_property
    def _leaf_means(self) -> np.ndarray:
        return np.zeros(0) if self.informed is None else self.informed.leaf_means()

    def _packed(self, priors: Priors, noise: Noise) -> Float[np.ndarray, "tasks packed"]:
        """For each task a table with a column for each component: log weights, noise, means and roots."""
        tasks, used = priors.weights.shape
        counts = [len(one.factors) for one in (self.uninformed_noise, self.informed_noise) if one]
        count = rounded(max(counts), 8)
        weights = _padded(priors.weights[..., None] * noise.shares, (tasks, count, noise.shares.shape[1]))
        factors = np.pad(noise.factors * priors.noises, ((0, 0), (0, count - used)), constant_values=1)[..., None].clip(
            1e-9
        )
        means = _padded(priors.means, (tasks, count, self._scores))
        roots = _padded(priors.roots, (tasks, count, self._scores, self._scores)).reshape(tasks, count, -1)
        log_weights = np.where(weights > 0, np.log(np.maximum(weights, 1e-30)), -1e30)
        return np.concatenate([log_weights, factors, means, roots], axis=2, dtype=np.float32).mT.reshape(tasks, -1)


def _moments(priors: Priors, noise: Noise, size: int) -> Float[np.ndarray, "tasks moments moments"]:
    """The scores' second moments, and in a last row their means and the mean logarithm of the noise's factor."""
    weights, (tasks, _, scores) = priors.weights.astype(float), priors.means.shape
    columns = (
        np.concatenate([priors.roots.mT, priors.means[:, :, None]], axis=2) * weights[..., None, None] ** 0.5
    ).reshape(tasks, -1, scores)
    moments = _padded(columns.mT @ columns, (tasks, size + 1, size + 1), float)
    moments[:, -1, :scores] = (weights[:, None] @ priors.means)[:, 0]
    moments[:, -1, -1] = (weights * np.log(np.maximum(noise.factors * priors.noises, 1e-9))).sum(axis=1)
    return moments


def _padded(values: np.ndarray, shape: tuple[int, ...], dtype: type = np.float32) -> np.ndarray:
    padded: np.ndarray = np.zeros(shape, dtype)
    padded[tuple(slice(size) for size in values.shape)] = values
    return padded

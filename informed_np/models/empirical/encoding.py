"""Points as the features that the prior's curves are linear in.

The features are the spline's nodes and the drifts beyond its range, and then for each output its `Causes`: its own
terms, and an offset that has the weight 1.
"""

import dataclasses
from typing import NamedTuple, Self

import jax
import numpy as np
from jaxtyping import Float, Int

from informed_np.core.pipeline import Events
from informed_np.models.empirical.basis import Basis
from informed_np.models.empirical.beyond import DRIFTS, Beyond
from informed_np.models.empirical.input_effects import InputEffect
from informed_np.models.empirical.pieces import PointColumns
from informed_np.models.empirical.responses import PARAMETERS, Deviations, Response

SCORES = 12  # A simulator's prior may have more.
PerPoint = Float[np.ndarray, " points"]


class Causes(NamedTuple):
    """What inputs and events do to each output, or to one."""

    inputs: InputEffect | None = None
    events: Response | None = None

    def of_output(self, output: int) -> Self:
        return jax.tree.map(lambda part: np.asarray(part[output]), self)

    def linearised(
        self, basis: Basis, points: Float[np.ndarray, "points columns"], events: Events | None, deviations: Deviations
    ) -> tuple[PerPoint, Float[np.ndarray, "points terms"], PerPoint]:
        """For one output: the offset, the terms that tasks weigh differently, and the variance that gaps add."""
        columns = PointColumns(basis.nodes.shape[1], 0 if self.inputs is None else len(self.inputs.variances))
        x, inputs, timing = columns.split(points)
        offset, terms, variance = np.zeros(len(x)), x[:, :0], np.zeros(len(x))
        if self.inputs is not None:
            offset, terms, variance = self.inputs(basis, x, inputs)
        if self.events is not None and events is not None:
            level, slopes = self.events.linearised(timing, events, deviations)
            offset, terms = offset + level, np.c_[terms, slopes]
        return offset, terms, variance


@dataclasses.dataclass(frozen=True, eq=False)
class Encoder:
    """`loadings`, `mean` and `rest` are weights of the features. Sizes are rounded up, so data sets share programs."""

    basis: Basis
    beyond: Beyond
    causes: Causes
    log_noise: Float[np.ndarray, "outputs nodes"]
    terms: int
    loadings: Float[np.ndarray, "outputs features scores"]
    mean: Float[np.ndarray, "outputs features"]
    rest: Float[np.ndarray, "outputs features others"]

    @classmethod
    def of(cls, basis: Basis, beyond: Beyond, causes: Causes, log_noise: np.ndarray, *weights: np.ndarray) -> Self:
        """`weights` are the loadings, the mean and the rest, of the nodes and the terms."""
        (outputs, size, others), nodes = weights[2].shape, len(basis.nodes)
        terms, start = size - nodes, nodes + DRIFTS
        features = rounded(start + outputs * (terms + 1) * (terms > 0), 40)
        shapes = (max(SCORES, weights[0].shape[2]),), (), (rounded(others + outputs * DRIFTS, 16),)
        loadings, mean, rest = (np.zeros((outputs, features, *shape), np.float32) for shape in shapes)
        output = np.arange(outputs)[:, None]
        own = start + (terms + 1) * output + np.arange(terms)
        places = np.c_[np.tile(np.arange(nodes), (outputs, 1)), own]
        loadings[output, places, : weights[0].shape[2]], mean[output, places], rest[output, places, :others] = weights
        mean[output, own[:, -1:] + 1] = 1
        drifts = np.einsum("od,op,de->odpe", beyond.drift_sizes(), np.eye(outputs), np.eye(DRIFTS))
        rest[:, nodes:start, others : others + outputs * DRIFTS] = drifts.reshape(outputs, DRIFTS, -1)
        return cls(basis, beyond, causes, log_noise, terms, loadings, mean, rest)

    @property
    def has_events(self) -> bool:
        return self.causes.events is not None

    def __call__(
        self,
        points: Float[np.ndarray, "items points columns"],
        events: Events | None,
        deviations: Float[np.ndarray, "items outputs 7"],
    ) -> Float[np.ndarray, "items points encoded"]:
        """The features, and then the logarithm of each output's noise."""
        flat, (outputs, features) = points.reshape(-1, points.shape[2]), self.mean.shape
        x = flat[:, : self.basis.nodes.shape[1]].astype(float)
        distinct, index = np.unique(
            x[:, 0] if x.shape[1] == 1 else x, axis=0 if x.shape[1] > 1 else None, return_inverse=True
        )
        distinct = distinct.reshape(-1, x.shape[1])
        shared = np.zeros((len(distinct), features + outputs), np.float32)
        shared[:, : len(self.basis.nodes) + DRIFTS] = self.beyond.features(self.basis, distinct)
        shared[:, features:] = self.basis(distinct) @ self.log_noise.T
        encoded = shared[index.ravel()]
        for output in range(outputs if self.terms and len(flat) else 0):
            own = deviations[:, output].repeat(points.shape[1], axis=0)
            offset, terms, variance = self.causes.of_output(output).linearised(self.basis, flat, events, own)
            encoded[:, self._end(output) - self.terms : self._end(output) + 1] = np.c_[terms, offset]
            encoded[:, features + output] = np.log(np.exp(2 * encoded[:, features + output]) + variance) / 2
        return encoded.reshape(*points.shape[:2], features + outputs)

    def rows(
        self, encoded: Float[np.ndarray, "points encoded"], cells: Int[np.ndarray, "pieces rows"], outputs: int
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """For some cells of a table of points and outputs: the loadings, mean, rest and noise's variance."""
        point, output = np.divmod(cells, outputs)
        features, weights = self.mean.shape[1], np.dstack([self.loadings, self.mean, self.rest])
        found = np.empty((*cells.shape, weights.shape[2]))
        for index in range(outputs):
            found[output == index] = encoded[point[output == index], :features] @ weights[index]
        noise = np.exp(2 * encoded[point, features + output].astype(float))
        scores = self.loadings.shape[2]
        return found[..., :scores], found[..., scores], found[..., scores + 1 :], noise

    def deviations(
        self, scores: Float[np.ndarray, "items scores"], others: Float[np.ndarray, "items others"]
    ) -> Float[np.ndarray, "items outputs 7"]:
        """The parameters of each task's responses, less the usual ones."""
        outputs = np.arange(len(self.mean))[:, None]
        if not self.has_events:
            return np.zeros((len(scores), len(outputs), PARAMETERS))
        own = outputs, self._end(outputs) + np.arange(-PARAMETERS, 0)
        weights = np.dstack([self.mean[own], self.loadings[own], self.rest[own]])
        return np.tensordot(np.c_[np.ones(len(scores)), scores, others], weights, (1, 2))

    def _end(self, output: Int[np.ndarray, "outputs 1"] | int) -> np.ndarray:
        """The place of its offset, which follows its terms."""
        return np.add(len(self.basis.nodes) + DRIFTS + self.terms, (self.terms + 1) * output)


def rounded(size: int, step: int) -> int:
    return -(-size // step) * step

"""A curve past the training range: it carries its trend on, and drifts from it by more the farther it goes.

How much of the trend to carry on, and how large the drift is, come from a trial inside the range: the population's
curves are continued from a fifth of the range before each edge, up to that edge.
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from informed_np.core.limits import EDGE
from informed_np.models.empirical.basis import Basis, X

_SIDES = np.array([-1.0, 1.0])
_TRIAL, _SWING = 0.4 * EDGE, 2.0
_WINDOWS = np.array([0.15, 0.5]) * EDGE  # Over which the latest slopes are taken.
# The weights that those slopes may get: none is negative, and together they may speed the curve up a little.
_WEIGHTS = np.array([(a / 10, b / 10) for a in range(14) for b in range(14 - a)])
# Far beyond, the trend levels off at a reach, and the drift at a size in standard deviations of y. For log y both are
# short, or y would have no sensible mean. Otherwise they only keep float32 safe.
_LIMITS, _LIMITS_OF_LOG = (200 * EDGE, 300.0), (4 * EDGE, 3.0)
_BENDS = ((0.0, 0.75), (0.2, 0.7), (0.6, 1.0))  # Where the drift's slope may change, in units of EDGE, and by how much.
DRIFTS = len(_SIDES) * (1 + len(_BENDS))


class Beyond(NamedTuple):
    """`carried` weighs the slopes over `_WINDOWS`. `errors` are the trial's, in standard deviations of y."""

    carried: Float[np.ndarray, "inputs sides windows"]
    errors: Float[np.ndarray, "outputs sides"]
    limits: Float[np.ndarray, " 2"]

    def features(self, basis: Basis, x: X) -> Float[np.ndarray, "points nodes_and_drifts"]:
        """The basis with its trend, and then the shapes of the drift, which are zero within the range."""
        edge, (reach, most_drift) = np.clip(x, -EDGE, EDGE), self.limits
        distance = reach * np.tanh(np.maximum((x - edge)[..., None] * _SIDES, 0) / reach)
        features = basis(edge)
        for column, side in zip(*np.nonzero(distance.any(axis=0)), strict=True):
            rows = np.flatnonzero(distance[:, column, side])
            slopes = _slopes(basis, edge[rows], column, _SIDES[side])
            features[rows] += distance[rows, column, side, None] * np.tensordot(self.carried[column, side], slopes, 1)
        far = distance.sum(axis=1)
        shapes = [0.5 * -np.expm1(-far / (0.3 * _TRIAL))]
        for start, size in _BENDS:
            past = np.maximum(far - start * EDGE, 0)
            shapes.append(size * past**2 / (past + 0.1 * _TRIAL + start) / _TRIAL)
        drifts = np.stack(shapes, axis=2)
        sizes = np.linalg.norm(drifts, axis=2) * self.errors.max(axis=0)
        return np.c_[features, (drifts / np.hypot(1, sizes / most_drift)[..., None]).reshape(len(x), DRIFTS)]

    def drift_sizes(self) -> Float[np.ndarray, "outputs drifts"]:
        return self.errors.repeat(DRIFTS // len(_SIDES), axis=1)


def fit_beyond(basis: Basis, root: Float[np.ndarray, "outputs nodes columns"], log_y: bool) -> Beyond:
    """`root` times its transpose is the second moment of each output's values at the nodes."""
    inputs = basis.nodes.shape[1]
    carried, errors = np.zeros((inputs, 2, len(_WINDOWS))), np.zeros((inputs, 2, len(root)))
    for column, side in np.ndindex(inputs, 2):
        start, end = basis.nodes.copy(), basis.nodes.copy()
        start[:, column], end[:, column] = _SIDES[side] * (EDGE - _TRIAL), _SIDES[side] * EDGE
        change = (basis(end) - basis(start)) @ root
        trends = _TRIAL * _slopes(basis, start, column, _SIDES[side])[:, None] @ root[None]
        flat = trends.reshape(len(_WINDOWS), -1)
        losses = ((_WEIGHTS @ (flat @ flat.T)) * _WEIGHTS).sum(axis=1) - 2 * _WEIGHTS @ (flat @ change.ravel())
        carried[column, side] = _WEIGHTS[losses.argmin()]
        missed = change - np.tensordot(carried[column, side], trends, 1)
        # The trial is kinder than the truth will be, since it lies where the curves were learnt.
        squares = (1.3 * missed**2 + 0.06 * change**2).sum(axis=2).mean(axis=1)
        # A curve that swings, as over a week, may happen to end where it began.
        shares = np.linspace(0, 1, 9)[1:-1, None, None]
        swings = [(basis(start + share * (end - start)) - basis(start)) @ root - share * change for share in shares]
        squares = np.maximum(squares, _SWING * np.square(swings).sum(axis=3).mean(axis=(0, 2)))
        errors[column, side] = np.sqrt(squares + 0.02**2)
    return Beyond(carried, np.sqrt((errors**2).mean(axis=0)).T, np.array(_LIMITS_OF_LOG if log_y else _LIMITS))


def _slopes(basis: Basis, x: X, column: int, side: float) -> Float[np.ndarray, "windows points nodes"]:
    step = side * np.eye(x.shape[1])[column]
    return np.stack([(basis(x) - basis(x - window * step)) / window for window in _WINDOWS])

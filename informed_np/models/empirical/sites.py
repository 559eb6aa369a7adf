"""Expectation propagation for readings that are intervals: each stands for a Gaussian reading, its site."""

from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Float

from informed_np.core.gaussian import LOG_2PI
from informed_np.core.likelihoods import truncated
from informed_np.models.empirical.slips import Cells, Flags

Slack = Float[np.ndarray, "tasks rows 2"]
Matrices = Float[np.ndarray, "tasks rows rows"]


class Sites(NamedTuple):
    """A reading counts as one of `values`, with `variances` added to its noise's variance. An exact one has none."""

    values: Cells
    variances: Cells

    @classmethod
    def of(cls, y: Cells, slack: Slack) -> Self:
        below, above = np.moveaxis(np.minimum(slack, 0.5), 2, 0)
        return cls(y + (above - below) / 2, (below + above) ** 2 / 12)

    def propagated(
        self, y: Cells, slack: Slack, precision: Matrices, solved: Cells, scales: Float[np.ndarray, " tasks"]
    ) -> tuple[Self, float]:
        """One round, and what the intervals add to their sites' log evidence.

        `precision` inverts the sites' covariance, but for each task's scale, and `solved` is it times their errors.
        """
        diagonal = np.diagonal(precision, axis1=1, axis2=2)
        moving = slack.any(axis=2) & (diagonal > 0)
        if not moving.any():
            return self, 0.0
        value, added, total = self.values[moving], self.variances[moving], 1 / diagonal[moving]
        scale, error = scales[np.nonzero(moving)[0]], solved[moving] * total
        mean, variance = value - error, np.maximum(total - added, 1e-9)
        deviation = np.sqrt(scale * variance)
        tilted = truncated((y[moving] - mean) / deviation, *(slack[moving].T / deviation))
        left = np.clip(tilted.variance, 1e-9, 1 - 1e-4)
        # All sites move at once, so each keeps some of its past.
        new, old = 0.7 / (variance * left / (1 - left) + variance / 2), 0.3 / (added + variance / 2)
        values, variances = self.values.copy(), self.variances.copy()
        values[moving] = (new * (mean + tilted.mean * deviation / (1 - left)) + old * value) / (new + old)
        variances[moving] = np.maximum(1 / (new + old) - variance / 2, 0)
        as_gaussian = -(np.log(scale * total) + LOG_2PI + error**2 / (scale * total)) / 2
        return type(self)(values, variances), (tilted.log_chance - as_gaussian).sum()


def with_noise(covariance: Matrices, noise: Cells, kept: Flags) -> Matrices:
    """The covariance of the kept readings. The others become independent, with variance 1."""
    joint, index = covariance * (kept[:, None] & kept[..., None]), np.arange(kept.shape[1])
    joint[:, index, index] += np.where(kept, noise, 1)
    return joint


def precision_of(covariance: Matrices, noise: Cells, kept: Flags) -> Matrices:
    """Of the kept readings, with zeros for the others."""
    inverse, index = np.linalg.inv(with_noise(covariance, noise, kept)), np.arange(kept.shape[1])
    inverse[:, index, index] *= kept
    return inverse


def times(
    matrices: Float[np.ndarray, "tasks a b"], vectors: Float[np.ndarray, "tasks b"]
) -> Float[np.ndarray, "tasks a"]:
    return (matrices @ vectors[..., None])[..., 0]

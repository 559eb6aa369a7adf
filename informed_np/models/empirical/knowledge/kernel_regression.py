"""Tasks' scores from their knowledge, by Gaussian process regression, averaged over some plausible kernels.

With many tasks the Matérn part passes through a few of them, the anchors, so the cost is linear (Nyström's method).
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from informed_np.models.empirical.kernels import distances, matern
from informed_np.models.empirical.knowledge.features import Features

Scores = Float[np.ndarray, "tasks scores"]


class KernelRegression(NamedTuple):
    """Each array but the first two has an entry for each kernel. `terms` are the Matérn's anchors, then the columns."""

    anchors: Float[np.ndarray, "anchors columns"]
    usual_variance: Float[np.ndarray, " scores"]
    linear: Float[np.ndarray, "kernels columns"]
    rates: Float[np.ndarray, "kernels columns"]
    centres: Float[np.ndarray, "kernels terms"]
    weights: Float[np.ndarray, "kernels terms scores"]
    offsets: Float[np.ndarray, "kernels scores"]
    directions: Float[np.ndarray, "kernels terms directions"]
    explained: Float[np.ndarray, "kernels directions scores"]
    signal: Float[np.ndarray, "kernels scores"]
    floor: Float[np.ndarray, "kernels scores"]

    def mean(self, features: Features) -> Scores:
        total = sum(self._terms(features, k) @ self.weights[k] for k in range(len(self.rates)))
        return total / len(self.rates) + self.offsets.mean(axis=0)

    def novelty(self, features: Features) -> Scores:
        """The predictive variance, over that of a typical held-out task."""
        means, variances = [], []
        for k in range(len(self.rates)):
            terms, anchors = self._terms(features, k), len(self.anchors)
            prior = (terms[:, anchors:] ** 2).sum(axis=1) - 2 * terms[:, :anchors].mean(axis=1)
            means.append(terms @ self.weights[k])
            narrowing = (terms @ self.directions[k]) ** 2 @ self.explained[k]
            variances.append(self.floor[k] + prior[:, None] * self.signal[k] - narrowing)
        return (np.mean(variances, axis=0) + np.var(means, axis=0)) / self.usual_variance

    def _terms(self, features: Features, k: int) -> Float[np.ndarray, "tasks terms"]:
        return kernel_terms(features, self.anchors, self.linear[k], self.rates[k]) - self.centres[k]


def kernel_terms(
    features: Features, anchors: Float[np.ndarray, "anchors columns"], linear: np.ndarray, rates: np.ndarray
) -> np.ndarray:
    return np.c_[matern(distances(features * rates, anchors * rates)), features * linear]

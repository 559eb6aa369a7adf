"""Many tasks' Bayesian linear regressions at once: y = F w + noise, with a Gaussian prior on w.

Tasks that were read at the same x share one design F, and so one factorisation. Every prior is taken at several
`SCALES`, which allows for tasks that are calmer or wilder than most.
"""

from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Float, Int

SCALES = np.array([0.45, 1.0, 2.5, 8.0])  # Of the variance, of the weights and the noise alike.
USUAL_SHARES = np.array([0.22, 0.58, 0.17, 0.03])
PerTask = Float[np.ndarray, " tasks"]


class Regressions(NamedTuple):
    """Task t has the design `designs[design[t]]`, padded with rows of zeros.

    It stands for `counts` readings. `leftover` is the sum of squares of those that no weights could explain.
    """

    designs: Float[np.ndarray, "designs rows weights"]
    design: Int[np.ndarray, " tasks"]
    y: Float[np.ndarray, "tasks rows"]
    counts: Int[np.ndarray, " tasks"]
    leftover: PerTask

    def each(
        self, matrices: Float[np.ndarray, "designs a b"], vectors: Float[np.ndarray, "tasks b"]
    ) -> Float[np.ndarray, "tasks a"]:
        """Each task's vector, multiplied by the matrix of its design."""
        if len(matrices) == 1:
            return vectors @ matrices[0].T
        return (matrices[self.design] @ vectors[..., None])[..., 0]

    def of_tasks(self, tasks: Int[np.ndarray, " chosen"]) -> Self:
        used, design = np.unique(self.design[tasks], return_inverse=True)
        return type(self)(self.designs[used], design, self.y[tasks], self.counts[tasks], self.leftover[tasks])

    def less(self, weights: Float[np.ndarray, " weights"]) -> Self:
        return self._replace(y=self.y - (self.designs @ weights)[self.design])

    def with_noise(self, log_deviation: Float[np.ndarray, " weights"]) -> Self:
        """Divided by the noise's standard deviation, whose logarithm is a curve with these weights."""
        factors = np.exp(-self.designs @ log_deviation)
        return self._replace(designs=self.designs * factors[..., None], y=self.y * factors[self.design])

    def compressed(self) -> Self:
        """The same likelihood, in no more rows than there are weights."""
        if self.designs.shape[1] <= self.designs.shape[2]:
            return self
        rotations, designs = np.linalg.qr(self.designs)
        y = self.each(rotations.mT, self.y)
        lost = np.maximum((self.y**2).sum(axis=1) - (y**2).sum(axis=1), 0)
        return self._replace(designs=designs, y=y, leftover=self.leftover + lost)

    def of_scores(
        self, loadings: Float[np.ndarray, "weights scores"], rest: Float[np.ndarray, "weights others"]
    ) -> Self:
        """Regressions on a, where w = loadings · a + rest · ε. The standard normal ε has become part of the noise."""
        others = self.designs @ rest
        whiteners = np.linalg.inv(np.linalg.cholesky(others @ others.mT + np.eye(others.shape[1])))
        return self._replace(designs=whiteners @ (self.designs @ loadings), y=self.each(whiteners, self.y)).compressed()


class Posteriors:
    """Each task's posterior, under the prior w ~ N(mean, covariance) and noise of variance `noise`.

    Attributes:
        log_evidence: Up to a constant that no prior changes.
        shares: The posterior probability of each of `SCALES`.
        precision: The posterior mean of 1 / scale, which is the weight that a task deserves in an estimate.
        gradient: Fᵀ C⁻¹ (y − F mean), for C the covariance of y. The posterior mean is mean + covariance · gradient.
    """

    def __init__(
        self,
        data: Regressions,
        mean: Float[np.ndarray, "tasks weights"] | None,
        covariance: Float[np.ndarray, "weights weights"],
        noise: float = 1.0,
        shares: Float[np.ndarray, " scales"] = USUAL_SHARES,
    ) -> None:
        self.data, self.noise = data, noise
        rows = data.y.shape[1]
        joint = data.designs @ covariance @ data.designs.mT + noise * np.eye(rows)
        self.inverses = np.linalg.inv(joint)
        errors = data.y if mean is None else data.y - data.each(data.designs, mean)
        self.solved = data.each(self.inverses, errors)
        self.gradient = data.each(data.designs.mT, self.solved)

        log_det = np.linalg.slogdet(joint)[1][data.design] + (data.counts - rows) * np.log(noise)
        squares = (self.solved * errors).sum(axis=1) + data.leftover / noise
        by_scale = np.log(shares) - (squares[:, None] / SCALES + data.counts[:, None] * np.log(SCALES)) / 2
        peak = by_scale.max(axis=1)
        odds = np.exp(by_scale - peak[:, None])
        self.shares = odds / odds.sum(axis=1, keepdims=True)
        self.log_evidence = peak + np.log(odds.sum(axis=1)) - log_det / 2
        self.precision = self.shares @ (1 / SCALES)

    def information(self, weights: PerTask) -> Float[np.ndarray, "weights weights"]:
        """The weighted sum of Fᵀ C⁻¹ F over tasks."""
        designs = self.data.designs
        by_design = np.bincount(self.data.design, weights, len(designs))[:, None, None]
        return np.tensordot(designs * by_design, self.inverses @ designs, ((0, 1), (0, 1)))

    def squared_noise(self) -> PerTask:
        """The expected sum of each task's squared noise, over its scale."""
        known = self.noise**2 * (self.solved**2).sum(axis=1) + self.data.leftover
        unknown = self.noise * (self.data.y.shape[1] - self.noise * np.trace(self.inverses, axis1=1, axis2=2))
        return self.precision * known + unknown[self.data.design]

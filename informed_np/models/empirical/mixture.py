"""Mixtures of Gaussians over tasks' scores, by expectation maximisation on the readings themselves.

In component c, the scores have the mean [1, z] · slopes_c, for z what the knowledge predicts of them. Each estimate is
shrunk towards a single Gaussian, as by a few imagined tasks.
"""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Float
from scipy import special

from informed_np.models.empirical.regressions import USUAL_SHARES, Posteriors, Regressions

Covariance = Float[np.ndarray, "scores scores"]
Memberships = Float[np.ndarray, "tasks components"]
Regressors = Float[np.ndarray, "tasks regressors"]
Slopes = Float[np.ndarray, "regressors scores"]
IMAGINED_TASKS = 8.0
_IMAGINED_FOR_SHARES, _IMAGINED_READINGS = 20.0, 100.0
_SLOPE_PRECISION = 10.0
LEAST_UNGATED = 0.03  # The share of the components' weights that ignores the knowledge.
_NEGLIGIBLE = 1e-5  # A task with a smaller share in a component is no longer weighed against it.
_KEPT_TILING = 0.25  # Where knowledge explains nearly all, every component fits every task, and they would blur.


class Components(NamedTuple):
    """`noises` scale the variance of the noise and of the rest. `shares` are those of the variance's scales."""

    slopes: Float[np.ndarray, "components regressors scores"]
    covariances: Float[np.ndarray, "components scores scores"]
    noises: Float[np.ndarray, " components"]
    shares: Float[np.ndarray, "components scales"]
    memberships: Memberships

    @classmethod
    def single(cls, slopes: Slopes, covariance: Covariance, tasks: int) -> Self:
        return cls(slopes[None], covariance[None], np.ones(1), USUAL_SHARES[None], np.ones((tasks, 1)))


class Estimates(NamedTuple):
    """Each task's posterior mean of its scores, and the logarithm of its scale, under a single Gaussian."""

    scores: Float[np.ndarray, "tasks scores"]
    log_scales: Float[np.ndarray, " tasks"]

    @classmethod
    def of(cls, data: Regressions, regressors: Regressors, single: Components) -> Self:
        mean, covariance = regressors @ single.slopes[0], single.covariances[0]
        fit = Posteriors(data, mean, covariance, single.noises[0], single.shares[0])
        return cls(mean + fit.gradient @ covariance, np.log(fit.precision).mean() - np.log(fit.precision))

    def features(self) -> Float[np.ndarray, "tasks features"]:
        """In which tasks are alike if their curves and their scales are."""
        return np.c_[self.scores, 0.3 * self.scores.std(axis=0).max() * self.log_scales]


def clusters(features: Float[np.ndarray, "tasks features"], count: int, rng: np.random.Generator) -> Memberships:
    """By a few rounds of k-means. Clusters that end empty are left out."""
    centres = features[rng.permutation(len(features))[:count]]
    for _ in range(8):
        members = np.eye(len(centres))[((centres**2).sum(axis=1) - 2 * features @ centres.T).argmin(axis=1)]
        centres = (members.T @ features + 1e-3 * centres) / (members.sum(axis=0)[:, None] + 1e-3)
    return members[:, members.any(axis=0)]


def fit_mixture(
    data: Regressions,
    regressors: Regressors,
    single: Components,
    memberships: Memberships,
    steps: int,
    *,
    gate: Callable[[Memberships], Memberships] | None = None,
    target: Covariance | None = None,
    imagined: float = IMAGINED_TASKS,
) -> Components:
    """Start from `single` and `memberships`, and shrink towards `single`, or for the covariances towards `target`.

    `gate` gives each task's prior memberships from those of the others.
    """
    count = memberships.shape[1]
    slopes, covariances, noises, shares = (np.repeat(part, count, axis=0) for part in single[:-1])
    target = single.covariances[0] if target is None else target
    tiling = 0 if gate is None else _KEPT_TILING * np.log(memberships + 1e-9)
    for step in range(steps):
        fits, evidence = [], np.full(memberships.shape, -np.inf)
        least = _NEGLIGIBLE if step != 1 and len(data.designs) > 32 else 0.0  # Step 1 is the first to move tasks.
        for c in range(count):
            tasks = np.flatnonzero(memberships[:, c] >= least * memberships[:, c].max())
            own = data if len(tasks) == len(data.y) else data.of_tasks(tasks)
            fits.append((tasks, Posteriors(own, regressors[tasks] @ slopes[c], covariances[c], noises[c], shares[c])))
            evidence[tasks, c] = fits[-1][1].log_evidence
        if step and count > 1:
            usual = (memberships.sum(axis=0) + 0.5) / (len(memberships) + count / 2)
            prior = usual if gate is None else (1 - LEAST_UNGATED) * gate(memberships) + LEAST_UNGATED * usual
            memberships = special.softmax(evidence + np.log(prior) + tiling, axis=1)

        seen = sum(memberships[tasks, c] @ fit.shares for c, (tasks, fit) in enumerate(fits))
        shares[:] = (seen + _IMAGINED_FOR_SHARES * USUAL_SHARES) / (len(memberships) + _IMAGINED_FOR_SHARES)
        for c, (tasks, fit) in enumerate(fits):
            members, known = memberships[tasks, c], regressors[tasks]
            departures = known @ (slopes[c] - single.slopes[0]) + fit.gradient @ covariances[c]
            change = _ridge(known, departures, members * fit.precision, _SLOPE_PRECISION * np.trace(covariances[c]))
            slopes[c] = single.slopes[0] + change
            # A component keeps the target's shape but not its size. So does a single Gaussian, given many tasks.
            freedom = 1.0 if count > 1 else len(tasks) / (len(tasks) + 200)
            size = np.clip(len(target) / np.trace(np.linalg.solve(covariances[c], target)), 1e-3, 3) ** freedom
            errors = departures - known @ change
            scatter, information = (errors.T * members * fit.precision) @ errors, fit.information(members)
            covariances[c] = updated_covariance(
                information, members.sum(), scatter, covariances[c], size * target, imagined
            )
            noises[c] = _noise(fit, members, single.noises[0])
    return Components(slopes, covariances, noises, shares, memberships)


def _ridge(
    regressors: Regressors, y: Float[np.ndarray, "tasks scores"], weights: Float[np.ndarray, " tasks"], penalty: float
) -> Slopes:
    """The first regressor, if there is any, is the constant, which is shrunk as by one task."""
    penalties = np.where(np.arange(regressors.shape[1]) > 0, penalty, 1.0)
    weighted = regressors.T * weights
    return np.linalg.solve(weighted @ regressors + np.diag(penalties), weighted @ y)


def updated_covariance(
    information: Covariance,
    size: float,
    scatter: Covariance,
    current: Covariance,
    target: Covariance,
    imagined: float,
) -> Covariance:
    """The fixed point of expectation maximisation, in far fewer steps, from `size` tasks.

    As in MacKay's update, the scatter is divided by how many tasks' worth was seen in each direction, and not by all.
    A tenth of the plain update keeps it stable.
    """
    unseen = size * current - current @ information @ current
    scatter = scatter + 0.1 * unseen + imagined * target
    lower = np.linalg.cholesky(current)
    counts, axes = np.linalg.eigh(lower.T @ information @ lower)
    divide = lower @ (axes / np.sqrt(0.9 * counts + 0.1 * size + imagined)) @ axes.T @ np.linalg.inv(lower)
    covariance = divide @ scatter @ divide.T
    return (covariance + covariance.T) / 2


def _noise(fit: Posteriors, members: Float[np.ndarray, " tasks"], usual: float) -> float:
    """Shrunk in its logarithm, so that many readings can show it to be tiny."""
    readings = members @ fit.data.counts + 1e-9
    found = max(members @ fit.squared_noise() / readings, 1e-3)
    return usual * (found / usual) ** (readings / (readings + _IMAGINED_READINGS))

"""Mixtures of Gaussians over tasks' scores, by expectation maximisation on the readings themselves.

In component c, the scores have the mean [1, z] · slopes_c, for z what the knowledge predicts of them. Each estimate is
shrunk towards the single Gaussian, as by a few imagined tasks.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Float
from scipy import special

from informed_np.models.empirical.regressions import USUAL_SHARES, Posteriors, Regressions

Covariance = Float[np.ndarray, "scores scores"]
Memberships = Float[np.ndarray, "tasks components"]
Regressors = Float[np.ndarray, "tasks regressors"]
# The numbers of imagined tasks, and for the noise of imagined readings.
T = dict(free=200, anchor=0.3, fast=0.9, s1=10, 
    single=8.0,
    cov=6.0,
    mean=1.0,
    slope=10.0,
    noise=8.0,
    scales=20.0,
    kf=0.0,
    ni=0.0,
    infl=1.0,
    aa=0.8,
    ai=0.8,
    au=0.5,
    lw=0.3,
    dk=0.0,
    pool=0.03,
)
_NEGLIGIBLE = 1e-5  # A task with a smaller share in a component is no longer weighed against it.


class Components(NamedTuple):
    """`noises` scale the variance of the noise and of the rest. `shares` are those of the variance's scales."""

    slopes: Float[np.ndarray, "components regressors scores"]
    covariances: Float[np.ndarray, "components scores scores"]
    noises: Float[np.ndarray, " components"]
    shares: Float[np.ndarray, "components scales"]
    memberships: Memberships

    @classmethod
    def pooled(cls, mixtures: Sequence[Self], weights: Sequence[float]) -> Self:
        """One mixture of several."""
        memberships = np.hstack([one.memberships * weight for one, weight in zip(mixtures, weights, strict=True)])
        others = (np.concatenate(part) for part in zip(*(one[:-1] for one in mixtures), strict=True))
        return cls._make([*others, memberships / sum(weights)])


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
        return np.c_[self.scores, T["lw"] * self.scores.std(axis=0).max() * self.log_scales]


def single_gaussian(slopes: Float[np.ndarray, "regressors scores"], covariance: Covariance, tasks: int) -> Components:
    return Components(slopes[None], covariance[None], np.ones(1), USUAL_SHARES[None], np.ones((tasks, 1)))


def fit_single(data: Regressions, smooth: Covariance, steps: int) -> tuple[Covariance, float]:
    """The covariance of weights whose mean is zero, shrunk towards `smooth`, and the noise's variance."""
    start = single_gaussian(np.zeros((0, len(smooth))), smooth, len(data.y))
    fitted = fit_mixture(data, np.zeros((len(data.y), 0)), start, start.memberships, steps)
    return fitted.covariances[0], fitted.noises[0]


def fit_mixture(
    data: Regressions,
    regressors: Regressors,
    single: Components,
    memberships: Memberships,
    steps: int,
    gate: Callable[[Memberships], Memberships] | None = None,
    target: Covariance | None = None,
) -> Components:
    """Start from `single` and `memberships`. `gate` gives each task's prior memberships from those of the others."""
    count = memberships.shape[1]
    slopes, covariances, noises, shares = (np.repeat(part, count, axis=0) for part in single[:-1])
    target = single.covariances[0] if target is None else target
    tiling = 0 if gate is None else T['anchor'] * np.log(memberships + 1e-9)
    for step in range(steps):
        fits, evidence = [], np.full(memberships.shape, -np.inf)
        for c in range(count):
            prune = step != 1 and len(data.designs) > 32
            tasks = np.flatnonzero(memberships[:, c] >= _NEGLIGIBLE * prune * memberships[:, c].max())
            own = data if len(tasks) == len(data.y) else data.of_tasks(tasks)
            fits.append((tasks, Posteriors(own, regressors[tasks] @ slopes[c], covariances[c], noises[c], shares[c])))
            evidence[tasks, c] = fits[-1][1].log_evidence
        if step and count > 1:
            usual = (memberships.sum(axis=0) + 0.5) / (len(memberships) + count / 2)
            prior = usual if gate is None else (1 - T["pool"]) * gate(memberships) + T["pool"] * usual
            memberships = special.softmax(evidence + np.log(prior) + tiling, axis=1)
        seen = sum(memberships[tasks, c] @ fit.shares for c, (tasks, fit) in enumerate(fits))
        shares[:] = (seen + T["scales"] * USUAL_SHARES) / (len(memberships) + T["scales"])
        for c, (tasks, fit) in enumerate(fits):
            current = slopes[c], covariances[c]
            prior_parts = single.slopes[0], target, single.noises[0]
            slopes[c], covariances[c], noises[c] = _updated(
                fit, regressors[tasks], memberships[tasks, c], current, prior_parts, count > 1
            )
    return Components(slopes, covariances, noises, shares, memberships)


def _updated(
    fit: Posteriors,
    regressors: Regressors,
    members: Float[np.ndarray, " tasks"],
    current: tuple[np.ndarray, Covariance],
    prior: tuple[np.ndarray, Covariance, float],
    one_of_many: bool,
) -> tuple[np.ndarray, Covariance, float]:
    """One component's maximisation step."""
    (slopes, covariance), (usual_slopes, target, usual_noise) = current, prior
    weights, size = members * fit.precision, members.sum()
    departures = regressors @ (slopes - usual_slopes) + fit.gradient @ covariance
    # A single Gaussian keeps its slopes, which were already fitted out of fold.
    penalties = np.full(regressors.shape[1], T["slope"] * np.trace(covariance) if one_of_many else T.get('s1', 1e12) * np.trace(covariance))
    penalties[:1] = T["mean"]
    weighted = regressors.T * weights
    change = np.linalg.solve(weighted @ regressors + np.diag(penalties), weighted @ departures)
    errors = departures - regressors @ change
    imagined = T["cov"] if one_of_many else T["single"] + T["dk"] * len(target)
    # A tight component is shrunk towards the target's shape, and not towards its size. So is one of many tasks.
    freedom = 1.0 if one_of_many else size / (size + T["free"])
    target = target * np.clip(len(target) / np.trace(np.linalg.solve(covariance, target)), 1e-3, 3) ** freedom
    scatter, seen = (errors.T * weights) @ errors + imagined * target, fit.information(members)
    if T.get("fast"):
        lower = np.linalg.cholesky(covariance)
        counts, axes = np.linalg.eigh(lower.T @ seen @ lower)
        step = lower @ (axes / np.sqrt(T["fast"] * counts + (1 - T["fast"]) * size + imagined)) @ axes.T @ np.linalg.inv(lower)
        covariance = step @ (scatter + (1 - T["fast"]) * (size * covariance - covariance @ seen @ covariance)) @ step.T
    else:
        covariance = (scatter + size * covariance - covariance @ seen @ covariance) / (size + imagined)
    noise = (members @ fit.squared_noise() + T["noise"] * usual_noise) / (members @ fit.data.counts + T["noise"])
    return usual_slopes + change, (covariance + covariance.T) / 2, max(noise, 1e-3)


def widened(mixture: Components) -> Components:
    """For new tasks, which fit a component less well than the few that it was estimated from."""
    factors = 1 + T["infl"] / (mixture.memberships.sum(axis=0) + 2)
    return mixture._replace(covariances=mixture.covariances * factors[:, None, None])


def analogues(single: Components, residuals: Estimates, memberships: Memberships) -> Components:
    """A kernel density estimate: a narrower copy of `single` is moved towards each small cluster of tasks."""
    averages = (memberships / memberships.sum(axis=0)).T
    centres, scales = averages @ residuals.scores, np.exp(T["au"] * averages @ residuals.log_scales)
    within = residuals.scores - memberships @ centres
    moved = T["aa"]
    covariance = T["ai"] * ((1 - moved**2) * single.covariances + moved**2 * within.T @ within / len(within))
    slopes = np.repeat(single.slopes, len(centres), axis=0)
    slopes[:, 0] += moved * centres
    shares = np.repeat(single.shares, len(centres), axis=0)
    return Components(slopes, covariance * scales[:, None, None], single.noises * scales, shares, memberships)


def clusters(features: Float[np.ndarray, "tasks features"], count: int, rng: np.random.Generator) -> Memberships:
    """By a few rounds of k-means. Clusters that end empty are left out."""
    centres = features[rng.permutation(len(features))[:count]]
    for _ in range(8):
        members = np.eye(len(centres))[((centres**2).sum(axis=1) - 2 * features @ centres.T).argmin(axis=1)]
        centres = (members.T @ features + 1e-3 * centres) / (members.sum(axis=0)[:, None] + 1e-3)
    return members[:, members.any(axis=0)]

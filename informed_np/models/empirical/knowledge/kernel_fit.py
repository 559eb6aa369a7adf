"""Fitting the regression of scores on knowledge, and predicting each training task without its group."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int
from scipy import special

from informed_np.models.empirical.kernels import distances, matern
from informed_np.models.empirical.knowledge.kernel_regression import KernelRegression, kernel_terms
from informed_np.models.empirical.knowledge.relevance import (
    RATIOS,
    Features,
    Kernel,
    Scores,
    importances,
    log_evidence,
)

ANCHORS = 450
_DIRECTIONS = 256  # Of the kernel, in which training is taken to have narrowed the doubt.


class HeldOut(NamedTuple):
    """What is predicted of each training task without its group, and the standard error of such a prediction."""

    scores: Scores
    error: Float[np.ndarray, " scores"]


def fit_regression(
    features: Features,
    scores: Scores,
    groups: Int[np.ndarray, " tasks"],
    kernels: list[Kernel],
    rng: np.random.Generator,
) -> tuple[KernelRegression, HeldOut]:
    """The scores must be centred."""
    anchors = features[rng.permutation(len(features))[:ANCHORS]]
    fits = [_fit(features, anchors, scores, groups, kernel, rng if len(kernels) > 4 else None) for kernel in kernels]
    stored, held = (tuple(map(np.stack, zip(*part, strict=True))) for part in zip(*fits, strict=True))
    predictions, log_densities, variances, errors = held
    # Each task helped to choose the kernels. Importance weights take its say out again.
    weights = np.minimum(special.softmax(-log_densities, axis=0), 3 / len(kernels))
    predicted = (predictions * (weights / weights.sum(axis=0))[..., None]).sum(axis=0)
    regression = KernelRegression(anchors, variances.mean(axis=0), *stored)
    return regression, HeldOut(predicted, np.sqrt(errors.mean(axis=0)))


def _fit(
    features: Features,
    anchors: Float[np.ndarray, "anchors columns"],
    scores: Scores,
    groups: Int[np.ndarray, " tasks"],
    kernel: Kernel,
    rng: np.random.Generator | None,
) -> tuple[tuple[np.ndarray, ...], tuple[np.ndarray, ...]]:
    """One kernel's part of a `KernelRegression`, and its held-out figures. With `rng`, the ratios are drawn too."""
    tasks, count = len(features), len(anchors)
    terms = kernel_terms(features, anchors, kernel.linear, kernel.rates)
    centre, terms = terms.mean(axis=0), terms - terms.mean(axis=0)
    among_anchors = matern(distances(anchors * kernel.rates, anchors * kernel.rates))
    values, vectors = np.linalg.eigh(among_anchors)
    whitener = vectors[:, values > 1e-8] / np.sqrt(values[values > 1e-8])
    shared = np.flatnonzero(np.bincount(groups) > 1)
    twins = kernel.twins * (groups[:, None] == shared)
    design = np.c_[terms[:, :count] @ whitener, terms[:, count:], twins - twins.mean(axis=0)]
    spectrum, vectors = _spectrum(design)
    rotated = vectors.T @ scores
    evidence = log_evidence(spectrum, rotated, scores)
    ratios = RATIOS[(evidence if rng is None else evidence + rng.gumbel(size=evidence.shape)).argmax(axis=0)]
    gains = ratios / (1 + spectrum[:, None] * ratios)
    fitted_shares = gains * spectrum[:, None]
    residuals = scores - vectors @ (fitted_shares * rotated)
    noise = (scores * residuals).sum(axis=0) / (tasks - 1) + 1e-12

    # The hat matrix gives each task's residual without itself, and each group's without the group.
    inflation = 1 / np.maximum(1 - 1 / tasks - vectors**2 @ fitted_shares, 1e-6)
    held = residuals * inflation
    log_density = -(held**2 / (inflation * noise) + np.log(inflation * noise)) @ importances(scores) / 2
    for rows in (np.flatnonzero(groups == group) for group in shared):
        hat = (vectors[rows] * fitted_shares.T[:, None]) @ vectors[rows].T + 1 / tasks
        inverse = np.linalg.inv((1 + 1e-6) * np.eye(len(rows)) - hat)
        held[rows] = (inverse @ residuals[rows].T[..., None])[..., 0].T
        inflation[rows] = np.diagonal(inverse, axis1=1, axis2=2).T

    loadings = design[:, : whitener.shape[1] + features.shape[1]].T @ vectors
    directions = np.r_[whitener @ loadings[: whitener.shape[1]], loadings[whitener.shape[1] :]]
    spare = max(min(tasks, _DIRECTIONS) - len(spectrum), 0)
    kept = np.pad(directions[:, :_DIRECTIONS], ((0, 0), (0, spare)))
    explained = np.pad((gains * ratios * noise)[:_DIRECTIONS], ((0, spare), (0, 0)))
    prior = 1 - centre[:count].mean() + kernel.twins**2
    unexplained = max(prior + (terms[:, count:] ** 2).sum() / tasks - spectrum[:_DIRECTIONS].sum() / tasks, 0)
    floor = noise * (1 + 1 / tasks + ratios * prior)
    duals = gains * rotated
    offset = -(twins @ twins.mean(axis=0)) @ vectors @ duals  # A new task is in none of training's groups.
    stored = kernel.linear, kernel.rates, centre, directions @ duals, offset, kept, explained, ratios * noise, floor
    usual = noise * (inflation.mean(axis=0) + ratios * unexplained)
    return stored, (scores - held, log_density, usual, noise * (1 + fitted_shares.sum(axis=0)) / tasks)


def _spectrum(design: Float[np.ndarray, "tasks terms"]) -> tuple[np.ndarray, np.ndarray]:
    """The eigenvalues of design · designᵀ that are not zero, largest first, and their vectors."""
    wide = design.shape[1] >= len(design)
    values, vectors = np.linalg.eigh(design @ design.T if wide else design.T @ design)
    kept = np.flatnonzero(values > 1e-9)[::-1]
    return values[kept], vectors[:, kept] if wide else design @ (vectors[:, kept] / np.sqrt(values[kept]))

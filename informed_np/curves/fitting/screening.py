"""Which knowledge fields bear on the curves at all.

A network given a field of random numbers uses it to recognise its training tasks, and predicts new ones worse.
So each field must first pass a test of association with a few summaries of each task's curve.
"""

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float
from scipy import special

from informed_np.core.episode import Points
from informed_np.core.knowledge import Field, Knowledge
from informed_np.core.text_layout import OUTLINE

SIGNIFICANCE = 0.05  # The family-wise error rate: the chance that any of a set of irrelevant fields passes alone.
Matrix = Float[np.ndarray, "tasks _columns"]


def relevant_fields(points: Points, knowledge: Knowledge) -> Bool[np.ndarray, " fields"]:
    """True for a field that is related to the curves, alone or given the fields already found: forward selection."""
    summaries, shares = _summaries(points)
    present, values = np.asarray(knowledge.present), np.asarray(knowledge.values)
    designs = list(map(_designs, knowledge.schema.fields, knowledge.schema.split(values), present.T))
    chosen = np.zeros(len(designs), bool)
    while not chosen.all():
        known = np.column_stack([np.ones(len(values)), *(designs[f][-1] for f in np.flatnonzero(chosen))])
        # Each later round gets a fifth of the level, and a field's two designs share it.
        level = SIGNIFICANCE / len(designs) * (0.2 if chosen.any() else 1.0)
        found = []
        for f in np.flatnonzero(~chosen):
            rows = present[:, f]
            for design, share in zip(designs[f], (0.6, 0.4), strict=True):
                if (_p_values(known[rows], design[rows], summaries[rows]) < level * share * shares).any():
                    found.append(f)
        if not found:
            break
        chosen[found] = True
    return chosen


def _summaries(points: Points) -> tuple[Matrix, Float[np.ndarray, " columns"]]:
    """Principal components, their absolute values and each task's residual variance, with Bonferroni weights."""
    x, y, mask = (np.asarray(a, float) for a in (points.x, points.y, points.mask))
    radial_basis = np.exp(-2.0 * (x[..., None] - np.linspace(-2, 2, 10)) ** 2).reshape(*x.shape[:2], -1)
    shapes, roughness = [], []
    for output in range(y.shape[2]):
        basis, values = radial_basis * mask[..., output, None], y[..., output, None]
        grams = basis.mT @ basis
        eye = np.eye(basis.shape[2])
        rest = values - basis @ np.linalg.solve(grams.sum(axis=0) + 1e-3 * eye, (basis.mT @ values).sum(axis=0))
        # Each task's departure from the mean curve, shrunk towards a level shift where it has few points.
        weights = np.linalg.solve(grams + 0.1 * np.linalg.inv(eye + 1.0), basis.mT @ rest)
        shapes.append(weights[..., 0] @ np.linalg.cholesky(grams.mean(axis=0) + 1e-6 * eye))
        squared_error = ((rest - basis @ weights) ** 2).sum(axis=(1, 2))
        roughness.append(squared_error / np.maximum(mask[..., output].sum(axis=1), 1))
    shape = np.hstack(shapes)
    components = np.linalg.svd(shape - shape.mean(axis=0), full_matrices=False)[0][:, : 4 + 2 * y.shape[2]]
    falling = 0.5 ** np.minimum(np.arange(components.shape[1]), 3)
    shares = np.r_[falling, falling / 4, np.full(len(roughness), 0.25)]
    return _normal_scores(np.c_[components, np.abs(components), np.transpose(roughness)]), shares / shares.sum()


def _designs(field: Field, values: Matrix, present: Bool[np.ndarray, " tasks"]) -> tuple[Matrix, Matrix]:
    """A field as regressors: a linear design matrix, and a nonlinear one."""
    if field.text:
        return values[:, :OUTLINE], values[:, : field.text.plain]
    if values.shape[1] > 1:
        return values, values
    scores = np.nan_to_num(_normal_scores(np.where(present[:, None], values, np.nan)))
    frequencies = np.arange(1, np.clip(present.sum() // 15, 2, 6) + 1)
    return scores, np.cos(np.pi * special.ndtr(scores) * frequencies) * present[:, None]


def _normal_scores(columns: Matrix) -> Matrix:
    """Ranks as normal quantiles, so that no outlier makes an association."""
    frame = pd.DataFrame(columns)
    return special.ndtri(((frame.rank() - 0.5) / frame.count()).to_numpy())


def _p_values(known: Matrix, design: Matrix, summaries: Matrix) -> Float[np.ndarray, " columns"]:
    """For each summary, an F test of adding `design` to `known`."""
    fits = []
    for regressors in (known, np.c_[known, design]):
        weights, _, rank, _ = np.linalg.lstsq(regressors, summaries, rcond=1e-6)
        fits.append((((summaries - regressors @ weights) ** 2).sum(axis=0) + 1e-9, rank))
    (before, used), (after, rank) = fits
    added, residual = rank - used, len(known) - rank  # Degrees of freedom.
    if added < 1 or residual < 1:
        return np.ones(summaries.shape[1])
    return special.fdtrc(added, residual, np.maximum(before / after - 1, 0) * residual / added)

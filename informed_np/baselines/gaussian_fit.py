"""Fitting the `gaussian` baseline, on the host. x lies in [−2, 2], and y is standardised.

Where tasks share a grid, the covariance is the shrunk empirical one. Elsewhere it is a Matérn kernel plus a task
offset and noise, by marginal likelihood. Either is fitted to out-of-fold residuals of a ridge regression.
"""

import functools

import jax
import numpy as np
import pandas as pd
from jaxtyping import Bool, Float
from scipy import interpolate, optimize

from informed_np.baselines.gaussian import Form, Gaussian
from informed_np.tasks.held_out import Tasks, draw_points
from informed_np.tasks.ragged import Ragged

MOST_TASKS = 2000
MOST_NODES = 512
_SPLINE_NODES = np.linspace(-2, 2, 65)
_SPLINES = interpolate.BSpline(np.r_[[-2] * 3, np.linspace(-2, 2, 10), [2] * 3], np.eye(12), 3)
_PENALTIES = np.logspace(-2, 5, 15)
Regressors = Float[np.ndarray, "tasks regressors"]


def shared_grid(data: Ragged) -> Float[np.ndarray, " nodes"] | None:
    """The values of a single x column, if each task has nearly all of them, once."""
    nodes, indices = np.unique(data.points.x[:, 0], return_inverse=True)
    if data.points.x.shape[1] > 1 or len(nodes) > MOST_NODES:
        return None
    task_of_row = np.repeat(np.arange(len(data.counts)), data.counts)
    repeats = ((np.diff(indices) == 0) & (np.diff(task_of_row) == 0)).any()
    full = np.sum(data.points.mask, axis=0).min() >= 0.9 * len(nodes) * len(data.counts)
    return nodes if full and not repeats else None


def fit_gaussian(data: Ragged, tasks: Tasks, grid: np.ndarray | None, rng: np.random.Generator) -> Gaussian:
    """Fit on at most `MOST_TASKS` of `tasks`. `grid` is what `shared_grid` gave."""
    tasks = rng.permutation(tasks)[:MOST_TASKS]
    knowledge = data.knowledge_of(tasks).plain()
    values = pd.DataFrame(np.where(knowledge.present[:, knowledge.schema.owners], knowledge.values, np.nan))
    centre, spread = values.mean().fillna(0), values.std(ddof=0).fillna(0).replace(0, 1)
    standard = ((values - centre) / spread).fillna(0).to_numpy(float)
    # At most 32 principal components of the knowledge, which bounds the cost.
    directions = np.linalg.svd(standard, full_matrices=False)[2][:32]
    to_regressors = np.pad(directions, ((1, 0), (1, 0)))
    to_regressors[0, 0] = 1
    regressors = np.c_[np.ones(len(tasks)), standard @ directions.T]

    size = min(32, int(np.max(data.counts))) if grid is None else len(grid)
    points = jax.tree.map(np.asarray, draw_points(data, tasks, size, rng))
    fit = _fit_kernel if grid is None else functools.partial(_fit_table, grid.astype(float), rng)
    outputs = []
    for y, mask in zip(np.moveaxis(points.y, 2, 0), np.moveaxis(points.mask, 2, 0), strict=True):
        forms = {used: fit(points.x, y.astype(float), mask, regressors[:, :used]) for used in {1, len(directions) + 1}}
        pair = [forms[n]._replace(curves=forms[n].curves @ to_regressors[:n]) for n in (1, len(directions) + 1)]
        outputs.append(jax.tree.map(lambda *both: np.stack(both), *pair))
    nodes = np.tile(_SPLINE_NODES, (points.x.shape[2], 1)) if grid is None else grid[None]
    fitted = Gaussian(nodes, centre.to_numpy(), spread.to_numpy(), jax.tree.map(lambda *a: np.stack(a), *outputs))  # type: ignore[arg-type]
    return jax.tree.map(lambda a: jax.device_put(np.asarray(a, np.float32)), fitted)


def _fit_table(
    grid: np.ndarray, rng: np.random.Generator, x: np.ndarray, y: np.ndarray, mask: np.ndarray, regressors: Regressors
) -> Form:
    curves = np.full((len(y), len(grid)), np.nan)
    curves[np.nonzero(mask)[0], np.searchsorted(grid, x[mask][:, 0])] = y[mask]
    frame = pd.DataFrame(curves)
    centre, spread = frame.mean().fillna(0), frame.std().fillna(1).clip(lower=1e-3)
    # The few gaps are interpolated from the task's standardised readings beside them.
    filled = ((frame - centre) / spread).T.interpolate(limit_direction="both").T.fillna(0).to_numpy()
    penalised = np.arange(regressors.shape[1]) > 0
    weights, residuals = _ridge(regressors[:, None], filled[:, None], penalised)
    residuals = residuals[:, 0]
    fold = _folds(len(y))
    subsets = np.argsort(rng.random((8, len(grid))), axis=1)[:, :24]

    def shrunk(rows: np.ndarray, shrinkage: float) -> np.ndarray:
        empirical = rows.mT @ rows / rows.shape[-2]
        return (1 - shrinkage) * empirical + np.eye(rows.shape[-1]) * (shrinkage * empirical + 1e-4)

    def held_out_loss(shrinkage: float) -> float:
        parts = np.moveaxis(residuals[:, subsets], 1, 0)
        return sum(_deviance(shrunk(parts[:, fold != f], shrinkage), parts[:, fold == f]) for f in np.unique(fold))

    shrinkage = min(np.logspace(-4, 0, 13), key=held_out_loss)
    scale = spread.to_numpy()
    table = shrunk(residuals, shrinkage) * scale * scale[:, None]
    noise = max(np.linalg.eigvalsh(table)[0], 1e-5)
    mean = (weights * scale).T + np.outer(centre, ~penalised)
    return Form(mean, table - min(noise, np.linalg.eigvalsh(table)[0]) * np.eye(len(grid)), 0.0, np.ones(1), noise)  # type: ignore[arg-type]


def _fit_kernel(x: np.ndarray, y: np.ndarray, mask: np.ndarray, regressors: Regressors) -> Form:
    inputs = x.shape[2]
    keep = max(20_000_000 // (y.shape[1] * 12 * inputs * regressors.shape[1]), 50)
    x, y, mask, regressors = (a[:keep] for a in (x, y, mask, regressors))
    basis = _SPLINES(np.clip(x, -2, 2)).reshape(*y.shape, -1) * mask[..., None]
    design = (basis[..., None] * regressors[:, None, None]).reshape(*y.shape, -1)
    weights, residuals = _ridge(design, y[..., None], np.arange(design.shape[2]) % regressors.shape[1] > 0)
    curves = (_SPLINES(_SPLINE_NODES) @ weights.reshape(inputs, 12, -1)).reshape(inputs * len(_SPLINE_NODES), -1)

    x, residuals, mask = x[:200, :24], residuals[:200, :24], mask[:200, :24]
    squares = 3.0 * (x[:, None] - x[:, :, None]) ** 2
    pairs = mask[:, None] & mask[..., None]

    def loss(logs: np.ndarray) -> float:
        offset, matern, noise, *lengths = np.exp(logs)
        distance = np.sqrt(squares @ np.power(lengths, -2.0))
        covariance = (offset + matern * (1 + distance) * np.exp(-distance)) * pairs
        covariance = covariance + np.where(mask, noise, 1.0)[..., None] * np.eye(x.shape[1])
        return _deviance(covariance, residuals.mT) / mask.size

    start = np.r_[np.log((residuals**2).sum() / max(mask.sum(), 1) + 1e-4) - [1, 1, 3], np.zeros(inputs)]
    bounds = [(-10, 4)] * 3 + [(-4, 4)] * inputs
    offset, matern, noise, *lengths = np.exp(optimize.minimize(loss, start, bounds=bounds, tol=1e-4).x)
    return Form(curves, np.full((len(curves),) * 2, offset / inputs**2), matern, np.array(lengths), noise)  # type: ignore[arg-type]


def _ridge(
    design: Float[np.ndarray, "tasks rows features"],
    y: Float[np.ndarray, "tasks rows columns"],
    penalised: Bool[np.ndarray, " features"],
) -> tuple[Float[np.ndarray, "features columns"], Float[np.ndarray, "tasks rows columns"]]:
    """Weights, and residuals cross-validated over tasks, at the penalty that makes those smallest."""
    fold = _folds(len(y))
    parts = [(design[fold == f], y[fold == f]) for f in np.unique(fold)]
    grams = np.stack([np.tensordot(a, a, ((0, 1), (0, 1))) for a, _ in parts])
    sums = np.stack([np.tensordot(a, b, ((0, 1), (0, 1))) for a, b in parts])

    def solve(gram: np.ndarray, total: np.ndarray, penalty: float) -> np.ndarray:
        return np.linalg.solve(gram + np.diag(np.where(penalised, penalty, 1e-2)), total)

    def out_of_fold(penalty: float) -> np.ndarray:
        return solve(grams.sum(axis=0) - grams, sums.sum(axis=0) - sums, penalty)

    def error(penalty: float) -> float:
        weights = out_of_fold(penalty)
        return float((weights * (grams @ weights - 2 * sums)).sum())

    penalty = min(_PENALTIES, key=error) if penalised.any() else 0.0
    residuals = np.empty_like(y)
    for f, ((a, b), weights) in enumerate(zip(parts, out_of_fold(penalty), strict=True)):
        residuals[fold == f] = b - a @ weights
    return solve(grams.sum(axis=0), sums.sum(axis=0), penalty), residuals


def _folds(tasks: int) -> np.ndarray:
    return np.arange(tasks) % (10 if tasks < 100 else 5)


def _deviance(covariance: Float[np.ndarray, "batch n n"], rows: Float[np.ndarray, "batch rows n"]) -> float:
    """Twice the negative log density of the rows, up to a constant."""
    mahalanobis = (rows.mT * np.linalg.solve(covariance, rows.mT)).sum()
    return float(mahalanobis + rows.shape[1] * np.linalg.slogdet(covariance)[1].sum())

"""Fitting the `gaussian` baseline, on the host. x lies in [−2, 2], and y is standardised.

Where tasks share a grid, the covariance is the shrunk empirical one. Elsewhere it is a Matérn kernel plus a task
offset and noise, by marginal likelihood. Either is fitted to out-of-fold residuals of a ridge regression.
"""

import functools

import jax
import numpy as np
import pandas as pd
from jaxtyping import Bool, Float, Int
from scipy import interpolate, optimize

from informed_np.baselines.gaussian import Form, Gaussian
from informed_np.tasks.held_out import Tasks, draw_points
from informed_np.tasks.ragged import Ragged

MOST_TASKS = 2000
MOST_NODES = 512
_FEWEST_FOR_A_TABLE = 16  # With fewer tasks an empirical covariance is far too sure of itself.
_SPLINE_NODES = np.linspace(-2, 2, 65)
_SPLINES = interpolate.BSpline(np.r_[[-2] * 3, np.linspace(-2, 2, 10), [2] * 3], np.eye(12), 3)
_PENALTIES = np.logspace(-2, 5, 15)
_FEW_WEIGHTS, _MOST_WEIGHTS = 150, 400
Regressors = Float[np.ndarray, "tasks regressors"]
Folds = Int[np.ndarray, " tasks"]


def shared_grid(data: Ragged) -> Float[np.ndarray, " nodes"] | None:
    """The values of a single x column, if each task has nearly all of them, once, and the tasks are not very few."""
    nodes, indices = np.unique(data.points.x[:, 0], return_inverse=True)
    if data.points.x.shape[1] > 1 or len(nodes) > MOST_NODES or len(data.counts) < _FEWEST_FOR_A_TABLE:
        return None
    task_of_row = np.repeat(np.arange(len(data.counts)), data.counts)
    repeats = ((np.diff(indices) == 0) & (np.diff(task_of_row) == 0)).any()
    full = np.sum(data.points.mask, axis=0).min() >= 0.9 * len(nodes) * len(data.counts)
    return nodes if full and not repeats else None


def fit_gaussian(
    data: Ragged,
    tasks: Tasks,
    grid: np.ndarray | None,
    rng: np.random.Generator,
    groups: Int[np.ndarray, " all"] | None = None,
) -> Gaussian:
    """Fit on at most `MOST_TASKS` of `tasks`. `grid` is what `shared_grid` gave.

    `groups` has a code for each task of `data`. Tasks that share one are not validated against each other.
    """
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
    fold, outputs = _folds(tasks if groups is None else groups[tasks]), []
    for y, mask in zip(np.moveaxis(points.y, 2, 0), np.moveaxis(points.mask, 2, 0), strict=True):
        forms = {n: fit(points.x, y.astype(float), mask, regressors[:, :n], fold) for n in {1, len(directions) + 1}}
        pair = [forms[n]._replace(curves=forms[n].curves @ to_regressors[:n]) for n in (1, len(directions) + 1)]
        outputs.append(jax.tree.map(lambda *both: np.stack(both), *pair))
    nodes = np.tile(_SPLINE_NODES, (points.x.shape[2], 1)) if grid is None else grid[None]
    fitted = Gaussian(nodes, centre.to_numpy(), spread.to_numpy(), jax.tree.map(lambda *a: np.stack(a), *outputs))  # type: ignore[arg-type]
    return jax.tree.map(lambda a: jax.device_put(np.asarray(a, np.float32)), fitted)


def _fit_table(
    grid: np.ndarray,
    rng: np.random.Generator,
    x: np.ndarray,
    y: np.ndarray,
    mask: np.ndarray,
    regressors: Regressors,
    fold: Folds,
) -> Form:
    curves = np.full((len(y), len(grid)), np.nan)
    curves[np.nonzero(mask)[0], np.searchsorted(grid, x[mask][:, 0])] = y[mask]
    frame = pd.DataFrame(curves)
    centre, spread = frame.mean().fillna(0), frame.std().fillna(1).clip(lower=1e-3)
    # The few gaps are interpolated from the task's standardised readings beside them.
    filled = ((frame - centre) / spread).T.interpolate(limit_direction="both").T.fillna(0).to_numpy()
    penalised = np.arange(regressors.shape[1]) > 0
    weights, residuals = _ridge(regressors[:, None], filled[:, None], penalised, fold)
    residuals = residuals[:, 0]
    subsets = np.argsort(rng.random((8, len(grid))), axis=1)[:, :24]

    shrinkage = _best_shrinkage(np.moveaxis(residuals[:, subsets], 1, 0), fold)
    scale = spread.to_numpy()
    table = _shrunk(residuals.T @ residuals / len(y), shrinkage) * scale * scale[:, None]
    least = np.linalg.eigvalsh(table)[0]
    mean = (weights * scale).T + np.outer(centre, ~penalised)
    return Form(mean, table - least * np.eye(len(grid)), 0.0, np.ones(1), max(least, 1e-5))  # type: ignore[arg-type]


def _shrunk(empirical: Float[np.ndarray, "*batch n n"], shrinkage: float) -> Float[np.ndarray, "*batch n n"]:
    return (1 - shrinkage) * empirical + np.eye(empirical.shape[-1]) * (shrinkage * empirical + 1e-4)


def _best_shrinkage(residuals: Float[np.ndarray, "subsets tasks n"], fold: Folds) -> float:
    """By the density of held-out tasks, on a few subsets of the grid."""
    counts = np.bincount(fold)
    if len(counts) < 2:
        return 1.0
    held = np.stack([residuals[:, fold == f].mT @ residuals[:, fold == f] for f in range(len(counts))])
    others = (held.sum(axis=0) - held) / (len(fold) - counts)[:, None, None, None]
    # Shrinking towards the diagonal keeps the correlation's eigenvectors, so one decomposition serves every amount.
    scale = np.sqrt(np.diagonal(others, axis1=2, axis2=3) + 1e-4)
    outer = scale[..., None] * scale[..., None, :]
    values, vectors = np.linalg.eigh(_shrunk(others, 0.0) / outer)
    squares = (vectors * (held / outer @ vectors)).sum(axis=2)

    def deviance(shrinkage: float) -> float:
        variances = (1 - shrinkage) * values + shrinkage
        return float((squares / variances + counts[:, None, None] * np.log(variances)).sum())

    return float(min(np.logspace(-4, 0, 13), key=deviance))


def _fit_kernel(x: np.ndarray, y: np.ndarray, mask: np.ndarray, regressors: Regressors, fold: Folds) -> Form:
    inputs, fields = x.shape[2], regressors.shape[1] - 1
    # The cost is cubic in the weights, so where they would be many, a field's effect is smoother than the mean curve.
    terms = int(np.clip(_MOST_WEIGHTS // max(inputs * fields, 1), 2, 12))
    cosines = np.cos(np.pi * np.outer(np.arange(12) + 0.5, np.arange(terms)) / 12)
    to_splines = np.kron(np.eye(inputs), cosines / np.linalg.norm(cosines, axis=0))
    keep = max(20_000_000 // (y.shape[1] * inputs * (12 + terms * fields)), 50)
    x, y, mask, regressors, fold = (a[:keep] for a in (x, y, mask, regressors, fold))
    basis = _SPLINES(np.clip(x, -2, 2)).reshape(*y.shape, -1) * mask[..., None]
    effects = ((basis @ to_splines)[..., None] * regressors[:, None, None, 1:]).reshape(*y.shape, -1)
    design = np.concatenate([basis, effects], axis=2)
    weights, residuals = _ridge(design, y[..., None], np.arange(design.shape[2]) >= 12 * inputs, fold)
    splines = np.c_[weights[: 12 * inputs], to_splines @ weights[12 * inputs :].reshape(inputs * terms, fields)]
    curves = (_SPLINES(_SPLINE_NODES) @ splines.reshape(inputs, 12, -1)).reshape(inputs * len(_SPLINE_NODES), -1)

    x, residuals, mask = x[:200, :24], residuals[:200, :24], mask[:200, :24]
    squares = 3.0 * (x[:, None].astype(float) - x[:, :, None]) ** 2
    loss = functools.partial(_kernel_deviance, squares, residuals, mask)
    start = np.r_[np.log((residuals**2).sum() / max(mask.sum(), 1) + 1e-4) - [1, 1, 3], np.zeros(inputs)]
    bounds = [(-10, 4)] * 3 + [(-4, 4)] * inputs
    offset, matern, noise, *lengths = np.exp(optimize.minimize(loss, start, jac=True, bounds=bounds, tol=1e-4).x)
    return Form(curves, np.full((len(curves),) * 2, offset / inputs**2), matern, np.array(lengths), noise)  # type: ignore[arg-type]


def _kernel_deviance(
    squares: Float[np.ndarray, "tasks n n inputs"],
    residuals: Float[np.ndarray, "tasks n 1"],
    mask: Bool[np.ndarray, "tasks n"],
    logs: Float[np.ndarray, " parameters"],
) -> tuple[float, Float[np.ndarray, " parameters"]]:
    """Twice the negative log density of a reading, up to a constant, and its gradient tr((K⁻¹ − ααᵀ) ∂K).

    `logs` are those of the offset's variance, the Matérn kernel's, the noise's, and each length scale.
    """
    offset, matern, noise, *lengths = np.exp(logs)
    rates, pairs = np.power(lengths, -2.0), mask[:, None] & mask[..., None]
    distance = np.sqrt(np.einsum("tabi,i->tab", squares, rates))
    decay = matern * np.exp(-distance)
    kernel = (1 + distance) * decay
    covariance = (offset + kernel) * pairs + np.where(mask, noise, 1.0)[..., None] * np.eye(mask.shape[1])
    inverse = np.linalg.inv(covariance)
    alpha = inverse @ residuals
    log_det = 2 * np.log(np.diagonal(np.linalg.cholesky(covariance), axis1=1, axis2=2)).sum()
    weights = (inverse - alpha * alpha.mT) * pairs
    of_variances = [offset * weights.sum(), (weights * kernel).sum(), noise * np.einsum("taa->", weights)]
    gradient = np.r_[of_variances, np.einsum("tab,tabi->i", weights * decay, squares) * rates]
    return float((alpha * residuals).sum() + log_det) / mask.size, gradient / mask.size


def _ridge(
    design: Float[np.ndarray, "tasks rows features"],
    y: Float[np.ndarray, "tasks rows columns"],
    penalised: Bool[np.ndarray, " features"],
    fold: Folds,
) -> tuple[Float[np.ndarray, "features columns"], Float[np.ndarray, "tasks rows columns"]]:
    """Weights, and residuals cross-validated over tasks, at the penalty that makes those smallest."""
    parts = [(design[fold == f], y[fold == f]) for f in np.unique(fold)]
    grams = np.stack([flat.T @ flat for flat in (a.reshape(-1, a.shape[2]) for a, _ in parts)])
    sums = np.stack([np.tensordot(a, b, ((0, 1), (0, 1))) for a, b in parts])

    def solve(gram: np.ndarray, total: np.ndarray, penalty: float) -> np.ndarray:
        return np.linalg.solve(gram + np.diag(np.where(penalised, penalty, 1e-2)), total)

    others, other_sums = grams.sum(axis=0) - grams, sums.sum(axis=0) - sums

    @functools.cache
    def out_of_fold(penalty: float) -> np.ndarray:
        return solve(others, other_sums, penalty)

    def error(penalty: float) -> float:
        weights = out_of_fold(penalty)
        return float((weights * (grams @ weights - 2 * sums)).sum())

    candidates = _PENALTIES
    if len(penalised) > _FEW_WEIGHTS:  # Every third penalty, and then the two beside the best.
        candidates = min(_PENALTIES.reshape(-1, 3), key=lambda three: error(three[1]))
    penalty = min(candidates, key=error) if penalised.any() else 0.0
    residuals = np.empty_like(y)
    for f, ((a, b), weights) in enumerate(zip(parts, out_of_fold(penalty), strict=True)):
        residuals[fold == f] = b - a @ weights
    return solve(grams.sum(axis=0), sums.sum(axis=0), penalty), residuals


def _folds(groups: Tasks) -> Folds:
    """Whole groups in turn, or single tasks if there is only one group."""
    codes = pd.factorize(groups)[0]
    return (codes if codes.any() else np.arange(len(groups))) % (10 if len(groups) < 100 else 5)

"""From readings to what all curves share: a mean, a few principal curves, and a Gaussian rest."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int
from scipy import linalg

from informed_np.models.empirical.basis import Basis
from informed_np.models.empirical.mixture import IMAGINED_TASKS, Components, fit_mixture
from informed_np.models.empirical.model import SCORES
from informed_np.models.empirical.regressions import Regressions
from informed_np.models.empirical.smoothness import fit_process
from informed_np.tasks.held_out import Tasks
from informed_np.tasks.ragged import Ragged

MOST_NODES = 64
_MOST_WEIGHTS = 160  # Nodes times outputs.
_MOST_ROWS = 320  # Of one task, counting each output. A longer task is thinned evenly.
_CELLS = 30_000_000  # Of all designs together.
_MOST_DESIGNS = 600  # That the covariance is learnt from.


class PrincipalCurves(NamedTuple):
    """A task's weights, which are its outputs' values at the nodes, are mean + loadings · scores + rest · ε.

    `smooth` is the covariance that the scores would have under a plain Gaussian process.
    """

    basis: Basis
    mean: Float[np.ndarray, " weights"]
    loadings: Float[np.ndarray, "weights scores"]
    rest: Float[np.ndarray, "weights others"]
    log_noise: Float[np.ndarray, " weights"]
    variances: Float[np.ndarray, " scores"]
    smooth: Float[np.ndarray, "scores scores"]


def fit_principal_curves(
    data: Ragged, tasks: Tasks, twins: float, steps: int, rng: np.random.Generator
) -> tuple[PrincipalCurves, Regressions]:
    """And each task's regression on its scores. A group has `twins` tasks on average."""
    inputs, outputs = data.points.x.shape[1], data.points.y.shape[1]
    counts = np.asarray(data.counts)[tasks]
    nodes = int(np.clip(1.5 * np.quantile(counts, 0.9), 12 if inputs == 1 else 48, MOST_NODES))
    nodes = min(nodes, max(_MOST_WEIGHTS // outputs, 2 * inputs + 2))
    longest = np.clip(_CELLS // (len(tasks) * nodes * outputs**2), 16, max(_MOST_ROWS // outputs, 32))
    rows, real = _thinned(np.asarray(data.starts)[tasks], counts, int(longest))
    x, y = np.asarray(data.points.x)[rows].astype(float), np.asarray(data.points.y)[rows].astype(float)
    seen = np.asarray(data.points.mask)[rows] & real[..., None]
    basis = Basis.of(x[real], nodes, rng)

    each = [_regressions(basis, x, y[..., [o]], seen[..., [o]]) for o in range(outputs)]
    means, covariances, noises = zip(*(fit_process(one, basis.nodes, rng) for one in each), strict=True)
    mean, smooth, log_noise = np.concatenate(means), linalg.block_diag(*covariances), np.concatenate(noises)
    joint = each[0] if outputs == 1 else _regressions(basis, x, y, seen)
    use = np.abs(joint.designs).sum(axis=1).T @ np.bincount(joint.design)
    joint = joint.less(mean).with_noise(log_noise).compressed()

    few = np.flatnonzero(rng.permutation(len(joint.designs))[joint.design] < _MOST_DESIGNS)
    start, imagined = Components.single(np.zeros((0, len(smooth))), smooth, len(few)), IMAGINED_TASKS * twins**0.5
    fitted = fit_mixture(
        joint.of_tasks(few), np.zeros((len(few), 0)), start, start.memberships, steps, imagined=imagined
    )
    covariance, noise = fitted.covariances[0], fitted.noises[0]
    # Principal in the sense that matters: each node counts by the readings near it.
    root = np.sqrt(use / use.sum() + 1e-3 / len(use))
    variances, directions = (part[..., ::-1] for part in np.linalg.eigh(root[:, None] * covariance * root))
    variances, curves = np.maximum(variances, 1e-10), directions / root[:, None]
    loadings, rest = curves[:, :SCORES], (curves * np.sqrt(variances))[:, SCORES:]
    to_scores = directions[:, :SCORES].T * root
    principal = PrincipalCurves(
        basis, mean, loadings, rest, log_noise + np.log(noise) / 2, variances[:SCORES], to_scores @ smooth @ to_scores.T
    )
    standard = joint._replace(
        designs=joint.designs / noise**0.5, y=joint.y / noise**0.5, leftover=joint.leftover / noise
    )
    return principal, standard.of_scores(loadings, rest)


def _thinned(
    starts: Int[np.ndarray, " tasks"], counts: Int[np.ndarray, " tasks"], most: int
) -> tuple[Int[np.ndarray, "tasks rows"], Bool[np.ndarray, "tasks rows"]]:
    """Evenly spaced rows of each task, so that tasks which were read alike still share a design."""
    kept = np.minimum(counts, most)[:, None]
    index = np.arange(kept.max())
    real = index < kept
    return starts[:, None] + index * real * (counts[:, None] - 1) // np.maximum(kept - 1, 1), real


def _regressions(
    basis: Basis,
    x: Float[np.ndarray, "tasks rows inputs"],
    y: Float[np.ndarray, "tasks rows outputs"],
    seen: Bool[np.ndarray, "tasks rows outputs"],
) -> Regressions:
    tasks, rows, outputs = y.shape
    keys = np.c_[(x * seen.any(axis=2, keepdims=True)).reshape(tasks, -1), seen.reshape(tasks, -1)]
    _, first, design = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    features = basis(x[first].reshape(-1, x.shape[2])).reshape(len(first), rows, 1, 1, -1)
    designs = (features * (seen[first, ..., None] * np.eye(outputs))[..., None]).reshape(len(first), rows * outputs, -1)
    return Regressions(designs, design.ravel(), (y * seen).reshape(tasks, -1), seen.sum(axis=(1, 2)), np.zeros(tasks))

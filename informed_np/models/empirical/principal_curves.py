"""From readings to what all curves share: a mean, a few principal curves, and a Gaussian rest."""

from typing import NamedTuple

import jax
import numpy as np
from jaxtyping import Float
from scipy import linalg

from informed_np.core.link import Link
from informed_np.models.empirical.basis import Basis
from informed_np.models.empirical.encoding import SCORES, Causes
from informed_np.models.empirical.mixture import IMAGINED_TASKS, Components, fit_mixture
from informed_np.models.empirical.pieces import Pieces, PointColumns
from informed_np.models.empirical.preparation import Prepared, prepared
from informed_np.models.empirical.regressions import Regressions
from informed_np.models.empirical.smoothness import fit_process
from informed_np.tasks.held_out import Tasks
from informed_np.tasks.ragged import Ragged

_USUAL_NODES, MOST_NODES = 64, 128  # Only tasks with twice as many readings get more than the former.
_MOST_WEIGHTS = 160  # Nodes times outputs.
_MOST_ROWS = 320  # Of one task, counting each output. A longer task is thinned evenly.
_CELLS = 30_000_000  # Of all designs together.
_MOST_DESIGNS = 600  # That the covariance is learnt from.


class PrincipalCurves(NamedTuple):
    """A task's weights, are mean + loadings · scores + rest · ε.

    For each output, those are its values at the nodes, and then its weights of the terms of its `causes`.
    `smooth` is the covariance that the scores would have under a plain Gaussian process.
    """

    basis: Basis
    causes: Causes
    mean: Float[np.ndarray, " weights"]
    loadings: Float[np.ndarray, "weights scores"]
    rest: Float[np.ndarray, "weights others"]
    log_noise: Float[np.ndarray, " weights"]
    variances: Float[np.ndarray, " scores"]
    smooth: Float[np.ndarray, "scores scores"]


def fit_principal_curves(
    data: Ragged, tasks: Tasks, groups: Tasks, columns: PointColumns, link: Link, steps: int, rng: np.random.Generator
) -> tuple[PrincipalCurves, Regressions]:
    """And each task's regression on its scores. `groups` has a code for each of `tasks`."""
    inputs, outputs = columns.x, data.points.y.shape[1]
    counts = np.asarray(data.counts)[tasks]
    long = np.quantile(counts, 0.9)
    nodes = int(np.clip(1.5 * long, 12 if inputs == 1 else 48, np.clip(long / 2, _USUAL_NODES, MOST_NODES)))
    nodes = min(nodes, max(_MOST_WEIGHTS // outputs, 2 * inputs + 2))
    longest = int(np.clip(_CELLS // (len(tasks) * nodes * outputs**2), 16, max(_MOST_ROWS // outputs, 32)))
    readings = [Pieces.thinned(data, tasks, output, longest) for output in range(outputs)]
    scales = np.max([_column_scales(one._replace(x=one.x[..., :inputs]), rng) for one in readings], axis=0)
    basis = Basis.of(np.concatenate([one.x[one.real][:, :inputs] for one in readings]), scales, nodes, rng)

    ready = [prepared(one, data, basis, columns, link.of_output(o), groups, rng) for o, one in enumerate(readings)]
    each, has_events = [_regressions(basis, one) for one in ready], data.events is not None
    processes = [fit_process(one, basis, own.spread, has_events, rng) for one, own in zip(each, ready, strict=True)]
    means, covariances, noises = zip(*processes, strict=True)
    causes = jax.tree.map(lambda *parts: np.stack(parts), *(one.causes for one in ready))
    mean, smooth, log_noise = np.concatenate(means), linalg.block_diag(*covariances), np.concatenate(noises)
    joint = _side_by_side(each)
    is_node = np.arange(len(mean)) % len(means[0]) < len(basis.nodes)
    use = np.where(is_node, np.abs(joint.designs), joint.designs**2).sum(axis=1).T @ np.bincount(joint.design)
    joint = joint.less(mean).with_noise(log_noise).compressed()

    few = np.flatnonzero(rng.permutation(len(joint.designs))[joint.design] < _MOST_DESIGNS)
    twins = len(tasks) / (groups.max() + 1)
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
        basis,
        causes,
        mean,
        loadings,
        rest,
        log_noise + np.log(noise) / 2,
        variances[:SCORES],
        to_scores @ smooth @ to_scores.T,
    )
    standard = joint._replace(
        designs=joint.designs / noise**0.5, y=joint.y / noise**0.5, leftover=joint.leftover / noise
    )
    return principal, standard.of_scores(loadings, rest)


def _column_scales(readings: Pieces, rng: np.random.Generator) -> Float[np.ndarray, " inputs"]:
    """How much y changes along each x column, by a variogram of pairs within a task. Two columns need no choosing."""
    x, y, real = readings.x, readings.y, readings.real
    if x.shape[2] < 3:
        return np.ones(x.shape[2])
    task, (a, b) = rng.integers(len(x), size=200_000), rng.integers(x.shape[1], size=(2, 200_000))
    task, a, b = (index[real[task, a] & real[task, b] & (a != b)] for index in (task, a, b))
    gaps = np.c_[np.minimum(np.abs(x[task, a] - x[task, b]), 1.5), np.ones(len(task))]
    slopes = np.linalg.lstsq(gaps, np.abs(y[task, a] - y[task, b]), rcond=1e-6)[0][:-1].clip(1e-9)
    return np.maximum(np.sqrt(slopes / slopes.max()) - 0.15, 0.03) / 0.85


def _regressions(basis: Basis, ready: Prepared) -> Regressions:
    x, y, real = ready.readings.x[..., : basis.nodes.shape[1]], ready.readings.y, ready.readings.real
    places = np.dstack([x, ready.terms, real]).reshape(len(x), -1)
    _, first, design = np.unique(places, axis=0, return_index=True, return_inverse=True)
    designs = basis(x[first].reshape(-1, x.shape[2])).reshape(len(first), x.shape[1], -1) * real[first, :, None]
    return Regressions(np.dstack([designs, ready.terms[first]]), design.ravel(), y, real.sum(axis=1), np.zeros(len(y)))


def _side_by_side(each: list[Regressions]) -> Regressions:
    """One regression on the weights of all outputs."""
    kinds, design = np.unique(np.stack([one.design for one in each], axis=1), axis=0, return_inverse=True)
    designs = linalg.block_diag(*(one.designs[kind] for one, kind in zip(each, kinds.T, strict=True)))
    y, counts = np.hstack([one.y for one in each]), np.sum([one.counts for one in each], axis=0)
    return Regressions(designs, design.ravel(), y, counts, np.zeros(len(y)))

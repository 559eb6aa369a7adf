"""Real tasks' correction of a simulator's prior, after Kennedy and O'Hagan (2001).

    real curve = simulated curve + δ + g,    noise = κ · simulated noise

δ is one smooth curve for all tasks, and g one for each. The tiles that the real tasks fall in also gain weight.
"""

import dataclasses
from typing import NamedTuple

import numpy as np
from jaxtyping import Float
from scipy import optimize, special

from informed_np.models.empirical.kernels import distances, matern
from informed_np.models.empirical.knowledge.prior_map import root
from informed_np.models.empirical.model import EmpiricalPrior
from informed_np.models.empirical.pieces import Pieces
from informed_np.models.empirical.simulated_predictor import SPARE
from informed_np.tasks.held_out import Tasks
from informed_np.tasks.ragged import Ragged

Curve = Float[np.ndarray, " nodes"]
Covariance = Float[np.ndarray, "nodes nodes"]
MOST_TASKS, _MOST_READINGS = 100, 24
_ROUNDS, _NEW_SCORES = 4, 4
_IMAGINED_TASKS, _TEMPERATURE = 10.0, 2.0
# The logarithms of the sizes of δ and of g, of their length and of κ: their prior means and standard deviations.
_USUAL, _SPREADS = np.log([0.07, 0.03, 1.5, 1.0]), np.array([1.5, 1.5, 0.7, 0.8])


class _Fit(NamedTuple):
    """`spread` is the covariance of g, and `doubt` that of the estimate `shift` of δ."""

    shift: Curve
    doubt: Covariance
    spread: Covariance
    louder: float


class _Local(NamedTuple):
    """Each task's readings under its likeliest tile. Padding has no error, and a noise of 1."""

    designs: Float[np.ndarray, "tasks rows nodes"]
    errors: Float[np.ndarray, "tasks rows"]
    covariances: Float[np.ndarray, "tasks rows rows"]
    noises: Float[np.ndarray, "tasks rows"]


def corrected(prior: EmpiricalPrior, data: Ragged, tasks: Tasks, rng: np.random.Generator) -> EmpiricalPrior:
    """Readings that say only on which side of a limit they lie are left out."""
    tasks = np.sort(rng.permutation(tasks)[:MOST_TASKS])
    readings, knowledge = Pieces.thinned(data, tasks, 0, _MOST_READINGS), data.knowledge_of(tasks)
    real = readings.real & (readings.slack.max(axis=2) < 10)
    designs = prior.basis(readings.x.reshape(-1, 1).astype(float)).reshape(*real.shape, -1) * real[..., None]
    assert prior.parameters is not None
    fields = np.where(knowledge.present, prior.parameters.of_fields(knowledge), np.nan)
    distance = distances(prior.basis.nodes, prior.basis.nodes)
    wide = 0.05 * _kernel(distance, 1.5)
    fit = _Fit(0 * prior.mean[0], wide, wide, 1.5)
    for _ in range(_ROUNDS):
        each = [_under_tiles(prior, fit, *task) for task in zip(designs, readings.y * real, real, fields, strict=True)]
        logs, *local = map(np.stack, zip(*each, strict=True))
        fit = _fitted(_Local(designs, *local), real, distance)
    shares = special.softmax(logs / _TEMPERATURE + np.log(prior.uninformed.weights), axis=1).sum(axis=0)
    weights = (_IMAGINED_TASKS * prior.uninformed.weights + shares) / (_IMAGINED_TASKS + len(tasks))
    return _with(prior, fit, weights)


def _kernel(distance: Covariance, length: float) -> Covariance:
    return (1 + 2 * matern(distance / length)) / 3


def _under_tiles(
    prior: EmpiricalPrior, fit: _Fit, design: np.ndarray, y: np.ndarray, real: np.ndarray, fields: np.ndarray
) -> tuple[np.ndarray, ...]:
    """One task's log likelihood in each tile, and its part of `_Local`. Its fields are exact readings of scores."""
    assert prior.parameters is not None and prior.noise_curves is not None
    tiles, is_known = prior.uninformed, ~np.isnan(fields)
    rows = np.r_[np.eye(tiles.means.shape[1])[prior.parameters.field_scores[is_known]], design @ prior.loadings[0]]
    known, loadings = is_known.sum(), rows @ tiles.roots
    errors = np.r_[fields[is_known], y - design @ prior.mean[0]] - tiles.means @ rows.T
    covariances = loadings @ loadings.mT + 1e-4 * np.diag(np.arange(len(rows)) < known)
    noises = np.exp(2 * design @ (prior.log_noise[0, :, None] + prior.noise_curves[0])).T
    noises = noises * prior.uninformed_noise.factors[:, None]
    whole, shifted = covariances.copy(), errors - np.r_[np.zeros(known), design @ fit.shift]
    whole[:, known:, known:] += design @ (fit.spread + fit.doubt) @ design.T
    whole[:, known:, known:] += np.where(real, fit.louder**2 * noises, 1)[:, None] * np.eye(len(y))
    solved = np.linalg.solve(whole, shifted[..., None])[..., 0]
    logs = -((shifted * solved).sum(axis=1) + np.linalg.slogdet(whole)[1]) / 2
    # The wide tiles are left out, or they would explain whatever the correction should.
    best = (logs + np.log(tiles.weights))[: -len(SPARE)].argmax()
    (given, cross), (_, own) = (np.split(half, [known], axis=1) for half in np.split(covariances[best], [known]))
    gain = np.linalg.solve(given, cross).T
    return logs, errors[best, known:] - gain @ errors[best, :known], own - gain @ cross, noises[best]


def _fitted(local: _Local, real: np.ndarray, distance: Covariance) -> _Fit:
    """By the evidence, with δ integrated out."""

    def solved(values: np.ndarray) -> tuple[float, _Fit]:
        shared, own, length, louder = np.exp(values)
        kernel = _kernel(distance, length)
        covariances = local.covariances + local.designs @ (own**2 * kernel) @ local.designs.mT
        covariances += np.where(real, louder**2 * local.noises, 1)[:, None] * np.eye(real.shape[1])
        both = np.dstack([local.designs, local.errors])
        moments = np.tensordot(both, np.linalg.solve(covariances, both), ((0, 1), (0, 1)))
        system = np.eye(len(kernel)) + shared**2 * kernel @ moments[:-1, :-1]
        doubt = np.linalg.solve(system, shared**2 * kernel)
        shift = doubt @ moments[:-1, -1]
        loss = moments[-1, -1] - shift @ moments[:-1, -1] + np.linalg.slogdet(system)[1]
        loss += np.linalg.slogdet(covariances)[1].sum() + (((values - _USUAL) / _SPREADS) ** 2).sum()
        return loss / 2, _Fit(shift, (doubt + doubt.T) / 2, own**2 * kernel, louder)

    bounds = optimize.Bounds(_USUAL - 3 * _SPREADS, _USUAL + 3 * _SPREADS)
    options = {"maxiter": 15, "ftol": 1e-4, "eps": 1e-4}
    return solved(optimize.minimize(lambda values: solved(values)[0], _USUAL, bounds=bounds, options=options).x)[1]


def _with(prior: EmpiricalPrior, fit: _Fit, weights: Float[np.ndarray, " tiles"]) -> EmpiricalPrior:
    """A new task's departure is split between the scores, a few new ones, and the rest."""
    noise, tiles = np.exp(prior.log_noise[0]), prior.uninformed
    axes, extra = prior.loadings[0] / noise[:, None], (fit.spread + fit.doubt) / np.outer(noise, noise)
    outside = np.eye(len(noise)) - axes @ axes.T
    variances, others = (part[..., ::-1] for part in np.linalg.eigh(outside @ extra @ outside))
    axes, grow = np.c_[axes, others[:, :_NEW_SCORES]], (0, _NEW_SCORES)
    covariances = np.pad(tiles.roots @ tiles.roots.mT, ((0, 0), grow, grow)) + axes.T @ extra @ axes
    rest = (noise[:, None] * others * np.sqrt(variances.clip(0)))[:, _NEW_SCORES : _NEW_SCORES + 8] / fit.louder
    return dataclasses.replace(
        prior,
        mean=prior.mean + fit.shift,
        loadings=(noise[:, None] * axes)[None],
        rest=np.c_[prior.rest[0] / fit.louder, rest][None],
        uninformed=tiles._replace(
            weights=weights,
            means=np.pad(tiles.means, ((0, 0), grow)),
            roots=root(covariances + 1e-9 * np.eye(axes.shape[1])),
        ),
        uninformed_noise=prior.uninformed_noise._replace(factors=prior.uninformed_noise.factors * fit.louder**2),
    )

"""Learning the empirical prior from a simulator, which can read each curve at every node, and several times."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from informed_np.core.link import LINEAR, Link
from informed_np.models.empirical import tiles as tiling
from informed_np.models.empirical.basis import Basis
from informed_np.models.empirical.beyond import fit_beyond
from informed_np.models.empirical.encoding import SCORES, rounded
from informed_np.models.empirical.knowledge.prior_map import Priors, root
from informed_np.models.empirical.model import EmpiricalPrior, Noise
from informed_np.models.empirical.parameters import Parameters
from informed_np.models.empirical.simulated_predictor import SPARE

TILES, TASKS_A_TILE = (56, 120, 248, 504), 80
_WORTH_DOUBLING = 0.1  # In nats a task. Twice the tiles make a prediction twice as dear.
_USUAL_READINGS, _USUAL_DOUBT = 12, 0.2  # How closely a context shows a curve, and a parameter's normal score.
_MOST_CURVE_SCORES = 20
_NEGLIGIBLE = 0.002  # Of the noise's variance, at an average node. So small a principal curve joins the rest.
_BANDS, _NOISE_SPREAD = 3, 0.2  # Of the log noise in each part of the range of x, within a tile.
_PARAMETER_FLOOR = 0.01
_STEPS_A_ROUND = 12
_SPARE_SHARE = 0.002


class Simulated(NamedTuple):
    """Standardised: each task's curve, the variance of a reading around it, and its parameters' normal scores."""

    curves: Float[np.ndarray, "tasks nodes"]
    variances: Float[np.ndarray, "tasks nodes"]
    parameters: Float[np.ndarray, "tasks parameters"]


class _Principal(NamedTuple):
    """In units of the usual `noise`. The first `kept` axes give the scores."""

    mean: Float[np.ndarray, " nodes"]
    noise: Float[np.ndarray, " nodes"]
    axes: Float[np.ndarray, "nodes all"]
    variances: Float[np.ndarray, " all"]
    kept: int

    def coordinates(self, tasks: Simulated) -> tuple[np.ndarray, np.ndarray]:
        """For the tiles: the scores and the parameters, and the noise in each band."""
        scores = (tasks.curves - self.mean) / self.noise @ self.axes[:, : self.kept]
        bands = np.array_split(tasks.variances / self.noise**2, _BANDS, axis=1)
        noises = np.log([band.mean(axis=1) for band in bands]).T / 2 / _NOISE_SPREAD
        return np.c_[scores, tasks.parameters], noises


def fit_simulated(
    rounds: Iterable[Simulated],
    repeats: int,
    basis: Basis,
    link: Link,
    parameters: Callable[[Int[np.ndarray, " parameters"]], Parameters],
    slip_share: float,
    rng: np.random.Generator,
) -> EmpiricalPrior:
    """Each round brings fresh tasks. `parameters` is told which scores are theirs.

    The tiles double for as long as the next round's tasks show that it paid.
    """
    rounds = iter(rounds)
    first = next(rounds)
    principal, variances = _principal(first, repeats), first.variances
    points, noises = principal.coordinates(first)
    is_score = np.arange(points.shape[1]) < principal.kept
    floor = np.where(is_score, 1e-3 / repeats, _PARAMETER_FLOOR**2)
    blur = np.where(is_score, len(basis.nodes) / _USUAL_READINGS, _USUAL_DOUBT**2)
    whole = tiling.Tiles.single(points, noises, floor)

    def improved(tiles: tiling.Tiles) -> tiling.Tiles:
        for _ in range(_STEPS_A_ROUND):
            found = tiling.memberships(tiles, points, noises)
            tiles = tiling.refitted(found, points, noises, floor, len(tiles.weights))
        return tiles

    def started(count: int) -> tiling.Tiles:
        found = tiling.first_memberships(_evened(points, noises, principal), count, rng)
        return improved(tiling.refitted(found, points, noises, floor, count))

    counts = list(TILES[1:])
    tiles, finer = started(int(np.clip(len(points) // TASKS_A_TILE * 2, 8, TILES[0]))), None
    for tasks in rounds:
        fresh = principal.coordinates(tasks)
        if finer is not None:
            coarse, fine = (
                tiling.blurred_evidence(each, *fresh, blur, np.random.default_rng(0)) for each in (tiles, finer)
            )
            tiles, counts = (finer, counts[1:]) if fine - coarse > _WORTH_DOUBLING else (tiles, [])
        points, noises, variances = np.r_[points, fresh[0]], np.r_[noises, fresh[1]], np.r_[variances, tasks.variances]
        tiles = improved(tiles)
        finer = started(counts[0]) if counts and len(points) >= TASKS_A_TILE * counts[0] else None
    found = tiling.memberships(tiles, points, noises)
    totals = found.totals(np.c_[np.ones(len(variances)), variances / principal.noise**2], len(tiles.weights))
    ratios = (totals[:, 1:] + 1e-3) / (totals[:, :1] + 1e-3)
    return _prior(principal, tiles, whole, ratios, basis, link, parameters, slip_share)


def _principal(tasks: Simulated, repeats: int) -> _Principal:
    noise = np.sqrt(np.quantile(tasks.variances, 0.6, axis=0))
    noise, mean = np.maximum(noise, np.median(noise) / 10), tasks.curves.mean(axis=0)
    blur = np.diag((tasks.variances / noise**2).mean(axis=0) / repeats)
    variances, axes = (part[..., ::-1] for part in np.linalg.eigh(np.cov(((tasks.curves - mean) / noise).T) - blur))
    count = int(np.clip((variances > _NEGLIGIBLE * len(noise)).sum(), 2, _MOST_CURVE_SCORES))
    return _Principal(mean, noise, axes, np.maximum(variances, 0), count)


def _evened(points: np.ndarray, noises: np.ndarray, principal: _Principal) -> np.ndarray:
    """Where tiles start: they part the curves by shape as well as by level, and then by noise and parameters."""
    sizes = principal.variances[: principal.kept] + 1e-9
    scores = points[:, : principal.kept] / (sizes * sizes[0]) ** 0.25
    return np.c_[scores, 0.3 * points[:, principal.kept :], 0.15 * noises]


def _prior(
    principal: _Principal,
    tiles: tiling.Tiles,
    whole: tiling.Tiles,
    ratios: Float[np.ndarray, "tiles nodes"],
    basis: Basis,
    link: Link,
    parameters: Callable[[Int[np.ndarray, " parameters"]], Parameters],
    slip_share: float,
) -> EmpiricalPrior:
    count, size, (sizes, louder) = principal.kept, tiles.means.shape[1], np.transpose(SPARE)
    padding = max(SCORES, rounded(size, 2)) - size
    weights = np.r_[tiles.weights * (1 - _SPARE_SHARE), np.full(len(SPARE), _SPARE_SHARE / len(SPARE))]
    means = np.r_[tiles.means, whole.means.repeat(len(SPARE), axis=0)]
    stretch = np.where(np.arange(size) < count, np.sqrt(sizes)[:, None], 1)
    roots = np.r_[root(tiles.covariances), stretch[..., None] * root(whole.covariances)]
    log_noises = np.r_[np.log(ratios) / 2, np.log(louder)[:, None] + 0 * ratios[:1]]
    levels = log_noises.mean(axis=1)
    priors = Priors(
        weights,
        np.pad(means, ((0, 0), (0, padding))),
        np.pad(roots, ((0, 0), (0, padding), (0, padding))),
        np.ones(len(weights)),
    )
    curves = principal.noise[:, None] * principal.axes
    spread = curves * np.sqrt(principal.variances)
    beyond = fit_beyond(basis, np.c_[principal.mean, spread][None], bool((link.form != LINEAR).any()))
    return EmpiricalPrior(
        basis,
        beyond,
        principal.mean[None],
        np.pad(curves[:, :count], ((0, 0), (0, size + padding - count)))[None],
        spread[None, :, count : count + 8],
        np.log(principal.noise)[None],
        link,
        np.asarray(slip_share),
        priors,
        Noise(np.exp(2 * levels), np.ones((len(weights), 1))),
        parameters=parameters(np.arange(count, size)),
        noise_curves=(log_noises - levels[:, None]).T[None],
    )

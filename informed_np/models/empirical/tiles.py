"""Simulated tasks as a mixture of many small Gaussians, by expectation maximisation.

A simulator's curves lie on a curved surface, with a dimension for each parameter. Each Gaussian is a flat tile of it.
"""

from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Float, Int

Points = Float[np.ndarray, "tasks size"]
_CHUNK, _KEPT, _JUDGES = 2048, 3, 8192
_IMAGINED = 2.0  # Tasks' worth of the average tile, which steady a tile that has few.


class Tiles(NamedTuple):
    """Over each task's coordinates. Its `noises` are independent of those, and spread by a fixed amount in a tile.

    A tile can have only one level of noise, so that fixed spread makes tiles part by their noise too.
    """

    weights: Float[np.ndarray, " tiles"]
    means: Float[np.ndarray, "tiles size"]
    covariances: Float[np.ndarray, "tiles size size"]
    noises: Float[np.ndarray, "tiles bands"]

    @classmethod
    def single(cls, points: Points, noises: Float[np.ndarray, "tasks bands"], floor: np.ndarray) -> Self:
        covariance = np.cov(points.T).reshape(len(floor), -1) + np.diag(floor)
        return cls(np.ones(1), points.mean(axis=0)[None], covariance[None], noises.mean(axis=0)[None])


class Memberships(NamedTuple):
    """Each task's few likeliest tiles, and its shares in them."""

    tiles: Int[np.ndarray, "tasks kept"]
    shares: Float[np.ndarray, "tasks kept"]

    def totals(self, values: Float[np.ndarray, "tasks columns"], count: int) -> Float[np.ndarray, "tiles columns"]:
        from scipy import sparse  # Slow to import.

        starts = np.arange(0, self.tiles.size + 1, self.tiles.shape[1])
        return sparse.csr_array((self.shares.ravel(), self.tiles.ravel(), starts), (len(values), count)).T @ values


def first_memberships(features: Points, count: int, rng: np.random.Generator) -> Memberships:
    """By a few rounds of k-means."""
    centres = features[rng.permutation(len(features))[:count]]
    for _ in range(6):
        nearest = ((centres**2).sum(axis=1) - 2 * features @ centres.T).argmin(axis=1)[:, None]
        found = Memberships(nearest, np.ones(nearest.shape))
        totals = found.totals(np.c_[np.ones(len(features)), features], count)
        centres = (totals[:, 1:] + 1e-3 * centres) / (totals[:, :1] + 1e-3)
    return found


def memberships(tiles: Tiles, points: Points, noises: Float[np.ndarray, "tasks bands"]) -> Memberships:
    """`noises` are in units of their spread within a tile."""
    weights, parts = _log_density_weights(tiles), []
    for start in range(0, len(points), _CHUNK):
        some = slice(start, start + _CHUNK)
        logs = np.c_[_moments(points[some]), noises[some]] @ weights
        index, best, top = np.arange(len(logs)), [], []
        for _ in range(min(_KEPT, len(tiles.weights))):
            best.append(logs.argmax(axis=1))
            top.append(logs[index, best[-1]])
            logs[index, best[-1]] = -np.inf
        odds = np.exp(np.transpose(top - top[0]))
        parts.append((np.transpose(best), odds / odds.sum(axis=1)[:, None]))
    return Memberships(*map(np.concatenate, zip(*parts, strict=True)))


def blurred_evidence(
    tiles: Tiles, points: Points, noises: np.ndarray, blur: Float[np.ndarray, " size"], rng: np.random.Generator
) -> float:
    """The mean log density of tasks that are seen only to within the variances `blur`, as a context sees them."""
    seen = points + np.sqrt(blur) * rng.standard_normal(points.shape)
    weights = _log_density_weights(tiles._replace(covariances=tiles.covariances + np.diag(blur)))
    logs = np.c_[_moments(seen[:_JUDGES]), noises[:_JUDGES]] @ weights
    return float(np.logaddexp.reduce(logs, axis=1).mean())


def refitted(
    found: Memberships, points: Points, noises: np.ndarray, floor: Float[np.ndarray, " size"], count: int
) -> Tiles:
    """Tiles with fewer tasks than coordinates are left out."""
    size, (rows, columns) = points.shape[1], np.triu_indices(points.shape[1])
    totals = sum(
        Memberships(*(part[some] for part in found)).totals(np.c_[_moments(points[some]), noises[some]], count)
        for some in (slice(start, start + _CHUNK) for start in range(0, len(points), _CHUNK))
    )
    totals = np.asarray(totals)[np.asarray(totals)[:, 0] > 3]
    counts, means, squares, levels = np.split(totals / totals[:, :1], np.cumsum([1, size, len(rows)]), axis=1)
    counts, scatter = totals[:, 0], np.empty((len(totals), size, size))
    scatter[:, rows, columns] = scatter[:, columns, rows] = squares - means[:, rows] * means[:, columns]
    # A small tile is made rounder, but in no direction wider than its own few tasks could show by chance.
    extra = np.diagonal(scatter, 0, 1, 2) * (_IMAGINED / counts[:, None]) ** 3 + floor
    covariances = scatter * (1 + _IMAGINED / counts)[:, None, None] + extra[:, None] * np.eye(size)
    return Tiles(counts / counts.sum(), means, covariances, levels)


def _log_density_weights(tiles: Tiles) -> Float[np.ndarray, "moments_and_bands tiles"]:
    """A task's log density in each tile is linear in its `_moments` and noises, up to a constant."""
    precisions, (rows, columns) = np.linalg.inv(tiles.covariances), np.triu_indices(tiles.means.shape[1])
    pulls = (precisions @ tiles.means[..., None])[..., 0]
    offsets = (pulls * tiles.means).sum(axis=1) + np.linalg.slogdet(tiles.covariances)[1]
    offsets += (tiles.noises**2).sum(axis=1)
    quadratic = -precisions[:, rows, columns] * np.where(rows == columns, 0.5, 1)
    return np.c_[np.log(tiles.weights) - offsets / 2, pulls, quadratic, tiles.noises].T


def _moments(points: Points) -> Float[np.ndarray, "tasks moments"]:
    """One, the coordinates, and their products."""
    return np.hstack(
        [np.ones((len(points), 1)), points, *(points[:, i, None] * points[:, i:] for i in range(points.shape[1]))]
    )

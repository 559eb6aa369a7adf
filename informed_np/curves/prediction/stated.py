"""A posterior under statements: its own mixture if all are wrong, and otherwise the drawn curves."""

from collections.abc import Callable, Iterator

import jax
import numpy as np
from jaxtyping import Float, Int

from informed_np.core.batching import take
from informed_np.core.marginals import Marginals
from informed_np.curves.prediction.posterior import Piece, Posterior
from informed_np.curves.quantities.whole_curves import WholeCurves

_VALUES = 2**21  # Of the components of one piece.
# Where the noise is less than this share of the curves' spread, it could not join their points into a smooth density.
_BANDWIDTH = 0.08


class Stated:
    """With the methods of `Posterior` that give a distribution."""

    def __init__(self, posterior: Posterior, curves: WholeCurves) -> None:
        self._posterior, self._curves = posterior, curves
        self._cached: list[Piece] = []

    def gather(self, compute: Callable[[Piece], np.ndarray], count: int) -> Float[np.ndarray, "count targets outputs"]:
        return self._posterior.gather(compute, count, self._cached or self._pieces())

    def sample(self, count: int, seed: int, noise: bool) -> Float[np.ndarray, "count targets outputs"]:
        """No curve repeats until all have been used. Tasks share their random numbers, so each has its own order."""
        (draws, tasks), rng = self._curves.at_targets.sizes.shape, np.random.default_rng(seed)
        orders = rng.permuted(np.tile(np.arange(draws)[:, None], tasks), axis=0)
        return readings_of(self._curves, orders[np.arange(count) % draws], rng if noise else None)

    def _pieces(self) -> Iterator[Piece]:
        for piece in self._posterior.pieces():
            size = 2 ** int(np.log2(max(_VALUES / (piece.marginals.means[0, ..., 0].size * self._curves.draws), 1)))
            piece = jax.tree.map(np.asarray, piece)
            for start in range(0, len(piece.tasks), size):
                some = take(piece, slice(start, start + size))
                if some.real.any():
                    found = some._replace(marginals=self._mixed(some))
                    if found.real.sum() == len(self._posterior.x):
                        self._cached = [found]
                    yield found

    def _mixed(self, piece: Piece) -> Marginals:
        (functions, sizes, noise_var), drawn = self._curves.at_targets, self._curves.drawn
        means = np.moveaxis(functions[:, piece.rows], 0, -1)
        noises = noise_var[piece.rows][..., None] * sizes[:, piece.tasks].T[:, None, None] ** 2
        spread = np.ptp(np.quantile(means[..., :: len(functions) // 256 + 1], [0.25, 0.75], axis=-1), axis=0) / 1.35
        blur = np.maximum((_BANDWIDTH * spread[..., None]) ** 2 - noises, 0)
        is_stated = drawn.subset[piece.tasks] > 0
        all_wrong = np.where(is_stated.any(axis=1, keepdims=True), drawn.weights[piece.tasks, :1], 1)
        weights = is_stated * (1 - all_wrong) / np.maximum(is_stated.sum(axis=1, keepdims=True), 1)
        log_weights, *others = jax.tree.leaves(piece.marginals)
        plain = log_weights + np.log(all_wrong + 1e-300), *others
        parts = zip(plain, (np.log(weights + 1e-300), means, blur, noises), strict=True)
        return Marginals(*[np.concatenate(both, axis=-1, dtype=np.float32) for both in parts])  # type: ignore[arg-type]


def readings_of(
    curves: WholeCurves, chosen: Int[np.ndarray, "count tasks"] | None, rng: np.random.Generator | None
) -> Float[np.ndarray, "count targets outputs"]:
    """Standardised, of the `chosen` draws or else of all. Without `rng` they have no noise."""
    (functions, sizes, noise_var), task = curves.at_targets, curves.query.target_task
    if chosen is not None:
        functions, sizes = functions[chosen[:, task], np.arange(len(task))], np.take_along_axis(sizes, chosen, axis=0)
    if rng is None:
        return functions.astype(float)
    return functions + sizes[:, task, None] * np.sqrt(noise_var) * rng.standard_normal(functions.shape)

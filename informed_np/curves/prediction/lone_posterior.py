"""A query's predictive distribution under the general model, whose posteriors are on the host."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import jax
import numpy as np
from jaxtyping import Float, Int

from informed_np.core.gaussian_curves import GaussianCurves
from informed_np.core.marginals import Marginals
from informed_np.core.system.threads import one_blas_thread
from informed_np.curves.fitted import Fitted
from informed_np.curves.prediction.batches import bucket
from informed_np.curves.prediction.posterior import Piece, Posterior
from informed_np.curves.prediction.query import Query

if TYPE_CHECKING:
    from informed_np.models.general.posterior import ShapePosterior

_WIDEST = 256  # Targets at a time. Sampled curves run straight between so many points.
_SAMPLED_DIRECTIONS = 40


def posterior_of(fitted: Fitted, query: Query, asked: Query) -> Posterior:
    return (LonePosterior if fitted.is_general else Posterior)(fitted, query, asked)


class LonePosterior(Posterior):
    """A query without its context has the prior."""

    @one_blas_thread()
    def sample(self, count: int, seed: int, noise: bool) -> Float[np.ndarray, "count targets outputs"]:
        drawn, rng = np.empty((count, len(self.x), 1)), np.random.default_rng(seed)
        for _, rows, posterior in self._each():
            x = self._query.target_x[rows, 0]
            grid = np.unique(x)
            grid = grid if len(grid) <= _WIDEST else np.quantile(grid, np.linspace(0, 1, _WIDEST))
            curves, chosen = (
                posterior.curves(grid, _SAMPLED_DIRECTIONS),
                rng.choice(len(posterior.weights), count, p=posterior.weights),
            )
            means, roots, loadings = (np.asarray(part) for part in (curves.means, curves.roots, curves.loadings))
            normals, scores = rng.standard_normal((2, count, _SAMPLED_DIRECTIONS))
            for component in np.unique(chosen):
                scores[chosen == component] = normals[chosen == component] @ roots[component].T
            values = means[chosen, :, 0] + scores @ loadings[:, 0].T
            after, share = np.divmod(np.interp(x, grid, np.arange(len(grid))), 1)
            left, right = (values[:, np.minimum(after.astype(int) + step, len(grid) - 1)] for step in (0, 1))
            scatter = np.asarray(curves.sizes)[chosen, None] * np.interp(x, grid, curves.noise_var[:, 0]) ** 0.5
            drawn[:, rows, 0] = left + share * (right - left) + noise * scatter * rng.standard_normal(left.shape)
        return drawn

    def curves(self) -> Iterator[tuple[Int[np.ndarray, " tasks"], GaussianCurves]]:
        for task, rows, posterior in self._each():
            yield np.array([task]), _batch_of_one(posterior.curves(self._query.target_x[rows, 0]))

    def _computed(self) -> Iterator[Piece]:
        width = min(int(bucket(int(np.bincount(self._query.target_task).max()))), _WIDEST)
        seen = self._order[~np.isnan(self._query.context_y[self._order, 0])]
        for task, rows, posterior in self._each():
            if len(self.slips):
                self.slips[seen[self._query.context_task[seen] == task], 0] = self._fitted.lone_curves[task].slips
            for start in range(0, len(rows), width):
                some, real = np.resize(rows[start : start + width], width), np.arange(width) < len(rows) - start
                moments = (part.T[:, None] for part in posterior.moments(self._query.target_x[some, 0]))
                marginals = Marginals(np.log(posterior.weights + 1e-300), *moments)  # type: ignore[arg-type]
                yield Piece(np.array([task]), some[None], real[None], _batch_of_one(marginals))

    def _each(self) -> Iterator[tuple[int, Int[np.ndarray, " rows"], "ShapePosterior"]]:
        order, counts = np.argsort(self._query.target_task, kind="stable"), np.bincount(self._query.target_task)
        for task, rows in enumerate(np.split(order, np.cumsum(counts)[:-1])):
            curve = self._fitted.lone_curves[task]
            if len(rows):
                yield task, rows, curve.posterior if len(self._query.context_x) or not len(curve.x) else curve.prior


def _batch_of_one(parts: Any) -> Any:
    return jax.tree.map(lambda part: np.asarray(part, np.float32)[None], parts)

"""A fitted model's predictive distribution, in the user's units."""

import functools
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import jax
import numpy as np
import pandas as pd
from jaxtyping import Array, Bool, Float, Int
from numpy.typing import ArrayLike

from informed_np.core import limits
from informed_np.core.errors import InputError, check_seed, check_whole, some, warn
from informed_np.core.marginals import Marginals
from informed_np.core.system.threads import one_blas_thread
from informed_np.curves.fitted import Fitted
from informed_np.curves.prediction import batches
from informed_np.curves.prediction.query import Query
from informed_np.models.robust import PRIOR_TRUST

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LOW_TRUST = 0.5
_CACHED_BYTES = 2**28  # Up to here the marginals are cached. Past it they are computed again when needed.


class _Piece(NamedTuple):
    """The marginals of one batch, with its `tasks`, `rows` and `real`."""

    tasks: Int[np.ndarray, " items"]
    rows: Int[np.ndarray, "items width"]
    real: Bool[np.ndarray, "items width"]
    marginals: Marginals
    diagnostics: dict[str, Float[Array, " items"]]


class Prediction:
    """The distribution of a new reading at each target.

    Arrays have shape [targets], or [targets, outputs] for several y columns, in the order of `at`.

    Attributes:
        mean, std: Of a new reading, so `std` includes the noise.
        trust: The probability that the knowledge holds, given the context: a number, or for several tasks a Series
            by task. It is None if no field that the model uses was given, or if the model gives no evidence.

    Example:
        >>> import informed_np as inp
        >>> tables = inp.example_tables(12)
        >>> model = inp.fit(tables["readings"], task="culture", x="hour", y="density", model="gaussian")
        >>> prediction = model.predict(at=[12, 18, 24], context=tables["today"])
        >>> prediction.quantile([0.05, 0.95]).shape
        (2, 3)
        >>> prediction.log_prob([0.8, 1.1, 1.2]).shape
        (3,)
        >>> prediction.sample(5, seed=1).shape
        (5, 3)
        >>> list(prediction.to_frame().columns)
        ['hour', 'mean', 'std', 'q05', 'q50', 'q95']
        >>> figure = prediction.plot("today.png")
    """

    mean: Float[np.ndarray, "targets *outputs"]
    std: Float[np.ndarray, "targets *outputs"]
    trust: float | pd.Series | None

    @one_blas_thread()
    def __init__(self, fitted: Fitted, query: Query) -> None:
        self._fitted, self._query, self._pipeline = fitted, query, fitted.pipeline
        self._units = fitted.columns.units
        self._data = fitted.columns.ragged(query.context_task, query.context_x, query.context_y, query.known)
        self._x = fitted.columns.standard_x(query.target_x)
        self._cached: list[_Piece] = []
        moments = np.empty((2, len(self._x), len(self._units.scale)))
        trust, size = np.full(len(query.known), PRIOR_TRUST), 0
        for piece in self._compute():
            moments[:, piece.rows[piece.real]] = np.stack(
                self._units.moments(piece.marginals, capped=fitted.follows_trends)
            )[:, piece.real]
            trust[piece.tasks] = piece.diagnostics.get("trust", PRIOR_TRUST)
            size += sum(part.nbytes for part in jax.tree.leaves(piece))
            self._cached = [*self._cached, piece] if size <= _CACHED_BYTES else []
        self.mean, self.std = self._squeezed(moments)
        self.trust = self._reported_trust(trust)

    def quantile(self, level: ArrayLike) -> Float[np.ndarray, "..."]:
        """The value that a reading falls below with probability `level`.

        Args:
            level: Between 0 and 1. Several levels add a first axis.
        """
        levels = np.asarray(level, float)
        if not ((levels >= 1e-6) & (levels <= 1 - 1e-6)).all():
            raise InputError(f"A quantile's level must lie between 0 and 1, at least 1e-6 from both, not {levels}.")
        flat = levels.astype(np.float32).ravel()
        standard = self._gather(lambda m, _: np.stack([batches.quantile_batch(m, q) for q in flat]), len(flat))
        return self._squeezed(self._units.restore(standard.reshape(*levels.shape, *standard.shape[1:])))

    def log_prob(self, y: ArrayLike) -> Float[np.ndarray, "targets *outputs"]:
        """The marginal log density of each target's y. It is NaN only where y is.

        Args:
            y: In the user's units: one number for all targets, or an array with the shape of `mean`.
        """
        values = np.asarray(y, float)
        if values.shape != self.mean.shape and values.ndim:
            raise InputError(f"y must have the targets' shape, {list(self.mean.shape)}, not {list(values.shape)}.")
        standard = self._units.standardise(np.broadcast_to(values, self.mean.shape).reshape(len(self._x), -1))
        safe = np.clip(standard, -1e12, 1e12).astype(np.float32)
        (densities,) = self._gather(lambda m, rows: np.asarray(batches.log_prob_batch(m, safe[rows]))[None], 1)
        return self._squeezed(np.where(np.isinf(standard), -np.inf, densities - self._units.log_slope(safe)))

    def sample(self, count: int, *, seed: int = 0, noise: bool = True) -> Float[np.ndarray, "count targets *outputs"]:
        """Whole curves, each coherent across its task's targets.

        Args:
            count: How many curves.
            seed: Fixes the draws.
            noise: Add observation noise. Without it, these are the functions beneath the readings.
        """
        check_whole("The number of samples", count, 1)
        check_seed(seed)
        limits.check("sampled values", count * self.mean.size, limits.SAMPLED_VALUES)
        predictor = self._pipeline.predictor
        curves = np.empty((count, len(self._x), len(self._units.scale)))
        whole_tasks = batches.target_batches(self._pipeline, self._data, self._query.target_task, self._x, whole=True)
        for number, batch in enumerate(whole_tasks):
            key = jax.random.fold_in(jax.random.key(seed), number)
            drawn = batches.sample_batch(predictor, batch.context, batch.knowledge, batch.x, count, noise, key)
            curves[:, batch.rows[batch.real]] = np.asarray(drawn)[:, batch.real]
        return self._squeezed(self._units.restore(curves))

    def to_frame(self, *, samples: int = 0, seed: int = 0) -> pd.DataFrame:
        """A table with a row for each target and output.

        Its columns are the task if there are several, x, `output` if there are several, and then `mean`, `std`, `q05`,
        `q50` and `q95`. `trust` follows if there is one.

        Args:
            samples: Add this many sampled curves, with noise, as `sample_1` and so on.
            seed: Fixes those curves.
        """
        columns, query, outputs = self._fitted.columns, self._query, len(self._units.scale)
        keys = [(axis.name, values) for axis, values in zip(columns.axes, query.given_x, strict=True)]
        if query.ids is not None and len(query.ids) > 1:
            keys.insert(0, (columns.task, query.ids.to_numpy()[query.target_task]))
        parts = [(name, values.repeat(outputs)) for name, values in keys]
        if outputs > 1:
            parts.append(("output", np.tile(columns.outputs, len(self._x))))
        parts += zip(("mean", "std", "q05", "q50", "q95"), (self.mean, self.std, *self._quantiles), strict=True)
        if self.trust is not None:
            parts.append(("trust", np.atleast_1d(self.trust)[query.target_task].repeat(outputs)))
        if samples:
            parts += [(f"sample_{number}", curve) for number, curve in enumerate(self.sample(samples, seed=seed), 1)]
        return pd.concat([pd.Series(values.ravel(), name=name) for name, values in parts], axis=1)

    def plot(self, path: str | os.PathLike[str] | None = None, *, samples: int = 0, seed: int = 0) -> "Figure":
        """The median, the 90% interval, the context and any sampled curves, for the first twelve tasks.

        Args:
            path: Save the figure there. Without it, the result is a pyplot figure, ready to show.
            samples: Draw this many sampled curves, without noise.
            seed: Fixes those curves.
        """
        from informed_np.curves.prediction.plotting import plot_prediction  # Matplotlib is slow to import.

        curves = self.sample(samples, seed=seed, noise=False) if samples else np.empty((0, *self.mean.shape))
        target = None if path is None else Path(path)
        return plot_prediction(self._fitted.columns, self._query, self._quantiles, curves, target)

    def __repr__(self) -> str:
        return f"<Prediction of {len(self._query.known):,} task(s) at {len(self._x):,} target(s)>"

    @functools.cached_property
    def _quantiles(self) -> np.ndarray:
        return self.quantile([0.05, 0.5, 0.95])

    def _compute(self) -> Iterator[_Piece]:
        for batch in batches.target_batches(self._pipeline, self._data, self._query.target_task, self._x):
            marginals, extras = batches.predict_batch(self._pipeline.predictor, batch.context, batch.knowledge, batch.x)
            yield _Piece(batch.tasks, batch.rows, batch.real, marginals, extras)

    @one_blas_thread()
    def _gather(self, compute: Callable[[Marginals, np.ndarray], np.ndarray], count: int) -> np.ndarray:
        results = np.empty((count, len(self._x), len(self._units.scale)))
        for piece in self._cached or self._compute():
            results[:, piece.rows[piece.real]] = compute(piece.marginals, piece.rows)[:, piece.real]
        return results

    def _squeezed(self, values: np.ndarray) -> np.ndarray:
        return values[..., 0] if len(self._units.scale) == 1 else values

    def _reported_trust(self, trust: np.ndarray) -> float | pd.Series | None:
        ids = self._query.ids
        informed = np.asarray(self._data.knowledge.present).any(axis=1)
        if not self._fitted.gives_trust or not informed.any():
            return None
        if (low := trust < LOW_TRUST).any():
            tasks = f" for task {some(ids[low], 3)}" if ids is not None else ""
            warn(
                f"Trust in the knowledge is low{tasks} ({trust.min():.2f}): the readings contradict it, so the "
                "prediction relies on them instead."
            )
        if ids is None or len(ids) == 1:
            return float(trust[0])
        return pd.Series(np.where(informed, trust, np.nan), ids.rename(self._fitted.columns.task), name="trust")

"""A fitted model's predictive distribution, in the user's units."""

import contextlib
import functools
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jax
import numpy as np
import pandas as pd
from jaxtyping import Float
from numpy.typing import ArrayLike

from informed_np.core import limits
from informed_np.core.choices import DRAWS
from informed_np.core.errors import InputError, check_range, check_seed, check_whole, no_warnings
from informed_np.core.link_moments import absolute, relative_moments
from informed_np.core.system.threads import one_blas_thread
from informed_np.curves.columns.known import KnowledgeSource
from informed_np.curves.fitted import Fitted
from informed_np.curves.prediction import batches
from informed_np.curves.prediction.answers import answers_table, asked_of
from informed_np.curves.prediction.bands import Band, bands_table, marked_bands
from informed_np.curves.prediction.doubts import (
    reported_trust,
    warn_if_held_back,
    warn_if_held_up,
    warn_if_unlike,
    warn_of_context,
)
from informed_np.curves.prediction.expectations import Expect, by_task_table, expectations_of, in_lines, said_of
from informed_np.curves.prediction.lone_posterior import posterior_of
from informed_np.curves.prediction.posterior import Piece
from informed_np.curves.prediction.query import Query
from informed_np.curves.prediction.shapes import shape_rows, shapes_in_lines, warn_of_shapes
from informed_np.curves.prediction.stated import Stated
from informed_np.curves.prediction.statement_doubts import warn_of_statements
from informed_np.curves.prediction.what_if import altered
from informed_np.curves.quantities.whole_curves import WholeCurves
from informed_np.curves.statements.condition import is_named
from informed_np.tables.table import Source

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SHOWN = 12  # Statements, in a prediction's repr.
_ON_THE_HOST = 150_000  # Components of all targets. So few take less time than a compilation would.
# Of the density that lies beyond a bound which was only inferred, the share that stays there.
_PAST_INFERRED = 1e-3


class Prediction:
    """The distribution of a new reading at each target.

    Arrays have shape [targets], or [targets, outputs] for several y columns, in the order of `at`.

    Attributes:
        mean, std: Of a new reading, so `std` includes the noise.
        trust: The probability that the knowledge holds, given the context: a number, or for several tasks a Series
            by task. It is None if no field that the model uses was given, or if the model gives no evidence.

    Examples:
        >>> import informed_np as inp
        >>> tables = inp.example_tables(12)
        >>> model = inp.fit(tables["readings"], task="culture", x="hour", y="density", model="gaussian")
        >>> prediction = model.predict(at=[12, 18, 24], context=tables["today"])
        >>> prediction.quantile([0.05, 0.95]).shape
        (2, 3)
        >>> prediction.log_prob([0.8, 1.1, 1.2]).shape
        (3,)
        >>> prediction.cdf(1.0).shape
        (3,)
        >>> prediction.sample(5, seed=1).shape
        (5, 3)
        >>> list(prediction.to_frame().columns)
        ['hour', 'mean', 'std', 'q05', 'q50', 'q95']
        >>> list(prediction.ask("time to 1", "peak above 1.5").columns)
        ['question', 'mean', 'q05', 'q50', 'q95', 'probability', 'read_as', 'answer']
        >>> figure = prediction.plot("today.png")
    """

    mean: Float[np.ndarray, "targets *outputs"]
    std: Float[np.ndarray, "targets *outputs"]
    trust: float | pd.Series | None

    @one_blas_thread()
    def __init__(
        self, fitted: Fitted, query: Query, asked: Query | None = None, expect: Expect = None, draws: int = DRAWS
    ) -> None:
        check_whole("draws", draws, 1)
        check_range("draws", draws, *limits.DRAWS)
        self._fitted, self._query, self._asked, self._expect = fitted, query, asked or query, expect
        with no_warnings() if asked else contextlib.nullcontext():
            every = said_of(fitted, query, expect)
        # The general model's prior has taken in the names of shapes already.
        self._named, said = (
            [[each for each in own if is_named(each) == flag] for own in every] for flag in (True, False)
        )
        self._units, posterior = fitted.columns.units, posterior_of(fitted, query, self._asked)
        self._lifted_by_task = np.zeros((len(query.known), len(self._units.scale), 2), bool)
        moments = posterior.gather(self._moments, 2)
        self._is_slip = posterior.slips > 0.5
        # A bound that was only inferred gives way, for a task whose sound readings lie beyond it.
        beyond = self._units.outside(np.where(self._is_slip | (query.context_sides != 0), np.nan, query.context_y))
        np.logical_or.at(self._lifted_by_task, query.context_task, beyond)
        self._curves = WholeCurves(fitted, query, self._asked, self._lifted_by_task, said, int(draws))
        self._posterior = Stated(posterior, self._curves) if any(said) else posterior
        if beyond.any() or any(said):
            moments = self._posterior.gather(self._moments, 2)
        self._lifted = self._lifted_by_task[query.target_task] if beyond.any() else False
        bounds = self._units.bounds(self._lifted)
        self.mean, self.std = self._squeezed(np.stack([moments[0].clip(bounds[..., 0], bounds[..., 1]), moments[1]]))
        self.trust = reported_trust(fitted, query, posterior, is_quiet=asked is not None)
        warn_if_held_back(fitted.columns, moments[0], self._lifted)
        if fitted.is_general:
            warn_if_held_up(fitted.columns, query, lambda: self.cdf(self._units.kinds[0].edges[0]))
        if asked is None:
            warn_of_context(fitted.columns, query, self._is_slip, np.asarray(beyond.any(axis=2)))
            warn_if_unlike(query, posterior.unlike, self._is_slip)
            if any(said):
                warn_of_statements(self._curves)
            if any(self._named):
                warn_of_shapes(self._curves, self._named)

    @functools.cached_property
    def expectations(self) -> pd.DataFrame:
        """A row for each task and statement: `statement`, `read_as`, and `trust`, the probability that it is right."""
        return expectations_of(self._curves, self._named)

    @functools.cached_property
    def shapes(self) -> pd.DataFrame:
        """Of the general model, a row for each task and `shape`, with its `probability`. Other models have no rows."""
        rows = shape_rows(self._curves)
        table = pd.DataFrame([row[1:] for row in rows], columns=["shape", "probability"])
        return by_task_table(self._curves, [row[0] for row in rows], table)

    @one_blas_thread()
    def ask(self, *questions: str | Sequence[str]) -> pd.DataFrame:
        """A row for each task and `question`: `mean`, `q05`, `q50`, `q95`, `probability`, `read_as` and the `answer`.

        Quantities are of the curve beneath the noise. `probability` answers a yes-or-no question. For a time to a level
        it is the chance of getting there, a quantile beyond the curve's end is infinite, and the mean is of the rest.

        Args:
            questions: In plain English, such as "time to 10" or "peak above 20".
        """
        return answers_table(self._curves, asked_of(self._curves, questions))

    @one_blas_thread()
    def next_readings(self, question: str | Sequence[str] = (), *, count: int = 3, seed: int = 0) -> pd.DataFrame:
        """The targets to read next, judged from this prediction's drawn curves. In time, only later ones.

        With a question, these are the readings of `Model.suggest`, which also ranks the missing fields. Without one,
        that may use another estimate of the gain.

        Args:
            question, count, seed: As in `Model.suggest`.
        """
        from informed_np.curves.prediction.suggest import check_request, suggest

        if self._asked is not self._query:
            raise InputError("No reading can be taken of a what-if. Ask the first prediction.")
        check_request(self._query, count, seed)
        return suggest(self._fitted, self._query, count, seed, self._curves, question, past=False, with_fields=False)

    def quantile(self, level: ArrayLike) -> Float[np.ndarray, "..."]:
        """The value that a reading falls below with probability `level`.

        Args:
            level: Between 0 and 1. Several levels add a first axis.
        """
        levels = np.asarray(level, float)
        if not ((levels >= 1e-6) & (levels <= 1 - 1e-6)).all():
            raise InputError(f"A quantile's level must lie between 0 and 1, at least 1e-6 from both, not {levels}.")
        flat = levels.astype(np.float32).ravel()
        standard = self._posterior.gather(
            lambda p: np.stack([batches.quantile_batch(p.marginals, q) for q in flat]), len(flat)
        )
        return self._squeezed(self._units.restore(standard.reshape(*levels.shape, *standard.shape[1:]), self._lifted))

    def cdf(self, y: ArrayLike) -> Float[np.ndarray, "targets *outputs"]:
        """The probability that a reading is at most y, such as a limit of measurement.

        Args:
            y: In the user's units: one number for all targets, or an array with the shape of `mean`.
        """
        standard = self._units.threshold(self._for_targets(y), self._lifted).astype(np.float32)
        (chances,) = self._posterior.gather(
            lambda p: np.asarray(batches.cdf_batch(p.marginals, standard[p.rows]))[None], 1
        )
        return self._squeezed(chances.clip(0, 1))

    def log_prob(self, y: ArrayLike) -> Float[np.ndarray, "targets *outputs"]:
        """The marginal log density of each target's y, or for a stated count its log mass. It is NaN only where y is.

        The mass at a bound counts as spread over half the way to the nearest other training reading, or less.

        Args:
            y: In the user's units: one number for all targets, or an array with the shape of `mean`.
        """
        units, values = self._units, self._for_targets(y)
        standard, slack = units.standardise(values), units.slack(values, rounded=units.is_whole, lifted=self._lifted)
        safe = np.clip(standard, -1e12, 1e12).astype(np.float32)

        def compute(piece: Piece) -> np.ndarray:
            if slack.any():
                return np.asarray(batches.log_chance_batch(piece.marginals, safe[piece.rows], slack[piece.rows]))[None]
            return np.asarray(batches.log_prob_batch(piece.marginals, safe[piece.rows]))[None]

        (logs,) = self._posterior.gather(compute, 1)
        edges = (units.at_edge(values, self._lifted) * [kind.edges for kind in units.kinds]).sum(axis=2)
        widths = np.where(units.is_whole, 1, np.maximum(edges, 1e-300))
        logs -= np.where(slack.any(axis=2), np.log(widths), units.link.log_slope(safe))
        outside = units.outside(values) & ~np.asarray(self._lifted)
        logs += outside.any(axis=2) * np.log(_PAST_INFERRED)
        is_impossible = (outside & [kind.stated for kind in units.kinds]).any(axis=2) | np.isinf(standard)
        return self._squeezed(
            np.where(is_impossible | (units.is_whole & (np.nan_to_num(values) % 1 > 0)), -np.inf, logs)
        )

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
        curves = self._posterior.sample(count, seed, noise)
        return self._squeezed(self._units.restore(curves, self._lifted, rounded=noise))

    def what_if(
        self, knowledge: KnowledgeSource = None, *, inputs: Any = None, events: Source | None = None
    ) -> "Prediction":
        """The same individual, treated otherwise. What the context showed of it is kept.

        Any statements are about the actual curve, and so tell of the individual too. The answer is causal only if, in
        training, the treatment did not depend on anything else that shapes a curve.

        Args:
            knowledge: The fields to change, as in `predict`. The prediction must have been given their actual values.
            inputs: A dict or a table of the inputs to change, with one value for all targets or one for each.
            events: A table of events, in place of the one that `predict` was given. The context's own dose rows
                stay, up to this table's first event.
        """
        asked = altered(self._fitted, self._query, self._asked, knowledge, inputs, events)
        return Prediction(self._fitted, self._query, asked, self._expect, self._curves.draws)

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
            parts.append(("output", np.tile(columns.outputs, len(self.mean))))
        parts += zip(("mean", "std", "q05", "q50", "q95"), (self.mean, self.std, *self._quantiles), strict=True)
        if self.trust is not None:
            parts.append(("trust", np.atleast_1d(self.trust)[query.target_task].repeat(outputs)))
        if samples:
            parts += [(f"sample_{number}", curve) for number, curve in enumerate(self.sample(samples, seed=seed), 1)]
        return pd.concat([pd.Series(values.ravel(), name=name) for name, values in parts], axis=1)

    def plot(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        samples: int = 0,
        seed: int = 0,
        question: str | Sequence[str] = (),
    ) -> "Figure":
        """The median, the 90% interval, the context, the statements and any sampled curves, for the first twelve tasks.

        Args:
            path: Save the figure there. Without it, the result is a pyplot figure, ready to show.
            samples: Draw this many sampled curves, without noise.
            seed: Fixes those curves.
            question: Mark the answer to this, as `ask` takes it: one or a list.
        """
        from informed_np.curves.prediction.figures import band_figure  # Matplotlib is slow to import.
        from informed_np.report.style import shown_or_saved

        draw = functools.partial(band_figure, self._bands(samples, seed, question))
        return shown_or_saved(draw, None if path is None else Path(path))

    def plot_table(self, *, samples: int = 0, seed: int = 0, question: str | Sequence[str] = ()) -> pd.DataFrame:
        """What `plot` draws, for another plotting library: a row for each point, with its `layer`, `x` and `y`.

        The layers are q05, q50, q95, sample, reading, below, above, slip, event, statement, answer and answer_median.
        Points of one `line` belong together, and `text` is their sentence. A mark that is only about x has no y.

        Args:
            samples, seed, question: As in `plot`.
        """
        return bands_table(self._bands(samples, seed, question))

    def __repr__(self) -> str:
        lines = in_lines(self.expectations[:_SHOWN]) + shapes_in_lines(self.shapes)
        return "\n".join(
            [f"<Prediction of {len(self._query.known):,} task(s) at {len(self.mean):,} target(s)>", *lines]
        )

    @one_blas_thread()
    def _bands(self, samples: int, seed: int, question: str | Sequence[str]) -> list[Band]:
        asked = asked_of(self._curves, question) if question else None
        curves = self.sample(samples, seed=seed, noise=False) if samples else np.empty((0, *self.mean.shape))
        return marked_bands(self._curves, self._quantiles, curves, self._is_slip, asked)

    @functools.cached_property
    def _quantiles(self) -> np.ndarray:
        return self.quantile([0.05, 0.5, 0.95])

    def _moments(self, piece: Piece) -> Float[np.ndarray, "2 items width outputs"]:
        ranges = self._units.range(self._lifted_by_task[piece.tasks])
        marginals, fine = piece.marginals, bool(self._units.is_whole.any())
        if marginals.means.size > _ON_THE_HOST:
            return absolute(batches.moments_batch(marginals, ranges, fine), self._units.link)
        return absolute(relative_moments(jax.tree.map(np.asarray, marginals), ranges, fine), self._units.link)

    def _for_targets(self, y: ArrayLike) -> Float[np.ndarray, "targets outputs"]:
        values = np.asarray(y, float)
        if values.shape != self.mean.shape and values.ndim:
            raise InputError(f"y must have the targets' shape, {list(self.mean.shape)}, not {list(values.shape)}.")
        return np.broadcast_to(values, self.mean.shape).reshape(len(self.mean), -1)

    def _squeezed(self, values: np.ndarray) -> np.ndarray:
        return values[..., 0] if len(self._units.scale) == 1 else values

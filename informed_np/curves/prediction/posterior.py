"""A query's predictive distribution in standardised units, a batch at a time."""

import dataclasses
import functools
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import jax
import numpy as np
from jaxtyping import Bool, Float, Int

from informed_np.core.batching import chunk_indices, take
from informed_np.core.gaussian_curves import GaussianCurves
from informed_np.core.marginals import Marginals
from informed_np.core.pipeline import Pipeline
from informed_np.core.system.threads import one_blas_thread
from informed_np.curves.columns.columns import row_order
from informed_np.curves.columns.events import as_table
from informed_np.curves.fitted import Fitted
from informed_np.curves.prediction.batches import TargetBatch, sample_batch, target_batches
from informed_np.curves.prediction.query import Query
from informed_np.curves.prediction.slip_mixture import case_chances, mixed_curves, weighed
from informed_np.curves.prediction.what_if import Change, prior_moments, warn_if_idle
from informed_np.models.empirical.model import EmpiricalPrior
from informed_np.models.empirical.simulated_predictor import spare_share
from informed_np.models.robust import PRIOR_TRUST

_CACHED_BYTES = 2**28  # Up to here the marginals are cached. Past it they are computed again when needed.


class Piece(NamedTuple):
    """The marginals of one batch, with its `tasks`, `rows` and `real`."""

    tasks: Int[np.ndarray, " items"]
    rows: Int[np.ndarray, "items width"]
    real: Bool[np.ndarray, "items width"]
    marginals: Marginals


class Posterior:
    """Given the context of `query`, at the targets of `asked`, which may have other fields, inputs and events.

    `trust` is by task, and `slips` has each context reading's chance of being one. They are set by the first pass, as
    is `unlike`: each task's chance of being none that the simulator gives.
    """

    def __init__(self, fitted: Fitted, query: Query, asked: Query) -> None:
        columns = fitted.columns
        self._fitted, self._query, self._asked = fitted, query, asked
        self.data = columns.ragged(
            query.context_task, query.context_x, query.context_y, query.known,
            sides=query.context_sides, inputs=query.context_inputs, events=query.events,
        )  # fmt: skip
        self.x = columns.points(query.target_task, query.target_x, asked.target_inputs, asked.events)
        if query.events is not None and asked.events is not None:
            # The context's events come first in one table, and the targets' after them.
            self.x[:, -2] += len(query.events.task)
            self.data = dataclasses.replace(self.data, events=np.r_[as_table(query.events), as_table(asked.events)])
        self.trust, self.slips = np.full(len(query.known), PRIOR_TRUST), np.zeros(query.context_y.shape)
        self.unlike = np.zeros(len(query.known))
        self._order = row_order(query.context_task, query.context_x, query.context_y)
        self._cached: list[Piece] = []

    @property
    def pipeline(self) -> Pipeline:
        return self._fitted.pipeline if self._query.slip_guard else self._fitted.unguarded

    def pieces(self) -> Iterator[Piece]:
        if self._cached:
            yield from self._cached
            return
        kept, size = list[Piece](), 0
        for piece in self._computed():
            size += sum(part.nbytes for part in jax.tree.leaves(piece.marginals))
            kept = [*kept, piece] if size <= _CACHED_BYTES else []
            yield piece
        self._cached = kept

    def curves(self) -> Iterator[tuple[Int[np.ndarray, " tasks"], GaussianCurves]]:
        """The joint distribution at each task's targets, of which all have as many. A batch of tasks at a time."""
        for batch in self.batches(whole=True):
            curves = jax.device_get(mixed_curves(self.pipeline.predictor, batch))
            if self.change is not None:
                curves = self.change.at(batch.rows).applied_to_curves(curves)
            yield take((batch.tasks, curves), batch.real[:, 0])

    @one_blas_thread()
    def gather(
        self, compute: Callable[[Piece], np.ndarray], count: int, pieces: Iterable[Piece] | None = None
    ) -> Float[np.ndarray, "count targets outputs"]:
        results = np.empty((count, len(self.x), len(self._fitted.columns.outputs)))
        for piece in pieces or self.pieces():
            results[:, piece.rows[piece.real]] = compute(piece)[:, piece.real]
        return results

    @one_blas_thread()
    def sample(self, count: int, seed: int, noise: bool) -> Float[np.ndarray, "count targets outputs"]:
        curves, rng = np.empty((count, len(self.x), len(self._fitted.columns.outputs))), np.random.default_rng(seed)
        for number, batch in enumerate(self.batches(whole=True)):
            functions, noises = self._drawn(batch, count, jax.random.fold_in(jax.random.key(seed), number), rng)
            if self.change is not None:
                shift, factor, doubt, louder = self.change.at(batch.rows)
                functions = shift + factor * functions + doubt * rng.normal(size=(count, len(batch.tasks), 1, 1))
                noises = noises * np.sqrt(louder)
            curves[:, batch.rows[batch.real]] = (functions + noises if noise else functions)[:, batch.real]
        return curves

    def batches(self, whole: bool = False) -> Iterator[TargetBatch]:
        return target_batches(self.pipeline, self.data, self._query.target_task, self.x, whole)

    def _computed(self) -> Iterator[Piece]:
        for batch in self.batches():
            (found,) = weighed(self.pipeline.predictor, batch.cases, batch.knowledge, len(batch.tasks))
            item, point = np.nonzero(found.slips.any(axis=2))
            self.trust[batch.tasks] = found.trust
            if isinstance(prior := self._fitted.learner, EmpiricalPrior) and prior.parameters is not None:
                self.unlike[batch.tasks] = spare_share(len(prior.uninformed.weights), np.asarray(found.plain_weights))
            self.slips[self._order[np.asarray(self.data.starts)[batch.tasks[item]] + point]] = found.slips[item, point]
            marginals = found.marginals if self.change is None else self.change.at(batch.rows).applied(found.marginals)
            yield Piece(batch.tasks, batch.rows, batch.real, marginals)

    def _drawn(self, batch: TargetBatch, count: int, key: jax.Array, rng: np.random.Generator) -> np.ndarray:
        """Functions and their noise. Each sample takes one case of which readings are slips, by its probability."""
        cases, items = batch.cases, np.arange(len(batch.tasks))
        draw = functools.partial(sample_batch, self.pipeline.predictor, count=count, key=key)
        drawn, plain = map(np.array, draw(cases.context, batch.knowledge, cases.x))
        if not len(cases.owner):
            return drawn

        def run(some: Int[np.ndarray, " items"]) -> tuple[jax.Array, jax.Array]:
            owners = cases.owner[some]
            return draw(cases.context_of(some), jax.tree.map(lambda a: a[owners], batch.knowledge), cases.x[owners])

        others = [run(some) for some in chunk_indices(len(cases.owner), len(items))]
        table, chances = case_chances(cases, items, plain, np.concatenate([evidence for _, evidence in others]))
        choice = (chances.cumsum(axis=1)[:, :-1] < rng.random((count, len(items), 1)) * (1 - 1e-9)).sum(axis=2)
        sample, item = np.nonzero(choice)
        stack = np.concatenate([curves for curves, _ in others], axis=2)
        drawn[:, sample, item] = stack[:, sample, table[item, choice[sample, item] - 1]]
        return drawn

    @functools.cached_property
    def change(self) -> Change | None:
        if np.array_equal(self._query.known, self._asked.known, equal_nan=True):
            return None
        is_robust = self._fitted.gives_trust and bool(self._fitted.columns.layout.schema.fields)
        priors = [
            dataclasses.replace(self._asked, known=each.known).without_context() for each in (self._query, self._asked)
        ]
        old, new = (
            Posterior(self._fitted, prior, prior).gather(lambda piece: prior_moments(piece.marginals, is_robust), 3)
            for prior in priors
        )
        warn_if_idle(self._fitted.columns, self._query.known, self._asked.known, old, new)
        return Change.between(old, new)

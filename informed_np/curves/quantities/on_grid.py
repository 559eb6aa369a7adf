"""A model's curves on each task's grid, mixed over which of its readings are slips."""

import dataclasses
import functools
from collections.abc import Iterator

import jax
import numpy as np
from jaxtyping import Array, Float, Int

from informed_np.core.batching import chunk_indices, take
from informed_np.core.episode import Points
from informed_np.core.gaussian_curves import GaussianCurves
from informed_np.core.knowledge import Knowledge
from informed_np.core.predictor import Predictor
from informed_np.core.system.compilation import QUICK_TO_COMPILE
from informed_np.curves.columns.inputs import bridged
from informed_np.curves.fitted import Fitted
from informed_np.curves.prediction.batches import TargetBatch
from informed_np.curves.prediction.posterior import Posterior
from informed_np.curves.prediction.query import Query
from informed_np.curves.prediction.slip_mixture import case_chances
from informed_np.curves.quantities.grid import Grid
from informed_np.tables.inputs import InputRows


def curves_on_grid(
    fitted: Fitted, query: Query, asked: Query, grid: Grid, is_prior: bool = False
) -> Iterator[tuple[Int[np.ndarray, " tasks"], GaussianCurves]]:
    """A batch of tasks at a time, given the context of `query`, and under the treatment of `asked`.

    The prior has the same inputs along the curve, though only the context may have given them.
    """
    query, asked = (_at(grid, fitted, each) for each in (query, asked))
    posterior = Posterior(fitted, query.without_context() if is_prior else query, asked)
    for batch in posterior.batches(whole=True):
        curves = jax.device_get(_of_batch(posterior.pipeline.predictor, batch))
        if posterior.change is not None:
            curves = posterior.change.at(batch.rows).applied_to_curves(curves)
        yield take((batch.tasks, curves), batch.real[:, 0])


def _at(grid: Grid, fitted: Fitted, query: Query) -> Query:
    """Inputs run straight between the x at which they are known."""
    task, x, inputs = np.arange(len(grid)).repeat(grid.shape[1]), grid.ravel(), fitted.columns.inputs
    known = InputRows(
        np.r_[query.target_task, query.context_task],
        np.r_[query.target_x[:, 0], query.context_x[:, 0]],
        np.r_[query.target_inputs, query.context_inputs],
    )
    values = bridged(inputs, task, x, np.full((len(x), len(inputs)), np.nan), known)
    points = np.c_[x, np.tile(query.target_x[:1, 1:], (len(x), 1))]
    return dataclasses.replace(query, target_task=task, target_x=points, given_x=[], target_inputs=values)


def _of_batch(predictor: Predictor, batch: TargetBatch) -> GaussianCurves:
    cases, items = batch.cases, np.arange(len(batch.tasks))
    plain = _curves_batch(predictor, cases.context, batch.knowledge, cases.x)
    if not len(cases.owner):
        return plain
    others = [
        _curves_batch(predictor, cases.context_of(some), *take((batch.knowledge, cases.x), cases.owner[some]))
        for some in chunk_indices(len(cases.owner), len(items))
    ]
    stack = jax.tree.map(lambda *parts: np.concatenate(parts), plain, *others)
    table = case_chances(cases, items, np.zeros(len(items)), np.zeros(len(cases.owner)))[0]
    table = np.pad(table, ((0, 0), (0, -table.shape[1] % 4)), constant_values=-1)  # Few widths, few programs.
    log_odds = np.c_[np.zeros(len(items)), np.where(table < 0, -np.inf, cases.log_slips[table])]
    return _merged_batch(take(stack, np.c_[items, len(items) + table]), log_odds.astype(np.float32))


@functools.partial(jax.jit, compiler_options=QUICK_TO_COMPILE)
def _curves_batch(predictor: Predictor, context: Points, knowledge: Knowledge, x: Array) -> GaussianCurves:
    def one(context: Points, knowledge: Knowledge, x: Array) -> GaussianCurves:
        return predictor.curves(predictor.condition(context, knowledge, jax.random.key(0)), x, jax.random.key(1))

    return jax.vmap(one)(context, knowledge, x)


@functools.partial(jax.jit, compiler_options=QUICK_TO_COMPILE)
def _merged_batch(cases: GaussianCurves, log_odds: Float[Array, "items cases"]) -> GaussianCurves:
    return jax.vmap(lambda each, logs: each.merged(logs, each.sizes.shape[1]))(cases, log_odds)

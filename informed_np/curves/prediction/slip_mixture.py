"""A batch's predictions, mixed over which of its readings are slips."""

import functools
from collections.abc import Iterator
from typing import NamedTuple

import jax
import numpy as np
from jaxtyping import Array, Float, Int

from informed_np.core.batching import chunk_indices, take
from informed_np.core.episode import Points
from informed_np.core.gaussian_curves import GaussianCurves
from informed_np.core.knowledge import Knowledge
from informed_np.core.marginals import Marginals
from informed_np.core.pipeline import Cases
from informed_np.core.predictor import Predictor
from informed_np.core.system.compilation import QUICK_TO_COMPILE
from informed_np.curves.prediction.batches import TargetBatch, predict_batch

_NEGLIGIBLE = 2e-3


class Weighed(NamedTuple):
    """`slips` is each context reading's chance of being one. `plain_weights` are the components' logs, with no slip."""

    marginals: Marginals
    trust: Float[np.ndarray, " items"]
    slips: Float[np.ndarray, "items points outputs"]
    plain_weights: Float[Array, "items components"]


def weighed(predictor: Predictor, cases: Cases, knowledge: Knowledge, size: int) -> Iterator[Weighed]:
    """For `size` items at a time. The last item repeats to fill the last chunk, so that one program serves all."""

    def run(context: Points, items: Int[np.ndarray, " items"]) -> tuple[Marginals, jax.Array, jax.Array]:
        return predict_batch(predictor, context, jax.tree.map(lambda a: a[items], knowledge), cases.x[items])

    others = [run(cases.context_of(some), cases.owner[some]) for some in chunk_indices(len(cases.owner), size)]
    for items in chunk_indices(len(cases.x), size):
        marginals, trust, evidence = plain = run(cases.context[items], items)
        slips = np.zeros((size, *cases.slipped.shape[1:]))
        if not others:
            yield Weighed(marginals, np.asarray(trust), slips, plain[0].log_weights)
            continue
        table, chances = case_chances(cases, items, np.asarray(evidence), np.concatenate([one[2] for one in others]))
        mixed = np.flatnonzero(chances[:, 0] < 1 - _NEGLIGIBLE)
        if len(mixed):
            # Row 0 of a mixed item's stack is its plain case. A missing case has no weight, so any may stand in.
            table, chances = np.maximum(table[mixed], 0), chances[mixed]
            used = np.unique(table // size)
            place = np.c_[mixed, size + size * np.searchsorted(used, table // size) + table % size]
            stack, trusts, _ = jax.tree.map(lambda *parts: np.concatenate(parts), plain, *(others[i] for i in used))
            marginals, trust = _merged(stack, place, chances, size), trusts[:size]
            trust[mixed] = (chances * trusts[place]).sum(axis=1)
            slips[mixed] = (chances[:, 1:, None, None] * cases.slipped[table]).sum(axis=1)
        yield Weighed(marginals, np.asarray(trust), slips, plain[0].log_weights)


def case_chances(
    cases: Cases, items: Int[np.ndarray, " items"], plain: Float[np.ndarray, " items"], evidence: np.ndarray
) -> tuple[Int[np.ndarray, "items cases"], Float[np.ndarray, "items cases_and_plain"]]:
    """Each item's cases, padded with −1, and the posterior of its plain case and then of those."""
    first, end = np.searchsorted(cases.owner, items), np.searchsorted(cases.owner, items, "right")
    table = first[:, None] + np.arange(max((end - first).max(), 1))
    table = np.where(table < end[:, None], table, -1)
    logs = np.c_[plain, np.where(table < 0, -np.inf, (evidence[: len(cases.owner)] + cases.log_slips)[table])]
    chances = np.exp(logs - logs.max(axis=1, keepdims=True))
    return table, chances / chances.sum(axis=1, keepdims=True)


def _merged(stack: Marginals, place: Int[np.ndarray, "mixed cases"], chances: np.ndarray, size: int) -> Marginals:
    """The first `size` of the stack, in which each mixed item has the weightiest components of all its cases."""
    count = stack.log_weights.shape[1]
    logs = (np.asarray(stack.log_weights)[place] + np.log(chances + 1e-300)[..., None]).reshape(len(place), -1)
    kept = np.argpartition(-logs, count, axis=1)[:, :count]
    logs, (case, component) = np.take_along_axis(logs, kept, axis=1), np.divmod(kept, count)
    log_weights, *parts = map(np.asarray, jax.tree.leaves(stack))
    log_weights[place[:, 0]] = logs - np.log(np.exp(logs).sum(axis=1, keepdims=True))
    for part in parts:
        part[place[:, 0]] = np.moveaxis(part[np.take_along_axis(place, case, axis=1), :, :, component], 1, -1)
    return jax.tree.map(lambda a: a[:size], stack)


def mixed_curves(predictor: Predictor, batch: TargetBatch) -> GaussianCurves:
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

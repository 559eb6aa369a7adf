"""`suggest`: which reading to take next, and which missing knowledge to ask for."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
import pandas as pd
from jaxtyping import Float

from informed_np.core.errors import InputError, check_range, check_seed, some, warn
from informed_np.curves.columns.fields import FieldValues, by_field, to_knowledge
from informed_np.curves.fitted import Fitted
from informed_np.curves.prediction import batches, narrowing
from informed_np.curves.prediction.information_gain import best_readings, value_of_answers
from informed_np.curves.prediction.posterior import Posterior
from informed_np.curves.prediction.query import Query
from informed_np.curves.prediction.slip_mixture import weighed
from informed_np.curves.prediction.stated import readings_of
from informed_np.curves.quantities.whole_curves import WholeCurves
from informed_np.tables.parsing.kinds import for_table

MOST_READINGS = 10
CANDIDATES = 32
REFERENCES = 16
ANSWERS, FEW_ANSWERS = 32, 12  # Under statements, each answer costs a search.


def suggest(
    fitted: Fitted,
    query: Query,
    count: int,
    seed: int,
    curves: WholeCurves | None,
    question: object,
    past: bool,
    with_fields: bool = True,
) -> pd.DataFrame:
    """The query's targets are both the candidates to read and the reference points at which the gain is measured.

    A question or a statement needs the whole `curves`. On a curve in time, only the `past` allows an x that has gone.
    """
    columns, rng = fitted.columns, np.random.default_rng(seed)
    distinct, first_rows = np.unique(query.target_x, axis=0, return_index=True)
    latest = query.context_x[:, 0].max(initial=-np.inf) if columns.axes[0].is_time and not past else -np.inf
    is_open = distinct[:, 0] > latest
    if not is_open.any():
        warn(
            f"The readings already reach the end of the range of {columns.axes[0].name!r}. Give --at to look elsewhere."
        )
    candidates = first_rows[is_open][_spread(distinct[is_open], CANDIDATES * (2 if curves else 1), ends=True)]
    reference, count = first_rows[_spread(distinct, REFERENCES, ends=False)], min(count, len(candidates))

    if curves is None:
        chosen, gains, value = _by_entropy(fitted, query, candidates, reference, count, jax.random.key(seed))
    else:
        curves, goals = narrowing.goals_of(curves, question, reference, rng)
        chosen, gains = narrowing.best_readings(goals[0], readings_of(curves, None, rng)[:, candidates], count)
        if question and not np.ptp(np.nan_to_num(goals, posinf=1e300), axis=1).any():
            warn("Every drawn curve gives the same answer, so no reading would narrow it.")
        value = functools.partial(narrowing.value_of_answers, curves, question=question, reference=reference, rng=rng)
    rows, gain_of = candidates[np.asarray(chosen, int)], {}
    for index, (field, view) in enumerate(by_field(columns.fields, query.known)):
        if with_fields and np.isnan(view).all():
            answers = _likely_answers(fitted, query.known, index)[
                : FEW_ANSWERS if curves and any(curves.said) else None
            ]
            answered = query.known.repeat(len(answers), axis=0)
            by_field(columns.fields, answered)[index][1][:] = answers
            gain_of[field.name] = value(answered) if field.used and len(answers) else 0.0
    ranked = sorted(gain_of, key=lambda name: -gain_of[name])

    parts = [
        ("kind", ["reading"] * len(rows) + ["field"] * len(ranked)),
        ("rank", [*range(1, len(rows) + 1), *range(1, len(ranked) + 1)]),
        *(
            (axis.name, given[rows] if axis.since_start else for_table(axis.kind, values[rows]))
            for axis, values, given in zip(columns.axes, query.target_x.T, query.given_x, strict=True)
        ),
        ("field", [None] * len(rows) + ranked),
        ("gain", [*np.asarray(gains, float), *map(gain_of.get, ranked)]),
    ]
    return pd.concat([pd.Series(values, name=name) for name, values in parts], axis=1)


def check_request(query: Query, count: int, seed: int) -> None:
    check_range("The number of readings to suggest", count, 1, MOST_READINGS)
    check_seed(seed)
    if query.ids is not None and len(query.ids) > 1:
        raise InputError(f"suggest takes one task at a time, and was given {some(query.ids)}.")


def _by_entropy(
    fitted: Fitted, query: Query, candidates: np.ndarray, reference: np.ndarray, count: int, key: jax.Array
) -> tuple[Any, Any, Callable[[FieldValues], float]]:
    """The best candidates with their gains, and a function for the value of learning which of some fields hold."""
    posterior = Posterior(fitted, query, query)
    pipeline, data = posterior.pipeline, posterior.data
    size = min(int(batches.bucket(len(query.context_x), 8)), max(fitted.most_context - 64, len(query.context_x)))
    known = pipeline.knowledge(data.knowledge)
    padded = batches.padded_context(data, np.zeros(1, int), size)
    cases = pipeline.cases(padded, known, posterior.x[None, np.r_[candidates, reference]], data.events)
    context, told = cases.context[0], jax.tree.map(lambda a: a[0], known)
    if len(cases.owner):
        (found,) = weighed(pipeline.predictor, cases, known, 1)
        context = dataclasses.replace(context, mask=context.mask & (found.slips[0] <= 0.5))
    candidate_x, reference_x = np.split(cases.x[0], [len(candidates)])

    def value(answered: FieldValues) -> float:
        padded = np.resize(answered, (ANSWERS, answered.shape[1]))
        knowledge = pipeline.knowledge(to_knowledge(fitted.columns.fields, padded, only_used=True))
        valid = np.arange(ANSWERS) < len(answered)
        return float(value_of_answers(pipeline.predictor, context, knowledge, valid, reference_x, key))

    if not count:
        return [], [], value
    chosen, gains = best_readings(pipeline.predictor, context, told, candidate_x, reference_x, count, key)
    return chosen, gains, value


def _spread(x: Float[np.ndarray, "rows inputs"], count: int, ends: bool) -> np.ndarray:
    """Up to `count` of the sorted rows. Even steps through a grid of several columns could all land on one line."""
    if len(x) <= count or x.shape[1] > 1:
        return np.sort(np.random.default_rng(0).permutation(len(x))[:count])
    return np.round((len(x) - 1) * (np.linspace(0, 1, count) if ends else (np.arange(count) + 0.5) / count)).astype(int)


def _likely_answers(fitted: Fitted, known: FieldValues, index: int) -> Float[np.ndarray, "answers width"]:
    """The field's values in the training tasks that are most like this one in what is already known."""
    examples = by_field(fitted.columns.fields, fitted.arrays["example_knowledge"])
    answers = examples[index][1]
    distance = np.zeros(len(answers))
    for (field, others), (_, view) in zip(examples, by_field(fitted.columns.fields, known), strict=True):
        if field.used and not np.isnan(view).all():
            distance += np.where(np.isnan(others[:, 0]), 2.0, field.distance(view, others))
    nearest = answers[np.argsort(distance, kind="stable")]
    return nearest[~np.isnan(nearest[:, 0])][:ANSWERS]

"""`suggest`: which reading to take next, and which missing knowledge to ask for."""

import dataclasses

import jax
import numpy as np
import pandas as pd
from jaxtyping import Float

from informed_np.core.errors import InputError, check_range, check_seed, some
from informed_np.curves.columns.fields import FieldValues, by_field, to_knowledge
from informed_np.curves.fitted import Fitted
from informed_np.curves.prediction import batches
from informed_np.curves.prediction.information_gain import best_readings, value_of_answers
from informed_np.curves.prediction.posterior import Posterior
from informed_np.curves.prediction.query import Query
from informed_np.curves.prediction.slip_mixture import weighed
from informed_np.tables.parsing.kinds import for_table

MOST_READINGS = 10
CANDIDATES = 32
REFERENCES = 16
ANSWERS = 32


def suggest(fitted: Fitted, query: Query, count: int, seed: int) -> pd.DataFrame:
    """The query's targets are both the candidates to read and the reference points at which the gain is measured."""
    check_range("The number of readings to suggest", count, 1, MOST_READINGS)
    check_seed(seed)
    if query.ids is not None and len(query.ids) > 1:
        raise InputError(f"suggest takes one task at a time, and was given {some(query.ids)}.")
    columns, key = fitted.columns, jax.random.key(seed)
    distinct, first_rows = np.unique(query.target_x, axis=0, return_index=True)
    candidates = first_rows[_spread(distinct, CANDIDATES, ends=True)]
    wanted = np.r_[candidates, first_rows[_spread(distinct, REFERENCES, ends=False)]]

    posterior = Posterior(fitted, query, query)
    pipeline, data = posterior.pipeline, posterior.data
    size = min(int(batches.bucket(len(query.context_x), 8)), max(fitted.most_context - 64, len(query.context_x)))
    known = pipeline.knowledge(data.knowledge)
    padded = batches.padded_context(data, np.zeros(1, int), size)
    cases = pipeline.cases(padded, known, posterior.x[None, wanted], data.events)
    context, told = cases.context[0], jax.tree.map(lambda a: a[0], known)
    if len(cases.owner):
        (found,) = weighed(pipeline.predictor, cases, known, 1)
        context = dataclasses.replace(context, mask=context.mask & (found.slips[0] <= 0.5))
    candidate_x, reference = np.split(cases.x[0], [len(candidates)])
    count = min(count, len(candidates))
    chosen, gains = best_readings(pipeline.predictor, context, told, candidate_x, reference, count, key)
    rows = candidates[np.asarray(chosen)]

    gain_of = {}
    answered = np.tile(query.known, (ANSWERS, 1))
    for index, (field, view) in enumerate(by_field(columns.fields, answered)):
        if not np.isnan(view).all():
            continue
        gain_of[field.name] = 0.0
        answers = _likely_answers(fitted, query.known, index) if field.used else ()
        if len(answers):
            view[:] = np.resize(answers, view.shape)
            knowledge = pipeline.knowledge(to_knowledge(columns.fields, answered, only_used=True))
            valid = np.arange(ANSWERS) < len(answers)
            gain_of[field.name] = float(value_of_answers(pipeline.predictor, context, knowledge, valid, reference, key))
            view[:] = np.nan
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

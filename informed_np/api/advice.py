"""`suggest`: which reading to take next, and which missing knowledge to ask for."""

import jax
import numpy as np
import pandas as pd
from jaxtyping import Float

from informed_np.api import blocks
from informed_np.api.fields import Known, by_field, to_knowledge
from informed_np.api.fitted import Fitted
from informed_np.api.question import Question
from informed_np.core.errors import InputError, check_range, check_seed, some
from informed_np.data.kinds import for_table
from informed_np.evaluation.suggestion import best_readings, value_of_answers

MOST_READINGS = 10
CANDIDATES = 32
REFERENCES = 16
ANSWERS = 32


def suggest(fitted: Fitted, question: Question, count: int, seed: int) -> pd.DataFrame:
    """The question's targets are both the places that could be read and the places that matter."""
    check_range("The number of readings to suggest", count, 1, MOST_READINGS)
    check_seed(seed)
    if question.ids is not None and len(question.ids) > 1:
        raise InputError(f"suggest takes one task at a time, and was given {some(question.ids)}.")
    columns, key = fitted.columns, jax.random.key(seed)
    data = columns.ragged(question.context_task, question.context_x, question.context_y, question.known)
    size = min(int(blocks.bucket(len(question.context_x), 8)), max(fitted.most_context - 64, len(question.context_x)))
    context = blocks.padded_context(data, np.zeros(1, int), size)[0]

    _, distinct = np.unique(question.target_x, axis=0, return_index=True)
    candidates = distinct[_spread(question.target_x[distinct], CANDIDATES, ends=True)]
    reference = columns.standard_x(
        question.target_x[distinct][_spread(question.target_x[distinct], REFERENCES, ends=False)]
    )
    places, gains = best_readings(
        fitted.predictor, context, data.knowledge_of(0), columns.standard_x(question.target_x[candidates]), reference,
        min(count, len(candidates)), key,
    )  # fmt: skip
    rows = candidates[np.asarray(places)]
    x = [for_table(axis.kind, question.target_x[rows, i]) for i, axis in enumerate(columns.axes)]

    worth = {}
    answered = np.tile(question.known, (ANSWERS, 1))
    for place, (field, own) in enumerate(by_field(columns.fields, answered)):
        if not np.isnan(own).all():
            continue
        worth[field.name] = 0.0
        if field.used and len(answers := _likely_answers(fitted, question.known, place)):
            own[:] = np.resize(answers, own.shape)
            knowledge, possible = to_knowledge(columns.fields, answered, True), np.arange(ANSWERS) < len(answers)
            worth[field.name] = float(value_of_answers(fitted.predictor, context, knowledge, possible, reference, key))
            own[:] = np.nan
    ranked = sorted(worth, key=lambda name: -worth[name])

    parts = [
        ("kind", ["reading"] * len(rows) + ["field"] * len(ranked)),
        ("rank", [*range(1, len(rows) + 1), *range(1, len(ranked) + 1)]),
        *((axis.name, values) for axis, values in zip(columns.axes, x, strict=True)),
        ("field", [None] * len(rows) + ranked),
        ("gain", [*np.asarray(gains, float), *map(worth.get, ranked)]),
    ]
    return pd.concat([pd.Series(values, name=name) for name, values in parts], axis=1)


def _spread(x: Float[np.ndarray, "rows inputs"], count: int, ends: bool) -> np.ndarray:
    """Up to `count` of the sorted rows. Even steps through a grid of several columns could all land on one line."""
    if len(x) <= count or x.shape[1] > 1:
        return np.sort(np.random.default_rng(0).permutation(len(x))[:count])
    return np.round((len(x) - 1) * (np.linspace(0, 1, count) if ends else (np.arange(count) + 0.5) / count)).astype(int)


def _likely_answers(fitted: Fitted, known: Known, place: int) -> Known:
    """The field's values in the training tasks that are most like this one in what is already known."""
    examples = by_field(fitted.columns.fields, fitted.arrays["example_knowledge"])
    answers = examples[place][1]
    distance = np.zeros(len(answers))
    for (field, others), (_, own) in zip(examples, by_field(fitted.columns.fields, known), strict=True):
        if field.used and not np.isnan(own).all():
            distance += np.where(np.isnan(others[:, 0]), 2.0, field.distance(own, others))
    nearest = answers[np.argsort(distance, kind="stable")]
    return nearest[~np.isnan(nearest[:, 0])][:ANSWERS]

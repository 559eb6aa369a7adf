"""`ask`: each question's distribution or probability, as a table."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Float

from informed_np.core import limits
from informed_np.core.errors import InputError, about
from informed_np.curves.prediction.expectations import by_task_table, listed
from informed_np.curves.prediction.statement_doubts import warn_if_passed, warn_of_extent
from informed_np.curves.quantities.grid import frames
from informed_np.curves.quantities.whole_curves import Answers, Said, WholeCurves
from informed_np.curves.statements.condition import PARAMETER, SHAPE, SHAPES, X_MEASURES, Statement
from informed_np.curves.statements.frame import Frame
from informed_np.curves.statements.sentences import read
from informed_np.curves.statements.wording import answer_in_words, read_as
from informed_np.tables.parsing.kinds import for_table

STATISTICS = ["mean", "q05", "q50", "q95", "probability"]


class Asked(NamedTuple):
    """Each task's questions, and their `STATISTICS`."""

    questions: Said
    statistics: Float[np.ndarray, "tasks questions 5"]


def questions_of(by_task: Sequence[Frame], texts: object) -> Said:
    given = [text for each in listed(texts) for text in listed(each)]
    if not given:
        raise InputError("Give a question, such as 'time to 10' or 'peak above 20'.")
    questions = [tuple(each for text in given for each in read(text, frame, True)) for frame in by_task]
    limits.check("conditions in one question", max(len(each.conditions) for each in questions[0]), limits.CONDITIONS)
    return questions


def is_yes_or_no(question: Statement) -> bool:
    return question.conditions[0].is_bounded


@about("question")
def asked_of(curves: WholeCurves, texts: object) -> Asked:
    questions = questions_of(frames(curves.fitted, curves.query), texts)  # A frame warns of a text only once.
    names_one = any(each.conditions[0].measure == PARAMETER for each in questions[0])
    if names_one and not curves.fitted.has_parameters:
        raise InputError("A network has no parameters to ask for. The default model, conjugate, has.")
    if names_one and curves.asked is not curves.query:
        raise InputError("A what-if changes the curve, and leaves the parameters unknown. Ask the first prediction.")
    warn_of_extent(curves, questions)
    statistics = np.empty((len(questions), len(questions[0]), len(STATISTICS)))
    for tasks, answers in curves.reaching(questions).answers(questions):
        statistics[tasks] = np.stack([_summary(*each) for each in zip(answers, questions[0], strict=True)], axis=1)
    # Whether it gets there at all, whichever way the question is put.
    warn_if_passed(curves, questions, np.isfinite(statistics[:, :, STATISTICS.index("q50")]))
    return Asked(questions, statistics)


def _summary(answers: Answers, question: Statement) -> Float[np.ndarray, "tasks 5"]:
    """The mean of a time to a level is over the curves that get there."""
    first, reached = question.conditions[0], np.isfinite(answers.values)
    totals = np.where(reached, answers.values, 0).sum(axis=1)
    mean = np.divide(totals, reached.sum(axis=1), out=np.full(len(totals), np.inf), where=reached.any(axis=1))
    numbers = np.c_[mean, np.quantile(answers.values, [0.05, 0.5, 0.95], axis=1, method="inverted_cdf").T]
    if first.measure in (*SHAPES, SHAPE) or len(question.conditions) > 1:
        numbers[:] = np.nan
    chance = answers.holds if is_yes_or_no(question) else reached if first.measure == "crossing" else np.nan * reached
    return np.c_[numbers, chance.mean(axis=1)]


def answers_table(curves: WholeCurves, asked: Asked) -> pd.DataFrame:
    """Times of day and dates are written as such."""
    rows = [(task, each) for task, own in enumerate(asked.questions) for each in own]
    table = pd.DataFrame(asked.statistics.reshape(len(rows), -1), columns=STATISTICS)
    kind = curves.fitted.columns.axes[0].shown_as
    is_x = np.array([each.conditions[0].measure in X_MEASURES for _, each in rows])
    for name in STATISTICS[:4] if kind in ("date", "time") else ():
        shown, values = is_x & np.isfinite(table[name]), table[name].to_numpy()
        if shown.any():
            steps = 1440 if kind == "date" else 60
            table[name] = table[name].astype(object)
            table.loc[shown, name] = pd.Series(
                for_table(kind, np.round(values[shown] * steps) / steps), table.index[shown]
            ).astype(object)
    table.insert(0, "question", [each.text for _, each in rows])
    table["read_as"] = [read_as(each, curves.frames[task]) for task, each in rows]
    numbers = asked.statistics.reshape(len(rows), -1)
    table["answer"] = [
        answer_in_words(each, own, curves.frames[task]) for (task, each), own in zip(rows, numbers, strict=True)
    ]
    return by_task_table(curves, [task for task, _ in rows], table)

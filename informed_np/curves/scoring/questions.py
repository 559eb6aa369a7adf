"""Answers to questions, scored on whole curves.

The curve beneath the noise is never seen. So a question is put to the task's readings, joined by straight lines, and
to noisy samples at the same x. The readings that were given stand in each sample as they are.
"""

import dataclasses

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float

from informed_np.core.errors import InputError, no_warnings
from informed_np.curves.columns.dataset import Dataset
from informed_np.curves.fitted import Fitted
from informed_np.curves.prediction.answers import is_yes_or_no, questions_of
from informed_np.curves.prediction.expectations import listed
from informed_np.curves.prediction.prediction import Prediction
from informed_np.curves.prediction.query import Query
from informed_np.curves.quantities.drawn import unit_grid
from informed_np.curves.quantities.grid import frames
from informed_np.curves.quantities.scales import Scales
from informed_np.curves.quantities.whole_curves import Answers, answers_on
from informed_np.curves.scoring.queries import query_of
from informed_np.curves.statements.condition import Statement, Unreadable
from informed_np.curves.statements.frame import Frame
from informed_np.curves.statements.wording import read_as
from informed_np.tasks.held_out import Tasks

MOST_TASKS, SAMPLES = 300, 400
COLUMNS = ["question", "read_as", "metric", "value", "stderr", "n_tasks"]
_GIVEN_AT_RANDOM = 3


def score_questions(
    fitted: Fitted, dataset: Dataset, tasks: Tasks, texts: object, first: bool, seed: int
) -> pd.DataFrame:
    """Given the `first` third of each task's readings, or else three at random and at most half."""
    usual = Frame.of(fitted.columns, fitted.arrays)
    questions_of([usual], texts)  # It refuses at once what it can't read.
    rng = np.random.default_rng(seed)
    is_whole = np.isfinite(dataset.y).all(axis=1) & (dataset.sides == 0).all(axis=1)
    by_task = pd.Series(dataset.x[is_whole, 0]).groupby(dataset.task[is_whole]).nunique()
    tasks = tasks[np.isin(tasks, by_task.index[by_task >= 3])][:MOST_TASKS]
    if not len(tasks):
        raise InputError("Questions are scored on tasks with readings at three x or more, and there is none.")
    rows = np.flatnonzero(np.isin(dataset.task, tasks) & is_whole)
    rows = rows[np.lexsort((dataset.x[rows, 0], pd.Index(tasks).get_indexer(dataset.task[rows])))]
    each = pd.Series(np.arange(len(rows)) if first else rng.random(len(rows))).groupby(dataset.task[rows])
    counts = each.transform("size").to_numpy()
    given = each.rank().to_numpy() <= (counts // 3 if first else np.minimum(counts // 2, _GIVEN_AT_RANDOM))
    query = query_of(dataset, tasks, rows, given)
    frames(fitted, query)  # It refuses a surface.
    with no_warnings():
        samples = Prediction(fitted, query).sample(SAMPLES, seed=seed).reshape(SAMPLES, len(rows), -1)
    curves = np.r_[dataset.y[None, rows], np.where(given[:, None], dataset.y[rows], samples)]
    numbered = [(text, index) for text in listed(texts) for index in range(len(questions_of([usual], text)[0]))]
    tables = [_scores(fitted, query, usual, curves, text, index, rng) for text, index in numbered]
    return pd.concat(tables, ignore_index=True)[COLUMNS]


def _scores(
    fitted: Fitted, query: Query, usual: Frame, curves: np.ndarray, texts: object, index: int, rng: np.random.Generator
) -> pd.DataFrame:
    """The first of the `curves` is the readings. A task counts if they cover what the question is about."""
    counts, question = np.bincount(query.target_task), questions_of([usual], texts)[0][index]
    rows = (np.cumsum(counts) - counts)[:, None] + np.minimum(np.arange(counts.max()), counts[:, None] - 1)
    own = [_for_readings(texts, index, usual, *ends) for ends in query.target_x[rows[:, [0, -1]], 0].tolist()]
    rows, asked = rows[[each is not None for each in own]], [each for each in own if each is not None]
    if not asked:
        raise InputError(f"No task's readings cover what {question.text!r} asks about.")
    x = query.target_x[rows, 0]
    scales = Scales.of(fitted.columns.units, np.ones((len(x), curves.shape[2], 2), bool), x)
    y = np.moveaxis(((curves - scales.origin) / scales.unit).astype(np.float32)[:, rows], 0, 1)
    answers = answers_on(scales, unit_grid(x), y, asked)
    scores = (
        _of_chances(answers.holds)
        if is_yes_or_no(question)
        else _of_values(answers, np.array([each.conditions[0].end for each in asked]), rng)
    )
    table = (
        pd.DataFrame(scores).agg(["mean", "sem"]).T.set_axis(["value", "stderr"], axis=1).reset_index(names="metric")
    )
    return table.assign(question=question.text, read_as=read_as(question, usual), n_tasks=len(asked))


def _for_readings(texts: object, index: int, usual: Frame, start: float, end: float) -> Statement | None:
    try:
        with no_warnings():
            own = questions_of([dataclasses.replace(usual, start=start, end=end)], texts)[0][index]
    except Unreadable:
        return None
    return own if all(start <= each.start and each.end <= end for each in own.conditions) else None


def _of_chances(holds: Bool[np.ndarray, "tasks curves"]) -> dict[str, np.ndarray]:
    """`brier_blind` is the score of giving every task the share of them for which the answer is yes."""
    truth = holds[:, 0]
    return {"brier": (holds[:, 1:].mean(axis=1) - truth) ** 2, "brier_blind": (truth.mean() - truth) ** 2}


def _of_values(answers: Answers, ends: Float[np.ndarray, " tasks"], rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Ties count at random towards the coverage. For the CRPS, a level that is never reached is reached at the end."""
    truth, drawn = answers.values[:, :1], answers.values[:, 1:]
    rank = (drawn < truth).mean(axis=1) + rng.random(len(truth)) * (drawn == truth).mean(axis=1)
    values, levels = np.where(np.isfinite(answers.values), answers.values, ends[:, None]), np.arange(0.05, 1, 0.1)

    def crps(quantiles: np.ndarray) -> np.ndarray:
        errors = values[:, :1] - quantiles
        return 2 * np.maximum(levels * errors, (levels - 1) * errors).mean(axis=1)

    return {
        "crps": crps(np.quantile(values[:, 1:], levels, axis=1).T),
        "crps_blind": crps(np.quantile(values[:, 0], levels)),
        "coverage90": ((rank >= 0.05) & (rank <= 0.95)).astype(float),
    }


def _short(score: float) -> str:
    return f"{float(f'{score:.3g}'):,.10g}"


def questions_verdict(table: pd.DataFrame, first: bool) -> list[str]:
    lines, given = [], "the first third of the readings" if first else "three readings"
    for (question, reading), rows in table.groupby(["question", "read_as"], sort=False):
        found = dict(zip(rows.metric, rows.value, strict=True))
        name, label = ("brier", "Brier score") if "brier" in found else ("crps", "CRPS")
        cover = f" The 90% intervals cover {found['coverage90']:.0%}." if name == "crps" else ""
        lines.append(
            f"From {given}, {question!r} ({reading}) has a {label} of {_short(found[name])} on "
            f"{rows.n_tasks.iloc[0]:,} tasks. One answer for all would have {_short(found[f'{name}_blind'])}.{cover}"
        )
    return lines

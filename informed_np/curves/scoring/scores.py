"""Scores in the user's units, with a row for each episode and output, and their summary in `metrics.csv`."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float

from informed_np.core.episode import Points
from informed_np.core.likelihoods import UNBOUNDED
from informed_np.curves.columns.columns import Columns
from informed_np.curves.columns.standardisation import Standardiser
from informed_np.curves.scoring.answers import Part, answers, last_reading
from informed_np.curves.scoring.episodes import EVERY_FIELD, Question, context_sizes
from informed_np.evaluation.metrics import metrics_table
from informed_np.report.tables import select
from informed_np.tasks.ragged import Ragged

LEVELS = (10, 20, 30, 40, 50, 60, 70, 80, 90, 95)
LAST_READING = "last reading"
_HORIZON_BINS = 4
PerTarget = Float[np.ndarray, "episodes targets outputs"]


def score_model(
    name: str,
    parts: Sequence[Part],
    data: Ragged,
    questions: Sequence[Question],
    units: Standardiser,
    detailed: bool = False,
) -> pd.DataFrame:
    """`nll`, `rmse`, `mae` (of the median) and `coverage90`, without the knowledge (`none`) or with it (`given`).

    If `detailed`, forecasts also have rows by horizon, and each interval of `LEVELS` has its coverage.
    """
    has_fields = bool(data.knowledge.schema.fields)
    questions = [question for question in questions if has_fields or question.hidden[0] != EVERY_FIELD]
    blocks: list[dict[str, Any]] = []
    for question, answer in zip(questions, answers(parts, data, questions, units), strict=True):
        targets, y = question.targets, np.asarray(question.targets.y)
        is_exact = targets.slack is None or ~np.asarray(targets.slack).any(axis=-1)
        each = {
            "nll": units.link.log_slope(y) * is_exact - answer.log_prob,
            "rmse": _error(answer.mean, targets, units) ** 2,
            "mae": _error(units.restore(answer.median), targets, units) if question.medians else y * np.nan,
        }
        for percent in LEVELS if detailed else (90,):
            each[f"coverage{percent}"] = np.abs(answer.level - 0.5) <= percent / 200
        label = "given" if has_fields and question.hidden[0] != EVERY_FIELD else "none"
        blocks += _blocks(question, each, {"model": name, "knowledge": label}, detailed)
    return _frame(blocks)


def score_last_reading(questions: Sequence[Question], units: Standardiser, detailed: bool = False) -> pd.DataFrame:
    """`mae` and `rmse` of the last reading carried forward, where there is one."""
    blocks: list[dict[str, Any]] = []
    for question in questions:
        if question.n and question.medians:
            error = _error(units.link.inverse(last_reading(question)), question.targets, units)
            labels = {"model": LAST_READING, "knowledge": "none"}
            blocks += _blocks(question, {"rmse": error**2, "mae": error}, labels, detailed)
    return _frame(blocks).dropna(subset="mae") if blocks else pd.DataFrame()


def standard_rows(scores: pd.DataFrame, counts: np.ndarray) -> pd.DataFrame:
    """Those of the models, given readings at random, at the standard sizes."""
    rows = select(scores, use="random")
    return rows[rows.n_context.isin(context_sizes(counts)) & (rows.model != LAST_READING)]


def summarise_scores(
    scores: pd.DataFrame,
    columns: Columns,
    split: str,
    metrics: Sequence[str] = ("nll", "rmse", "coverage90"),
    varied: Sequence[str] = (),
) -> pd.DataFrame:
    """The rows of `metrics.csv`. With several y columns it has `output` too."""
    chosen = scores[["model", "knowledge", "n_context", "task", *varied, "output", *metrics]]
    table = metrics_table(chosen.assign(split=split, seed=0), [*varied, "output"])
    if len(columns.outputs) == 1:
        return table.drop(columns="output")
    return table.assign(output=np.array(columns.outputs, dtype=object)[table.output])


def best_informed(scores: pd.DataFrame, model: str) -> pd.DataFrame:
    """The model's rows with the knowledge, or without if it takes none."""
    rows = scores[scores.model == model]
    given = rows[rows.knowledge == "given"]
    return given if len(given) else rows


def _error(predicted: PerTarget, targets: Points, units: Standardiser) -> PerTarget:
    """A censored reading is missed only by a prediction on the wrong side of its limit."""
    error = predicted - units.link.inverse(np.asarray(targets.y))
    if targets.slack is None:
        return np.abs(error)
    return np.abs(error) * (np.where(error < 0, *np.moveaxis(np.asarray(targets.slack), -1, 0)) < UNBOUNDED)


def _blocks(
    question: Question, each: dict[str, PerTarget], labels: dict[str, str], by_horizon: bool
) -> Iterator[dict[str, Any]]:
    """The columns of some rows: over all of an episode's targets, and then over those in each range of horizons."""
    mask = np.asarray(question.targets.mask)
    ranges = [(np.nan, np.nan, mask), *(_horizon_ranges(question) if by_horizon else ())]
    for nearest, farthest, chosen in ranges:
        counts = chosen.sum(axis=1)
        episode, output = np.nonzero(counts)
        means = {name: np.where(chosen, v, 0).sum(axis=1)[counts > 0] / counts[counts > 0] for name, v in each.items()}
        index = {"task": question.tasks[episode], "output": output, "hidden": question.hidden[episode]}
        shared = labels | {"use": question.use, "n_context": question.n, "nearest": nearest, "farthest": farthest}
        repeated = {
            name: np.full(len(episode), v, object if isinstance(v, str) else None) for name, v in shared.items()
        }
        yield repeated | index | means | {"rmse": np.sqrt(means["rmse"])}


def _horizon_ranges(question: Question) -> Iterator[tuple[float, float, Bool[np.ndarray, "episodes targets outputs"]]]:
    """A few ranges with about as many targets each: their ends, and their targets."""
    if question.horizons is None:
        return
    mask = np.asarray(question.targets.mask)
    real = mask.any(axis=2)
    # Differences such as 0.3 − 0.2 and 0.2 − 0.1 must be one horizon.
    horizons = np.round(question.horizons, 9 - int(np.ceil(np.log10(question.horizons.max()))))
    edges = np.unique(np.quantile(horizons[real], np.arange(1, _HORIZON_BINS) / _HORIZON_BINS, method="lower"))
    bins = np.searchsorted(edges, horizons)
    for index in np.unique(bins[real]):
        inside = real & (bins == index)
        yield horizons[inside].min(), horizons[inside].max(), mask & inside[..., None]


def _frame(blocks: Sequence[dict[str, Any]]) -> pd.DataFrame:
    return pd.DataFrame({name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]})

"""Asking a model, the mixed model and the last reading the same questions about the same tasks."""

import dataclasses
from collections.abc import Sequence

import numpy as np
import pandas as pd
from jaxtyping import Int

from informed_np.curves.columns.columns import Columns
from informed_np.curves.columns.dataset import Dataset
from informed_np.curves.fitted import BASELINE
from informed_np.curves.scoring import episodes
from informed_np.curves.scoring.answers import Part
from informed_np.curves.scoring.estimates import Estimate, Groups, relative_error
from informed_np.curves.scoring.scores import score_last_reading, score_model, standard_rows
from informed_np.report.tables import select
from informed_np.tasks.held_out import Tasks
from informed_np.tasks.ragged import Ragged

# The fewest episodes at each size, and the most targets in each: for the verdict of `fit`, and for `evaluate`.
EPISODES, TARGETS = 120, 16
DETAILED_EPISODES, DETAILED_TARGETS = 384, 48
_FIELD_EPISODES = 1600  # In each of at most two rounds, however many fields there are.
_SHORTLIST = 7


@dataclasses.dataclass(frozen=True)
class Assessment:
    """What a verdict is made from.

    Attributes:
        scores: A row for each model, episode and output.
        standard: Those rows that `metrics.csv` sums up.
        fields: For each field, the share by which hiding it raises the error from knowledge alone.
        sizes: The few context sizes to show.
    """

    model: str
    columns: Columns
    groups: Groups
    scores: pd.DataFrame
    standard: pd.DataFrame
    fields: dict[str, Estimate]
    sizes: tuple[int, ...]


def assess(
    name: str, parts: Sequence[Part], baselines: Sequence[Part], dataset: Dataset, seed: int, detailed: bool = False
) -> Assessment:
    """Score `parts`, and beside them `baselines`, which have the same tasks and are ignored if they are the model.

    If `detailed`, there are more episodes, and forecasts at every size and by horizon.
    """
    data, units, rng = dataset.ragged(), dataset.columns.units, np.random.default_rng(seed)
    counts, tasks = np.asarray(data.counts), np.concatenate([part.tasks for part in parts])
    fewest, most = (DETAILED_EPISODES, DETAILED_TARGETS) if detailed else (EPISODES, TARGETS)
    targets = int(np.clip(counts.max() - max(episodes.context_sizes(counts)), 1, most))
    shown = episodes.few_and_many(counts)
    along = dataset.x[np.lexsort((dataset.x[:, 0], dataset.task)), 0]
    questions = episodes.random_questions(data, tasks, fewest, targets, rng)
    sizes = episodes.all_sizes(counts) if detailed else shown
    questions += episodes.forecast_questions(data, along, tasks, sizes, targets, rng)

    # The first round of hiding fields goes with the other questions, so that their knowledge is encoded together.
    known = np.flatnonzero(np.asarray(data.knowledge.present)[tasks].any(axis=0) & (name != "np")).tolist()
    hiding = [episodes.field_question(data, _sample(tasks, known, rng), known, targets, rng)] if known else []
    own = score_model(name, parts, data, questions + hiding, units, detailed)
    rises = _rises(select(own, use="fields"), known, dataset.groups)
    if len(known) > _SHORTLIST and len(hiding[0].tasks) < len(tasks) * (1 + len(known)):
        shortlist = sorted(known, key=lambda field: -np.nan_to_num(rises[field].value))[:_SHORTLIST]
        again = episodes.field_question(data, _sample(tasks, shortlist, rng), shortlist, targets, rng)
        rises |= _rises(score_model(name, parts, data, [again], units), shortlist, dataset.groups)

    frames = [own[own.use != "fields"]]
    if name != BASELINE:
        frames.append(score_model(BASELINE, baselines, _whole(dataset, data), questions, units, detailed))
    scores = pd.concat([*frames, score_last_reading(questions, units, detailed)], ignore_index=True)
    fields = {data.knowledge.schema.names[field]: rise for field, rise in rises.items()}
    return Assessment(name, dataset.columns, dataset.groups, scores, standard_rows(scores, counts), fields, shown)


def _whole(dataset: Dataset, data: Ragged) -> Ragged:
    """Beside a model, the baseline also has the fields that the model does not use."""
    return data if all(field.used for field in dataset.columns.fields) else dataset.ragged(only_used=False)


def _sample(tasks: Tasks, fields: Sequence[int], rng: np.random.Generator) -> Int[np.ndarray, " sampled"]:
    return rng.permutation(tasks)[: _FIELD_EPISODES // (1 + len(fields))]


def _rises(scores: pd.DataFrame, fields: Sequence[int], groups: Groups) -> dict[int, Estimate]:
    rows = dict(list(scores[["task", "output", "mae"]].groupby(scores.hidden)))
    return {field: relative_error(rows[field], rows[episodes.NO_FIELD], groups) for field in fields}

"""Scoring fitted predictors on a user's tasks."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from informed_np.core.predictor import Predictor
from informed_np.curves.columns.columns import Columns
from informed_np.curves.scoring.episodes import context_sizes, score_episodes
from informed_np.evaluation.metrics import metrics_table
from informed_np.tasks.held_out import Tasks, draw_episodes
from informed_np.tasks.ragged import Ragged

EPISODES = 384  # At least this many in all: few tasks are each split several ways.
TARGETS = 48


def score_predictors(
    name: str, parts: Sequence[tuple[Predictor, Tasks]], data: Ragged, columns: Columns, seed: int
) -> pd.DataFrame:
    """Each predictor on its own tasks. One seed gives every model the same contexts and targets."""
    rng = np.random.default_rng(seed)
    sizes = context_sizes(np.asarray(data.counts))
    repeats = -(-EPISODES // sum(len(tasks) for _, tasks in parts))
    targets = int(np.clip(np.max(data.counts) - max(sizes), 1, TARGETS))
    frames = []
    for predictor, held_out in parts:
        tasks = np.tile(held_out, repeats)
        episodes = draw_episodes(data, tasks, max(*sizes, 1), targets, rng)
        frames.append(score_episodes(predictor, episodes, tasks, sizes, columns.units))
    return pd.concat(frames, ignore_index=True).assign(model=name)


def summarise_scores(
    scores: pd.DataFrame, columns: Columns, split: str, metrics: Sequence[str] = ("nll", "rmse", "coverage90")
) -> pd.DataFrame:
    """The rows of `metrics.csv`. With several y columns it has `output` too."""
    chosen = scores[["model", "knowledge", "n_context", "task", "output", *metrics]]
    table = metrics_table(chosen.assign(split=split, seed=0), ["output"])
    if len(columns.outputs) == 1:
        return table.drop(columns="output")
    return table.assign(output=np.array(columns.outputs, dtype=object)[table.output])


def best_informed(scores: pd.DataFrame, model: str) -> pd.DataFrame:
    """The model's rows with the knowledge, or without if it takes none."""
    rows = scores[scores.model == model]
    return rows[rows.knowledge == rows.knowledge.iloc[-1]]

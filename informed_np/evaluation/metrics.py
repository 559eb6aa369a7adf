"""From per-task scores to tables of means, with standard errors over tasks.

A table of scores has the columns of `CELL`, `task`, `seed`, any that a study varies, and one for each metric.
"""

from collections.abc import Sequence

import pandas as pd

CELL = ["model", "split", "knowledge", "n_context"]
STATISTICS = {"value": "mean", "stderr": "sem", "n_tasks": "count"}


def metrics_table(scores: pd.DataFrame, varied: Sequence[str] = ()) -> pd.DataFrame:
    """One row for each cell and metric. With several seeds, the mean over them, and their spread as `seed_std`."""
    keys = [*CELL, *varied, "metric"]
    long = scores.melt([*CELL, *varied, "task", "seed"], var_name="metric", value_name="score").dropna()
    table = mean_over_tasks(long, keys)
    return table[[*CELL, "metric", *STATISTICS, *varied, *table.columns.intersection(["seed_std"])]]


def paired_difference(first: pd.DataFrame, second: pd.DataFrame, metric: str = "nll") -> tuple[float, float]:
    """The mean and standard error over tasks of `first`'s metric minus `second`'s."""
    difference = (first.groupby("task")[metric].mean() - second.groupby("task")[metric].mean()).dropna()
    return float(difference.mean()), float(difference.sem())


def mean_over_tasks(long: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Average within each task first: a task's rows are not independent of each other."""
    per_task = long.groupby([*keys, "task"], sort=False).score.mean()
    table = per_task.groupby(keys, sort=False).agg(**STATISTICS)
    if long.seed.nunique() > 1:
        table["seed_std"] = long.groupby([*keys, "seed"], sort=False).score.mean().groupby(keys).std()
    return table.reset_index()

"""What the experiments derive from per-task scores: the gap to exact Bayes, and what knowledge gains."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from informed_np.evaluation.metrics import CELL, STATISTICS, mean_over_tasks
from informed_np.report.tables import select, with_error


def with_gap(scores: pd.DataFrame, truth: str = "exact", metric: str = "nll") -> pd.DataFrame:
    """Add `gap`: each row's metric minus the ground truth's on the same task, context and knowledge."""
    exact = _paired(scores, select(scores, model=truth), ["split", "knowledge", "n_context", "task"], metric)
    return scores.assign(gap=scores[metric] - exact)


def summary_table(scores: pd.DataFrame, varied: Sequence[str] = ()) -> pd.DataFrame:
    """Means over context sizes for each knowledge pattern, and for `all` of them, and what knowledge gains.

    `nll_gain` is the uninformed `nll` minus the informed, paired by task, and `nll_gain_n0` is that without
    context. `rel_delta_auc` is the paper's relative ΔAUC.
    """
    uninformed = _paired(scores, select(scores, knowledge="none"), ["model", "split", "n_context", "task", "seed"])
    gain = (uninformed - scores.nll).where(scores.knowledge != "none")
    gains = scores.assign(nll_gain=gain, nll_gain_n0=gain.where(scores.n_context == 0))
    long = gains.melt([*CELL, *varied, "task", "seed"], var_name="metric", value_name="score").dropna()
    keys = ["model", "split", "knowledge", *varied, "metric"]
    tables = [mean_over_tasks(long, keys), mean_over_tasks(long.assign(knowledge="all"), keys)]
    if "nll_paper" in scores and (scores.knowledge != "none").any():
        tables.append(relative_delta_auc(scores))
    return pd.concat(tables, ignore_index=True)


def relative_gain(base: pd.Series, better: pd.Series) -> tuple[float, float]:
    """By what fraction `better` is below `base`, paired by task, and the delta method's standard error.

    It is a ratio of means, because one task's score can be near zero.
    """
    gain = base - better
    scale = abs(base.mean())
    return gain.mean() / scale, (gain - base * gain.mean() / base.mean()).sem() / scale


def paper_areas(scores: pd.DataFrame) -> pd.Series:
    """Each task's area under `nll_paper` against the context size."""
    curves = scores.pivot_table("nll_paper", "task", "n_context")
    return pd.Series(np.trapezoid(curves.to_numpy(), curves.columns.to_numpy()), curves.index)


def relative_delta_auc(scores: pd.DataFrame) -> pd.DataFrame:
    """The area between the informed and uninformed `nll_paper` curves over n, as a fraction of the uninformed area.

    Negative is better.
    """
    rows = []
    for (model, split), group in scores.dropna(subset="nll_paper").groupby(["model", "split"], sort=False):
        areas = {knowledge: paper_areas(each) for knowledge, each in group.groupby("knowledge", sort=False)}
        for knowledge in areas:
            if knowledge != "none":
                gain, error = relative_gain(areas["none"], areas[knowledge])
                rows.append((model, split, knowledge, "rel_delta_auc", -gain, error, len(areas[knowledge])))
    return pd.DataFrame(rows, columns=["model", "split", "knowledge", "metric", *STATISTICS])


def binned(scores: pd.DataFrame, values: np.ndarray, edges: np.ndarray) -> pd.DataFrame:
    """`nll` by bins of one number per task. Bins with under three tasks are left out."""
    centres = pd.cut(values[scores.task], edges, labels=(edges[1:] + edges[:-1]) / 2).astype(float)
    table = mean_over_tasks(scores.assign(bin=centres, score=scores.nll), ["model", "knowledge", "bin"])
    return table[table.n_tasks >= 3].sort_values("bin", kind="stable")


def _paired(scores: pd.DataFrame, reference: pd.DataFrame, keys: list[str], metric: str = "nll") -> np.ndarray:
    """For each row of `scores`, the metric of the reference's rows with the same keys."""
    return reference.groupby(keys)[metric].mean().reindex(pd.MultiIndex.from_frame(scores[keys])).to_numpy()


def by_model(summary: pd.DataFrame, columns: Mapping[str, Mapping[str, Any]]) -> pd.DataFrame:
    """A row for each model, and a column for each selection that any model has."""
    cells = {
        title: {row.model: with_error(row, 3) for row in select(summary, **where).itertuples()}
        for title, where in columns.items()
    }
    table = pd.DataFrame({title: column for title, column in cells.items() if column}, index=summary.model.unique())
    return table.fillna("–").rename_axis("model").reset_index()


def grid(metrics: pd.DataFrame, digits: int, beside: pd.DataFrame | None = None, by: str = "knowledge") -> pd.DataFrame:
    """One model's metric by context size and `by`, with another table's figures in brackets."""
    text = [with_error(row, digits) for row in metrics.itertuples()]
    table = metrics.assign(text=text).pivot(index="n_context", columns=by, values="text")
    table = table[metrics[by].unique()]
    if beside is not None:
        table += beside.loc[table.index, table.columns].map(lambda value: f"  [{value:z.{digits}f}]")
    return table.rename_axis(index="context points", columns=None).reset_index()

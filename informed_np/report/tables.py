"""Picking rows from result tables, and setting them out for people."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd


def select(table: pd.DataFrame, **equal: Any) -> pd.DataFrame:
    for column, value in equal.items():
        table = table[table[column] == value]
    return table


def with_error(row: Any, digits: int = 3) -> str:
    """A row's value and standard error."""
    return f"{row.value:z.{digits}f} ± {row.stderr:.{digits}f}"


def by_model(summary: pd.DataFrame, columns: Mapping[str, Mapping[str, Any]], digits: int = 3) -> pd.DataFrame:
    """A row for each model, and a column for each selection that any model has."""
    cells = {
        title: {row.model: with_error(row, digits) for row in select(summary, **where).itertuples()}
        for title, where in columns.items()
    }
    table = pd.DataFrame({title: column for title, column in cells.items() if column}, index=summary.model.unique())
    return table.fillna("–").rename_axis("model").reset_index()


def spread_out(rows: pd.DataFrame, keys: Sequence[str], column: str, title: str) -> pd.DataFrame:
    """The column `text`, with a row for each of `keys` and a column for each value of `column`, put into `title`."""
    table = rows.pivot_table("text", list(keys), column, aggfunc="first", sort=False).fillna("–")
    return table.rename(columns=title.format).rename_axis(columns=None).reset_index()


def by_context_size(metrics: pd.DataFrame) -> pd.DataFrame:
    """`nll` with a row for each model and knowledge, and a column for each context size."""
    nll = select(metrics, metric="nll")
    keys = [key for key in ("output", "model", "knowledge") if key in nll]
    return spread_out(nll.assign(text=[with_error(row) for row in nll.itertuples()]), keys, "n_context", "nll at n={}")


def grid(metrics: pd.DataFrame, digits: int, beside: pd.DataFrame | None = None, by: str = "knowledge") -> pd.DataFrame:
    """One model's metric by context size and `by`, with another table's figures in brackets."""
    text = [with_error(row, digits) for row in metrics.itertuples()]
    table = metrics.assign(text=text).pivot(index="n_context", columns=by, values="text")
    table = table[metrics[by].unique()]
    if beside is not None:
        table += beside.loc[table.index, table.columns].map(lambda value: f"  [{value:z.{digits}f}]")
    return table.rename_axis(index="context points", columns=None).reset_index()

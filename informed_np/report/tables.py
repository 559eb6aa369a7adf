"""Selecting rows of result tables, and formatting them for display."""

from collections.abc import Sequence
from typing import Any

import pandas as pd


def select(table: pd.DataFrame, **equal: Any) -> pd.DataFrame:
    for column, value in equal.items():
        table = table[table[column] == value]
    return table


def with_error(row: Any, digits: int = 3) -> str:
    """A row's value and standard error."""
    return f"{row.value:z.{digits}f} ± {row.stderr:.{digits}f}"


def pivot_text(rows: pd.DataFrame, keys: Sequence[str], column: str, title: str) -> pd.DataFrame:
    """Pivot the column `text`: a row for each of `keys`, and a column for each value of `column`, named by `title`."""
    table = rows.pivot_table("text", list(keys), column, aggfunc="first", sort=False).fillna("–")
    return table.rename(columns=title.format).rename_axis(columns=None).reset_index()


def by_context_size(metrics: pd.DataFrame) -> pd.DataFrame:
    """`nll` with a row for each model and knowledge, and a column for each context size."""
    nll = select(metrics, metric="nll")
    keys = [key for key in ("output", "model", "knowledge") if key in nll]
    return pivot_text(nll.assign(text=[with_error(row) for row in nll.itertuples()]), keys, "n_context", "nll at n={}")

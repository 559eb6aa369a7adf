"""Rows and columns that sum up the others, such as a mean, and so are no tasks."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from informed_np.core.errors import some
from informed_np.tables.names import name_key
from informed_np.tables.parsing.cells import distinct, has_numbers, matches
from informed_np.tables.parsing.numbers import with_either_mark
from informed_np.tables.table import Table

_MEANS = ("mean", "average", "avg", "mittelwert", "moyenne")
_PLAIN_WORDS = (
    *_MEANS, "median", "total", "grand total", "subtotal", "stdev", "stddev", "std", "st dev", "std dev", "std err",
    "std error", "standard deviation", "standard error", "sem", "variance", "%cv", "cv%", "minimum", "maximum",
)  # fmt: skip
# These are ids too: South Dakota, Sweden, a dog. They count only beside a mean, or if they are what they say.
_STATISTICS = {
    "sd": "std", "se": "sem", "min": "min", "max": "max", "sum": "sum", "n": "count", "count": "count", "all": "mean",
    "var": "var", "cv": None, "range": None,
}  # fmt: skip


def is_mean(label: str) -> bool:
    return _key(label) in _MEANS


def is_summary_word(label: str) -> bool:
    return _key(label) in _PLAIN_WORDS or _key(label) in _STATISTICS


def without_summaries(table: Table, task: Sequence[str], x: Sequence[str], y: str, kept: Collection[str]) -> Table:
    """Without the rows whose task or x is the name of a statistic, but for the labels that are to be `kept`."""
    for name in (*task, *x):
        cells = table.column(name)
        if cells.dtype.kind != "O":
            continue
        codes, texts = distinct(cells)
        words = texts[matches(texts, r"^[A-Za-z%][A-Za-z .%_:]{0,19}$")]
        words = words[[is_summary_word(word) and name_key(word) not in map(name_key, kept) for word in words]]
        runs = np.cumsum(np.diff(words.index, prepend=-2) > 1)
        beside_mean = np.isin(runs, runs[[is_mean(word) for word in words]])
        found = [
            index
            for (index, word), is_beside in zip(words.items(), beside_mean, strict=True)
            if name in x
            or is_beside
            or _key(word) in _PLAIN_WORDS
            or _holds(table, word, codes, index, words.index, x, y)
        ]
        if found and len(found) < len(set(codes)):
            table = table.without(np.isin(codes, found), f"summaries: {some(texts[found], 10)}")
    return table


def _key(label: str) -> str:
    return name_key(label.replace(".", "").rstrip(":"))


def _holds(table: Table, word: str, codes: np.ndarray, code: int, words: pd.Index, x: Sequence[str], y: str) -> bool:
    """Whether a task's readings are the statistic of the other tasks' that its id names."""
    statistic, cells = _STATISTICS[_key(word)], table.column(y)
    if statistic is None:
        return False
    indices, texts = distinct(cells)
    values = pd.Series(cells.to_numpy(float) if has_numbers(cells) else with_either_mark(texts)[indices])
    where = distinct(table.column(x[0]))[0]
    others, own = ~np.isin(codes, words), codes == code
    expected = values[others].groupby(where[others]).agg(statistic).reindex(where[own]).to_numpy()
    tolerance = 0.2 if statistic in ("std", "sem", "var") else 0.005  # A deviation may divide by n or by n − 1.
    return bool(own.sum() > 1 and np.isclose(values[own], expected, rtol=tolerance).all())

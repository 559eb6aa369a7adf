"""Rows and columns that sum up the others, such as a mean, and so are no tasks."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd
from jaxtyping import Bool, Int

from informed_np.core.errors import some
from informed_np.tables.names import name_key
from informed_np.tables.parsing.cells import distinct, matches
from informed_np.tables.parsing.numbers import numbers_or_nan
from informed_np.tables.table import Table

_MEANS = ("mean", "average", "avg", "mittelwert", "moyenne", "promedio")
_SPREAD = r"[ _.-]+\(?(?:sd|sem|se|std|stdev|err|error|cv|rsd)\)?$"
_TOTALS = ("median", "total", "grand total", "subtotal")
# The statistic that each word names. The words are ids too: South Dakota, Sweden, a dog, an oil company.
_STATISTICS = {
    **dict.fromkeys((*_MEANS, "all"), "mean"),
    **dict.fromkeys(("sum", "total", "grand total", "subtotal"), "sum"),
    **dict.fromkeys(
        ("sd", "std", "stdev", "stddev", "st dev", "std dev", "standard deviation", "stabw", "écart-type"), "std"
    ),
    **dict.fromkeys(("se", "sem", "std err", "std error", "standard error"), "sem"),
    **dict.fromkeys(("cv", "rsd", "range"), None),
    **{"median": "median", "min": "min", "minimum": "min", "max": "max", "maximum": "max"},
    **{"n": "count", "count": "count", "var": "var", "variance": "var"},
}


def is_mean(label: str) -> bool:
    return _key(label) in _MEANS


def is_summary_word(label: str) -> bool:
    return _key(label) in _STATISTICS


def without_summaries(table: Table, task: Sequence[str], x: Sequence[str], y: str, kept: Collection[str]) -> Table:
    """Without the rows whose x is the name of a statistic, or whose task is one, unless that label is to be `kept`."""
    for name in (*task, *x):
        cells = table.column(name)
        if cells.dtype.kind != "O":
            continue
        codes, texts = distinct(cells)
        if name not in x and (spreads := _spreads(texts)).any():
            table = table.without(spreads[codes], f"spreads of other tasks: {some(texts[spreads], 10)}")
            codes, texts = distinct(table.column(name))
        words = texts[matches(texts, r"^[^\d(]{1,25}(\(.*\))?$")]
        words = words[[is_summary_word(word) and name_key(word) not in map(name_key, kept) for word in words]]
        if not 0 < len(words) < codes.max(initial=0) + 1:
            continue
        found = words if name in x else _summary_tasks(table, codes, words, x[0], y)
        table = table.without(np.isin(codes, found.index), f"summaries: {some(found, 10)}")
        if doubtful := [word for word in words.drop(found.index) if is_mean(word)]:
            text = f"{some(doubtful)} is read as a task, since it is not the mean of the others"
            table = table.noting(f"{text}. To leave it out, give --where '{name}!={doubtful[0]}'", serious=True)
    return table


def _spreads(texts: pd.Series) -> Bool[np.ndarray, " texts"]:
    """Labels such as `WT SD` beside `WT` or `WT mean`."""
    found = matches(texts, f"(?i).{_SPREAD}")
    labels = set(texts.str.replace(r"(?i)[ _.-]+\(?(mean|avg)\)?$", "", regex=True)) if found.any() else set()
    found[found] = [re.sub(_SPREAD, "", text, flags=re.IGNORECASE) in labels for text in texts[found]]
    return found | (texts == "±").to_numpy()


def _key(label: str) -> str:
    return name_key(label.partition("(")[0].replace(".", "").strip("%").rstrip(":"))


def _step(values: pd.Series) -> float:
    """The last decimal that a summary may have been rounded to. Whole numbers count as having one."""
    return next(
        (10.0**-digits for digits in range(1, 7) if np.allclose(values, values.round(digits), 0, 1e-9, True)), 0
    )


def _summary_tasks(table: Table, codes: Int[np.ndarray, " rows"], words: pd.Series, x: str, y: str) -> pd.Series:
    """Those of the words whose readings are the statistic that they name, or that stand where only summaries do.

    That is after each group, or for a mean or a total at the end, or beside such a mean.
    """
    values, where = pd.Series(numbers_or_nan(table.column(y))), distinct(table.column(x))[0]
    others = ~np.isin(codes, words.index)
    most_replicates = pd.DataFrame({"task": codes, "x": where})[others].value_counts().max()
    is_summary = pd.Series(False, words.index)
    for code, word in words.items():
        own, statistic = codes == code, _STATISTICS[_key(word)]
        is_last = code > codes[others].max() and _key(word) in (*_MEANS, *_TOTALS)
        is_summary[code] = is_last or np.bincount(where[own]).max() > most_replicates
        if statistic and own.sum() > 1:
            expected = values[others].groupby(where[others]).agg(statistic).reindex(where[own]).to_numpy()
            tolerance = 0.2 if statistic in ("std", "sem", "var") else 0.005  # A deviation may divide by n or n − 1.
            is_summary[code] |= np.allclose(
                values[own], expected, rtol=tolerance, atol=0.51 * _step(values[own]), equal_nan=True
            )
    runs = np.cumsum(np.diff(words.index, prepend=-2) > 1)
    return words[is_summary | np.isin(runs, runs[is_summary & words.map(is_mean)])]

"""Cells to labels and numbers. Each distinct cell is parsed once."""

import dataclasses
import re
import unicodedata
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float, Int

from informed_np.core import limits
from informed_np.core.errors import check_choice
from informed_np.tables.table import Table

_MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "<na>", "-", "–", "—", ".", "?"})
_PLAIN = r"(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"
_GROUPED = r"[1-9]\d{0,2}(?:[, '’]\d{3})+(?:\.\d*)?"
_NUMBER = re.compile(rf"[+-]?(?:{_PLAIN}|{_GROUPED})")
_NO_THOUSANDS_MARKS = str.maketrans("", "", ", '’")
_COMMA_TO_POINT = str.maketrans(",.", ".,")


@dataclasses.dataclass(frozen=True)
class Spelling:
    """How a user's files write missing values, decimals and dates. None means infer, or refuse if ambiguous."""

    missing: tuple[str, ...] = ()
    decimal: str | None = None
    date_order: str | None = None

    def __post_init__(self) -> None:
        if self.decimal is not None:
            check_choice("decimal mark", self.decimal, ("point", "comma"))
        if self.date_order is not None:
            check_choice("date order", self.date_order, ("dmy", "mdy", "ymd"))


def as_text(value: object) -> str:
    """A cell as a person would have typed it."""
    if isinstance(value, float | np.floating):
        if value.is_integer() and abs(float(value)) < 1e16:
            return str(int(value))
        return "" if np.isnan(value) else str(value)
    if isinstance(value, pd.Timedelta):
        minutes, seconds = divmod(value.total_seconds(), 60)
        return f"{int(minutes // 60)}:{int(minutes % 60):02}:{seconds:09.6f}"
    return " ".join(unicodedata.normalize("NFC", str(value)).split()).removesuffix(" 00:00:00")


def as_texts(given: object) -> tuple[str, ...]:
    """An argument that may be None, one value or several."""
    if given is None:
        return ()
    values: Any = given if pd.api.types.is_list_like(given) else [given]
    return tuple(value.strip() if isinstance(value, str) else as_text(value) for value in values)


def distinct(cells: pd.Series) -> tuple[Int[np.ndarray, " rows"], pd.Series]:
    """Each row's index into the column's distinct texts, and those texts. An absent cell is the empty text."""
    codes, values = pd.factorize(cells)
    indices, texts = pd.factorize(np.array([*map(as_text, values.tolist()), ""], dtype=object))
    return indices[codes], pd.Series(texts, dtype=object)


def is_missing(texts: pd.Series, spelling: Spelling) -> Bool[np.ndarray, " texts"]:
    marks = _MISSING | {mark.casefold() for mark in spelling.missing}
    return np.array([text.casefold() in marks for text in texts], bool)


def has_numbers(cells: pd.Series) -> bool:
    """Whether the column has a numeric dtype."""
    return cells.dtype.kind in "iuf"


def looks_numeric(texts: pd.Series) -> Bool[np.ndarray, " texts"]:
    infinite = np.array([text.casefold().lstrip("+-") in ("inf", "infinity") for text in texts], bool)
    return infinite | ~np.isnan(_with_either_mark(texts))


def parse_numbers(table: Table, cells: pd.Series, spelling: Spelling, advice: str = "") -> Float[np.ndarray, " rows"]:
    """NaN where a cell is missing. Text, an infinity or an ambiguous decimal mark is refused."""
    values = cells.to_numpy(float, na_value=np.nan) if has_numbers(cells) else _parse(table, cells, spelling, advice)
    if spelling.missing:
        infinite = [float(mark) for mark in spelling.missing if mark.casefold().lstrip("+-") == "inf"]
        values = np.where(np.isin(values, [*_with_either_mark(spelling.missing), *infinite]), np.nan, values)
    if (huge := np.abs(values) > limits.MAGNITUDE).any():
        table.refuse(cells, huge, "is infinite or too large. If it marks a gap, name it with --missing.")
    return values


def _parse(table: Table, cells: pd.Series, spelling: Spelling, advice: str) -> Float[np.ndarray, " rows"]:
    indices, texts = distinct(cells)
    texts = texts.mask(is_missing(texts, spelling), "")
    present = (texts != "").to_numpy()
    mark = _decimal_mark(table, texts[present], spelling.decimal)
    values = _numbers(texts, mark or "point")
    if mark is None:
        differs = (values != _numbers(texts, "comma")) & present
        problem = "could have a decimal mark or a thousands mark. Give --decimal=point or comma."
        table.refuse(cells, differs[indices], problem)
    if (bad := np.isnan(values) & present).any():
        text = texts[indices[np.argmax(bad[indices])]]
        if looks_numeric(pd.Series([text]))[0] and "inf" not in text.casefold():
            table.refuse(cells, bad[indices], f"does not fit the column's decimal {mark}. Use one mark throughout.")
        table.refuse(cells, bad[indices], f"is not a finite number. If it marks a gap, name it with --missing.{advice}")
    return values[indices]


def _decimal_mark(table: Table, texts: pd.Series, declared: str | None) -> str | None:
    """From the column's own cells, then what the user said, then the rest of the file. None if it stays ambiguous."""
    joined = "".join(texts)
    may_group = table.separator == ";" or (table.separator is not None and declared == "comma")
    if "," not in joined and not ("." in joined and may_group):
        return "point"
    mark = _majority_mark(texts) or declared
    if mark is None and np.array_equal(_numbers(texts, "point"), _numbers(texts, "comma"), equal_nan=True):
        return "point"
    return mark or _majority_mark([as_text(cell) for cell in table.cells.head(1000).to_numpy().ravel()])


def _majority_mark(texts: Collection[str]) -> str | None:
    """The decimal mark under which more of the cells are numbers, or None for a tie."""
    lead = np.isnan(_numbers(texts, "comma")).sum() - np.isnan(_numbers(texts, "point")).sum()
    return {1: "point", -1: "comma"}.get(np.sign(lead))


def _with_either_mark(texts: Collection[str]) -> Float[np.ndarray, " texts"]:
    point = _numbers(texts, "point")
    return np.where(np.isnan(point), _numbers(texts, "comma"), point)


def _numbers(texts: Iterable[str], mark: str) -> Float[np.ndarray, " texts"]:
    def number(text: str) -> float:
        text = (text if mark == "point" else text.translate(_COMMA_TO_POINT)).replace("−", "-")
        return float(text.translate(_NO_THOUSANDS_MARKS)) if _NUMBER.fullmatch(text) else np.nan

    return np.array([number(text) for text in texts], float)

"""Cells as text, and which of them are gaps. Each distinct cell is looked at once."""

import dataclasses
import datetime
import re
import unicodedata
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from jaxtyping import Bool, Int

from informed_np.core.errors import check_choice

_WORDS_FOR_GAPS = ("na", "n/a", "n.a.", "#n/a", "nan", "nat", "null", "none", "<na>")
GAPS = frozenset({"", *_WORDS_FOR_GAPS, "-", "–", "—", "--", "---", ".", "..", "...", "…", "?"})
_TIDY = (
    r"^([!-&(-~][!-~]*)?$"  # Printable ASCII with no space and no opening apostrophe, which `as_text` leaves as it is.
)


@dataclasses.dataclass(frozen=True)
class Spelling:
    """How a user's files write missing values, decimals and dates. None means infer, or refuse if ambiguous.

    A `remembered` decimal mark was given for another file, so what this file shows comes first.
    """

    missing: tuple[str, ...] = ()
    decimal: str | None = None
    date_order: str | None = None
    remembered: bool = False

    def __post_init__(self) -> None:
        if self.decimal is not None:
            check_choice("decimal mark", self.decimal, ("point", "comma"))
        if self.date_order is not None:
            check_choice("date order", self.date_order, ("dmy", "mdy", "ymd"))

    def for_x(self) -> Self:
        """A sentinel such as 0 or 99 marks a gap in y, but is an ordinary x. Only words and runs of nines stay."""
        marks = (
            mark for mark in self.missing if "999" in mark or not re.fullmatch(r"[-+−]?[\d.,]*\d([eE][-+]?\d+)?", mark)
        )
        return dataclasses.replace(self, missing=tuple(marks))

    def keeping_zero(self) -> Self:
        """0 may mark a gap in y, but is an ordinary input or amount."""
        marks = (mark for mark in self.missing if not re.fullmatch(r"[-+]?0*[.,]?0+", mark))
        return dataclasses.replace(self, missing=tuple(marks))


def as_text(value: object) -> str:
    """A cell as a person would have typed it."""
    if isinstance(value, float | np.floating):
        if value.is_integer() and abs(float(value)) < 1e16:
            return str(int(value))
        return "" if np.isnan(value) else str(value)
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(abs(value.total_seconds()), 60)
        clock = f"{int(minutes // 60)}:{int(minutes % 60):02}:{seconds:09.6f}".removesuffix(".000000")
        return f"-{clock}" if value.total_seconds() < 0 else clock
    text = " ".join(unicodedata.normalize("NFC", str(value)).split()).removesuffix(" 00:00:00")
    return text[1:] if text.startswith(("'-", "'+")) and text[2:3].isdigit() else text  # As `to_csv` wrote it.


def as_texts(given: object) -> tuple[str, ...]:
    """An argument that may be None, one value or several."""
    if given is None:
        return ()
    values: Any = given if pd.api.types.is_list_like(given) else [given]
    return tuple(value.strip() if isinstance(value, str) else as_text(value) for value in values)


def distinct(cells: pd.Series | np.ndarray) -> tuple[Int[np.ndarray, " rows"], pd.Series]:
    """Each row's index into the column's distinct texts, and those texts. An absent cell is the empty text."""
    codes, values = pd.factorize(cells)
    if values.dtype == np.float32:  # With the digits that it prints, which float64 would add to.
        values = np.asarray(values).astype(str).astype(float)
    texts = np.append(np.asarray(values.astype(object), object), "")
    if pd.api.types.infer_dtype(texts) == "string":
        untidy = np.flatnonzero(~matches(texts, _TIDY))
    else:
        untidy = np.arange(len(texts))
    if not len(untidy):
        empty = np.argmax(texts == "")
        return np.where(codes < 0, empty, codes), pd.Series(texts[: max(len(texts) - 1, empty + 1)], dtype=object)
    texts[untidy] = [as_text(value) for value in texts[untidy]]
    indices, texts = pd.factorize(texts)
    return indices[codes], pd.Series(texts, dtype=object)


def cell_texts(cells: pd.Series | np.ndarray) -> np.ndarray:
    codes, texts = distinct(cells)
    return texts.to_numpy(object)[codes]


def as_arrow(texts: Iterable[str]) -> pa.Array:
    return pa.array(texts, pa.large_string())


def matches(texts: Iterable[str], pattern: str) -> Bool[np.ndarray, " texts"]:
    """Which texts hold the pattern, which is in RE2's syntax. It is quick for millions."""
    return pc.match_substring_regex(as_arrow(texts), pattern).to_numpy(zero_copy_only=False)


def is_missing(texts: pd.Series, spelling: Spelling) -> Bool[np.ndarray, " texts"]:
    marks = as_arrow([*GAPS, *(mark.lower() for mark in spelling.missing)])
    return pc.is_in(pc.utf8_lower(as_arrow(texts)), marks).to_numpy(zero_copy_only=False)


def has_numbers(cells: pd.Series) -> bool:
    """Whether the column has a numeric dtype."""
    return cells.dtype.kind in "iuf"


def sample(cells: pd.Series, most: int = 5000) -> pd.Series:
    """Cells from all over a column, at a step that is unlikely to be a multiple of the readings in a task."""
    return cells if len(cells) <= most else cells.iloc[np.sort(np.arange(most) * 1_000_003 % len(cells))]

"""All the cells of a text file or a sheet, before it is known where its tables are."""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from jaxtyping import Bool, Int, Shaped

from informed_np.tables.parsing.cells import Spelling, as_arrow, cell_texts, distinct, is_missing, matches
from informed_np.tables.parsing.marks import ANY_WORD

EMPTY, GAP, VALUE, TEXT = range(4)
# A number, a time or a date, perhaps with a unit. Only how it begins matters here.
_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_VALUE = rf"^(?:(?:[<>]=?|[≤≥$€£¥])? ?[-+−]?[.,]?\d|{_MONTH}[ .-]+\d|PT?\d+[DHMS])"
_PLAIN_START = np.isin(np.arange(256), np.frombuffer(b"0123456789", np.uint8))


@dataclasses.dataclass(frozen=True)
class Grid:
    """It has no empty rows. `numbers` are the rows' numbers as a spreadsheet shows them.

    `codes` index the `distinct` cells, each of which is looked at once.
    `length` gives how many cells the row of a number was written with, empty ones included.
    """

    name: str
    cells: Shaped[np.ndarray, "rows columns"]
    codes: Int[np.ndarray, "rows columns"]
    distinct: Shaped[np.ndarray, " distinct"]
    kinds: Int[np.ndarray, "rows columns"]
    numbers: Int[np.ndarray, " rows"]
    separator: str | None = None
    sheet: str = ""
    length: Callable[[int], int] | None = None

    @classmethod
    def of(cls, name: str, cells: Shaped[np.ndarray, "rows columns"], **options: Any) -> Self:
        codes, found = pd.factorize(cells.ravel("F"))
        codes = codes.astype(np.int32).reshape(cells.shape, order="F")
        kinds = np.asfortranarray(_with_marks(codes, found))
        return cls(name, cells, codes, found, kinds, np.arange(1, len(cells) + 1), **options).only(
            kinds.max(axis=1) > EMPTY
        )

    def only(self, rows: Bool[np.ndarray, " rows"]) -> Self:
        if rows.all():
            return self
        kept = {name: getattr(self, name)[rows] for name in ("cells", "codes", "kinds", "numbers")}
        return dataclasses.replace(self, **kept)

    def frame(self, rows: slice, columns: Int[np.ndarray, " chosen"], names: Sequence[str]) -> pd.DataFrame:
        """A tall table's columns are categorical, which spares every later step from hashing millions of texts."""
        index, headers = self.numbers[rows], pd.Index(names, dtype=object)
        if len(index) < 100 * len(columns) or 2 * len(index) < len(self.cells):
            return pd.DataFrame(self.cells[rows][:, columns], index, headers, dtype=object, copy=False)
        dtype = pd.CategoricalDtype(pd.Index(self.distinct, dtype=object))
        cells = {c: pd.Categorical.from_codes(self.codes[rows, c], dtype=dtype, validate=False) for c in columns}
        return pd.DataFrame(cells, index, copy=False).set_axis(headers, axis=1)

    def texts(self, row: int) -> list[str]:
        return cell_texts(self.cells[row]).tolist()

    def count(self, kind: int) -> Int[np.ndarray, " rows"]:
        return (self.kinds == kind).sum(axis=1, dtype=np.int32)

    @functools.cached_property
    def filled(self) -> Int[np.ndarray, " rows"]:
        return self.cells.shape[1] - self.count(EMPTY)

    @functools.cached_property
    def values(self) -> Int[np.ndarray, " rows"]:
        return self.count(VALUE)

    @functools.cached_property
    def first(self) -> Int[np.ndarray, " rows"]:
        """The column of each row's first filled cell."""
        return _first_filled(self.kinds)

    @functools.cached_property
    def extent(self) -> Int[np.ndarray, " rows"]:
        """The column after each row's last filled cell."""
        return self.cells.shape[1] - _first_filled(self.kinds[:, ::-1])

    @functools.cached_property
    def leading(self) -> Shaped[np.ndarray, " rows"]:
        """Each row's first filled cell."""
        return self.distinct[self.leading_codes]

    @functools.cached_property
    def leading_codes(self) -> Int[np.ndarray, " rows"]:
        return self.codes[np.arange(len(self.codes)), self.first]

    @functools.cached_property
    def follows_gap(self) -> Bool[np.ndarray, " rows"]:
        """Which rows follow an empty row or a comment."""
        return np.r_[True, self.numbers[1:] > self.numbers[:-1] + 1]


def _first_filled(kinds: Int[np.ndarray, "rows columns"]) -> Int[np.ndarray, " rows"]:
    first, searched = np.zeros(len(kinds), np.int32), kinds[:, 0] == EMPTY
    first[searched] = np.argmax(kinds[searched] > EMPTY, axis=1)
    return first


def are_marks(cells: Shaped[np.ndarray, " cells"], kinds: Int[np.ndarray, " cells"]) -> Bool[np.ndarray, " cells"]:
    """Which cells are words such as `OVRFLW`, which stand in the place of a number."""
    found = kinds == TEXT
    codes, texts = distinct(cells[found])
    found[found] = matches(texts, ANY_WORD)[codes]
    return found


def _with_marks(codes: Int[np.ndarray, "rows columns"], cells: np.ndarray) -> Int[np.ndarray, "rows columns"]:
    """Each cell's kind. A mark is a value beside values, or in a row of marks. In a header, `BLQ` is a name."""
    of_cells = cell_kinds(cells)
    kinds, is_mark = of_cells[codes], are_marks(cells, of_cells)
    if is_mark.any():
        marks = is_mark[codes] & (np.arange(codes.shape[1]) > 0)
        count, words = marks.sum(axis=1), (kinds == TEXT).sum(axis=1)
        kinds[marks & ((kinds == VALUE).any(axis=1) | ((count > 1) & (count + 1 >= words)))[:, None]] = VALUE
    return kinds


def cell_kinds(cells: Sequence[object] | np.ndarray) -> Int[np.ndarray, " cells"]:
    """Each cell's kind: `EMPTY`, `GAP`, `VALUE` or `TEXT`."""
    cells = np.asarray(cells, object)
    kinds = np.full(len(cells), VALUE, np.int8)
    others = np.arange(len(cells))
    if len(cells) > 1000 and pd.api.types.infer_dtype(cells, skipna=False) == "string":
        # Most cells of a large table start with a digit, which settles it for all but a unit such as 1/s.
        _, offsets, content = as_arrow(cells).buffers()
        starts, content = np.frombuffer(offsets, np.int64)[: len(cells) + 1], np.frombuffer(content or b"\0", np.uint8)
        first, second = (content.take(starts[:-1] + offset, mode="clip") for offset in (0, 1))
        others = np.flatnonzero(~_PLAIN_START[first] | (second == ord("/")) | (np.diff(starts) == 0))
    codes, texts = distinct(cells[others])
    is_value = matches(texts, _VALUE) & ~matches(texts, r"^1/\D")
    found = np.select([texts == "", is_missing(texts, Spelling()), is_value], [EMPTY, GAP, VALUE], TEXT)
    kinds[others] = found[codes]
    return kinds

"""All the cells of a text file or a sheet, before it is known where its tables are."""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Self

import numpy as np
import pandas as pd
from jaxtyping import Bool, Int, Shaped

from informed_np.tables.parsing.cells import Spelling, as_arrow, distinct, is_missing, matches

EMPTY, GAP, VALUE, TEXT = range(4)
# A number, a time or a date, perhaps with a unit. Only how it begins matters here.
_VALUE = r"^\s*(?:[<>≤≥$€£¥]? ?[-+−]?[.,]?\d|(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[ .-]+\d|PT?\d+[DHMS])"
_PLAIN_START = np.isin(np.arange(256), np.frombuffer(b"0123456789", np.uint8))


@dataclasses.dataclass(frozen=True)
class Grid:
    """It has no empty rows. `numbers` are the rows' numbers as a spreadsheet shows them.

    `length` gives how many cells the row of a number was written with, empty ones included.
    """

    name: str
    cells: Shaped[np.ndarray, "rows columns"]
    kinds: Int[np.ndarray, "rows columns"]
    numbers: Int[np.ndarray, " rows"]
    separator: str | None = None
    sheet: str = ""
    length: Callable[[int], int] | None = None

    @classmethod
    def of(cls, name: str, cells: Shaped[np.ndarray, "rows columns"], **options: object) -> Self:
        kinds = cell_kinds(cells.ravel("F")).reshape(cells.shape, order="F")
        return cls(name, cells, kinds, np.arange(1, len(cells) + 1), **options).only(kinds.any(axis=1))  # type: ignore[arg-type]

    def only(self, rows: Bool[np.ndarray, " rows"]) -> Self:
        if rows.all():
            return self
        return dataclasses.replace(self, cells=self.cells[rows], kinds=self.kinds[rows], numbers=self.numbers[rows])

    def texts(self, row: int) -> list[str]:
        codes, texts = distinct(self.cells[row])
        return texts.to_numpy()[codes].tolist()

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
        return np.argmax(self.kinds > EMPTY, axis=1)

    @functools.cached_property
    def extent(self) -> Int[np.ndarray, " rows"]:
        """The column after each row's last filled cell."""
        return self.cells.shape[1] - np.argmax(self.kinds[:, ::-1] > EMPTY, axis=1)

    @functools.cached_property
    def leading(self) -> Shaped[np.ndarray, " rows"]:
        """Each row's first filled cell."""
        return self.cells[np.arange(len(self.cells)), self.first]

    @functools.cached_property
    def apart(self) -> Bool[np.ndarray, " rows"]:
        """Which rows follow an empty row or a comment."""
        return np.diff(self.numbers, prepend=-1) > 1


def cell_kinds(cells: Sequence[object] | np.ndarray) -> Int[np.ndarray, " cells"]:
    """Each cell's kind: `EMPTY`, `GAP`, `VALUE` or `TEXT`."""
    cells = np.asarray(cells, object)
    kinds = np.full(len(cells), VALUE, np.int8)
    others = np.arange(len(cells))
    if len(cells) > 1000 and pd.api.types.infer_dtype(cells, skipna=False) == "string":
        # Most cells of a large table start with a digit, which settles it.
        _, offsets, content = as_arrow(cells).buffers()
        starts, content = np.frombuffer(offsets, np.int64)[: len(cells) + 1], np.frombuffer(content or b"\0", np.uint8)
        others = np.flatnonzero(~_PLAIN_START[content.take(starts[:-1], mode="clip")] | (np.diff(starts) == 0))
    codes, texts = distinct(cells[others])
    found = np.select([texts == "", is_missing(texts, Spelling()), matches(texts, _VALUE)], [EMPTY, GAP, VALUE], TEXT)
    kinds[others] = found[codes]
    return kinds

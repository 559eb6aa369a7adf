"""Rows that start with # or //. They are comments, unless the mark belongs to a header or to a label such as `#12`."""

import dataclasses
from collections.abc import Collection, Iterator

import numpy as np
from jaxtyping import Bool, Int

from informed_np.tables.files.grid import TEXT, VALUE, Grid
from informed_np.tables.files.headers import (
    has_header,
)
from informed_np.tables.names import count_named, name_key
from informed_np.tables.parsing.cells import distinct, matches

_MOST_HEADER_LINES = 3


def without_comments(grid: Grid, wanted: Collection[str]) -> tuple[Grid, Int[np.ndarray, " comments"]]:
    """The other rows, and the numbers of the comments' rows."""
    marked, is_tag = _marked(grid, wanted)
    if not marked.any():
        return grid, grid.numbers[marked]
    is_full = (grid.filled >= np.median(grid.filled[len(marked) // 2 :])) & (grid.filled > 1)
    is_data = is_full & ((grid.values > 0) | is_tag)
    has_numeric_labels = (grid.kinds[np.arange(len(marked)), grid.first] == VALUE)[is_full & ~marked].any()
    if (marked & is_data).sum() > max(2, 0.8 * is_data.sum()):
        marked &= ~is_data
    elif not has_numeric_labels:  # Or `#3` is the row of task 3, commented out.
        marked &= ~(is_full & is_tag)
    cells = grid.cells.copy()
    for row, line in _header_lines(grid, int(np.argmin(marked)), wanted):
        cells[row], marked[row] = line, False
    kept = Grid.of(grid.name, cells[~marked], separator=grid.separator, sheet=grid.sheet, length=grid.length)
    return dataclasses.replace(kept, numbers=grid.numbers[~marked]), grid.numbers[marked]


def _marked(grid: Grid, wanted: Collection[str]) -> tuple[Bool[np.ndarray, " rows"], Bool[np.ndarray, " rows"]]:
    """Which rows start with a comment's mark, as `#N/A` and a wanted name don't, and which with a tag like `#12`."""
    heads = np.flatnonzero(np.bincount(grid.leading_codes))
    codes, texts = distinct(grid.distinct[heads])
    found = matches(texts, r"^(#|//)") & ~matches(texts, r"^#([A-Z/0]{3,}[!?]|N/A)$")
    found[found] = [name_key(text) not in map(name_key, wanted) for text in texts[found]]
    is_marked, is_tag = np.zeros((2, len(grid.distinct)), bool)
    is_marked[heads], is_tag[heads] = found[codes], matches(texts, r"^# ?\d")[codes]
    marked = is_marked[grid.leading_codes]
    if grid.separator != " " and marked.any():  # A column of counts may be headed # alone.
        marked &= ~((grid.leading == "#") & (grid.count(TEXT) > 2))
    return marked, is_tag[grid.leading_codes]


def _header_lines(grid: Grid, below: int, wanted: Collection[str]) -> Iterator[tuple[int, list[str]]]:
    """Those of the last comments above the row `below` that are its header, without their mark."""
    lacks_header = grid.values[below] > 0 and not has_header(grid, below, len(grid.cells), wanted)
    for row in range(max(below - _MOST_HEADER_LINES, 0), below):
        first, *others = grid.texts(row)
        line = [*others, ""] if first == "#" and grid.separator == " " else [first.lstrip("# ") or "#", *others]
        width = max((column + 1 for column, cell in enumerate(line) if cell), default=0)
        has_more_names = count_named(line, wanted) > count_named(grid.texts(below), wanted)
        if width == grid.extent[below] and ((lacks_header and width > 1) or has_more_names):
            yield row, line

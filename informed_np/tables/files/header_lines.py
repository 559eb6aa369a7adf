"""A block as a table: which lines of its header are names and which units, and whether its rows fit under them."""

import collections
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from jaxtyping import Int

from informed_np.tables.files.grid import EMPTY, TEXT, VALUE, Grid
from informed_np.tables.files.headers import are_units, heads_row_names
from informed_np.tables.names import count_named, spanned, x_rank
from informed_np.tables.notes import Note
from informed_np.tables.parsing.cells import as_text
from informed_np.tables.table import Table

_TOO_WIDE = "row {} has more cells than the header. A cell that holds the separator needs quotation marks."


class _Header(NamedTuple):
    """`lines` are those that name or group the columns, and `unread` the indices of any that are titles or remarks."""

    names: list[str]
    lines: list[list[str]]
    units: list[str]
    unread: list[int]


def under_header(
    grid: Grid, rows: range, body: slice, columns: Int[np.ndarray, " columns"], wanted: Collection[str]
) -> tuple[Table, str | None]:
    """The table whose header is in `rows`, and why it can't be read if its body doesn't fit that."""
    if not rows:
        columns = np.arange(0 if grid.separator else columns[0], columns[-1] + 1)
        table = Table(grid.name, grid.frame(body, columns, [str(n + 1) for n in range(len(columns))]), grid.separator)
        return _noting_short_rows(table, grid, body), None
    written = [
        [cell.strip() if isinstance(cell, str) else as_text(cell) for cell in grid.cells[row, columns]] for row in rows
    ]
    lines, fault = _fitted(grid, rows, body, columns, written)
    kinds = grid.kinds[body][:100, columns]
    header = _read_lines(lines, 2 * (kinds == VALUE).sum(axis=0) > (kinds != EMPTY).sum(axis=0), wanted)
    unread = grid.numbers[rows.start + np.array(header.unread, int)]
    table = Table(
        grid.name,
        grid.frame(body, columns, header.names),
        grid.separator,
        lines=tuple(map(tuple, header.lines)),
        units={name: unit for name, unit in zip(header.names, header.units, strict=False) if unit},
        unit_line=tuple(header.units),
        notes=(Note(grid.name, "in or above the header", rows=unread),) if len(unread) else (),
    )
    if lines != written:
        table = table.noting("the header is one cell short, so the first column holds the rows' names", serious=True)
    return _noting_short_rows(table, grid, body), fault


def _noting_short_rows(table: Table, grid: Grid, body: slice) -> Table:
    """Spaces don't show which of a row's cells is missing."""
    filled = grid.filled[body]
    if grid.separator != " " or not len(filled):
        return table
    short = grid.numbers[body][(filled > 1) & (filled < np.median(filled))]
    text = "is short of cells. With spaces between them, the last count as missing"
    return table.noting(f"row {short[0]} {text}", serious=True) if len(short) else table


def _fitted(
    grid: Grid, header: range, body: slice, columns: np.ndarray, lines: list[list[str]]
) -> tuple[list[list[str]], str | None]:
    """A row that is longer than the header has most likely been split at a separator within a cell."""
    extents, named = grid.extent[body], grid.extent[header.start : header.stop].max()
    if grid.length is None or not (extents > named).any():
        return lines, None
    too_long = extents > max(grid.length(grid.numbers[row]) for row in header)
    if not too_long.any():
        return lines, None
    if (
        (grid.separator != "," or heads_row_names(grid, header[-1]))
        and (extents == named + 1).all()
        and len(extents) > 1
    ):
        labels = grid.cells[body, columns[0]]
        if (grid.kinds[body, columns[-1]] == TEXT).all():  # A remark after each row.
            return lines, None
        if len(set(labels)) == len(labels):  # As R writes a table: no header stands over its rows' names.
            return [["", *line[:-1]] for line in lines], None
    return lines, f"In {grid.name}, {_TOO_WIDE.format(grid.numbers[body][too_long][0])}"


def _read_lines(lines: list[list[str]], holds_values: np.ndarray, wanted: Collection[str]) -> _Header:
    named = [count_named(line, wanted) for line in lines]
    # Below a row of units, loggers say how each value was taken.
    end = next(
        (i for i in range(1, len(lines)) if named[i] < max(*named, 1) and _is_units(lines, i, holds_values)), len(lines)
    )
    units = [unit.strip("[]()").strip("-") for unit in lines[end]] if end < len(lines) else []
    # One wanted name may stand in a line that only groups the others.
    main = max(range(end), key=lambda i: (named[i] if named[i] > 1 else 0, len(set(lines[i]) - {""}), named[i], i))
    names = list(lines[main])
    # Above names that need no more, a line that starts in the corner is a title.
    is_complete = all(names) and len(set(names)) == len(names)
    titles = [i for i in range(main) if is_complete and lines[i][0]]
    kept = [line for i, line in enumerate(lines[:end]) if i not in titles]
    if len(kept) > 1 and kept[-1][0] and not any(kept[-1][1:]):  # As pandas writes the name of the index.
        names[0] = kept.pop()[0]
    elif holds_values[0] and x_rank(names[0]) is None:  # One line's corner names its cells, and another's names x.
        names[0] = next((line[0] for line in kept if x_rank(line[0]) is not None), names[0])
    return _Header(_completed(names, kept), kept, units, [*titles, *range(end + 1, len(lines))])


def _is_units(lines: list[list[str]], index: int, holds_values: np.ndarray) -> bool:
    """A line that is fuller than the one above it has the names, and that one groups them."""
    is_fuller = sum(map(bool, lines[index])) > sum(map(bool, lines[index - 1])) and len(set(lines[index])) > 2
    return not is_fuller and are_units(lines[index], holds_values)


def _completed(names: list[str], lines: list[list[str]]) -> list[str]:
    """A column without a name takes another line's, and one that shares its name takes those of all lines."""
    counts, merged = collections.Counter(names), [spanned(line) for line in lines]

    def completed(column: int, name: str) -> str:
        if not name:
            return next((line[column] for line in lines if line[column]), "")
        return name if counts[name] == 1 else " ".join(dict.fromkeys(line[column] for line in merged if line[column]))

    return [completed(column, name) for column, name in enumerate(names)]

"""A block's header: whether it has one, how many lines it takes, and which of them hold names and units."""

import collections
import re
from collections.abc import Collection, Sequence

import numpy as np
from jaxtyping import Int

from informed_np.tables.files.grid import EMPTY, TEXT, VALUE, Grid
from informed_np.tables.names import count_named, is_common_unit, spanned, stem
from informed_np.tables.notes import Note
from informed_np.tables.parsing.cells import GAPS, as_text
from informed_np.tables.parsing.numbers import with_either_mark
from informed_np.tables.table import Table

_UNIT = re.compile(
    r"[\[(].*[\])]|.*[/%°µ#].*|deg.*|volts?|amps?|a\.?u\.?|r[fl]u|od|[AFS]|v vs\..*|ts|rn", re.IGNORECASE
)
_TOO_WIDE = "row {} has more cells than the header. A cell that holds the separator needs quotation marks."


def values_in_order(grid: Grid, row: int) -> bool:
    """Whether a row has three or more values that only rise or only fall, or are not plain numbers, as x's may be."""
    if grid.values[row] < 3 or grid.kinds[row, grid.first[row]] == VALUE == grid.kinds[row, 0]:
        return False
    columns = np.flatnonzero(grid.kinds[row] == VALUE)[:50]
    # A second table to the right starts its own order.
    beyond = np.cumsum(grid.kinds[row] == TEXT)[columns]
    cells = grid.cells[row, columns[beyond == beyond[0]]]
    numbers = with_either_mark([as_text(cell) for cell in cells])
    if np.isnan(numbers).sum() >= 3:
        return len(set(cells)) >= 3
    steps = np.diff(numbers[~np.isnan(numbers)])
    return bool(np.count_nonzero(steps) >= 2 and ((steps >= 0).all() or (steps <= 0).all()))


def has_header(grid: Grid, start: int, stop: int, wanted: Collection[str]) -> bool:
    """It has none if its first row is like those below."""
    kinds, below = grid.kinds[start], grid.kinds[start + 1 : min(stop, start + 50)]
    if not len(below) or not grid.values[start] or count_named(grid.texts(start), wanted):
        return bool(len(below) or grid.values[start] < grid.filled[start] or grid.filled[start] == 1)
    if len(kinds) > 2 and grid.texts(start) == [str(number) for number in range(len(kinds))]:  # As pandas numbers them.
        return True
    if heads_row_names(grid, start):
        return True
    holds_values = (below == VALUE).sum(axis=0) > (below == TEXT).sum(axis=0)
    has_empty_corner = grid.first[start] > np.median(grid.first[start + 1 :][: len(below)]) and grid.values[start] > 1
    if (holds_values & (kinds == TEXT)).any() or has_empty_corner:
        return True
    corner = as_text(grid.leading[start])
    is_label = any(stem(as_text(label)) == stem(corner) for label in grid.leading[start + 1 : start + 1 + len(below)])
    values = grid.cells[start, kinds == VALUE]
    is_x = values_in_order(grid, start) or (len(set(values)) == len(values) and not holds_values[grid.first[start]])
    return kinds[grid.first[start]] != VALUE and not is_label and is_x


def heads_row_names(grid: Grid, row: int) -> bool:
    """As R writes a matrix: values alone, with no cell over the labels of the rows below."""
    is_short = grid.values[row] == grid.filled[row] == grid.extent[row + 1] - 1 > 2
    return bool(is_short and grid.kinds[row + 1, 0] == TEXT and grid.separator)


def header_end(grid: Grid, top: int, start: int, stop: int) -> int:
    """The first row of the body."""
    row = start + 1
    while row + 1 < stop and row - start < 4 and _is_header_line(grid, top, row, stop):
        row += 1
    return row


def _is_header_line(grid: Grid, top: int, row: int, stop: int) -> bool:
    """Whether a row under a header's line is one too: of units, or of what that line left open."""
    below = row + 1 + int(np.argmax(grid.values[row + 1 : min(stop, row + 4)] > 0))
    kinds, columns, corner = grid.kinds[row], grid.kinds[below] == VALUE, grid.first[below]
    has_no_label = kinds[corner] == EMPTY or (kinds[corner] == TEXT and columns[corner])
    if not grid.values[row] and columns.any():
        line = grid.texts(row)
        is_grouped = row - top > 1 and len(set(grid.codes[top, columns])) < columns.sum() < grid.filled[row - 1] + 2
        if grid.filled[row] == 1 and is_grouped and grid.extent[top] > 1:  # As pandas writes the name of the index.
            return True
        is_labelled_so = bool(re.fullmatch(r"(?i)\W*(units?)?\W*", line[corner]))
        is_plain = not any(len(cell) == 1 and cell.isupper() for cell in np.array(line)[columns])
        if kinds[corner] == EMPTY or (are_units(line, columns) and (is_labelled_so or is_plain or has_no_label)):
            return True
    above = grid.cells[row - 1, columns]
    is_open = (grid.kinds[row - 1, columns] == EMPTY).sum() > 1 or 2 * len(set(above)) <= len(above) + 1
    is_under_a_label = not grid.values[row - 1] and grid.filled[row - 1] < 3 and values_in_order(grid, row)
    return bool(is_open and len(above) > 2 and (has_no_label or is_under_a_label))


def under_header(
    grid: Grid, header: range, body: slice, columns: Int[np.ndarray, " columns"], wanted: Collection[str]
) -> tuple[Table, str | None]:
    """The table, and why it can't be read if its rows don't fit its header."""
    kinds = grid.kinds[body][:100]
    if not header:
        columns = np.arange(0 if grid.separator else columns[0], columns[-1] + 1)
    kinds = kinds[:, columns]
    lines = [
        [cell.strip() if isinstance(cell, str) else as_text(cell) for cell in grid.cells[row, columns]]
        for row in header
    ]
    fitted, fault = _fitted(grid, header, body, columns, lines) if header else (lines, None)
    is_shifted, lines = fitted != lines, fitted
    holds_values = 2 * (kinds == VALUE).sum(axis=0) > (kinds != EMPTY).sum(axis=0)
    numbered = [str(number + 1) for number in range(len(columns))]
    names, kept, units = _names(lines, holds_values, wanted) if header else (numbered, {}, ())
    frame = grid.frame(body, columns, names)
    by_name = {name: unit for name, unit in zip(names, units, strict=False) if unit}
    unread = np.array([grid.numbers[row] for index, row in enumerate(header) if index not in kept], int)
    notes = (Note(grid.name, "in or above the header", rows=unread),) if len(unread) else ()
    table = Table(
        grid.name, frame, grid.separator, tuple(line for line in kept.values() if line), by_name, units, notes=notes
    )
    if is_shifted:
        table = table.noting("the header is one cell short, so the first column holds the rows' names", serious=True)
    if grid.separator == " " and len(kinds):
        is_short = (grid.filled[body] > 1) & (grid.filled[body] < np.median(grid.filled[body]))
        if is_short.any():
            row = grid.numbers[body][is_short][0]
            table = table.noting(
                f"row {row} is short of cells. With spaces between them, the last count as missing", True
            )
    return table, fault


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


def _names(
    lines: list[list[str]], holds_values: np.ndarray, wanted: Collection[str]
) -> tuple[list[str], dict[int, tuple[str, ...]], tuple[str, ...]]:
    """A name for each column, the lines that are read by their index, and the units. A line of units is left empty."""
    named = [count_named(line, wanted) for line in lines]
    # A line that is fuller than the one above it has the names, and that one groups them.
    filled = [sum(map(bool, line)) for line in lines]
    is_units = (
        i > 0
        and named[i] < max(*named, 1)
        and (filled[i] <= filled[i - 1] or len(set(line)) < 3)
        and are_units(line, holds_values)
        for i, line in enumerate(lines)
    )
    # Below a row of units, loggers say how each value was taken.
    end = next((index for index, found in enumerate(is_units) if found), len(lines))
    main = max(range(end), key=lambda i: (named[i] * (named[i] > 1), len(set(lines[i]) - {""}), named[i], i))
    names = list(lines[main])
    # Above names that need no more, a line that starts in the corner is a title.
    is_complete = all(names) and len(set(names)) == len(names)
    kept = {i: lines[i] for i in range(end) if i >= main or not is_complete or not lines[i][0]}
    if len(kept) > 1 and lines[end - 1][0] and not any(lines[end - 1][1:]):
        names[0] = lines[end - 1][0]
        kept[end - 1] = []
    counts, spread = collections.Counter(names), [spanned(line) for line in kept.values() if line]
    for column, name in enumerate(names):
        if not name:
            names[column] = next((line[column] for line in kept.values() if line and line[column]), "")
        elif counts[name] > 1:
            names[column] = " ".join(dict.fromkeys(filter(None, (line[column] for line in spread))))
    units = tuple(unit.strip("[]()").strip("-") for unit in lines[end]) if end < len(lines) else ()
    read = {index: tuple(line) for index, line in kept.items()} | {end: ()}
    return names, read, units


def are_units(line: Sequence[str], holds_values: np.ndarray) -> bool:
    cells = [
        cell for cell, has_values in zip(line, holds_values, strict=False) if has_values and cell.lower() not in GAPS
    ]
    units = [len(cell) < 16 and (is_common_unit(cell) or bool(_UNIT.fullmatch(cell))) for cell in cells]
    return bool(cells) and 2 * sum(units) >= len(cells) and not (len(set(cells)) > 2 and {*map(stem, cells)} == {"#"})

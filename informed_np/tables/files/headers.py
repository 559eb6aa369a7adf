"""A block's header: whether it has one, and how many lines it takes."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from informed_np.tables.files.grid import EMPTY, TEXT, VALUE, Grid
from informed_np.tables.names import count_named, is_common_unit, stem, x_rank
from informed_np.tables.parsing.cells import GAPS, as_text
from informed_np.tables.parsing.numbers import with_either_mark

_UNIT = re.compile(
    r"[\[(].*[\])]|.*[/%°µ#].*|deg.*|volts?|amps?|a\.?u\.?|r[fl]u|od|[AFS]|v vs\..*|ts|rn", re.IGNORECASE
)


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
        if has_no_label and x_rank(line[corner]) is not None:
            return True
        is_labelled_so = bool(re.fullmatch(r"(?i)\W*(units?)?\W*", line[corner]))
        is_plain = not any(len(cell) == 1 and cell.isupper() for cell in np.array(line)[columns])
        if kinds[corner] == EMPTY or (are_units(line, columns) and (is_labelled_so or is_plain or has_no_label)):
            return True
    above = grid.cells[row - 1, columns]
    is_open = (grid.kinds[row - 1, columns] == EMPTY).sum() > 1 or 2 * len(set(above)) <= len(above) + 1
    is_under_a_label = not grid.values[row - 1] and grid.filled[row - 1] < 3 and values_in_order(grid, row)
    return bool(is_open and len(above) > 2 and (has_no_label or is_under_a_label))


def are_units(line: Sequence[str], holds_values: np.ndarray) -> bool:
    cells = [
        cell for cell, has_values in zip(line, holds_values, strict=False) if has_values and cell.lower() not in GAPS
    ]
    units = [len(cell) < 16 and (is_common_unit(cell) or bool(_UNIT.fullmatch(cell))) for cell in cells]
    return bool(cells) and 2 * sum(units) >= len(cells) and not (len(set(cells)) > 2 and {*map(stem, cells)} == {"#"})

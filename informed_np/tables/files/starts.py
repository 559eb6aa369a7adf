"""The rows at which a grid's blocks begin.

Splitting a preamble into many small blocks does no harm, since none of them is picked. Splitting a table would lose
rows, so a block with a proper header ends only on strong evidence.
"""

import dataclasses
from collections.abc import Collection

import numpy as np
from jaxtyping import Bool

from informed_np.tables.files.grid import EMPTY, TEXT, VALUE, Grid
from informed_np.tables.files.headers import (
    are_units,
    heads_row_names,
    values_in_order,
)
from informed_np.tables.names import count_named, is_row_letter, x_rank
from informed_np.tables.parsing.cells import as_text

_NAMED_ROWS = 200


def block_starts(grid: Grid, wanted: Collection[str]) -> dict[int, bool]:
    """Each block's first row, not counting upper lines of its header, and whether that is surely a row of names."""
    is_named = _names_wanted(grid, wanted)
    is_header = _names_over_values(grid) | is_named
    return {start: bool(is_header[start]) for start in _scan(grid, is_header, is_named)}


def _names_over_values(grid: Grid) -> Bool[np.ndarray, " rows"]:
    """Rows with different words over most of the next row's values, and hardly a value over one.

    `well,hour,od` is one over `A1,0,0.09`. `A1,OVRFLW,OVRFLW` is none, since marks repeat.
    """
    rows = np.flatnonzero(grid.count(TEXT)[:-1] > 1)
    skipped = (grid.values[rows + 1] == 0) & (rows + 2 < len(grid.cells))
    skipped[skipped] = [_is_second_line(grid, row + 1) for row in rows[skipped]]
    kinds, below = grid.kinds[rows], grid.kinds[rows + 1 + skipped] == VALUE
    words = (kinds == TEXT) & below
    count, unnamed, values = words.sum(axis=1), (kinds == EMPTY).sum(axis=1), ((kinds == VALUE) & below).sum(axis=1)
    likely = (count >= 2) & (2 * count + unnamed > below.sum(axis=1)) & (4 * values <= count)
    found = np.zeros(len(grid.cells), bool)
    for row, columns in zip(rows[likely], words[likely], strict=True):
        is_plate_row = is_row_letter(as_text(grid.leading[row])) and row > 0 and not grid.follows_gap[row]
        found[row] = len(set(grid.codes[row, columns])) > 1 and not is_plate_row
    # A row of units is words over values too, but the header is the row above it.
    for row in np.flatnonzero(found & ~grid.follows_gap & (np.diff(grid.filled, prepend=0) <= 0)).tolist():
        if not grid.values[row] and are_units(grid.texts(row), grid.kinds[row + 1] == VALUE):
            found[row - 1], found[row] = True, False
    return found


def _is_second_line(grid: Grid, row: int) -> bool:
    """Whether a row without values may stand between a header and its body, as units or a remark do."""
    if grid.values[row + 1] < 2 or grid.filled[row] > grid.filled[row - 1]:
        return False
    is_remark = grid.filled[row] == 1 and grid.filled[row - 1] >= grid.filled[row + 1]
    has_empty_corner = grid.first[row] > grid.first[row - 1]
    return bool(is_remark or has_empty_corner or are_units(grid.texts(row), grid.kinds[row + 1] == VALUE))


def _names_wanted(grid: Grid, wanted: Collection[str]) -> Bool[np.ndarray, " rows"]:
    """The first of the top rows that has most of the wanted names."""
    found = np.zeros(len(grid.cells), bool)
    top = [cells[kinds == TEXT] for cells, kinds in zip(grid.cells[:_NAMED_ROWS], grid.kinds, strict=False)]
    named = [(count_named(map(str, words), wanted), grid.filled[row] > 1) for row, words in enumerate(top)]
    best = max(range(len(named)), key=lambda row: named[row])
    # A row of times may stand under the cycles' numbers, which then head the block.
    is_second = best and x_rank(as_text(grid.leading[best])) == 0 and not grid.follows_gap[best]
    found[best - 1 if is_second and values_in_order(grid, best - 1) else best] = named[best][0] > 0
    return found


@dataclasses.dataclass
class _Open:
    """The block that is being scanned. It is `proper` if it began at what is surely a header."""

    start: int
    is_proper: bool
    is_named: bool
    widest: int = 0
    has_row_of_values: bool = False


def _scan(grid: Grid, is_header: Bool[np.ndarray, " rows"], is_named: Bool[np.ndarray, " rows"]) -> list[int]:
    """Only a row that differs from the one before can begin a block, so a long table's rows are never looped over."""
    is_row = grid.filled > 1
    set_off = grid.follows_gap | np.r_[False, (~is_row & (grid.follows_gap | (grid.values == 0)))[:-1]]
    wider = np.r_[False, grid.extent[1:] > grid.extent[:-1]]
    repeats = np.isin(grid.leading_codes, grid.leading_codes[np.r_[0, np.flatnonzero(is_header)]], kind="table")
    only_values = (grid.values == grid.filled) & is_row
    block = _Open(0, is_header[0] or values_in_order(grid, 0), is_named[0])
    starts, seen = [0], 0
    may_open = is_header | (is_row & (set_off | wider)) | (repeats & (is_row | (grid.cells.shape[1] == 1)))
    for row in (np.flatnonzero(may_open[1:]) + 1).tolist():
        block.widest = max(block.widest, grid.extent[seen:row].max())
        block.has_row_of_values |= bool(only_values[seen:row].any())
        seen = row
        is_repeat = repeats[row] and _repeats_header(grid, block, row)
        if is_header[row]:
            opens = is_named[row] or is_repeat or not _is_row_of_words(grid, block, row, set_off[row])
        else:
            opens = is_repeat or _opens_without_names(grid, block, row, set_off[row], only_values[row])
        if opens:
            starts.append(int(row))
            has_names = is_named[row] or (is_repeat and block.is_named)
            block = _Open(row, is_header[row] or values_in_order(grid, row), has_names)
    return starts


def _is_row_of_words(grid: Grid, block: _Open, row: int, set_off: bool) -> bool:
    """Whether what looks like a header is a row of the open table that has words where others have numbers."""
    is_spaced = grid.follows_gap[row - 1] and row - 1 > block.start and grid.filled[row - 1] > 1
    has_body = block.is_proper and row > block.start + 1 and grid.values[row - 1] > 0
    fits = grid.extent[row] == grid.extent[block.start] or grid.extent[row] == grid.extent[row - 1]
    return bool((block.is_named or has_body) and fits and (is_spaced or not set_off))


def _opens_without_names(grid: Grid, block: _Open, row: int, set_off: bool, only_values: bool) -> bool:
    """At a header of values, or at a table without a header that follows a preamble."""
    jumps = grid.extent[row] > 1.5 * block.widest
    if row > block.start + 1 and (set_off or jumps) and _is_new_header(grid, block.start, row, block.widest):
        return True
    if set_off and jumps and len(set(grid.codes[row, grid.kinds[row] == TEXT])) > max(block.widest, 4):
        return True  # Many names, though marks such as OVRFLW stand below them.
    if row == block.start + 1 and heads_row_names(grid, block.start):
        return False
    ends_settings = set_off and only_values and not block.has_row_of_values
    if ends_settings and row > block.start + 2 and grid.extent[row] > grid.extent[block.start]:
        return True
    is_wider = grid.extent[row] > block.widest and (set_off or jumps or row == block.start + 1)
    return not block.is_proper and bool(is_wider or ends_settings)


def _repeats_header(grid: Grid, block: _Open, row: int) -> bool:
    """As joined files do. A long table without a header repeats its first id too."""
    start, leading = block.start, grid.leading_codes
    if leading[row] != leading[start] or leading[start + 1] == leading[start]:
        return False
    return (grid.codes[row] == grid.codes[start]).all() or (block.is_proper and values_in_order(grid, row))


def _is_new_header(grid: Grid, start: int, row: int, widest: int) -> bool:
    """A row of values that rise, as a growing curve's do too, heads a block only if more speaks for it."""
    if row + 1 == len(grid.cells) or grid.values[row] < 3:
        return False
    has_empty_corner = grid.first[row] > grid.first[row + 1] and grid.first[row] != grid.first[row - 1]
    # Under a label that is new, the block's labels start again.
    leading = grid.leading_codes
    labels_restart = leading[row + 1] == leading[start + 1] and leading[row] != leading[row - 1]
    is_new_label = labels_restart and leading[row] not in leading[start + 1 : min(row, start + 2000)]
    return bool(has_empty_corner or is_new_label or grid.extent[row] > widest + 1) and values_in_order(grid, row)

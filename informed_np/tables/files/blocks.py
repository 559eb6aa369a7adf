"""Where a grid's tables begin and end, among titles, settings, comments and footers.

A block begins at a header. Splitting a preamble into many small blocks does no harm, since none of them is picked.
Splitting a table would lose rows, so a block with a proper header ends only on strong evidence.
"""

import dataclasses
import re
from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd
from jaxtyping import Bool, Int

from informed_np.tables.files.grid import EMPTY, TEXT, VALUE, Grid
from informed_np.tables.files.headers import (
    are_units,
    has_header,
    header_end,
    heads_row_names,
    under_header,
    values_in_order,
)
from informed_np.tables.names import count_named, is_row_letter, name_key, stem, x_rank
from informed_np.tables.parsing.cells import as_text, distinct, matches
from informed_np.tables.parsing.dates import looks_like_date
from informed_np.tables.table import Table

_MOST_LINES = 3  # Of a header, above its last.
_NAMED_ROWS = 200


@dataclasses.dataclass(frozen=True, eq=False)
class Block:
    """`rows` has the numbers of its header's and body's rows. `fault` is why it can't be read, should it be picked."""

    table: Table
    sheet: str
    rows: Int[np.ndarray, " rows"]
    values: int
    fault: str | None


def find_blocks(grid: Grid, wanted: Collection[str]) -> tuple[list[Block], Int[np.ndarray, " comments"]]:
    """The blocks, and the numbers of the rows that are comments."""
    grid, comments = _without_comments(grid, wanted)
    if not len(grid.cells):
        return [], comments
    is_named = _names_wanted(grid, wanted)
    is_header = _names_over_values(grid) | is_named
    starts = _starts(grid, is_header, is_named)
    tops = [_top(grid, start, floor) for start, floor in zip(starts, [-1, *starts], strict=False)]
    blocks: list[Block] = []
    for top, start, stop in zip(tops, starts, [*tops[1:], len(grid.cells)], strict=True):
        if start < stop:
            blocks += _blocks(grid, top, start, stop, is_header[start], wanted)
    return blocks, comments


def _without_comments(grid: Grid, wanted: Collection[str]) -> tuple[Grid, Int[np.ndarray, " comments"]]:
    """Rows that start with # or //, but not a header written so, nor rows whose first label is like `#12`."""
    heads = np.flatnonzero(np.bincount(grid.leading_codes))
    codes, texts = distinct(grid.distinct[heads])
    is_marked, is_tag = np.zeros((2, len(grid.distinct)), bool)
    found = matches(texts, r"^(#|//)") & ~matches(texts, r"^#([A-Z/0]{3,}[!?]|N/A)$")
    found[found] = [name_key(text) not in map(name_key, wanted) for text in texts[found]]
    is_marked[heads] = found[codes]
    is_tag[heads] = matches(texts, r"^# ?\d")[codes]
    marked = is_marked[grid.leading_codes]
    if grid.separator != " " and marked.any():  # A column of counts may be headed # alone.
        marked &= ~((grid.leading == "#") & (grid.count(TEXT) > 2))
    if not marked.any():
        return grid, grid.numbers[marked]
    is_full = (grid.filled >= np.median(grid.filled[len(marked) // 2 :])) & (grid.filled > 1)
    is_data = is_full & ((grid.values > 0) | is_tag[grid.leading_codes])
    if (marked & is_data).sum() > max(2, 0.8 * is_data.sum()):
        marked &= ~is_data
    elif not (grid.kinds[np.arange(len(marked)), grid.first] == VALUE)[is_full & ~marked].any():
        marked &= ~(is_full & is_tag[grid.leading_codes])
    below, cells = int(np.argmin(marked)), grid.cells.copy()
    lacks_header = grid.values[below] > 0 and not has_header(grid, below, len(marked), wanted)
    for row in range(max(below - _MOST_LINES, 0), below):
        first, *others = grid.texts(row)
        line = [*others, ""] if first == "#" and grid.separator == " " else [first.lstrip("# ") or "#", *others]
        width = len(np.trim_zeros(np.array([bool(cell) for cell in line]), "b"))
        has_more_names = count_named(line, wanted) > count_named(grid.texts(below), wanted)
        if width == grid.extent[below] and ((lacks_header and width > 1) or has_more_names):
            cells[row], marked[row] = line, False
    kept = Grid.of(grid.name, cells[~marked], separator=grid.separator, sheet=grid.sheet, length=grid.length)
    return dataclasses.replace(kept, numbers=grid.numbers[~marked]), grid.numbers[marked]


def _names_over_values(grid: Grid) -> Bool[np.ndarray, " rows"]:
    """Rows with two or more different words where the next row has values. Marks such as OVRFLW repeat."""
    rows = np.flatnonzero(grid.count(TEXT)[:-1] > 1)
    is_units = (grid.values[rows + 1] == 0) & (rows + 2 < len(grid.cells))
    is_units[is_units] = [
        grid.values[row + 2] > 1
        and grid.filled[row + 1] <= grid.filled[row]
        and (
            grid.first[row + 1] > grid.first[row]
            or (grid.filled[row + 1] == 1 and grid.filled[row] >= grid.filled[row + 2])
            or are_units(grid.texts(row + 1), grid.kinds[row + 2] == VALUE)
        )
        for row in rows[is_units]
    ]
    kinds, below = grid.kinds[rows], grid.kinds[rows + 1 + is_units] == VALUE
    over = ((kinds == TEXT) & below).sum(axis=1)
    likely = (over >= 2) & (2 * over + (kinds == EMPTY).sum(axis=1) > below.sum(axis=1))
    likely &= 4 * ((kinds == VALUE) & below).sum(axis=1) <= over
    found = np.zeros(len(grid.cells), bool)
    for row, words in zip(rows[likely], ((kinds == TEXT) & below)[likely], strict=True):
        is_plate_row = is_row_letter(as_text(grid.leading[row])) and row > 0 and not grid.apart[row]
        found[row] = len(set(grid.codes[row, words])) > 1 and not is_plate_row
    for row in np.flatnonzero(found & ~grid.apart & (np.diff(grid.filled, prepend=0) <= 0)).tolist():
        if not grid.values[row] and are_units(grid.texts(row), grid.kinds[row + 1] == VALUE):
            found[row - 1], found[row] = True, False
    return found


def _names_wanted(grid: Grid, wanted: Collection[str]) -> Bool[np.ndarray, " rows"]:
    """The first of the top rows that has most of the wanted names."""
    found = np.zeros(len(grid.cells), bool)
    top = [cells[kinds == TEXT] for cells, kinds in zip(grid.cells[:_NAMED_ROWS], grid.kinds, strict=False)]
    named = [(count_named(map(str, words), wanted), grid.filled[row] > 1) for row, words in enumerate(top)]
    best = max(range(len(named)), key=lambda row: named[row])
    # A row of times may stand under the cycles' numbers, which then head the block.
    is_second = best and x_rank(as_text(grid.leading[best])) == 0 and not grid.apart[best]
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


def _starts(grid: Grid, is_header: Bool[np.ndarray, " rows"], is_named: Bool[np.ndarray, " rows"]) -> list[int]:
    """The row at which each block begins, not counting the upper lines of its header."""
    is_row = grid.filled > 1
    set_off = grid.apart | np.r_[False, (~is_row & (grid.apart | (grid.values == 0)))[:-1]]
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
    is_spaced = grid.apart[row - 1] and row - 1 > block.start and grid.filled[row - 1] > 1
    has_body = block.is_proper and row > block.start + 1 and grid.values[row - 1] > 0
    fits = grid.extent[row] == grid.extent[block.start] or grid.extent[row] == grid.extent[row - 1]
    return bool((block.is_named or has_body) and fits and (is_spaced or not set_off))


def _opens_without_names(grid: Grid, block: _Open, row: int, set_off: bool, only_values: bool) -> bool:
    """At a header of values, or at a table without a header that follows a preamble."""
    jumps = grid.extent[row] > 1.5 * block.widest
    if row > block.start + 1 and (set_off or jumps) and _is_new_header(grid, block.start, row, block.widest):
        return True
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
    labels_restart = grid.leading[row + 1] == grid.leading[start + 1] != grid.leading[row] != grid.leading[row - 1]
    is_new_label = labels_restart and grid.leading[row] not in grid.leading[start + 1 : min(row, start + 2000)]
    return bool(has_empty_corner or is_new_label or grid.extent[row] > widest + 1) and values_in_order(grid, row)


def _top(grid: Grid, start: int, floor: int) -> int:
    """The first line of the header whose last line is `start`. `floor` is where the block before began."""
    if floor >= 0 and (grid.codes[start] == grid.codes[floor]).all():
        return start
    top, left, right = start, grid.first[start : start + 2].min(), grid.extent[start : start + 2].max()
    while top > max(floor, start - _MOST_LINES, 0) and not grid.apart[top]:
        above = top - 1
        is_title = grid.filled[above] == 1 and grid.first[above] <= left
        is_in_table = above > max(floor, 0) and not grid.apart[above] and grid.extent[above - 1] >= right
        ends_table = is_in_table and grid.filled[above - 1] > 1 and grid.values[above - 1] > 0
        steps = set(np.diff(np.flatnonzero(grid.kinds[above])))
        has_merged_cells = len(steps) == 1 and min(steps) > 1 and grid.extent[above] + min(steps) > right
        is_data = grid.values[above] > 0 and grid.first[above] <= left and not has_merged_cells
        if is_title or ends_table or is_data or grid.extent[above] > right:
            break
        top = above
    return top


def _blocks(grid: Grid, top: int, start: int, stop: int, is_header: bool, wanted: Collection[str]) -> Iterator[Block]:
    """One block, or several if the same table stands side by side with an empty column between."""
    headed = is_header or has_header(grid, start, stop, wanted) or top < start
    body = header_end(grid, top, start, stop) if headed else start
    stop = _footer(grid, top, body, stop)
    is_titled = top > 0 and grid.filled[top - 1] == 1 and (grid.apart[top - 1] or not grid.values[top - 1])
    title = as_text(grid.leading[top - 1]) if is_titled else ""
    used = np.flatnonzero(grid.kinds[top:stop].any(axis=0))
    corner, labels = grid.cells[start, used[0]], grid.codes[body:stop, used[0]]
    again = [
        column
        for column in used[1:][np.diff(used) > 1]
        if headed
        and (
            grid.cells[start, column] == corner != ""
            or (len(labels) > 1 and (grid.codes[body:stop, column] == labels).all())
        )
    ]
    for columns in np.split(used, np.searchsorted(used, again)):
        table, fault = under_header(grid, range(top, body), slice(body, stop), columns, wanted)
        values = int((grid.kinds[body:stop, columns[0] : columns[-1] + 1] == VALUE).sum())
        yield Block(dataclasses.replace(table, title=title), grid.sheet, grid.numbers[top:stop], values, fault)


def _footer(grid: Grid, top: int, body: int, stop: int) -> int:
    """Where the remarks begin that trail a table. A row with only an id or an x is none: it may be one to predict."""
    right = grid.extent[top : body + 1].max()
    if right - grid.first[top : body + 1].min() < 2 or stop - body < 2:
        return stop
    is_numeric, usual = np.median(grid.values[body:stop][:100]) >= 2, np.median(grid.filled[body:stop][:100])
    holds_labels = (grid.kinds[body : min(body + 3, stop)] == TEXT).any(axis=0)
    stems = {stem(as_text(label)) for label in grid.leading[body : min(body + 100, (body + stop + 1) // 2)]}

    def is_remark(row: int) -> bool:
        label, filled, values = as_text(grid.leading[row]), grid.filled[row], grid.values[row]
        if filled == 1 and stop < len(grid.cells) and (grid.apart[row] or row == stop - 1):
            return True  # The title of the next block.
        if grid.kinds[row, grid.first[row]] != TEXT or stem(label) in stems:
            return False
        if is_numeric and not holds_labels[grid.first[row]] and ((grid.kinds[row] == TEXT) & ~holds_labels).sum() > 1:
            return True  # More settings.
        if is_numeric and filled == 2 and values == 1:
            last = pd.Series([grid.texts(each)[grid.extent[row] - 1] for each in (row, body)])
            if looks_like_date(last).tolist() == [True, False]:
                return True  # When it was exported.
        is_sparse = filled == 1 or (not values and grid.extent[row] > right)
        is_sparse |= is_numeric and grid.apart[row] and (not values or (values == 1 and 2 * filled <= usual))
        return bool(is_sparse and re.search(r"[ :~=]" if grid.apart[row] else r" .* |[:~=]", label))

    first = stop
    for row in range(stop - 1, body, -1):
        if is_remark(row):
            first = row
        elif grid.values[row] > (2 * grid.filled[row] <= usual) or (grid.filled[row] > 1 and not is_numeric):
            break
    return first

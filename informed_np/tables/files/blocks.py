"""Where a grid's tables begin and end, among titles, settings, comments and footers.

A block begins at a header. Splitting a preamble into many small blocks does no harm, since none of them is picked.
Splitting a table would lose rows, so a block with a proper header ends only on strong evidence.
"""

import dataclasses
from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd
from jaxtyping import Bool, Int

from informed_np.tables.files.grid import EMPTY, TEXT, VALUE, Grid
from informed_np.tables.files.headers import has_header, header_end, under_header, values_in_order
from informed_np.tables.names import count_named, is_row_letter
from informed_np.tables.parsing.cells import as_text, distinct, matches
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
    is_header = _names_over_values(grid) | _names_wanted(grid, wanted)
    starts = _starts(grid, is_header)
    tops = [_top(grid, start, floor) for start, floor in zip(starts, [-1, *starts], strict=False)]
    blocks = []
    for top, start, stop in zip(tops, starts, [*tops[1:], len(grid.cells)], strict=True):
        if start < stop:
            blocks += _blocks(grid, top, start, stop, is_header[start], wanted)
    return blocks, comments


def _without_comments(grid: Grid, wanted: Collection[str]) -> tuple[Grid, Int[np.ndarray, " comments"]]:
    """Rows that start with # or //, but not a header written so, nor the rows of a table whose ids are like `#12`."""
    is_text = np.flatnonzero(grid.kinds[np.arange(len(grid.cells)), grid.first] == TEXT)
    codes, texts = distinct(grid.leading[is_text])
    marked = np.zeros(len(grid.cells), bool)
    marked[is_text] = (matches(texts, r"^(#|//)") & ~matches(texts, r"^#[A-Z/0]{3,}[!?]$"))[codes]
    if not marked.any():
        return grid, grid.numbers[marked]
    is_full = grid.filled >= np.median(grid.filled[len(marked) // 2 :])
    is_id = marked & is_full
    is_id[is_text] &= matches(texts, r"^#\S+$")[codes]
    if is_id.sum() > 2 and 2 * is_id.sum() >= is_full.sum() - 1:
        marked &= ~is_id
    below = int(np.argmin(marked))
    cells, kinds = grid.cells.copy(), grid.kinds.copy()
    if below and grid.values[below] and not has_header(grid, below, len(marked), wanted):
        for row in range(max(below - _MOST_LINES, 0), below):
            line = grid.texts(row)
            line = (
                [*line[1:], ""]
                if line[0] == "#" and grid.separator == " "
                else [line[0].lstrip("# ") or "#", *line[1:]]
            )
            width = len(np.trim_zeros(np.array([bool(cell) for cell in line]), "b"))
            if width == grid.extent[below] and (width > 1 or count_named(line, wanted)):
                cells[row], marked[row] = line, False
                kinds[row] = Grid.of("", cells[row : row + 1]).kinds[0]
    return dataclasses.replace(grid, cells=cells, kinds=kinds).only(~marked), grid.numbers[marked]


def _names_over_values(grid: Grid) -> Bool[np.ndarray, " rows"]:
    """Rows with two or more different words where the next row has values. Marks such as OVRFLW repeat."""
    over = ((grid.kinds[:-1] == TEXT) & (grid.kinds[1:] == VALUE)).sum(axis=1, dtype=np.int32)
    found = np.append((over >= 2) & (2 * over + grid.count(EMPTY)[:-1] > grid.values[1:]), False)
    for row in np.flatnonzero(found):
        below = grid.kinds[row + 1] == VALUE
        words = grid.cells[row, below & (grid.kinds[row] == TEXT)]
        is_data = 4 * (below & (grid.kinds[row] == VALUE)).sum() > len(words)
        is_plate_row = is_row_letter(as_text(grid.leading[row])) and row > 0 and not grid.apart[row]
        found[row] = len(set(words)) > 1 and not is_data and not is_plate_row
    return found


def _names_wanted(grid: Grid, wanted: Collection[str]) -> Bool[np.ndarray, " rows"]:
    """The first of the top rows that has most of the wanted names."""
    found = np.zeros(len(grid.cells), bool)
    top = [cells[kinds == TEXT] for cells, kinds in zip(grid.cells[:_NAMED_ROWS], grid.kinds, strict=False)]
    named = [(count_named(map(str, words), wanted), grid.filled[row] > 1) for row, words in enumerate(top)]
    best = max(range(len(named)), key=lambda row: named[row])
    found[best] = named[best][0] > 0
    return found


def _starts(grid: Grid, is_header: Bool[np.ndarray, " rows"]) -> list[int]:
    """The row at which each block begins, not counting the upper lines of its header."""
    after_title = np.r_[False, grid.filled[:-1] == 1] & (grid.filled > 1)
    wider = np.diff(grid.extent, prepend=0) > 0
    opening = np.r_[0, np.flatnonzero(is_header)]
    repeats = pd.Series(grid.leading).isin(grid.leading[opening]).to_numpy() & (grid.filled > 1)
    starts, seen, widest, has_numbers = [0], 0, 0, False
    is_proper = is_header[0] or values_in_order(grid, 0)
    for row in np.flatnonzero(is_header | ((grid.apart | after_title | wider) & (grid.filled > 1)) | repeats)[:]:
        if row == 0:
            continue
        start = starts[-1]
        widest = max(widest, grid.extent[seen:row].max())
        has_numbers = has_numbers or bool(
            (grid.values[seen:row] == grid.filled[seen:row])[grid.filled[seen:row] > 1].any()
        )
        seen = row
        set_off = grid.apart[row] or after_title[row]
        if is_header[row] or (repeats[row] and _repeats_header(grid, start, row, is_proper)):
            opens = True
        elif is_proper and row > start + 1:
            opens = (set_off or grid.extent[row] > 1.5 * widest) and _is_new_header(grid, start, row, widest)
        else:
            only_values = grid.values[row] == grid.filled[row] and not has_numbers
            is_wider = grid.extent[row] > widest and (set_off or row == start + 1 or grid.extent[row] > 1.5 * widest)
            opens = (is_wider or (set_off and only_values)) and not is_proper
            opens = opens or (set_off and _is_new_header(grid, start, row, widest) and row > start + 1)
        if opens:
            starts.append(int(row))
            widest, has_numbers = 0, False
            is_proper = is_header[row] or values_in_order(grid, row)
    return starts


def _repeats_header(grid: Grid, start: int, row: int, is_proper: bool) -> bool:
    """As joined files do. A long table without a header repeats its first id too."""
    if grid.leading[row] != grid.leading[start] or grid.leading[start + 1] == grid.leading[start]:
        return False
    return (grid.cells[row] == grid.cells[start]).all() or (is_proper and values_in_order(grid, row))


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
    top, left, right = start, grid.first[start : start + 2].min(), grid.extent[start : start + 2].max()
    while top > max(floor, start - _MOST_LINES, 0) and not grid.apart[top]:
        above = top - 1
        is_title = grid.filled[above] == 1 and grid.first[above] <= left
        is_in_table = above > max(floor, 0) and not grid.apart[above] and grid.extent[above - 1] >= right
        ends_table = is_in_table and grid.filled[above - 1] > 1 and grid.values[above - 1] > 0
        # A line with values must leave the corner empty, or span the table as the cycles' numbers over the times do.
        spans = above == floor and grid.extent[above] >= right and values_in_order(grid, above)
        is_data = grid.values[above] > 0 and grid.first[above] <= left and not spans
        if is_title or ends_table or is_data or (grid.extent[above] > right and not spans):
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
    corner = grid.cells[start, used[0]]
    again = [c for c in used[1:][np.diff(used) > 1] if headed and corner != "" and grid.cells[start, c] == corner]
    for columns in np.split(used, np.searchsorted(used, again)):
        table, fault = under_header(grid, range(top, body), slice(body, stop), columns, wanted)
        values = int((grid.kinds[body:stop, columns[0] : columns[-1] + 1] == VALUE).sum())
        yield Block(dataclasses.replace(table, title=title), grid.sheet, grid.numbers[top:stop], values, fault)


def _footer(grid: Grid, top: int, body: int, stop: int) -> int:
    """Where the rows begin that only trail the table: lone cells, and sparse rows or words after an empty row."""
    width = grid.extent[top : body + 1].max() - grid.first[top : body + 1].min()
    if width < 2 or stop - body < 2:
        return stop
    filled, values = grid.filled[body:stop], grid.values[body:stop]
    usual = np.median(filled[:100])
    is_numeric = np.median(values[:100]) >= 2
    trails = (filled == 1) | (is_numeric & ((values == 0) | (2 * filled <= usual)))
    trails |= (values == 0) & (grid.extent[body:stop] > grid.extent[top : body + 1].max())
    first = body + max(len(np.trim_zeros(~trails, "b")), 1)
    # Where empty rows lie within the table, one says nothing, and a short row may be a task's.
    is_spaced = grid.apart[body + 1 : first].any()
    for row in range(first, stop):
        is_remark = grid.filled[row] == 1 and (grid.values[row] > 0 or not as_text(grid.leading[row]).isalnum())
        is_remark = is_remark and (grid.values[row] > 0 or width > 2 or " " in as_text(grid.leading[row]))
        if (is_remark and (grid.filled[row:stop] == 1).all()) or (
            grid.apart[row] and not (is_spaced and grid.values[row])
        ):
            return row
    return stop

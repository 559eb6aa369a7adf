"""The tables in a grid, among its titles, settings, comments and footers."""

import dataclasses
from collections.abc import Collection, Iterator

import numpy as np
from jaxtyping import Int

from informed_np.tables.files.comments import without_comments
from informed_np.tables.files.footers import footer_start
from informed_np.tables.files.grid import VALUE, Grid
from informed_np.tables.files.header_lines import under_header
from informed_np.tables.files.headers import (
    has_header,
    header_end,
)
from informed_np.tables.files.starts import block_starts
from informed_np.tables.parsing.cells import as_text
from informed_np.tables.table import Table

_MOST_LINES = 3  # Of a header, above its last.


@dataclasses.dataclass(frozen=True, eq=False)
class Block:
    """`rows` has the numbers of its header's and body's rows. `fault` is why it can't be read, should it be picked."""

    table: Table
    sheet: str
    rows: Int[np.ndarray, " rows"]
    values: int
    fault: str | None

    @property
    def names(self) -> list[str]:
        """What a user may pick it by: its sheet and its title, or failing both its first header."""
        title = self.table.title or ("" if self.sheet else next(iter(self.table.columns), ""))
        return [name for name in (self.sheet, title) if name]

    @property
    def label(self) -> str:
        return ": ".join(self.names)


def find_blocks(grid: Grid, wanted: Collection[str]) -> tuple[list[Block], Int[np.ndarray, " comments"]]:
    """The blocks, and the numbers of the rows that are comments."""
    grid, comments = without_comments(grid, wanted)
    if not len(grid.cells):
        return [], comments
    starts = block_starts(grid, wanted)
    tops = [_top(grid, start, floor) for start, floor in zip(starts, [-1, *starts], strict=False)]
    blocks: list[Block] = []
    for top, start, stop in zip(tops, starts, [*tops[1:], len(grid.cells)], strict=True):
        if start < stop:
            blocks += _blocks(grid, top, start, stop, starts[start], wanted)
    return blocks, comments


def _top(grid: Grid, start: int, floor: int) -> int:
    """The first line of the header whose last line is `start`. `floor` is where the block before began."""
    if floor >= 0 and (grid.codes[start] == grid.codes[floor]).all():
        return start
    top, left, right = start, grid.first[start : start + 2].min(), grid.extent[start : start + 2].max()
    while top > max(floor, start - _MOST_LINES, 0) and not grid.follows_gap[top]:
        above = top - 1
        is_title = grid.filled[above] == 1 and grid.first[above] <= left
        is_in_table = above > max(floor, 0) and not grid.follows_gap[above] and grid.extent[above - 1] >= right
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
    stop = footer_start(grid, top, body, stop)
    is_titled = top > 0 and grid.filled[top - 1] == 1 and (grid.follows_gap[top - 1] or not grid.values[top - 1])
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

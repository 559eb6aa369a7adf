"""Notes on the rows of a grid that lie outside the blocks that are read."""

from collections.abc import Collection, Sequence

import numpy as np

from informed_np.core.errors import some
from informed_np.tables.files.blocks import Block
from informed_np.tables.files.grid import Grid
from informed_np.tables.notes import Note
from informed_np.tables.parsing.cells import as_text


def left_out(
    grid: Grid,
    blocks: Sequence[Block],
    comments: np.ndarray,
    chosen: Collection[Block],
    listed: Collection[Block],
    has_sheets: bool,
    was_picked: bool,
) -> list[Note]:
    """`listed` are the blocks that a user could pick. Having picked, they need no warning of the others."""
    read = [block.rows for block in blocks if block in chosen]
    if not read:
        return []
    source = f"{grid.name}, sheet {grid.sheet!r}" if has_sheets else grid.name
    first, last = read[0][0], read[-1][-1]
    is_read = np.zeros(grid.numbers[-1] + 1, bool)
    is_read[np.concatenate([*read, comments])] = True
    notes = []
    for block in blocks:
        if block in listed and block not in chosen and not is_read[block.rows].any():
            notes.append(Note(source, f"another table, {block.label!r}", not was_picked, block.rows))
            is_read[block.rows] = True
    rest = np.flatnonzero(~is_read[grid.numbers])
    places = np.searchsorted([first, last], grid.numbers[rest])
    for place, where in enumerate(("above the table", "between its parts", "below the table")):
        if len(rows := rest[places == place]):
            # What follows a table and has numbers may be more of it.
            serious = place > 0 and bool((grid.values[rows] > 1).any()) and not was_picked
            lead = some([as_text(cell)[:30] for cell in dict.fromkeys(grid.leading[rows[:1000]])], 5)
            notes.append(Note(source, f"{where}: {lead}", serious, grid.numbers[rows]))
    for rows, serious in ((comments[comments < first], False), (comments[comments > first], True)):
        if len(rows):
            lead = some([str(cell)[:30] for cell in grid.leading[np.searchsorted(grid.numbers, rows[:100])]], 3)
            notes.append(Note(source, f"comments: {lead}", serious, rows))
    return notes

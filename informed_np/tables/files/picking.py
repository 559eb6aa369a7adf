"""Which of a file's blocks and sheets to read."""

import dataclasses
from collections.abc import Callable, Collection, Sequence
from typing import TypeAlias

import numpy as np

from informed_np.core.errors import InputError, some
from informed_np.tables.files.blocks import Block, find_blocks
from informed_np.tables.files.grid import Grid
from informed_np.tables.files.left_out import left_out
from informed_np.tables.names import count_named, name_key
from informed_np.tables.notes import Note, spans
from informed_np.tables.table import Table

# How well a table answers to what is wanted. 0 is not at all.
Merit: TypeAlias = Callable[[Table], int]
_RIVAL_SHARE = 0.2  # Of the largest block's values. A smaller one is taken for settings or results.


@dataclasses.dataclass(frozen=True)
class Request:
    """What a caller wants of a file.

    Attributes:
        names: The columns that it hopes for, which help to find the header.
        merit: By default, how many of those names a table has.
        block: The names or numbers of the blocks that the user picked, or `all`.
        is_hint: Whether `block` was given for another file, and may be ignored.
        asks: Whether to stop if several blocks would do. Otherwise all of them are returned, the best first.
        takes_first_sheet: Whether the first of several sheets with these columns is read without asking.
    """

    names: Collection[str] = ()
    merit: Merit | None = None
    block: Sequence[str] = ()
    is_hint: bool = False
    asks: bool = False
    takes_first_sheet: Callable[[Table], bool] = lambda table: True

    def rate(self, table: Table) -> int:
        return self.merit(table) if self.merit else count_named(table.columns, self.names)


def pick(grids: Sequence[Grid], request: Request) -> list[Table]:
    """The blocks to read. The first carries the notes on all the rest of the file."""
    found = [find_blocks(grid, request.names) for grid in grids]
    blocks = [block for blocks, _ in found for block in blocks]
    if not blocks:
        raise InputError(f"{grids[0].name} is empty, or holds only comments.")
    merits = {block: request.rate(block.table) for block in blocks}
    rivals = _rivals(blocks, merits, _RIVAL_SHARE if request.asks else 0)
    listed = [
        block for block in blocks if block in rivals or (merits[block] and block.values > 0.02 * rivals[0].values)
    ]
    chosen = _picked(listed, blocks, request) if request.block else []
    notes: list[Note] = []
    if not chosen:
        chosen = [block for block in rivals if _continues(block, rivals[0])]
        others = [block for block in rivals if block not in chosen]
        in_other_sheets = all(block.sheet != chosen[0].sheet for block in others)
        if others and request.asks and not (in_other_sheets and request.takes_first_sheet(chosen[0].table)):
            raise InputError(f"{grids[0].name} has several tables: {_menu(listed)}. {_advice(listed)}")
        if others and in_other_sheets:
            advice = f". {_advice(listed)[:-1]}" if request.asks else ""
            text = f"only the sheet {chosen[0].sheet!r} is read, of {some(dict.fromkeys(b.sheet for b in rivals), 12)}"
            notes.append(Note(grids[0].name, text + advice, serious=True))
        elif not request.asks:
            chosen += [block for block in others if block.sheet == chosen[0].sheet]
    for block in chosen:
        if block.fault:
            raise InputError(block.fault)
    for grid, (in_grid, comments) in zip(grids, found, strict=True):
        notes += left_out(grid, in_grid, comments, set(chosen), set(listed), len(grids) > 1, bool(request.block))
    unread = [grid.sheet for grid in grids if all(block.sheet != grid.sheet for block in chosen)]
    if unread and request.asks:
        notes.append(Note(grids[0].name, f"no readings are taken from the sheets {some(unread, 50)}"))
    tables = [_titled(block, listed, len(grids) > 1) for block in chosen]
    return [dataclasses.replace(tables[0], notes=(*notes, *tables[0].notes)), *tables[1:]]


def _rivals(blocks: Sequence[Block], merits: dict[Block, int], share: float) -> list[Block]:
    """The blocks with the best claim, in the file's order."""
    best = max((merits[block], len(block.table.cells) > 0) for block in blocks)
    tied = [block for block in blocks if (merits[block], len(block.table.cells) > 0) == best]
    largest = max(tied, key=lambda block: (block.values, block.table.cells.size))
    if not best[0]:
        return [block for block in tied if _continues(block, largest)]
    large = [block for block in tied if block.values >= share * largest.values]
    alike = [block for block in blocks if block.table.has_header_of(largest.table) and len(block.table.cells)]
    return sorted({*large, *alike}, key={block: index for index, block in enumerate(blocks)}.__getitem__)


def _continues(block: Block, first: Block) -> bool:
    """Whether it is more of the same table: joined files, or a wide plate cut into parts under one title."""
    a, b = block.table, first.table
    same_title = a.title == b.title != "" and a.columns[:1] == b.columns[:1]
    return block.sheet == first.sheet and (block is first or a.has_header_of(b) or same_title)


def _picked(listed: Sequence[Block], blocks: Sequence[Block], request: Request) -> list[Block]:
    """A name wins over a number, and a whole name over a part of one."""
    chosen: list[Block] = []
    for given in request.block:
        key = name_key(given)
        found = (
            [block for block in listed if key in map(name_key, (*block.names, block.label))]
            or [block for number, block in enumerate(listed, 1) if key in (str(number), "all")]
            or [block for block in listed if key and any(key in name_key(name) for name in block.names)]
            or _largest([block for block in blocks if key in map(name_key, block.names)])
        )
        if not found and not request.is_hint:
            raise InputError(f"{listed[0].table.name} has no block {given!r}. It has {_menu(listed)}.")
        chosen += [block for block in found if block not in chosen]
    return chosen


def _largest(blocks: Sequence[Block]) -> list[Block]:
    return sorted(blocks, key=lambda block: -block.table.cells.size)[:1]


def _menu(listed: Sequence[Block]) -> str:
    entries = [f"{number} {block.label[:60]!r} ({_span(block)})" for number, block in enumerate(listed[:24], 1)]
    return ", ".join(entries) + (f" and {len(listed) - 24:,} more" if len(listed) > 24 else "")


def _span(block: Block) -> str:
    return spans(np.arange(block.rows[0], block.rows[-1] + 1))


def _advice(listed: Sequence[Block]) -> str:
    return f"Pick one by its name or number, as in --block={min(len(listed), 2)}, or give --block=all."


def _titled(block: Block, listed: Sequence[Block], has_sheets: bool) -> Table:
    """Its title becomes a name that no other block has."""
    sheet, title = block.sheet if has_sheets else "", block.table.title
    alone_in_sheet = sum(other.sheet == block.sheet for other in listed) == 1
    label = sheet if sheet and alone_in_sheet else ": ".join(filter(None, (sheet, title)))
    name = f"{block.table.name}, sheet {sheet!r}" if sheet else block.table.name
    number = listed.index(block) + 1 if block in listed else 1
    return dataclasses.replace(block.table, name=name, title=label, number=number)

"""A plate map, drawn as the plate is: a letter for each row, and a number for each column."""

import dataclasses

import numpy as np
import pandas as pd

from informed_np.core.errors import InputError, some
from informed_np.tables.layouts.x_headers import x_headers
from informed_np.tables.names import TASK_WORDS, is_row_letter
from informed_np.tables.parsing.cells import as_text
from informed_np.tables.table import Table

_MOST_ROWS, _MOST_COLUMNS = 32, 48


def is_plate_grid(table: Table) -> bool:
    numbers = _column_numbers(table)
    if not (1 < len(numbers) <= _MOST_COLUMNS and 0 < len(table.cells) <= _MOST_ROWS) or min(numbers) != 1:
        return False
    letters = [as_text(cell).upper() for cell in table.cells.iloc[:, 0]]
    is_run = set(np.diff(list(numbers.values()))) == {1} and 0 < numbers[1] <= _MOST_COLUMNS
    return (
        is_run
        and not TASK_WORDS.fullmatch(table.cells.columns[0].lower().replace("well", ""))
        and all(map(is_row_letter, letters))
        and len(set(letters)) == len(letters)
    )


def grid_title(table: Table) -> str:
    """What a map says that it holds: in its corner, or above it."""
    corner = table.cells.columns[0]
    is_name = any(map(str.isalpha, corner)) and corner.casefold().rstrip("s") not in ("row", "well", "plate", "row/col")
    return corner if is_name else table.title.rstrip(": ")


def by_well(grids: dict[str, Table], well: str) -> Table:
    """A table with a row for each well, and a column for each named map."""
    columns = {}
    for name, grid in grids.items():
        numbers = _column_numbers(grid)
        wells = [
            f"{as_text(letter).upper()}{number}" for letter in grid.cells.iloc[:, 0] for number in numbers.values()
        ]
        columns[name] = pd.Series(grid.cells.iloc[:, list(numbers)].to_numpy(object).ravel(), wells, dtype=object)
    cells = pd.DataFrame(columns).fillna("")
    cells.insert(0, well, cells.index.to_numpy(object))
    first = next(iter(grids.values()))
    letters = dict(zip((as_text(letter).upper() for letter in first.cells.iloc[:, 0]), first.cells.index, strict=True))
    cells.index = pd.Index([letters.get(name.rstrip("0123456789"), 0) for name in cells.index])
    notes = tuple(note for grid in grids.values() for note in grid.notes)
    return dataclasses.replace(first, cells=cells, lines=(tuple(cells.columns),), notes=notes)


def over_time(blocks: list[Table]) -> list[Table]:
    """Pictures of one plate, each under a title that gives its time, become one table with a row for each well."""
    if len(blocks) < 3 or not all(map(is_plate_grid, blocks)) or len({block.title for block in blocks}) < len(blocks):
        return blocks
    table = by_well({block.title: block for block in blocks}, "well")
    if len(x_headers(table).x) < len(blocks):
        titles = some((block.title for block in blocks), 3)
        raise InputError(f"{table.name} draws a plate {len(blocks)} times, under titles that are no x: {titles}.")
    return [dataclasses.replace(table, title="")]


def _column_numbers(table: Table) -> dict[int, int]:
    texts = [name.removesuffix(".0") for name in table.cells.columns[: _MOST_COLUMNS + 2]]
    return {column: int(text) for column, text in enumerate(texts) if text.isdecimal() and column and table.lines}

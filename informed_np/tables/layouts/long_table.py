"""Any source of readings as one long table, with a column for the task, for each x and for each y."""

import dataclasses
import difflib
import functools
import os
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from informed_np.core import limits
from informed_np.core.errors import InputError, some
from informed_np.tables.choices import Choices
from informed_np.tables.files.picking import Wish
from informed_np.tables.files.sources import list_files, read_tables, short_names
from informed_np.tables.files.stacking import stack
from informed_np.tables.layouts.columns import gather_columns
from informed_np.tables.layouts.gathering import Gathered
from informed_np.tables.layouts.roles import Roles, groups, guess_task, guess_x_and_y
from informed_np.tables.layouts.rows import gather_rows, over_time
from informed_np.tables.layouts.shapes import layout_of, merit
from informed_np.tables.layouts.timestamps import date_beside, with_timestamps
from informed_np.tables.names import name_key
from informed_np.tables.parsing.cells import as_text
from informed_np.tables.table import Source, Table
from informed_np.tables.task_ids import count_parts, with_task

FILE, BLOCK = "file", "block"
_KEYWORDS = {"file": FILE, "filename": FILE, "block": BLOCK, "sheet": BLOCK}


@dataclasses.dataclass(frozen=True)
class LongTable:
    """`task` is None for one task without a name. `file_column` is the part of it that files' names give."""

    table: Table
    layout: str
    task: str | None
    x: tuple[str, ...]
    y: tuple[str, ...]
    file_column: str | None = None


def read_long(source: Source, role: str, roles: Roles, choices: Choices, apart: Collection[object] = ()) -> LongTable:
    """`role` names a source that is no file. A folder's files that are `apart` are not readings."""
    files, notes = list_files(source, apart) or ([], [])
    sources: list[Any] = files or [source]
    is_file = isinstance(sources[0], str | os.PathLike)
    names = short_names([Path(path) for path in sources]) if is_file else [""]
    wish = Wish(
        roles.names,
        functools.partial(merit, roles=roles),
        choices.block,
        is_hint="block" in choices.remembered,
        asks=True,
        takes_first_sheet=lambda table: bool(roles.task and table.find(roles.task)) or roles.of_model,
    )
    found = [over_time(read_tables(each, role, wish)) for each in sources]
    is_many = len(sources) > 1 or any(len(tables) > 1 for tables in found)
    parts: list[Gathered] = []
    for tables in found:
        for table in tables:
            parts.append(_gathered(table, roles, choices, is_many, parts[0] if parts else None))
    first = parts[0]
    whole = str(source) if isinstance(source, str | os.PathLike) else f"{sources[0]} and {len(sources) - 1} more"
    table = stack([part.table for part in parts], whole if len(sources) > 1 else str(sources[0]) if is_many else None)
    table = dataclasses.replace(table, notes=(*notes, *table.notes))

    sizes = [len(part.table.cells) for part in parts]
    labels = {
        FILE: [name for name, tables in zip(names, found, strict=True) for _ in tables],
        BLOCK: [label for tables in found for label in _block_labels(tables)],
    }
    origins = {
        name: pd.Categorical(values).take(np.arange(len(parts)).repeat(sizes)) for name, values in labels.items()
    }
    varying = [FILE] * (len(sources) > 1) + [BLOCK] * any(len(tables) > 1 for tables in found)
    if BLOCK in varying and not (choices.block and "block" not in choices.remembered):
        _check_blocks(table, first, found, roles, origins, varying)
    task, file_column, table = _task(table, first, roles, choices, origins, varying, is_file)
    for name in varying:
        if (not table.find(name) and file_column is None) or (name == BLOCK and not table.find(name)):
            table = table.with_column(name, origins[name])
    table = with_task(_filled_down(table, task.split(",")) if first.layout == "long" else table, task)
    if FILE in varying and file_column is None and table.find(task) and _shared(table, [task], origins[FILE]):
        advice = "" if roles.of_model else f". To keep them apart, give --task='file,{task}'"
        table = table.noting(f"some tasks are in several files, whose readings are joined{advice}", serious=True)
    return LongTable(table, first.layout, table.find(task), first.x, first.y, file_column)


def _gathered(table: Table, roles: Roles, choices: Choices, is_many: bool, first: Gathered | None) -> Gathered:
    """Later files and blocks are read as the first was."""
    if first is not None:
        task = roles.task or (",".join(first.task) if first.layout != "long" else None)
        roles = dataclasses.replace(roles, task=task, x=first.x, y=first.y)
    if roles.of_model and not table.lines and not any(map(table.find, roles.y)):
        table = _under_its_first_row(table)
    elif roles.y and all(name.replace(",", "").isdigit() and not table.find(name) for name in (*roles.x, *roles.y)):
        table = _by_number(table)
    table = with_timestamps(table, roles.x)
    roles = roles.spelt_as_in(table)
    limits.check("x columns", len(roles.x), limits.X_COLUMNS)
    limits.check("y columns", len(roles.y), limits.Y_COLUMNS)
    is_stated = choices.layout and "layout" not in choices.remembered
    layout = (
        choices.layout if is_stated else layout_of(table, roles, first.layout if first else choices.layout, is_many)
    )
    if layout != "long":
        if len(roles.x) > 1 or len(roles.y) > 1:
            raise InputError(f"With --layout={layout}, {table.name} has one x and one y.")
        parts = [part for part in roles.task_parts(table) if not table.find(part)]
        unnamed = [part for part in parts if name_key(part) not in _KEYWORDS and part != choices.file_column]
        return (gather_rows if layout == "rows" else gather_columns)(table, roles, unnamed)
    guesses_x = not roles.x
    if not (roles.x and roles.y):
        roles = guess_x_and_y(table, roles)
    if roles.of_model and not table.cells.size and not table.columns:
        return Gathered(table, "long", (), roles.x, roles.y)
    _check_columns(table, roles)
    guessed = () if roles.task or first else tuple(guess_task(table, roles))
    # A time of day goes with the date beside it, unless each date is a task.
    date = date_beside(table, roles.x[0], [*guessed, *roles.task_parts(table)]) if guesses_x else None
    x = roles.x if date is None else (f"{date}+{roles.x[0]}",)
    return Gathered(with_timestamps(table, x), "long", guessed, x, roles.y)


def _under_its_first_row(table: Table) -> Table:
    """One task's readings under their x, with no id, look like a table without a header."""
    names = tuple(map(as_text, table.cells.iloc[0]))
    return dataclasses.replace(table, cells=table.cells.iloc[1:].set_axis(names, axis=1), lines=(names,))


def _by_number(table: Table) -> Table:
    names = [str(number + 1) for number in range(table.cells.shape[1])]
    return dataclasses.replace(table, cells=table.cells.set_axis(names, axis=1), lines=(), units={})


def _check_columns(table: Table, roles: Roles) -> None:
    absent = [name for name in roles.y if not table.find(name)]
    if roles.of_model and 0 < len(absent) < len(roles.y):
        raise InputError(
            f"{table.name} has no column {some(absent)}, only {some(table.columns)}. The model needs one for each y. "
            "It may be empty."
        )
    for name in (*roles.y, *roles.x) if len(table.cells) or not roles.of_model else roles.y:
        table.column(name)


def _filled_down(table: Table, names: Sequence[str]) -> Table:
    """An id that is written once, on the first of its rows, as merged cells are saved."""
    for header in filter(None, map(table.find, names)):
        cells = table.cells[header]
        if len(cells) > 1 and (pd.isna(cells.iloc[1]) or cells.iloc[1] == ""):
            is_given = ~(cells.isna() | (cells == "")).to_numpy()
            if is_given[0] and 1 < is_given.sum() <= len(cells) / 2 and (len(names) > 1 or cells[is_given].is_unique):
                table = table.with_column(header, cells.astype(object).where(is_given).ffill())
                table = table.noting(f"an empty {header!r} counts as the one above it", serious=True)
    return table


def _block_labels(tables: Sequence[Table]) -> list[str]:
    titles = [table.title for table in tables]
    is_distinct = all(titles) and len(set(titles)) == len(titles)
    return titles if is_distinct else [str(table.number) for table in tables]


def _shared(table: Table, keys: Sequence[str], part: pd.Categorical) -> float:
    """The share of the distinct keys that are in more than one part."""
    key = groups([table.column(name) for name in keys] or [np.zeros(len(part))])
    return float((pd.Series(part.codes).groupby(key).nunique() > 1).mean()) if len(key) else 0.0


def _check_blocks(
    table: Table, first: Gathered, found: list[list[Table]], roles: Roles, origins: dict, varying: Sequence[str]
) -> None:
    """Blocks that were not picked are one table only if they don't measure the same tasks again."""
    parts = roles.task_parts(table) or list(first.task)
    blocks = max(found, key=len)
    if not parts or not all(map(table.find, parts)):
        return
    table = table.with_column("\0file", origins[FILE])
    titles = {block.title for block in blocks}
    has_titles, is_wide = len(titles - {""}) > 1, first.layout != "long"
    if not has_titles and roles.task and all(block.find(roles.task) for block in blocks):
        return  # Joined files, whose repeats a warning will name.
    repeats = _shared(table, ["\0file", *parts, *first.x], origins[BLOCK]) > 0.5 and (has_titles or is_wide)
    if repeats or (is_wide and has_titles and _shared(table, ["\0file", *parts], origins[BLOCK]) > 0):
        listed = ", ".join(f"{b.number} {b.title!r} (from row {b.cells.index.min()})" for b in blocks[:24])
        raise InputError(
            f"{blocks[0].name} has several tables of the same tasks: {listed}. Pick one by its name or number, as in "
            f"--block={blocks[0].number}, or give --block=all to read each as tasks of its own."
        )


def _task(
    table: Table, first: Gathered, roles: Roles, choices: Choices, origins: dict, varying: list[str], is_file: bool
) -> tuple[str, str | None, Table]:
    """The task's name, and the table with a column for each of its parts that the files or the blocks supply."""
    if roles.task is None:
        keys = [*first.task, *(first.x if first.layout == "long" else ())]
        needed = [name for name in varying if not first.task or _shared(table, keys, origins[name]) > 0]
        parts = [*needed, *first.task] or [FILE if is_file else "task"]
    else:
        parts = [roles.task] if roles.of_model and count_parts(roles.task) == 1 else roles.task_parts(table)
    absent = [part for part in parts if not table.find(part)]
    free = [name for name in varying if name not in {_KEYWORDS.get(name_key(part)) for part in absent}]
    # Joined files are blocks too, so a block is a task only if the user has picked it, or if it has a title.
    free = [name for name in free if name == FILE or choices.block or (table.title and not roles.of_model)]
    file_column = None
    for part in absent:
        is_sheet = part == choices.file_column and choices.block and "block" not in choices.remembered and table.title
        origin = BLOCK if is_sheet and FILE not in varying else _KEYWORDS.get(name_key(part))
        origin = origin or (FILE if part == choices.file_column and is_file else None)
        is_slip = difflib.get_close_matches(name_key(part), list(map(name_key, table.columns)), 1, 0.8)
        origin = origin or (free.pop(0) if free and not is_slip else None)
        if origin and (is_file or not roles.of_model):
            table = table.with_column(part, origins[origin] if is_file else "1")
            file_column = part if origin == FILE else file_column
        elif roles.task is None:
            table = table.with_column(part, "1")
        elif not roles.of_model:
            table.column(part)
    return ",".join(parts), file_column, table

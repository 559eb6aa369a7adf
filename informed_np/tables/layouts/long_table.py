"""Any source of readings as one long table, with a column for the task, for each x and for each y."""

import dataclasses
import functools
from collections.abc import Collection, Sequence
from pathlib import Path

import pandas as pd

from informed_np.tables.choices import Choices
from informed_np.tables.files.picking import Request
from informed_np.tables.files.sources import list_files, read_tables, short_names
from informed_np.tables.files.stacking import stack
from informed_np.tables.layouts.gathering import Gathered
from informed_np.tables.layouts.origins import BLOCK, FILE, KEYWORDS, Origins, check_blocks, origin_of_parts, task_parts
from informed_np.tables.layouts.plate_maps import over_time
from informed_np.tables.layouts.reshaping import reshape
from informed_np.tables.layouts.roles import Roles
from informed_np.tables.layouts.shapes import readings_merit
from informed_np.tables.names import name_key
from informed_np.tables.table import Source, Table
from informed_np.tables.task_ids import with_task


@dataclasses.dataclass(frozen=True)
class LongTable:
    """`task` is None for one task without a name. `file_column` is the part of it that files' names give."""

    table: Table
    layout: str
    task: str | None
    x: tuple[str, ...]
    y: tuple[str, ...]
    file_column: str | None = None


def read_long(
    source: Source, role: str, roles: Roles, choices: Choices, excluded: Collection[object] = ()
) -> LongTable:
    """`role` names a source that is no file. A folder's files that are `excluded` are not readings."""
    files, notes = list_files(source, excluded)
    request = Request(
        roles.in_header,
        functools.partial(readings_merit, roles=roles),
        choices.block,
        is_hint=not choices.is_stated("block"),
        asks=True,
        takes_first_sheet=lambda table: bool(roles.task and table.find(roles.task)) or roles.of_model,
    )
    sources: Sequence[Source] = files if files else [source]
    blocks = [over_time(read_tables(each, role, request)) for each in sources]
    tables = [table for in_file in blocks for table in in_file]
    first = reshape(tables[0], roles, choices, len(tables) > 1, None)
    parts = [first.table, *(reshape(table, roles, choices, True, first).table for table in tables[1:])]
    table = stack(parts, _whole_name(source, files))
    table = dataclasses.replace(table, notes=(*notes, *table.notes))
    origins = Origins.of(short_names(files) or [""], blocks, [len(part.cells) for part in parts])
    if BLOCK in origins.varying and not choices.is_stated("block"):
        check_blocks(table, first, max(blocks, key=len), roles, origins)
    table, task, file_column = _with_task(table, first, roles, choices, origins)
    return LongTable(table, first.layout, table.find(task), first.x, first.y, file_column)


def _whole_name(source: Source, files: Sequence[Path]) -> str | None:
    given = source if isinstance(source, list | tuple) else [source]
    return None if not files else str(given[0]) + (f" and {len(given) - 1:,} more" if len(given) > 1 else "")


def _with_task(
    table: Table, first: Gathered, roles: Roles, choices: Choices, origins: Origins
) -> tuple[Table, str, str | None]:
    """The table with a column for the task, the task's name, and the part of it that files' names supply."""
    parts = task_parts(table, first, roles, origins)
    supplied = origin_of_parts(table, parts, roles, choices, origins) if origins.is_file else {}
    for part in (part for part in parts if not table.find(part)):
        if part in supplied:
            table = table.with_column(part, origins.labels[supplied[part]])
        elif roles.task is None or (name_key(part) in KEYWORDS and not roles.of_model):
            table = table.with_column(part, "1")
        elif not roles.of_model:
            table.column(part)
    for origin in origins.varying:
        if origin not in supplied.values() and not table.find(origin):
            table = table.with_column(origin, origins.labels[origin])
    task, file_column = ",".join(parts), next((part for part in supplied if supplied[part] == FILE), None)
    table = with_task(_filled_down(table, parts) if first.layout == "long" else table, task)
    if FILE in origins.varying and not file_column and table.find(task) and origins.shared(FILE, [table.column(task)]):
        advice = "" if roles.of_model else f". To keep them apart, give --task='file,{task}'"
        table = table.noting(f"some tasks are in several files, whose readings are joined{advice}", serious=True)
    return table, task, file_column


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

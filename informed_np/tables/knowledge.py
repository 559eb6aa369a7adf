"""A table of knowledge, found in its file and given the task's column. It may be a plate map."""

import dataclasses
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from informed_np.core.errors import InputError, no_warnings, some, warn
from informed_np.tables.choices import Choices
from informed_np.tables.files.picking import Request
from informed_np.tables.files.sources import read_tables, short_names
from informed_np.tables.files.stacking import stack
from informed_np.tables.layouts.labels import are_wells
from informed_np.tables.layouts.long_table import LongTable
from informed_np.tables.layouts.plate_maps import by_well, grid_title, is_plate_grid
from informed_np.tables.names import count_named
from informed_np.tables.notes import warn_of
from informed_np.tables.parsing.cells import distinct
from informed_np.tables.selection.where import select
from informed_np.tables.table import Source, Table
from informed_np.tables.task_ids import count_parts, id_parts, join, match_ids, read_ids, with_task


def read_knowledge(source: Source, task: str, fields: Sequence[str], ids: pd.Index | None) -> Table:
    """With the tasks' `ids`, a column that holds them is the task's, whatever its name. `fields` may be empty."""
    names, parts = _parts(task, ids)
    well = next((name for name, labels in reversed(parts.items()) if are_wells(labels[:200])), None)

    def is_map(table: Table) -> bool:
        return is_plate_grid(table) and (well is not None or not (parts or count_named(table.columns, names)))

    def merit(table: Table) -> int:
        if is_map(table):
            return 3 + 2 * count_named([grid_title(table)], fields) * (len(fields) == 1)
        has_task = count_named(table.columns, [task, *names]) > 0 or _id_column(table, parts, fields) is not None
        is_unique = len(table.cells) > 0 and table.cells.iloc[:, 0].is_unique
        return 2 * has_task + 2 * count_named(table.columns, fields) + (has_task and is_unique)

    tables = read_tables(source, "the knowledge", Request([task, *names, *fields], merit))
    if is_map(tables[0]):
        maps = [table for table in tables if is_map(table)]
        plate = next((name for name in names if name != well), None) if well else None
        table = _from_maps(maps, source, fields, well or names[-1], plate)
    else:
        others = [table for table in tables if table.lines != tables[0].lines]
        table = stack([table for table in tables if table.lines == tables[0].lines])
        if others:
            table = table.noting(f"only the first table is read, and not that of {some(others[0].columns)}", True)
    warn_of(table.notes)
    return with_task(with_id_column(table, task, ids, fields), task)


def with_id_column(table: Table, task: str, ids: pd.Index | None, others: Sequence[str]) -> Table:
    """If no column has the task's name, one that holds the `ids`, and is none of the `others`, is given it."""
    names, parts = _parts(task, ids)
    if not any(map(table.find, [task, *names])) and (found := _id_column(table, parts, others)):
        headers = list(table.cells.columns)
        table = table.noting(f"the column {headers[found[0]]!r} holds the tasks' ids")
        headers[found[0]] = found[1]
        table = dataclasses.replace(table, cells=table.cells.set_axis(headers, axis=1))
    return table


def _parts(task: str, ids: pd.Index | None) -> tuple[list[str], dict[str, list[str]]]:
    """The names of the id's parts, and each part's labels if the ids are known."""
    names = task.split(",") if count_parts(task) > 1 else [task]
    if ids is None:
        return names, {}
    return names, dict(zip(names, id_parts(ids, count_parts(task)).T.to_numpy().tolist(), strict=True))


def choose_tasks(long: LongTable, choices: Choices, facts: Table) -> tuple[LongTable, Choices]:
    """A condition on a column that only the knowledge has chooses whole tasks. The other conditions are returned."""
    task = str(long.task)
    theirs = [each for each in choices.where if facts.find(each.column) and not long.table.find(each.column)]
    if not theirs or not facts.find(task):
        return long, choices
    row_task, ids = read_ids(long.table, task, strict=False)
    with no_warnings():
        chosen = join(select(facts, theirs, choices.spelling, choices.remembered), task, ids, choices.spelling)[1]
    is_remembered = any(str(each) in choices.remembered for each in theirs)
    table = long.table.without(~np.isin(row_task, chosen), f"--where {' '.join(map(str, theirs))}", is_remembered)
    others = tuple(each for each in choices.where if each not in theirs)
    return dataclasses.replace(long, table=table), dataclasses.replace(choices, where=others)


def _from_maps(maps: Sequence[Table], source: Source, fields: Sequence[str], well: str, plate: str | None) -> Table:
    """Maps with one field in their corners are of several plates, which their titles name."""
    if plate is None or len({grid_title(grid) for grid in maps}) == len(maps) or not all(grid.title for grid in maps):
        return by_well(_named_maps(maps, source, fields), well)
    by_plate: dict[str, list[Table]] = {}
    for grid in maps:
        by_plate.setdefault(grid.title, []).append(grid)
    tables = [
        by_well(_named_maps(grids, source, fields), well).with_column(plate, title) for title, grids in by_plate.items()
    ]
    return stack(tables)


def _named_maps(grids: Sequence[Table], source: Source, fields: Sequence[str]) -> dict[str, Table]:
    """A lone map is the one field that is wanted. Otherwise its title names it, or failing that its file."""
    titles = [grid_title(grid) for grid in grids]
    if len(grids) == 1 and len(fields) == 1:
        if titles[0] and not count_named(titles, fields):
            warn(f"In {grids[0].name}, the plate map headed {titles[0]!r} is taken for the field {fields[0]!r}.")
        return {fields[0]: grids[0]}
    if len(grids) == 1 and not titles[0]:
        return {short_names([Path(source)])[0] if isinstance(source, str | os.PathLike) else "map": grids[0]}
    if not all(titles) or len(set(titles)) < len(titles):
        raise InputError(
            f"{grids[0].name} has several plate maps, and each needs its field's name, above it or in its corner. "
            "Maps of several plates need the plate's name above them, and a task such as --task=plate,well."
        )
    return dict(zip(titles, grids, strict=True))


def _id_column(table: Table, parts: dict[str, list[str]], fields: Sequence[str]) -> tuple[int, str] | None:
    """The position of the first column in which most tasks are found, and the part of the task's id that it is."""
    headers = list(table.cells.columns)
    for position, header in enumerate(headers[:5] if table.lines and len(table.cells) > 1 else ()):
        if count_named([header], fields):
            continue
        offered = pd.Index(distinct(table.cells.iloc[:, position])[1], dtype=object)
        for name, labels in reversed(parts.items()):
            wanted = pd.Index(labels, dtype=object).unique()
            # Small whole numbers match by chance, so those count only in the first column.
            if position and all(label.isdigit() for label in wanted):
                continue
            if (match_ids(wanted, offered) >= 0).sum() >= max(min(len(wanted), len(offered)) / 2, 1):
                return position, name
    return None

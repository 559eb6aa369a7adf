"""A column for each task, beside a column of x."""

import dataclasses
from collections.abc import Sequence

import numpy as np
import pandas as pd

from informed_np.core.errors import InputError, some
from informed_np.tables.layouts.gathering import Gathered, gather
from informed_np.tables.layouts.roles import Roles, column_kinds, is_row_number
from informed_np.tables.layouts.series import accompanies, are_replicates, are_wells, spread
from informed_np.tables.layouts.timestamps import date_beside, with_timestamps
from informed_np.tables.names import TASK_WORDS, name_key, stem, well_key, x_rank
from informed_np.tables.selection.summaries import is_mean, is_summary_word
from informed_np.tables.table import Table, matching


@dataclasses.dataclass(frozen=True)
class Series:
    """Columns by position. Each of `tasks` is read against the last of `x` before it, and `beside` are neither."""

    x: list[int]
    tasks: list[int]
    beside: list[int]
    x_name: str


def find_series(table: Table, roles: Roles) -> Series | None:
    """How the columns would be read in this layout, or None if they can't be."""
    holds_values, holds_labels = column_kinds(table)
    lines = table.lines or (tuple(table.cells.columns),)
    headers = [[cell for cell in cells if cell] or [""] for cells in zip(*lines, strict=True)]
    headers[0] += [table.cells.columns[0]] * (len(lines) > 1 and table.cells.columns[0].count(headers[0][-1]) == 0)
    among_wells = any(are_wells([cell for cell in line if cell]) for line in lines)
    stems = pd.Series([stem(cells[-1]) for cells in headers])
    is_alone = ~stems.duplicated(keep=False).to_numpy()
    leading = 0
    while leading < len(headers) - 1 and (
        (holds_labels[leading] and (is_alone[leading] or not leading))
        or (not leading and not headers[0][0])
        or (any(accompanies(cell, among_wells) for cell in headers[leading]) and (is_alone[leading] or not leading))
    ):  # fmt: skip
        leading += 1
    numbered = np.flatnonzero(holds_values).tolist()
    ranks = {c: min((rank for cell in headers[c] if (rank := x_rank(cell)) is not None), default=9) for c in numbered}
    given = [c for c in numbered if any(matching(name, [*headers[c], table.cells.columns[c]]) for name in roles.x)]
    likely = [c for c in numbered if ranks[c] < 9 and (c < leading or (ranks[c] == 0 and is_alone[c]))]
    first = [
        c for c in numbered[:1] if c <= leading and not (well_key(headers[c][-1]) or TASK_WORDS.search(headers[c][-1]))
    ]
    if not (given or likely or first):
        return None
    x = (given or sorted(likely, key=lambda c: ranks[c]) or first)[0]
    name = next((cell for cell in headers[x] if x_rank(cell) is not None), headers[x][-1])
    again = [
        c
        for c in numbered
        if c > x + 1 and name and stem(name) in map(stem, headers[c]) and (ranks[c] < 9 or name in headers[c])
    ]
    fields = {table.find(name) for name in table.split([*roles.others, *roles.task_parts(table)])}
    beside = [
        c
        for c in range(len(headers))
        if c != x and c not in again
        and (c < leading or (is_alone[c] and (holds_labels[c] or table.cells.columns[c] in fields
             or (among_wells and accompanies(headers[c][-1], True)))))
    ]  # fmt: skip
    tasks = sorted(set(range(len(headers))) - {x, *again, *beside})
    return Series([x, *again], tasks, [c for c in beside if not is_row_number(table, c)], name) if tasks else None


def gather_columns(table: Table, roles: Roles, unnamed: Sequence[str]) -> Gathered:
    """`unnamed` are the parts of the task's name that no column has. The last of them name the headers."""
    series = find_series(table, roles)
    if series is None:
        raise InputError(
            f"{table.name} has no column of x with others beside it. Name it with --x: {some(table.columns)}."
        )
    table, across, lines = _labels(table, series, roles)
    cells = table.cells.iloc[:, across].to_numpy(object)
    table = table.without((pd.isna(cells) | (cells == "")).all(axis=1), "no reading", serious=False)
    unique = [line for line in lines if len(set(line)) == len(line)]
    parts = unique[-1:] or lines
    default = table.across or ("well" if are_wells(parts[-1]) else "task")
    corners = {tuple(np.array(spread(line), object)[across]): line[series.x[0]] for line in table.lines}
    groups = [corners.get(tuple(line)) or f"group {n}".removesuffix(" 1") for n, line in enumerate(parts[:-1], 1)]
    names = [*(name if name != series.x_name else "group" for name in groups), default, *unnamed][-len(parts) :]
    further = [line for line in lines if not any(line is part for part in parts)]
    by_column = dict(zip(names, parts, strict=True)) | {
        f"header {n}" if n > 1 else "header": line for n, line in enumerate(further, 1)
    }

    x, y = roles.x[0] if roles.x else series.x_name or "x", roles.y[0] if roles.y else "y"
    x = series.x_name if roles.x and not roles.of_model and matching(x, [series.x_name]) else x
    beside = {table.cells.columns[c]: table.cells.iloc[:, c] for c in series.beside if table.cells.columns[c]}
    columns, rows = np.indices((len(across), len(table.cells))).reshape(2, -1)
    x_cells = table.cells.iloc[:, series.x[0]]
    date = date_beside(table, x_cells.name, ()) if table.columns.count(x_cells.name) == 1 else None
    if date in beside:
        x_cells = with_timestamps(table, [f"{date}+{x_cells.name}"]).cells.iloc[:, -1]
    long = gather(table, across, rows, columns, y, by_row={x: x_cells} | beside, by_column=by_column)
    if len(series.x) > 1:
        own = np.maximum(np.searchsorted(series.x, across) - 1, 0)
        long = long.with_column(x, table.cells.iloc[:, series.x].to_numpy(object)[rows, own[columns]])
    holds_values = column_kinds(table)[0]
    wanted = {table.find(name) for name in table.split(roles.names)} | {date}
    left_out = [
        name for c in series.beside if holds_values[c] and (name := table.cells.columns[c]) not in {*wanted, ""}
    ]
    for name in by_column.keys() - set(names):
        long = long.noting(f"a line of the header, with {some(dict.fromkeys(by_column[name]))}, is the column {name!r}")
    if left_out:
        long = long.noting("neither x nor a task", serious=True, columns=left_out)
    units = {x: table.unit(table.cells.columns[series.x[0]]), y: _shared_unit(table, across)}
    if series.x_name and x_rank(series.x_name) is None and not any(matching(name, [series.x_name]) for name in roles.x):
        long = long.noting(f"the first column, {series.x_name!r}, is taken for x", serious=not roles.of_model)
    long = dataclasses.replace(long, units={name: unit for name, unit in units.items() if unit})
    return Gathered(long, "columns", tuple(names), (x,), (y,))


def _labels(table: Table, series: Series, roles: Roles) -> tuple[Table, list[int], list[list[str]]]:
    """The columns to read, and their cells in each line of the header that tells them apart."""
    lines = np.array([spread(line) for line in table.lines or [table.cells.columns]], object)[:, series.tasks]
    keep = (lines != "").any(axis=0) & ~(lines == series.x_name).all(axis=0)
    reasons = {"it has no header": ~keep}
    for line in lines if len(lines) > 1 else ():
        is_y = np.array([name_key(cell) in map(name_key, roles.y) for cell in line])
        is_average = np.array([is_mean(cell) for cell in line]) & all(map(is_summary_word, line))
        if is_y.any() or is_average.any():
            reasons[f"only {line[is_y | is_average][0]!r} is read"] = ~(is_y | is_average)
            keep &= is_y | is_average
    for reason, columns in reasons.items():
        if columns.any():
            names = [table.cells.columns[c] or f"number {c + 1}" for c in np.array(series.tasks)[columns]]
            table = table.noting(reason, serious=True, columns=names)
    if not keep.any():
        raise InputError(f"In {table.name}, no column beside {series.x_name!r} has a header.")
    varying = [line.tolist() for line in lines[:, keep] if len(set(line)) > 1] or [lines[-1, keep].tolist()]
    telling = [line for index, line in enumerate(varying) if not (index and are_replicates(line))]
    if len(set(zip(*telling, strict=True))) < keep.sum():
        table = table.noting("columns under one header are replicates of one task")
    return table, np.array(series.tasks)[keep].tolist(), telling


def _shared_unit(table: Table, across: Sequence[int]) -> str:
    units = {table.units.get(table.cells.columns[column], "") for column in across}
    return units.pop() if len(units) == 1 else ""

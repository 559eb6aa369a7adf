"""A row for each task, and a column for each x."""

import collections
import dataclasses
import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from informed_np.core.errors import InputError, some
from informed_np.tables.layouts.gathering import Gathered, gather
from informed_np.tables.layouts.labels import accompanies, are_a_plate, are_replicates, are_wells, fill_merged
from informed_np.tables.layouts.roles import Roles, column_kinds, groups, is_row_number
from informed_np.tables.layouts.x_headers import XHeaders, x_headers
from informed_np.tables.names import TASK_WORDS, has_time_unit, split_unit, stem, x_rank
from informed_np.tables.parsing.cells import as_text
from informed_np.tables.table import Table, matching

_MOST_LEADING = 6


class _X(NamedTuple):
    """The cells of x, one for each column of readings, and their name if the table gives one."""

    name: str
    cells: list


def gather_rows(table: Table, roles: Roles, unnamed: Sequence[str]) -> Gathered:
    """`unnamed` are the parts of the task's name that no column has. The last names the rows' labels."""
    width = table.cells.shape[1]
    headers = (
        x_headers(table, fewest=1) if table.lines else XHeaders({column: str(column) for column in range(1, width)})
    )
    if not headers.x:
        examples = "such as 0.5, 13:05 or day_3"
        raise InputError(f"No header of {table.name} is an x, {examples}. It has {some(table.columns)}.")
    across = list(headers.x)
    beside = [column for column in range(width) if column not in headers.x]
    beside = [column for column in beside if not is_row_number(table, column)] or beside
    named = table.headers_for(roles.task_parts(table))
    labels = [column for column in beside if table.cells.columns[column] in named] or _label_columns(
        table, beside, roles
    )
    table, x_name = _x_name(table, headers, [] if named else labels, roles)
    x = _X(x_name, list(headers.x.values()))
    above: dict[str, list] = {}
    if len(labels) == 1:
        table, above = _without_named_rows(table, labels[0], across, roles)
        table, x = _without_leading_rows(table, labels[0], across, roles, x)

    names = table.cells.columns
    rest = {names[column]: table.cells.iloc[:, column] for column in beside if names[column] and column not in labels}
    task = {names[column] or f"task {column + 1}": table.cells.iloc[:, column] for column in labels}
    if not named and len(labels) < 2 and (labels or not roles.of_model):
        task = _named_task(table, labels, beside, unnamed, x.name)
    table = _noting_other_columns(table, headers, rest, task, roles)
    x_column, y = roles.x[0] if roles.x else x.name or "x", roles.y[0] if roles.y else "y"
    rows, columns = np.indices((len(table.cells), len(across))).reshape(2, -1)
    long = gather(table, across, rows, columns, y, task | rest, {x_column: x.cells} | above | _grouping(table, headers))
    unit = split_unit(x.name)[1] or split_unit(headers.name)[1]
    long = dataclasses.replace(long, from_header=(x_column, *above), units={**long.units, x_column: unit})
    return Gathered(long, "rows", tuple(task), (x_column,), (y,))


def _label_columns(table: Table, beside: Sequence[int], roles: Roles) -> list[int]:
    """One column that differs in every row, or else those of labels that between them tell most rows apart."""
    fields = table.headers_for(roles.others)
    free = [c for c in beside if table.cells.columns[c] not in fields and table.cells.iloc[:, c].notna().any()]
    holds_labels = column_kinds(table).labels
    is_named = {c: bool(TASK_WORDS.search(table.cells.columns[c])) for c in free}
    likely = sorted((c for c in free if holds_labels[c] or is_named[c] or c == free[0]), key=lambda c: not is_named[c])
    if roles.of_model and len(table.cells) == 1 and not any(is_named.values()) and all(table.cells.columns[likely]):
        return []
    unique = [c for c in likely if table.cells.iloc[:, c].is_unique]
    chosen: list[int] = []
    count = 1
    for column in unique[:1] or likely[:_MOST_LEADING]:
        if (more := groups([table.cells.iloc[:, c] for c in (*chosen, column)]).max(initial=0) + 1) > count:
            chosen, count = [*chosen, column], more
    return sorted(chosen) or likely[:1]


def _x_name(table: Table, headers: XHeaders, labels: Sequence[int], roles: Roles) -> tuple[Table, str]:
    """A header to the left of the x's may say what they are, as `Time [s]` does, and not what stands below it."""
    before = min(headers.x) - 1
    if len(table.lines) > 1 and before >= 0 and x_rank(name := table.lines[headers.line][before]) == 0:
        names = list(table.cells.columns)
        names[before] = next((line[before] for line in table.lines if line[before] not in ("", name)), names[before])
        return dataclasses.replace(table, cells=table.cells.set_axis(names, axis=1)), name
    if not labels:
        return table, ""
    corner = table.cells.columns[labels[0]]
    return table, table.across or (corner if x_rank(corner) in (0, 1) or _is_given(corner, roles) else "")


def _is_given(name: str, roles: Roles) -> bool:
    return any(matching(x, [name]) for x in roles.x)


def _without_named_rows(table: Table, label: int, across: list[int], roles: Roles) -> tuple[Table, dict[str, list]]:
    """A leading row that the user has named, such as the temperature as an input, is a column of the long table."""
    labels = [as_text(cell) for cell in table.cells.iloc[:_MOST_LEADING, label]]
    names = [name for name in table.split(roles.others) if not table.find(name)]
    rows = sorted({labels.index(found) for name in names for found in matching(name, labels)})
    above = {labels[row]: table.cells.iloc[row, across].tolist() for row in rows}
    return table.only(~np.isin(np.arange(len(table.cells)), rows)), above


def _without_leading_rows(table: Table, label: int, across: list[int], roles: Roles, x: _X) -> tuple[Table, _X]:
    """Plate readers put the time and the temperature in rows above the wells. The time is a better x than the cycle."""
    labels = [as_text(cell) for cell in table.cells.iloc[:100, label]]
    among_wells, stems = are_a_plate(labels), collections.Counter(map(stem, labels))
    leading = list(
        itertools.takewhile(
            lambda text: stems[stem(text)] == 1 and accompanies(text, among_wells), labels[:-1][:_MOST_LEADING]
        )
    )
    x_rows = [row for row, text in enumerate(leading) if _is_given(text, roles)]
    if not (x_rows or _is_given(x.name, roles) or x_rank(x.name) == 0):
        x_rows = [row for row, text in enumerate(leading) if x_rank(text) == 0 or has_time_unit(text)]
    # Without any other sign, a row named Dose or Temp may be a task.
    if not (among_wells or x.name or x_rows or all(re.search(r"[°º(\[]", text) for text in leading)):
        return table, x
    is_leading = np.arange(len(table.cells)) < len(leading)
    left_out = is_leading.copy()
    for row in x_rows[:1]:
        x, left_out[row] = _X(leading.pop(row), table.cells.iloc[row, across].tolist()), False
        table = table.noting(f"x is taken from row {table.cells.index[row]}, {x.name!r}, and not from the header")
    return table.leaving_out(left_out, f"{some(leading)}: no task").only(~is_leading), x


def _named_task(
    table: Table, labels: Sequence[int], beside: Sequence[int], unnamed: Sequence[str], x_name: str
) -> dict[str, pd.Series]:
    """The one column of labels, or the rows' numbers, under the user's name for the task or one that fits."""
    cells = table.cells.iloc[:, labels[0]] if labels else pd.Series(table.cells.index, table.cells.index)
    header = str(cells.name) if labels and table.lines else ""
    is_wells = are_wells([as_text(cell) for cell in cells[:100]])
    if unnamed and header and not is_wells and column_kinds(table).labels[[c for c in beside if c not in labels]].any():
        table.column(unnamed[-1])  # With several columns of labels, a name that none has is a slip.
    if unnamed:
        return {unnamed[-1]: cells}
    if header and header != x_name and x_rank(header) not in (0, 1):
        return {header: cells}
    return {"well" if is_wells else "task": cells}


def _grouping(table: Table, headers: XHeaders) -> dict[str, list[str]]:
    """Another line of the header that groups the columns, as OD and GFP would. Replicates' numbers don't."""
    for index, line in enumerate(map(fill_merged, table.lines)):
        cells = [line[column] for column in headers.x]
        if index != headers.line and 1 < len(set(cells)) < len(cells) and not are_replicates(cells):
            return {"header": cells}
    return {}


def _noting_other_columns(
    table: Table, headers: XHeaders, rest: dict[str, pd.Series], task: dict[str, pd.Series], roles: Roles
) -> Table:
    """This layout is a guess from the headers, so say what the guess leaves out."""
    wanted, names = table.headers_for(roles.names), table.cells.columns
    left = [name for name in rest if name not in wanted]
    row_task = groups(list(task.values()) or [np.zeros(len(table.cells))])
    for name in left:
        if headers.label and x_rank(name) is not None and rest[name].groupby(row_task).nunique().max() > 1:
            shown = some(names[list(headers.x)], 3)
            raise InputError(
                f"In {table.name}, {shown} look like a column for each x, but {name!r} varies within a task. If a row "
                "is one reading, name its columns with --x and --y. If those columns are tasks, give --layout=columns."
            )
    with_values = set(names[column_kinds(table).values])
    numeric = [name for name in left if name in with_values]
    after = range(min(headers.x), len(names))
    numeric += [
        f"{column + 1}, which has no header" for column in after if not names[column] and column not in headers.x
    ]
    if numeric:
        return table.noting(
            f"these columns hold numbers, but their headers are no x: {some(numeric, 10)}", serious=True
        )
    return table

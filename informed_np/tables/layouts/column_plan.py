"""If each task were a column: which columns would be x, which tasks, and which neither."""

import dataclasses
import itertools
from collections.abc import Sequence

import numpy as np
import pandas as pd

from informed_np.tables.layouts.labels import accompanies, are_a_plate
from informed_np.tables.layouts.roles import Roles, column_kinds, is_row_number
from informed_np.tables.names import X_WORDS, has_time_unit, is_task_name, split_unit, stem, well_key, x_rank
from informed_np.tables.table import Table, matching


@dataclasses.dataclass(frozen=True)
class ColumnPlan:
    """Columns by position. Each of `tasks` is read against the last of `x` before it, and `beside` are neither."""

    x: list[int]
    tasks: list[int]
    beside: list[int]
    x_name: str


def plan_columns(table: Table, roles: Roles) -> ColumnPlan | None:
    """None if no column can be x, or none a task."""
    kinds, names = column_kinds(table), table.cells.columns
    lines = table.lines or (tuple(names),)
    headers = [[cell for cell in cells if cell] or [""] for cells in zip(*lines, strict=True)]
    if headers[0][-1] not in names[0]:  # The name of pandas' index has a line of its own.
        headers[0].append(names[0])
    among_wells = any(are_a_plate([cell for cell in line if cell]) for line in lines)
    # A task's header is mostly one of a series, and the time's or the temperature's is not.
    is_alone = ~pd.Series([stem(cells[-1]) for cells in headers]).duplicated(keep=False).to_numpy()

    def is_no_task(column: int) -> bool:
        cells = [] if any(map(well_key, headers[column])) else headers[column]
        is_companion = kinds.labels[column] or any(accompanies(cell, among_wells) for cell in cells if cell)
        return is_companion and is_alone[column] if column else is_companion or not headers[0][0]

    leading = len(list(itertools.takewhile(is_no_task, range(len(headers) - 1))))
    numbered = np.flatnonzero(kinds.values).tolist()
    x = _x_column(headers, names, numbered, leading, is_alone, roles)
    if x is None:
        return None
    name = next((cell for cell in headers[x] if x_rank(cell) is not None), headers[x][-1])
    again = [column for column in numbered if column > x + 1 and name and _repeats(name, headers[column])]
    wanted = table.headers_for([*roles.others, *roles.task_parts(table)])

    def stands_beside(column: int) -> bool:
        is_other = kinds.labels[column] or names[column] in wanted
        is_condition = among_wells and accompanies(headers[column][-1], among_wells, is_leading=False)
        return column < leading or (is_alone[column] and (is_other or is_condition))

    others = sorted(set(range(len(headers))) - {x, *again})
    beside = [column for column in others if stands_beside(column)]
    tasks = sorted(set(others) - set(beside))
    return ColumnPlan([x, *again], tasks, [c for c in beside if not is_row_number(table, c)], name) if tasks else None


def _x_column(
    headers: list[list[str]], names: pd.Index, numbered: list[int], leading: int, is_alone: np.ndarray, roles: Roles
) -> int | None:
    """The one that the user named, or else the likeliest by its name, or else the first that has values."""
    for column in numbered if roles.x else ():
        if any(matching(name, [*headers[column], names[column]]) for name in roles.x):
            return column
    ranks = [
        (rank, column)
        for column in numbered
        for rank in map(x_rank, headers[column])
        if rank is not None and (column < leading or (rank == 0 and is_alone[column]))
    ]
    ranks += [(0, column) for column in numbered if column < leading and has_time_unit(headers[column][-1])]
    if ranks:
        return min(ranks)[1]
    if numbered and numbered[0] <= leading:
        header = headers[numbered[0]][-1]
        return None if well_key(header) or is_task_name(header) else numbered[0]
    return None


def _repeats(x_name: str, cells: Sequence[str]) -> bool:
    """Whether a column is a further x, as `Time 2` or `time (min)` is beside `Time 1` or `time (h)`."""
    if x_rank(x_name) is None:
        return x_name in cells
    words = [next((m[0].lower() for words in X_WORDS if (m := words.search(cell))), None) for cell in (x_name, *cells)]
    is_time = x_rank(x_name) == 0 and words[0] in words[1:]
    return is_time or stem(split_unit(x_name)[0]) in (stem(split_unit(cell)[0]) for cell in cells)

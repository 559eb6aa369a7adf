"""Whether a task has many rows, one row or one column. In doubt, it asks."""

import dataclasses
import difflib
import re

import numpy as np
import pandas as pd

from informed_np.core.errors import InputError, some
from informed_np.tables.layouts.column_plan import ColumnPlan, plan_columns
from informed_np.tables.layouts.labels import are_a_series, are_wells, fill_merged
from informed_np.tables.layouts.plate_maps import is_plate_grid
from informed_np.tables.layouts.roles import Roles, column_kinds, is_row_number
from informed_np.tables.layouts.x_headers import XHeaders, x_headers
from informed_np.tables.names import (
    QUANTITY_WORDS,
    TASK_WORDS,
    X_WORDS,
    Y_WORDS,
    is_task_name,
    name_key,
    split_unit,
    x_rank,
)
from informed_np.tables.parsing.cells import Spelling, as_text, sample
from informed_np.tables.parsing.kinds import guess_kind
from informed_np.tables.parsing.numbers import with_either_mark
from informed_np.tables.table import Table, matching


def readings_merit(table: Table, roles: Roles) -> int:
    """How likely a block is to be the readings: from 0 for settings or a plate map, up to one with all the names."""
    names = [*roles.x, *roles.y]
    # Numbers name the columns of a table without a header, and stand in any line of settings by chance.
    has = [any(matching(part, table.columns) for part in (name, *re.split("[,+]", name))) for name in names]
    is_by_number = all(name.replace(",", "").isdigit() for name in names)
    has_task = any(matching(part, table.columns) for part in [roles.task, *roles.task.split(",")]) if roles.task else 0
    if roles.y and all(has) and (bool(table.lines) != is_by_number):
        return 4 + has_task
    if table.cells.shape[1] < 2 or column_kinds(table).values.sum() < 2 or (is_plate_grid(table) and not has_task):
        return 0
    if x_headers(table).x:
        return 2 + has_task
    return 0 if len(table.cells) < 3 else 1 + any(x_rank(name) is not None for name in table.columns[:20])


def layout_of(table: Table, roles: Roles, usual: str | None, has_files: bool) -> str:
    """`usual` is the layout that a model was fitted on. With `has_files`, a task that is no column may be the file."""
    if (
        len(roles.x) > 1
        or len(roles.y) > 1
        or not (table.lines and table.cells.shape[1])
        or any(map(table.find, roles.y))
    ):
        return "long"
    # A context may be short. But two numbers with no id before them are a reading, in a table without a header.
    has_ids = roles.of_model and column_kinds(table).labels[0]
    fewest = 1 if usual == "rows" else 2 if has_ids else 3
    has_x = not table.headers_for(roles.x).isdisjoint(table.cells.columns[column_kinds(table).values])
    headers = XHeaders({}) if has_x else x_headers(table, fewest)
    plan = plan_columns(table, dataclasses.replace(roles, task=None))
    if plan and len(plan.x) > 1 and x_rank(plan.x_name) is not None and len(table.lines) > 1:
        return "columns"  # Whatever the names above the pairs look like.
    plan = None if plan is None or plan.x[0] in headers.x else plan
    parts = roles.task_parts(table)
    if parts and all(map(table.find, parts)):
        if plan and table.find(parts[0]) == table.cells.columns[plan.x[0]]:
            _check_task_is_no_x(table, headers, plan)
        return "rows" if headers.x else "long"
    if headers.label and len(headers.x) == table.cells.shape[1] and not roles.of_model and not _are_x(headers):
        raise InputError(
            f"{table.name} has only {some(table.columns, 3)}, and no column of x or of ids. If each column is a task, "
            "add a column of x. If each row is one, give --layout=rows."
        )
    if headers.x:
        return "rows" if plan is None else _rows_or_columns(table, headers, plan, usual)
    # A task that is named, and is no column of the only file, can only be what the headers are.
    names_headers = bool(parts) and not roles.of_model and not has_files
    return "columns" if plan and _are_tasks(table, plan, roles, usual, names_headers) else "long"


def _check_task_is_no_x(table: Table, headers: XHeaders, plan: ColumnPlan) -> None:
    """With --task=Time, a table with a column for each task would be read transposed."""
    is_time = X_WORDS[0].fullmatch(split_unit(plan.x_name)[0]) and _rises(table, plan)
    if is_time and not headers.x:
        raise InputError(
            f"In {table.name}, {plan.x_name!r} differs in every row, and looks like x and not like a task's id. If "
            "each other column is a task, leave out --task, or give --layout=columns."
        )
    if is_time and not _are_x(headers) and (headers.label or _are_ids(headers)):
        raise _doubt(table, plan)


def _are_tasks(table: Table, plan: ColumnPlan, roles: Roles, usual: str | None, names_headers: bool) -> bool:
    """Whether the columns beside x are tasks, and not several measures of one task, such as voltage and current."""
    upper, names = (np.array(fill_merged(table.lines[line]), object)[plan.tasks].tolist() for line in (0, -1))
    is_slip = any(difflib.get_close_matches(name_key(y), map(name_key, names), 1, 0.75) for y in roles.y if len(y) > 1)
    if is_slip or _has_task_column(table, plan):
        return False
    if are_a_series(names) or are_a_series(upper) or len(plan.x) > 1 or table.across:
        return True
    if table.cells.iloc[:, plan.x[0]].nunique() <= 0.6 * len(table.cells) or any(map(Y_WORDS.search, names)):
        return False
    if usual == "columns":
        return True
    if len(names) < 2 or any(map(QUANTITY_WORDS.search, names)) or len(set(map(table.unit, names))) > 1:
        return False
    return names_headers or ((not roles.y or roles.of_model) and _are_alike(table, plan))


def _rows_or_columns(table: Table, headers: XHeaders, plan: ColumnPlan, usual: str | None) -> str:
    """Both the headers and the first column could be x."""
    rank = x_rank(plan.x_name)
    has_labels = column_kinds(table).labels[plan.beside].any()
    if (_are_x(headers) and rank != 0) or is_task_name(plan.x_name) or (has_labels and not headers.label):
        return "rows"
    if headers.label:
        if _has_task_column(table, plan):
            return "long"
        is_x = _rises(table, plan) and not is_row_number(table, plan.x[0])
        if rank is not None or is_x or headers.label in tuple("abcdefgh"):  # A row of wells.
            return "columns"
    elif _are_ids(headers) and (
        rank == 0 or guess_kind(sample(table.cells.iloc[:, plan.x[0]], 50), Spelling()) == "time"
    ):
        return "columns"
    if usual in ("rows", "columns"):
        return usual
    raise _doubt(table, plan)


def _are_ids(headers: XHeaders) -> bool:
    """Whether numbers in the header count up from 1 or more, or are codes such as 101 and 205."""
    numbers = with_either_mark(list(headers.x.values()))
    counts_up = numbers.min() > 0 and np.mean(np.diff(numbers) == 1) > 0.8
    return bool((numbers % 1 == 0).all() and (counts_up or numbers.min() > 99))


def _are_x(headers: XHeaders) -> bool:
    """Whether the headers say that they are x's: as times, dates or measures, or by a label such as `day_`."""
    if headers.label:
        return x_rank(headers.name) is not None or " " in next(iter(headers.x.values()), "")
    return bool(headers.x) and np.isnan(with_either_mark(list(headers.x.values()))).mean() > 0.5


def _has_task_column(table: Table, plan: ColumnPlan) -> bool:
    """As a long table has: ids by name, or labels beside headers that are no wells."""
    names, labels = table.cells.columns, column_kinds(table).labels
    if are_wells([names[column] for column in plan.tasks]):
        return False
    by_name = [c for c in (*plan.beside, *plan.tasks) if TASK_WORDS.fullmatch(names[c])]
    return any(table.cells.iloc[:, c].nunique() > 1 for c in (*by_name, *(c for c in plan.beside if labels[c])))


def _rises(table: Table, plan: ColumnPlan) -> bool:
    texts = [as_text(cell) for cell in table.cells.iloc[:200, plan.x[0]]]
    numbers = with_either_mark(texts)
    return len(set(texts)) == len(texts) > 1 and not (np.diff(numbers) < 0).any()


def _are_alike(table: Table, plan: ColumnPlan) -> bool:
    """Whether the columns are of one size, as tasks are and different quantities seldom are."""
    cells = table.cells.iloc[:: 1 + len(table.cells) // 50, plan.tasks[:50]].to_numpy(object)
    sizes = pd.DataFrame(np.abs(with_either_mark(list(map(as_text, cells.ravel())))).reshape(cells.shape)).max()
    return bool(sizes.max() < 30 * sizes.quantile(0.25, "lower"))


def _doubt(table: Table, plan: ColumnPlan) -> InputError:
    first = some(map(as_text, table.cells.iloc[:3, plan.x[0]]), 3)
    across = some([table.cells.columns[column] for column in plan.tasks], 3)
    return InputError(
        f"{table.name} can be read two ways. If x is the column {plan.x_name!r} ({first}) and each other column is a "
        f"task, give --layout=columns. If x is in the header ({across}) and each row is a task, give --layout=rows."
    )

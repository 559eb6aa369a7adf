"""Whether a task has many rows, one row or one column. In doubt, it asks."""

import dataclasses
import difflib
import re

import numpy as np
import pandas as pd

from informed_np.core.errors import InputError, some
from informed_np.tables.layouts.columns import Series, find_series
from informed_np.tables.layouts.plate_maps import is_plate_grid
from informed_np.tables.layouts.roles import Roles, column_kinds, is_row_number
from informed_np.tables.layouts.rows import WideHeaders, wide_headers
from informed_np.tables.layouts.series import are_a_series, are_wells, spread
from informed_np.tables.names import QUANTITY_WORDS, TASK_WORDS, X_WORDS, Y_WORDS, name_key, split_unit, x_rank
from informed_np.tables.parsing.cells import Spelling, as_text, sample
from informed_np.tables.parsing.kinds import guess_kind
from informed_np.tables.parsing.numbers import with_either_mark
from informed_np.tables.table import Table, matching


def merit(table: Table, roles: Roles) -> int:
    """How likely a block is to be the readings: from 0 for settings or a plate map, up to one with all the names."""
    names = [*roles.x, *roles.y]
    # Numbers name the columns of a table without a header, and stand in any line of settings by chance.
    has = [any(matching(part, table.columns) for part in (name, *re.split("[,+]", name))) for name in names]
    is_by_number = all(name.replace(",", "").isdigit() for name in names)
    has_task = any(matching(part, table.columns) for part in [roles.task, *roles.task.split(",")]) if roles.task else 0
    if roles.y and all(has) and (bool(table.lines) != is_by_number):
        return 4 + has_task
    if table.cells.shape[1] < 2 or column_kinds(table)[0].sum() < 2 or (is_plate_grid(table) and not has_task):
        return 0
    if wide_headers(table).x:
        return 2 + has_task
    return 0 if len(table.cells) < 3 else 1 + any(x_rank(name) is not None for name in table.columns[:20])


def layout_of(table: Table, roles: Roles, usual: str | None, has_files: bool) -> str:
    """`usual` is the layout that a model was fitted on. With `has_files`, a task that is no column may be the file."""
    if len(roles.x) > 1 or len(roles.y) > 1 or not table.lines or any(map(table.find, roles.y)):
        return "long"
    holds_values = dict(zip(table.cells.columns, column_kinds(table)[0], strict=True))
    has_x = any(holds_values[header] for name in roles.x if (header := table.find(name)))
    headers = WideHeaders({}) if has_x else wide_headers(table, fewest=1 if usual == "rows" else 3)
    parts = roles.task_parts(table)
    series = find_series(table, dataclasses.replace(roles, task=None))
    if headers.x and series and series.x[0] in headers.x:
        series = None
    if parts and all(map(table.find, parts)):
        is_x = series is not None and table.find(parts[0]) == table.cells.columns[series.x[0]]
        is_time = series is not None and X_WORDS[0].fullmatch(split_unit(series.x_name)[0])
        has_tasks = not headers.x or (not _are_x(table, headers) and (headers.label or _are_ids(headers)))
        if series and is_x and is_time and has_tasks and _rises(table, series):
            raise _doubt(table, series) if headers.x else _task_is_x(table, series)
        return "rows" if headers.x else "long"
    if headers.label and len(headers.x) == table.cells.shape[1] and not roles.of_model and not _are_x(table, headers):
        raise InputError(
            f"{table.name} has only {some(table.columns, 3)}, and no column of x or of ids. If each column is a task, "
            "add a column of x. If each row is one, give --layout=rows."
        )
    if headers.x:
        return "rows" if series is None else _rows_or_columns(table, headers, series, usual)
    if series is None or _has_task_column(table, series):
        return "long"
    upper, names = (np.array(spread(table.lines[line]), object)[series.tasks].tolist() for line in (0, -1))
    if any(difflib.get_close_matches(name_key(y), list(map(name_key, names)), 1, 0.75) for y in roles.y if len(y) > 1):
        return "long"
    if are_wells(names) or are_a_series(names) or are_a_series(upper) or len(series.x) > 1 or table.across:
        return "columns"
    is_one_curve = _distinct_x(table, series) and not any(map(Y_WORDS.search, names))
    if usual == "columns" and is_one_curve:
        return "columns"
    if (
        len(names) < 2
        or not is_one_curve
        or any(map(QUANTITY_WORDS.search, names))
        or len({*map(table.unit, names)}) > 1
    ):
        return "long"
    is_named_so = bool(parts) and not roles.of_model and not has_files
    return "columns" if is_named_so or ((not roles.y or roles.of_model) and _are_alike(table, series)) else "long"


def _rows_or_columns(table: Table, headers: WideHeaders, series: Series, usual: str | None) -> str:
    """Both the headers and the first column could be x."""
    rank, cells = x_rank(series.x_name), table.cells.iloc[:, series.x[0]]
    has_labels = any(column_kinds(table)[1][series.beside])
    if _are_x(table, headers) and rank != 0:
        return "rows"
    if (TASK_WORDS.search(series.x_name) and rank is None) or (has_labels and not headers.label):
        return "rows"
    if headers.label:
        if _has_task_column(table, series):
            return "long"
        is_x = _rises(table, series) and not is_row_number(table, series.x[0])
        if rank is not None or is_x or headers.label in tuple("abcdefgh"):
            return "columns"
    if (rank == 0 or guess_kind(sample(cells, 50), Spelling()) == "time") and not headers.label and _are_ids(headers):
        return "columns"
    if usual in ("rows", "columns"):
        return usual
    raise _doubt(table, series)


def _are_ids(headers: WideHeaders) -> bool:
    """Whether numbers in the header count up from 1 or more, or are codes such as 101 and 205."""
    numbers = with_either_mark(list(headers.x.values()))
    counts_up = numbers.min() > 0 and np.mean(np.diff(numbers) == 1) > 0.8
    return bool((numbers % 1 == 0).all() and (counts_up or numbers.min() > 99))


def _are_x(table: Table, headers: WideHeaders) -> bool:
    """Whether the headers say that they are x's: as times, dates or measures, or by a label such as `day_`."""
    if headers.label:
        return x_rank(headers.label.strip(" _-=.")) is not None or " " in next(iter(headers.x.values()), "")
    return bool(headers.x) and np.isnan(with_either_mark(list(headers.x.values()))).mean() > 0.5


def _has_task_column(table: Table, series: Series) -> bool:
    """As a long table has: ids by name, or labels beside headers that are no wells."""
    names, labels = table.cells.columns, column_kinds(table)[1]
    if are_wells([names[column] for column in series.tasks]):
        return False
    by_name = [c for c in (*series.beside, *series.tasks) if TASK_WORDS.fullmatch(names[c])]
    return any(table.cells.iloc[:, c].nunique() > 1 for c in (*by_name, *(c for c in series.beside if labels[c])))


def _distinct_x(table: Table, series: Series) -> bool:
    return table.cells.iloc[:, series.x[0]].nunique() > 0.6 * len(table.cells)


def _rises(table: Table, series: Series) -> bool:
    texts = [as_text(cell) for cell in table.cells.iloc[:200, series.x[0]]]
    numbers = with_either_mark(texts)
    return len(set(texts)) == len(texts) > 1 and not (np.diff(numbers) < 0).any()


def _are_alike(table: Table, series: Series) -> bool:
    """Whether the columns are of one size, as tasks are and different quantities seldom are."""
    cells = table.cells.iloc[:: 1 + len(table.cells) // 50, series.tasks[:50]].to_numpy(object)
    sizes = pd.DataFrame(np.abs(with_either_mark(list(map(as_text, cells.ravel())))).reshape(cells.shape)).max()
    return bool(sizes.max() < 30 * sizes.quantile(0.25, "lower"))


def _doubt(table: Table, series: Series) -> InputError:
    first = some(map(as_text, table.cells.iloc[:3, series.x[0]]), 3)
    across = some([table.cells.columns[column] for column in series.tasks], 3)
    return InputError(
        f"{table.name} can be read two ways. If x is the column {series.x_name!r} ({first}) and each other column is a "
        f"task, give --layout=columns. If x is in the header ({across}) and each row is a task, give --layout=rows."
    )


def _task_is_x(table: Table, series: Series) -> InputError:
    return InputError(
        f"In {table.name}, {series.x_name!r} differs in every row, and looks like x and not like a task's id. If each "
        "other column is a task, leave out --task, or give --layout=columns."
    )

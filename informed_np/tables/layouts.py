"""A table of readings, in long form (a row for each reading) or wide form (a row for each task), as arrays."""

import dataclasses
import re
from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd
from jaxtyping import Float, Int

from informed_np.core import limits
from informed_np.core.errors import InputError, some, warn
from informed_np.tables.cells import Spelling, is_missing, looks_numeric, parse_numbers
from informed_np.tables.dates import looks_like_date, looks_like_time
from informed_np.tables.kinds import guess_kind, parse
from informed_np.tables.table import Table
from informed_np.tables.task_ids import read_ids


@dataclasses.dataclass(frozen=True)
class Readings:
    """In the user's units. Each reading has every x, and at least one y.

    `task` indexes `ids` for each reading, and `row_task` for each of the table's rows. `kinds` has each x's kind.
    """

    table: Table
    ids: pd.Index
    row_task: Int[np.ndarray, " rows"]
    task: Int[np.ndarray, " readings"]
    x: Float[np.ndarray, "readings inputs"]
    y: Float[np.ndarray, "readings outputs"]
    kinds: tuple[str, ...]


def read_readings(
    table: Table,
    task: str | None,
    x: Mapping[str, str | None],
    y: Sequence[str],
    spelling: Spelling,
    positive: bool,
    others: Collection[str],
) -> Readings:
    """`x` maps names to kinds, where None means guess. Without `task`, all rows are of one task.

    `others` names the columns that are read elsewhere.
    """
    headers = wide_headers(table) if len(x) == len(y) == 1 and not any(table.find(name) for name in (*x, *y)) else {}
    # A row with no task and no reading is a note or a total's label.
    if task is not None:
        used = [table.column(name) for name in (task, *(headers or y))]
        table = table.only(~np.logical_and.reduce([(cells.isna() | (cells == "")).to_numpy(bool) for cells in used]))
    row_task, ids = read_ids(table, task) if task else (np.zeros(len(table.cells), int), pd.Index([""], dtype=object))

    if headers:
        _check_left_out(table, headers, [task or "", *others], row_task)
        limits.check(f"readings in {table.name}", len(table.cells) * len(headers), limits.ROWS)
        source = Table(f"the header of {table.name}", pd.DataFrame({"": headers.values()}), table.separator)
        x_cells, y_cells = [source.cells[""]], [table.column(name) for name in headers]
    else:
        source = table
        x_cells, y_cells = [table.column(name) for name in x], [table.column(name) for name in y]
    ys = np.column_stack([_parse_y(table, cells, spelling, positive) for cells in y_cells])
    has_y = ~np.isnan(ys).all(axis=1)
    if not headers and not has_y.all():
        x_cells, ys = [cells[has_y] for cells in x_cells], ys[has_y]
    # A sentinel such as 0 or 99 marks a gap in y, but is an ordinary x.
    x_spelling = dataclasses.replace(spelling, missing=_x_sentinels(spelling))
    kinds = tuple(x[name] or guess_kind(cells, spelling) or "number" for name, cells in zip(x, x_cells, strict=True))
    xs = np.column_stack([parse(kind, source, cells, x_spelling) for kind, cells in zip(kinds, x_cells, strict=True)])

    if headers:
        rows, columns = np.nonzero(~np.isnan(ys))
        return Readings(table, ids, row_task, row_task[rows], xs[columns], ys[rows, columns, None], kinds)
    has_x = ~np.isnan(xs).any(axis=1)
    if not has_x.all():
        first = x_cells[0].index[np.argmin(has_x)]
        warn(f"In {table.name}, {(~has_x).sum():,} reading(s) have no x and are left out, the first in row {first}.")
    return Readings(table, ids, row_task, row_task[has_y][has_x], xs[has_x], ys[has_x], kinds)


def _check_left_out(table: Table, headers: Collection[str], named: Sequence[str], row_task: np.ndarray) -> None:
    """Wide form is a guess from the headers, so say what the guess leaves out."""
    taken = {*headers, *map(table.find, named)}
    left = [name for name in table.columns if name not in taken]
    varying = [name for name in left if table.column(name).groupby(row_task).nunique().max() > 1]
    if varying:
        raise InputError(
            f"In {table.name}, {some(headers, 3)} look like a column for each x, but {some(varying, 3)} varies within "
            "a task. If a row is one reading, name its columns with --x and --y. Otherwise remove that column."
        )
    if left:
        warn(f"{table.name} is read with a column for each x ({some(headers, 3)}). Not read: {some(left, 10)}.")


def _parse_y(table: Table, cells: pd.Series, spelling: Spelling, positive: bool) -> Float[np.ndarray, " rows"]:
    if cells.dtype.kind in "mMc":
        raise InputError(f"In {table.name}, column {cells.name!r} must hold numbers, not {cells.dtype}.")
    values = parse_numbers(table, cells, spelling)
    if positive and (values <= 0).any():
        problem = "is not positive, which --log-y needs. If it marks a gap, name it with --missing."
        table.refuse(cells, values <= 0, problem)
    return values


def _x_sentinels(spelling: Spelling) -> tuple[str, ...]:
    """The missing-value markers that can't be mistaken for a real x: words, and runs of three nines or more."""
    marks = pd.Series(spelling.missing, dtype=object)
    return tuple(mark for mark, number in zip(marks, looks_numeric(marks), strict=True) if not number or "999" in mark)


def wide_headers(table: Table) -> dict[str, str]:
    """The x that each column of readings stands for: its header, or that without a shared label as in `day_1`.

    It is empty unless the table is in wide form.
    """
    names = pd.Series(table.columns, dtype=object)
    is_x = (looks_numeric(names) | looks_like_time(names) | looks_like_date(names)) & ~is_missing(names, Spelling())
    if is_x.sum() >= 3:
        return {name: name for name in names[is_x]}
    groups: dict[tuple[str, str], dict[str, str]] = {}
    for match in filter(None, (re.fullmatch(r"(.*?)((?<!\w)-)?(\d+(?:[.,:]\d+)*)(\D*)", name) for name in names)):
        groups.setdefault((match[1].casefold(), match[4].casefold()), {})[match[0]] = (match[2] or "") + match[3]
    for (label, unit), group in list(groups.items()):
        # Beside t0 and t1, the dash of t-1 is a sign.
        group |= {name: f"-{number}" for name, number in groups.get((f"{label}-", unit), {}).items()}
    largest = max(groups.values(), key=len, default={})
    return largest if len(largest) >= max(3, len(names) / 2) else {}

"""Which columns of a long table are the task, x and y, as the user named them or as the table shows."""

import dataclasses
import re
from collections.abc import Sequence
from typing import Self

import numpy as np
import pandas as pd
from jaxtyping import Bool

from informed_np.core.errors import InputError, some
from informed_np.tables.files.grid import TEXT, VALUE, cell_kinds
from informed_np.tables.names import TASK_WORDS, Y_WORDS, x_rank
from informed_np.tables.parsing.cells import Spelling, sample
from informed_np.tables.parsing.kinds import guess_kind
from informed_np.tables.table import Table


@dataclasses.dataclass(frozen=True)
class Roles:
    """`task` may join several columns by commas. `others` are read elsewhere, as fields are.

    If the names are `of_model`, none is guessed, and a table without the task's column is of one task.
    """

    task: str | None = None
    x: tuple[str, ...] = ()
    y: tuple[str, ...] = ()
    others: tuple[str, ...] = ()
    of_model: bool = False

    @property
    def names(self) -> list[str]:
        given = [*filter(None, [self.task]), *self.x, *self.y, *self.others]
        return list(dict.fromkeys(part.strip() for name in given for part in (name, *re.split("[,+]", name))))

    def task_parts(self, table: Table) -> list[str]:
        return table.split([self.task]) if self.task else []

    def spelt_as_in(self, table: Table) -> Self:
        x, y = (tuple(table.find(name) or name for name in table.split(names)) for names in (self.x, self.y))
        return self if self.of_model else dataclasses.replace(self, x=x, y=y)


def column_kinds(table: Table) -> tuple[Bool[np.ndarray, " columns"], Bool[np.ndarray, " columns"]]:
    """Which columns hold mostly values, and which mostly labels."""
    cells = table.cells.iloc[np.unique(np.linspace(0, len(table.cells) - 1, min(len(table.cells), 40), dtype=int))]
    kinds = cell_kinds(cells.to_numpy(object).ravel()).reshape(cells.shape)
    values, labels = (kinds == VALUE).sum(axis=0), (kinds == TEXT).sum(axis=0)
    return values > labels, (labels >= values) & (labels > 0)


def is_row_number(table: Table, column: int) -> bool:
    """A column without a name that counts the rows, as pandas and R write one."""
    if column or not table.lines or any(line[0] for line in table.lines):
        return False
    numbers = pd.to_numeric(table.cells.iloc[:1000, column], errors="coerce")
    is_count = len(numbers) > 0 and numbers.iloc[0] in (0, 1) and (np.diff(numbers) == 1).all()
    return bool(is_count or (numbers.is_unique and (numbers % 1 == 0).all() and not numbers.is_monotonic_increasing))


def guess_x_and_y(table: Table, roles: Roles) -> Roles:
    """By their names, or where two columns of values are all that is left, by their order."""
    taken = {table.find(name) for name in roles.names}
    holds_values = column_kinds(table)[0]
    free = [
        name
        for name, values in zip(table.cells.columns, holds_values, strict=True)
        if values and name not in {*taken, ""}
    ]
    if roles.task is None and len(free) + len(roles.x) + len(roles.y) > 2:
        free = [name for name in free if not TASK_WORDS.search(name) or x_rank(name) is not None]
    x = roles.x or _best_x(table, free) or (tuple(free[:1]) if len(free) == 2 - bool(roles.y) else ())
    free = [name for name in free[:60] if name not in x and guess_kind(_glimpse(table, name), Spelling()) != "date"]
    y = roles.y or tuple(name for name in free if Y_WORDS.search(name))[:1] or (tuple(free) if len(free) == 1 else ())
    if x and y:
        return dataclasses.replace(roles, x=x, y=y)
    flags = "the y column with --y" if x else "the x and y columns with --x and --y"
    has = f"{table.name} has {some(table.columns, 40)}." if table.lines else table.numbering()
    raise InputError(f"Name {flags}. {has} If each column is a task, give --layout=columns.")


def guess_task(table: Table, roles: Roles) -> list[str]:
    """The column that tells the curves apart, or none if the table is one curve."""
    taken = {table.find(name) for name in (*roles.x, *roles.y)}
    x = groups([table.column(name) for name in roles.x])
    labels = column_kinds(table)[1]
    counts = {
        name: count
        for name in dict.fromkeys(table.columns)
        if name not in taken
        and table.columns.count(name) == 1
        and 1 < (count := table.cells[name].nunique()) <= len(x) / 2
    }
    distinct = {name: groups([x, table.cells[name]]).max() + 1 for name in counts}
    is_one_curve = x.max(initial=-1) + 1 >= 0.9 * len(x)
    named = [name for name in counts if TASK_WORDS.search(name) and x_rank(name) is None]
    parting = [name for name in counts if distinct[name] >= 0.98 * len(x) and not is_one_curve]
    of_labels = [name for name in counts if labels[list(table.cells.columns).index(name)]]
    if named:
        return [max(named, key=lambda name: distinct[name])]
    if parting:
        return [min(parting, key=lambda name: (name not in of_labels, counts[name]))]
    if is_one_curve or not counts:
        return of_labels[:1] if len(table.columns) == len(taken) + 1 else []
    if len(table.columns) == len(taken) + 1:
        return list(counts)
    raise InputError(
        f"In {table.name}, {some(roles.x)} repeats, so it holds several curves. Say what tells them apart with --task: "
        f"one of {some(counts, 20)}, or several joined by commas. If all rows are of one curve, give --task=file."
    )


def groups(columns: Sequence[pd.Series | np.ndarray]) -> np.ndarray:
    """A number from 0 up for each distinct combination."""
    codes = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        part, values = pd.factorize(column)
        codes = pd.factorize(codes * (len(values) + 1) + part)[0] if codes.any() else part + (part.min(initial=0) < 0)
    return codes


def _glimpse(table: Table, name: str) -> pd.Series:
    return sample(table.cells.iloc[:, list(table.cells.columns).index(name)], 50)


def _best_x(table: Table, names: Sequence[str]) -> tuple[str, ...]:
    """The first of those whose name is likeliest. A column of clock times needs no telling name."""

    def rank(name: str) -> float | None:
        by_name = x_rank(name)
        kind = guess_kind(_glimpse(table, name), Spelling()) if by_name != 0 or "date" in name.lower() else None
        return {"time": 0.5, "date": 1.5}.get(kind or "", by_name)

    ranks = {name: found for name in names[:60] if (found := rank(name)) is not None}
    return (min(ranks, key=lambda name: ranks[name]),) if ranks else ()

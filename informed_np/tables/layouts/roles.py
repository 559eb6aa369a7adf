"""The names that a user gave for the task, x and y, and what a table's columns hold."""

import dataclasses
import re
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from jaxtyping import Bool

from informed_np.tables.files.grid import TEXT, VALUE, are_marks, cell_kinds
from informed_np.tables.table import Table


@dataclasses.dataclass(frozen=True)
class Roles:
    """`task` may join several columns by commas. `others` are fields and inputs, and `filters` what `--where` names.

    If the names are `of_model`, none is guessed, and a table without the task's column is of one task. `inputs` says
    which of the `others` are inputs.
    """

    task: str | None = None
    x: tuple[str, ...] = ()
    y: tuple[str, ...] = ()
    others: tuple[str, ...] = ()
    filters: tuple[str, ...] = ()
    of_model: bool = False
    inputs: tuple[str, ...] = ()

    @property
    def names(self) -> list[str]:
        given = [*filter(None, [self.task]), *self.x, *self.y, *self.others, *self.filters]
        return list(dict.fromkeys(part.strip() for name in given for part in (name, *re.split("[,+]", name))))

    @property
    def in_header(self) -> list[str]:
        """The names that show which row is the header. An input may label any row of a wide table."""
        return dataclasses.replace(self, others=tuple(name for name in self.others if name not in self.inputs)).names

    def task_parts(self, table: Table) -> list[str]:
        return table.split([self.task]) if self.task else []

    def spelt_as_in(self, table: Table) -> Self:
        x, y = (tuple(table.find(name) or name for name in table.split(names)) for names in (self.x, self.y))
        return self if self.of_model else dataclasses.replace(self, x=x, y=y)


class ColumnKinds(NamedTuple):
    """Which columns hold mostly values, and which mostly labels."""

    values: Bool[np.ndarray, " columns"]
    labels: Bool[np.ndarray, " columns"]


def column_kinds(table: Table) -> ColumnKinds:
    cells = table.cells.iloc[np.unique(np.linspace(0, len(table.cells) - 1, min(len(table.cells), 40), dtype=int))]
    flat = cells.to_numpy(object).ravel()
    kinds = cell_kinds(flat)
    values, labels, marks = (
        found.reshape(cells.shape).sum(axis=0) for found in (kinds == VALUE, kinds == TEXT, are_marks(flat, kinds))
    )
    marks = np.where(marks == labels, marks, 0)  # Among other words, `ND` and `Sat` are labels.
    values, labels = values + marks, labels - marks
    return ColumnKinds(values > labels, (labels >= values) & (labels > 0))


def is_row_number(table: Table, column: int) -> bool:
    """A column without a name that counts the rows, as pandas and R write one."""
    if column or not table.lines or any(line[0] for line in table.lines):
        return False
    numbers = pd.to_numeric(table.cells.iloc[:1000, column], errors="coerce")
    is_count = len(numbers) > 0 and numbers.iloc[0] in (0, 1) and (np.diff(numbers) == 1).all()
    return bool(is_count or (numbers.is_unique and (numbers % 1 == 0).all() and not numbers.is_monotonic_increasing))


def groups(columns: Sequence[pd.Series | np.ndarray]) -> np.ndarray:
    """A number from 0 up for each distinct combination."""
    codes = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        part, values = pd.factorize(column)
        codes = pd.factorize(codes * (len(values) + 1) + part)[0] if codes.any() else part + (part.min(initial=0) < 0)
    return codes

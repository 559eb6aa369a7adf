"""A knowledge column: what kind it is, and its cells as one value for each task."""

import dataclasses
from typing import Self

import numpy as np
import pandas as pd
from jaxtyping import Float, Int

from informed_np.core.errors import some, warn
from informed_np.tables.parsing.categories import learn_levels, level_indices
from informed_np.tables.parsing.cells import Spelling, distinct, is_missing
from informed_np.tables.parsing.kinds import NUMERIC_KINDS, exact_kind, guess_kind, in_words, parse_with_unit
from informed_np.tables.parsing.marks import split_bounds
from informed_np.tables.parsing.numbers import Values
from informed_np.tables.table import Table

KINDS = (*NUMERIC_KINDS, "category", "text")
ByTask = Float[np.ndarray, " tasks"]


@dataclasses.dataclass(frozen=True)
class FieldReader:
    """A value is a number in `unit`, or an index into `levels`. NaN is missing. A text's levels are its sentences."""

    name: str
    kind: str
    levels: tuple[str, ...] = ()
    unit: str = ""

    @classmethod
    def guess(
        cls,
        table: Table,
        name: str,
        kind: str | None,
        row_task: Int[np.ndarray, " rows"],
        tasks: int,
        spelling: Spelling,
    ) -> tuple[Self, ByTask]:
        """The field and its value for each task. Without a `kind`, that is guessed too."""
        cells = table.column(name)
        field = cls(str(cells.name), kind or _guess_kind(table, cells, row_task, spelling))
        if field.kind == "text":
            codes, texts = distinct(cells)
            by_row = np.where(is_missing(texts, spelling)[codes], np.nan, codes)
            field = dataclasses.replace(field, levels=tuple(texts))
        elif field.kind == "category":
            levels, remarks = learn_levels(cells, row_task, spelling, stated=kind is not None)
            for remark in remarks:
                warn(f"In {table.name}, column {field.name!r}: {remark}.")
            field, by_row = dataclasses.replace(field, levels=levels), level_indices(cells, levels, spelling)[0]
        else:
            by_row, unit = parse_field(
                field.kind, table, cells, spelling, None, f" For labels, give --kind '{name}=category'."
            )
            field = dataclasses.replace(field, unit=unit)
        return field, one_per_task(table, cells, by_row, row_task, tasks)

    def values(self, table: Table, row_task: Int[np.ndarray, " rows"], tasks: int, spelling: Spelling) -> ByTask:
        """Of another table."""
        return one_per_task(table, table.column(self.name), self.by_row(table, spelling), row_task, tasks)

    def by_row(self, table: Table, spelling: Spelling) -> Values:
        cells = table.column(self.name)
        if self.kind != "category":
            return parse_field(self.kind, table, cells, spelling, self.unit, "")[0]
        values, new = level_indices(cells, self.levels, spelling)
        if len(new):
            seen = some(self.levels, 8) or "none"
            warn(f"{some(new)} is a new category of {self.name!r}, so it counts as unknown. Training saw {seen}.")
        return values

    @property
    def described_kind(self) -> str:
        return f"{self.kind} in {self.unit}" if self.unit else self.kind

    def between(self, low: float, high: float) -> str:
        if self.kind == "category":
            return some(self.levels, 8)
        return f"{in_words(self.kind, low)} to {in_words(self.kind, high)}"


def one_per_task(
    table: Table, cells: pd.Series, by_row: Values, row_task: Int[np.ndarray, " rows"], tasks: int
) -> ByTask:
    """A task's rows must agree, though any of them may be empty."""
    given = np.flatnonzero(~np.isnan(by_row))[::-1]
    values = np.full(tasks, np.nan)
    values[row_task[given]] = by_row[given]
    if (differs := ~np.isnan(by_row) & (by_row != values[row_task])).any():
        table.refuse(
            cells,
            differs,
            "differs from an earlier row of the same task, and a field has one value a task. To use each task's first "
            f"value, give --first-value='{cells.name}'. To use every value, give --inputs='{cells.name}'.",
        )
    return values


def _guess_kind(table: Table, cells: pd.Series, row_task: Int[np.ndarray, " rows"], spelling: Spelling) -> str:
    bare, sides = _without_bounds(cells)
    if sides.any() and guess_kind(bare, spelling) == "number" and _are_limits(table, bare, sides, spelling):
        return "number"
    kind = exact_kind(table, cells, spelling)
    if kind not in (None, "ratio"):
        return kind
    # Sentences, or phrases too varied to be categories.
    indices, texts = distinct(cells)
    of_tasks = texts[pd.DataFrame({"task": row_task, "text": indices}).drop_duplicates().text[:5000]]
    of_tasks = of_tasks[~is_missing(of_tasks, spelling)]
    words = np.median([len(text.split()) for text in of_tasks] or [0])
    return "text" if words >= 7 or (words >= 3 and of_tasks.nunique() > min(12, len(of_tasks) / 2)) else "category"


def _without_bounds(cells: pd.Series) -> tuple[pd.Series, Int[np.ndarray, " rows"]]:
    """`<0.05` as `0.05`, and −1 for a row that lies below its number, 1 for one above, or else 0."""
    if cells.dtype.kind != "O":
        return cells, np.zeros(len(cells), int)
    codes, texts = distinct(cells)
    bare, sides = split_bounds(texts)
    if sides.any():
        cells = pd.Series(bare.to_numpy(object)[codes], cells.index, object, cells.name)
    return cells, sides[codes]


def _are_limits(table: Table, bare: pd.Series, sides: np.ndarray, spelling: Spelling) -> bool:
    """Whether bounds stand at the ends of measured values, and are not classes such as `<65` and `≥65`."""
    is_number = np.array([guess_kind(pd.Series([text]), spelling) == "number" for text in distinct(bare)[1][:200]])
    if not is_number.all():
        return False
    values = parse_with_unit("number", table, bare, spelling)[0]
    measured = values[(sides == 0) & ~np.isnan(values)]
    return len(set(measured)) > 1 and not np.isin(values[sides > 0], measured).any()


def parse_field(
    kind: str, table: Table, cells: pd.Series, spelling: Spelling, unit: str | None, advice: str
) -> tuple[Values, str]:
    bare, sides = _without_bounds(cells) if kind == "number" else (cells, np.zeros(len(cells), int))
    values, unit = parse_with_unit(kind, table, bare, spelling, advice, unit)
    if sides.any():
        rule = "a value below a limit counts as half of it, and one above a limit as the limit"
        warn(f"In {table.name}, column {cells.name!r}: {rule}: {some(cells[sides != 0].unique(), 3)}.")
    return np.where((sides < 0) & (values > 0), values / 2, values), unit

"""A long table's readings, as arrays in the user's units."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float, Int

from informed_np.core.errors import warn
from informed_np.tables.choices import Choices
from informed_np.tables.layouts.long_table import LongTable
from informed_np.tables.names import is_common_unit
from informed_np.tables.notes import warn_of
from informed_np.tables.parsing.cells import Spelling, distinct, is_missing
from informed_np.tables.parsing.numbers import Values
from informed_np.tables.parsing.units import convertible
from informed_np.tables.selection.doses import set_aside_doses
from informed_np.tables.selection.splits import warn_of_splits
from informed_np.tables.selection.summaries import without_summaries
from informed_np.tables.selection.where import select
from informed_np.tables.table import Table
from informed_np.tables.task_ids import read_ids
from informed_np.tables.x_columns import XColumn, overlap
from informed_np.tables.y_columns import read_y


@dataclasses.dataclass(frozen=True)
class Readings:
    """Each reading has every x, and at least one y. The table also has the rows that are no readings.

    Attributes:
        row_task, task: Indices into `ids`, for each of the table's rows and for each reading.
        row: Each reading's position in the table.
        starts: Each task's first x, where x is counted from that.
        doses: With the columns `task`, `amount`, and each x by its index.
    """

    table: Table
    ids: pd.Index
    row_task: Int[np.ndarray, " rows"]
    task: Int[np.ndarray, " readings"]
    row: Int[np.ndarray, " readings"]
    x: Float[np.ndarray, "readings inputs"]
    y: Float[np.ndarray, "readings outputs"]
    x_columns: tuple[XColumn, ...]
    y_units: tuple[str, ...]
    starts: Float[np.ndarray, "tasks inputs"]
    doses: pd.DataFrame

    def only(self, kept: Bool[np.ndarray, " readings"]) -> Self:
        return dataclasses.replace(self, task=self.task[kept], row=self.row[kept], x=self.x[kept], y=self.y[kept])


def read_readings(
    long: LongTable,
    choices: Choices,
    x_columns: Sequence[XColumn] = (),
    y_units: Sequence[str] = (),
    *,
    kinds: Mapping[str, str] | None = None,
    since_start: bool = False,
    positive: bool = False,
) -> Readings:
    """With a model's `x_columns` and `y_units`, cells are read as those say. Otherwise as `kinds` say, or they show."""
    spelling, is_for_model = choices.spelling, bool(x_columns)
    table = _with_unit_columns(_rows_of_tasks(long, choices), long)
    table, aside, amount = set_aside_doses(table, long.x, long.y)
    row_task, ids = (
        read_ids(table, long.task) if long.task else (np.zeros(len(aside), int), pd.Index([""], dtype=object))
    )

    y = np.full((len(aside), len(long.y)), np.nan)
    known_units = (y_units or [""] * len(long.y)) if is_for_model else [None] * len(long.y)
    outputs = [read_y(table.only(~aside), *each, spelling, positive) for each in zip(long.y, known_units, strict=True)]
    y[~aside], units = np.column_stack([values for values, _ in outputs]), [unit for _, unit in outputs]
    has_y = ~np.isnan(y).all(axis=1)
    if table.gathered is None:
        table = table.leaving_out(~has_y & ~aside, "no reading", serious=False)
    elif (gaps := (~has_y).sum()) > 0:
        table = table.noting(f"{gaps:,} of the {len(has_y):,} cells are gaps")

    timed = has_y | ~np.isnan(amount)
    x = np.full((len(aside), len(long.x)), np.nan)
    x_columns, x[timed], starts = _read_x(
        table.only(timed), long.x, row_task[timed], len(ids), x_columns, kinds or {}, since_start, spelling
    )
    has_x = ~np.isnan(x).any(axis=1)
    table = table.leaving_out(has_y & ~has_x, "a reading without an x")
    for name in choices.first_value:
        table = _with_first_values(table, name, row_task, x[:, 0], spelling) if table.find(name) else table
    warn_of(table.notes)
    rows = np.flatnonzero(has_y & has_x)
    if long.task:
        used = [table.find(name) for name in (*long.x, *long.y, long.task, *long.task.split(","))]
        warn_of_splits(table.only(has_y & has_x), row_task[rows], x[rows], used, None if is_for_model else long.task)
    dosed = has_x & ~np.isnan(amount)
    doses = pd.DataFrame(x[dosed]).assign(task=row_task[dosed], amount=amount[dosed])
    return Readings(
        table, ids, row_task, row_task[rows], rows, x[rows], y[rows], x_columns, tuple(units), starts, doses
    )


def _rows_of_tasks(long: LongTable, choices: Choices) -> Table:
    """Without remarks, summaries, and the rows that `--where` rules out."""
    table = long.table
    parts = []
    if long.task:
        parts = [part for part in long.task.split(",") if table.find(part)] or [long.task]
        is_empty = np.ones(len(table.cells), bool)
        for name in (long.task, *long.y):
            cells = table.column(name)[is_empty]
            is_empty[is_empty] = (cells.isna() | (cells == "")).to_numpy(bool)
        table = table.without(is_empty, "no task and no reading", serious=False)
    asked_for = [part for each in choices.where if each.relation == "=" for v in each.values for part in v.split(",")]
    table = without_summaries(table, parts, long.x, long.y[0], asked_for)
    return select(table, choices.where, choices.spelling, choices.remembered)


def _with_unit_columns(table: Table, long: LongTable) -> Table:
    """A column such as `Time unit`, or `Unit` for the only y, gives each row's unit."""
    for name in (*long.x, *long.y):
        names = [f"{name} unit", f"{name} units", *(("unit", "units") if long.y == (name,) else ())]
        for header in table.headers_for(names) - {long.task, *long.x, *long.y}:
            codes, units = distinct(table.column(header))
            if all(map(is_common_unit, units[units != ""])) and convertible(units[units != ""]):
                table = table.with_row_units(str(table.find(name)), units.to_numpy()[codes])
                table = table.noting(f"the column {header!r} gives the unit of {name!r}")
    return table


def _read_x(
    table: Table,
    names: Sequence[str],
    task: Int[np.ndarray, " rows"],
    tasks: int,
    known: Sequence[XColumn],
    kinds: Mapping[str, str],
    since_start: bool,
    spelling: Spelling,
) -> tuple[tuple[XColumn, ...], Float[np.ndarray, "rows inputs"], Float[np.ndarray, "tasks inputs"]]:
    spelling = spelling.for_x()
    columns, x, starts = [], np.empty((len(task), len(names))), np.full((tasks, len(names)), np.nan)
    for index, name in enumerate(names):
        if known and (elapsed := known[index].elapsed_as_written(table, spelling)) is not None:
            columns.append(known[index])
            x[:, index] = elapsed
            continue
        if known:
            column = known[index].for_new_tasks(table)
            values = column.read(table, task, spelling)
        else:
            column, values = XColumn.learn(table, name, task, kinds.get(name), since_start and not index, spelling)
        if column.since_start:
            starts[:, index] = pd.Series(values).groupby(task).min().reindex(range(tasks))
            values = column.elapsed(values, starts[task, index])
        elif not known:
            _warn_if_apart(column, values, task)
        columns.append(column)
        x[:, index] = values
    return tuple(columns), x, starts


def _warn_if_apart(column: XColumn, values: Values, task: Int[np.ndarray, " rows"]) -> None:
    known = ~np.isnan(values)
    if np.bincount(task[known], minlength=1).max() > 1 and overlap(values[known], task[known]) < 0.5:
        warn(
            f"The tasks hardly overlap in {column.name!r}, so one says little of another. If each runs its course from "
            "its own beginning, give --since-start."
        )


def _with_first_values(table: Table, name: str, row_task: np.ndarray, x: np.ndarray, spelling: Spelling) -> Table:
    """A column that changes within a task, with only each task's earliest value left in it."""
    cells = table.column(name)
    codes, texts = distinct(cells)
    order = np.lexsort((x, row_task))
    order = order[~is_missing(texts, spelling)[codes[order]]]
    is_first = np.zeros(len(cells), bool)
    is_first[order[np.unique(row_task[order], return_index=True)[1]]] = True
    return table.with_column(str(cells.name), cells.where(is_first))

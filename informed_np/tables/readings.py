"""A long table's readings, as arrays in the user's units."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float, Int

from informed_np.core.errors import warn
from informed_np.tables.censoring import noting_unread_flags
from informed_np.tables.choices import Choices
from informed_np.tables.events import Events, events_of_rows
from informed_np.tables.inputs import InputReader, InputRows, read_inputs
from informed_np.tables.layouts.long_table import LongTable
from informed_np.tables.notes import warn_of
from informed_np.tables.parsing.cells import Spelling, distinct, is_missing
from informed_np.tables.parsing.numbers import Values
from informed_np.tables.regimens import AMOUNTS
from informed_np.tables.selection.doses import find_records, select_keeping_doses, with_doses_read, without_comments
from informed_np.tables.selection.splits import warn_of_splits
from informed_np.tables.selection.summaries import without_summaries
from informed_np.tables.table import Table
from informed_np.tables.task_ids import read_ids
from informed_np.tables.unit_columns import with_unit_columns
from informed_np.tables.x_columns import XColumn, overlap
from informed_np.tables.y_columns import read_y


@dataclasses.dataclass(frozen=True)
class Readings:
    """Each reading has every x, and at least one y. The table also has the rows that are no readings.

    Attributes:
        row_task, task: Indices into `ids`, for each of the table's rows and for each reading.
        row: Each reading's position in the table.
        starts: Each task's first x, where x is counted from that.
        sides: −1 where the true value is below `y`, 1 where it is above, and 0 for a measurement or a gap.
        inputs: Each reading's own, with NaN for a gap. `input_rows` has those of the other rows too.
        doses: From the table's rows, by NONMEM's conventions.
        flags: The headers of the columns that said which readings are censored.
        assumed_marks: The marks of censored readings whose limit was not stated, each with the one that was taken.
    """

    table: Table
    ids: pd.Index
    row_task: Int[np.ndarray, " rows"]
    task: Int[np.ndarray, " readings"]
    row: Int[np.ndarray, " readings"]
    x: Float[np.ndarray, "readings inputs"]
    y: Float[np.ndarray, "readings outputs"]
    sides: Int[np.ndarray, "readings outputs"]
    inputs: Float[np.ndarray, "readings input_columns"]
    x_columns: tuple[XColumn, ...]
    y_units: tuple[str, ...]
    starts: Float[np.ndarray, "tasks inputs"]
    doses: Events
    input_readers: tuple[InputReader, ...]
    input_rows: InputRows
    flags: tuple[str, ...]
    assumed_marks: tuple[str, ...]

    def only(self, kept: Bool[np.ndarray, " readings"]) -> Self:
        """The doses and `input_rows` stay as they are."""
        names = ("task", "row", "x", "y", "sides", "inputs")
        return dataclasses.replace(self, **{name: getattr(self, name)[kept] for name in names})


def read_readings(
    long: LongTable,
    choices: Choices,
    x_columns: Sequence[XColumn] = (),
    y_units: Sequence[str] = (),
    *,
    kinds: Mapping[str, str] | None = None,
    since_start: bool = False,
    positive: bool = False,
    inputs: Sequence[str | InputReader] = (),
    amount_unit: str | None = None,
) -> Readings:
    """With a model's `x_columns` and `y_units`, cells are read as those say. Otherwise as `kinds` say, or they show.

    `inputs` are names to learn, or a model's readers. `amount_unit` is a model's unit of the doses.
    """
    spelling, is_for_model, kinds = choices.spelling, bool(x_columns), kinds or {}
    input_names = [each if isinstance(each, str) else each.name for each in inputs]
    taken = [*long.x, *input_names]
    table, only_y = _rows_of_tasks(long, taken, choices), long.y[0] if len(long.y) == 1 else None
    table, _ = with_unit_columns(table, [*taken, *long.y, *AMOUNTS], only_y, [long.task, *long.x, *long.y])
    aside, is_dose, amounts = records = find_records(table, long.y, taken, choices)
    table = with_doses_read(table, records)
    row_task, ids = (
        read_ids(table, long.task) if long.task else (np.zeros(len(aside), int), pd.Index([""], dtype=object))
    )

    known_units = (y_units or [""] * len(long.y)) if is_for_model else [None] * len(long.y)
    measured = table.only(~aside)
    outputs = [
        read_y(measured, name, long.y, unit, choices, positive) for name, unit in zip(long.y, known_units, strict=True)
    ]
    y, sides = np.full((len(aside), len(long.y)), np.nan), np.zeros((len(aside), len(long.y)), np.int8)
    y[~aside] = np.column_stack([output.values for output in outputs])
    sides[~aside] = np.column_stack([output.sides for output in outputs])
    flags = tuple(output.flag for output in outputs if output.flag)
    readers, values = read_inputs(table, inputs, kinds, spelling)
    has_y, has_input = ~np.isnan(y).all(axis=1), ~np.isnan(values).all(axis=1)
    table = _noting_idle_rows(noting_unread_flags(table, flags, choices), aside, has_y, is_dose | has_input)

    timed = has_y | is_dose | has_input
    x = np.full((len(aside), len(long.x)), np.nan)
    rows = _Timed(table.only(timed), row_task[timed], (has_y | is_dose)[timed], len(ids))
    x_columns, x[timed], starts = _read_x(rows, long.x, x_columns, kinds, since_start, spelling)
    has_x = ~np.isnan(x).any(axis=1)
    table = table.leaving_out(has_y & ~has_x, "a reading without an x")
    table = table.leaving_out(has_input & ~has_y & ~is_dose & np.isnan(x[:, 0]), "an input without an x")
    for name in choices.first_value:
        table = _with_first_values(table, name, row_task, x[:, 0], spelling) if table.find(name) else table
    warn_of(table.notes)
    read = np.flatnonzero(has_y & has_x)
    if long.task:
        used = [table.find(name) for name in (*taken, *long.y, *flags, long.task, *long.task.split(","))]
        warn_of_splits(table.only(has_y & has_x), row_task[read], x[read], used, None if is_for_model else long.task)
    doses = events_of_rows(table.only(is_dose), amounts, row_task[is_dose], x[is_dose, 0], x_columns[0], spelling)
    known = np.flatnonzero(has_input & ~np.isnan(x[:, 0]))
    known = known[np.lexsort((x[known, 0], row_task[known]))]
    return Readings(
        table=table,
        ids=ids,
        row_task=row_task,
        task=row_task[read],
        row=read,
        x=x[read],
        y=y[read],
        sides=sides[read],
        inputs=values[read],
        x_columns=x_columns,
        y_units=tuple(output.unit for output in outputs),
        starts=starts,
        doses=doses.in_unit(amount_unit, table.name),
        input_readers=readers,
        input_rows=InputRows(row_task[known], x[known, 0], values[known]),
        flags=flags,
        assumed_marks=tuple(mark for output in outputs for mark in output.assumed),
    )


def _rows_of_tasks(long: LongTable, taken: Sequence[str], choices: Choices) -> Table:
    """Without remarks, summaries, and the rows that `--where` rules out."""
    table = without_comments(long.table)
    parts = []
    if long.task:
        parts = [part for part in long.task.split(",") if table.find(part)] or [long.task]
        is_empty = np.ones(len(table.cells), bool)
        for name in (long.task, *long.y, *table.headers_for(["AMT"])):
            cells = table.column(name)[is_empty]
            is_empty[is_empty] = (cells.isna() | (cells == "")).to_numpy(bool)
        table = table.without(is_empty, "no task and no reading", serious=False)
    asked_for = [part for each in choices.where if each.relation == "=" for v in each.values for part in v.split(",")]
    table = without_summaries(table, parts, long.x, long.y[0], asked_for)
    return select_keeping_doses(table, long.task, long.y, taken, choices)


def _noting_idle_rows(
    table: Table, aside: Bool[np.ndarray, " rows"], has_y: Bool[np.ndarray, " rows"], is_used: Bool[np.ndarray, " rows"]
) -> Table:
    """`is_used` are the rows that give a dose or an input."""
    table = table.leaving_out(aside & ~is_used, "no readings by their EVID or MDV")
    if table.gathered is None:
        return table.leaving_out(~has_y & ~aside & ~is_used, "no reading", serious=False)
    gaps = (~has_y).sum()
    return table.noting(f"{gaps:,} of the {len(has_y):,} cells are gaps") if gaps else table


class _Timed(NamedTuple):
    """The rows whose x is needed. Those of a reading or a dose `may_start` a task, unlike those of an input alone."""

    table: Table
    task: Int[np.ndarray, " rows"]
    may_start: Bool[np.ndarray, " rows"]
    tasks: int


def _read_x(
    rows: _Timed,
    names: Sequence[str],
    known: Sequence[XColumn],
    kinds: Mapping[str, str],
    since_start: bool,
    spelling: Spelling,
) -> tuple[tuple[XColumn, ...], Float[np.ndarray, "rows inputs"], Float[np.ndarray, "tasks inputs"]]:
    (table, task, may_start, tasks), spelling = rows, spelling.for_x()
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
            firsts = pd.DataFrame({"own": np.where(may_start, values, np.nan), "any": values}).groupby(task).min()
            starts[:, index] = firsts["own"].fillna(firsts["any"]).reindex(range(tasks))
            values = column.elapsed(values, starts[task, index], wraps=False)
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

"""Events, such as doses: from a table of their own, or from rows among the readings."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float, Int

from informed_np.core import limits
from informed_np.core.errors import InputError, some, warn
from informed_np.tables.choices import Choices
from informed_np.tables.files.sources import read_table
from informed_np.tables.knowledge import with_id_column
from informed_np.tables.layouts.roles import is_row_number
from informed_np.tables.layouts.timestamps import with_timestamps
from informed_np.tables.parsing.cells import Spelling
from informed_np.tables.parsing.numbers import Values, numbers_or_nan
from informed_np.tables.parsing.units import convert, convertible
from informed_np.tables.regimens import AMOUNTS, COLUMNS, DURATIONS, first_header, read_regimens
from informed_np.tables.table import Source, Table
from informed_np.tables.task_ids import count_parts, match_ids, read_ids, with_task
from informed_np.tables.unit_columns import with_unit_columns
from informed_np.tables.x_columns import XColumn


class Events(NamedTuple):
    """Sorted by task and x. `x` and `duration` are in the units of the readings' first x, and `amount` is in `unit`."""

    task: Int[np.ndarray, " events"]
    x: Float[np.ndarray, " events"]
    amount: Float[np.ndarray, " events"]
    duration: Float[np.ndarray, " events"]
    unit: str = ""

    @classmethod
    def none(cls, unit: str = "") -> Self:
        return cls(np.zeros(0, int), np.zeros(0), np.zeros(0), np.zeros(0), unit)

    def only(self, chosen: Bool[np.ndarray, " events"] | Int[np.ndarray, " chosen"]) -> Self:
        return type(self)(self.task[chosen], self.x[chosen], self.amount[chosen], self.duration[chosen], self.unit)

    def in_order(self) -> Self:
        return self.only(np.lexsort((self.duration, self.amount, self.x, self.task)))

    def in_unit(self, unit: str | None, source: str) -> Self:
        """Amounts without a unit are taken to be in `unit`. None leaves them as they are."""
        if unit is None or unit == self.unit:
            return self
        if not self.unit or not len(self.task):
            return self._replace(unit=unit)
        if not unit:
            warn(f"In {source}, amounts are in {self.unit}. Training's had no unit, so it is taken to be the same.")
            return self._replace(unit=unit)
        if not convertible([self.unit, unit]):
            raise InputError(f"In {source}, amounts are in {self.unit}, which can't be converted to {unit}.")
        return self._replace(amount=convert(self.amount, self.unit, unit), unit=unit)

    def joined(self, other: Self) -> Self:
        """Those of both, for the same tasks. An event that both have counts once."""
        unit = (self.unit if len(self.task) else "") or other.unit
        parts = [pd.DataFrame(np.column_stack(each.in_unit(unit, "the events")[:4])) for each in (self, other)]
        # Numbered, since two like events of one table are two.
        keys = [part.round(9).assign(copy=part.groupby(list(part)).cumcount()) for part in parts]
        task, x, amount, duration = pd.concat(parts).to_numpy()[~pd.concat(keys).duplicated().to_numpy()].T
        limits.check("events of one task", np.bincount(task.astype(int), minlength=1).max(), limits.EVENTS)
        return type(self)(task.astype(int), x, amount, duration, unit).in_order()


def events_of_rows(
    table: Table, amounts: str | None, task: Int[np.ndarray, " rows"], x: Values, axis: XColumn, spelling: Spelling
) -> Events:
    """Each row is an event, and may stand for repeats of it. `amounts` is a header, or None if each is 1."""
    if not len(task):
        return Events.none()
    if np.isnan(x).any():
        table.refuse(
            table.column(axis.name), np.isnan(x), "does not say when the event was, and every event needs that."
        )
    amount, duration, interval, earlier, later, unit = read_regimens(table, amounts, task, x, axis, spelling)
    counts = earlier + 1 + later
    row = np.repeat(np.arange(len(task)), counts)
    step = np.arange(len(row)) - (np.cumsum(counts) - counts + earlier)[row]
    return Events(task[row], x[row] + step * interval[row], amount[row], duration[row], unit).in_order()


def read_events(
    source: Source,
    task_name: str,
    ids: pd.Index | None,
    axis: XColumn,
    starts: Float[np.ndarray, " tasks"],
    choices: Choices,
    unit: str | None,
) -> Events:
    """A table of events. Without the task's column, each is of every task.

    Args:
        ids: The tasks, or None for one without a name.
        axis, starts: The first x column, and each task's start along it.
        unit: A model's unit of the amounts, which may be empty, or None in training.
    """
    ids = None if ids is None or list(ids[:2]) == [""] else ids
    table = _event_table(source, task_name, ids, axis)
    if table is None:
        return Events.none(unit or "")
    main = None if table.find("DV") else next(filter(table.find, AMOUNTS), None)
    table, units = with_unit_columns(table, [axis.name, *AMOUNTS, *DURATIONS], main, [table.find(task_name)])
    amounts = _amounts(table, task_name, axis, units)
    table, task = _by_task(table, task_name, ids, choices.spelling, is_training=unit is None)
    x = _read_x(table, task, axis, starts, choices.spelling.for_x())
    return events_of_rows(table, amounts, task, x, axis, choices.spelling).in_unit(unit, table.name)


def _event_table(source: Any, task: str, ids: pd.Index | None, axis: XColumn) -> Table | None:
    """Its rows that are events, or None if it has none."""
    if isinstance(source, list | tuple) and all(isinstance(row, Mapping) for row in source):
        source = pd.DataFrame(source)
    if isinstance(source, dict):  # One amount may serve every x.
        rows = max((len(values) for values in source.values() if pd.api.types.is_list_like(values)), default=1)
        source = {key: cells if pd.api.types.is_list_like(cells) else [cells] * rows for key, cells in source.items()}
    known = [axis.name, *axis.name.split("+"), *COLUMNS]
    table = read_table(source, "the events", [task, *task.split(","), *known])
    table = table.only(~(table.cells.isna() | (table.cells.astype(object) == "")).all(axis=1).to_numpy(bool))
    if not len(table.cells):
        return None
    if table.find("EVID"):
        table = table.only(~np.isin(numbers_or_nan(table.column("EVID")), (0, 2, 3)))
    table = with_timestamps(with_task(with_id_column(table, task, ids, known), task), [axis.name])
    table.column(axis.name)
    return table if len(table.cells) else None


def _amounts(table: Table, task: str, axis: XColumn, units: set[str]) -> str | None:
    """The header of the amounts. Any column without a role is pointed out, since it may be one under another name."""
    placing = table.headers_for([task, *task.split(","), axis.name, *axis.name.split("+")]) | units
    amounts = next((header for header in map(table.find, AMOUNTS) if header and header not in placing), None)
    roles = [name for name in COLUMNS if name not in (*AMOUNTS, *DURATIONS)]
    used = {*placing, amounts, first_header(table, DURATIONS), *table.headers_for(roles)}
    others = [header for header in table.columns if header not in used]
    if amounts is None and set(table.columns) - placing:
        raise InputError(f"{table.name} needs a column 'amount', 'AMT' or 'dose'. It has {some(table.columns, 12)}.")
    unnamed = [column for column, header in enumerate(table.cells.columns) if not header]
    others += [f"number {c + 1}" for c in unnamed if not is_row_number(table, c) and table.cells.iloc[:, c].any()]
    if others and not table.find("EVID"):
        whose = "" if table.find(task) else f" Without a column {task!r}, each event is of every task."
        warn(
            f"In {table.name}, {some(others, 12)} is not read. An event has an x, an 'amount' and a 'duration'.{whose}"
        )
    return amounts


def _by_task(
    table: Table, task: str, ids: pd.Index | None, spelling: Spelling, is_training: bool
) -> tuple[Table, Int[np.ndarray, " rows"]]:
    """The rows that are about the tasks, and each one's task. A row about several is repeated."""
    row_id, found = np.zeros(len(table.cells), int), np.zeros(1 if ids is None else len(ids), int)
    if table.find(task):
        row_id, offered = read_ids(table, task)
        if ids is None and len(offered) > 1:
            raise InputError(
                f"{table.name} has events of {some(offered, 3)}, and nothing says which is to be predicted."
            )
        if ids is not None:
            found = match_ids(ids, offered, spelling.date_order, count_parts(task))
            if (found < 0).all():
                has = f"It has {some(offered, 3)}, and the tasks are {some(ids, 3)}."
                raise InputError(f"No id in column {task!r} of {table.name} matches a task. {has}")
        if is_training and len(unknown := offered.delete(found[found >= 0])):
            warn(f"In {table.name}, the events of {len(unknown):,} id(s) are left out, as of no task: {some(unknown)}.")
    counts = np.bincount(row_id)[found[found >= 0]]
    limits.check(f"events of one task in {table.name}", counts.max(initial=0), limits.EVENTS)
    limits.check(f"events in {table.name}", counts.sum(), limits.ROWS)
    pairs = pd.DataFrame({"id": row_id}).reset_index().merge(pd.DataFrame({"id": found, "task": range(len(found))}))
    return table.only(pairs["index"].to_numpy()), pairs.task.to_numpy()


def _read_x(
    table: Table, task: Int[np.ndarray, " rows"], axis: XColumn, starts: Float[np.ndarray, " tasks"], spelling: Spelling
) -> Values:
    if (elapsed := axis.elapsed_as_written(table, spelling)) is not None:
        return elapsed
    values = axis.read(table, task, spelling)
    if not axis.since_start:
        return values
    if (unknown := np.isnan(starts[task])).any():
        hours = ", or write the hours since the start" if axis.kind == "date" else ""
        problem = f"can't be counted from its task's start, which is the first reading. Give a context with one{hours}."
        table.refuse(table.column(axis.name), unknown, problem)
    since = axis.elapsed(values, starts[task], wraps=False)
    if axis.kind != "time":
        return since
    # A clock shows no day. A task's first event may come before its first reading, but hardly by half a day.
    first = pd.Series(since).groupby(task).transform("first").to_numpy()
    if (np.abs(first) > 12).any():
        warn(
            f"In {table.name}, {axis.name!r} shows no day, so events are taken to begin at most 12 hours before a task."
        )
    since = since + 24 * (first < -12)
    return since + 24 * (since < -12)

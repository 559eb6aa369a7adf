"""The inputs and events of the tasks to predict."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Float, Int

from informed_np.core.errors import InputError, about, warn
from informed_np.curves.columns.columns import Columns
from informed_np.curves.columns.events import EventsColumn
from informed_np.curves.columns.inputs import InputColumn, InputValues, bridged
from informed_np.tables.choices import Choices
from informed_np.tables.events import Events, read_events
from informed_np.tables.inputs import InputRows
from informed_np.tables.table import Source
from informed_np.tables.x_columns import XColumn


class Calendar(NamedTuple):
    """What it takes to read a table of events: the tasks, the first x column and each task's start along it."""

    ids: pd.Index | None
    axis: XColumn
    starts: Float[np.ndarray, " tasks"]
    choices: Choices

    @about("events")
    def read(self, source: Source, columns: Columns) -> Events:
        if columns.events is None:
            raise InputError("The model was fitted without events, so it can't know what they do. Fit with --events.")
        events = read_events(source, columns.task, self.ids, self.axis, self.starts, self.choices, columns.events.unit)
        warn_of_new_events(columns.events, events)
        return events


@about("events")
def planned(column: EventsColumn, doses: Events, plan: Events | None, tasks: int) -> Events:
    """The dose rows of a context, until a task's `plan` takes over at its first event. With neither, training's."""
    if plan is None and not len(doses.task):
        count = len(column.usual)
        warn(
            f"No events were given, so those of training's commonest plan are assumed: {count:,} event(s), which "
            f"{column.sharing:,} task(s) had. Give --events, with an empty table if there are none."
        )
        return column.usual_for(tasks)
    warn_of_new_events(column, doses)
    events = doses if plan is None else after_doses(doses, plan, tasks)
    if lost := len(events.joined(doses).task) - len(events.task):
        warn(f"{lost:,} of the context's dose rows are not used, since the table of events takes over at its first.")
    return events


def after_doses(doses: Events, plan: Events, tasks: int) -> Events:
    """An empty plan says that there are no events at all."""
    takes_over = np.full(tasks, np.inf if len(plan.task) else -np.inf)
    np.minimum.at(takes_over, plan.task, plan.x)
    return doses.only(doses.x < takes_over[doses.task]).joined(plan)


def warn_of_new_events(column: EventsColumn, events: Events) -> None:
    sizes, (smallest, largest) = np.abs(events.amount[events.amount != 0]), column.amounts
    strange = (sizes > 5 * largest) | (sizes < smallest / 10)
    if strange.any():
        warn(
            f"An event's amount is {sizes[strange][0]:g}, where training's were {smallest:g} to {largest:g}. The "
            "effect is taken to be in proportion. Are the units the same?"
        )


def with_gaps_bridged(
    columns: Columns, rows: Sequence[tuple[Int[np.ndarray, " _rows"], np.ndarray, np.ndarray]], others: InputRows
) -> list[InputValues]:
    """The inputs of each set of rows, given as task, x and values. Any row, or one of `others`, may fill a gap."""
    every = [others, *((task, x[:, 0], values) for task, x, values in rows)]
    known = InputRows._make(map(np.concatenate, zip(*every, strict=True)))
    return [bridged(columns.inputs, task, x[:, 0], values, known) for task, x, values in rows]


def warn_of_inputs(columns: Columns, given: InputValues, filled: InputValues) -> None:
    """Of the targets' inputs, as given and with their gaps bridged."""
    for column, own, values in zip(columns.inputs, given.T, filled.T, strict=True):
        with about("at", column.name):
            _warn_of_input(column, own, values)


def _warn_of_input(column: InputColumn, own: np.ndarray, values: np.ndarray) -> None:
    if count := np.isnan(values).sum():
        warn(
            f"The input {column.name!r} is unknown at {count:,} target(s), so training's usual value stands in and "
            "the interval widens. Give it as a column of --at."
        )
    elif np.isnan(own).all():
        warn(f"The targets have no {column.name!r}, so the context's nearest values stand in.")
    outside = (values < column.low) | (values > column.high)
    if not column.levels and outside.any():
        warn(
            f"The input {column.name!r} is {values[outside][0]:g} at a target, outside the range that training saw, "
            f"{column.low:g} to {column.high:g}. Its trend is carried on, and the interval widens."
        )


@about("context")
def warn_of_context_inputs(columns: Columns, filled: InputValues) -> None:
    for column, values in zip(columns.inputs, filled.T, strict=True):
        if count := np.isnan(values).sum():
            warn(
                f"The input {column.name!r} is unknown at {count:,} context reading(s), which therefore count for less."
            )
        extent = column.high - column.low
        far = (values < column.low - extent / 2) | (values > column.high + extent / 2)
        if far.any():
            warn(f"The input {column.name!r} is {values[far][0]:g} in the context, far from any in training.")

"""What a user asks of a fitted model: for which tasks, given which readings and knowledge, and at which x."""

import dataclasses
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from jaxtyping import Float, Int

from informed_np.core import limits
from informed_np.core.errors import InputError, about, some, warn
from informed_np.curves.columns.columns import Columns
from informed_np.curves.columns.events import renumbered
from informed_np.curves.columns.fields import FieldValues, by_field, unknown
from informed_np.curves.columns.known import (
    KnowledgeSource,
    add_knowledge,
    fields_in_readings,
    knowledge_sources,
    knowledge_tables,
)
from informed_np.curves.fitted import Fitted
from informed_np.curves.prediction.inputs_and_events import (
    Calendar,
    planned,
    warn_of_context_inputs,
    warn_of_inputs,
    with_gaps_bridged,
)
from informed_np.curves.prediction.targets import read_targets, target_table, usual_targets_for
from informed_np.models.extrapolation import MARGIN
from informed_np.tables.choices import Choices
from informed_np.tables.events import Events
from informed_np.tables.inputs import InputRows
from informed_np.tables.notes import warn_of
from informed_np.tables.parsing.cells import Spelling
from informed_np.tables.parsing.kinds import in_words
from informed_np.tables.readings import Readings
from informed_np.tables.table import Source, Table
from informed_np.tables.task_ids import count_parts, match_ids, read_ids


@dataclasses.dataclass(frozen=True)
class Query:
    """In the user's units. `ids` is None for a single task without a name. `given_x` is `target_x` as written.

    `doses` are those of the `events` that the context's own rows gave.
    """

    ids: pd.Index | None
    known: FieldValues
    context_task: Int[np.ndarray, " context"]
    context_x: Float[np.ndarray, "context inputs"]
    context_y: Float[np.ndarray, "context outputs"]
    target_task: Int[np.ndarray, " targets"]
    target_x: Float[np.ndarray, "targets inputs"]
    given_x: list[np.ndarray]
    context_sides: Int[np.ndarray, "context outputs"]
    context_inputs: Float[np.ndarray, "context input_columns"]
    target_inputs: Float[np.ndarray, "targets input_columns"]
    events: Events | None = None
    doses: Events | None = None
    calendar: Calendar | None = None
    slip_guard: bool = True

    def without_context(self) -> Self:
        names = ("context_task", "context_x", "context_y", "context_sides", "context_inputs")
        return dataclasses.replace(self, **{name: getattr(self, name)[:0] for name in names})

    def repeated(self, known: FieldValues) -> Self:
        """One task, once for each row of `known`."""
        count, changes = len(known), dict[str, Any]()
        for name in ("context_task", "target_task"):
            changes[name] = np.arange(count).repeat(len(getattr(self, name)))
        for name in ("context_x", "context_y", "context_sides", "context_inputs", "target_x", "target_inputs"):
            changes[name] = np.concatenate([getattr(self, name)] * count)
        if self.events is not None:
            x, amount, duration = np.tile(self.events[1:4], count)
            changes["events"] = Events(
                np.arange(count).repeat(len(self.events.x)), x, amount, duration, self.events.unit
            )
        if self.calendar is not None:
            changes["calendar"] = self.calendar._replace(starts=self.calendar.starts.repeat(count))
        return dataclasses.replace(self, ids=None, known=known, **changes)


def read_query(
    fitted: Fitted,
    at: Any,
    context: Source | None,
    knowledge: KnowledgeSource,
    choices: Choices,
    events: Source | None = None,
    slip_guard: bool = True,
) -> Query:
    """The tasks are those that `at` names, or else the context's, or else the knowledge's."""
    columns, spelling = fitted.columns, choices.spelling
    with about("at"):
        targets = None if at is None else target_table(at, columns)
    other_tables = [at, events, *knowledge_sources(knowledge)]
    seen = None if context is None else _read_context(fitted, context, choices, other_tables)
    row_task, ids = _named_tasks([targets], columns)
    if ids is None and seen is not None and seen.table.find(columns.task):
        ids = seen.ids
    tables = knowledge_tables(knowledge, columns, ids)
    ids = _named_tasks(tables, columns)[1] if ids is None else ids
    count = 1 if ids is None else len(ids)

    task, x, y = np.zeros(0, int), np.zeros((0, len(columns.axes))), np.zeros((0, len(columns.outputs)))
    known, starts = unknown(columns.fields, count), np.full((count, len(columns.axes)), np.nan)
    sides, inputs, doses = y.astype(int), np.zeros((0, len(columns.inputs))), Events.none()
    others = InputRows(task, x[:, 0], inputs)
    if seen is not None:
        index = _match_context(seen, ids, columns, spelling)
        read = index[seen.task], seen.x, seen.y, seen.sides, seen.inputs
        task, x, y, sides, inputs = (values[index[seen.task] >= 0] for values in read)
        doses, others = renumbered(seen.doses, index), seen.input_rows._replace(task=index[seen.input_rows.task])
        with about("context"):
            limits.check("context readings of one task", np.bincount(task, minlength=1).max(), fitted.most_context)
        known[index[index >= 0]] = fields_in_readings(seen, columns, spelling)[index >= 0]
        starts[index[index >= 0]] = seen.starts[index >= 0]
    known = add_knowledge(known, tables, ids, columns, spelling)

    axes = columns.axes if seen is None else seen.x_columns
    if targets is None:
        chosen = usual_targets_for(fitted.arrays["usual_targets"], columns, starts)
    else:
        chosen = read_targets(targets, row_task, axes, starts, spelling)
    given = np.full((len(chosen.task), len(columns.inputs)), np.nan)
    for values, column in zip(given.T, columns.inputs, strict=True):
        with about("at", column.name):
            values[:] = np.nan if targets is None else np.resize(column.read(targets, spelling), len(values))
    inputs, filled = with_gaps_bridged(columns, [(task, x, inputs), (chosen.task, chosen.x, given)], others)
    warn_of_inputs(columns, given, filled)
    warn_of_context_inputs(columns, inputs)

    calendar = Calendar(ids, axes[0], starts[:, 0], choices)
    plan = None if events is None else calendar.read(events, columns)
    if columns.events is not None:
        plan = planned(columns.events, doses, plan, count)
    elif len(doses.task):
        with about("context"):
            warn("The context's dose rows are not used, since the model was fitted without events.")
    query = Query(ids, known, task, x, y, *chosen, sides, inputs, filled, plan, doses, calendar, slip_guard)
    if not fitted.is_general:
        _warn_if_out_of_range(query, columns, fitted.follows_trends)
        warn_of_fields(fitted, query.known, query.ids)
    return query


def _named_tasks(tables: Sequence[Table | None], columns: Columns) -> tuple[np.ndarray | None, pd.Index | None]:
    """Each row's task, and the ids, of the first table that has any."""
    named = [table for table in tables if table and table.find(columns.task)]
    if named and not len(named[0].cells):
        raise InputError(f"{named[0].name} has no rows.")
    return read_ids(named[0], columns.task) if named else (None, None)


@about("context")
def _read_context(fitted: Fitted, source: Source, choices: Choices, excluded: Sequence[object]) -> Readings | None:
    columns = fitted.columns
    long = columns.find_readings(source, "the context", choices, excluded)
    if not long.table.cells.size:
        warn_of(long.table.notes)
        return None
    seen = columns.read(long, choices)
    fitted.refuse_censored(seen)
    unused = set(long.table.columns) - {long.table.find(name) for name in columns.names}
    if not long.task and unused and len(np.unique(seen.x, axis=0)) < len(seen.x):
        name = long.table.name
        warn(f"{name} repeats an x and has no column {columns.task!r}, so all its rows count as one task's.")
    return seen


@about("context")
def _match_context(seen: Readings, ids: pd.Index | None, columns: Columns, spelling: Spelling) -> Int[np.ndarray, " n"]:
    """The index of each of the context's tasks among the tasks to predict, or −1."""
    name = seen.table.name
    if ids is None or not seen.table.find(columns.task):
        if ids is not None and len(ids) > 1:
            raise InputError(f"{name} needs a column {columns.task!r}, to say which of {some(ids)} it is of.")
        return np.zeros(1, int)
    indices = match_ids(seen.ids, ids, spelling.date_order, count_parts(columns.task))
    if (indices < 0).all():
        raise InputError(f"No task of {name} ({some(seen.ids, 3)}) is among those to predict ({some(ids, 3)}).")
    without = ids.delete(indices[indices >= 0])
    if (indices < 0).any() and len(without):
        unused = f"Its readings of {some(seen.ids[indices < 0], 3)} are not used, since no target has that id."
        warn(f"{name} has no readings of {some(without, 3)}. {unused}")
    return indices


def _warn_if_out_of_range(query: Query, columns: Columns, follows_trends: bool) -> None:
    for axis, targets, context in zip(columns.axes, query.target_x.T, query.context_x.T, strict=True):
        outside = f"outside the range of {axis.name!r} that training saw, {axis.span}"
        if count := (np.abs(axis.standardise(targets)) > limits.EDGE).sum():
            skew = " That alone raises the mean of a positive quantity, so read q50." if columns.units.log else ""
            course = "the curve carries its trend on" if follows_trends else "the median stays level"
            if follows_trends and any(0 in kind.span and not kind.is_logarithmic for kind in columns.units.kinds):
                skew = " But a fall that reaches 0 may stop there, sooner and more surely than a real decay would."
            course = "events act as before on a level baseline," if columns.events else course
            with about("at"):
                warn(f"{count:,} target(s) lie {outside}. There {course} and the interval widens.{skew}")
        distance = np.abs(axis.standardise(context)) - limits.EDGE
        if count := (distance > 0).sum():
            fate = "They are used" if follows_trends else f"Too far outside to be used: {(distance > MARGIN).sum():,}"
            with about("context"):
                warn(f"{count:,} context reading(s) lie {outside}. {fate}.")


@about("knowledge")
def warn_of_fields(fitted: Fitted, known: FieldValues, ids: pd.Index | None) -> None:
    fields = [(field, view[:, 0]) for field, view in by_field(fitted.columns.fields, known)]
    for field, values in fields:
        out_of_range = (values < field.low) | (values > field.high)
        if field.known and field.kind != "text" and out_of_range.any():
            tasks = f" (task {some(ids[out_of_range], 3)})" if ids is not None else ""
            value = in_words(field.kind, values[out_of_range][0])
            taken = " It counts as the nearest value within." if fitted.has_parameters else ""
            with about("knowledge", field.name):
                warn(f"{field.name!r} is {value}{tasks}, outside the range that training saw, {field.span}.{taken}")
    given = [field for field, values in fields if np.isfinite(values).any()]
    if given and not any(field.used for field in given):
        warn(f"The model does not use {some(field.name for field in given)}, so this knowledge changes nothing.")

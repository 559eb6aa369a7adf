"""What a user asks of a fitted model: for which tasks, given which readings and knowledge, and at which x."""

import dataclasses
import os
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from jaxtyping import Float, Int

from informed_np.core import limits
from informed_np.core.errors import InputError, check_choice, some, warn
from informed_np.curves.columns.columns import Columns
from informed_np.curves.columns.fields import FieldValues, by_field, unknown
from informed_np.curves.fitted import Fitted
from informed_np.models.extrapolation import EDGE, MARGIN
from informed_np.tables.cells import Spelling
from informed_np.tables.kinds import for_table, in_words, parse
from informed_np.tables.layouts import Readings, wide_headers
from informed_np.tables.table import Source, Table, read_table
from informed_np.tables.task_ids import join, match_ids, read_ids

KnowledgeSource: TypeAlias = Source | pd.Series | Sequence[Source] | None


@dataclasses.dataclass(frozen=True)
class Query:
    """In the user's units. `ids` is None for a single task without a name. `given_x` is `target_x` as written."""

    ids: pd.Index | None
    known: FieldValues
    context_task: Int[np.ndarray, " context"]
    context_x: Float[np.ndarray, "context inputs"]
    context_y: Float[np.ndarray, "context outputs"]
    target_task: Int[np.ndarray, " targets"]
    target_x: Float[np.ndarray, "targets inputs"]
    given_x: list[np.ndarray] | None


def read_query(
    fitted: Fitted, at: Any, context: Source | None, knowledge: KnowledgeSource, spelling: Spelling
) -> Query:
    """The tasks are those that `at` names, or else the context's, or else the knowledge's."""
    columns = fitted.columns
    targets = None if at is None else _target_table(at, columns)
    seen = None if context is None else _read_context(context, columns, spelling)
    tables = knowledge_tables(knowledge, columns)
    named = [table for table in (targets, seen and seen.table, *tables) if table and table.find(columns.task)]
    row_task, ids = read_ids(named[0], columns.task) if named else (None, None)
    if ids is not None and not len(ids):
        raise InputError(f"{named[0].name} has no rows.")
    count = 1 if ids is None else len(ids)

    task, x, y = np.zeros(0, int), np.zeros((0, len(columns.axes))), np.zeros((0, len(columns.outputs)))
    known = unknown(columns.fields, count)
    if seen is not None:
        index = _match_context(seen, ids, columns, spelling)
        task, x, y = (values[index[seen.task] >= 0] for values in (index[seen.task], seen.x, seen.y))
        limits.check("context readings of one task", np.bincount(task, minlength=1).max(), fitted.most_context)
        known[index[index >= 0]] = fields_in_readings(seen, columns, spelling)[index >= 0]
    known = add_knowledge(known, tables, ids, columns, spelling)

    target_x = fitted.arrays["usual_targets"] if targets is None else _target_values(targets, columns, spelling)
    given_x = None if targets is None else _as_given(targets, target_x, columns)
    if row_task is None or named[0] is not targets:
        limits.check("targets", count * len(target_x), limits.ROWS)
        row_task, target_x = np.arange(count).repeat(len(target_x)), np.tile(target_x, (count, 1))
        given_x = given_x and [np.tile(values, count) for values in given_x]
    query = Query(ids, known, task, x, y, row_task, target_x, given_x)
    _warn_if_out_of_range(query, columns)
    return query


def knowledge_tables(knowledge: KnowledgeSource, columns: Columns) -> list[Table]:
    """A name in a dict must be a field. A table may have other columns too, but not only others."""
    if knowledge is None:
        return []
    names = [field.name for field in columns.fields]
    tables = []
    for source in knowledge if isinstance(knowledge, list | tuple) else [knowledge]:
        given = source.to_dict() if isinstance(source, pd.Series) else source
        table = read_table(given, "the knowledge", columns.names)
        found = {table.find(name) for name in (columns.task, *names)}
        absent = [name for name in names if not table.find(name)]
        others = [name for name in table.columns if name not in found]
        if others and (isinstance(source, Mapping) or len(absent) == len(names)):
            check_choice("knowledge field", others[0], names, where=table.name)
        if others and absent:
            warn(f"{table.name} has no column for {some(absent)}, and {some(others)} is no field of the model.")
        tables.append(table)
    return tables


def fields_in_readings(readings: Readings, columns: Columns, spelling: Spelling) -> FieldValues:
    """The fields that a table of readings has among its columns."""
    known = unknown(columns.fields, len(readings.ids))
    for field, view in by_field(columns.fields, known):
        if field.in_readings and readings.table.find(field.name):
            view[:] = field.read(readings.table, readings.row_task, len(known), spelling)
    return known


def add_knowledge(
    known: FieldValues, tables: Sequence[Table], ids: pd.Index | None, columns: Columns, spelling: Spelling
) -> FieldValues:
    """A later table's values replace an earlier one's. A row without an id is about every task."""
    known = known.copy()
    for table in tables:
        if ids is not None and table.find(columns.task):
            table, row_task = join(table, columns.task, ids, spelling)
            count = len(ids)
        elif len(table.cells) > 1:
            raise InputError(f"{table.name} has several rows, and no column {columns.task!r} to say whose they are.")
        else:
            row_task, count = np.zeros(len(table.cells), int), 1
        for field, view in by_field(columns.fields, known):
            if table.find(field.name):
                values = field.read(table, row_task, count, spelling)
                view[:] = np.where(np.isnan(values), view, values)
    return known


def _read_context(source: Source, columns: Columns, spelling: Spelling) -> Readings | None:
    table = read_table(source, "the context", columns.names)
    if not table.cells.size:
        # One reading without a header looks like a header without readings.
        if table.columns and not wide_headers(table):
            for name in columns.outputs:
                table.column(name)
        return None
    absent = [name for name in columns.outputs if not table.find(name)]
    if 0 < len(absent) < len(columns.outputs):
        raise InputError(
            f"{table.name} has no column {some(absent)}, only {some(table.columns)}. The model needs one for each "
            "y. It may be empty."
        )
    by_task = bool(table.find(columns.task))
    seen = columns.read(table, spelling, by_task)
    others = set(table.columns) - {table.find(name) for name in columns.names}
    if not by_task and others and len(np.unique(seen.x, axis=0)) < len(seen.x):
        warn(f"{table.name} repeats an x and has no column {columns.task!r}, so all its rows count as one task's.")
    return seen


def _match_context(seen: Readings, ids: pd.Index | None, columns: Columns, spelling: Spelling) -> Int[np.ndarray, " n"]:
    """The index of each of the context's tasks among the tasks to predict, or −1."""
    name = seen.table.name
    if ids is None or not seen.table.find(columns.task):
        if ids is not None and len(ids) > 1:
            raise InputError(f"{name} needs a column {columns.task!r}, to say which of {some(ids)} it is of.")
        return np.zeros(1, int)
    indices = match_ids(seen.ids, ids, spelling.date_order)
    if (indices < 0).all():
        raise InputError(f"No task of {name} ({some(seen.ids, 3)}) is among those to predict ({some(ids, 3)}).")
    without = ids.delete(indices[indices >= 0])
    if (indices < 0).any() and len(without):
        unused = f"Its readings of {some(seen.ids[indices < 0], 3)} are not used, since no target has that id."
        warn(f"{name} has no readings of {some(without, 3)}. {unused}")
    return indices


def _target_table(at: Any, columns: Columns) -> Table:
    if not isinstance(at, pd.DataFrame | Mapping | str | os.PathLike):
        names = [axis.name for axis in columns.axes]
        values = np.asarray(at)
        values = values.reshape(-1, 1) if len(names) == 1 and values.ndim < 2 else np.atleast_2d(values)
        if values.shape[1:] != (len(names),):
            wanted = f"[targets, {len(names)}], for {some(names)}"
            raise InputError(f"at must have shape {wanted}, not {list(values.shape)}.")
        at = pd.DataFrame(values, columns=names).infer_objects()
    return read_table(at, "the targets", columns.names)


def _target_values(table: Table, columns: Columns, spelling: Spelling) -> Float[np.ndarray, "targets inputs"]:
    values = []
    for axis in columns.axes:
        cells = table.column(axis.name)
        values.append(axis.unwrap(parse(axis.kind, table, cells, dataclasses.replace(spelling, missing=()))))
        if np.isnan(values[-1]).any():
            table.refuse(cells, np.isnan(values[-1]), "is missing, and each target needs its x.")
    if not len(table.cells):
        raise InputError(f"{table.name} has no rows.")
    return np.column_stack(values)


def _as_given(table: Table, x: np.ndarray, columns: Columns) -> list[np.ndarray]:
    """Numbers as numbers, whatever the file's decimal mark, and times and dates as the user wrote them."""
    return [
        for_table(axis.kind, values) if axis.kind == "number" else table.column(axis.name).to_numpy(copy=True)
        for axis, values in zip(columns.axes, x.T, strict=True)
    ]


def _warn_if_out_of_range(query: Query, columns: Columns) -> None:
    for axis, targets, context in zip(columns.axes, query.target_x.T, query.context_x.T, strict=True):
        outside = f"outside the range of {axis.name!r} that training saw, {axis.span}"
        if count := (np.abs(axis.standardise(targets)) > EDGE).sum():
            skew = " That alone raises the mean of a positive quantity, so read q50." if columns.units.log else ""
            warn(f"{count:,} target(s) lie {outside}. There the median stays level and the interval widens.{skew}")
        distance = np.abs(axis.standardise(context)) - EDGE
        if count := (distance > 0).sum():
            unused = (distance > MARGIN).sum()
            warn(f"{count:,} context reading(s) lie {outside}. Too far outside to be used: {unused:,}.")
    fields = [(field, view[:, 0]) for field, view in by_field(columns.fields, query.known)]
    for field, values in fields:
        out_of_range = (values < field.low) | (values > field.high)
        if field.known and field.kind != "text" and out_of_range.any():
            tasks = f" (task {some(query.ids[out_of_range], 3)})" if query.ids is not None else ""
            value = in_words(field.kind, values[out_of_range][0])
            warn(f"{field.name!r} is {value}{tasks}, outside the range that training saw, {field.span}.")
    given = [field for field, values in fields if np.isfinite(values).any()]
    if given and not any(field.used for field in given):
        warn(f"The model does not use {some(field.name for field in given)}, so this knowledge changes nothing.")
    far = np.abs(columns.units.standardise(query.context_y)) > (5 if columns.units.log else 20)
    if count := far.sum():
        warn(f"{count:,} context reading(s) lie far outside the training readings. Are the units the same?")

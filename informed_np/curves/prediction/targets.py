"""Where to predict: the targets' x as a model sees them, and as the user wrote them."""

import dataclasses
import os
from collections.abc import Mapping, Sequence, Set
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Float, Int

from informed_np.core import limits
from informed_np.core.errors import InputError, about, some, warn
from informed_np.curves.columns.columns import Columns
from informed_np.tables.files.sources import read_table
from informed_np.tables.layouts.roles import Roles
from informed_np.tables.layouts.timestamps import with_timestamps
from informed_np.tables.parsing.cells import Spelling
from informed_np.tables.parsing.kinds import for_table
from informed_np.tables.parsing.numbers import Values
from informed_np.tables.table import Table
from informed_np.tables.task_ids import with_task
from informed_np.tables.x_columns import XColumn

# Each task's first x, for a model that counts from there. NaN if no context has shown it.
Starts = Float[np.ndarray, "tasks inputs"]


class Targets(NamedTuple):
    task: Int[np.ndarray, " targets"]
    x: Float[np.ndarray, "targets inputs"]
    given: list[np.ndarray]


def target_table(at: Any, columns: Columns) -> Table:
    if not (isinstance(at, Mapping | str | os.PathLike) or hasattr(at, "columns")):
        names = [axis.name for axis in columns.axes]
        try:
            values = np.asarray(sorted(at) if isinstance(at, Set) else at)
        except ValueError as error:
            raise InputError("The rows of at must be of one length.") from error
        values = values.reshape(-1, 1) if len(names) == 1 and values.ndim < 2 else np.atleast_2d(values)
        if values.shape[1:] != (len(names),):
            wanted = f"[targets, {len(names)}], for {some(names)}"
            raise InputError(f"at must have shape {wanted}, not {list(values.shape)}.")
        at = pd.DataFrame(values, columns=names).infer_objects()
    x = tuple(axis.name for axis in columns.axes)
    table = read_table(at, "the targets", Roles(columns.task, x, others=tuple(columns.names)).names)
    return with_task(with_timestamps(table, x), columns.task)


def usual_targets_for(x: Float[np.ndarray, "usual inputs"], columns: Columns, starts: Starts) -> Targets:
    """The same for every task, and shown on each task's own calendar if that is known."""
    task, rows = _each_with_each(len(starts), len(x))
    given = [
        for_table(axis.shown_as, values)
        if np.isnan(start).any()
        else for_table(axis.kind, axis.after(start[task], values))
        for axis, values, start in zip(columns.axes, x[rows].T, starts.T, strict=True)
    ]
    return Targets(task, x[rows], given)


@about("at")
def read_targets(
    table: Table, row_task: Int[np.ndarray, " rows"] | None, axes: Sequence[XColumn], starts: Starts, spelling: Spelling
) -> Targets:
    """Without `row_task`, every row is a target of every task."""
    size = len(table.cells)
    task, rows = _each_with_each(len(starts), size) if row_task is None else (row_task, np.arange(size))
    spelling = dataclasses.replace(spelling, missing=())
    x, given = [], []
    for axis, start in zip(axes, starts.T, strict=True):
        cells = table.column(axis.name)
        if not size:
            raise InputError(f"{table.name} has no rows.")
        elapsed = axis.elapsed_as_written(table, spelling)
        values = (
            axis.read(table, np.zeros(size, int) if row_task is None else row_task, spelling)
            if elapsed is None
            else elapsed
        )
        if np.isnan(values).any():
            table.refuse(cells, np.isnan(values), "is missing, and each target needs its x.")
        counts_from_start = axis.since_start and elapsed is None
        x.append(_since_start(axis, values[rows], task, start) if counts_from_start else values[rows])
        # Numbers as numbers, whatever the file's decimal mark, and times and dates as the user wrote them.
        given.append((for_table("number", values) if axis.kind == "number" else cells.to_numpy(copy=True))[rows])
    return Targets(task, np.column_stack(x), given)


def _each_with_each(tasks: int, rows: int) -> Int[np.ndarray, "2 targets"]:
    limits.check("targets", tasks * rows, limits.ROWS)
    return np.indices((tasks, rows)).reshape(2, -1)


def _since_start(
    axis: XColumn, values: Values, task: Int[np.ndarray, " rows"], starts: Float[np.ndarray, " tasks"]
) -> Values:
    unknown = np.isnan(starts[task])
    if unknown.any():
        warn(
            f"The model counts {axis.name!r} from a task's first reading. Without one, it counts from the first target."
        )
    return axis.elapsed(values, np.where(unknown, pd.Series(values).groupby(task).transform("min"), starts[task]))

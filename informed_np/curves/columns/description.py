"""A model's columns in words, as `fit` and `info` list them, and as a table."""

from typing import cast

import numpy as np
import pandas as pd

from informed_np.core.errors import some
from informed_np.curves.columns.columns import Columns
from informed_np.curves.columns.dataset import Dataset
from informed_np.curves.columns.events import as_table, timing
from informed_np.curves.columns.kinds_of_y import Kind
from informed_np.curves.reading.account import list_columns
from informed_np.curves.reading.roles import columns_table, row, x_row
from informed_np.models.empirical.model import EmpiricalPrior
from informed_np.models.empirical.responses import PARAMETERS, Response

_NOTICEABLE = 0.1  # In standard deviations of y.


def describe_columns(columns: Columns, tasks: int, readings: int) -> str:
    """Each column's role, the kind that it was read as, and its range."""
    rows = [("task", columns.task, f"{tasks:,} {'task' if tasks == 1 else 'tasks'}, {readings:,} readings")]
    rows += [("x", axis.name, axis.describe(axis.knots[0], axis.knots[-1])) for axis in columns.axes]
    units = columns.units
    for name, kind, centre, scale in zip(columns.outputs, units.kinds, units.centre, units.scale, strict=True):
        if kind.span[0] is None:
            of = "its logarithm has " if units.log else ""
            rows.append(("y", name, f"number, {of}mean {centre:.6g} and standard deviation {scale:.3g}"))
        else:
            rows.append(("y", name, f"number, {kind.span[0]:.6g} to {kind.span[1]:.6g}; {_taken_as(kind, units.log)}"))
    for column in columns.inputs:
        span = some(column.levels, 8) if column.levels else f"{column.low:.6g} to {column.high:.6g}"
        rows.append(("input", column.name, f"{column.kind}{f' in {column.unit}' if column.unit else ''}, {span}"))
    if events := columns.events:
        amounts, durations = (
            " to ".join(f"{end:.6g}" for end in dict.fromkeys(ends)) for ends in (events.amounts, events.durations)
        )
        lasting = f", lasting {durations}" if events.durations[1] else ""
        rows.append(
            ("events", "amount", f"{events.count:,} event(s), each of {amounts} {events.unit}".rstrip() + lasting)
        )
    for field in columns.fields:
        known = f", known for {field.known:,} tasks" if 0 < field.known < tasks else ""
        reason = "it shows no relation to the curves" if field.varies else "it never varies"
        unused = "" if field.used else f"; not used: {reason}"
        rows.append(("field", field.name, f"{field.described_kind}, {field.span}{known}{unused}"))
    rows += [("where", each.column, str(each)) for each in columns.choices.where]
    return list_columns(rows)


def tabulate_columns(columns: Columns) -> pd.DataFrame:
    rows = [row(columns.task, "task"), *(x_row(c, c.knots) for c in columns.axes)]
    outputs = zip(
        columns.outputs, columns.output_units or [""] * len(columns.outputs), columns.units.kinds, strict=True
    )
    rows += [row(name, "y", "number", unit, np.array(kind.span, float)) for name, unit, kind in outputs]
    rows += [row(c.name, "input", c.kind, c.unit, (c.low, c.high), c.levels) for c in columns.inputs]
    rows += [row("amount", "event", "number", columns.events.unit, columns.events.amounts)] if columns.events else []
    for c in columns.fields:
        rows.append(row(c.name, "field" if c.used else "unused", c.kind, c.unit, (c.low, c.high), c.levels))
    return columns_table(rows)


def describe_kinds(columns: Columns) -> list[str]:
    """A sentence on each output that is more than any number on a linear scale."""
    log, kinds = columns.units.log, zip(columns.outputs, columns.units.kinds, strict=True)
    return [f"{name!r} is {_taken_as(kind, log)}." for name, kind in kinds if kind.bend or kind.bounds != (None, None)]


def describe_responses(dataset: Dataset, prior: EmpiricalPrior) -> list[str]:
    """A sentence on what events do to each output. A response is fitted even if they do nothing."""
    if dataset.events is None or prior.causes is None:
        return []
    columns, events, rows = dataset.columns, as_table(dataset.events), slice(None, None, 1 + len(dataset.x) // 2000)
    when, sentences = timing(dataset.events, dataset.task[rows], dataset.x[rows, 0]), []
    for index, name in enumerate(columns.outputs):
        response, usual = cast(Response, prior.causes.of_output(index).events), np.zeros((len(when), PARAMETERS))
        dosed, undosed = (response.linearised(when, events * [1, share, 1], usual)[0] for share in (1, 0))
        if np.quantile(np.abs(dosed - undosed), 0.99) < _NOTICEABLE:
            sentences.append(f"For {name!r}, the events show hardly any effect.")
        else:
            sentences.append(f"For {name!r}, an event {response.in_words()} (in units of {columns.axes[0].name!r}).")
    return sentences


def _taken_as(kind: Kind, log: bool) -> str:
    how = "stated" if any(kind.stated) else "taken"
    return f"{how} to be {kind.in_words()}, and modelled on {kind.scale_in_words(log)}"

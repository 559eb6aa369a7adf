"""A table of new readings, as a fitted model reads it."""

import dataclasses

import numpy as np

from informed_np.core.errors import InputError, warn
from informed_np.curves.fitted import Fitted
from informed_np.curves.reading.read import Tables
from informed_np.tables.choices import Choices
from informed_np.tables.fields import FieldReader
from informed_np.tables.readings import Readings
from informed_np.tables.table import Source
from informed_np.tables.tidy import KnownField, Tidy


def new_tables(fitted: Fitted, source: Source, choices: Choices) -> Tables:
    columns = fitted.columns
    long = columns.find_readings(source, "the readings", choices)
    readings = columns.read(long, choices) if long.table.cells.size else None
    if readings is None or not len(readings.task):
        raise InputError(f"{long.table.name} has no readings.")
    table, row_task, count = readings.table, readings.row_task, len(readings.ids)

    def known(field: FieldReader) -> KnownField:
        if field.kind != "text":
            return KnownField(field, field.values(table, row_task, count, choices.spelling), table, row_task, True)
        texts, values = FieldReader.guess(table, field.name, "text", row_task, count, choices.spelling)
        return KnownField(dataclasses.replace(texts, name=field.name), values, table, row_task, True)

    fields = tuple(known(field) for field in columns.fields if field.in_readings and table.find(field.name))
    if (alone := len(readings.input_rows.task) - np.isfinite(readings.inputs).any(axis=1).sum()) > 0:
        warn(f"{alone:,} row(s) of {table.name} give an input and no reading. They are not among the readings.")
    readings = _on_the_calendar(readings)
    events = readings.doses if len(readings.doses.task) else None
    choices = dataclasses.replace(choices, layout=long.layout)
    return Tables(Tidy(columns.task, columns.outputs, readings, fields, choices, table.notes, events=events))


def _on_the_calendar(readings: Readings) -> Readings:
    """A model that counts from each task's start needs that start again, for any date in a question."""
    (axis, *others), starts, doses = readings.x_columns, readings.starts[:, 0], readings.doses
    if np.isnan(starts[readings.task]).any():
        return readings
    return dataclasses.replace(
        readings,
        x=np.c_[axis.after(starts[readings.task], readings.x[:, 0]), readings.x[:, 1:]],
        x_columns=(dataclasses.replace(axis, since_start=False), *others),
        doses=doses._replace(x=axis.after(starts[doses.task], doses.x)),
    )

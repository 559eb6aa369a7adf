"""The user's training tables as a dataset, with what each column is learnt to be."""

import dataclasses
import os
from collections.abc import Sequence

import numpy as np

from informed_np.core import limits
from informed_np.core.choices import DEFAULT_TEXT_ENCODER
from informed_np.core.errors import InputError, some
from informed_np.curves.columns.axes import Axis
from informed_np.curves.columns.columns import Columns
from informed_np.curves.columns.dataset import Dataset
from informed_np.curves.columns.events import EventsColumn
from informed_np.curves.columns.fields import FieldColumn
from informed_np.curves.columns.inputs import InputColumn
from informed_np.curves.columns.standardisation import Standardiser
from informed_np.curves.columns.text_fields import TextColumn
from informed_np.tables.events import Events
from informed_np.tables.parsing.cells import as_text
from informed_np.tables.readings import Readings
from informed_np.tables.tidy import Tidy


def training_dataset(
    tidy: Tidy, log_y: bool = False, encoder: str | os.PathLike[str] = DEFAULT_TEXT_ENCODER, progress: bool = False
) -> Dataset:
    readings, tasks = tidy.readings, len(tidy.readings.ids)
    _check_enough(readings, tidy.outputs)
    axes = tuple(Axis.of(column, values) for column, values in zip(readings.x_columns, readings.x.T, strict=True))
    learnt, known = [], [np.empty((tasks, 0))]
    for reader, values, table, row_task, in_readings in tidy.fields:
        if reader.kind == "text":
            spelling = tidy.choices.spelling
            field, by_task = TextColumn.learn_texts(table, reader.name, row_task, tasks, spelling, encoder, progress)
        else:
            field, by_task = FieldColumn.of(reader, values)
        learnt.append(dataclasses.replace(field, in_readings=in_readings))
        known.append(by_task)
    units = Standardiser.of(np.sort(readings.y, axis=0), log_y)
    task, x, values = readings.input_rows
    inputs = tuple(InputColumn.of(reader, task, x, values[:, i]) for i, reader in enumerate(readings.input_readers))
    columns = Columns(tidy.task, axes, tidy.outputs, units, tuple(learnt), tidy.choices, readings.y_units, inputs)
    dataset = Dataset.of(columns, readings, np.hstack(known), tidy.groups, tidy.events)
    if dataset.events is None:
        return dataset
    if not _shows_effects(dataset, dataset.events):
        if tidy.events_stated:
            raise InputError("No reading comes after an event with an amount, so nothing shows what events do.")
        return dataclasses.replace(dataset, events=None)
    return dataclasses.replace(dataset, columns=dataclasses.replace(columns, events=EventsColumn.of(dataset.events)))


def _shows_effects(dataset: Dataset, events: Events) -> bool:
    first = np.full(len(dataset.ids), np.inf)
    np.minimum.at(first, events.task[events.amount != 0], events.x[events.amount != 0])
    return bool((dataset.x[:, 0] > first[dataset.task]).any())


def _check_enough(readings: Readings, outputs: Sequence[str]) -> None:
    name = readings.table.name
    counts = np.bincount(readings.task, minlength=len(readings.ids))
    if np.count_nonzero(counts) < limits.FEWEST_TASKS:
        raise InputError(
            f"{name} has readings of {np.count_nonzero(counts)} task(s): {some(readings.ids[counts > 0])}. Learning "
            f"what tasks share takes at least {limits.FEWEST_TASKS}, and works well from a dozen."
        )
    if counts.max() < 2:
        advice = "Is --task the right column?"
        raise InputError(f"Every task in {name} has a single reading, so there are no curves. {advice}")
    for output, values in zip(outputs, readings.y.T, strict=True):
        seen = values[~np.isnan(values)]
        if not len(seen) or seen.min() == seen.max():
            what = f"{as_text(seen[0])} in every reading" if len(seen) else "always empty"
            raise InputError(f"In {name}, column {output!r} is {what}: there is nothing to learn.")

"""The user's training tables as a dataset, with what each column is learnt to be."""

import dataclasses
import os
from collections.abc import Sequence

import numpy as np

from informed_np.core.choices import DEFAULT_TEXT_ENCODER
from informed_np.core.errors import InputError, warn
from informed_np.curves.columns.axes import Axis
from informed_np.curves.columns.columns import Columns
from informed_np.curves.columns.dataset import Dataset
from informed_np.curves.columns.events import EventsColumn
from informed_np.curves.columns.fields import FieldColumn, FieldValues
from informed_np.curves.columns.inputs import InputColumn
from informed_np.curves.columns.known import (
    KnowledgeSource,
    add_knowledge,
    fields_in_readings,
    knowledge_sources,
    knowledge_tables,
)
from informed_np.curves.columns.standardisation import Standardiser
from informed_np.curves.columns.text_fields import TextColumn
from informed_np.tables.choices import Choices
from informed_np.tables.events import Events
from informed_np.tables.knowledge import choose_tasks
from informed_np.tables.parsing.cells import as_text
from informed_np.tables.readings import Readings
from informed_np.tables.table import Source
from informed_np.tables.task_ids import read_ids
from informed_np.tables.tidy import Tidy

_MOST_REPLICATES = 3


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


def whole_tasks(
    columns: Columns, source: Source, knowledge: KnowledgeSource, choices: Choices, events: Source | None = None
) -> tuple[Readings, FieldValues, Choices]:
    """Whole curves in columns that are known already, with their fields, and the choices that they were read by."""
    long = columns.find_tasks(source, "the readings", choices, [events, *knowledge_sources(knowledge)])
    facts = knowledge_tables(knowledge, columns, read_ids(long.table, columns.task, strict=False)[1])
    for table in facts:
        long, choices = choose_tasks(long, choices, table)
    readings = columns.read(long, choices)
    if not len(readings.task):
        raise InputError(f"{readings.table.name} has no readings.")
    known = fields_in_readings(readings, columns, choices.spelling)
    return readings, add_knowledge(known, facts, readings.ids, columns, choices.spelling), choices


def _shows_effects(dataset: Dataset, events: Events) -> bool:
    first = np.full(len(dataset.ids), np.inf)
    np.minimum.at(first, events.task[events.amount != 0], events.x[events.amount != 0])
    return bool((dataset.x[:, 0] > first[dataset.task]).any())


def _check_enough(readings: Readings, outputs: Sequence[str]) -> None:
    name = readings.table.name
    counts = np.bincount(readings.task, minlength=len(readings.ids))
    if counts.max() < 2:
        advice = "Is --task the right column?"
        raise InputError(f"Every task in {name} has a single reading, so there are no curves. {advice}")
    if np.count_nonzero(counts) == 1 and len(readings.x) > _MOST_REPLICATES * len(np.unique(readings.x, axis=0)):
        warn(f"{name} has a single task, with many readings at each x. Is --task the right column?")
    for output, values in zip(outputs, readings.y.T, strict=True):
        seen = values[~np.isnan(values)]
        if not len(seen) or seen.min() == seen.max():
            what = f"{as_text(seen[0])} in every reading" if len(seen) else "always empty"
            raise InputError(f"In {name}, column {output!r} is {what}: there is nothing to learn.")

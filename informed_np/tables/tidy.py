"""A user's readings and knowledge, read and joined with no model to say how."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Int

from informed_np.core import limits
from informed_np.core.errors import InputError, check_choice, some, warn
from informed_np.tables.choices import Choices, Names
from informed_np.tables.events import Events, read_events
from informed_np.tables.fields import KINDS, ByTask, FieldReader
from informed_np.tables.groups import group_columns, read_groups
from informed_np.tables.inputs import INPUT_KINDS
from informed_np.tables.knowledge import choose_tasks, read_knowledge
from informed_np.tables.layouts.long_table import read_long
from informed_np.tables.layouts.roles import Roles
from informed_np.tables.names import name_key
from informed_np.tables.notes import Note
from informed_np.tables.parsing.cells import as_texts
from informed_np.tables.parsing.kinds import NUMERIC_KINDS
from informed_np.tables.readings import Readings, read_readings
from informed_np.tables.table import Source, Table, matching
from informed_np.tables.task_ids import join, read_ids
from informed_np.tables.y_columns import warn_of_sentinels


class KnownField(NamedTuple):
    """A field, its value for each task, and the rows that it was read from."""

    reader: FieldReader
    values: ByTask
    table: Table
    row_task: Int[np.ndarray, " rows"]
    in_readings: bool


@dataclasses.dataclass(frozen=True)
class Tidy:
    """`choices` are those to remember, with the layout that was found. Near twins share a number in `groups`.

    `events` are those of the dose rows and of a table, or None if there is neither. `events_stated` is for a table.
    """

    task: str
    outputs: tuple[str, ...]
    readings: Readings
    fields: tuple[KnownField, ...]
    choices: Choices
    notes: tuple[Note, ...]
    groups: ByTask | None = None
    events: Events | None = None
    events_stated: bool = False
    absent_fields: tuple[str, ...] = ()


def read_tidy(
    source: Source,
    task: Names,
    x: Names,
    y: Names,
    knowledge: Source | None,
    fields: Names,
    kinds: Mapping[str, str] | None,
    choices: Choices,
    since_start: bool = False,
    positive: bool = False,
    group: Names = None,
    inputs: Names = None,
    events: Source | None = None,
    allow_absent: bool = False,
) -> Tidy:
    """Without `fields`, they are all the columns of `knowledge` but those of `group`.

    With `allow_absent`, a field that neither table has is no error, and is listed for the caller.
    """
    fields = None if fields is None else as_texts(fields)
    inputs = as_texts(inputs)
    others = (*(fields or ()), *choices.first_value, *as_texts(group), *inputs)
    roles = Roles(",".join(as_texts(task)) or None, as_texts(x), as_texts(y), others, choices.filtered, inputs=inputs)
    long = read_long(source, "the readings", roles, choices, excluded=[knowledge, events])
    table, task, given = long.table, str(long.task), choices
    facts = None
    if knowledge is not None:
        wanted = table.split(fields or ())
        facts = read_knowledge(knowledge, task, wanted, read_ids(table, task, strict=False)[1])
        long, choices = choose_tasks(long, choices, facts)
    grouping = group_columns(as_texts(group), [table] if facts is None else [table, facts])
    absent: list[str] = []
    if allow_absent and fields is not None:
        fields = (facts or table).split(fields)
        absent = [name for name in fields if not table.find(name) and not (facts and facts.find(name))]
        fields = [name for name in fields if name not in absent]
    sources = _field_sources(table, facts, task, fields, choices.first_value, grouping)
    inputs = _input_headers(table, inputs)
    own_fields = [name for name in sources if sources[name] is table or table.find(name) in inputs]
    names = pd.Series([task, *long.x, *long.y, *(table.find(name) or name for name in own_fields), *inputs])
    if names.duplicated().any():
        raise InputError(f"The column {names[names.duplicated()].iloc[0]!r} is named for two roles.")
    allowed = dict.fromkeys(sources, KINDS) | dict.fromkeys(inputs, INPUT_KINDS)
    kinds = _checked_kinds(kinds or {}, dict.fromkeys(long.x, NUMERIC_KINDS) | allowed)

    readings = read_readings(long, choices, kinds=kinds, since_start=since_start, positive=positive, inputs=inputs)
    _check_readings(readings, long.y)
    joined = None if facts is None else join(facts, task, readings.ids, choices.spelling)
    known = []
    for name, origin in sources.items():
        rows, row_task = (readings.table, readings.row_task) if origin is table or joined is None else joined
        reader, values = FieldReader.guess(rows, name, kinds.get(name), row_task, len(readings.ids), choices.spelling)
        known.append(KnownField(reader, values, rows, row_task, origin is table or not table.find(name)))
    notes = (*readings.table.notes, *(joined[0].notes if joined else ()))
    marks = (*given.censored, *readings.assumed_marks)
    choices = dataclasses.replace(given, layout=long.layout, file_column=long.file_column, censored=marks)
    groups = read_groups(grouping, readings, [joined] if joined else [], choices.spelling) if grouping else None
    all_events = _all_events(events, task, readings, choices)
    stated = events is not None
    return Tidy(task, long.y, readings, tuple(known), choices, notes, groups, all_events, stated, tuple(absent))


def _input_headers(table: Table, names: Sequence[str]) -> list[str]:
    names = table.split(names)
    limits.check("inputs", len(names), limits.INPUTS)
    if table.gathered and (absent := [name for name in names if not table.find(name)]):
        raise InputError(
            f"{table.name} has no input {some(absent)}. In a wide table, an input is a column beside x, or a row above "
            "the tasks' rows."
        )
    return [str(table.column(name).name) for name in dict.fromkeys(names)]


def _all_events(source: Source | None, task: str, readings: Readings, choices: Choices) -> Events | None:
    if source is None:
        return readings.doses if len(readings.doses.task) else None
    axis, starts = readings.x_columns[0], readings.starts[:, 0]
    events = read_events(source, task, readings.ids, axis, np.nan_to_num(starts), choices, None)
    if axis.since_start:  # A task without a start has no readings, and is left out.
        events = events.only(~np.isnan(starts[events.task]))
    return readings.doses.joined(events)


def _field_sources(
    readings: Table,
    facts: Table | None,
    task: str,
    fields: Sequence[str] | None,
    first_value: Sequence[str],
    grouping: Sequence[str],
) -> dict[str, Table]:
    """Each field's header, and the table that has it."""
    if fields is None and facts is not None:
        ids = {facts.column(task).name, *map(facts.find, task.split(","))}
        fields = [name for name in facts.columns if name not in ids]
        if not fields:
            raise InputError(f"{facts.name} has no column but the task's.")
        fields = [name for name in fields if name not in facts.headers_for(grouping)]
    facts = facts or readings
    fields = [part for name in fields or () for part in (facts if facts.find(name) else readings).split([name])]
    limits.check("knowledge fields", len(fields), limits.FIELDS)

    def closeness(table: Table, name: str) -> int:
        return 0 if (header := table.find(name)) is None else 1 + (name_key(header) == name_key(name))

    tables = [max((facts, readings), key=lambda table: closeness(table, name)) for name in fields]
    sources = {str(table.column(name).name): table for name, table in zip(fields, tables, strict=True)}
    return sources | {str(readings.column(name).name): readings for name in readings.split(first_value)}


def _checked_kinds(kinds: Mapping[str, str], allowed: Mapping[str, Sequence[str]]) -> dict[str, str]:
    checked = {}
    for name, kind in kinds.items():
        header = next(iter(matching(name, list(allowed))), name)
        check_choice("x column, input or knowledge field", header, list(allowed))
        check_choice(f"kind of {header!r}:", kind, allowed[header])
        checked[header] = kind
    return checked


def _check_readings(readings: Readings, outputs: Sequence[str]) -> None:
    name = readings.table.name
    counts = np.bincount(readings.task, minlength=len(readings.ids))
    if not counts.any():
        raise InputError(f"{name} has no readings.")
    if not counts.all():
        empty = readings.ids[counts == 0]
        warn(f"In {name}, {len(empty):,} task(s) have no readings and are left out: {some(empty)}.")
    for output, values, sides in zip(outputs, readings.y.T, readings.sides.T, strict=True):
        measured = values[~np.isnan(values) & (sides == 0)]
        if sides.any() and not len(measured):
            warn(f"In {name}, every reading of {output!r} is censored, and none is measured.")
        warn_of_sentinels(name, output, np.unique(measured))

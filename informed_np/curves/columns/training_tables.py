"""The user's training tables, checked and joined, and what each column is learnt to be."""

import dataclasses
import os
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from informed_np.core import limits
from informed_np.core.choices import DEFAULT_TEXT_ENCODER
from informed_np.core.errors import InputError, check_choice, some, warn
from informed_np.curves.columns.axes import learn_axis
from informed_np.curves.columns.columns import Columns
from informed_np.curves.columns.dataset import Dataset
from informed_np.curves.columns.fields import KINDS, FieldColumn
from informed_np.curves.columns.standardisation import Standardiser
from informed_np.curves.columns.text_fields import TextColumn, looks_like_text
from informed_np.tables.cells import Spelling, as_text
from informed_np.tables.delimited import name_key
from informed_np.tables.kinds import NUMERIC_KINDS, guess_kind
from informed_np.tables.layouts import Readings, read_readings, wide_headers
from informed_np.tables.table import Source, Table, read_table
from informed_np.tables.task_ids import join


def read_dataset(
    source: Source,
    task: str,
    x: Sequence[str],
    y: Sequence[str],
    knowledge: Source | None,
    fields: Sequence[str] | None,
    kinds: Mapping[str, str],
    spelling: Spelling,
    log_y: bool,
    encoder: str | os.PathLike[str] = DEFAULT_TEXT_ENCODER,
    progress: bool = False,
) -> Dataset:
    """Read training tables, and learn from them what each column is."""
    wanted = [part for name in (task, *x, *y, *(fields or ())) for part in (name, *name.split(","))]
    table = read_table(source, "the readings", wanted)
    x, y = table.split(x), table.split(y)
    limits.check("x columns", len(x), limits.X_COLUMNS)
    limits.check("y columns", len(y), limits.Y_COLUMNS)
    table.column(task)
    if not (x and y) and not wide_headers(table):
        raise InputError(f"Name the x and y columns with --x and --y. {table.name} has {some(table.columns, 20)}.")
    x = [table.find(name) or name for name in x or ["x"]]
    y = [table.find(name) or name for name in y or ["y"]]
    facts = None if knowledge is None else read_table(knowledge, "the knowledge", wanted)
    sources = _field_sources(table, facts, task, fields)
    names = pd.Series([table.find(task), *x, *y, *(name for name in sources if sources[name] is table)])
    if names.duplicated().any():
        raise InputError(f"The column {names[names.duplicated()].iloc[0]!r} is named for two roles.")
    kinds = _checked_kinds(kinds, x, list(sources))

    readings = read_readings(table, task, {name: kinds.get(name) for name in x}, y, spelling, log_y, sources)
    _check_enough(readings, y)
    axes, values = zip(*(learn_axis(readings, i, name, name not in kinds) for i, name in enumerate(x)), strict=True)
    readings = dataclasses.replace(readings, x=np.column_stack(values))

    joined = None if facts is None else join(facts, task, readings.ids, spelling)
    tasks = len(readings.ids)
    learnt, known = [], [np.empty((tasks, 0))]
    for name, origin in sources.items():
        rows, row_task = (readings.table, readings.row_task) if origin is table or joined is None else joined
        kind = kinds.get(name) or guess_kind(rows.column(name), spelling)
        if kind == "text" or (kind is None and looks_like_text(rows.column(name), row_task, spelling)):
            field, by_task = TextColumn.learn_texts(rows, name, row_task, tasks, spelling, encoder, progress)
        else:
            field, by_task = FieldColumn.learn(rows, name, kind or "category", row_task, tasks, spelling)
        learnt.append(dataclasses.replace(field, in_readings=origin is table or not table.find(name)))
        known.append(by_task)
    units = Standardiser.of(np.sort(readings.y, axis=0), log_y)
    columns = Columns(str(names[0]), axes, tuple(y), units, tuple(learnt), spelling.missing)
    return Dataset.of(columns, readings, np.hstack(known))


def _field_sources(readings: Table, facts: Table | None, task: str, fields: Sequence[str] | None) -> dict[str, Table]:
    """Each field's header, and the table that has it."""
    if fields is None and facts is not None:
        fields = [name for name in facts.columns if name != facts.column(task).name]
        if not fields:
            raise InputError(f"{facts.name} has no column but the task's.")
    facts = facts or readings
    fields = [part for name in fields or () for part in (facts if facts.find(name) else readings).split([name])]
    limits.check("knowledge fields", len(fields), limits.FIELDS)
    tables = [facts if facts.find(name) or not readings.find(name) else readings for name in fields]
    return {str(table.column(name).name): table for name, table in zip(fields, tables, strict=True)}


def _checked_kinds(kinds: Mapping[str, str], x: Sequence[str], fields: Sequence[str]) -> dict[str, str]:
    headers = {name_key(name): name for name in (*x, *fields)}
    checked = {}
    for name, kind in kinds.items():
        header = name if name in headers.values() else headers.get(name_key(name), name)
        check_choice("x column or knowledge field", header, headers.values())
        check_choice(f"kind of {header!r}:", kind, NUMERIC_KINDS if header in x else KINDS)
        checked[header] = kind
    return checked


def _check_enough(readings: Readings, outputs: Sequence[str]) -> None:
    name = readings.table.name
    counts = np.bincount(readings.task, minlength=len(readings.ids))
    if not counts.any():
        raise InputError(f"{name} has no readings.")
    if np.count_nonzero(counts) < limits.FEWEST_TASKS:
        raise InputError(
            f"{name} has readings of {np.count_nonzero(counts)} task(s): {some(readings.ids[counts > 0])}. Learning "
            f"what tasks share takes at least {limits.FEWEST_TASKS}, and works well from a dozen."
        )
    if counts.max() < 2:
        advice = "Is --task the right column?"
        raise InputError(f"Every task in {name} has a single reading, so there are no curves. {advice}")
    if not counts.all():
        empty = readings.ids[counts == 0]
        warn(f"In {name}, {len(empty):,} task(s) have no readings and are left out: {some(empty)}.")
    for output, values in zip(outputs, readings.y.T, strict=True):
        seen = values[~np.isnan(values)]
        if not len(seen) or seen.min() == seen.max():
            what = f"{as_text(seen[0])} in every reading" if len(seen) else "always empty"
            raise InputError(f"In {name}, column {output!r} is {what}: there is nothing to learn.")
        _warn_of_sentinels(name, output, seen)


def _warn_of_sentinels(name: str, output: str, seen: np.ndarray) -> None:
    """An extreme that stands far from every other value is seldom a measurement."""
    values = np.unique(seen)
    for extreme, rest in ((values[0], values[1:]), (values[-1], values[:-1])):
        if len(rest) > 10 and np.abs(rest - extreme).min() > 3 * np.ptp(rest):
            text = as_text(extreme)
            advice = f"If it marks a gap, give --missing={text}."
            warn(f"In {name}, column {output!r}: {text} is far from all other values. {advice}")

"""What is known of new tasks, from their readings' columns and from tables, as a fitted model's fields."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd

from informed_np.core.errors import InputError, about, check_choice, some, warn
from informed_np.curves.columns.columns import Columns
from informed_np.curves.columns.fields import FieldValues, by_field, unknown
from informed_np.tables.knowledge import read_knowledge
from informed_np.tables.parsing.cells import Spelling
from informed_np.tables.readings import Readings
from informed_np.tables.table import Source, Table
from informed_np.tables.task_ids import join

KnowledgeSource: TypeAlias = Source | pd.Series | Sequence[Source] | None


def knowledge_sources(knowledge: KnowledgeSource) -> list:
    return [] if knowledge is None else list(knowledge) if isinstance(knowledge, list | tuple) else [knowledge]


@about("knowledge")
def knowledge_tables(knowledge: KnowledgeSource, columns: Columns, ids: pd.Index | None) -> list[Table]:
    """A name in a dict must be a field. A table may have other columns too, but not only others."""
    names = [field.name for field in columns.fields]
    tables = []
    for source in knowledge_sources(knowledge):
        given = source.to_dict() if isinstance(source, pd.Series) else source
        table = read_knowledge(given, columns.task, names, ids)
        found = {table.find(name) for name in (columns.task, *columns.task.split(","), *names)}
        absent = [name for name in names if not table.find(name)]
        others = [name for name in table.columns if name not in found]
        if inputs := [
            column.name for column in columns.inputs if table.find(column.name) and isinstance(source, Mapping)
        ]:
            raise InputError(
                f"{some(inputs)} is an input, and no field. Give it in the context and in at, or to what_if as inputs."
            )
        if others and (isinstance(source, Mapping) or len(absent) == len(names)):
            check_choice("knowledge field", others[0], names, where=table.name)
        if others and absent:
            warn(f"{table.name} has no column for {some(absent)}, and {some(others)} is no field of the model.")
        tables.append(table)
    return tables


@about("context")
def fields_in_readings(readings: Readings, columns: Columns, spelling: Spelling) -> FieldValues:
    """The fields that a table of readings has among its columns."""
    known = unknown(columns.fields, len(readings.ids))
    for field, view in by_field(columns.fields, known):
        if field.in_readings and readings.table.find(field.name):
            view[:] = field.read(readings.table, readings.row_task, len(known), spelling)
    return known


@about("knowledge")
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
                with about("knowledge", field.name):
                    values = field.read(table, row_task, count, spelling)
                view[:] = np.where(np.isnan(values), view, values)
    return known

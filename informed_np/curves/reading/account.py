"""How the tables were read, in words."""

import numpy as np

from informed_np.core.errors import some
from informed_np.tables.notes import in_brief
from informed_np.tables.parsing.kinds import HOUR_KINDS, in_words
from informed_np.tables.tidy import KnownField, Tidy

_LAYOUTS = {"long": "a row for each reading", "rows": "a row for each task", "columns": "a column for each task"}


def account(tidy: Tidy) -> str:
    readings = tidy.readings
    tasks = np.unique(readings.task)
    table, ids = readings.table, readings.ids[tasks]
    rows = [
        ("task", tidy.task, f"{len(ids):,} task{'s' * (len(ids) > 1)}, {len(readings.task):,} readings: {some(ids, 4)}")
    ]
    for column, values in zip(readings.x_columns, readings.x.T, strict=True):
        hours = ", as hours" if column.shown_as in HOUR_KINDS else ""
        rows.append(("x", column.name, column.describe(values.min(), values.max()) + hours))
    for name, unit, values in zip(tidy.outputs, readings.y_units, readings.y.T, strict=True):
        seen = values[~np.isnan(values)]
        span = (
            f"{in_words('number', seen.min())} to {in_words('number', seen.max())}, mean {seen.mean():.6g}"
            if len(seen)
            else "always empty"
        )
        rows.append(("y", name, f"number{f' in {unit}' if unit else ''}, {span}"))
    rows += [("field", field.reader.name, _describe(field, tasks)) for field in tidy.fields]
    lines = [f"Read {table.name}, with {_LAYOUTS[str(tidy.choices.layout)]}.", "", list_columns(rows)]
    notes = in_brief(tidy.notes)
    if unused := unused_columns(tidy):
        notes.append(f"Further columns, which only the tidy table has: {some(unused, 100)}.")
    return "\n".join([*lines, "", *notes] if notes else lines)


def list_columns(rows: list[tuple[str, str, str]]) -> str:
    """A line for each column's role, name and details."""
    width = max(len(name) for _, name, _ in rows)
    return "\n".join(f"{role:<6} {name:<{width}}  {details}" for role, name, details in rows)


def unused_columns(tidy: Tidy) -> list[str]:
    """Those of the readings' table that have no role, and were not left out."""
    table = tidy.readings.table
    used: set[str | None] = {tidy.task, *tidy.outputs, *(column.name for column in tidy.readings.x_columns)}
    used |= {field.reader.name for field in tidy.fields if field.table is table} | {
        *map(table.find, tidy.task.split(",")),
        *(part for column in tidy.readings.x_columns for part in column.name.split("+")),
    }
    used |= {name for note in tidy.notes for name in note.columns}
    return [name for name in table.unique_columns if name not in used]


def _describe(field: KnownField, tasks: np.ndarray) -> str:
    reader, seen = field.reader, field.values[tasks][~np.isnan(field.values[tasks])]
    if not len(seen):
        return "always empty"
    span = f"{len(set(seen)):,} different" if reader.kind == "text" else reader.between(seen.min(), seen.max())
    return f"{reader.described_kind}, {span}" + (f", known for {len(seen):,} tasks" if len(seen) < len(tasks) else "")

"""How the tables were read, in words."""

import numpy as np
from jaxtyping import Float, Int

from informed_np.core.errors import some
from informed_np.tables import regimens
from informed_np.tables.events import Events
from informed_np.tables.inputs import InputReader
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
    for name, unit, values, sides in zip(tidy.outputs, readings.y_units, readings.y.T, readings.sides.T, strict=True):
        rows.append(("y", name, f"number{f' in {unit}' if unit else ''}, {_describe_y(values, sides)}"))
    for reader, values in zip(readings.input_readers, readings.input_rows.values.T, strict=True):
        rows.append(("input", reader.name, _describe_input(reader, values)))
    if tidy.events is not None:
        rows.append(("events", "amount", _describe_events(tidy.events, readings.x_columns[0].step_unit)))
    rows += [("field", field.reader.name, _describe(field, tasks)) for field in tidy.fields]
    lines = [f"Read {table.name}, with {_LAYOUTS[str(tidy.choices.layout)]}.", "", list_columns(rows)]
    notes = in_brief(tidy.notes)
    of_doses = table.headers_for(regimens.COLUMNS) if len(readings.doses.task) else set()
    if unused := [name for name in unused_columns(tidy) if name not in of_doses]:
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
    used |= {*tidy.readings.flags, *(reader.name for reader in tidy.readings.input_readers)}
    used |= {name for note in tidy.notes for name in note.columns}
    return [name for name in table.unique_columns if name not in used]


def _span(values: Float[np.ndarray, " values"], unit: str = "") -> str:
    ends = dict.fromkeys(in_words("number", end) for end in (values.min(), values.max()))
    return f"{' to '.join(ends)} {unit}".strip()


def _describe_y(values: Float[np.ndarray, " readings"], sides: Int[np.ndarray, " readings"]) -> str:
    seen = values[~np.isnan(values) & (sides == 0)]
    parts = [f"{_span(seen)}, mean {seen.mean():.6g}"] if len(seen) else []
    for side, word in ((-1, "below"), (1, "above")):
        if len(limits := values[sides == side]):
            parts.append(f"{len(limits):,} censored {word} {_span(limits)}")
    return ", ".join(parts) or "always empty"


def _describe_input(reader: InputReader, values: Float[np.ndarray, " rows"]) -> str:
    seen = values[~np.isnan(values)]
    span = some(reader.levels, 8) if reader.levels else _span(seen) if len(seen) else "always empty"
    return f"{reader.kind}{f' in {reader.unit}' if reader.unit else ''}, {span}, known in {len(seen):,} rows"


def _describe_events(events: Events, x_unit: str) -> str:
    if not len(events.task):
        return "none"
    text = f"{len(events.task):,} in {len(np.unique(events.task)):,} task(s), of {_span(events.amount, events.unit)}"
    lasting = events.duration[events.duration > 0]
    return f"{text}, {len(lasting):,} lasting {_span(lasting, x_unit)}" if len(lasting) else text


def _describe(field: KnownField, tasks: np.ndarray) -> str:
    reader, seen = field.reader, field.values[tasks][~np.isnan(field.values[tasks])]
    if not len(seen):
        return "always empty"
    span = f"{len(set(seen)):,} different" if reader.kind == "text" else reader.between(seen.min(), seen.max())
    return f"{reader.described_kind}, {span}" + (f", known for {len(seen):,} tasks" if len(seen) < len(tasks) else "")

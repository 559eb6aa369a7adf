"""Several tables as one, in which each row still knows its file."""

import dataclasses
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from informed_np.core import limits
from informed_np.tables.notes import Note
from informed_np.tables.parsing.numbers import with_decimal_points
from informed_np.tables.table import Table, matching


def stack(tables: Sequence[Table], name: str | None = None) -> Table:
    """Columns pair up by name, and a table without one gets gaps. Numbers keep their own unit and decimal mark."""
    first = tables[0]
    if len(tables) == 1:
        return first
    limits.check(f"rows in {name or first.name}", sum(len(table.cells) for table in tables), limits.ROWS)
    is_mixed = len({table.separator for table in tables}) > 1
    units: dict[str, dict[int, str]] = {}  # For each header, its unit in each table that has it.
    frames, origins, notes = [], [], [note for table in tables for note in table.notes]
    for index, table in enumerate(map(with_decimal_points, tables) if is_mixed else tables):
        renamed = _shared_headers(table, units)
        for header, shared in renamed.items():
            units.setdefault(shared, {})[index] = table.unit(header)
        if repeated := sorted(set(table.columns) - set(renamed)):
            notes.append(Note(table.name, "several have that name", serious=True, columns=tuple(repeated)))
        frames.append(table.cells[list(renamed)].rename(columns=renamed))
        origin = pd.DataFrame(index=table.cells.index) if table.origin is None else table.origin
        origins.append(origin if "file" in origin else origin.assign(file=table.name))
    usual = {header: next(filter(None, by_table.values()), "") for header, by_table in units.items()}
    whole = dataclasses.replace(
        first,
        name=name or first.name,
        cells=pd.concat(frames),
        origin=pd.concat(origins),
        separator="," if is_mixed else first.separator,
        units={header: unit for header, unit in usual.items() if unit},
        unit_line=(),
    )
    for header, by_table in units.items():
        if len(set(by_table.values())) > 1:
            by_row = np.repeat([by_table.get(i, "") for i in range(len(tables))], [len(frame) for frame in frames])
            own = whole.row_units(header)
            whole = whole.with_row_units(header, by_row if own is None else np.where(own.isna(), by_row, own))
            text = f"{header!r} has no unit, and is taken to be in {usual[header]} as elsewhere"
            notes += [Note(tables[index].name, text, serious=True) for index, unit in by_table.items() if not unit]
    return dataclasses.replace(whole, notes=tuple(notes))


def _shared_headers(table: Table, earlier: Collection[str]) -> dict[str, str]:
    """For each of a table's headers, the one that it has in the whole."""
    renamed = {header: header for header in table.unique_columns}
    free = [header for header in earlier if header not in renamed]
    for header in (header for header in table.unique_columns[:100] if header not in earlier):
        if found := matching(header, free):
            renamed[header] = found[0]
            free.remove(found[0])
    return renamed

"""Several tables as one, in which each row still knows its file."""

import dataclasses
from collections.abc import Sequence

import numpy as np
import pandas as pd

from informed_np.core import limits
from informed_np.tables.notes import Note
from informed_np.tables.parsing.numbers import with_decimal_points
from informed_np.tables.table import Table, matching


def stack(tables: Sequence[Table], name: str | None = None) -> Table:
    """Columns pair up by name, and a table without one gets gaps. Numbers keep their own table's unit."""
    first = tables[0]
    if len(tables) == 1:
        return first
    limits.check(f"rows in {name or first.name}", sum(len(table.cells) for table in tables), limits.ROWS)
    headers: list[str] = []
    units: dict[str, str] = {}
    bare: dict[str, str] = {}
    frames, origins = [], []
    has_commas = any(table.separator == "," for table in tables)
    for table in tables:
        table = with_decimal_points(table) if has_commas else table
        cells = table.cells.loc[:, table.cells.columns != ""]
        for header in cells.columns[cells.columns.duplicated()]:
            cells = cells.drop(columns=header, errors="ignore")
        renamed: dict[str, str] = {}
        for header in cells.columns:
            found = [other for other in matching(header, headers) if other == header or other not in cells.columns]
            renamed[header] = found[0] if found and found[0] not in renamed.values() else header
            unit, shared = table.unit(header), units.get(renamed[header]) or table.unit(header)
            units[renamed[header]] = shared
            if unit and shared and unit != shared:
                cells = cells.assign(**{header: _with_unit(cells[header], unit)})
            if not unit:
                bare.setdefault(renamed[header], table.name)
        headers += [header for header in renamed.values() if header not in headers]
        frames.append(cells.rename(columns=renamed))
        origin = pd.DataFrame(index=cells.index) if table.origin is None else table.origin
        origins.append(origin if "file" in origin else origin.assign(file=table.name))
    assumed = [
        Note(source, f"{header!r} has no unit, and is taken to be in {units[header]} as elsewhere", serious=True)
        for header, source in bare.items()
        if units[header]
    ]
    return dataclasses.replace(
        first,
        name=name or first.name,
        cells=pd.concat(frames),
        origin=pd.concat(origins),
        separator="," if has_commas else first.separator,
        units={header: unit for header, unit in units.items() if unit},
        notes=(*(note for table in tables for note in table.notes), *assumed),
    )


def _with_unit(cells: pd.Series, unit: str) -> np.ndarray:
    texts = cells.astype(object).map(str)
    return texts.where(~texts.str.fullmatch(r"[-+−]?[\d.,]*\d(?:[eE][-+]?\d+)?"), texts + f" {unit}").to_numpy()

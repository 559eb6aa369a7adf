"""Several tables as one, in which each row still knows its file."""

import dataclasses
from collections.abc import Sequence

import numpy as np
import pandas as pd

from informed_np.core import limits
from informed_np.tables.table import Table, matching


def stack(tables: Sequence[Table], name: str | None = None) -> Table:
    """Columns pair up by name, and a table without one gets gaps. Numbers keep their own table's unit."""
    first = tables[0]
    if len(tables) == 1:
        return first
    limits.check(f"rows in {name or first.name}", sum(len(table.cells) for table in tables), limits.ROWS)
    headers: list[str] = []
    units: dict[str, str] = {}
    frames, origins = [], []
    for table in tables:
        cells = table.cells.loc[:, table.cells.columns != ""]
        for header in cells.columns[cells.columns.duplicated()]:
            cells = cells.drop(columns=header, errors="ignore")
        renamed: dict[str, str] = {}
        for header in cells.columns:
            found = [other for other in matching(header, headers) if other == header or other not in cells.columns]
            renamed[header] = found[0] if found and found[0] not in renamed.values() else header
            unit, shared = table.unit(header), units.setdefault(renamed[header], table.unit(header))
            if unit and shared and unit != shared:
                cells = cells.assign(**{header: _with_unit(cells[header], unit)})
        headers += [header for header in renamed.values() if header not in headers]
        frames.append(cells.rename(columns=renamed))
        origin = pd.DataFrame(index=cells.index) if table.origin is None else table.origin
        origins.append(origin if "file" in origin else origin.assign(file=table.name))
    separators = [table.separator for table in tables]
    return dataclasses.replace(
        first,
        name=name or first.name,
        cells=pd.concat(frames),
        origin=pd.concat(origins),
        separator=";" if ";" in separators else first.separator,
        units={header: unit for header, unit in units.items() if unit},
        notes=tuple(note for table in tables for note in table.notes),
    )


def _with_unit(cells: pd.Series, unit: str) -> np.ndarray:
    texts = cells.astype(object).map(str)
    return texts.where(~texts.str.fullmatch(r"[-+−]?[\d.,]*\d(?:[eE][-+]?\d+)?"), texts + f" {unit}").to_numpy()

"""A user's table, from a file or a DataFrame, with what is needed to say where a bad cell is."""

import dataclasses
import os
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any, NoReturn, TypeAlias

import numpy as np
import pandas as pd

from informed_np.core import limits
from informed_np.core.choices import PARQUET_FORMATS, SPREADSHEET_FORMATS
from informed_np.core.errors import InputError, check_choice
from informed_np.tables.delimited import TOP_ROWS, find_header, name_key, read_delimited

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame | Mapping[str, Any]


@dataclasses.dataclass(frozen=True)
class Table:
    """`cells` is indexed by row number as a spreadsheet shows it, or by position for a DataFrame."""

    name: str
    cells: pd.DataFrame
    separator: str | None = None

    @property
    def columns(self) -> list[str]:
        return [name for name in self.cells.columns if name]

    def find(self, name: str) -> str | None:
        """The header for `name`: the same, or else the same but for letter case and spacing."""
        found = [c for c in self.columns if c == name] or [c for c in self.columns if name_key(c) == name_key(name)]
        if len(found) > 1:
            raise InputError(f"In {self.name}, {len(found)} columns are named {name!r}. Rename all but one.")
        return found[0] if found else None

    def column(self, name: str) -> pd.Series:
        header = self.find(name)
        if header is None:
            check_choice("column", name, self.columns, where=self.name)
        return self.cells[header]

    def split(self, names: Iterable[str]) -> list[str]:
        """Names joined by commas are several, unless a column is really called that."""
        return [part.strip() for name in names for part in ([name] if self.find(name) else name.split(","))]

    def only(self, rows: np.ndarray) -> "Table":
        return self if rows.dtype == bool and rows.all() else dataclasses.replace(self, cells=self.cells.iloc[rows])

    def refuse(self, cells: pd.Series, bad: np.ndarray, problem: str) -> NoReturn:
        """Raise an `InputError` that names the first of the bad cells."""
        first, others = int(np.argmax(bad)), int(bad.sum()) - 1
        value = str(cells.iloc[first])
        row = "" if list(cells.index[:2]) == [0] else f", row {cells.index[first]}"  # A dict of scalars has no rows.
        location = f"{self.name}, column {cells.name!r}{row}" if cells.name else self.name
        verb = "cell is" if others == 1 else "cells are"
        more = f" ({others:,} more {verb} like it.)" if others else ""
        raise InputError(f"In {location}: {value if len(value) < 60 else value[:57] + '...'!r} {problem}{more}")


def read_table(source: Source, role: str, wanted: Collection[str]) -> Table:
    """`role` names a table that is not a file. The `wanted` column names help to find the header."""
    if isinstance(source, Mapping):
        try:
            source = pd.DataFrame({name: np.atleast_1d(values) for name, values in source.items()})
        except ValueError as error:
            raise InputError(f"The columns of {role} must be flat and of one length.") from error
    if isinstance(source, pd.DataFrame):
        return _from_frame(source, role)
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"Give {role} as a DataFrame, a dict of columns or a path, not {type(source).__name__}.")
    path = Path(source)
    if not path.exists() or path.is_dir():
        raise InputError(f"{path} is a folder, not a table." if path.is_dir() else f"There is no file {path}.")
    limits.check(f"bytes in {path}", path.stat().st_size, limits.FILE_BYTES)
    if path.suffix.lower() not in SPREADSHEET_FORMATS + PARQUET_FORMATS:
        return _under_header(str(path), *read_delimited(path, wanted))
    try:
        return _read_parquet(path) if path.suffix.lower() in PARQUET_FORMATS else _read_spreadsheet(path, wanted)
    except InputError:
        raise
    except Exception as error:  # Each reader has its own types for a damaged file.
        raise InputError(f"{path} can't be read as a {path.suffix} file: {error}") from error


def _from_frame(frame: pd.DataFrame, name: str) -> Table:
    limits.check(f"rows in {name}", len(frame), limits.ROWS)
    levels = [level for level in frame.index.names if level is not None and level not in frame.columns]
    cells = (frame.reset_index(levels) if levels else frame).reset_index(drop=True)
    cells.columns = [str(column).strip() for column in cells.columns]
    return Table(name, cells)


def _read_parquet(path: Path) -> Table:
    import pyarrow.parquet

    limits.check(f"rows in {path}", pyarrow.parquet.read_metadata(path).num_rows, limits.ROWS)
    return _from_frame(pd.read_parquet(path), str(path))


def _read_spreadsheet(path: Path, wanted: Collection[str]) -> Table:
    """The first of the sheets that have most of the wanted names."""
    sheets = pd.read_excel(path, sheet_name=None, header=None, dtype=object, na_filter=False, engine="calamine")
    filled = [sheet for sheet in sheets.values() if sheet.size]
    if not filled:
        raise InputError(f"{path} is empty.")
    found = [find_header(sheet.head(TOP_ROWS).map(str).to_numpy().tolist(), wanted) for sheet in filled]
    best = max(range(len(filled)), key=lambda i: found[i][1][0])
    cells = filled[best].iloc[found[best][0] :]
    return _under_header(str(path), cells.set_axis(cells.index + 1), None)


def _under_header(name: str, cells: pd.DataFrame, separator: str | None) -> Table:
    """Drop empty rows, and the repeats of the header that joining files leaves."""
    header, body = cells.iloc[0], cells.iloc[1:]
    body = body[~((body == "").all(axis=1) | (body == header).all(axis=1))]
    return Table(name, body.set_axis([str(cell).strip() for cell in header], axis=1), separator)

"""A user's table of cells, with what is needed to say where a bad cell is and what was left out."""

import collections
import dataclasses
import functools
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NoReturn, Self, TypeAlias

import numpy as np
import pandas as pd
from jaxtyping import Bool

from informed_np.core.errors import InputError, check_choice, some
from informed_np.tables.names import is_common_unit, name_key, split_unit
from informed_np.tables.notes import Note

# Any frame that Narwhals takes, and xarray's arrays, are sources too.
Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame | Mapping[str, Any] | Sequence[str | os.PathLike[str]]


@dataclasses.dataclass(frozen=True)
class Table:
    """`cells` is indexed by row number as a spreadsheet shows it, or by position for a frame.

    Attributes:
        lines: Each line of the header but for its units, as written. A table without a header has none.
        units, unit_line: From a row of units, by header and by position.
        title, number: What names a block among those of its file.
        across: The name of what the headers are, as a pivoted frame has it.
        origin: For each row of a reshaped table, its `file`, and the `column` that its cell of `gathered` stood in.
        from_header: The columns of a reshaped table whose cells stood in the header.
    """

    name: str
    cells: pd.DataFrame
    separator: str | None = None
    lines: tuple[tuple[str, ...], ...] = ()
    units: Mapping[str, str] = dataclasses.field(default_factory=dict)
    unit_line: tuple[str, ...] = ()
    title: str = ""
    number: int = 1
    across: str = ""
    notes: tuple[Note, ...] = ()
    origin: pd.DataFrame | None = None
    gathered: str | None = None
    from_header: tuple[str, ...] = ()

    @functools.cached_property
    def columns(self) -> list[str]:
        return [name for name in self.cells.columns if name]

    @functools.cached_property
    def unique_columns(self) -> list[str]:
        """Those whose header no other column has."""
        return [name for name, count in collections.Counter(self.columns).items() if count == 1]

    def find(self, name: str) -> str | None:
        """The header for `name`. Failing the same, it may differ in letter case and spacing, and then in its unit."""
        found = matching(name, self.columns)
        if len(found) > 1:
            raise InputError(f"In {self.name}, {len(found)} columns are named {name!r}. Rename all but one.")
        return found[0] if found else None

    def column(self, name: str) -> pd.Series:
        header = self.find(name)
        if header is None:
            if not self.lines:
                raise InputError(f"There is no column {name!r}: {self.numbering()}")
            bare = split_unit(name)[0]
            alike = [other for other in self.columns if split_unit(other)[0] == bare]
            if alike and bare != name:
                raise InputError(f"{self.name} has {alike[0]!r}, which is not {name!r} and can't be converted to it.")
            check_choice("column", name, self.columns, where=self.name)
        return self.cells[header]

    def numbering(self) -> str:
        """How to name the columns of a table without a header."""
        first = ", ".join(f"{number} is {str(cell)!r}" for number, cell in self.cells.iloc[0, :12].items())
        return (
            f"{self.name} has no header, so give its columns by number, as in --x=1 --y=2. In its first row, {first}."
        )

    def unit(self, header: object) -> str:
        return self.units.get(str(header)) or split_unit(str(header))[1]

    def unit_at(self, position: int) -> str:
        """As `unit`, for one of several columns that may share a header. Only a common unit is taken from that."""
        name, unit = split_unit(header := self.cells.columns[position])
        is_unit = name != header and is_common_unit(unit)  # A column named Min holds no minutes.
        return (self.unit_line and self.unit_line[position]) or (unit if is_unit else "")

    def with_row_units(self, header: str, units: Any) -> Self:
        """With a unit for each row's cell of a column, where those came from several files or columns."""
        origin = pd.DataFrame(index=self.cells.index) if self.origin is None else self.origin
        return dataclasses.replace(self, origin=origin.assign(**{f"unit of {header}": units}))

    def row_units(self, header: object) -> pd.Series | None:
        return None if self.origin is None else self.origin.get(f"unit of {header}")

    def split(self, names: Iterable[str]) -> list[str]:
        """Names joined by commas are several, unless a column is really called that."""
        return [part.strip() for name in names for part in ([name] if self.find(name) else name.split(","))]

    def has_header_of(self, other: Self) -> bool:
        return bool(self.lines) and self.lines == other.lines

    def headers_for(self, names: Iterable[str]) -> set[str]:
        """The headers that answer to any of the names, or to their parts."""
        return {header for name in self.split(names) if (header := self.find(name))}

    def only(self, rows: np.ndarray) -> Self:
        if rows.dtype == bool and rows.all():
            return self
        origin = None if self.origin is None else self.origin.iloc[rows]
        return dataclasses.replace(self, cells=self.cells.iloc[rows], origin=origin)

    def with_column(self, name: str, values: Any) -> Self:
        cells = self.cells.copy(deep=False)
        cells[name] = values
        return dataclasses.replace(self, cells=cells)

    def noting(self, text: str, serious: bool = False, columns: Sequence[str] = ()) -> Self:
        return dataclasses.replace(self, notes=(*self.notes, Note(self.name, text, serious, columns=tuple(columns))))

    def leaving_out(self, rows: Bool[np.ndarray, " rows"], reason: str, serious: bool = True) -> Self:
        """With a note that names these rows as the files have them. It keeps them, and `without` doesn't."""
        if not rows.any():
            return self
        origin = pd.DataFrame({"row": self.cells.index, "out": rows, "file": self.name, "column": None})
        if self.origin is not None:
            origin = origin.assign(**{name: values.array for name, values in self.origin.items() if name in origin})
        notes = []
        for file, part in origin.groupby("file", sort=False, observed=True):
            out, kept = part[part.out], part[~part.out]
            if len(out) and out.column.notna().all() and not kept.column.isin(out.column.unique()).any():
                notes.append(Note(str(file), reason, serious, columns=tuple(out.column.unique())))
            elif len(out):
                notes.append(Note(str(file), reason, serious, rows=np.unique(out.row)))
        return dataclasses.replace(self, notes=(*self.notes, *notes))

    def without(self, rows: Bool[np.ndarray, " rows"], reason: str, serious: bool = True) -> Self:
        return self.leaving_out(rows, reason, serious).only(~rows)

    def place(self, header: object, position: int) -> str:
        """Where a cell stood in the user's file."""
        origin = {} if self.origin is None else self.origin.iloc[position]
        file = origin.get("file", self.name)
        if header in self.from_header:
            return f"the header of {file}"
        column = origin.get("column", header) if header == self.gathered else header
        # A dict of scalars has no rows.
        row = "" if list(self.cells.index[:2]) == [0] else f", row {self.cells.index[position]}"
        return f"{file}, column {column!r}{row}" if column else f"{file}{row}"

    def refuse(self, cells: pd.Series, bad: np.ndarray, problem: str) -> NoReturn:
        """Raise an `InputError` that names the first of the bad cells."""
        first, others = int(np.argmax(bad)), int(bad.sum()) - 1
        value = str(cells.iloc[first])
        verb = "cell is" if others == 1 else "cells are"
        more = f" ({others:,} more {verb} like it.)" if others and cells.name not in self.from_header else ""
        shown = some([value if len(value) < 60 else value[:57] + "..."])
        raise InputError(f"In {self.place(cells.name, first)}: {shown} {problem}{more}")


def matching(name: str, headers: Sequence[str]) -> list[str]:
    """The headers that answer best to a name. `Time` finds `Time [s]`, and so does `Time [min]`."""
    if name in headers:
        return [header for header in headers if header == name]
    key, (bare, unit) = name_key(name), split_unit(name)
    same = [header for header in headers if name_key(header) == key]
    if same:
        return same
    found = [header for header in headers if name_key(split_unit(header)[0]) == name_key(bare)]
    if not found:
        return []
    from informed_np.tables.parsing.units import convertible, is_unit

    def answers(other: str) -> bool:
        if unit:
            return is_unit(unit) and convertible([unit, other or unit])
        return not other.replace(" ", "").isalpha() or is_unit(other)  # In `level (plasma)`, the word is of the name.

    found = [header for header in found if answers(split_unit(header)[1])]
    return found if len(set(found)) == 1 else []

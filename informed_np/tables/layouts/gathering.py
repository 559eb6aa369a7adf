"""A wide table's cells, gathered into one long column."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Int

from informed_np.core import limits
from informed_np.core.errors import InputError
from informed_np.tables.table import Table


class Gathered(NamedTuple):
    """A long table, the layout that it had, and its columns. `task` has those that the layout or a guess supplies."""

    table: Table
    layout: str
    task: tuple[str, ...]
    x: tuple[str, ...]
    y: tuple[str, ...]


def gather(
    table: Table,
    across: Sequence[int],
    rows: Int[np.ndarray, " cells"],
    columns: Int[np.ndarray, " cells"],
    y: str,
    by_row: Mapping[str, pd.Series],
    by_column: Mapping[str, Sequence[object]],
) -> Table:
    """A row for each pair of a row and an index into `across`, with that row's and that column's further cells."""
    limits.check(f"readings in {table.name}", len(rows), limits.ROWS)
    names = [*by_row, *by_column, y]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"In {table.name}, the column {repeated[0]!r} is named for two roles.")
    wide = table.cells.iloc[:, list(across)]
    is_numeric = all(dtype.kind in "iuf" for dtype in wide.dtypes)
    values = wide.to_numpy(float, na_value=np.nan) if is_numeric else wide.to_numpy(object)
    cells = {name: _repeated(column, rows) for name, column in by_row.items()}
    cells |= {name: _repeated(pd.Series(list(line), dtype=object), columns) for name, line in by_column.items()}
    frame = pd.DataFrame(cells | {y: pd.Series(values[rows, columns], dtype=values.dtype)})
    headers = [name or f"number {column + 1}" for name, column in zip(wide.columns, across, strict=True)]
    origin = pd.DataFrame({"column": _repeated(pd.Series(headers, dtype=object), columns)})
    index = table.cells.index[rows]
    return dataclasses.replace(
        table, cells=frame.set_axis(index), origin=origin.set_axis(index), gathered=y, lines=(tuple(names),)
    )


def _repeated(cells: pd.Series, indices: Int[np.ndarray, " cells"]) -> pd.api.extensions.ExtensionArray:
    if cells.dtype.kind != "O":
        return cells.array.take(indices)
    codes, values = pd.factorize(cells)
    return pd.Categorical.from_codes(codes[indices], pd.Index(values, dtype=object))

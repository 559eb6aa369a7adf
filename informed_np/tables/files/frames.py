"""Tables that are already in memory: pandas, dicts of columns, xarray, and whatever Narwhals takes."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from informed_np.core import limits
from informed_np.core.errors import InputError
from informed_np.tables.names import TASK_WORDS, x_rank
from informed_np.tables.parsing.cells import as_text
from informed_np.tables.table import Table


def frame_table(source: Any, name: str) -> Table:
    frame, units = _as_pandas(source, name)
    limits.check(f"rows in {name}", len(frame), limits.ROWS)
    lines = [[_header(value) for value in frame.columns.get_level_values(i)] for i in range(frame.columns.nlevels)]
    cells = frame.set_axis(range(frame.shape[1]), axis=1).reset_index(drop=True)
    for column in cells.select_dtypes(exclude="number").columns:
        cells[column] = _scalars(cells[column])
    index = frame.index
    for level in reversed(range(index.nlevels)):
        values, label = index.get_level_values(level), index.names[level]
        if (label is None and not _is_data(values, frame)) or (label is not None and _header(label) in lines[-1]):
            continue
        cells.insert(0, -1 - level, values)
        lines = [["", *line] for line in lines[:-1]] + [["" if label is None else _header(label), *lines[-1]]]
    names = [" ".join(filter(None, parts)) for parts in zip(*lines, strict=True)]
    lines = [["" if cell.startswith("Unnamed: ") else cell for cell in line] for line in lines]
    across = "" if frame.columns.names[-1] is None else str(frame.columns.names[-1])
    return Table(name, cells.set_axis(names, axis=1), lines=tuple(map(tuple, lines)), units=units, across=across)


def _is_data(index: pd.Index, frame: pd.DataFrame) -> bool:
    """Unnamed whole numbers are positions, as filtering leaves them, unless they rise and no column is an x or id."""
    if index.dtype.kind not in "iu":
        return True
    has_roles = any(x_rank(str(name)) is not None or TASK_WORDS.search(str(name)) for name in frame.columns)
    is_numeric = all(dtype.kind in "iuf" for dtype in frame.dtypes) and all(
        isinstance(name, str) for name in frame.columns
    )
    return (
        is_numeric and not has_roles and index.is_monotonic_increasing and not index.equals(pd.RangeIndex(len(index)))
    )


def _scalars(cells: pd.Series) -> pd.Series:
    """Lists and the like become their text."""
    if cells.dtype != object or pd.api.types.infer_dtype(cells) not in ("mixed", "mixed-integer", "unknown-array"):
        return cells
    return cells.map(lambda cell: cell if pd.api.types.is_hashable(cell) else str(cell))


def _as_pandas(source: Any, name: str) -> tuple[pd.DataFrame, dict[str, str]]:
    """With the units that xarray's attributes give."""
    if isinstance(source, pd.DataFrame):
        return source, {}
    if isinstance(source, pd.Series):
        return source.to_frame("y" if source.name is None else source.name), {}
    if type(source).__module__.partition(".")[0] == "xarray":
        data: Any = source if isinstance(source, Mapping) else source.to_dataset(name=source.name or "y")
        limits.check(f"rows in {name}", math.prod(data.sizes.values()), limits.ROWS)
        units = {str(key): str(array.attrs["units"]) for key, array in data.variables.items() if "units" in array.attrs}
        return data.to_dataframe().reset_index(), units
    if isinstance(source, Mapping):
        try:
            # NumPy would drop a pandas column's time zone or periods.
            columns = {key: getattr(values, "array", None) for key, values in source.items()}
            flat = {key: np.atleast_1d(source[key]) if array is None else array for key, array in columns.items()}
            return pd.DataFrame(flat), {}
        except ValueError as error:
            raise InputError(f"The columns of {name} must be flat and of one length.") from error
    import narwhals

    frame = narwhals.from_native(source, pass_through=True)
    if not isinstance(frame, narwhals.DataFrame | narwhals.LazyFrame):
        kinds = "a path, a dict of columns, or a pandas, Polars, Arrow or xarray table"
        raise InputError(f"Give {name} as {kinds}, not {type(source).__name__}.")
    return (frame.collect() if isinstance(frame, narwhals.LazyFrame) else frame).to_pandas(), {}


def _header(value: object) -> str:
    return as_text(value) if isinstance(value, pd.Timedelta) else str(value).strip()

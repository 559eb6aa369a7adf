"""Excel and OpenDocument workbooks: a grid for each sheet."""

import datetime
import io
import zipfile

import numpy as np
import pandas as pd

from informed_np.core import limits
from informed_np.tables.files.grid import Grid

_DAY_ZERO = datetime.datetime(1899, 12, 31)


def read_workbook(name: str, content: bytes) -> list[Grid]:
    if zipfile.is_zipfile(io.BytesIO(content)):
        unpacked = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist())
        limits.check(f"bytes in {name} once unpacked", unpacked, limits.FILE_BYTES)
    sheets = pd.read_excel(
        io.BytesIO(content), sheet_name=None, header=None, dtype=object, na_filter=False, engine="calamine"
    )
    filled = {title: sheet for title, sheet in sheets.items() if sheet.size}
    return [
        Grid.of(name, _with_durations(sheet.fillna("").to_numpy(object, copy=True)), sheet=title)
        for title, sheet in filled.items()
    ]


def _with_durations(cells: np.ndarray) -> np.ndarray:
    """Among times, one of a day or more that is formatted as a time of day arrives as a date in early 1900."""
    types = np.frompyfunc(type, 1, 1)(cells)
    if (types == datetime.time).any():
        for place in zip(*np.nonzero((types == datetime.datetime) | (types == pd.Timestamp)), strict=True):
            if datetime.timedelta(0) <= cells[place] - _DAY_ZERO < datetime.timedelta(60):
                cells[place] -= _DAY_ZERO
    return cells

"""Excel and OpenDocument workbooks: a grid for each sheet."""

import datetime
import io
import zipfile
from typing import Any

import numpy as np
from python_calamine import CalamineWorkbook, SheetTypeEnum

from informed_np.core import limits
from informed_np.tables.files.grid import Grid

_DAY_ZERO = datetime.datetime(1899, 12, 31)


def read_workbook(name: str, content: bytes) -> list[Grid]:
    if zipfile.is_zipfile(io.BytesIO(content)):
        unpacked = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist())
        limits.check(f"bytes in {name} once unpacked", unpacked, limits.FILE_BYTES)
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    sheets = [
        book.get_sheet_by_name(sheet.name) for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet
    ]
    return [Grid.of(name, _with_durations(_cells(name, sheet)), sheet=sheet.name) for sheet in sheets if sheet.end]


def _cells(name: str, sheet: Any) -> np.ndarray:
    """A cell that is merged down over several rows stands in each of them."""
    limits.check(f"cells in {name}", (sheet.end[0] + 1) * (sheet.end[1] + 1), limits.CELLS)
    cells = np.array(sheet.to_python(skip_empty_area=False), object)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        if left == right and top < len(cells) and left < cells.shape[1]:
            cells[top : bottom + 1, left] = cells[top, left]
    return cells


def _with_durations(cells: np.ndarray) -> np.ndarray:
    """Among times, one of a day or more that is formatted as a time of day arrives as a date in early 1900."""
    types = np.frompyfunc(type, 1, 1)(cells)
    if (types == datetime.time).any():
        for place in zip(*np.nonzero((types == datetime.datetime) | (types == datetime.date)), strict=True):
            elapsed = datetime.datetime.fromisoformat(cells[place].isoformat()) - _DAY_ZERO
            if datetime.timedelta(0) <= elapsed < datetime.timedelta(60):
                cells[place] = elapsed
    return cells

"""A path, a folder, several of those or a frame, to the tables that it holds."""

import glob
import gzip
import io
import os
import re
import zlib
from collections.abc import Collection
from pathlib import Path

import pandas as pd

from informed_np.core import limits
from informed_np.core.choices import PARQUET_FORMATS, SPREADSHEET_FORMATS, TEXT_FORMATS
from informed_np.core.errors import InputError, some
from informed_np.tables.files.delimited import read_delimited
from informed_np.tables.files.frames import frame_table
from informed_np.tables.files.picking import Request, pick
from informed_np.tables.files.stacking import stack
from informed_np.tables.files.workbooks import read_workbook
from informed_np.tables.notes import Note, warn_of
from informed_np.tables.table import Source, Table

_CHUNK = 1 << 22


def read_table(source: Source, role: str, wanted: Collection[str]) -> Table:
    """The table of one file or frame, as it stands. `role` names a frame, and `wanted` helps to find the header."""
    tables = read_tables(source, role, Request(wanted))
    table = stack([table for table in tables if table.lines == tables[0].lines])
    warn_of(table.notes)
    return table


def read_tables(source: Source, role: str, request: Request) -> list[Table]:
    """The blocks of one file or frame that answer to a request."""
    if not isinstance(source, str | os.PathLike):
        return [frame_table(source, role)]
    path = Path(source)
    if not path.exists() or path.is_dir():
        raise InputError(f"{path} is a folder, not a table." if path.is_dir() else f"There is no file {path}.")
    limits.check(f"bytes in {path}", path.stat().st_size, limits.FILE_BYTES)
    content, suffix = path.read_bytes(), _unzipped(path).suffix.lower()
    if content.startswith(b"\x1f\x8b"):
        content = _unpacked(path, content)
    if suffix not in SPREADSHEET_FORMATS + PARQUET_FORMATS:
        return pick([read_delimited(str(path), content, request.names)], request)
    try:
        if suffix in PARQUET_FORMATS:
            return [_read_parquet(str(path), content)]
        grids = [grid for grid in read_workbook(str(path), content) if len(grid.cells)]
    except InputError:
        raise
    except Exception as error:  # Each reader has its own types for a damaged file.
        raise InputError(f"{path} can't be read as a {suffix} file: {error}") from error
    if not grids:
        raise InputError(f"{path} is empty.")
    return pick(grids, request)


def list_files(source: Source, excluded: Collection[object] = ()) -> tuple[list[Path], list[Note]]:
    """The files of a path, a folder, a pattern or a list of those, in natural order. A frame has none.

    Of several, those that are `excluded`, such as the knowledge table, or are no tables, are left out.
    """
    given = [source] if isinstance(source, str | os.PathLike) else source
    if not isinstance(given, list | tuple) or not all(isinstance(path, str | os.PathLike) for path in given):
        return [], []
    if len(given) == 1 and os.path.isfile(given[0]):  # noqa: PTH113 (Path.is_file raises for a name that is too long)
        return [Path(given[0])], []
    taken = {Path(path).resolve() for path in excluded if isinstance(path, str | os.PathLike)}
    files, notes = [], []
    for entry in given:
        for path in _expand(entry) or [Path(entry)]:
            if not path.is_dir():
                files += [] if path.resolve() in taken else [path]
                continue
            inside = [file for file in path.iterdir() if file.name[0] not in ".~" and file.resolve() not in taken]
            limits.check(f"files in {path}", len(inside), limits.FILES)
            tables = _tables_among(inside)
            if others := sorted(file.name for file in set(inside) - set(tables)):
                notes.append(Note(str(path), f"these are not read as tables: {some(others, 20)}", serious=True))
            files += tables
    files = list({path.resolve(): path for path in files}.values())
    if not files:
        raise InputError(f"There is no table in {some(given) or 'an empty list'}.")
    limits.check("files", len(files), limits.FILES)
    limits.check("bytes in the files", sum(path.stat().st_size for path in files if path.exists()), limits.FILE_BYTES)
    return files, notes


def short_names(files: list[Path]) -> list[str]:
    """Each file's name without its suffix, and with as much more as it takes to tell them apart."""
    bare = [_unzipped(path).with_suffix("") for path in files]
    choices = (
        [path.name for path in bare],
        [f"{path.parent.name}/{path.name}" for path in bare],
        [p.name for p in files],
    )
    return next((names for names in choices if len(set(names)) == len(files)), [str(path) for path in files])


def _expand(entry: str | os.PathLike[str]) -> list[Path]:
    if os.path.exists(entry):  # noqa: PTH110 (Path.exists raises for a name that is too long)
        return [Path(entry)]
    return sorted(map(Path, glob.glob(os.fspath(entry))), key=_natural_order)  # noqa: PTH207


def _tables_among(paths: list[Path]) -> list[Path]:
    """Those with a known suffix, or all if the instrument has one of its own."""
    files = [path for path in paths if path.is_file() and not re.match(r"(?i)readme|licen[cs]e", path.name)]
    suffixes = TEXT_FORMATS + SPREADSHEET_FORMATS + PARQUET_FORMATS
    return sorted([file for file in files if _unzipped(file).suffix.lower() in suffixes] or files, key=_natural_order)


def _natural_order(path: Path) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", str(path))]


def _unzipped(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def _unpacked(path: Path, content: bytes) -> bytes:
    """It is measured first, a piece at a time, so that one that is too large takes no memory."""
    try:
        size = rows = 0
        with gzip.open(io.BytesIO(content)) as file:
            while chunk := file.read(_CHUNK):
                size, rows = size + len(chunk), rows + chunk.count(b"\n")
                if size > limits.UNPACKED_BYTES or rows > limits.ROWS + 1000:
                    most = f"{limits.UNPACKED_BYTES:,} bytes or {limits.ROWS:,} rows"
                    raise InputError(f"{path} is too large once unpacked: the limit is {most}.")
        return gzip.decompress(content)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path} is a damaged gzip file: {error}.") from error


def _read_parquet(name: str, content: bytes) -> Table:
    import pyarrow.parquet

    limits.check(f"rows in {name}", pyarrow.parquet.read_metadata(io.BytesIO(content)).num_rows, limits.ROWS)
    return frame_table(pd.read_parquet(io.BytesIO(content)), name)

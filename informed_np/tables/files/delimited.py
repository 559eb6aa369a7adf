"""Delimited text as people save it: any common separator, and rows of any length."""

import codecs
import collections
import csv
import functools
import io
import itertools
import re
from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from informed_np.core import limits
from informed_np.core.errors import InputError, warn
from informed_np.tables.files.grid import VALUE, Grid, cell_kinds
from informed_np.tables.names import count_named
from informed_np.tables.parsing.cells import matches

SEPARATORS = (",", ";", "\t", "|", " ")
_UNSPLIT = re.compile(r"[\t;|]|,.*,|:\d\d,|\d +[-+]?\d+[.,]\d|\d  +[-+]?\d|[a-z],|,[a-z]")
_TOP_ROWS, _TOP_CHARACTERS, _SAMPLED_CELLS = 200, 3_000_000, 30


def read_delimited(name: str, content: bytes, wanted: Collection[str]) -> Grid:
    """The `wanted` column names help to tell the separator."""
    rows = content.count(b"\n") or content.count(b"\r")
    limits.check(f"rows in {name}", rows - _TOP_ROWS, limits.ROWS)
    if content in (b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        raise InputError(f"{name} is empty.")
    text = _decoded(content).removesuffix("\x1a")  # As DOS programs end a file.
    if "\0" in text:
        raise InputError(f"{name} is not a text table. Save it as CSV in UTF-8, or name it .xlsx or .parquet if it is.")
    if not text or text.isspace():
        raise InputError(f"{name} is empty.")
    if "\r" in text:
        text = re.sub(r"\r+\n|\r", "\n", text) if "\r\r\n" in text else text.replace("\r\n", "\n").replace("\r", "\n")
    top = list(itertools.islice(io.StringIO(text[:_TOP_CHARACTERS]), _TOP_ROWS))
    try:
        split = {separator: list(_rows(top, separator)) for separator in SEPARATORS if separator in text}
    except csv.Error as error:
        raise InputError(f"{name} can't be read as a table: {error}. Is a quotation mark left open?") from error
    split = split if set(split) - {" "} else {",": list(_rows(top, ","))} | split
    separator = max(split, key=lambda separator: _fit_of(split[separator], separator, wanted))
    if separator == " ":
        aligned = _with_whole_phrases(top, split[" "], wanted)
        text, split[" "] = "".join(aligned) + text[sum(map(len, top)) :], list(_rows(aligned, " "))
    cells = _parse(name, text, separator, max(map(len, split[separator])) or 1, rows)

    if '"' in text and len(cells) < text.count("\n"):
        _warn_of_swallowed_rows(name, cells, separator)

    @functools.cache
    def lengths() -> list[int]:
        return [len(row) for row in _rows(io.StringIO(text), separator)]

    return Grid.of(name, cells, separator=separator, length=lambda number: lengths()[number - 1])


def _rows(lines: Collection[str] | io.StringIO, separator: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=separator != "\t")


def _fit_of(rows: list[list[str]], separator: str, wanted: Collection[str]) -> tuple[int, ...]:
    """Most wanted names in a row, then most values less the cells left unsplit, then most rows alike."""
    rows = [[cell for cell in row[:_SAMPLED_CELLS] if cell] for row in rows if any(row)]
    named = max((count_named(row, wanted) for row in rows), default=0)
    widths = collections.Counter(len(row) for row in reversed(rows) if len(row) > 1)
    usual, alike = widths.most_common(1)[0] if widths else (0, 0)
    # Names, sentences and dates hold spaces too. So there only rows of one width count, and others win ties.
    is_space = separator == " "
    if is_space and 2 * sum(any(map(_UNSPLIT.search, row)) for row in rows) > len(rows):
        named = 0
    cells = [cell for row in rows if len(row) == usual or (len(row) > 1 and not is_space) for cell in row]
    unsplit = sum(map(bool, map(_UNSPLIT.search, cells))) if separator in ", " else 0
    return named, named and not is_space, int((cell_kinds(cells) == VALUE).sum()) - unsplit, not is_space, alike


def _warn_of_swallowed_rows(name: str, cells: np.ndarray, separator: str) -> None:
    """Between two stray quotation marks, rows become the lines of one cell."""
    for index in np.flatnonzero(matches(cells.ravel(), "\n")):
        row, column = divmod(index, cells.shape[1])
        fewest = max(np.count_nonzero(cells[row] != "") - 1, 2)
        if separator != " " and any(line.count(separator) >= fewest for line in cells[row, column].split("\n")[1:]):
            advice = "Is its quotation mark a stray?"
            warn(f"In {name}, a quoted cell in row {row + 1} runs over lines that look like rows. {advice}")
            return


def _with_whole_phrases(lines: list[str], rows: list[list[str]], wanted: Collection[str]) -> list[str]:
    """The top lines of a table with spaces between its cells, with quotation marks around names of several words.

    A line of words that is not as wide as the table would put names over the wrong columns. It is split only at
    runs of spaces if that fits, and is otherwise kept whole, as a title.
    """
    rows = [[cell for cell in row if cell] for row in rows]
    usual = collections.Counter(len(row) for row in reversed(rows) if row).most_common(1)[0][0]
    result = list(lines)
    for index, (line, row) in enumerate(zip(lines, rows, strict=False)):
        if len(row) in (0, usual) or line.lstrip().startswith("#") or '"' in line:
            continue
        phrases = re.split(r"  +", line.strip())
        has_values = (cell_kinds(row) == VALUE).any()
        if len(phrases) != usual and (has_values or len(row) == usual - 1 or count_named(row, wanted) > 1):
            continue
        result[index] = (
            " ".join(f'"{phrase}"' for phrase in (phrases if len(phrases) == usual else [line.strip()])) + "\n"
        )
    return result


def _parse(name: str, text: str, separator: str, width: int, rows: int) -> np.ndarray:
    content = text.encode(errors="replace")
    while True:
        limits.check(f"columns in {name}", width, limits.COLUMNS)
        # Every row is filled up to the longest, so one very long row could take far more memory than the file does.
        most = min(limits.CELLS, max(5 * len(content), limits.ROWS))
        limits.check(f"cells in {name}, if each row is as long as the longest ({width:,})", rows * width, most)
        try:
            cells = pd.read_csv(
                io.BytesIO(content), sep=separator, header=None, names=range(width), dtype=object, na_filter=False,
                skip_blank_lines=False, skipinitialspace=separator != "\t",
            )  # fmt: skip
            return cells.to_numpy()
        except pd.errors.ParserError as error:
            longer = re.search(r"saw (\d+)", str(error))
            if longer is None:
                raise InputError(f"In {name}, a quotation mark is opened and never closed.") from error
            width = max(int(longer[1]), width + width // 2)


def _decoded(content: bytes) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        from bs4 import UnicodeDammit  # It is slow to import.

        return UnicodeDammit(content, user_encodings=["utf-8", "windows-1252", "latin-1"]).unicode_markup or ""

"""Delimited text as people save it: any common separator, and perhaps a title above the header."""

import collections
import csv
import io
import itertools
import re
import unicodedata
from collections.abc import Collection, Sequence
from pathlib import Path

import charset_normalizer
import pandas as pd

from informed_np.core import limits
from informed_np.core.errors import InputError

SEPARATORS = (",", ";", "\t", "|", " ")
TOP_ROWS = 100


def name_key(name: object) -> str:
    """What two spellings of one name share."""
    return " ".join(unicodedata.normalize("NFC", str(name)).replace("_", " ").split()).casefold()


def find_header(rows: Sequence[Sequence[str]], wanted: Collection[str]) -> tuple[int, tuple[int, int]]:
    """The header among a file's first rows, and how well it fits.

    It is the row with most of the wanted names. Failing that, it is the first that is about as full as most rows.
    """
    keys = {name_key(name) for name in wanted}
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    usual, agreeing = collections.Counter(n for n in reversed(filled) if n).most_common(1)[0] if any(filled) else (0, 0)
    named = [len(keys & {name_key(cell) for cell in row}) for row in rows]
    header = max(range(len(rows)), key=lambda i: (named[i], filled[i] >= max(usual - 1, min(usual, 2)), -i))
    return header, (named[header], agreeing if usual > 1 else 0)


def read_delimited(path: Path, wanted: Collection[str]) -> tuple[pd.DataFrame, str]:
    """Every cell as text from the header down, indexed by row number, and the separator."""
    content = path.read_bytes()
    limits.check(f"rows in {path}", content.count(b"\n") - TOP_ROWS, limits.ROWS)
    decoded = charset_normalizer.from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if decoded is None or "\0" in (text := str(decoded)):
        raise InputError(f"{path} is not a text table. Save it as CSV in UTF-8, or name it .xlsx or .parquet if it is.")
    if not text.strip():
        raise InputError(f"{path} is empty.")

    lines = io.StringIO(text, newline=None)
    top = list(itertools.islice(lines, TOP_ROWS))
    try:
        rows = {mark: list(csv.reader(top, delimiter=mark, skipinitialspace=mark != "\t")) for mark in SEPARATORS}
    except csv.Error as error:
        raise InputError(f"{path} can't be read as a table: {error}. Is a quotation mark left open?") from error
    found = {mark: find_header(rows[mark], wanted) for mark in SEPARATORS}
    # Sentences hold spaces too, so a space separates cells only if nothing else finds the names.
    mark = max(SEPARATORS, key=lambda m: (found[m][1][0], m != " ", found[m][1][1]))
    header = found[mark][0]

    lines.seek(0)
    collections.deque(itertools.islice(csv.reader(lines, delimiter=mark), header), maxlen=0)
    width = max(map(len, rows[mark][header:]))
    try:
        cells = pd.read_csv(
            lines, sep=mark, header=None, names=range(width), dtype=str, na_filter=False,
            skip_blank_lines=False, skipinitialspace=mark != "\t",
        )  # fmt: skip
    except pd.errors.ParserError as error:
        place = re.search(r"in line (\d+)", str(error))
        cause = too_wide(header + int(place[1])) if place else "a quotation mark is opened and never closed."
        raise InputError(f"In {path}, {cause}") from error
    cells.index += header + 1
    beyond = (cells.iloc[:, len(rows[mark][header]) :] != "").any(axis=1)
    if beyond.any():
        raise InputError(f"In {path}, {too_wide(beyond.idxmax())}")
    return cells, mark


def too_wide(row: object) -> str:
    return f"row {row} has more cells than the header. A cell that holds the separator needs quotation marks."

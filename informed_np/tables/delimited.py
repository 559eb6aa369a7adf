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
_TOO_WIDE = "row {} has more cells than the header. A cell that holds the separator needs quotation marks."


def name_key(name: object) -> str:
    """A name normalised for comparison: without regard to letter case, spacing or underscores."""
    return " ".join(unicodedata.normalize("NFC", str(name)).replace("_", " ").split()).casefold()


def find_header(rows: Sequence[Sequence[str]], wanted: Collection[str]) -> tuple[int, tuple[int, int]]:
    """The index of the header among a file's first rows, and a score: (wanted names in it, rows of the usual width).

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
    text = str(decoded)
    if decoded is None or "\0" in text:
        raise InputError(f"{path} is not a text table. Save it as CSV in UTF-8, or name it .xlsx or .parquet if it is.")
    if not text.strip():
        raise InputError(f"{path} is empty.")

    lines = io.StringIO(text, newline=None)
    top = list(itertools.islice(lines, TOP_ROWS))
    try:
        rows = {sep: list(csv.reader(top, delimiter=sep, skipinitialspace=sep != "\t")) for sep in SEPARATORS}
    except csv.Error as error:
        raise InputError(f"{path} can't be read as a table: {error}. Is a quotation mark left open?") from error
    found = {sep: find_header(rows[sep], wanted) for sep in SEPARATORS}
    # Sentences hold spaces too, so a space separates cells only if nothing else finds the names.
    separator = max(SEPARATORS, key=lambda sep: (found[sep][1][0], sep != " ", found[sep][1][1]))
    header = found[separator][0]

    lines.seek(0)
    list(itertools.islice(csv.reader(lines, delimiter=separator), header))  # Skips the rows above the header.
    width = max(map(len, rows[separator][header:]))
    try:
        cells = pd.read_csv(
            lines, sep=separator, header=None, names=range(width), dtype=str, na_filter=False,
            skip_blank_lines=False, skipinitialspace=separator != "\t",
        )  # fmt: skip
    except pd.errors.ParserError as error:
        line = re.search(r"in line (\d+)", str(error))
        cause = _TOO_WIDE.format(header + int(line[1])) if line else "a quotation mark is opened and never closed."
        raise InputError(f"In {path}, {cause}") from error
    cells.index += header + 1
    beyond = (cells.iloc[:, len(rows[separator][header]) :] != "").any(axis=1)
    if beyond.any():
        raise InputError(f"In {path}, {_TOO_WIDE.format(beyond.idxmax())}")
    return cells, separator

"""A table that describes classes, turned into texts for a pretrained encoder."""

import re
from collections.abc import Sequence

import pandas as pd

from informed_np.core import limits
from informed_np.core.errors import InputError, some, warn
from informed_np.nn.pretrained.photos import SUFFIXES
from informed_np.tables.files.sources import read_table
from informed_np.tables.names import name_key
from informed_np.tables.parsing.cells import Spelling, as_text, is_missing
from informed_np.tables.parsing.numbers import looks_numeric
from informed_np.tables.table import Source, Table

_CLASS_COLUMNS = ("class", "class name", "label", "name")
_PROSE_COLUMNS = ("description", "caption", "text", "note", "name", "class name", "label")
_YES, _NO = {"yes", "true"}, {"no", "false", "unknown"}
_TICKS, _BLANKS = {"1", "1.0", "x", "y"}, {"0", "0.0", "n", ""}


def class_key(name: str) -> str:
    """A class's name normalised for comparison. A spreadsheet drops a number's leading zeros."""
    return re.sub(r"^0+(?=\d+$)", "", name_key(name).removeprefix("'"))


def read_descriptions(source: Source, fields: Sequence[str] | None) -> dict[str, list[str]]:
    """Each class's texts, by its name as first spelt. A row is one text, and a class may have several."""
    table = read_table(source, "the classes", [*_CLASS_COLUMNS, *_PROSE_COLUMNS, *(fields or ())])
    limits.check(f"rows in {table.name}", len(table.cells), limits.CLASS_TEXTS)
    class_column = next(filter(None, map(table.find, _CLASS_COLUMNS)), None)
    if class_column is None:
        raise InputError(
            f"No column of {table.name} says which class a row is about. Its header has {some(table.columns)}. Name "
            "that column class, class_name, label or name."
        )
    labels = _texts(table, class_column)
    if (empty := labels.eq("").to_numpy()).any():
        table.refuse(labels, empty, "is empty, and every row needs its class. Merged cells leave rows without one.")
    headers = table.split(fields) if fields else [header for header in table.columns if header != class_column]
    names = labels.groupby(labels.map(class_key)).transform("first")
    merged = [f"{label} = {name}" for label, name in dict(zip(labels, names, strict=True)).items() if label != name]
    if merged:
        warn(f"In {table.name}, two spellings count as one class: {some(merged, 3)}.")
    found: dict[str, list[str]] = {name: [] for name in names}
    for name, *parts in zip(names, *(_phrases(table, header, bool(fields)) for header in headers), strict=True):
        if text := "; ".join(filter(None, parts)):
            found[name].append(text[: limits.TEXT_CHARACTERS])
    return found


def _texts(table: Table, header: str) -> pd.Series:
    return table.column(header).astype(object).fillna("").map(as_text).astype(object)


def _phrases(table: Table, header: str, asked_for: bool) -> list[str]:
    """Prose stays as it is. A yes becomes the column's name, and a word or two is said together with that name."""
    topic = name_key(header)
    cells = _texts(table, header)
    cells = cells.mask(is_missing(cells, Spelling()), "")
    if set(cells.str.casefold()) <= {*_YES, *_NO, *_TICKS, *_BLANKS} and topic != "id":
        return [topic if cell.casefold() in _YES | _TICKS else "" for cell in cells]
    filled = cells[cells != ""]
    links = filled.str.contains("://") | filled.str.lower().str.endswith(SUFFIXES)
    if not asked_for and (looks_numeric(filled) | (links & ~filled.str.contains(" ")).to_numpy(bool)).all():
        warn(f"Column {header!r} of {table.name} is not used: it holds numbers or file names, and not words.")
        return [""] * len(cells)

    def phrase(cell: str) -> str:
        if topic.removesuffix("s") in _PROSE_COLUMNS or len(cell.split()) not in (1, 2):
            return cell
        if cell.casefold() in _YES:
            return topic
        return "" if cell.casefold() in _NO else f"{cell} {topic}"

    return [phrase(cell) for cell in cells]

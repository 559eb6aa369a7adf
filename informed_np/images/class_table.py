"""A table that describes classes, turned into texts for a pretrained encoder and vectors of attributes."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Float

from informed_np.core import limits
from informed_np.core.errors import InputError, some, warn
from informed_np.images.attributes import FEWEST_TAUGHT
from informed_np.nn.pretrained.photos import SUFFIXES
from informed_np.tables.files.sources import read_table
from informed_np.tables.names import name_key
from informed_np.tables.parsing.cells import Spelling, cell_texts, is_missing
from informed_np.tables.parsing.numbers import looks_numeric, parse_numbers
from informed_np.tables.table import Source, Table

_CLASS_COLUMNS = ("class", "class name", "label", "name")
_PROSE_COLUMNS = ("description", "caption", "text", "note", "name", "class name", "label")
_YES, _NO = {"yes", "true"}, {"no", "false", "unknown"}
_TICKS, _BLANKS = {"1", "1.0", "x", "y"}, {"0", "0.0", "n", ""}
_NUMBERING = r"(.* )?(id|index|no|nr)|(class |label )?number|class|label|#"


class Description(NamedTuple):
    """Of one class. An attribute that it lacks is NaN."""

    texts: list[str]
    attributes: Float[np.ndarray, " attributes"]


def class_key(name: str) -> str:
    """A class's name normalised for comparison. A spreadsheet drops a number's leading zeros."""
    return re.sub(r"^0+(?=\d+$)", "", name_key(name).removeprefix("'"))


def read_descriptions(
    source: Source, fields: Sequence[str] | None, shown: Collection[str] = ()
) -> dict[str, Description]:
    """By each class's name as first spelt. A row is one text, and a class may have several.

    Columns of numbers, and of yes and no, are attributes if enough of the classes are among the keys `shown`.
    """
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
    means = _attributes(table, headers, names, shown, are_named=bool(fields))
    found = {name: Description([], values) for name, values in zip(means.index, means.to_numpy(float), strict=True)}
    unused = [header for header in headers if not fields and header not in means and _is_not_words(table, header)]
    if unused:
        warn(
            f"Not used of {table.name}, as numbers or file names: {some(unused)}. Numbers other than ids count as "
            f"attributes if they differ, and {FEWEST_TAUGHT} classes have both them and examples."
        )
    numbers = [header for header in means if _ticks(table, header) is None]
    worded = [header for header in headers if header not in {*numbers, *unused}]
    for name, *parts in zip(names, *(_phrases(table, header) for header in worded), strict=True):
        if text := "; ".join(filter(None, parts)):
            found[name].texts.append(text[: limits.TEXT_CHARACTERS])
    return found


def _attributes(
    table: Table, headers: Sequence[str], names: pd.Series, shown: Collection[str], are_named: bool
) -> pd.DataFrame:
    """Each class's mean of the columns from which something can be learnt."""
    ticks = {header: values for header in headers if (values := _ticks(table, header)) is not None}
    numbers = [header for header in headers if header not in ticks and _is_measure(table, header)]
    columns = ticks | {header: parse_numbers(table, table.column(header), Spelling()) for header in numbers}
    means = pd.DataFrame(columns, range(len(names))).groupby(names.to_numpy(), sort=False).mean()
    is_taught = means[means.index.map(class_key).isin(set(shown))].count() >= FEWEST_TAUGHT
    counts_rows = means.diff().iloc[1:].eq(1).all() & (not are_named)
    return means.loc[:, is_taught & (means.nunique() > 1) & ~counts_rows]


def _texts(table: Table, header: str) -> pd.Series:
    cells = table.column(header)
    return pd.Series(cell_texts(cells), cells.index, object, cells.name)


def _cells(table: Table, header: str) -> pd.Series:
    cells = _texts(table, header)
    return cells.mask(is_missing(cells, Spelling()), "")


def _ticks(table: Table, header: str) -> Float[np.ndarray, " rows"] | None:
    """1 for a yes. An empty cell is a no, unless others say no outright. None for a column of anything else."""
    cells = _cells(table, header).str.casefold()
    if not set(cells) <= {*_YES, *_NO, *_TICKS, *_BLANKS} or name_key(header) == "id":
        return None
    is_yes, is_unsaid = cells.isin(_YES | _TICKS), cells.isin(["", "unknown"])
    return np.where(is_unsaid & (~is_yes & ~is_unsaid).any(), np.nan, is_yes)


def _is_measure(table: Table, header: str) -> bool:
    cells = _cells(table, header)
    return bool(looks_numeric(cells[cells != ""]).all()) and not re.fullmatch(_NUMBERING, name_key(header))


def _is_not_words(table: Table, header: str) -> bool:
    cells = _cells(table, header)
    filled = cells[cells != ""]
    links = (filled.str.contains("://") | filled.str.lower().str.endswith(SUFFIXES)) & ~filled.str.contains(" ")
    return _ticks(table, header) is None and bool((looks_numeric(filled) | links.to_numpy(bool)).all())


def _phrases(table: Table, header: str) -> list[str]:
    """Prose stays as it is. A yes becomes the column's name, and a word or two is said together with that name."""
    topic, cells = name_key(header), _cells(table, header)
    if (ticks := _ticks(table, header)) is not None:
        return [topic if tick == 1 else "" for tick in ticks]

    def phrase(cell: str) -> str:
        if topic.removesuffix("s") in _PROSE_COLUMNS or len(cell.split()) not in (1, 2):
            return cell
        if cell.casefold() in _YES:
            return topic
        return "" if cell.casefold() in _NO else f"{cell} {topic}"

    return [phrase(cell) for cell in cells]

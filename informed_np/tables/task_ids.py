"""Task ids are text: `007` and `NA` are ids. Tables join on them, never on the order of rows."""

import decimal
import re

import numpy as np
import pandas as pd
from jaxtyping import Int

from informed_np.core.errors import InputError, some, warn
from informed_np.tables.cells import Spelling, distinct
from informed_np.tables.dates import date_order, looks_like_date, to_days
from informed_np.tables.table import Table


def read_ids(table: Table, column: str) -> tuple[Int[np.ndarray, " rows"], pd.Index]:
    """Each row's index into the ids, and the ids in order of appearance."""
    cells = table.column(column)
    indices, texts = distinct(cells)
    if (empty := (texts == "").to_numpy()[indices]).any():
        table.refuse(cells, empty, "is empty, and every row needs its task's id. Merged cells leave rows without one.")
    indices, order = pd.factorize(indices)
    return indices, pd.Index(texts.to_numpy()[order], dtype=object)


def match_ids(wanted: pd.Index, offered: pd.Index, order: str | None = None) -> Int[np.ndarray, " wanted"]:
    """The index of each wanted id among those offered, or −1.

    Ids that have no exact match pair up if they differ only in spelling (`7` and `7.0`, letter case, the form of a
    date), and no other id is spelt like them.
    """
    indices = offered.get_indexer(wanted)
    if (indices >= 0).all():
        return indices
    wanted_keys, offered_keys = _normalised_ids(wanted, order), _normalised_ids(offered, order)
    unambiguous = {key: index for index, key in offered_keys.drop_duplicates(keep=False).items()}
    loose = np.array([unambiguous.get(key, -1) for key in wanted_keys], int)
    return np.where((indices < 0) & ~wanted_keys.duplicated(keep=False), loose, indices)


def join(table: Table, task: str, ids: pd.Index, spelling: Spelling) -> tuple[Table, Int[np.ndarray, " rows"]]:
    """The table's rows that are about the given tasks, and each one's task."""
    row_id, offered = read_ids(table, task)
    found = match_ids(ids, offered, spelling.date_order)
    if (found < 0).all():
        raise InputError(
            f"No id in column {task!r} of {table.name} matches a task. It has {some(offered, 3) or 'no rows'}, "
            f"and the tasks are {some(ids, 3)}."
        )
    if (found < 0).any():
        warn(f"{table.name} has no row for {(found < 0).sum():,} of the {len(ids):,} tasks: {some(ids[found < 0])}.")
    task_of = np.full(len(offered), -1)
    task_of[found[found >= 0]] = np.flatnonzero(found >= 0)
    return table.only(task_of[row_id] >= 0), task_of[row_id][task_of[row_id] >= 0]


def label_key(text: str) -> str:
    """A label normalised for comparison, so that `7` matches `7.0` and letter case is ignored."""
    numeric = re.fullmatch(r"[+-]?\d{1,25}(\.\d*)?", text)
    return str(decimal.Decimal(text).normalize()) if numeric else text.casefold().removeprefix("'")


def _normalised_ids(ids: pd.Index, order: str | None) -> pd.Series:
    texts = pd.Series(ids, dtype=object)
    keys = texts.map(label_key)
    if not looks_like_date(texts).any():
        return keys
    order = date_order(texts, order)
    days, other = to_days(texts, order or "dmy"), to_days(texts, order or "mdy")
    return keys.mask(days == other, pd.Series(days, dtype=object))

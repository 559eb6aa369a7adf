"""Task ids are text: `007` and `NA` are ids. Tables join on them, never on the order of rows.

An id of several columns is their cells joined by commas, under their names joined so: `p1,A1` under `plate,well`.
"""

import csv

import numpy as np
import pandas as pd
from jaxtyping import Int

from informed_np.core.errors import InputError, some, warn
from informed_np.tables.names import well_key
from informed_np.tables.parsing.categories import label_key
from informed_np.tables.parsing.cells import Spelling, distinct
from informed_np.tables.parsing.dates import date_order, looks_like_date, to_days
from informed_np.tables.table import Table


def with_task(table: Table, task: str) -> Table:
    """With a column for a task of several parts, if it has any of them. A part that it lacks is left empty."""
    parts = [table.find(part) for part in table.split([task])]
    if len(parts) < 2 or count_parts(task) < 2 or not any(parts):
        return table
    columns = [
        read_ids(table, part, strict=False) if part else (np.zeros(len(table.cells), int), [""]) for part in parts
    ]
    rows = pd.DataFrame({number: codes for number, (codes, _) in enumerate(columns)})
    codes = rows.groupby(list(rows), sort=False).ngroup().to_numpy()
    found = [
        np.asarray(texts, object)[rows[number].to_numpy()[~rows.duplicated()]]
        for number, (_, texts) in enumerate(columns)
    ]
    # A row that lacks a part has no id, which is refused if it has a reading.
    ids = [
        _joined(cells) if all(cell for cell, part in zip(cells, parts, strict=True) if part) else ""
        for cells in zip(*found, strict=True)
    ]
    return table.with_column(task, pd.Series(np.array(ids, object)[codes], table.cells.index, dtype=object))


def read_ids(table: Table, column: str, strict: bool = True) -> tuple[Int[np.ndarray, " rows"], pd.Index]:
    """Each row's index into the ids, and the ids in order of appearance."""
    cells = table.column(column)
    indices, texts = distinct(cells)
    if strict and (empty := (texts == "").to_numpy()[indices]).any():
        table.refuse(cells, empty, "is empty, and every row needs its task's id. Merged cells leave rows without one.")
    indices, order = pd.factorize(indices)
    return indices, pd.Index(texts.to_numpy()[order], dtype=object)


def match_ids(
    wanted: pd.Index, offered: pd.Index, order: str | None = None, parts: int = 1
) -> Int[np.ndarray, " wanted"]:
    """The index of each wanted id among those offered, or −1.

    Ids that have no exact match pair up if they differ only in spelling (`7` and `7.0`, `A01` and `A1`, letter case,
    the form of a date), and no other id is spelt like them. Ids of several `parts` pair up on those that both have.
    """
    indices = offered.get_indexer(wanted)
    if (indices >= 0).all() or not len(offered):
        return indices
    wanted_parts, offered_parts = id_parts(wanted, parts), id_parts(offered, parts)
    shared = (wanted_parts != "").any() & (offered_parts != "").any()
    if not shared.any():
        return indices
    wanted_keys, offered_keys = (
        pd.Series(list(zip(*(_normalised(cells[part], order) for part in shared.index[shared]), strict=True)))
        for cells in (wanted_parts, offered_parts)
    )
    unambiguous = {key: index for index, key in offered_keys.drop_duplicates(keep=False).items()}
    loose = np.array([unambiguous.get(key, -1) for key in wanted_keys], int)
    is_distinct = ~wanted_keys.duplicated(keep=False).to_numpy() | (not shared.all())
    return np.where((indices < 0) & is_distinct, loose, indices)


def count_parts(task: str) -> int:
    """A comma with a space after it belongs to one column's own header."""
    return 1 if ", " in task else task.count(",") + 1


def join(table: Table, task: str, ids: pd.Index, spelling: Spelling) -> tuple[Table, Int[np.ndarray, " rows"]]:
    """The table's rows that are about the given tasks, and each one's task. A row about several is repeated."""
    row_id, offered = read_ids(table, task)
    found = match_ids(ids, offered, spelling.date_order, count_parts(task))
    if (found < 0).all():
        raise InputError(
            f"No id in column {task!r} of {table.name} matches a task. It has {some(offered, 3) or 'no rows'}, "
            f"and the tasks are {some(ids, 3)}."
        )
    if (found < 0).any():
        warn(f"{table.name} has no row for {(found < 0).sum():,} of the {len(ids):,} tasks: {some(ids[found < 0])}.")
    pairs = pd.DataFrame({"id": row_id}).reset_index().merge(pd.DataFrame({"id": found, "task": range(len(ids))}))
    is_used = np.isin(row_id, found)
    table = table.leaving_out(
        ~is_used, f"no task has the id {some(offered[np.unique(row_id[~is_used])].str.strip(','), 3)}", False
    )
    return table.only(pairs["index"].to_numpy()), pairs.task.to_numpy()


def _joined(cells: tuple[str, ...]) -> str:
    quoted = ('"{}"'.format(cell.replace('"', '""')) if "," in cell or '"' in cell else cell for cell in cells)
    return ",".join(quoted)


def id_parts(ids: pd.Index, count: int) -> pd.DataFrame:
    """A column for each part. A header may have a comma by itself, and then its ids need not."""
    rows = list(csv.reader(ids)) if count > 1 else []
    rows = rows if rows and {len(row) for row in rows} == {count} else [[text, *[""] * (count - 1)] for text in ids]
    return pd.DataFrame(rows, columns=range(count), dtype=object)


def _normalised(texts: pd.Series, order: str | None) -> pd.Series:
    keys = texts.map(lambda text: label_key(well_key(text) or text))
    if not looks_like_date(texts).any():
        return keys
    order = date_order(texts, order)
    days, other = to_days(texts, order or "dmy"), to_days(texts, order or "mdy")
    return keys.mask(days == other, pd.Series(days, dtype=object))

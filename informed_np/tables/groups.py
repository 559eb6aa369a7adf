"""The column that says which tasks are near twins."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from jaxtyping import Int

from informed_np.core import limits
from informed_np.core.errors import InputError, check_choice, some
from informed_np.tables.fields import ByTask
from informed_np.tables.parsing.categories import label_key
from informed_np.tables.parsing.cells import Spelling, distinct, is_missing
from informed_np.tables.readings import Readings
from informed_np.tables.table import Table

Rows = tuple[Table, Int[np.ndarray, " rows"]]  # A table, and the task of each of its rows.


def group_columns(names: Sequence[str], tables: Sequence[Table]) -> list[str]:
    """Names joined by commas are several, unless a table has a column that is really called that."""
    found = []
    for name in names:
        found += [name] if any(table.find(name) for table in tables) else [part.strip() for part in name.split(",")]
    for name in found:
        if not any(table.find(name) for table in tables):
            headers = dict.fromkeys(header for table in tables for header in table.columns)
            check_choice("group column", name, headers, where=" or ".join(table.name for table in tables))
    return found


def read_groups(names: Sequence[str], readings: Readings, facts: Sequence[Rows], spelling: Spelling) -> ByTask:
    """A number for each task, the same for those that agree in all the named columns. NaN if one has a gap."""
    sources = [*facts, (readings.table, readings.row_task)]
    labels = pd.DataFrame(index=range(len(readings.ids)))
    for name in names:
        table, row_task = next(source for source in sources if source[0].find(name))
        labels[name] = _label_of_tasks(table, name, row_task, len(labels), spelling)
    codes = labels.groupby(list(labels)).ngroup().to_numpy(float)
    in_use = codes[np.unique(readings.task)]
    if np.isnan(in_use).all():
        raise InputError(f"The group column {some(names)} is empty for every task.")
    if len(in_use) >= limits.FEWEST_TASKS and (in_use == in_use[0]).all():
        raise InputError(
            f"All the tasks have the same {some(names)}, so no group could be held out. Leave out --group, or name a "
            "column that parts them."
        )
    return codes


def _label_of_tasks(
    table: Table, name: str, row_task: Int[np.ndarray, " rows"], tasks: int, spelling: Spelling
) -> ByTask:
    cells = table.column(name)
    indices, texts = distinct(cells)
    by_row = np.where(is_missing(texts, spelling), np.nan, pd.factorize(texts.map(label_key))[0])[indices]
    first = pd.Series(by_row).groupby(row_task).first().reindex(range(tasks)).to_numpy()
    differs = ~np.isnan(by_row) & (by_row != first[row_task])
    if differs.any():
        table.refuse(cells, differs, "differs from an earlier row of the same task, and a task is in one group only.")
    return first

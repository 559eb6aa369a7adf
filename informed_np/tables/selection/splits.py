"""Whether what was read as one task is several curves, which another column tells apart."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from jaxtyping import Float, Int

from informed_np.core.errors import warn
from informed_np.tables.layouts.roles import groups
from informed_np.tables.names import name_key
from informed_np.tables.parsing.cells import Spelling, as_text, sample
from informed_np.tables.parsing.kinds import guess_kind
from informed_np.tables.table import Table

_TASKS_CHECKED, _COLUMNS_CHECKED = 2000, 200


def warn_of_splits(
    table: Table,
    task: Int[np.ndarray, " rows"],
    x: Float[np.ndarray, "rows inputs"],
    used: Collection[str | None],
    task_name: str | None,
) -> None:
    """`table` has a row for each reading. `used` are the columns that are read. A model's `task_name` is None."""
    others = [header for header in table.unique_columns[:_COLUMNS_CHECKED] if header not in used]
    if not others or not len(task):
        return
    rows = task % (1 + task.max() // _TASKS_CHECKED) == 0
    cells, task, point = table.cells[rows], task[rows], groups([task[rows], *x[rows].T])
    repeated = np.bincount(point) > 1
    order = np.argsort(task, kind="stable")
    within = np.diff(task[order]) == 0
    restarts = within & (np.diff(x[rows, 0][order]) < 0)
    has_repeats, has_restarts, tasks = repeated.mean() >= 0.1, restarts.any(), len(np.unique(task))
    found = {}
    for header in others:
        is_analyte = name_key(header) in ("dvid", "cmt", "ytype")  # Two analytes may be sampled at different times.
        if not (has_repeats or is_analyte or has_restarts):
            continue
        levels = pd.Series(groups([cells[header]]))
        parted = (levels.groupby(point).nunique() > 1).to_numpy()
        curves = levels.groupby(task).nunique().sum()
        # Two plates that were read in turn share no x, but each one's rows start from the beginning.
        is_new_curve = within & (np.diff(levels.to_numpy()[order]) != 0)
        splits = (has_repeats and parted[repeated].mean() > 0.8) or np.array_equal(is_new_curve, restarts)
        if curves > tasks and (is_analyte or (splits and 2 * curves <= len(task))):
            found[header] = curves
    for header in sorted(found, key=lambda header: found[header])[:2]:
        example = as_text(cells[header].dropna().iloc[0])
        apart = f" To keep them apart, give --task='{task_name},{header}'." if task_name else ""
        if guess_kind(sample(cells[header], 50), Spelling()) == "date" and task_name:
            apart += f" If it is the date of a time of day, join the two, as in --x='{header}+Time'."
        warn(
            f"In {table.name}, the column {header!r} splits each task into several curves, which are read as "
            f"replicates of one.{apart} To choose one, give --where '{header}={example}'."
        )

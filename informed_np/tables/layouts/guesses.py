"""Which columns of a long table are the task, x and y, where the user hasn't said."""

import dataclasses
import re
from collections.abc import Sequence

import pandas as pd

from informed_np.core.errors import InputError, some
from informed_np.tables.censoring import SUFFIX
from informed_np.tables.layouts.roles import Roles, column_kinds, groups
from informed_np.tables.layouts.timestamps import date_beside, with_timestamps
from informed_np.tables.names import Y_WORDS, is_task_name, x_rank
from informed_np.tables.parsing.cells import Spelling, sample
from informed_np.tables.parsing.kinds import guess_kind
from informed_np.tables.table import Table

_MOST_CANDIDATES = 60


def with_guesses(table: Table, roles: Roles, guesses_task: bool) -> tuple[Roles, tuple[str, ...]]:
    """The roles with an x and a y, and the columns of a task that was not named: none if the table is one curve."""
    guesses_x = not roles.x
    if not (roles.x and roles.y):
        roles = _with_x_and_y(table, roles)
    # A time of day goes with the date beside it, unless each date is a task.
    date = date_beside(table, roles.x[0], roles.task_parts(table)) if guesses_x else None
    if date and (
        roles.task or groups([table.column(date), table.column(roles.x[0])]).max() + 1 < 0.9 * len(table.cells)
    ):
        roles = dataclasses.replace(roles, x=(f"{date}+{roles.x[0]}",))
    return roles, _task(with_timestamps(table, roles.x), roles) if guesses_task else ()


def _with_x_and_y(table: Table, roles: Roles) -> Roles:
    """By their names, or where two columns of values are all that is left, by their order."""
    taken = {"", *table.headers_for(dataclasses.replace(roles, filters=()).names)}
    taken |= {name for name in table.columns if name.endswith(SUFFIX)}
    free = [name for name in table.cells.columns[column_kinds(table).values] if name not in taken][:_MOST_CANDIDATES]
    if roles.task is None and len(free) + len(roles.x) + len(roles.y) > 2:
        free = [name for name in free if not is_task_name(name)]
    x = roles.x or _best_x(table, free)
    if not x and len(free) + len(roles.y) == 2:
        x = tuple(free[:1])
    free = [name for name in free if name not in x and guess_kind(_glimpse(table, name), Spelling()) != "date"]
    y = roles.y or tuple(filter(Y_WORDS.search, free))[:1] or (tuple(free) if len(free) == 1 else ())
    if x and y:
        return dataclasses.replace(roles, x=x, y=y)
    flags = "the y column with --y" if x else "the x and y columns with --x and --y"
    has = f"{table.name} has {some(table.columns, 40)}." if table.lines else table.numbering()
    raise InputError(f"Name {flags}. {has} If each column is a task, give --layout=columns.")


def _task(table: Table, roles: Roles) -> tuple[str, ...]:
    """An id by its name, or else the column that keeps x from repeating, or else the only column that is left."""
    x, rows = groups([table.column(name) for name in roles.x]), len(table.cells)
    taken = table.headers_for(dataclasses.replace(roles, others=(), filters=()).names)
    others = [name for name in table.unique_columns if name not in taken and not name.endswith(SUFFIX)]
    counts = {name: table.cells[name].nunique() for name in others[:_MOST_CANDIDATES]}
    candidates = [name for name, count in counts.items() if 1 < count <= rows / 2]
    points = {name: groups([x, table.cells[name]]).max() + 1 for name in candidates}
    labels = set(table.cells.columns[column_kinds(table).labels])
    if named := list(filter(is_task_name, candidates)):
        return (max(named, key=lambda name: points[name]),)
    if x.max(initial=-1) + 1 >= 0.9 * rows or not candidates:
        return tuple(name for name in candidates if name in labels and len(others) == 1)
    if parting := [name for name in candidates if points[name] >= 0.98 * rows or len(others) == 1]:
        return (min(parting, key=lambda name: (name not in labels, counts[name])),)
    raise InputError(
        f"In {table.name}, {some(roles.x)} repeats, so it holds several curves. Say what tells them apart with --task: "
        f"one of {some(candidates, 20)}, or several joined by commas. If all rows are of one curve, give --task=file."
    )


def _glimpse(table: Table, name: str) -> pd.Series:
    return sample(table.cells.iloc[:, list(table.cells.columns).index(name)], 50)


def _best_x(table: Table, names: Sequence[str]) -> tuple[str, ...]:
    """The first of those whose name is likeliest. A column of clock times needs no telling name."""

    def rank(name: str) -> float | None:
        by_name: float | None = x_rank(name)
        if by_name == 0 and not re.search("time|elapsed|zeit", name, re.IGNORECASE) and len(name) > 8:
            by_name = 1.6  # As a count of minutes in the year, which a timestamp beats.
        kind = guess_kind(_glimpse(table, name), Spelling()) if by_name != 0 or "date" in name.lower() else None
        return {"time": 0.5, "date": 1.5}.get(kind or "", by_name)

    ranks = {name: found for name in names if (found := rank(name)) is not None}
    return (min(ranks, key=lambda name: ranks[name]),) if ranks else ()

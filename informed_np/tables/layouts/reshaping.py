"""One table of any layout as a long one."""

import dataclasses

from informed_np.core import limits
from informed_np.core.errors import InputError, some
from informed_np.tables.choices import Choices
from informed_np.tables.layouts.columns import gather_columns
from informed_np.tables.layouts.gathering import Gathered
from informed_np.tables.layouts.guesses import with_guesses
from informed_np.tables.layouts.origins import KEYWORDS
from informed_np.tables.layouts.roles import Roles
from informed_np.tables.layouts.rows import gather_rows
from informed_np.tables.layouts.shapes import layout_of
from informed_np.tables.layouts.timestamps import with_timestamps
from informed_np.tables.names import name_key
from informed_np.tables.parsing.cells import as_text
from informed_np.tables.table import Table


def reshape(table: Table, roles: Roles, choices: Choices, is_one_of_many: bool, first: Gathered | None) -> Gathered:
    """Of several files or blocks, the later ones are read as the `first` was."""
    if first is not None:
        task = roles.task or (",".join(first.task) if first.layout != "long" else None)
        roles = dataclasses.replace(roles, task=task, x=first.x, y=first.y)
    if roles.of_model and not table.lines and not any(map(table.find, roles.y)):
        table = _under_its_first_row(table)
    elif roles.y and all(name.replace(",", "").isdigit() and not table.find(name) for name in (*roles.x, *roles.y)):
        table = _by_number(table)
    table = with_timestamps(table, roles.x)
    roles = roles.spelt_as_in(table)
    limits.check("x columns", len(roles.x), limits.X_COLUMNS)
    limits.check("y columns", len(roles.y), limits.Y_COLUMNS)
    usual = first.layout if first else choices.layout
    layout = choices.layout if choices.is_stated("layout") else layout_of(table, roles, usual, is_one_of_many)
    if layout == "long":
        if table.columns or not roles.of_model:
            _check_columns(table, roles)
        roles, guessed = with_guesses(table, roles, guesses_task=not roles.task and first is None)
        return Gathered(with_timestamps(table, roles.x), "long", guessed, roles.x, roles.y)
    if len(roles.x) > 1 or len(roles.y) > 1:
        raise InputError(f"With --layout={layout}, {table.name} has one x and one y.")
    absent = [part for part in roles.task_parts(table) if not table.find(part)]
    unnamed = [part for part in absent if name_key(part) not in KEYWORDS and part != choices.file_column]
    return (gather_rows if layout == "rows" else gather_columns)(table, roles, unnamed)


def _under_its_first_row(table: Table) -> Table:
    """One task's readings under their x, with no id, look like a table without a header."""
    names = tuple(map(as_text, table.cells.iloc[0]))
    return dataclasses.replace(table, cells=table.cells.iloc[1:].set_axis(names, axis=1), lines=(names,))


def _by_number(table: Table) -> Table:
    names = [str(number + 1) for number in range(table.cells.shape[1])]
    return dataclasses.replace(table, cells=table.cells.set_axis(names, axis=1), lines=(), units={})


def _check_columns(table: Table, roles: Roles) -> None:
    absent = [name for name in roles.y if not table.find(name)]
    if roles.of_model and 0 < len(absent) < len(roles.y):
        raise InputError(
            f"{table.name} has no column {some(absent)}, only {some(table.columns)}. The model needs one for each y. "
            "It may be empty."
        )
    for name in (*roles.y, *roles.x) if len(table.cells) or not roles.of_model else roles.y:
        table.column(name)

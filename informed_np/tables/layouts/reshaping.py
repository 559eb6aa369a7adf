"""One table of any layout as a long one."""

import dataclasses

from informed_np.core import limits
from informed_np.core.errors import InputError, some
from informed_np.tables.choices import Choices
from informed_np.tables.layouts.columns import gather_columns
from informed_np.tables.layouts.gathering import Gathered
from informed_np.tables.layouts.guesses import with_guesses
from informed_np.tables.layouts.labels import are_wells, is_control
from informed_np.tables.layouts.origins import KEYWORDS
from informed_np.tables.layouts.roles import Roles, column_kinds
from informed_np.tables.layouts.rows import gather_rows
from informed_np.tables.layouts.shapes import layout_of
from informed_np.tables.layouts.timestamps import with_timestamps
from informed_np.tables.names import name_key, well_key, x_rank
from informed_np.tables.parsing.cells import as_text, distinct
from informed_np.tables.parsing.numbers import numbers_or_nan
from informed_np.tables.selection.summaries import is_summary_word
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
    if roles.of_model and _has_only_doses(table, roles):
        table = dataclasses.replace(table, cells=table.cells.assign(**dict.fromkeys(roles.y, "")))
    roles = roles.spelt_as_in(table)
    limits.check("x columns", len(roles.x), limits.X_COLUMNS)
    limits.check("y columns", len(roles.y), limits.Y_COLUMNS)
    usual = first.layout if first else choices.layout
    layout = choices.layout if choices.is_stated("layout") else layout_of(table, roles, usual, is_one_of_many)
    if layout == "long":
        if roles.of_model and choices.layout in ("rows", "columns") and not all(map(table.find, (*roles.x, *roles.y))):
            table = _under_the_models_names(table, roles)
        if table.columns or not roles.of_model:
            _check_columns(table, roles)
        roles, guessed = with_guesses(table, roles, guesses_task=not roles.task and first is None)
        return Gathered(with_timestamps(table, roles.x), "long", guessed, roles.x, roles.y)
    if len(roles.x) > 1 or len(roles.y) > 1:
        raise InputError(f"With --layout={layout}, {table.name} has one x and one y.")
    absent = [part for part in roles.task_parts(table) if not table.find(part)]
    unnamed = [part for part in absent if name_key(part) not in KEYWORDS and part != choices.file_column]
    return _noting_strangers((gather_rows if layout == "rows" else gather_columns)(table, roles, unnamed))


def _has_only_doses(table: Table, roles: Roles) -> bool:
    """A context of a task that has been dosed and not yet measured needs no column for y."""
    if not table.find("AMT") or any(map(table.find, roles.y)):
        return False
    return bool((numbers_or_nan(table.column("AMT")) > 0).all())


def _noting_strangers(long: Gathered) -> Gathered:
    """Among a plate's wells, another label is a control at best, and may be a temperature or a summary."""
    labels = distinct(long.table.column(long.task[-1]))[1].tolist() if long.task else []
    strangers = [
        label for label in labels if label and not (well_key(label) or is_control(label) or is_summary_word(label))
    ]
    if not strangers or not are_wells(labels) or 4 * len(strangers) > len(labels):
        return long
    advice = f"To leave one out, give --where '{long.task[-1]}!={strangers[0]}'"
    return long._replace(
        table=long.table.noting(f"{some(strangers)} is no well, and is read as a task. {advice}", True)
    )


def _under_its_first_row(table: Table) -> Table:
    """One task's readings under their x, with no id, look like a table without a header."""
    names = tuple(map(as_text, table.cells.iloc[0]))
    return dataclasses.replace(table, cells=table.cells.iloc[1:].set_axis(names, axis=1), lines=(names,))


def _under_the_models_names(table: Table, roles: Roles) -> Table:
    """A wide table may have no header for x or y, so a later long one can't be expected to share the model's."""
    taken = table.headers_for(roles.names)
    free = [name for name in table.cells.columns[column_kinds(table).values] if name and name not in taken]
    renamed = {} if table.find(roles.x[0]) else {name: roles.x[0] for name in free if x_rank(name) is not None}
    renamed |= {name: roles.y[0] for name in free if name not in renamed and not table.find(roles.y[0])}
    if len(set(renamed.values())) < len(renamed):
        return table
    for header, name in renamed.items():
        table = table.noting(f"{header!r} is taken for {name!r}", serious=True)
    units = {**table.units, **{name: table.unit(header) for header, name in renamed.items()}}
    return dataclasses.replace(table, cells=table.cells.rename(columns=renamed), units=units)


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

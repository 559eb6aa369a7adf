"""A column for each task, beside a column of x."""

import dataclasses
from collections.abc import Sequence

import numpy as np
import pandas as pd
from jaxtyping import Int

from informed_np.core.errors import InputError, some
from informed_np.tables.layouts.column_plan import ColumnPlan, plan_columns
from informed_np.tables.layouts.gathering import Gathered, gather
from informed_np.tables.layouts.labels import are_replicates, are_wells, fill_merged
from informed_np.tables.layouts.roles import Roles, column_kinds
from informed_np.tables.layouts.timestamps import date_beside, with_timestamps
from informed_np.tables.names import name_key, x_rank
from informed_np.tables.selection.summaries import is_mean, is_summary_word
from informed_np.tables.table import Table, matching


def gather_columns(table: Table, roles: Roles, unnamed: Sequence[str]) -> Gathered:
    """`unnamed` are the parts of the task's name that no column has. The last of them name the headers."""
    plan = plan_columns(table, roles)
    if plan is None:
        advice = f"Name it with --x: {some(table.columns)}."
        raise InputError(f"{table.name} has no column of x with others beside it. {advice}")
    table, across, lines = _labels(table, plan, roles)
    # A row without readings may still give an input.
    wanted = [column for column in plan.beside if table.cells.columns[column] in table.headers_for(roles.others)]
    cells = table.cells.iloc[:, [*across, *wanted]].to_numpy(object)
    table = table.without((pd.isna(cells) | (cells == "")).all(axis=1), "no reading", serious=False)
    task, further = _name_lines(table, plan, across, lines, unnamed)

    is_given = bool(roles.x and matching(roles.x[0], [plan.x_name]))
    x = roles.x[0] if roles.x and (roles.of_model or not is_given) else plan.x_name or "x"
    y = roles.y[0] if roles.y else "y"
    if plan.x_name and x_rank(plan.x_name) is None and not is_given:
        table = table.noting(f"the first column, {plan.x_name!r}, is taken for x", serious=not roles.of_model)
    for name, line in further.items():
        table = table.noting(f"a line of the header, with {some(dict.fromkeys(line))}, is the column {name!r}")
    table, x_cells, beside = _x_and_beside(table, plan, roles)
    columns, rows = np.indices((len(across), len(table.cells))).reshape(2, -1)
    long = gather(table, across, rows, columns, y, {x: x_cells} | beside, task | further)
    own_x = np.array(plan.x)[np.maximum(np.searchsorted(plan.x, across) - 1, 0)]
    if len(plan.x) > 1:
        long = long.with_column(x, table.cells.to_numpy(object)[rows, own_x[columns]])
    x_units = [table.unit_at(column) or table.unit(table.cells.columns[column]) for column in own_x]
    units = {name: unit for name, unit in table.units.items() if name in beside}
    long = _with_units(dataclasses.replace(long, units=units), x, x_units, columns)
    long = _with_units(long, y, [table.unit_at(column) for column in across], columns)
    return Gathered(long, "columns", tuple(task), (x,), (y,))


def _labels(table: Table, plan: ColumnPlan, roles: Roles) -> tuple[Table, list[int], list[list[str]]]:
    """The columns to read, and their cells in each line of the header that tells them apart."""
    lines = np.array([fill_merged(line) for line in table.lines or [table.cells.columns]], object)[:, plan.tasks]
    keep = (lines != "").any(axis=0) & ~(lines == plan.x_name).all(axis=0)
    reasons = {"it has no header": ~keep}
    for line in lines if len(lines) > 1 else ():
        is_y = np.array([name_key(cell) in map(name_key, roles.y) for cell in line])
        is_average = np.array([is_mean(cell) for cell in line]) & all(map(is_summary_word, line))
        if is_y.any() or is_average.any():
            reasons[f"only {line[is_y | is_average][0]!r} is read"] = ~(is_y | is_average)
            keep &= is_y | is_average
    for reason, columns in reasons.items():
        if columns.any():
            names = [table.cells.columns[c] or f"number {c + 1}" for c in np.array(plan.tasks)[columns]]
            table = table.noting(reason, serious=True, columns=names)
    if not keep.any():
        raise InputError(f"In {table.name}, no column beside {plan.x_name!r} has a header.")
    varying = [line.tolist() for line in lines[:, keep] if len(set(line)) > 1] or [lines[-1, keep].tolist()]
    telling = [line for index, line in enumerate(varying) if not (index and are_replicates(line))]
    if len(set(zip(*telling, strict=True))) < keep.sum():
        table = table.noting("columns under one header are replicates of one task")
    return table, np.array(plan.tasks)[keep].tolist(), telling


def _name_lines(
    table: Table, plan: ColumnPlan, across: list[int], lines: list[list[str]], unnamed: Sequence[str]
) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    """The lines of the header that make the task's id, and the further ones, each by the name of its new column.

    One line is the id if no two of its cells are alike. Otherwise it takes them all.
    """
    parts = [line for line in lines if len(set(line)) == len(line)][-1:] or lines
    corners = {tuple(np.array(fill_merged(line), object)[across]): line[plan.x[0]] for line in table.lines}
    names = []
    for number, line in enumerate(parts[:-1], 1):
        corner = corners.get(tuple(line), "")
        names.append(corner if corner not in ("", plan.x_name) else f"group {number}".removesuffix(" 1"))
    names += [table.across or ("well" if are_wells(parts[-1]) else "task"), *unnamed]
    further = [line for line in lines if not any(line is part for part in parts)]
    headers = [f"header {number}".removesuffix(" 1") for number in range(1, len(further) + 1)]
    return dict(zip(names[-len(parts) :], parts, strict=True)), dict(zip(headers, further, strict=True))


def _x_and_beside(table: Table, plan: ColumnPlan, roles: Roles) -> tuple[Table, pd.Series, dict[str, pd.Series]]:
    """The cells of x, joined with any date beside them, and the columns that are neither x nor a task."""
    names, x = table.cells.columns, table.cells.iloc[:, plan.x[0]]
    beside = {names[column]: table.cells.iloc[:, column] for column in plan.beside if names[column]}
    date = date_beside(table, str(x.name), ()) if x.name in table.unique_columns else None
    if date in beside:
        x = with_timestamps(table, [f"{date}+{x.name}"]).cells.iloc[:, -1]
    with_values = set(names[column_kinds(table).values]) - table.headers_for(roles.names) - {date}
    if left_out := [name for name in beside if name in with_values]:
        table = table.noting("neither x nor a task", serious=True, columns=left_out)
    return table, x, beside


def _with_units(long: Table, header: str, units: list[str], columns: Int[np.ndarray, " rows"]) -> Table:
    """`units` has one for each of the wide table's columns, and `columns` says which each row came from."""
    long = dataclasses.replace(long, units={**long.units, header: next(filter(None, units), "")})
    return long if len(set(units)) < 2 else long.with_row_units(header, np.array(units, object)[columns])

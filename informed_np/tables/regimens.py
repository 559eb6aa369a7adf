"""What a row says of its event: the amount, how long it lasts, and how often it is repeated, in NONMEM's terms too."""

import dataclasses
from typing import NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Float, Int

from informed_np.core import limits
from informed_np.core.errors import some, warn
from informed_np.tables.parsing.cells import Spelling, distinct, is_missing
from informed_np.tables.parsing.kinds import guess_kind, parse_with_unit
from informed_np.tables.parsing.numbers import Values, looks_numeric, parse_numbers, parse_quantities, split_quantity
from informed_np.tables.parsing.units import convert, convertible, is_unit
from informed_np.tables.table import Table
from informed_np.tables.x_columns import XColumn

AMOUNTS = ("AMT", "amount", "dose")
DURATIONS = ("duration", "DUR", "TINF")
ROUTES = ("CMT", "route", "ADM")
COLUMNS = (*AMOUNTS, *DURATIONS, *ROUTES, "RATE", "ADDL", "II", "SS", "EVID", "MDV")
STEADY_DOSES = 30


class Regimens(NamedTuple):
    """For each row, an event at `x` with `earlier` and `later` ones like it, `interval` apart."""

    amount: Float[np.ndarray, " rows"]
    duration: Float[np.ndarray, " rows"]
    interval: Float[np.ndarray, " rows"]
    earlier: Int[np.ndarray, " rows"]
    later: Int[np.ndarray, " rows"]
    unit: str


def first_header(table: Table, names: tuple[str, ...]) -> str | None:
    return next(filter(None, map(table.find, names)), None)


def read_regimens(
    table: Table,
    amounts: str | None,
    task: Int[np.ndarray, " rows"],
    x: Float[np.ndarray, " rows"],
    axis: XColumn,
    spelling: Spelling,
) -> Regimens:
    """`amounts` is a header. Without one, each event is 1. Lengths of time are in the units of `x`."""
    amount, unit = np.ones(len(x)), ""
    if amounts is not None:
        amount, unit = parse_quantities(table, table.column(amounts), spelling.keeping_zero(), None)
        if np.isnan(amount).any():
            table.refuse(table.column(amounts), np.isnan(amount), "is no amount, and every event needs one.")
    spelling = spelling.for_x()
    duration = _lengths(table, first_header(table, DURATIONS), axis, spelling)
    if table.find("RATE"):
        is_mixed = amounts is not None and _has_several_units(table, amounts)
        duration = _with_rates(table, duration, amount, unit, is_mixed, axis, spelling)
    interval = _lengths(table, table.find("II"), axis, spelling)
    later, steady = (_counts(table, name, interval, spelling) for name in ("ADDL", "SS"))
    earlier = _before_steady_state(table, steady, task, x, interval, later)
    counts = np.bincount(task, 1 + earlier + later, minlength=1)
    limits.check(f"events of one task in {table.name}", int(counts.max()), limits.EVENTS)
    limits.check(f"events in {table.name}", int(counts.sum()), limits.ROWS)
    _warn_of_routes(table, spelling)
    return Regimens(amount, duration, interval, earlier.astype(int), later.astype(int), unit)


def _bare_unit(table: Table, axis: XColumn) -> str:
    """A bare length of time is in the unit that this table writes x in, which may not be the model's."""
    own = table.unit(table.find(axis.name))
    return own if own and axis.step_unit and convertible([own, axis.step_unit]) else axis.step_unit


def _lengths(table: Table, header: str | None, axis: XColumn, spelling: Spelling) -> Values:
    """A column of lengths of time, with 0 for a gap."""
    if header is None:
        return np.zeros(len(table.cells))
    cells, unit = table.column(header), _bare_unit(table, axis)
    if not unit:
        is_clock = guess_kind(cells, spelling) == "time"
        values, own = (np.ones(len(cells)), "h") if is_clock else parse_quantities(table, cells, spelling, None)
        if own and is_unit(own) and (values > 0).any():
            advice = f"Write it as a bare number in the units of {axis.name!r}, or give that a unit, as in its header."
            table.refuse(cells, values > 0, f"has a unit, and {axis.name!r} has none. {advice}")
    else:
        kind = "minutes" if axis.kind == "minutes" else "number"
        values = convert(parse_with_unit(kind, table, cells, spelling, unit=unit)[0], unit, axis.step_unit)
        _warn_if_in_days(table, cells, axis, values)
    if (values < 0).any():
        table.refuse(cells, values < 0, "is negative, which a length of time can't be.")
    return np.nan_to_num(values)


def _warn_if_in_days(table: Table, cells: pd.Series, axis: XColumn, values: Values) -> None:
    """NONMEM counts in hours beside dates."""
    is_bare = not table.unit(cells.name) and pd.to_numeric(cells.astype(object), errors="coerce").gt(0).any()
    if axis.kind in ("date", "day_of_year") and _bare_unit(table, axis) == "d" and is_bare and (values > 0).any():
        warn(
            f"In {table.name}, {cells.name!r} has no unit, so it is taken to count in days, as {axis.name!r} does. "
            "If it doesn't, write its unit in its header."
        )


def _has_several_units(table: Table, header: str) -> bool:
    by_row, texts = table.row_units(header), distinct(table.column(header))[1]
    units = {parts[1] for text in texts[~looks_numeric(texts)] if (parts := split_quantity(text))}
    return len((units | set(() if by_row is None else by_row.dropna())) - {""}) > 1


def _with_rates(
    table: Table, duration: Values, amount: Values, unit: str, is_mixed: bool, axis: XColumn, spelling: Spelling
) -> Values:
    """A bare rate is in the amount's `unit`, unless the amounts were written in a mix of units."""
    cells, per = table.column("RATE"), _bare_unit(table, axis)
    rate, rate_unit = parse_quantities(table, cells, spelling, None)
    if is_mixed and not rate_unit and (rate > 0).any():
        table.refuse(cells, rate > 0, "has no unit, and the amounts have several. Write its unit in its header.")
    if rate_unit and (rate > 0).any():
        if not (unit and per and convertible([rate_unit, f"{unit}/{per}"])):
            needs = f"the amount in {unit or 'no unit'} and {axis.name!r} in {per or 'no unit'}"
            table.refuse(
                cells, rate > 0, f"is in {rate_unit}, which does not go with {needs}. Give a duration instead."
            )
        rate = np.where(rate > 0, convert(rate, rate_unit, f"{unit}/{per}"), rate)
    if (bad := (rate < 0) & ~np.isin(rate, (-1, -2))).any():
        table.refuse(cells, bad, "is negative, which a rate can't be.")
    if (bad := (rate < 0) & (duration == 0)).any():
        table.refuse(cells, bad, "leaves the length of the infusion to NONMEM's model. Give it in a column DUR.")
    _warn_if_in_days(table, cells, axis, rate)
    by_rate = convert(np.abs(amount) / np.where(rate > 0, rate, np.nan), per, axis.step_unit)
    if (differs := (duration > 0) & (np.abs(by_rate - duration) > 0.05 * duration)).any():
        place = table.place(cells.name, int(np.argmax(differs)))
        warn(f"In {place}: the rate and the duration disagree, in {differs.sum():,} row(s) in all. The rate is used.")
    return np.where(rate > 0, by_rate, duration)


def _counts(table: Table, name: str, interval: Values, spelling: Spelling) -> Values:
    """ADDL or SS, with 0 for a gap. Floats, since a count that will be refused may not fit an integer."""
    if not table.find(name):
        return np.zeros(len(interval))
    cells = table.column(name)
    counts = np.nan_to_num(parse_numbers(table, cells, dataclasses.replace(spelling, missing=())))
    if (bad := (counts < 0) | (counts % 1 != 0) | ((counts > 3) & (name == "SS"))).any():
        table.refuse(cells, bad, "is no code for a steady state." if name == "SS" else "is no count of further doses.")
    if (bad := (counts > 0) & (interval == 0)).any():
        table.refuse(cells, bad, "needs the time between doses, in a column II.")
    return counts


def _before_steady_state(
    table: Table, steady: Values, task: Int[np.ndarray, " rows"], x: Values, interval: Values, later: Values
) -> Values:
    """How many doses lead up to each row's. They stop short of the task's earlier doses, unless SS is 2, which adds."""
    if not steady.any():
        return steady
    warn(f"In {table.name}, a dose at steady state (SS) counts as the last of up to {STEADY_DOSES + 1}, II apart.")
    last = pd.Series(x + later * interval).groupby([task, x]).max()
    before = last.groupby(level=0).cummax().groupby(level=0).shift().reindex(pd.MultiIndex.from_arrays([task, x]))
    room = np.floor((x - before.to_numpy()) / np.where(steady > 0, interval, 1) - 0.5)
    room = np.where(np.isnan(room) | (steady == 2), STEADY_DOSES, np.clip(room, 0, STEADY_DOSES))
    return np.where(steady > 0, room, 0)


def _warn_of_routes(table: Table, spelling: Spelling) -> None:
    for header in filter(None, map(table.find, ROUTES)):
        texts = distinct(table.column(header))[1]
        if len(routes := texts[~is_missing(texts, spelling)]) > 1:
            warn(f"In {table.name}, the events differ in {header!r} ({some(routes)}), but count as one kind.")

"""A query for the general model, with the columns that its own tables and statements declare."""

import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Float

from informed_np.core import limits
from informed_np.core.errors import InputError, about, no_warnings, some
from informed_np.curves.columns.axes import Axis, usual_targets
from informed_np.curves.columns.columns import Columns, row_order
from informed_np.curves.columns.kinds_of_y import Kind, Stated, YKind, YRange, stated_kinds
from informed_np.curves.columns.standardisation import Standardiser
from informed_np.curves.fitted import GENERAL, Fitted
from informed_np.curves.prediction.expectations import Expect, said_of
from informed_np.curves.prediction.query import Query, read_query
from informed_np.curves.prediction.targets import target_table
from informed_np.curves.quantities.grid import frames
from informed_np.curves.quantities.named import as_named
from informed_np.curves.quantities.whole_curves import Said
from informed_np.curves.statements.condition import Statement, is_named
from informed_np.models.general.prior import GeneralPrior, LoneCurve
from informed_np.models.general.readings import Window
from informed_np.tables.choices import Choices
from informed_np.tables.layouts.long_table import read_long
from informed_np.tables.layouts.roles import Roles
from informed_np.tables.names import split_unit
from informed_np.tables.parsing.cells import as_texts
from informed_np.tables.readings import read_readings
from informed_np.tables.table import Source
from informed_np.tables.x_columns import XColumn

_HEIGHTS, _LEVELS = ("value", "peak", "mean"), ("crossing", "time_above")
_SIGNED_UNITS = ("°C", "°F", "degC", "degF", "dB", "mV")


class Declaration(NamedTuple):
    """The arguments of `general`."""

    task: str | None
    x: str | None
    y: str | None
    y_kind: YKind
    y_range: YRange
    log_y: bool
    since_start: bool


class _Found(NamedTuple):
    """The columns as the tables name them, and the values of x and y that the context has."""

    task: str
    column: XColumn
    output: str
    unit: str
    x: Float[np.ndarray, " readings"]
    y: Float[np.ndarray, " readings"]
    choices: Choices


def declared(
    given: Declaration, at: Any, context: Source | None, expect: Expect, choices: Choices, slip_guard: bool
) -> tuple[Fitted, Query]:
    """The tables are read twice: first to learn their columns, and then as any model reads them."""
    with no_warnings():
        found = _in_context(given, context, choices, [at]) if context is not None else None
        found = found or _in_targets(given, at, choices)
    (stated,) = stated_kinds([found.output], given.y_kind, given.y_range, given.log_y)
    if at is None and not np.ptp(found.x):
        raise InputError(f"The readings are all at one {found.column.name!r}, so give --at to say how far to look.")
    ends = found.x.min(), found.x.max() + (np.ptp(found.x) or 1.0)
    fitted = _fitted(found, stated, given.log_y, ends, found.y)
    query = read_query(fitted, at, context, None, found.choices, None, slip_guard)
    limits.check("tasks for the general model", len(query.known), limits.LONE_TASKS)

    x = np.r_[query.context_x[:, 0], query.target_x[:, 0]]
    ends = x.min(), x.max() if np.ptp(x) else x.max() + max(abs(x.max()), 1.0)
    with no_warnings():
        said = said_of(_fitted(found, stated, given.log_y, ends, found.y), query, expect)
    levels = np.array([level for own in said for level in _levels(own)])
    if not len(found.y) and not levels.any():
        raise InputError(
            f"Nothing shows how large {found.output!r} is. Give a reading, or a statement with a number, such as "
            "'levels off between 15 and 25'."
        )
    fitted = _fitted(found, stated, given.log_y, ends, found.y, levels)
    with no_warnings():
        said = said_of(fitted, query, expect)
    return dataclasses.replace(fitted, learner=GeneralPrior(_curves(fitted, query, said))), query


@about("context")
def _in_context(given: Declaration, context: Source, choices: Choices, excluded: list[Any]) -> _Found | None:
    roles = Roles(given.task, as_texts(given.x), as_texts(given.y), filters=choices.filtered)
    if isinstance(context, pd.DataFrame) and context.empty:
        return None
    long = read_long(context, "the context", roles, choices, excluded)
    if len(long.x) > 1 or len(long.y) > 1:
        raise InputError(f"The general model takes one x and one y, not {some([*long.x, *long.y])}. Name them.")
    readings = read_readings(long, choices, since_start=given.since_start, positive=given.log_y)
    if not len(readings.x):
        raise InputError(f"{long.table.name} has no readings.")
    marks = (*choices.censored, *readings.assumed_marks)
    kept = dataclasses.replace(choices, layout=long.layout, file_column=long.file_column, censored=marks)
    (column,), (unit,) = readings.x_columns, readings.y_units
    return _Found(str(long.task), column, long.y[0], unit, readings.x[:, 0], readings.y[:, 0], kept)


@about("at")
def _in_targets(given: Declaration, at: Any, choices: Choices) -> _Found:
    if at is None:
        raise InputError("Without a model, give the readings so far as --context, or at least --at and a statement.")
    task, x, y = given.task or "task", given.x or "x", given.y or "y"
    axis = Axis(x, "number", knots=(0.0, 1.0), places=(-limits.EDGE, limits.EDGE), bend=None)
    table = target_table(at, Columns(task, (axis,), (y,), Standardiser((0.0,), (1.0,), False, (Kind(),)), ()))
    if not len(table.column(x)):
        raise InputError(f"{table.name} has no rows.")
    column, values = XColumn.learn(table, x, np.zeros(len(table.cells), int), None, False, choices.spelling)
    return _Found(task, column, y, split_unit(y)[1], np.nan_to_num(values), np.zeros(0), choices)


def _levels(said: Sequence[Statement]) -> list[float]:
    """The values of y that some statements name."""
    conditions = [each for statement in said for each in statement.conditions]
    levels = [bound for each in conditions if each.measure in _HEIGHTS for bound in (each.low, each.high)]
    return [
        level for level in levels + [each.level for each in conditions if each.measure in _LEVELS] if np.isfinite(level)
    ]


def _fitted(
    found: _Found,
    stated: Stated,
    log: bool,
    ends: tuple[float, float],
    y: Float[np.ndarray, " readings"],
    levels: Float[np.ndarray, " levels"] | None = None,
) -> Fitted:
    """Only `positive` is inferred, and from a % sign `proportion`, or the kind would depend on y's unit."""
    places = (-limits.EDGE, limits.EDGE)
    axis = Axis(**vars(found.column), knots=(float(ends[0]), float(ends[1])), places=places, bend=None)
    levels = np.zeros(0) if levels is None else levels[levels > 0] if log else levels
    values = y if len(y) and np.ptp(y) else np.r_[y, levels]
    if not (len(values) and np.ptp(values)):
        values = (values[0] if values.any() else 1.0) * np.array([0.5, 1.0, 1.5])
    if stated == Stated() and not log:
        is_signed = min(values.min(), levels.min(initial=0)) < 0 or found.unit in _SIGNED_UNITS
        is_share = found.unit == "%" and max(values.max(), levels.max(initial=0)) <= 100
        name = "real" if is_signed else "proportion" if is_share else "positive"
        kind = Kind.of(values, Stated(name), found.unit, log)
        kind = dataclasses.replace(kind, stated=(False, False))
    else:
        kind = Kind.of(values, stated if stated.kind or log else stated._replace(kind="real"), found.unit, log)
        kind = dataclasses.replace(kind, stated=(kind.bounds[0] is not None, kind.bounds[1] is not None))
    # Centred on the reading nearest to zero, float32 serves small curves beside large ones, and those far from zero.
    linked = np.log(values) if log else values
    units = Standardiser((float(linked[np.abs(linked).argmin()]),), (float(np.ptp(linked)) / 4,), log, (kind,))
    columns = Columns(found.task, (axis,), (found.output,), units, (), found.choices, (found.unit,))
    arrays = {"usual_targets": usual_targets((axis,), np.zeros((1, 1))), "example_knowledge": np.zeros((0, 0))}
    arrays |= {"earliest_end": np.array([-np.inf]), "swings": np.array([np.ptp(np.r_[values, levels])])}
    return Fitted(columns, GeneralPrior(), None, {"model": GENERAL}, arrays)


def _curves(fitted: Fitted, query: Query, said: Said) -> list[LoneCurve]:
    units, (kind,) = fitted.columns.units, fitted.columns.units.kinds
    order = row_order(query.context_task, query.context_x, query.context_y)
    order = order[~np.isnan(query.context_y[order, 0])]
    # A reading at a bound that was only inferred is an ordinary one.
    exact = units if any(kind.stated) else dataclasses.replace(units, kinds=(Kind(),))
    slack = exact.slack(query.context_y, query.context_sides)[:, 0].astype(float)
    counts, curves = np.bincount(query.context_task[order], minlength=len(query.known)), []
    for task, (rows, frame) in enumerate(
        zip(np.split(order, np.cumsum(counts)[:-1]), frames(fitted, query), strict=True)
    ):
        x, y, levels = query.context_x[rows, 0], query.context_y[rows, 0], np.array(_levels(said[task]))
        levels = levels[levels > 0] if units.log else levels
        shown = y if len(y) and np.ptp(y) else _imagined(np.r_[y, levels], units.log, has_reading=len(y) > 0)
        if not np.ptp(shown) and np.ptp(np.r_[query.context_y[order, 0], 0]):
            shown = np.array(kind.span)  # A blank among other tasks takes their scale.
        if not np.ptp(shown):
            whose = "" if query.ids is None or len(query.ids) == 1 else f" of {some([query.ids[task]])}"
            raise InputError(
                f"Nothing shows how large {fitted.columns.outputs[0]!r}{whose} can be, since "
                f"{'every reading is 0' if len(y) else 'it has no readings'}. Add a statement with a number, such as "
                "'levels off between 15 and 25'."
            )
        shown, y, levels = (units.standardise(part[:, None])[:, 0] for part in (shown, y, levels))
        first, length = (x[0], np.ptp(x)) if len(x) and np.ptp(x) else (frame.start, (frame.end - frame.start) / 2)
        window = Window(first, length or 1.0, (shown.min() + shown.max()) / 2, np.ptp(shown))
        named = [as_named(each) for each in said[task] if is_named(each)]
        curves.append(LoneCurve(x, y, slack[rows], window, query.slip_guard, named, levels.tolist(), frame.end))
    return curves


def _imagined(values: Float[np.ndarray, " values"], log: bool, has_reading: bool) -> Float[np.ndarray, " more"]:
    """Where readings show no span: the curve may move by as much as its own size."""
    if not len(values):
        return np.zeros(1)
    if log:
        return np.r_[values / 2, values * 2]
    return np.r_[values[0] * np.array([0.5, 1.5]), values] if has_reading else np.r_[0, values]

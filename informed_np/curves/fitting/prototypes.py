"""Curves simulated from the user's equation, in the columns of their real dataset."""

import dataclasses
import inspect
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from informed_np.core import limits
from informed_np.core.errors import InputError, check_choice, warn
from informed_np.core.limits import EDGE
from informed_np.curves.columns.columns import Columns
from informed_np.curves.columns.dataset import Dataset
from informed_np.curves.columns.fields import FieldColumn, FieldValues, by_field, unknown
from informed_np.tables.choices import Choices
from informed_np.tables.names import name_key
from informed_np.tables.table import Source

Prototypes: TypeAlias = Source | Callable[[np.ndarray, np.random.Generator], Any]
CURVES, POINTS = 500, 32
_NAME = "the prototypes"
_UNITS = "Are the units the same?"


def with_prototypes(dataset: Dataset, source: Prototypes, seed: int) -> tuple[Dataset, Dataset]:
    """The real dataset and the simulated one. Both get columns whose fields span what either of them has."""
    columns = dataset.columns
    choices = columns.choices.updated(Choices())
    if isinstance(source, tuple):
        raise InputError("fit takes prototypes as whole curves: a table, or f(x, rng). A pair (x, y) is for pretrain.")
    reader = columns
    if callable(source):
        source, choices = _simulated(source, dataset, np.random.default_rng(seed)), Choices(layout="long")
        # The function's x is already in numbers, whatever kind its column is.
        axes = tuple(dataclasses.replace(axis, kind="number", cut=None, since_start=False) for axis in columns.axes)
        reader = dataclasses.replace(columns, axes=axes)
    readings = reader.read(reader.find_tasks(source, _NAME, choices), choices)
    name = readings.table.name
    if not len(readings.x):
        raise InputError(f"{name} has no readings.")
    inside = _within_range(columns, name, readings.x)
    readings = readings.only(inside)
    _warn_if_far(columns, name, readings.y)

    known = unknown(columns.fields, len(readings.ids))
    fields = []
    real_fields = by_field(columns.fields, dataset.known)
    for (field, view), (_, real) in zip(by_field(columns.fields, known), real_fields, strict=True):
        if readings.table.find(field.name) and not _has_another_role(field.name, columns):
            view[:] = field.read(readings.table, readings.row_task, len(known), choices.spelling)
        fields.append(_widened(field, real, view, name))
    columns = dataclasses.replace(columns, fields=tuple(fields))
    return dataclasses.replace(dataset, columns=columns), Dataset.of(columns, readings, known)


def _simulated(function: Callable, dataset: Dataset, rng: np.random.Generator) -> pd.DataFrame:
    """The function is called at x where real readings were taken, and between them."""
    columns = dataset.columns
    try:
        inspect.signature(function).bind(None, None)
    except TypeError as error:
        raise InputError("The prototypes' function must take x and a NumPy random generator: f(x, rng).") from error
    curves = []
    for number in range(CURVES):
        between = [axis.restore(rng.uniform(-EDGE, EDGE, POINTS // 2)) for axis in columns.axes]
        x = np.unique(np.vstack([rng.choice(dataset.x, POINTS // 2), np.column_stack(between)]), axis=0)
        result = function(x[:, 0].copy() if len(columns.axes) == 1 else x.copy(), rng)
        has_facts = isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], Mapping)
        y, facts = result if has_facts else (result, {})
        for name in facts:
            if name_key(name) not in (name_key(field.name) for field in columns.fields):
                check_choice("knowledge field", name, [field.name for field in columns.fields], where=_NAME)
            if _has_another_role(name, columns):
                raise InputError(f"The field {name!r} is also a column of the readings. Rename one to simulate it.")
        curve = {axis.name: values for axis, values in zip(columns.axes, x.T, strict=True)}
        curve |= dict(zip(columns.outputs, _checked(y, x, columns).T, strict=True))
        curves.append(pd.DataFrame({columns.task: number} | curve | dict(facts)))
    return pd.concat(curves, ignore_index=True)


def _has_another_role(field: str, columns: Columns) -> bool:
    """Whether the task, an x or a y has the field's name, as an hourly temperature may beside the daily one."""
    return name_key(field) in map(name_key, [columns.task, *(axis.name for axis in columns.axes), *columns.outputs])


def _checked(result: Any, x: np.ndarray, columns: Columns) -> np.ndarray:
    shape = (len(x), len(columns.outputs))
    try:
        y = np.asarray(result, float)
    except (TypeError, ValueError):
        y = np.zeros(0)
    wanted = shape if shape[1] > 1 else shape[:1]
    if y.shape not in (shape, wanted):
        raise InputError(f"The prototypes' function must return y of shape {list(wanted)}, or y and a dict of fields.")
    good = ((np.abs(y) < limits.MAGNITUDE) & ((y > 0) | (not columns.units.log))).reshape(shape)
    if not good.all():
        row = np.argmin(good.all(axis=1))
        needed = "positive, as log_y needs" if columns.units.log else "finite"
        raise InputError(f"The prototypes' function gave {y[row]} at x = {x[row].squeeze()}, which is not {needed}.")
    return y.reshape(shape)


def _within_range(columns: Columns, name: str, x: np.ndarray) -> np.ndarray:
    standard = columns.standard_x(x)
    inside = (np.abs(standard) <= EDGE + 1e-3).all(axis=1)
    spans = ", ".join(f"{axis.name} from {axis.span}" for axis in columns.axes)
    advice = f"the real readings' range, {spans}. {_UNITS}"
    if not inside.any():
        raise InputError(f"No point of {name} is within {advice}")
    if inside.mean() < 0.7:
        warn(f"{1 - inside.mean():.0%} of the points of {name} are left out, since they lie outside {advice}")
    elif (np.ptp(standard[inside], axis=0) < EDGE).any():
        warn(f"The points of {name} cover less than half of {advice}")
    return inside


def _warn_if_far(columns: Columns, name: str, y: np.ndarray) -> None:
    standard = pd.DataFrame(columns.units.standardise(y), columns=columns.outputs)
    for output in standard.columns[(standard.median().abs() > 5) | (standard.std() < 0.05)]:
        warn(f"In {name}, {output!r} is on another scale than in the real readings. {_UNITS}")


def _widened(field: FieldColumn, real: FieldValues, simulated: np.ndarray, name: str) -> FieldColumn:
    """The field with a range that covers both.

    A few real tasks may have nearly one dose, while the equation knows what any dose does.
    """
    if field.kind == "text" or not field.known:
        return field
    given = simulated[~np.isnan(simulated)]
    if field.kind == "number" and given.size and (given.min() > field.high or given.max() < field.low):
        warn(f"In {name}, {field.name!r} has no value within the real tasks' range. {_UNITS}")
    return dataclasses.replace(field.with_statistics(np.vstack([real, simulated])), known=field.known)

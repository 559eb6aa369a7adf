"""From what was entered of a curve to the API's arguments."""

import math
import re
from typing import Any

import numpy as np
import pandas as pd

import informed_np as inp
from informed_np.core.errors import about
from informed_np.core.ranges import in_round_steps
from informed_np.explore.forms import Curve

_STEPS, _STEPS_WITH_EVENTS = 50, 100
_DAY = pd.Timedelta(days=1)


def general_arguments(curve: Curve) -> dict[str, Any]:
    if len(set(curve.readings.columns) - {""}) != 2:
        raise inp.InputError("Give x and y a name each, and not the same one.")
    return dict(zip("xy", curve.readings.columns, strict=False)) | curve.scale.given()


def predict_arguments(curve: Curve, model: inp.Model) -> dict[str, Any]:
    """Only those that differ from their defaults."""
    held, readings = _constants(curve), curve.readings.frame()
    arguments = {
        "at": None if curve.span is None else _targets(curve, curve.span, model.columns),
        "context": readings.replace({name: {"": value} for name, value in held.items()}) if len(readings) else None,
        "knowledge": dict(curve.knowledge) or None,
        "events": curve.events and curve.events.frame(),
        "expect": list(curve.expect) or None,
        "slip_guard": None if curve.slip_guard else False,
        "decimal": _decimal(curve),
    }
    return {name: value for name, value in arguments.items() if value is not None} | curve.choices.given()


def _decimal(curve: Curve) -> str | None:
    """The page writes points. A model that remembers commas would take its 1.234 for a thousand and more."""
    cells = [cell for grid in (curve.readings, curve.inputs, curve.events) if grid for row in grid.rows for cell in row]
    cells += [value for _, value in (*curve.knowledge, *curve.held)]
    return "point" if any(re.search(r"\d\.\d{3}\b", cell) for cell in cells) else None


@about("at")
def _targets(curve: Curve, span: tuple[str, str], columns: pd.DataFrame) -> pd.DataFrame:
    """The span in small steps, and the rows of the inputs' table, from which the API fills the inputs between."""
    steps = _STEPS_WITH_EVENTS if (columns.role == "event").any() else _STEPS
    targets = pd.DataFrame({curve.readings.columns[0]: _spread(span, steps, curve.log_x)})
    if curve.inputs and curve.inputs.rows:
        targets = pd.concat([targets.astype(str), curve.inputs.frame()], ignore_index=True).fillna("")
    return targets.assign(**_constants(curve))


def _constants(curve: Curve) -> dict[str, str]:
    """The held values, but for inputs that their table speaks of."""
    listed = curve.inputs.frame() if curve.inputs else pd.DataFrame()
    return {name: value for name, value in curve.held if name not in listed or not any(listed[name])}


def _spread(span: tuple[str, str], steps: int, is_log: bool) -> Any:
    is_dates = all(re.match(r"\d{4}-\d\d-\d\d", end) for end in span)
    try:
        low, high = ((pd.Timestamp(end) - pd.Timestamp(0)) / _DAY if is_dates else float(end) for end in span)
    except (ValueError, TypeError):
        raise inp.InputError("The range takes two plain numbers, or two dates such as 2024-03-31.") from None
    if not (1e-100 < high - low < math.inf):
        raise inp.InputError("The range must run from a low x to a higher one.")
    if is_dates:
        return pd.to_datetime(in_round_steps(low, high, steps), unit="D").round("s")
    if is_log and low <= 0:
        raise inp.InputError("A logarithmic x must start above 0.")
    return [float(f"{x:.4g}") for x in np.geomspace(low, high, 101)] if is_log else in_round_steps(low, high, steps)

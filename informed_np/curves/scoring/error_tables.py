"""Errors in the user's units as aligned text, and the table of forecasts."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from informed_np.curves.columns.axes import Axis
from informed_np.curves.columns.columns import Columns
from informed_np.curves.fitted import BASELINE
from informed_np.curves.scoring.assessment import Assessment
from informed_np.curves.scoring.estimates import by_task
from informed_np.curves.scoring.scores import LAST_READING, summarise_scores
from informed_np.report.tables import select
from informed_np.tables.names import split_unit
from informed_np.tables.parsing.kinds import HOUR_KINDS

MIXED_MODEL = f"a mixed model ({BASELINE})"
ALL_HORIZONS = "all"


def errors_by_use(assessment: Assessment, scores: pd.DataFrame, is_informed: bool) -> str:
    """A line for each way of giving readings, in the order of `scores`."""
    cells = []
    for (use, n), rows in scores.groupby(["use", "n_context"], sort=False):
        readings = "reading" if n == 1 else f"{n} readings"
        if use == "first":
            cells.append((f"forecast from the first {readings}", rows))
        elif n:
            cells.append((f"gaps filled from {n} at random", rows))
        else:
            cells.append(("from knowledge alone" if is_informed else "before any reading", rows))
    return _table(assessment, cells)


def errors_by_horizon(assessment: Assessment, forecasts: pd.DataFrame) -> list[str]:
    """A heading, and a line for each range of horizons, at one context size."""
    axis, n = assessment.columns.axes[0], typical_size(forecasts.n_context)
    ranges = select(forecasts, n_context=n).groupby(["nearest", "farthest"])
    cells = [(f"{_range(*ends)} ahead", rows) for ends, rows in ranges]
    first = "reading" if n == 1 else f"{n} readings"
    return [f"From the first {first}, by the horizon in {horizon_label(axis)}:", _table(assessment, cells)]


def forecast_table(assessment: Assessment) -> pd.DataFrame:
    """The rows of `forecasts.csv`."""
    rows = select(assessment.scores, use="first")
    ends = rows[["nearest", "farthest"]].fillna(-1.0)  # Rows with a missing key would be dropped.
    metrics = ("mae", "rmse", "nll", "coverage90")
    table = summarise_scores(rows.assign(**ends), assessment.columns, "test", metrics, list(ends))
    nearest, farthest = (table.pop(name).replace(-1.0, np.nan) for name in ends)
    labels = [ALL_HORIZONS if np.isnan(low) else _range(low, high) for low, high in zip(nearest, farthest, strict=True)]
    added = {"horizon": pd.Series(labels, dtype=object), "horizon_min": nearest, "horizon_max": farthest}
    return table.assign(**added)


def typical_size(sizes: Iterable[int]) -> int:
    """The context size at which forecasts are shown by horizon."""
    distinct = sorted(set(sizes))
    return int(distinct[len(distinct) // 2])


def horizon_label(axis: Axis) -> str:
    """The column's name, with the unit of a distance along it."""
    name, stated = split_unit(axis.name)
    if axis.shown_as in (*HOUR_KINDS, "date", "day_of_year"):
        return f"{name} ({'h' if axis.shown_as in HOUR_KINDS else 'days'})"
    return f"{name} ({axis.unit})" if axis.unit and not stated and axis.unit != name else axis.name


def output_label(columns: Columns, output: int) -> str:
    """Its name, and its unit unless the name has that."""
    name, unit = columns.outputs[output], columns.output_units[output] if columns.output_units else ""
    return f"{name} ({unit})" if unit and not split_unit(name)[1] else name


def _range(nearest: float, farthest: float) -> str:
    return " to ".join(dict.fromkeys(f"{float(f'{end:.4g}'):.12g}" for end in (nearest, farthest)))


def _table(assessment: Assessment, cells: Sequence[tuple[str, pd.DataFrame]]) -> str:
    models = list(dict.fromkeys([assessment.model, BASELINE, LAST_READING]))
    titles = ["mixed model" if model == BASELINE else model for model in models]
    lines: list[list[str]] = []
    for output in range(len(assessment.columns.outputs)):
        found = []
        for label, rows in cells:
            model, is_output = rows.model.to_numpy(), rows.output.to_numpy() == output
            each = [rows.loc[is_output & (model == name), ["task", "mae", "coverage90"]] for name in models]
            if len(each[0]):
                found.append((label, [_mean(part, "mae") for part in each], _mean(each[0], "coverage90")))
        if found:
            style = _style(np.array([errors for _, errors, _ in found]))
            lines.append([output_label(assessment.columns, output), *titles, "in its 90% interval"])
            for label, errors, covered in found:
                numbers = ["-" if np.isnan(error) else format(error, style) for error in errors]
                lines.append([f"  {label}", *numbers, f"{covered:.0%}"])
    first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    return "\n".join("  ".join(["", line[0].ljust(first), *map(str.rjust, line[1:], widths)]) for line in lines)


def _mean(rows: pd.DataFrame, metric: str) -> float:
    return float(np.nanmean(by_task(rows, metric, rows.task.max() + 1))) if len(rows) else np.nan


def _style(errors: np.ndarray) -> str:
    """One number of decimals for all, which gives the smallest three digits."""
    positive = errors[(errors > 0) & np.isfinite(errors)]
    if not len(positive) or positive.min() < 1e-4 or positive.max() >= 1e9:
        return ".3g"
    return f",.{max(2 - int(np.floor(np.log10(positive.min()))), 0)}f"

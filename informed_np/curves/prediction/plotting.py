"""A prediction as a figure."""

import functools
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from informed_np.curves.columns.columns import Columns
from informed_np.curves.prediction.answers import Asked
from informed_np.curves.prediction.figures import SLIP, Band, band_figure
from informed_np.curves.prediction.marks import marks_of
from informed_np.curves.prediction.query import Query
from informed_np.curves.quantities.whole_curves import WholeCurves
from informed_np.report.style import shown_or_saved
from informed_np.tables.parsing.kinds import for_plot

MOST_TASKS = 12


def bands(
    columns: Columns, query: Query, quantiles: np.ndarray, curves: np.ndarray, slipped: np.ndarray | None = None
) -> list[Band]:
    """One for each task and output, against the first x column that varies among the targets."""
    shape = (len(query.target_x), len(columns.outputs))
    quantiles, curves = quantiles.reshape(3, *shape), curves.reshape(len(curves), *shape)
    varies = np.ptp(query.target_x, axis=0) > 0
    along = int(np.argmax(varies))
    axis = columns.axes[along]
    result = []
    for task in range(min(len(query.known), MOST_TASKS)):
        rows = np.flatnonzero(query.target_task == task)
        rows = rows[np.argsort(query.target_x[rows, along], kind="stable")][:: 1 + len(rows) // 5000]
        x = for_plot(axis.shown_as, query.target_x[rows, along])
        given = query.context_task == task
        title = "" if query.ids is None else f"{columns.task} {query.ids[task]}"
        events = None
        if query.events is not None and not along and len(rows):
            when = query.events.x[query.events.task == task]
            events = for_plot(
                axis.shown_as, when[(when >= query.target_x[rows[0], 0]) & (when <= query.target_x[rows[-1], 0])]
            )
        joined = varies.sum() == 1 and len(rows) > 2
        for output, name in enumerate(columns.outputs):
            context = for_plot(axis.shown_as, query.context_x[given, along]), query.context_y[given, output]
            values = quantiles[:, rows, output], curves[:, rows, output]
            marks = np.where(
                False if slipped is None else slipped[given, output], SLIP, query.context_sides[given, output]
            )
            is_clock = axis.shown_as in ("time", "minutes")
            result.append(
                Band(
                    title,
                    axis.label,
                    name,
                    x,
                    *values,
                    context,
                    joined,
                    is_clock,
                    marks,
                    _is_log(columns, output),
                    events,
                )
            )
    return result


def _is_log(columns: Columns, output: int) -> bool:
    """A scale that was chosen gets a log axis only if a linear one would hide most of the readings."""
    kind = columns.units.kinds[output]
    low, high = (end or 0 for end in kind.span)
    return columns.units.log or (kind.is_logarithmic and kind.bounds == (0, None) and high > 1000 * low > 0)


def plot_prediction(
    whole: WholeCurves,
    quantiles: np.ndarray,
    curves: np.ndarray,
    slipped: np.ndarray,
    asked: Asked | None,
    path: Path | None,
) -> Figure:
    columns, found, median = whole.fitted.columns, [], quantiles[1].reshape(len(quantiles[1]), -1)
    for number, band in enumerate(bands(columns, whole.asked, quantiles, curves, slipped)):
        task, output = divmod(number, len(columns.outputs))
        notes = [mark for mark in marks_of(whole, task, asked, median) if mark.output == output]
        band = band._replace(notes=notes, x_kind=columns.axes[0].shown_as)
        if whole.asked is not whole.query:
            band = band._replace(title=f"What if{': ' if band.title else ''}{band.title}", given="actual readings")
        found.append(band)
    return shown_or_saved(functools.partial(band_figure, found), path)

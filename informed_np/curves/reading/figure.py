"""The curves as they were read."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from matplotlib import colormaps, dates
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from informed_np.report.style import PALETTE, legend, panels, plain
from informed_np.tables.parsing.kinds import HOUR_KINDS, for_plot, in_words
from informed_np.tables.task_ids import count_parts, id_parts
from informed_np.tables.tidy import Tidy

MOST_TASKS, MOST_POINTS, MOST_LABELS = 400, 5000, 12
_COLOURS = (*PALETTE, "#882255", "#117733", "#999933", "#332288", "#000000", "#8a8f98")


def curves_figure(tidy: Tidy, make: Callable[..., Figure]) -> Figure:
    readings = tidy.readings
    order = np.argsort(readings.task, kind="stable")
    tasks, firsts = np.unique(readings.task[order], return_index=True)
    by_task = np.split(order, firsts[1:])
    shown = np.sort(np.random.default_rng(0).permutation(len(tasks))[:MOST_TASKS])
    columns = min(len(tidy.outputs), 2)
    figure, axes = panels(-(-len(tidy.outputs) // columns), columns, (7.2, 4.4) if columns == 1 else (5.0, 3.4), make)
    styles, title = _styles(tidy, tasks[shown], figure)
    column, x = readings.x_columns[0], readings.x[:, 0]
    unit = column.unit or ("h" if column.shown_as in HOUR_KINDS else "")
    outputs = zip(tidy.outputs, readings.y_units, readings.y.T, readings.sides.T, strict=True)
    for ax, (name, y_unit, y, sides) in zip(axes.flat, outputs, strict=False):
        for index, style in zip(shown, styles, strict=True):
            rows = by_task[index][~np.isnan(y[by_task[index]])]
            _draw(ax, column.shown_as, x[rows], y[rows], readings.x.shape[1] == 1, len(shown), style)
            _draw_censored(ax, column.shown_as, x[rows], y[rows], sides[rows], style)
        _scale(ax, column.shown_as, x)
        ax.set(xlabel=_label(column.label, unit), ylabel=_label(name, y_unit))
    for ax in axes.flat[len(tidy.outputs) :]:
        ax.remove()
    part = f"{len(shown)} of " if len(shown) < len(tasks) else ""
    source = plain(readings.table.name.replace("\\", "/").rstrip("/").rpartition("/")[2], 60)
    figure.suptitle(f"{source}: {part}{len(tasks):,} task{'s' * (len(tasks) > 1)}", fontsize="medium")
    if title is not None:
        legend(figure, 6, plain(title))
    return figure


def _styles(tidy: Tidy, tasks: np.ndarray, figure: Figure) -> tuple[list[dict], str | None]:
    """Each task's colour and label, and the legend's title if there is to be one."""
    for reader, values, *_ in tidy.fields:
        seen = np.unique(values[tasks][~np.isnan(values[tasks])])
        if 1 < len(seen) <= (MOST_LABELS if reader.kind == "category" else 6) and reader.kind != "text":
            styles = {
                value: _style(
                    index,
                    reader.levels[int(value)] if reader.levels else in_words(reader.kind, value),
                )
                for index, value in enumerate(seen)
            }
            return [styles.get(value, {"color": "#c3c7cd", "label": "unknown"}) for value in values[tasks]], reader.name
        if reader.kind == "number" and len(seen) > 1:
            scale = ScalarMappable(Normalize(seen[0], seen[-1]), colormaps["viridis"].with_extremes(bad="#c3c7cd"))
            figure.colorbar(scale, ax=figure.axes, label=_label(reader.name, reader.unit))
            return [{"color": tuple(colour)} for colour in scale.to_rgba(values[tasks])], None
    if 1 < len(tasks) <= MOST_LABELS:
        return [_style(index, label) for index, label in enumerate(tidy.readings.ids[tasks])], tidy.task
    groups, names = pd.factorize(id_parts(tidy.readings.ids[tasks], count_parts(tidy.task))[0])
    if 1 < len(names) <= MOST_LABELS:  # The first part of the id, such as the plate.
        return [_style(group, names[group]) for group in groups], tidy.task.partition(",")[0]
    return [{"color": PALETTE[index % len(PALETTE)]} for index in range(len(tasks))], None


def _style(index: int, label: str) -> dict:
    return {"color": _COLOURS[index], "label": " " + plain(label, 24)}  # A legend omits a label that starts with _.


def _draw(ax: Axes, kind: str, x: np.ndarray, y: np.ndarray, joined: bool, tasks: int, style: dict) -> None:
    """The line goes through the mean of replicates. A sweep that turns back, as a voltage does, keeps its order."""
    turns = np.count_nonzero(np.diff(np.sign(np.diff(x))[np.diff(x) != 0]))
    line_x, line_y = x, y
    if not (0 < 20 * turns < len(x) and np.abs(np.diff(x)).max() < np.ptp(x) / 4):
        line_x, index = np.unique(x, return_inverse=True)
        line_y = np.bincount(index, y) / np.bincount(index)
    alpha, step = 1.0 if tasks <= MOST_LABELS else 0.6, 1 + len(line_x) // MOST_POINTS
    if joined:
        ax.plot(for_plot(kind, line_x[::step]), line_y[::step], lw=1.1, alpha=alpha, **style)
        style = {"color": style["color"]}  # The legend shows the line.
    if not joined or len(line_x) < 30 or 1.5 * len(line_x) < len(x):
        step = 1 + len(x) // MOST_POINTS
        ax.plot(for_plot(kind, x[::step]), y[::step], ".", ms=4, alpha=alpha, **style)


def _draw_censored(ax: Axes, kind: str, x: np.ndarray, y: np.ndarray, sides: np.ndarray, style: dict) -> None:
    """A triangle at the limit points to where the true value lies."""
    for side, marker in ((-1, "v"), (1, "^")):
        if len(rows := np.flatnonzero(sides == side)):
            rows = rows[:: 1 + len(rows) // MOST_POINTS]
            ax.plot(for_plot(kind, x[rows]), y[rows], marker, ms=6, mfc="white", color=style["color"])


def _scale(ax: Axes, kind: str, x: np.ndarray) -> None:
    """Doses that step by factors get a logarithmic axis."""
    steps = np.unique(x[x > 0])
    if kind == "date":
        ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(ax.xaxis.get_major_locator()))
    elif len(steps) > 2 and x.min() >= 0 and steps[-1] > 200 * steps[0] and np.median(steps) < steps[-1] / 15:
        if x.min() > 0:
            ax.set_xscale("log")
        else:
            ax.set_xscale("symlog", linthresh=steps[0])
            ax.set_xlim(left=-0.3 * steps[0], right=2 * steps[-1])


def _label(name: str, unit: str) -> str:
    return plain(
        f"{name} ({unit})"
        if unit and unit not in name.lower().split() and not name.rstrip(")]").endswith(unit)
        else name
    )

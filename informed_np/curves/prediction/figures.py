"""Figures of predictive intervals. Every name in them is the user's text."""

import itertools
import textwrap
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from informed_np.curves.prediction.bands import SLIP, Band
from informed_np.report.style import PALETTE, legend, panels, plain
from informed_np.tables.parsing.kinds import for_plot

_MARKS = {
    0: ("o", ""),
    -1: ("v", "below a limit"),
    1: ("^", "above a limit"),
    SLIP: ("X", "taken for a slip"),
}


def band_figure(bands: Sequence[Band], make: Callable[..., Figure] = Figure) -> Figure:
    outputs = len({band.y_name for band in bands})
    columns = outputs if 1 < outputs <= 4 else min(len(bands), 3)
    size = {1: (6.4, 3.8), 2: (4.6, 3.0)}.get(columns, (3.5, 2.6))
    figure, axes = panels(-(-len(bands) // columns), columns, size, make)
    for ax, band in zip(axes.flat, bands, strict=False):
        _draw(ax, band)
    for ax in axes.flat[len(bands) :]:
        ax.remove()
    legend(figure)
    return figure


def _draw(ax: Axes, band: Band) -> None:
    low, median, high = band.quantiles
    color = PALETTE[0]
    if band.joined:
        ax.fill_between(band.x, low, high, color=color, alpha=0.18, lw=0, label="90% interval")
        for curve in band.curves[:50]:
            ax.plot(band.x, curve, color=color, alpha=0.35, lw=0.7, label="sampled curves, without noise")
    else:
        ax.vlines(band.x, low, high, color=color, alpha=0.3, lw=2, label="90% interval")
    ax.plot(band.x, median, "-" if band.joined else ".", color=color, label="median")
    if band.truth is not None:
        ax.plot(*band.truth, ".", color=PALETTE[1], ms=5 if len(band.truth[0]) < 60 else 2, label="readings not given")
    for mark, (marker, label) in _MARKS.items():
        if (chosen := np.broadcast_to(band.marks, len(band.context[0])) == mark).any():
            x, y = (values[chosen] for values in band.context)
            if mark == SLIP:  # A far one stands at the edge, and does not flatten the curve.
                y = np.clip(y, *ax.get_ylim())
            ax.plot(x, y, marker, color="black", mec="white", mew=0.5, ms=7 if mark else 5.5, label=label or band.given)
    if band.events is not None and len(band.events):
        place: dict[str, Any] = {"transform": ax.get_xaxis_transform(), "clip_on": False}
        ax.plot(band.events, np.zeros(len(band.events)), "|", color=PALETTE[2], ms=12, mew=2, label="events", **place)
    if band.notes:
        _annotate(ax, band)
    if band.is_log:
        ax.set_yscale("log")
    if band.x.dtype.kind == "M":
        ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(ax.xaxis.get_major_locator()))
    if band.clock:
        ax.xaxis.set_major_formatter(lambda hours, _: "{:02}:{:02}".format(*divmod(round(hours * 60), 60)))
    ax.set(xlabel=plain(band.x_name), ylabel=plain(band.y_name))
    ax.set_title(plain(band.title), fontsize="medium")


def _annotate(ax: Axes, band: Band) -> None:
    """Each note has a colour, and an entry in the panel's own legend. Those without a y lie in rows along the foot."""
    handles, rows, foot = [], 0, sum(any(y is None for _, y in note.lines) for note in band.notes)
    ax.margins(y=0.05 + 0.03 * foot)
    low, high = ax.get_ylim()
    for note, color in zip(band.notes, itertools.cycle(PALETTE[1:])):
        rows += any(y is None for _, y in note.lines)
        for line in filter(None, (*note.lines, note.point)):
            x, y = for_plot(band.x_kind, np.array(line[0])), line[1]
            marker = "D" if line is note.point else "_" if x[0] == x[-1] and y is not None else "|"
            style: dict[str, Any] = {"marker": marker, "ms": 4 if line is note.point else 9, "mew": 1.6, "lw": 1.6}
            if y is None:
                style |= {"transform": ax.get_xaxis_transform(), "ls": ":", "ms": 5}
            ax.plot(x, np.full(len(x), 0.025 * rows) if y is None else y, color=color, **style)
        handles.append(
            Line2D([], [], color=color, lw=1.6, label=plain(textwrap.fill(note.label, 48, max_lines=3), 200))
        )
    if not band.is_log:  # A far bound must not flatten the curve.
        ax.set_ylim(*np.clip(ax.get_ylim(), 2 * low - high, 2 * high - low))
    ax.legend(handles=handles, fontsize="x-small", handlelength=1.2, framealpha=0.7, frameon=True, edgecolor="none")

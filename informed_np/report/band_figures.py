"""Figures of a user's predictions, and of how well they held. Every name in them is the user's text."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Float
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from informed_np.report.style import PALETTE, colour, legend, line, panels, plain
from informed_np.report.tables import select

_KNOWLEDGE = {"given": ("with knowledge", "-"), "none": ("without knowledge", ":")}


class Band(NamedTuple):
    """One output of one task. `joined` says that the targets lie along a line, and `clock` that x is in hours."""

    title: str
    x_name: str
    y_name: str
    x: np.ndarray
    quantiles: Float[np.ndarray, "3 x"]
    curves: Float[np.ndarray, "samples x"]
    context: tuple[np.ndarray, np.ndarray]
    joined: bool
    clock: bool
    truth: tuple[np.ndarray, np.ndarray] | None = None


def band_figure(bands: Sequence[Band], make: Callable[..., Figure] = Figure) -> Figure:
    outputs = len({band.y_name for band in bands})
    columns = outputs if 1 < outputs <= 4 else min(len(bands), 3)
    size = (6.4, 3.8) if len(bands) == 1 else (3.5, 2.6) if columns > 2 else (4.6, 3.0)
    figure, axes = panels(-(-len(bands) // columns), columns, size, make)
    for ax, band in zip(axes.flat, bands, strict=False):
        _draw(ax, band)
    for ax in axes.flat[len(bands) :]:
        ax.remove()
    legend(figure)
    return figure


def held_out_figure(metrics: pd.DataFrame) -> Figure:
    """`nll`, `rmse` and `coverage90` against the number of readings, with a row for each output."""
    groups = list(metrics.groupby("output", sort=False)) if "output" in metrics else [("", metrics)]
    figure, axes = panels(len(groups), 3, (3.5, 3.0))
    labels = {"nll": "nll (nats a point)", "rmse": "root mean square error", "coverage90": "inside the 90% interval"}
    for row, (output, table) in zip(axes, groups, strict=True):
        for ax, (metric, label) in zip(row, labels.items(), strict=True):
            for (model, knowledge), rows in select(table, metric=metric).groupby(["model", "knowledge"], sort=False):
                words, style = _KNOWLEDGE[str(knowledge)]
                line(ax, rows, f"{model} {words}", colour(str(model)), style=style)
            ax.set(ylabel=label, xlabel="readings given", title=plain(output))
        row[2].axhline(0.9, color="black", lw=0.8)
    legend(figure, 4)
    return figure


def calibration_figure(calibration: pd.DataFrame) -> Figure:
    """How often intervals held the reading, against how often they should."""
    figure, ((ax,),) = panels(1, 1, (4.6, 3.8))
    ax.plot([0, 1], [0, 1], color="black", lw=0.8, label="perfect")
    for model, rows in calibration.groupby("model", sort=False):
        line(ax, rows, str(model), colour(str(model)), x="level")
    ax.set(xlabel="the interval's stated probability", ylabel="share of readings inside it")
    legend(figure)
    return figure


def _draw(ax: Axes, band: Band) -> None:
    (low, median, high), color = band.quantiles, PALETTE[0]
    if band.joined:
        ax.fill_between(band.x, low, high, color=color, alpha=0.18, lw=0, label="90% interval")
        for curve in band.curves[:50]:
            ax.plot(band.x, curve, color=color, alpha=0.35, lw=0.7, label="sampled curves, without noise")
    else:
        ax.vlines(band.x, low, high, color=color, alpha=0.3, lw=2, label="90% interval")
    ax.plot(band.x, median, "-" if band.joined else ".", color=color, label="median")
    if band.truth is not None:
        ax.plot(*band.truth, ".", color=PALETTE[1], ms=5 if len(band.truth[0]) < 60 else 2, label="readings not given")
    if len(band.context[0]):
        ax.plot(*band.context, "o", color="black", mec="white", mew=0.5, ms=5.5, label="readings given")
    if band.x.dtype.kind == "M":
        ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(ax.xaxis.get_major_locator()))
    if band.clock:
        ax.xaxis.set_major_formatter(lambda hours, _: "{:02}:{:02}".format(*divmod(round(hours * 60), 60)))
    ax.set(xlabel=plain(band.x_name), ylabel=plain(band.y_name))
    ax.set_title(plain(band.title), fontsize="medium")

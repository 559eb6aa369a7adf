"""Figures of the experiment on Gaussian processes and sawtooth waves."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from jaxtyping import Float
from matplotlib.figure import Figure

from informed_np.experiments.common.figures import Example, colour, draw_example
from informed_np.report.style import legend, line, panels


def model_grid(examples: Mapping[str, Mapping[str, Example]], targets: Float[np.ndarray, "targets 2"]) -> Figure:
    """A row for each model, all on one task."""
    columns = len(next(iter(examples.values())))
    figure, axes = panels(len(examples), columns, (10.5 / columns, 1.6), sharex=True, sharey=True)
    for row, (model, cells) in zip(axes, examples.items(), strict=True):
        row[0].set_ylabel(model)
        for ax, top, (title, example) in zip(row, axes[0], cells.items(), strict=True):
            ax.plot(*targets.T, ".", color="#8a8f98", ms=3, label="targets")
            draw_example(ax, example, colour(model))
            top.set_title(title, fontsize="medium")
    low, high = targets[:, 1].min(), targets[:, 1].max()
    axes[0, 0].set_ylim(2 * low - high, 2 * high - low)  # One model's wide band would flatten every row.
    legend(figure)
    return figure


def by_split(metrics: pd.DataFrame, label: str) -> Figure:
    """One metric against context size, with a panel for each split and a line for each model."""
    figure, (axes,) = panels(1, metrics.split.nunique(), (5.2, 4.2))
    for ax, (split, rows) in zip(axes, metrics.groupby("split", sort=False), strict=True):
        for model, own in rows.groupby("model", sort=False):
            name = str(model)
            style = "--" if name.endswith("_ar") else ":" if name.endswith("_independent") else "-"
            line(ax, own, name, colour(name.removesuffix("_independent")), style=style, dots=False)
        if rows.value.abs().max() > 10:
            ax.set_yscale("symlog", linthresh=1, linscale=2)
            ax.yaxis.set_major_formatter("{x:g}")
            ax.set_ylim(bottom=rows.value.min() - 0.1 * max(1, -rows.value.min()))  # Wide bands would reach far below.
            split = f"{split} (log scale past ±1)"
        ax.set(title=split, ylabel=f"{label} (nats a point)", xticks=[1, *range(5, rows.n_context.max() + 1, 5)])
    legend(figure)
    return figure

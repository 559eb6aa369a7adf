"""Figures of the experiment on Gaussian processes and sawtooth waves."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from jaxtyping import Float
from matplotlib.figure import Figure

from informed_np.experiments.common.example_curves import Example
from informed_np.experiments.common.figures import colour, draw_examples
from informed_np.report.style import legend, line, panels


def model_grid(examples: Mapping[str, Mapping[str, Example]], targets: Float[np.ndarray, "targets 2"]) -> Figure:
    """A row for each model, all on one task."""
    columns = len(next(iter(examples.values())))
    figure, axes = panels(len(examples), columns, (10.5 / columns, 1.6), sharex=True, sharey=True)
    for ax in axes.flat:
        ax.plot(*targets.T, ".", color="#8a8f98", ms=3, label="targets")
    draw_examples(axes, examples)
    low, high = targets[:, 1].min(), targets[:, 1].max()
    axes[0, 0].set_ylim(2 * low - high, 2 * high - low)  # One model's wide band would flatten every row.
    legend(figure)
    return figure


def by_split(metrics: pd.DataFrame, label: str) -> Figure:
    """One metric against context size, with a panel for each split and a line for each model."""
    figure, (axes,) = panels(1, metrics.split.nunique(), (5.2, 4.2))
    for ax, (split, rows) in zip(axes, metrics.groupby("split", sort=False), strict=True):
        for name in rows.model.unique():
            style = {"ar": "--", "independent": ":"}.get(name.partition("_")[2], "-")
            line(ax, rows[rows.model == name], name, colour(name.removesuffix("_independent")), style=style, dots=False)
        if rows.value.abs().max() > 10:
            ax.set_yscale("symlog", linthresh=1, linscale=2)
            ax.yaxis.set_major_formatter("{x:g}")
            ax.set_ylim(bottom=rows.value.min() - 0.1 * max(1, -rows.value.min()))  # Wide bands would reach far below.
            split = f"{split} (log scale past ±1)"
        ax.set(title=split, ylabel=f"{label} (nats a point)", xticks=[1, *range(5, rows.n_context.max() + 1, 5)])
    legend(figure)
    return figure

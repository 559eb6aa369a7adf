"""Figures of predicted curves."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Float
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from informed_np.report.style import PALETTE, colour, legend, panels
from informed_np.report.tables import select


class Example(NamedTuple):
    """One model's prediction of one task."""

    x: Float[np.ndarray, " x"]
    truth: Float[np.ndarray, " x"] | None
    mean: Float[np.ndarray, " x"]
    std: Float[np.ndarray, " x"]
    samples: Float[np.ndarray, "samples x"]
    context_x: Float[np.ndarray, " context"]
    context_y: Float[np.ndarray, " context"]


def draw_example(ax: Axes, example: Example, color: str) -> None:
    low, high = example.mean - 2 * example.std, example.mean + 2 * example.std
    ax.fill_between(example.x, low, high, color=color, alpha=0.12, lw=0)
    ax.plot(example.x, example.samples.T, color=color, alpha=0.5, lw=0.8)
    if example.truth is not None:
        ax.plot(example.x, example.truth, "--", color="black", lw=1.3, label="true curve")
    if len(example.context_x):
        ax.plot(example.context_x, example.context_y, "o", color="black", mec="white", ms=7, label="context")


def example_grid(examples: Mapping[str, Mapping[str, Example]], model: str) -> Figure:
    """A row for each outer key, and a column for each inner key."""
    columns = len(next(iter(examples.values())))
    figure, axes = panels(len(examples), columns, (10.5 / max(columns, 3), 1.9), sharex=True, sharey=True)
    for row, (row_label, cells) in zip(axes, examples.items(), strict=True):
        row[0].set_ylabel(row_label)
        for ax, top, (title, example) in zip(row, axes[0], cells.items(), strict=True):
            draw_example(ax, example, colour(model))
            top.set_title(title, fontsize="medium")
    legend(figure)
    return figure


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


def uncertainty_figure(examples: Mapping[str, Mapping[str, Example]], reductions: pd.DataFrame) -> Figure:
    """A row for each model: curves under each kind of information, then the epistemic uncertainty that each removes."""
    columns = len(next(iter(examples.values()))) + 1
    figure, axes = panels(len(examples), columns, (2.7, 2.3), sharex=True)
    for row, (model, cells) in zip(axes, examples.items(), strict=True):
        row[0].set_ylabel(model)
        for ax, top, (title, example) in zip(row, axes[0], cells.items(), strict=False):
            ax.sharey(axes[0, 0])
            draw_example(ax, example, colour(model))
            top.set_title(title, fontsize="medium")
        row[-1].sharey(axes[0, -1])
        informed = select(reductions, model=model).groupby("given", sort=False)
        for (given, rows), color in zip(informed, PALETTE[2:], strict=False):
            row[-1].plot(rows.x, rows.reduction, color=color, label=given)
        row[-1].set_ylabel("nats")
    axes[0, -1].set_title("epistemic uncertainty removed", fontsize="medium")
    for ax in axes[-1]:
        ax.set_xlabel("x")
    legend(figure, 6)
    return figure

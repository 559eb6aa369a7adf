"""Figures of predicted curves."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Float
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from informed_np.report.page import Section
from informed_np.report.style import colour, legend, panels

NLL = "nll (nats a point)"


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


def learning_curves(history: pd.DataFrame, value: str = "validation", label: str = "validation nll") -> Figure:
    """A score against training time, with a line for each model and seed."""
    figure, ((ax,),) = panels(1, 1, (7.0, 3.4))
    for (model, _), rows in history.groupby(["model", "seed"], sort=False):
        ax.plot(rows.seconds, rows[value], marker="o", markersize=2.5, color=colour(str(model)), label=model)
    ax.set(xscale="log", xlabel="seconds of training", ylabel=label)
    ax.xaxis.set(major_formatter="{x:g}", minor_formatter="", major_locator=LogLocator(subs=(1, 3)))
    legend(figure)
    return figure


def knowing(pattern: str) -> str:
    return "no knowledge" if pattern == "none" else f"knows {pattern}"


def training_sections(history: pd.DataFrame) -> list[Section]:
    caption = "Compilation and validation are not counted. Each model keeps the weights that validated best."
    return [Section("training", "Training", caption, learning_curves(history))] if len(history) else []

"""The experiments' colours, and the figures that they share: predicted curves and learning curves."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from informed_np.experiments.common.example_curves import Example
from informed_np.report import style
from informed_np.report.page import Section
from informed_np.report.style import PALETTE, legend, line, panels, plain
from informed_np.report.tables import select

NLL = "nll (nats a point)"
_TRUTHS = {"exact": "exact Bayes", "nuts": "NUTS"}


_COLOURS = style.COLOURS | {
    "exact": "#222222",
    "nuts": PALETTE[2],
    "conjugate_unguarded": PALETTE[5],
    "nearest_mean": "#222222",
    "zero_shot": PALETTE[2],
    "inp_attributes": PALETTE[1],
    "inp_captions": PALETTE[4],
    "inp_descriptions": "#882255",
    "default": "#555555",
    "prototypes": PALETTE[5],
    "prototypes_augmented": PALETTE[0],
    "samples": PALETTE[4],
    "samples_augmented": PALETTE[1],
    "mean_prototypes": "#999933",
    "concurrent": PALETTE[3],
    "combined": PALETTE[2],
    "imagenet": PALETTE[1],
    "imagenet_prototypes": PALETTE[2],
    "equation": PALETTE[1],
}


def colour(model: str) -> str:
    return style.colour(model.removesuffix("_ar"), _COLOURS)


def draw_example(ax: Axes, example: Example, color: str) -> None:
    low, high = example.mean - 2 * example.std, example.mean + 2 * example.std
    ax.fill_between(example.x, low, high, color=color, alpha=0.12, lw=0)
    ax.plot(example.x, example.samples.T, color=color, alpha=0.5, lw=0.8)
    if example.truth is not None:
        ax.plot(example.x, example.truth, "--", color="black", lw=1.3, label="true curve")
    if len(example.context_x):
        ax.plot(example.context_x, example.context_y, "o", color="black", mec="white", ms=7, label="context")


def draw_examples(axes: np.ndarray, examples: Mapping[str, Mapping[str, Example]], model: str | None = None) -> None:
    """A row for each outer key, and a column for each inner key. Without `model`, the outer keys name the models."""
    for row, (label, cells) in zip(axes, examples.items(), strict=True):
        row[0].set_ylabel(label)
        for ax, top, (title, example) in zip(row, axes[0], cells.items(), strict=True):
            draw_example(ax, example, colour(model or label))
            top.set_title(title, fontsize="medium")


def by_knowledge(metrics: pd.DataFrame, patterns: Sequence[str], truth: str = "exact") -> Figure:
    """Each model's `nll`, and below it its `gap`, for each knowledge pattern."""
    figure, axes = panels(2, len(patterns), (10.5 / max(len(patterns), 2.5), 2.9), sharey="row", sharex=True)
    for row, (metric, label) in zip(axes, [("nll", NLL), ("gap", f"gap to {_TRUTHS[truth]}")], strict=True):
        row[0].set_ylabel(label)
        for ax, pattern in zip(row, patterns, strict=True):
            for model, rows in select(metrics, metric=metric, knowledge=pattern).groupby("model", sort=False):
                # NUTS runs on fewer tasks, so only its paired gap can be compared with the others'.
                if metric == "gap" or rows.n_tasks.max() == metrics.n_tasks.max():
                    line(ax, rows, str(model), colour(str(model)), style="--" if model == truth else "-")
            ax.set_title(plain(knowing(pattern)) if metric == "nll" else "")
            ax.label_outer()
    legend(figure)
    return figure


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

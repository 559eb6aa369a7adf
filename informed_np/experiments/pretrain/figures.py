"""Figures of informed pre-training. Tables of means name their test set in the column `on`."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from informed_np.experiments.common.figures import colour
from informed_np.report.style import legend, line, panels


def by_size(means: pd.DataFrame, label: str) -> Figure:
    """A panel for each test set. Arms stand side by side at each size, with the paper's figure as a cross."""

    def draw(ax: Axes, at: np.ndarray, rows: pd.DataFrame, model: str) -> None:
        ax.errorbar(at, rows.value, 2 * rows.stderr, fmt="o", markersize=5, color=colour(model), label=model)
        ax.plot(at, rows.paper, "x", markersize=5, color=colour(model))

    figure = _arms_by_size(means, label, (10.5 / max(means.on.nunique(), 1.3), 4.0), draw)
    for ax, (_, rows) in zip(figure.axes, means.groupby("on", sort=False), strict=True):
        if rows.paper.notna().any():
            ax.plot([], [], "x", color="#222222", label="the paper")
    legend(figure)
    return figure


def gain_bars(gains: pd.DataFrame) -> Figure:
    def draw(ax: Axes, at: np.ndarray, rows: pd.DataFrame, model: str) -> None:
        ax.bar(at, rows.value, 0.7 / gains.model.nunique(), yerr=2 * rows.stderr, color=colour(model), label=model)

    figure = _arms_by_size(gains, "gain in accuracy (points)", (10.5 / max(gains.on.nunique(), 1.6), 3.2), draw)
    legend(figure)
    return figure


def fine_tuning(history: pd.DataFrame) -> Figure:
    """A column for each size, with the training loss above the validation accuracy."""
    count = history.n_context.nunique()
    figure, axes = panels(2, count, (10.5 / max(count, 1.6), 2.8), sharex="col")
    for (above, below), (size, rows) in zip(axes.T, history.groupby("n_context"), strict=True):
        for model, arm in rows.groupby("model", sort=False):
            means = arm.groupby("step")[["loss", "validation"]].mean()
            above.plot(means.loss.clip(lower=1e-6), ".-", color=colour(str(model)), label=model)
            below.plot(means.validation, ".-", color=colour(str(model)))
        above.set(title=f"{size:,} real examples", yscale="log", ylabel="training loss")
        below.set(xlabel="step", ylabel="validation accuracy (%)")
    legend(figure, 4)
    return figure


def by_copies(means: pd.DataFrame) -> Figure:
    groups = list(means.groupby(means.on + ", n = " + means.n_context.astype(str), sort=False))
    figure, axes = panels(-(-len(groups) // 2), 2, (5.0, 3.0))
    for ax, (title, rows) in zip(axes.flat, groups, strict=False):
        copies = sorted(set(rows.copies) - {0}) or [1]
        for model, arm in rows.groupby("model", sort=False):
            flat = not arm.copies.any()
            arm = arm.iloc[[0] * len(copies)].assign(copies=copies) if flat else arm
            line(ax, arm, str(model), colour(str(model)), x="copies", dots=not flat)
        ax.set(title=title, xscale="log", xlabel="versions a class", ylabel="accuracy (%)")
        ax.set_xticks(copies, map(str, copies))
        ax.minorticks_off()
    for ax in axes.flat[len(groups) :]:
        ax.set_axis_off()
    legend(figure)
    return figure


def by_layers(means: pd.DataFrame) -> Figure:
    """A panel for each arm and size, with each layer's gain as bars below."""
    groups = list(means.groupby(["model", "network", "n_context"], sort=False))
    figure, axes = panels(2, len(groups), (3.6, 2.2), sharex="col", sharey="row")
    for (above, below), ((model, network, size), rows) in zip(axes.T, groups, strict=True):
        line(above, rows, model, colour(model), x="kept_layers")
        below.bar(rows.kept_layers, rows.value.diff(), color=colour(model))
        above.set(title=f"{model}\n{network}, n = {size:,}", ylabel="accuracy (%)")
        below.set(xticks=list(rows.kept_layers), xlabel="layers kept", ylabel="gain (points)")
    for ax in axes.flat:
        ax.label_outer()
    return figure


def image_rows(rows: Mapping[str, np.ndarray]) -> Figure:
    """A labelled row for each stack of images, whose pixels run from 0 to 255."""
    figure, axes = panels(len(rows), 1, (0.75 * max(map(len, rows.values())) + 1, 0.8))
    for (ax,), (label, images) in zip(axes, rows.items(), strict=True):
        spaced = np.pad(np.clip(images / 255, 0, 1), ((0, 0), (0, 0), (1, 1), (0, 0)), constant_values=1)
        ax.imshow(np.hstack(list(spaced)), cmap="gray", vmin=0, vmax=1)
        ax.spines[:].set_visible(False)
        ax.set(xticks=[], yticks=[])
        ax.set_ylabel(label, rotation=0, ha="right", va="center")
    return figure


def forecasts(
    years: np.ndarray,
    measured: np.ndarray,
    equation: np.ndarray,
    curves: Mapping[str, np.ndarray],
    starts: Mapping[str, float],
) -> Figure:
    """The series with its equation, above each arm's error. `starts` marks where the later splits begin."""
    figure, ((above,), (below,)) = panels(2, 1, (10.0, 3.0), sharex=True)
    above.plot(years, measured, ".", markersize=2.5, color="#222222", label="measured")
    for name, values in {"equation": equation, **curves}.items():
        if name in ("equation", "default"):
            above.plot(years, values, lw=0.8, color=colour(name))
        below.plot(years, values - measured, lw=0.9, color=colour(name), label=name)
    for name, year in starts.items():
        above.annotate(f" {name}", (year, 0.95), xycoords=("data", "axes fraction"), color="#475262")
        for ax in (above, below):
            ax.axvline(year, color="#8a8f98", lw=0.8)
    above.set(ylabel="carbon dioxide (ppm)")
    below.set(xlabel="year", ylabel="prediction − measured (ppm)")
    legend(figure, 6)
    return figure


def _arms_by_size(table: pd.DataFrame, label: str, size: tuple[float, float], draw: Callable) -> Figure:
    """A panel for each test set, in which `draw` shows each arm, offset from the others at each size."""
    figure, (axes,) = panels(1, table.on.nunique(), size, sharey=True)
    sizes, models = sorted(table.n_context.unique()), list(table.model.unique())
    for ax, (title, panel) in zip(axes, table.groupby("on", sort=False), strict=True):
        for model, rows in panel.groupby("model", sort=False):
            offset = 0.75 * (models.index(model) - (len(models) - 1) / 2) / len(models)
            draw(ax, np.searchsorted(sizes, rows.n_context) + offset, rows, model)
        ax.set_xticks(range(len(sizes)), [f"{n:,}" for n in sizes])
        ax.set(title=title, xlabel="real examples", ylabel=label, xlim=(-0.55, len(sizes) - 0.45))
        ax.grid(axis="x", visible=False)
        ax.label_outer()
    return figure

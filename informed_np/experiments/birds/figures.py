"""Figures of classifiers: accuracy against shots, calibration, and a task's photos with its mistakes."""

import dataclasses
from collections.abc import Mapping, Sequence

import pandas as pd
from matplotlib.figure import Figure
from PIL import ImageOps
from PIL.Image import Image

from informed_np.experiments.common.figures import colour
from informed_np.report.style import PALETTE, legend, line, panels, plain

_STYLES = {"none": (0, (1, 1.5)), "attributes": "--", "captions": "-", "descriptions": "-."}


@dataclasses.dataclass(frozen=True)
class Shown:
    """A photo in a task's figure. `right` is None for a shot."""

    image: Image
    note: str
    right: bool | None


def accuracy_curves(metrics: pd.DataFrame) -> Figure:
    """A panel for each number of classes. The colour is the model, and the dashes are the knowledge."""
    figure, (axes,) = panels(1, metrics.n_way.nunique(), (5.2, 4.6))
    for ax, (ways, rows) in zip(axes, metrics.groupby("n_way"), strict=True):
        for (model, knowledge), curve in rows.groupby(["model", "knowledge"], sort=False):
            label = f"{model}, {knowledge}".removesuffix(", none")
            line(ax, curve, label, colour(model), style=_STYLES[knowledge])
        ax.set(title=f"{ways}-way", xlabel="shots a class", ylabel="accuracy")
    legend(figure, 4)
    return figure


def reliability_curves(curves: Mapping[int, Mapping[tuple[str, str], pd.DataFrame]]) -> Figure:
    """A panel for each number of shots, with a curve for each model and knowledge."""
    figure, (axes,) = panels(1, len(curves), (3.5, 3.6), sharey=True)
    for ax, (shots, by_model) in zip(axes, curves.items(), strict=True):
        ax.plot([0, 1], [0, 1], color="#b8bec7", lw=1)
        for (model, knowledge), rows in by_model.items():
            label = f"{model}, {knowledge}".removesuffix(", none")
            ax.plot(rows.confidence, rows.accuracy, marker="o", markersize=3, color=colour(model), label=label)
        ax.set(title=f"k = {shots}", xlabel="confidence", ylabel="accuracy")
        ax.label_outer()
    legend(figure)
    return figure


def task_photos(rows: Mapping[str, Sequence[Shown]]) -> Figure:
    """A row for each class, under its label."""
    figure, axes = panels(len(rows), max(map(len, rows.values())), (1.65, 1.75))
    for (label, photos), row in zip(rows.items(), axes, strict=True):
        for ax in row[len(photos) :]:
            ax.set_axis_off()
        for ax, photo in zip(row, photos, strict=False):
            frame = {None: "#8a8f98", True: PALETTE[2], False: PALETTE[1]}[photo.right]
            ax.imshow(ImageOps.pad(photo.image, (160, 160), color="white"))
            ax.spines[:].set(visible=True, color=frame, linewidth=3)
            ax.set(xticks=[], yticks=[])
            ax.set_xlabel(plain(photo.note, 40), fontsize=7.5, labelpad=3)
        row[0].set_ylabel(plain(label, 60), fontsize=8.5, rotation=0, ha="right", va="center")
    return figure

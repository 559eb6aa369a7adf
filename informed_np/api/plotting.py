"""A prediction as a figure."""

import io
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from informed_np.api.columns import Columns
from informed_np.api.question import Question
from informed_np.core.choices import PICTURE_FORMATS
from informed_np.core.errors import check_choice
from informed_np.core.files import write_atomically
from informed_np.data.kinds import for_plot
from informed_np.report.band_figures import Band, band_figure

MOST_TASKS = 12


def bands(columns: Columns, question: Question, quantiles: np.ndarray, curves: np.ndarray) -> list[Band]:
    """One for each task and output, against the first x column that varies among the targets."""
    shape = (len(question.target_x), len(columns.outputs))
    quantiles, curves = quantiles.reshape(3, *shape), curves.reshape(len(curves), *shape)
    varies = np.ptp(question.target_x, axis=0) > 0
    along = int(np.argmax(varies))
    axis, made = columns.axes[along], []
    for task in range(min(len(question.known), MOST_TASKS)):
        rows, seen = np.flatnonzero(question.target_task == task), question.context_task == task
        rows = rows[np.argsort(question.target_x[rows, along], kind="stable")][:: 1 + len(rows) // 5000]
        x, context_x = (
            for_plot(axis.kind, a) for a in (question.target_x[rows, along], question.context_x[seen, along])
        )
        title = "" if question.ids is None else f"{columns.task} {question.ids[task]}"
        joined = varies.sum() == 1 and len(rows) > 2
        for o, name in enumerate(columns.outputs):
            context = (context_x, question.context_y[seen, o])
            values = quantiles[:, rows, o], curves[:, rows, o]
            made.append(Band(title, axis.name, name, x, *values, context, joined, clock=axis.kind == "time"))
    return made


def plot_prediction(
    columns: Columns, question: Question, quantiles: np.ndarray, curves: np.ndarray, path: Path | None
) -> Figure:
    parts = bands(columns, question, quantiles, curves)
    if path is None:
        from matplotlib import pyplot

        return band_figure(parts, pyplot.figure)
    check_choice("picture format", path.suffix.lower(), PICTURE_FORMATS)
    figure, buffer = band_figure(parts), io.BytesIO()
    figure.savefig(buffer, format=path.suffix.lower()[1:], dpi=150, bbox_inches="tight")
    write_atomically(path, buffer.getvalue())
    return figure

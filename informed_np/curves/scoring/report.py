"""The report of `evaluate`."""

import numpy as np
import pandas as pd

from informed_np.core import errors
from informed_np.curves.columns.dataset import Dataset
from informed_np.curves.fitted import Fitted
from informed_np.curves.prediction.figures import Band, band_figure
from informed_np.curves.prediction.plotting import bands
from informed_np.curves.prediction.prediction import Prediction
from informed_np.curves.prediction.query import Query
from informed_np.curves.scoring.figures import calibration_figure, held_out_figure
from informed_np.report.page import Page, Section
from informed_np.report.tables import by_context_size
from informed_np.tables.kinds import for_plot


def example_bands(fitted: Fitted, dataset: Dataset, tasks: np.ndarray, seed: int) -> list[Band]:
    """Each task predicted at all its x from three of its readings."""
    rng, rows = np.random.default_rng(seed), np.flatnonzero(np.isin(dataset.task, tasks))
    rows = rng.permutation(rows[np.lexsort((*dataset.x[rows].T, dataset.task[rows]))])
    place = pd.Index(tasks).get_indexer(dataset.task[rows])
    given = pd.Series(place).groupby(place).cumcount().to_numpy() < 3
    x, y = dataset.x[rows], dataset.y[rows]
    query = Query(dataset.ids[tasks], dataset.known[tasks], place[given], x[given], y[given], place, x, None)
    with errors.no_warnings():
        quantiles = Prediction(fitted, query).quantile([0.05, 0.5, 0.95])
    made, outputs = bands(fitted.columns, query, quantiles, np.empty(0)), y.shape[1]
    along = [axis.name for axis in fitted.columns.axes].index(made[0].x_name)
    shown = for_plot(fitted.columns.axes[along].kind, x[:, along])
    hidden = [(place == number // outputs) & ~given for number in range(len(made))]
    return [
        band._replace(truth=(shown[own], y[own, n % outputs]))
        for n, (band, own) in enumerate(zip(made, hidden, strict=True))
    ]


def assessment_page(
    fitted: Fitted, findings: list[str], metrics: pd.DataFrame, calibration: pd.DataFrame, examples: list[Band]
) -> Page:
    columns, table = fitted.columns, by_context_size(metrics)
    introduction = (
        f"The model was fitted on {fitted.record['tasks']:,} tasks. Here it is given some random readings of each "
        f"{columns.task}, and predicts others. nll is the negative log density of a reading, in nats and in the "
        "readings' own units. gaussian is a baseline with one covariance for all tasks. Text and tables give ± one "
        "standard error over tasks, and bands show two."
    )
    sections = [
        Section(
            "scores",
            "How much does each reading help?",
            "Lower nll and error are better.",
            held_out_figure(metrics),
            table,
        ),
        Section(
            "calibration",
            "Are the intervals honest?",
            "Over all numbers of readings, with any knowledge. Below the diagonal a model is too sure of itself.",
            calibration_figure(calibration),
        ),
        Section(
            "examples", "Examples", "Tasks chosen at random, each predicted from three readings.", band_figure(examples)
        ),
    ]
    title = f"{', '.join(columns.outputs)} against {', '.join(axis.name for axis in columns.axes)}"
    return Page(title, introduction, findings, sections)

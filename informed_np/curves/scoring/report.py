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
from informed_np.tables.parsing.kinds import for_plot


def example_bands(fitted: Fitted, dataset: Dataset, tasks: np.ndarray, seed: int) -> list[Band]:
    """Each task predicted at all its x from three of its readings."""
    rows = np.flatnonzero(np.isin(dataset.task, tasks))
    rows = np.random.default_rng(seed).permutation(rows[np.lexsort((*dataset.x[rows].T, dataset.task[rows]))])
    index = pd.Index(tasks).get_indexer(dataset.task[rows])
    given = pd.Series(index).groupby(index).cumcount().to_numpy() < 3
    x, y = dataset.x[rows], dataset.y[rows]
    query = Query(dataset.ids[tasks], dataset.known[tasks], index[given], x[given], y[given], index, x, list(x.T))
    with errors.no_warnings():
        quantiles = Prediction(fitted, query).quantile([0.05, 0.5, 0.95])
    result = bands(fitted.columns, query, quantiles, np.empty(0))
    along = [axis.name for axis in fitted.columns.axes].index(result[0].x_name)
    shown = for_plot(fitted.columns.axes[along].shown_as, x[:, along])
    for number, band in enumerate(result):
        task, output = divmod(number, y.shape[1])
        hidden = (index == task) & ~given
        result[number] = band._replace(truth=(shown[hidden], y[hidden, output]))
    return result


def evaluation_page(
    fitted: Fitted, findings: list[str], metrics: pd.DataFrame, calibration: pd.DataFrame, examples: list[Band]
) -> Page:
    columns = fitted.columns
    introduction = (
        f"The model was fitted on {fitted.record['tasks']:,} tasks. Here it is given some random readings of each "
        f"{columns.task}, and predicts others. nll is the negative log density of a reading, in nats and in the "
        "readings' own units. gaussian is a baseline with one covariance for all tasks. Text and tables give ± one "
        "standard error over tasks, and bands show two."
    )
    on_scores = "Lower nll and error are better."
    on_coverage = "Over all numbers of readings, with any knowledge. Below the diagonal a model is too sure of itself."
    on_examples = "Tasks chosen at random, each predicted from three readings."
    table = by_context_size(metrics)
    sections = [
        Section("scores", "How much does each reading help?", on_scores, held_out_figure(metrics), table),
        Section("calibration", "Are the intervals honest?", on_coverage, calibration_figure(calibration)),
        Section("examples", "Examples", on_examples, band_figure(examples)),
    ]
    title = f"{', '.join(columns.outputs)} against {', '.join(axis.name for axis in columns.axes)}"
    return Page(title, introduction, findings, sections)

"""The report of `evaluate`."""

import numpy as np
import pandas as pd

from informed_np.core import errors
from informed_np.curves.columns.columns import Columns
from informed_np.curves.columns.dataset import Dataset
from informed_np.curves.fitted import Fitted
from informed_np.curves.prediction.bands import Band, bands
from informed_np.curves.prediction.figures import band_figure
from informed_np.curves.prediction.prediction import Prediction
from informed_np.curves.scoring.assessment import Assessment
from informed_np.curves.scoring.error_tables import ALL_HORIZONS, typical_size
from informed_np.curves.scoring.figures import calibration_figure, forecast_figure, held_out_figure
from informed_np.curves.scoring.queries import query_of
from informed_np.report.page import Page, Section
from informed_np.report.tables import by_context_size, pivot_text, select
from informed_np.tables.parsing.kinds import for_plot
from informed_np.tasks.held_out import Tasks


def examples(fitted: Fitted, dataset: Dataset, assessment: Assessment, use: str, seed: int) -> Section:
    """A few of the tasks that were scored, each predicted at all its x from some of its readings."""
    scores = select(assessment.scores, use=use)
    n = typical_size(scores.n_context) if use == "first" else 3
    scored = (select(scores, n_context=n) if use == "first" else scores).task.unique()
    tasks = scored[: max(6 // len(fitted.columns.outputs), 1)]
    readings = "first reading" if n == 1 else f"first {n} readings"
    how = f"forecast from its {readings}" if use == "first" else "predicted from three readings"
    figure = band_figure(_example_bands(fitted, dataset, tasks, n, use == "first", seed))
    return Section("examples", "Examples", f"Tasks chosen at random, each {how}.", figure)


def _example_bands(fitted: Fitted, dataset: Dataset, tasks: Tasks, n: int, first: bool, seed: int) -> list[Band]:
    rows = np.flatnonzero(np.isin(dataset.task, tasks))
    rows = np.random.default_rng(seed).permutation(rows[np.lexsort((*dataset.x[rows].T, dataset.task[rows]))])
    if first:
        rows = rows[np.argsort(dataset.x[rows, 0], kind="stable")]
    index = pd.Index(tasks).get_indexer(dataset.task[rows])
    given = pd.Series(index).groupby(index).cumcount().to_numpy() < n
    x, y = dataset.x[rows], dataset.y[rows]
    query = query_of(dataset, tasks, rows, given)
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
    fitted: Fitted, findings: list[str], tables: dict[str, pd.DataFrame], examples: Section, given: str
) -> Page:
    columns, metrics, forecasts = fitted.columns, tables["metrics"], tables["forecasts"]
    introduction = (
        f"The model was fitted on {fitted.record['tasks']:,} tasks. Here it is given some readings of each "
        f"{columns.task}, at random or from the start, and predicts others. nll is the negative log density of a "
        "reading, in nats and in the readings' own units. gaussian is a mixed model: a mean curve regressed on the "
        "knowledge, with one covariance for all tasks. Text and tables give ± one standard error over tasks, and bands "
        "show two."
    )
    on_scores = "The readings are given at random. Lower nll and error are better."
    on_coverage = (
        "Over all numbers of readings given at random, with any knowledge. Below the diagonal a model is too sure of "
        "itself."
    )
    table = by_context_size(metrics)
    sections = [
        Section("scores", "How much does each reading help?", on_scores, held_out_figure(metrics), table),
        Section("calibration", "Are the intervals honest?", on_coverage, calibration_figure(tables["calibration"])),
        examples,
    ]
    if len(forecasts):
        sections.insert(0 if given == "first" else 1, _forecast_section(forecasts, columns))
    if len(tables["questions"]):
        sections.insert(len(sections) - 1, _questions_section(tables["questions"]))
    title = f"{', '.join(columns.outputs)} against {', '.join(axis.name for axis in columns.axes)}"
    return Page(title, introduction, findings, sections)


def _questions_section(questions: pd.DataFrame) -> Section:
    caption = (
        "Each question is put to a task's readings, and to noisy samples at the same x. Lower crps and brier are "
        "better, and blind is the score of one answer for all tasks."
    )
    text = [f"{row.value:.3g} ± {row.stderr:.2g}" for row in questions.itertuples()]
    table = pivot_text(questions.assign(text=text), ["question"], "metric", "{}")
    return Section("questions", "How well does it answer?", caption, None, table)


def _forecast_section(forecasts: pd.DataFrame, columns: Columns) -> Section:
    caption = (
        f"Each {columns.task}'s first readings are given, with any knowledge, and the later ones are predicted. The "
        "error is the mean absolute error of the median, and the horizon is the distance past the last given reading."
    )
    rows = select(forecasts, horizon=ALL_HORIZONS, metric="mae")
    text = [f"{row.value:.3g} ± {row.stderr:.2g}" for row in rows.itertuples()]
    keys = [key for key in ("output", "model") if key in rows]
    table = pivot_text(rows.assign(text=text), keys, "n_context", "error from the first {}")
    return Section("forecasts", "How well does it forecast?", caption, forecast_figure(forecasts, columns), table)

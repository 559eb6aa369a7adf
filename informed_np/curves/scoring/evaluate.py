"""`evaluate`: a fitted model on tasks that it has not seen, as tables and a report."""

import dataclasses
from pathlib import Path

import numpy as np
import pandas as pd

from informed_np.core import errors
from informed_np.core.system.files import claim, locked, write_atomically, write_json
from informed_np.core.system.threads import one_blas_thread
from informed_np.curves.columns.columns import Columns
from informed_np.curves.columns.dataset import Dataset
from informed_np.curves.columns.known import (
    KnowledgeSource,
)
from informed_np.curves.columns.training_tables import whole_tasks
from informed_np.curves.fitted import Fitted
from informed_np.curves.prediction.inputs_and_events import Calendar, planned
from informed_np.curves.scoring.answers import Part
from informed_np.curves.scoring.assessment import assess
from informed_np.curves.scoring.error_tables import forecast_table
from informed_np.curves.scoring.overlap import count_seen
from informed_np.curves.scoring.questions import COLUMNS, questions_verdict, score_questions
from informed_np.curves.scoring.report import evaluation_page, examples
from informed_np.curves.scoring.scores import LEVELS, best_informed, summarise_scores
from informed_np.curves.scoring.verdict import forecast_verdict, verdict
from informed_np.tables.choices import Choices
from informed_np.tables.csv_output import to_csv
from informed_np.tables.events import Events
from informed_np.tables.readings import Readings
from informed_np.tables.table import Source

MOST_TASKS = 5000
SEEN = "The model was fitted on"
_KIND = "informed_np evaluation"


@dataclasses.dataclass(frozen=True)
class Evaluation:
    """The findings in words, the content of each CSV file that is named like an attribute, and the report's path.

    `tasks` has each task's scores, averaged over context sizes. `forecasts` has the scores from each task's first
    readings, overall and by horizon, and `questions` those of the answers to any questions. `report` is None if no
    folder was given.
    """

    verdict: str
    metrics: pd.DataFrame
    calibration: pd.DataFrame
    tasks: pd.DataFrame
    report: Path | None
    forecasts: pd.DataFrame = dataclasses.field(default_factory=pd.DataFrame)
    questions: pd.DataFrame = dataclasses.field(default_factory=pd.DataFrame)


@one_blas_thread()
def evaluate(
    fitted: Fitted,
    source: Source,
    knowledge: KnowledgeSource,
    out: Path | None,
    choices: Choices,
    seed: int,
    given: str,
    events: Source | None = None,
    question: object = (),
) -> Evaluation:
    errors.check_seed(seed)
    errors.check_choice("value of given", given, ("random", "first"))
    if out is not None:
        claim(out, "config.json", _KIND)
    columns, name = fitted.columns, fitted.record["model"]
    readings, known, choices = whole_tasks(columns, source, knowledge, choices, events)
    fitted.refuse_censored(readings)
    dataset = Dataset.of(columns, readings, known, events=_events(columns, readings, events, choices))

    tasks = np.random.default_rng(seed).permutation(len(dataset.ids))[:MOST_TASKS]
    answers = pd.DataFrame(columns=COLUMNS)
    if question:
        answers = score_questions(fitted, dataset, tasks, question, given == "first", seed)
    parts, baselines = [Part(fitted.pipeline, tasks)], [Part(fitted.mixed_model, tasks)]
    assessment = assess(name, parts, baselines, dataset, seed, detailed=True)
    scores, forecasts = assessment.standard, forecast_table(assessment)
    if given == "first" and forecasts.empty:
        raise errors.InputError(
            f"No task in {readings.table.name} has readings at two values of {columns.axes[0].name!r}, so there is "
            "nothing to forecast."
        )
    findings = (forecast_verdict if given == "first" else verdict)(assessment, "tasks")
    findings += questions_verdict(answers, given == "first")
    if fitted.record.get("expect"):
        findings.append(
            "The statements that the model keeps count in the examples and the answers, and in no other score."
        )
    seen = count_seen(dataset, fitted.arrays["fingerprints"])
    if seen:
        findings.append(f"{SEEN} {seen:,} of these tasks, so these scores flatter it.")
        errors.warn(findings[-1])
    metrics, calibration = summarise_scores(scores, columns, "test"), _calibration(scores)
    by_task = scores.groupby(["task", "model", "knowledge"], as_index=False)[["nll", "rmse", "coverage90"]].mean()
    tables = {"metrics": metrics, "calibration": calibration, "tasks": by_task.assign(task=dataset.ids[by_task.task])}
    tables |= {"forecasts": forecasts, "questions": answers}

    if out is not None:
        config = {"kind": _KIND, "readings": readings.table.name, "seed": seed, "given": given}
        config |= {"fit": {key: value for key, value in fitted.record.items() if key not in ("metrics", "verdict")}}
        shown = examples(fitted, dataset, assessment, given, seed)
        files = evaluation_page(fitted, findings, tables, shown, given).render(config)
        files |= {f"{label}.csv": to_csv(table).encode() for label, table in tables.items()}
        with locked(out):
            write_json(out / "config.json", config)
            for file, content in files.items():
                write_atomically(out / file, content)
    return Evaluation("\n".join(findings), **tables, report=out and out / "report.html")


def _events(columns: Columns, readings: Readings, source: Source | None, choices: Choices) -> Events | None:
    """Those of the dose rows and of the table together, as in training."""
    calendar = Calendar(readings.ids, readings.x_columns[0], readings.starts[:, 0], choices)
    events = readings.doses if source is None else readings.doses.joined(calendar.read(source, columns))
    if columns.events is None:
        return None
    return planned(columns.events, events, None, len(readings.ids)) if source is None else events


def _calibration(scores: pd.DataFrame) -> pd.DataFrame:
    frames = []
    for model in scores.model.unique():
        each = best_informed(scores, model).groupby("task")[[f"coverage{level}" for level in LEVELS]].mean()
        table = {"model": model, "level": np.divide(LEVELS, 100), "value": each.mean(), "stderr": each.sem()}
        frames.append(pd.DataFrame(table | {"n_tasks": len(each)}))
    return pd.concat(frames, ignore_index=True)

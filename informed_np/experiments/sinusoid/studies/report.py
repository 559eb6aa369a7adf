"""What the reports of the paper's studies share: knowledge's gain in each arm, and the frame around the findings."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from informed_np.evaluation.metrics import metrics_table, paired_difference
from informed_np.experiments.common.findings import Difference, smoke_warning
from informed_np.experiments.common.run_folder import Results
from informed_np.experiments.common.summary import paper_areas, relative_gain, summary_table
from informed_np.experiments.sinusoid.studies.setup import StudySetup, uninformed
from informed_np.report.page import Page, Section
from informed_np.report.tables import select, spread_out, with_error

GAINS = (
    "nll_gain_over_uninformed is the nll of the same model trained without knowledge, minus that with it. nll_gain "
    "takes the informed model with its knowledge hidden instead. auc_gain is the paper's measure: by what share the "
    "area under nll_paper is below the uninformed model's. All are over every context size, and higher is better."
)


def gains_table(scores: pd.DataFrame, varied: Sequence[str], shared: str | None = None) -> pd.DataFrame:
    """What knowledge gains on the test tasks in each arm. The uninformed twin has the same value of `shared`."""
    test, rows = select(scores, split="test"), []
    for (model, *values), informed in test[test.knowledge != "none"].groupby(["model", *varied], sort=False):
        labels = dict(zip(varied, values, strict=True))
        twin = select(test, model=uninformed(model), **({shared: labels[shared]} if shared else {}))
        gains = {
            "nll_gain_over_uninformed": paired_difference(twin, informed),
            "nll_gain": paired_difference(select(test, model=model, knowledge="none", **labels), informed),
            "auc_gain": relative_gain(paper_areas(twin), paper_areas(informed)),
        }
        each = {"model": model, **labels, "n_tasks": informed.task.nunique()}
        rows += [each | {"metric": metric, "value": value, "stderr": error} for metric, (value, error) in gains.items()]
    return pd.DataFrame(rows)[["model", *varied, "metric", "value", "stderr", "n_tasks"]]


def by_value(rows: pd.DataFrame, column: str, label: str = "{}", sign: int = 1) -> dict[str, Difference]:
    """Rows of `gains_table` as evidence for a claim."""
    return {label.format(getattr(row, column)): (sign * row.value, row.stderr) for row in rows.itertuples()}


def across(gains: pd.DataFrame, column: str, keys: Sequence[str] = ("model", "metric")) -> pd.DataFrame:
    """With a column for each value of `column`."""
    text = [with_error(row, 2 if row.metric == "auc_gain" else 3) for row in gains.itertuples()]
    return spread_out(gains.assign(text=text), keys, column, f"{column} = {{}}")


def results(
    setup: StudySetup,
    title: str,
    setting: str,
    findings: list[str],
    sections: list[Section],
    varied: Sequence[str],
    tables: Mapping[str, pd.DataFrame],
    headline: pd.DataFrame,
) -> Results:
    """`tables` has `scores`, which becomes the metrics and their summary, and any others to write."""
    others, experiment = dict(tables), setup.experiment
    scores = others.pop("scores")
    arms: Any = scores.groupby(list(varied), sort=False)
    summary = pd.concat(
        summary_table(rows.drop(columns=varied)).assign(**dict(zip(varied, arm, strict=True))) for arm, rows in arms
    )
    introduction = (
        f"{setting} Each model keeps the weights that did best on {setup.sizes.validation_tasks} validation tasks, "
        f"and is scored on {setup.sizes.test_tasks} test tasks. Agreement is judged for inp by the paper's estimator, "
        "nll_paper; nll is the sounder score. Text and tables give ± one standard error over tasks, and bands two. "
        f"Scores are means over {experiment.seed_count} seed(s), on one draw of training tasks. Unless a finding "
        "says so, errors leave out the luck of training, so a narrow verdict may not hold for another --seed."
        f"{smoke_warning(experiment)}"
    )
    if "inp" not in set(scores.model):
        findings = [*findings, "The paper's findings are about inp, which this run leaves out."]
    written = {"metrics": metrics_table(scores, varied), "summary": summary} | others
    return Results(Page(title, introduction, findings, sections), written, headline)

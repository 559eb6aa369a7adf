"""What the reports of the paper's studies share: knowledge's gain in each arm, and the frame around the findings."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from informed_np.evaluation.metrics import paired_difference
from informed_np.experiments.common.findings import Difference, claim
from informed_np.experiments.common.run_folder import Results
from informed_np.experiments.common.summary import paper_areas, relative_gain, summary_table
from informed_np.experiments.sinusoid.studies import figures
from informed_np.experiments.sinusoid.studies.setup import StudySetup, uninformed
from informed_np.report.page import Page, Section
from informed_np.report.tables import pivot_text, select, with_error

GAINS = (
    "nll_gain_over_uninformed is the nll of the same model trained without knowledge, minus that with it. nll_gain "
    "takes the informed model with its knowledge hidden instead. auc_gain is the paper's measure: by what share the "
    "area under nll_paper is below the uninformed model's. All are over every context size, and higher is better."
)


def gains_table(scores: pd.DataFrame, varied: Sequence[str], shared: str | None = None) -> pd.DataFrame:
    """What knowledge gains on the test tasks in each arm. The uninformed baseline has the same value of `shared`."""
    test = select(scores, split="test")
    rows = []
    for (model, *values), informed in test[test.knowledge != "none"].groupby(["model", *varied], sort=False):
        labels = dict(zip(varied, values, strict=True))
        baseline = select(test, model=uninformed(model), **({shared: labels[shared]} if shared else {}))
        gains = {
            "nll_gain_over_uninformed": paired_difference(baseline, informed),
            "nll_gain": paired_difference(select(test, model=model, knowledge="none", **labels), informed),
            "auc_gain": relative_gain(paper_areas(baseline), paper_areas(informed)),
        }
        each = {"model": model, **labels, "n_tasks": informed.task.nunique()}
        rows += [each | {"metric": metric, "value": value, "stderr": error} for metric, (value, error) in gains.items()]
    return pd.DataFrame(rows)[["model", *varied, "metric", "value", "stderr", "n_tasks"]]


def by_value(rows: pd.DataFrame, label: str, sign: int = 1) -> dict[str, Difference]:
    """Rows of `gains_table` as evidence for a claim. `label` is formatted with each row's columns."""
    return {label.format(**row): (sign * row["value"], row["stderr"]) for row in rows.to_dict("records")}


def task_count_claims(auc: pd.DataFrame, label: str, measure: str, helps: Mapping[str, Difference]) -> list[str]:
    """The paper's two findings on the number of training tasks, from inp's rows of `auc_gain`."""
    harms = by_value(select(auc, train_tasks=25), label, sign=-1)
    return [
        claim("from 50 tasks on, inp beats np", measure, helps),
        claim("with 25 tasks, inp is worse than np", "np's lead, as a share of its area,", harms),
    ]


def gains_section(gains: pd.DataFrame, column: str) -> Section:
    text = [with_error(row, 2 if row.metric == "auc_gain" else 3) for row in gains.itertuples()]
    table = pivot_text(gains.assign(text=text), ["model", "metric"], column, f"{column} = {{}}")
    return Section("gains", "What does knowledge gain?", GAINS, figures.gains(gains, column), table)


def scores_section(setup: StudySetup, title: str, panels: Mapping[tuple[str, str], dict], source: str = "") -> Section:
    """The `nll` of each arm. `panels` has, for each row and column, what selects the informed model's metrics."""
    nll = select(setup.metrics, metric="nll")
    curves = {}
    for panel, where in panels.items():
        baseline = select(nll, model=uninformed(where["model"]), split=where.get("split", "test"))
        curves[panel] = (select(nll, knowledge=setup.label, **where), baseline)
    caption = f"{source} Dashed lines are the same model trained without knowledge.".strip()
    return Section("scores", title, caption, figures.by_arm(curves, setup.varied[-1]))


def results(
    setup: StudySetup, title: str, setting: str, findings: list[str], sections: list[Section], **tables: pd.DataFrame
) -> Results:
    """The first section's table is the headline. `tables` are written beside the metrics, summary and history."""
    arms: Any = setup.scores.groupby(setup.varied, sort=False)
    summary = pd.concat(
        summary_table(rows.drop(columns=setup.varied)).assign(**dict(zip(setup.varied, arm, strict=True)))
        for arm, rows in arms
    )
    introduction = (
        f"{setting} Each model keeps the weights that did best on {setup.sizes.validation_tasks} validation tasks, "
        f"and is scored on {setup.sizes.test_tasks} test tasks. Agreement is judged for inp by the paper's estimator, "
        "nll_paper; nll is the sounder score. Text and tables give ± one standard error over tasks, and bands two. "
        f"Scores are means over {len(setup.seeds)} seed(s), on one draw of training tasks. Unless a finding says so, "
        "errors leave out the variance between training runs, so a narrow verdict may not hold for another --seed."
    )
    if "inp" not in set(setup.scores.model):
        findings = [*findings, "The paper's findings are about inp, which this run leaves out."]
    tables |= {"metrics": setup.metrics, "summary": summary, "history": setup.history()}
    return Results(Page(title, introduction, findings, sections), tables, sections[0].table)

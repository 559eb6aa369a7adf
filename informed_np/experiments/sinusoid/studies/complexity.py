"""Does richer knowledge need more training tasks? (INP paper, A.8.2, Figure A.4 and Table A.5.)"""

import itertools

import pandas as pd

from informed_np.evaluation.metrics import paired_difference
from informed_np.experiments.common.findings import change, claim
from informed_np.experiments.common.run_folder import Results, RunFolder
from informed_np.experiments.common.summary import paper_areas, relative_gain
from informed_np.experiments.settings import Experiment
from informed_np.experiments.sinusoid.studies import figures, report
from informed_np.experiments.sinusoid.studies.setup import StudySetup, study_models, uninformed
from informed_np.report.page import Section
from informed_np.report.tables import pivot_text, select

# Table A.5: the INP's gain over the NP in per cent, by the parameters that training reveals and the number of tasks.
PAPER_TABLE = pd.DataFrame(
    [
        [-8.52, 39.71, 44.78, 79.1, 64.52, 83.51, 81.74],
        [-18.67, 6.67, 22.41, 54.66, 43.46, 67.45, 65.3],
        [-5.6, 8.05, 9.48, 26.46, 2.02, 57.51, 71.76],
    ],
    index=["b", "ab", "abc"],
    columns=[25, 50, 75, 100, 200, 500, 1000],
)
FIELDS, COUNTS = PAPER_TABLE.index.tolist(), PAPER_TABLE.columns.tolist()


def run(experiment: Experiment, folder: RunFolder) -> Results:
    models = study_models(experiment)
    setup = StudySetup(experiment, folder, ["b"])
    setup.begin(models, fields=FIELDS, train_tasks=COUNTS)
    for model, fields in itertools.product(models, [*FIELDS, ""]):
        setup.add(model, [setup.arm(n, fields=fields or "none", train_tasks=n) for n in COUNTS], list(fields))
    gains = report.gains_table(setup.scores, setup.varied, "train_tasks")

    titles = {"b": "trained on b", "ab": "trained on one of a, b", "abc": "trained on one of a, b, c"}
    panels = {(model, titles[fields]): {"model": model, "fields": fields} for model in models for fields in FIELDS}
    figure = figures.gains(gains, "train_tasks", "fields")
    caption = f"{report.GAINS} The table is after Table A.5: auc_gain in per cent, and the paper's in brackets."
    sections = [
        Section("gains", "What does knowing b gain?", caption, figure, _beside_the_paper(gains)),
        report.scores_section(setup, "Scores on test tasks", panels, "After Figure A.4."),
    ]
    setting = (
        "The sinusoids. In training, a task's knowledge is b, or one of a and b, or one of a, b and c: the column "
        "fields. At test it is always b."
    )
    findings = _agreement(setup.scores, gains) if "inp" in models else []
    findings += [_cost(setup.scores, model) for model in models]
    title = "Does richer knowledge need more training tasks?"
    return report.results(setup, title, setting, findings, sections, gains=gains)


def _beside_the_paper(gains: pd.DataFrame) -> pd.DataFrame:
    rows = select(gains, metric="auc_gain")
    text = [
        f"{100 * row.value:z.0f} ± {100 * row.stderr:.0f}"
        + (f"  [{PAPER_TABLE.at[row.fields, row.train_tasks]:.0f}]" if row.model == "inp" else "")
        for row in rows.itertuples()
    ]
    return pivot_text(rows.assign(text=text), ["model", "fields"], "train_tasks", "{} tasks")


def _agreement(scores: pd.DataFrame, gains: pd.DataFrame) -> list[str]:
    auc = select(gains, model="inp", metric="auc_gain")
    informed = select(scores, model="inp", knowledge="b")
    areas = {fields: paper_areas(select(informed, fields=fields)) for fields in FIELDS}
    simpler = {f"for {a} over {b}": relative_gain(areas[b], areas[a]) for a, b in itertools.pairwise(FIELDS)}
    ends = {}
    for fields in FIELDS:
        fewest, most = (paper_areas(select(informed, fields=fields, train_tasks=n)) for n in (COUNTS[0], COUNTS[-1]))
        ends[f"for {fields}"] = relative_gain(fewest, most)
    enough = auc[auc.train_tasks > COUNTS[0]]
    least = enough.loc[(enough.value / enough.stderr).groupby(enough.fields, sort=False).idxmin()]
    helps = report.by_value(least, "for {fields} with {train_tasks} tasks")
    return [
        claim("simpler knowledge gains more", "over all task counts, the share of area saved", simpler),
        claim("more tasks help", "from 25 to 1,000, the share of area saved", ends),
        *report.task_count_claims(auc, "for {fields}", "its least certain auc_gain", helps),
    ]


def _cost(scores: pd.DataFrame, model: str) -> str:
    richest, simplest = (select(scores, model=model, knowledge="b", fields=each) for each in (FIELDS[-1], FIELDS[0]))
    fewest = [select(rows, train_tasks=COUNTS[0]) for rows in (richest, select(scores, model=uninformed(model)))]
    return (
        f"For {model}, having to learn a and c as well {change(*paired_difference(richest, simplest))}, over all task "
        f"counts. Trained so on {COUNTS[0]} tasks, against {uninformed(model)}, it "
        f"{change(*paired_difference(*fewest))}."
    )

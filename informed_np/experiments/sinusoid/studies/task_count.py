"""How many training tasks does knowledge need? (INP paper, A.8.1 and Figure A.3.)"""

import math

import pandas as pd

from informed_np.experiments.common.findings import Difference, change, claim
from informed_np.experiments.common.run_folder import Results, RunFolder
from informed_np.experiments.common.summary import paper_areas
from informed_np.experiments.settings import Experiment
from informed_np.experiments.sinusoid.studies import report
from informed_np.experiments.sinusoid.studies.setup import ONE_OR_TWO, StudySetup, study_models, uninformed
from informed_np.report.tables import select

COUNTS = (25, 50, 75, 100, 200, 1000)


def run(experiment: Experiment, folder: RunFolder) -> Results:
    models = study_models(experiment)
    setup = StudySetup(experiment, folder, ONE_OR_TWO)
    setup.begin(models, train_tasks=COUNTS)
    arms = [setup.arm(count, train_tasks=count) for count in COUNTS]
    for model in models:
        for reveals in (ONE_OR_TWO, ()):
            setup.add(model, arms, reveals, on_training_tasks=True)
    gains = report.gains_table(setup.scores, setup.varied, "train_tasks")

    splits = {"train": "training tasks", "test": "test tasks"}
    panels = {(model, splits[split]): {"model": model, "split": split} for model in models for split in splits}
    sections = [
        report.gains_section(gains, "train_tasks"),
        report.scores_section(setup, "Training and test tasks", panels, "After Figure A.3."),
    ]
    setting = (
        f"The sinusoids, learned from {COUNTS[0]} to {COUNTS[-1]:,} tasks. Knowledge is one or two of a, b and c, "
        "in turn across the test tasks."
    )
    findings = _agreement(setup.scores, gains) if "inp" in models else []
    findings += [_at_fewest(gains, model) for model in models]
    title = "How many training tasks does knowledge need?"
    return report.results(setup, title, setting, findings, sections, gains=gains)


def _agreement(scores: pd.DataFrame, gains: pd.DataFrame) -> list[str]:
    auc = select(gains, model="inp", metric="auc_gain")
    helps = report.by_value(auc[auc.train_tasks > COUNTS[0]], "with {train_tasks} tasks")
    widening = {f"for {model}": _widening(select(scores, model=model)) for model in ("inp", "np")}
    measure = "from 1,000 to 25 the growth of the gap in area"
    return [
        *report.task_count_claims(auc, "with {train_tasks} tasks", "its auc_gain", helps),
        claim("fewer tasks widen the gap between training and test", measure, widening),
    ]


def _widening(scores: pd.DataFrame) -> Difference:
    informed = scores[scores.knowledge == scores.knowledge.iloc[-1]]
    (few_test, many_test), (few_train, many_train) = (
        [paper_areas(select(informed, split=split, train_tasks=count)) for count in (COUNTS[0], COUNTS[-1])]
        for split in ("test", "train")
    )
    parts = (few_test - many_test, -few_train, many_train)
    return sum(part.mean() for part in parts), math.hypot(*(part.sem() for part in parts))


def _at_fewest(gains: pd.DataFrame, model: str) -> str:
    rows = select(gains, model=model, train_tasks=COUNTS[0]).set_index("metric")
    gain, lead = (change(-rows.value[name], rows.stderr[name]) for name in ("nll_gain", "nll_gain_over_uninformed"))
    return f"With {COUNTS[0]} tasks, giving {model} its knowledge {gain}. Against {uninformed(model)}, it {lead}."

"""How many training tasks does knowledge need? (INP paper, A.8.1 and Figure A.3.)"""

import math

import pandas as pd

from informed_np.evaluation.metrics import metrics_table
from informed_np.experiments.common.findings import Difference, change, claim
from informed_np.experiments.common.run_folder import Results, RunFolder
from informed_np.experiments.common.summary import paper_areas
from informed_np.experiments.settings import Experiment
from informed_np.experiments.sinusoid.recipes import study_recipe
from informed_np.experiments.sinusoid.studies import figures, report
from informed_np.experiments.sinusoid.studies.setup import ONE_OR_TWO, StudySetup, study_models, uninformed
from informed_np.report.page import Section
from informed_np.report.tables import select

COUNTS = (25, 50, 75, 100, 200, 1000)
_VARIED = ["train_tasks"]


def run(experiment: Experiment, folder: RunFolder) -> Results:
    models = study_models(experiment)
    setup = StudySetup(experiment, folder, ONE_OR_TWO)
    setup.begin(models, study_recipe, train_tasks=COUNTS)
    arms = [setup.arm(count, train_tasks=count) for count in COUNTS]
    for model in models:
        for reveals in (ONE_OR_TWO, ()):
            setup.add(model, arms, reveals, on_training_tasks=True)
    scores, history = setup.results()
    gains, nll = report.gains_table(scores, _VARIED, "train_tasks"), metrics_table(scores, _VARIED)

    panels = {
        (model, f"{title} tasks"): (
            select(nll, metric="nll", split=split, model=model, knowledge=setup.label),
            select(nll, metric="nll", split=split, model=uninformed(model)),
        )
        for model in models
        for split, title in (("train", "training"), ("test", "test"))
    }
    caption = "After Figure A.3. Dashed lines are the same model trained without knowledge."
    table = report.across(gains, "train_tasks")
    sections = [
        Section("gains", "What does knowledge gain?", report.GAINS, figures.gains(gains, "train_tasks"), table),
        Section("scores", "Training and test tasks", caption, figures.by_arm(panels, "train_tasks")),
    ]
    setting = (
        f"The sinusoids, learned from {COUNTS[0]} to {COUNTS[-1]:,} tasks. Knowledge is one or two of a, b and c, "
        "in turn across the test tasks."
    )
    findings = _agreement(scores, gains) + [_at_fewest(gains, model) for model in models]
    tables = {"scores": scores, "gains": gains, "history": history}
    title = "How many training tasks does knowledge need?"
    return report.results(setup, title, setting, findings, sections, _VARIED, tables, table)


def _agreement(scores: pd.DataFrame, gains: pd.DataFrame) -> list[str]:
    auc = select(gains, model="inp", metric="auc_gain")
    if auc.empty:
        return []
    fewest = auc.train_tasks == COUNTS[0]
    helps = report.by_value(auc[~fewest], "train_tasks", "with {} tasks")
    harms = report.by_value(auc[fewest], "train_tasks", "with {} tasks", sign=-1)
    widening = {f"for {model}": _widening(select(scores, model=model)) for model in ("inp", "np")}
    return [
        claim("from 50 tasks on, inp beats np", "its auc_gain", helps),
        claim("with 25 tasks, inp is worse than np", "np's lead, as a share of its area,", harms),
        claim(
            "fewer tasks widen the gap between training and test",
            "from 1,000 to 25 the growth of the gap in area",
            widening,
        ),
    ]


def _widening(scores: pd.DataFrame) -> Difference:
    own = scores[scores.knowledge == scores.knowledge.iloc[-1]]
    (few_test, many_test), (few_train, many_train) = (
        [paper_areas(select(own, split=split, train_tasks=count)) for count in (COUNTS[0], COUNTS[-1])]
        for split in ("test", "train")
    )
    parts = (few_test - many_test, -few_train, many_train)
    return sum(part.mean() for part in parts), math.hypot(*(part.sem() for part in parts))


def _at_fewest(gains: pd.DataFrame, model: str) -> str:
    rows = select(gains, model=model, train_tasks=COUNTS[0]).set_index("metric")
    own, twin = (change(-rows.value[name], rows.stderr[name]) for name in ("nll_gain", "nll_gain_over_uninformed"))
    return f"With {COUNTS[0]} tasks, giving {model} its knowledge {own}. Against {uninformed(model)}, it {twin}."

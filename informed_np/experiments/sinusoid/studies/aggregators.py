"""Which way of merging data and knowledge is best? (INP paper, A.4.)"""

import dataclasses
import math

import pandas as pd

from informed_np.evaluation.metrics import metrics_table, paired_difference
from informed_np.experiments.common.findings import Difference, change, claim
from informed_np.experiments.common.run_folder import Results, RunFolder
from informed_np.experiments.common.summary import by_model
from informed_np.experiments.settings import Experiment
from informed_np.experiments.sinusoid.studies import figures, report
from informed_np.experiments.sinusoid.studies.setup import ONE_OR_TWO, StudySetup
from informed_np.nn.aggregators import AGGREGATORS
from informed_np.report.page import Section
from informed_np.report.tables import select

FEWEST_SEEDS = 5  # The aggregators differ by about as much as two seeds of one do.


def run(experiment: Experiment, folder: RunFolder) -> Results:
    models = experiment.chosen_models(("inp",))
    seeds = max(experiment.seed_count, FEWEST_SEEDS)
    setup = StudySetup(dataclasses.replace(experiment, seeds=seeds), folder, ONE_OR_TWO)
    setup.begin(models, aggregator=list(AGGREGATORS), seeds=seeds)
    for name in AGGREGATORS:
        setup.add("inp", [setup.arm(experiment.train_tasks, aggregator=name)], ONE_OR_TWO, aggregator=name)

    pooled = metrics_table(setup.scores.assign(n_context=0, model=setup.scores.aggregator).drop(columns="aggregator"))
    columns = {metric: {"metric": metric, "knowledge": setup.label} for metric in ("nll", "gap", "nll_paper")}
    table = by_model(pooled, columns | {"nll, no knowledge": {"metric": "nll", "knowledge": "none"}})
    table["seed_std of nll"] = select(pooled, **columns["nll"]).seed_std.map("{:.3f}".format).to_numpy()
    table = table.rename(columns={"model": "aggregator"})
    gap = select(setup.metrics, metric="gap")
    panels = {("", "inp"): (select(gap, knowledge=setup.label), select(gap, knowledge="none"))}
    caption = "Dashed lines are the same models with their knowledge hidden. The table averages over context sizes."
    figure = figures.by_arm(panels, "aggregator", "gap to exact Bayes")

    informed = select(setup.scores, knowledge=setup.label)
    others = [name for name in AGGREGATORS if name != "sum"]
    leads = {f"over {name}": _excess(informed, name, "nll_paper") for name in others}
    findings = [claim("sum is the best aggregator", "its lead in nll_paper", leads)]
    findings += [f"Using {name} in place of sum {change(*_excess(informed, name, 'nll'))}." for name in others]
    findings.append("The errors of these differences include the spread between seeds.")
    setting = (
        "inp on the sinusoids, with the representations of data and knowledge merged by sum, concat or film. Knowledge "
        "is one or two of a, b and c. The paper gives no figures, and says that the sum is best in most cases."
    )
    sections = [Section("scores", "How close is each to exact Bayes?", caption, figure, table)]
    return report.results(setup, "Which aggregator is best?", setting, findings, sections)


def _excess(scores: pd.DataFrame, aggregator: str, metric: str) -> Difference:
    """By how much its score exceeds that of sum. The error includes the spread between seeds."""
    both = [select(scores, aggregator=name) for name in (aggregator, "sum")]
    value, error = paired_difference(both[0], both[1], metric)
    return value, math.hypot(error, *(rows.groupby("seed")[metric].mean().sem() for rows in both))

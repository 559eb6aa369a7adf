"""From a learnt model to all that a folder holds: the mixed model beside it, its scores and its verdict."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd

from informed_np.baselines.gaussian import Gaussian
from informed_np.baselines.gaussian_fit import fit_gaussian, shared_grid
from informed_np.core.pipeline import Pipeline
from informed_np.core.system.progress import begin
from informed_np.curves.columns.dataset import Dataset
from informed_np.curves.columns.description import describe_kinds, describe_responses
from informed_np.curves.fitted import BASELINE, METRICS, Fitted
from informed_np.curves.fitting.outcome import Outcome, held_out
from informed_np.curves.fitting.survey import describe_slips
from informed_np.curves.scoring.assessment import assess
from informed_np.curves.scoring.scores import summarise_scores
from informed_np.curves.scoring.verdict import verdict
from informed_np.models.empirical.model import EmpiricalPrior
from informed_np.models.extrapolation import Extrapolated
from informed_np.tasks.held_out import Tasks

_ALONE = "No task could be held out, so nothing is scored. Each further task will show better how far tasks differ."


def judged(
    dataset: Dataset, name: str, outcome: Outcome, seed: int, rng: np.random.Generator, tasks: str = "held-out tasks"
) -> Fitted:
    """The verdict calls the scored ones `tasks`."""
    begin("Fitting the mixed model")
    # Beside a model, the baseline also gets the fields that the model does not use.
    whole = dataset.ragged(only_used=name == BASELINE, plain=True)
    grid = shared_grid(whole)

    def learn_baseline(tasks: Tasks) -> Gaussian:
        return fit_gaussian(whole, tasks, grid, np.random.default_rng(seed), dataset.groups)

    baseline = learn_baseline(np.arange(len(dataset.ids)))
    baselines = held_out(lambda tasks: Pipeline(Extrapolated(learn_baseline(tasks))), outcome.splits)
    begin("Scoring on held-out tasks")
    findings, metrics = [_ALONE], pd.DataFrame(columns=METRICS)
    # The verdict spends most of its time in the compiler and on the device, which leave the interpreter free.
    with ThreadPoolExecutor(1) as pool:
        learning = pool.submit(outcome.learner)
        if outcome.splits:
            assessment = assess(name, outcome.parts or baselines, baselines, dataset, seed)
            findings, metrics = (
                verdict(assessment, tasks),
                summarise_scores(assessment.standard, dataset.columns, "val"),
            )
        learner = learning.result()
    responses = describe_responses(dataset, learner) if isinstance(learner, EmpiricalPrior) else []
    findings += [
        *outcome.caveats,
        *responses,
        *describe_kinds(dataset.columns),
        *filter(None, [describe_slips(dataset)]),
    ]
    settings = {"model": name, **outcome.settings, "seed": seed}
    return Fitted.of(dataset, learner, baseline, settings, findings, metrics, rng)

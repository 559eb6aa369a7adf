"""The neural-process family on Gaussian processes and sawtooth waves, beside the exact posterior."""

import pandas as pd

from informed_np.core.predictor import Predictor
from informed_np.experiments.common.model_names import Independent, all_names, learners_of
from informed_np.experiments.common.run_folder import Results, RunFolder
from informed_np.experiments.common.summary import with_gap
from informed_np.experiments.gp import report
from informed_np.experiments.gp.exact import ExactGP
from informed_np.experiments.gp.processes import GaussianProcess
from informed_np.experiments.gp.recipes import recipe
from informed_np.experiments.gp.setup import GPSetup
from informed_np.experiments.settings import Experiment

_FAMILY = ("cnp", "anp", "convcnp", "maml", "conjugate", "cnp_ar", "convcnp_ar")


def run(experiment: Experiment, folder: RunFolder) -> Results:
    setup = GPSetup(experiment, folder)
    latent = "inp" if setup.study == "informed" else "np"
    valid = all_names() if setup.study == "sawtooth" else all_names("exact")
    names = experiment.chosen_models((latent, *_FAMILY), valid)
    recipes = {name: recipe(name, experiment) for name in learners_of(names)}
    folder.begin(models=names, sizes=setup.sizes, recipes=recipes)
    shown: dict[str, Predictor] = {name: setup.train(name)[0].model for name in recipes}
    scored = setup.predictors(names)
    if isinstance(setup.process, GaussianProcess):  # `exact` is scored whenever there is one, since `kl` needs it.
        shown["exact"] = ExactGP(setup.process)
        scored |= {"exact": [shown["exact"]], "exact_independent": [Independent(shown["exact"])]}

    frames = [setup.score_splits(name, seeds) for name, seeds in scored.items()]
    scores = pd.concat(frames, ignore_index=True).assign(loglik=lambda rows: -rows.nll_joint / setup.targets)
    if "exact" in scored:
        scores = with_gap(scores)
        scores["kl"] = with_gap(scores, metric="nll_joint").gap / setup.targets
    tables = setup.tables(scores)
    with folder.timed("examples"):
        page = report.page(setup, scores, tables, shown)
    return Results(page, tables, report.headline(setup, tables["summary"]))

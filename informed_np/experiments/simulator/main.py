"""Any NumPyro model: learners that were fitted to its draws, beside NUTS on the same device."""

import dataclasses
import hashlib

import jax

from informed_np.baselines.model_nuts import ModelNUTS
from informed_np.core.errors import InputError, no_warnings
from informed_np.curves.fitted import DEFAULT_MODEL
from informed_np.curves.fitting.fit_simulator import SIMULATIONS, fit_simulator
from informed_np.curves.fitting.simulated_prior import MOST_PARAMETERS
from informed_np.curves.load import load
from informed_np.curves.model import Model
from informed_np.evaluation.metrics import metrics_table
from informed_np.experiments.common.run_folder import Results, RunFolder
from informed_np.experiments.common.setup import Setup
from informed_np.experiments.common.summary import summary_table
from informed_np.experiments.settings import Experiment
from informed_np.experiments.simulator import report, tables
from informed_np.experiments.simulator.scores import Scored, score_model, score_nuts
from informed_np.experiments.simulator.tasks import Problem, Tasks
from informed_np.models.registry import MODELS


@dataclasses.dataclass(frozen=True)
class Sizes:
    """`draws` are each chain's, after as many of warm-up. `steps` are a network's."""

    simulations: int
    steps: int | None
    test_tasks: int
    nuts_tasks: int
    chains: int
    draws: int


SIZES = {
    "smoke": Sizes(1000, 20, test_tasks=8, nuts_tasks=2, chains=2, draws=100),
    "default": Sizes(SIMULATIONS, None, test_tasks=512, nuts_tasks=32, chains=4, draws=500),
    "paper": Sizes(4 * SIMULATIONS, 32_000, test_tasks=2048, nuts_tasks=256, chains=4, draws=1000),
}


def run(experiment: Experiment, folder: RunFolder) -> Results:
    if jax.process_count() > 1:
        raise InputError("--task=simulator runs on one host.")
    names = [name for name in experiment.chosen_models((DEFAULT_MODEL, "inp"), (*MODELS, "nuts")) if name != "nuts"]
    setup, sizes = Setup(experiment, folder), SIZES[experiment.budget]
    sizes = dataclasses.replace(sizes, nuts_tasks=min(experiment.nuts_tasks or sizes.nuts_tasks, sizes.test_tasks))
    problem = Problem.of(experiment, _seed(setup, "test tasks"))
    tasks = Tasks.drawn(problem, sizes.test_tasks, setup.rng("test points"))
    nuts = ModelNUTS(problem.simulator.function, tasks.x, sizes.chains, sizes.draws, sizes.draws)
    nuts.check(problem.fields)
    folder.begin(models=names, sizes=sizes, x_range=problem.x_range, fields=problem.fields)

    scored, models = dict[tuple[str, int], Scored](), dict[str, Model]()
    for name in names:
        for seed in setup.seeds:
            model = _fitted(setup, name, seed, problem, tasks, sizes)
            models.setdefault(name, model)
            with folder.timed(f"score_{name}"):
                scored[name, seed] = score_model(model, tasks, name != "np", f"scoring {name}")
    with folder.timed("score_nuts"):
        sites = list(tasks.sites)[:MOST_PARAMETERS]
        scored["nuts", 0] = score_nuts(nuts, tasks[: sizes.nuts_tasks], sites, setup.key("chains"))
    scores = tables.task_scores(scored)
    found = {
        "metrics": metrics_table(scores),
        "summary": summary_table(scores),
        "parameters": tables.parameters(scored),
        "times": tables.times(scored, folder.timings, len(setup.seeds)),
        "diagnostics": tables.diagnostics(scored["nuts", 0].tasks),
    }
    page = report.page(problem, tasks, nuts, found, models, scored["nuts", 0].example)
    return Results(page, found, report.headline(found))


def _fitted(setup: Setup, name: str, seed: int, problem: Problem, tasks: Tasks, sizes: Sizes) -> Model:
    """The test tasks change with any change of the simulator, so they tell whether a saved model is still its own."""
    steps = setup.experiment.steps or sizes.steps
    settings = {"fields": problem.fields, "simulations": sizes.simulations, "model": name, "steps": steps}
    settings["seed"] = _seed(setup, f"training tasks {seed}")
    saved = setup.folder.checkpoints(name, [settings, problem.x_range, hashlib.sha256(tasks.y.tobytes()).hexdigest()])
    assert saved is not None
    if saved.is_dir():
        return load(saved)
    with setup.folder.timed(f"train_{name}"), no_warnings():
        model = fit_simulator(problem.simulator.function, problem.x_range, **settings, progress=True)  # type: ignore[arg-type]
    model.save(saved)
    return model


def _seed(setup: Setup, label: str) -> int:
    return int(setup.rng(label).integers(2**31 - 1))

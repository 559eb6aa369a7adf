"""The sizes of the Gaussian-process and sawtooth experiments at each budget. All were chosen on validation tasks."""

import dataclasses
from typing import Any

from informed_np.experiments.settings import Experiment
from informed_np.training.recipe import Recipe
from informed_np.training.settings import TrainSettings

MOST_CONTEXT = 30


@dataclasses.dataclass(frozen=True)
class Sizes:
    """Tasks for each context size: to validate, to test, and of those to score autoregressively."""

    validation_tasks: int
    test_tasks: int
    ar_tasks: int


SIZES = {"smoke": Sizes(1, 2, 2), "default": Sizes(32, 256, 24), "paper": Sizes(64, 512, 128)}

# Options, steps, learning rate, batch and targets, at the default budget.
_Hyperparameters = tuple[dict[str, Any], int, float, int, int]
_LATENT: _Hyperparameters = ({"width": 64, "draws": 32, "noise_floor": 0.01}, 8000, 5e-3, 32, 16)
_DEFAULTS: dict[str, _Hyperparameters] = {
    "np": _LATENT,
    "inp": _LATENT,
    "cnp": ({}, 10_000, 5e-3, 32, 16),
    "anp": ({"noise_floor": 0.01}, 5000, 5e-3, 32, 16),
    "convcnp": ({}, 8000, 4e-3, 16, 32),
    "conjugate": ({"components": 2, "rank": 8, "features": 24, "rough": True}, 2000, 1e-2, 32, 4),
}
_OTHER: _Hyperparameters = ({}, 5000, 5e-3, 32, 16)
# Without noise, the score depends on placing each tooth finely.
_SAWTOOTH: dict[str, _Hyperparameters] = _DEFAULTS | {
    "convcnp": ({"nodes": 96, "levels": 5, "noise_floor": 1e-3}, 20_000, 2e-3, 16, 64),
    "conjugate": ({"components": 48, "rank": 2, "features": 24, "waves": 16, "bandwidth": 20.0}, 2000, 1e-2, 32, 4),
}
_PAPER_TASKS = 100 * 2**14


def recipe(model: str, experiment: Experiment) -> Recipe:
    by_model = _SAWTOOTH if experiment.study == "sawtooth" else _DEFAULTS
    options, steps, rate, batch, targets = by_model.get(model, _OTHER)
    steps = experiment.steps or {"smoke": 100, "default": steps, "paper": _PAPER_TASKS // batch}[experiment.budget]
    training = TrainSettings(steps, rate, cosine=True, clip=1.0, validate_every=min(steps, 1000))
    return Recipe(options, training, batch, MOST_CONTEXT, targets).overridden(None, **experiment.options_of(model))

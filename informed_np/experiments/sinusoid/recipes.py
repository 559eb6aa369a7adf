"""The sizes of the sinusoid experiments at each budget. All were chosen on validation tasks."""

import dataclasses
import functools

from informed_np.experiments.settings import Experiment
from informed_np.models.convolutional import nonstationary_options
from informed_np.training.recipe import Recipe
from informed_np.training.settings import TrainSettings


@dataclasses.dataclass(frozen=True)
class Sizes:
    """How many tasks validate and test, and on how many targets. `nll_paper` always takes the paper's 100."""

    validation_tasks: int
    test_tasks: int
    nuts_tasks: int
    example_tasks: int
    targets: int


SIZES = {
    "smoke": Sizes(validation_tasks=42, test_tasks=8, nuts_tasks=2, example_tasks=2, targets=16),
    "default": Sizes(validation_tasks=504, test_tasks=500, nuts_tasks=16, example_tasks=16, targets=16),
    "paper": Sizes(validation_tasks=504, test_tasks=500, nuts_tasks=96, example_tasks=64, targets=100),
}

_LATENT = {
    "smoke": Recipe({"width": 32, "draws": 16}, TrainSettings(150, 8e-3, cosine=True), 16, 10, 16),
    "default": Recipe({"width": 64}, TrainSettings(8000, 6e-3, cosine=True, validate_every=1000), 64, 10, 24),
    # With the paper's 100 targets an episode, reconstruction outweighs the KL term, and a and c go nearly unused.
    "paper": Recipe({"width": 128}, TrainSettings(16_000, 1e-3, validate_every=500, patience=12), 64, 10, 32),
}

_DECAYING = functools.partial(TrainSettings, learning_rate=1e-2, cosine=True)
_WAVES = {"components": 48, "informed_waves": True}
_CONJUGATE = {
    "smoke": Recipe({"components": 8}, _DECAYING(250), 32, 12, 4),
    "default": Recipe(_WAVES, _DECAYING(5000, weight_decay=0.1, validate_every=1000), 64, 20, 4),
    "paper": Recipe(_WAVES, _DECAYING(12_000, weight_decay=0.05, validate_every=1000), 96, 16, 2),
}

_FAMILY = {
    "smoke": Recipe({}, _DECAYING(150, learning_rate=5e-3, clip=1.0), 16, 20, 8),
    "default": Recipe({}, _DECAYING(8000, learning_rate=5e-3, clip=1.0, validate_every=1000), 32, 20, 16),
    "paper": Recipe({}, _DECAYING(32_000, learning_rate=3e-3, clip=1.0, validate_every=1000), 64, 20, 16),
}
_OPTIONS = {"convcnp": nonstationary_options(nodes=32, levels=3)}
_RECIPES = {"np": _LATENT, "inp": _LATENT, "conjugate": _CONJUGATE}

# A study trains dozens of models, so at the default budget each is smaller.
_STUDY_RECIPES = {
    "inp": Recipe({"width": 64, "draws": 32}, _DECAYING(5000, learning_rate=6e-3), 32, 10, 16),
    "conjugate": Recipe({"components": 16}, _DECAYING(1600, weight_decay=0.1), 32, 16, 4),
}


def recipe(model: str, experiment: Experiment, base: Recipe | None = None) -> Recipe:
    """`base`, by default the budget's recipe for the model, with the user's overrides."""
    base = base or _RECIPES.get(model, _FAMILY)[experiment.budget]
    return base.overridden(experiment.steps, **_OPTIONS.get(model, {}), **experiment.options_of(model))


def study_recipe(model: str, experiment: Experiment) -> Recipe:
    """It validates often, since a model with few tasks is at its best early."""
    base = recipe(model, experiment, _STUDY_RECIPES.get(model) if experiment.budget == "default" else None)
    return dataclasses.replace(base, training=dataclasses.replace(base.training, validate_every=200, patience=None))

"""The sizes of the weather experiment at each budget. Those of the default models were chosen on validation days."""

import dataclasses
import functools
from typing import Any

from informed_np.experiments.settings import Experiment
from informed_np.experiments.weather.data import HOURS
from informed_np.models.convolutional import nonstationary_options
from informed_np.training.recipe import Recipe
from informed_np.training.settings import TrainSettings

PAPER_ENCODER = "FacebookAI/roberta-base"


@dataclasses.dataclass(frozen=True)
class Sizes:
    """The most days of any split, a test day's contexts and the targets of each, and a training day's variations."""

    days: int | None
    contexts: int
    targets: int
    generated: int


SIZES = {"smoke": Sizes(16, 1, 16, 1), "default": Sizes(None, 12, 32, 12), "paper": Sizes(None, 12, 273, 24)}

# The paper's floor on the noise is 0.1 °C, which is a hundredth of the readings' spread.
_PAPERS = {"pooling": "attention", "aggregator": "film", "noise_floor": 0.01}
_DECAYING = functools.partial(TrainSettings, cosine=True, validate_every=500)
# With 16 targets an episode or more, reconstruction outweighs the KL term, and inp hardly uses its knowledge.
_LATENT = {
    "smoke": Recipe(_PAPERS | {"width": 16, "draws": 8}, _DECAYING(100, 8e-3), 8, 10, 6),
    "default": Recipe(_PAPERS | {"width": 64, "draws": 32}, _DECAYING(12_000, 5e-3, weight_decay=0.1), 32, 10, 6),
    "paper": Recipe(_PAPERS | {"width": 128}, TrainSettings(8000, 1e-3, patience=8), 64, 10, 6),
}

_REAL = {"rank": 3, "width": 32, "rough": True, "uneven": True}
_CONJUGATE = {
    "smoke": Recipe(_REAL | {"components": 2, "rank": 2}, _DECAYING(100, 1e-2), 8, 12, 4),
    "default": Recipe(_REAL | {"components": 16}, _DECAYING(10_000, 1e-2, weight_decay=0.1), 64, 12, 4, members=3),
    "paper": Recipe(_REAL | {"components": 16}, _DECAYING(20_000, 1e-2, weight_decay=0.1), 64, 12, 4, members=4),
}


_FAMILY = {
    "smoke": Recipe({}, _DECAYING(100, 5e-3), 8, 15, 6),
    "default": Recipe({}, _DECAYING(6000, 3e-3, weight_decay=0.1, clip=1.0), 32, 15, 12),
    "paper": Recipe({}, _DECAYING(20_000, 2e-3, weight_decay=0.1, clip=1.0), 64, 15, 12),
}
_OPTIONS: dict[str, dict[str, Any]] = {
    "anp": {"noise_floor": 0.01},
    "convcnp": nonstationary_options(nodes=48, levels=4),
}
_RECIPES = {"np": _LATENT, "inp": _LATENT, "conjugate": _CONJUGATE}


@dataclasses.dataclass(frozen=True)
class Exposure:
    """What training shows a model. `revealed` has the odds of each set of fields, when any is shown."""

    revealed: dict[tuple[str, ...], float]
    hidden: float = 0.3
    blur: float = 0.3
    generated: bool = False


DEFAULT_EXPOSURE = Exposure({("min", "max"): 0.3, ("forecast",): 0.4})
EXPOSURES = {
    "np": Exposure({}, hidden=1.0, blur=0.0),
    # The saved model may be given any set, so it sees them all. Generated forecasts leave less for blur to prevent.
    "conjugate": Exposure(
        {("min", "max"): 0.33, ("forecast",): 0.45, ("min", "max", "forecast"): 0.03}
        | dict.fromkeys([("min",), ("max",), ("min", "forecast"), ("max", "forecast")], 0.015),
        hidden=0.16,
        blur=0.15,
        generated=True,
    ),
}


def recipe(model: str, experiment: Experiment) -> Recipe:
    base = _RECIPES.get(model, _FAMILY)[experiment.budget]
    chosen = base.overridden(experiment.steps, **_OPTIONS.get(model, {}), **experiment.options_of(model))
    # The context is scored too, and must come from the same 288 readings.
    return dataclasses.replace(chosen, targets=min(chosen.targets, len(HOURS) - chosen.context))

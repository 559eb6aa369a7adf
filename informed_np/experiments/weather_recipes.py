"""The sizes of the weather experiment at each budget. All were chosen on the validation days."""

import dataclasses
import functools

from informed_np.experiments.settings import Experiment
from informed_np.training.recipe import Recipe
from informed_np.training.settings import TrainSettings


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


def recipe(model: str, experiment: Experiment) -> Recipe:
    if model == "conjugate":
        return _CONJUGATE[experiment.budget].overridden(experiment.steps)
    choices = {"aggregator": experiment.aggregator, "pooling": experiment.pooling}
    return _LATENT[experiment.budget].overridden(experiment.steps, **choices)

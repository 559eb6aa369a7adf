"""The sizes of the bird experiment at each budget. The default ones were chosen on the validation classes."""

import dataclasses

from informed_np.experiments.settings import Experiment
from informed_np.images.class_pool import MOST_SHOTS, TARGETS
from informed_np.training.recipe import Recipe
from informed_np.training.settings import TrainSettings

MODELS = ("np", "inp", "conjugate", "nearest_mean", "zero_shot")
INFORMED = ("inp", "conjugate")
KINDS = ("attributes", "captions", "descriptions")
WAYS, SHOTS = (5, 10), (0, 1, 3, 5, 10)


@dataclasses.dataclass(frozen=True)
class Sizes:
    """Tasks for each number of ways, and the most classes of a split, photos of a class and captions of a class.

    `generated` is the number of blends for each training class.
    """

    validation_tasks: int
    test_tasks: int
    classes: int | None
    photos: int | None
    captions: int
    generated: int


SIZES = {
    "smoke": Sizes(4, 4, 10, 12, 2, 1),
    "default": Sizes(200, 600, None, None, 30, 16),
    "paper": Sizes(400, 2000, None, None, 1000, 0),
}
_EPISODE = (MOST_SHOTS, TARGETS)
# The paper's sum gives knowledge the same say beside ten shots as beside one, which costs more than it gains here.
_WEIGHED = {"knowledge_shots": 1.0, "hidden": False}
_LATENT = {
    "smoke": Recipe(_WEIGHED | {"width": 16}, TrainSettings(50, 3e-3), 4, *_EPISODE),
    "default": Recipe(
        _WEIGHED | {"width": 256}, TrainSettings(1500, 1e-3, cosine=True, validate_every=100), 8, *_EPISODE
    ),
    "paper": Recipe({"width": 512}, TrainSettings(20_000, 1e-4, patience=12), 32, *_EPISODE),
}


def recipe(model: str, experiment: Experiment) -> Recipe:
    if model in ("np", "inp"):
        return _LATENT[experiment.budget].overridden(experiment.steps)
    steps = {"smoke": 50, "default": 600, "paper": 3000}[experiment.budget]
    training = TrainSettings(steps, 5e-2, cosine=True, validate_every=min(steps, 200))
    return Recipe({}, training, 8, *_EPISODE).overridden(experiment.steps)

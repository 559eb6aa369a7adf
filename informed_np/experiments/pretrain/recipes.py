"""How long each network trains at each budget. All settings were chosen on validation sets."""

import dataclasses
import math
from typing import Self

import optax

from informed_np.experiments.settings import Experiment
from informed_np.pretraining.camera import Camera
from informed_np.pretraining.warps import Warp
from informed_np.training.settings import TrainSettings

RESNET_WEIGHTS = "timm/resnet18.a1_in1k"

BATCH = 32
DIGIT_WARP = Warp(rotation=15, scale=0.3, stretch=0.3, shear=0.4, shift=0.08, perspective=0.3)
SIGN_CAMERA = Camera(Warp(rotation=6, scale=0.17, stretch=0.12, shift=0.05))
SIGN_WARP = Warp(rotation=5, scale=0.17, shift=0.05)  # The paper gives only the angle.
SMOKE_STEPS, SMOKE_REPETITIONS, PAPER_REPETITIONS = 4, 2, 10
SGD_RATE = 0.01


class WithMomentum(TrainSettings):
    """The optimiser of Krizhevsky et al. (2012), whose settings the paper says it kept, without their weight decay."""

    def optimiser(self) -> optax.GradientTransformation:
        return optax.flatten(optax.chain(optax.clip_by_global_norm(self.clip), optax.sgd(self.learning_rate, 0.9)))


@dataclasses.dataclass(frozen=True)
class Schedule:
    """Both phases, and all arms, share the optimiser.

    Attributes:
        sizes: The paper's numbers of training examples. The default budget takes the first two.
        first_steps: Steps of pre-training, or four times as many at the paper budget. A quarter of them is enough
            to memorise examples that are not augmented.
        steps_by_root: Fine-tuning takes this many steps times the root of the size. At the paper budget every size
            takes `paper_steps`, which for images is ten epochs of the largest.
    """

    sizes: tuple[int, ...]
    rate: float
    first_steps: int
    steps_by_root: float
    paper_steps: int
    repetitions: int = 5
    validations: int = 4

    def default_sizes(self, experiment: Experiment) -> tuple[int, ...]:
        return self.sizes[: {"smoke": 1, "default": 2, "paper": None}[experiment.budget]]

    def repeats(self, experiment: Experiment) -> int:
        default = {"smoke": SMOKE_REPETITIONS, "default": self.repetitions, "paper": PAPER_REPETITIONS}
        return experiment.seeds or default[experiment.budget]

    def less_repeated(self) -> Self:
        return dataclasses.replace(self, repetitions=math.ceil(self.repetitions / 2), validations=1)

    def pretraining(self, experiment: Experiment, augmented: bool) -> TrainSettings:
        steps = self.first_steps * (1 if augmented else 0.25)
        return self._settings(experiment, steps, 4 * steps, validations=1)

    def tuning(self, experiment: Experiment, size: int, share: float = 1.0) -> TrainSettings:
        steps = share * self.steps_by_root * math.sqrt(size), share * self.paper_steps
        return self._settings(experiment, *steps, self.validations)

    def _settings(self, experiment: Experiment, default: float, paper: float, validations: int) -> TrainSettings:
        steps = {"smoke": SMOKE_STEPS, "default": default, "paper": paper}[experiment.budget]
        validations = min(validations, 2) if experiment.budget == "smoke" else validations
        every = math.ceil((experiment.steps or steps) / validations)
        steps = experiment.steps or every * validations
        if experiment.optimiser == "sgd":
            return WithMomentum(steps, SGD_RATE, validate_every=every, keep_last=True)
        return TrainSettings(steps, self.rate, cosine=True, validate_every=every, keep_last=True)


_SIGN_SIZES = (74, 592, 4710, 37_890)
LENET = Schedule((50, 500, 5000, 50_000), 2e-3, 600, 28, 15_625, validations=20)
ALEXNET = Schedule(_SIGN_SIZES, 2e-3, 1200, 21, 11_840, repetitions=4, validations=20)
RESNET = Schedule(_SIGN_SIZES, 2e-3, 400, 40, 11_840, repetitions=3, validations=5)
PERCEPTRON = Schedule((24, 120, 442), 5e-4, 12_000, 100, 10_000, repetitions=10)

"""What each study trains: a list of trials, each of which is repeated."""

import dataclasses
from collections.abc import Iterator, Sequence

from informed_np.core.errors import InputError
from informed_np.experiments.pretrain.arms import ARMS, COPIES, Arm
from informed_np.experiments.pretrain.problems import Problem
from informed_np.experiments.settings import Experiment

_IMAGE_ARMS = tuple(name for name, arm in ARMS.items() if not arm.imagenet)
STUDY_ARMS = {
    "mnist": _IMAGE_ARMS,
    "gtsrb": _IMAGE_ARMS,
    "co2": ("default", "prototypes", "concurrent", "combined"),
    "augmentation": ("default", "prototypes_augmented", "samples_augmented"),
    "layers": ("prototypes_augmented", "imagenet", "imagenet_prototypes"),
    "imagenet": ("default", "prototypes_augmented", "imagenet", "imagenet_prototypes"),
}
VARIED = {"augmentation": ["data", "copies"], "layers": ["network", "kept_layers"]}
_COPIES = {"smoke": (1, COPIES), "default": (1, 5, 25, COPIES), "paper": (1, 2, 5, 10, 20, 50, COPIES)}
# The paper scores the layers after one epoch in ten. The default budget's fine-tuning is already short.
_EARLY = {"smoke": 1.0, "default": 0.3, "paper": 0.1}


@dataclasses.dataclass(frozen=True)
class Trial:
    """One arm, fine-tuned on `size` real examples for a `share` of the default steps.

    Only the first `kept_layers` keep what they learnt before; None is all.
    """

    problem: Problem
    model: str
    size: int
    copies: int = COPIES
    kept_layers: int | None = None
    share: float = 1.0

    @property
    def arm(self) -> Arm:
        return ARMS[self.model]

    @property
    def versions(self) -> int:
        return self.copies if self.arm.augmented and self.problem.augment else 1

    @property
    def label(self) -> str:
        """Its name in checkpoints and timings."""
        if self.kept_layers is not None:
            return f"{self.model}-{self.size}-k{self.kept_layers}"
        return f"{self.model}-{self.size}" + ("" if self.copies == COPIES else f"-x{self.copies}")

    @property
    def columns(self) -> dict[str, object]:
        return {
            "model": self.model,
            "knowledge": self.problem.knowledge if self.arm.first == "prototypes" or self.arm.concurrent else "none",
            "n_context": self.size,
            "data": self.problem.data.name,
            "network": self.problem.network,
            "copies": self.versions if self.arm.first else 0,
            "kept_layers": self.kept_layers,
        }


def sizes_of(study: str, problem: Problem, experiment: Experiment) -> tuple[list[int], list[int]]:
    """The sizes that the data allows, and those that it does not."""
    default = problem.schedule.default_sizes(experiment)
    capacity = problem.data.room
    if study == "layers" and experiment.budget != "smoke":
        default = default[1:2]
    elif study == "augmentation" and experiment.budget == "default":
        default = default[:1]
    wanted = experiment.chosen_sizes(default)
    if wanted[0] > capacity:
        raise InputError(f"The data has {capacity:,} examples to train on, and the smallest size is {wanted[0]:,}.")
    return [size for size in wanted if size <= capacity], [size for size in wanted if size > capacity]


def trials_of(study: str, problem: Problem, names: Sequence[str], experiment: Experiment) -> Iterator[Trial]:
    for size in sizes_of(study, problem, experiment)[0]:
        for name in names:
            if study == "augmentation" and ARMS[name].first:
                yield from (Trial(problem, name, size, copies) for copies in _COPIES[experiment.budget])
            elif study != "layers":
                yield Trial(problem, name, size)
            elif ARMS[name].imagenet == (problem.published is not None):
                # ImageNet's last layer is for other classes, so there is none to keep.
                most = problem.depth if ARMS[name].first else problem.depth - 1
                counts = (0, most) if experiment.budget == "smoke" else range(most + 1)
                yield from (Trial(problem, name, size, kept_layers=k, share=_EARLY[experiment.budget]) for k in counts)

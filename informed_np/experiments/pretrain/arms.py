"""The ways of starting and fine-tuning a network that a run compares: the values of its `model` column."""

import dataclasses
from typing import Literal

COPIES = 100  # Versions of each prototype, where they are augmented.
# Before the prototypes, the paper keeps ImageNet's first five layers of eight. Of ResNet-18's six, that is four.
LAYERS_UNDER_PROTOTYPES = 4


@dataclasses.dataclass(frozen=True)
class Arm:
    """`first` is what is learnt before the real data. With `concurrent`, prototypes join each batch of that too."""

    description: str
    first: Literal["prototypes", "samples", "means"] | None = None
    augmented: bool = False
    concurrent: bool = False
    imagenet: bool = False


ARMS = {
    "default": Arm("starts from random weights"),
    "prototypes": Arm("first learns the prototypes", "prototypes"),
    "prototypes_augmented": Arm("first learns augmented versions of the prototypes", "prototypes", augmented=True),
    "samples": Arm("first learns one more real example of each class", "samples"),
    "samples_augmented": Arm("first learns augmented versions of those examples", "samples", augmented=True),
    "mean_prototypes": Arm("first learns each class's mean over all training images", "means"),
    "concurrent": Arm("has prototypes added to each batch of real data", augmented=True, concurrent=True),
    "combined": Arm("learns the prototypes both first and alongside", "prototypes", augmented=True, concurrent=True),
    "imagenet": Arm("starts from weights trained on ImageNet", imagenet=True),
    "imagenet_prototypes": Arm(
        "keeps the early layers of those, and then learns augmented prototypes",
        "prototypes",
        augmented=True,
        imagenet=True,
    ),
}

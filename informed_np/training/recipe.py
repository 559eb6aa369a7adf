"""The hyperparameters with which one model is built and trained."""

import dataclasses
from typing import Any, Self

from informed_np.training.settings import TrainSettings


@dataclasses.dataclass(frozen=True)
class Recipe:
    """`options` go to the model's class. An episode has 0 to `context` context points, and `targets` targets."""

    options: dict[str, Any]
    training: TrainSettings
    batch: int
    context: int
    targets: int
    members: int = 1

    def overridden(
        self, steps: int | None, rate: float | None = None, targets: int | None = None, **options: Any
    ) -> Self:
        """A copy with the user's overrides. None keeps the recipe's value."""
        chosen = self.options | {name: value for name, value in options.items() if value is not None}
        training = dataclasses.replace(
            self.training, steps=steps or self.training.steps, learning_rate=rate or self.training.learning_rate
        )
        return dataclasses.replace(self, options=chosen, training=training, targets=targets or self.targets)

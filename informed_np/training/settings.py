"""Training settings, and the optimiser that they define."""

import dataclasses
from typing import Any

import jax
import optax

from informed_np.core.errors import check_range, check_whole


@dataclasses.dataclass(frozen=True)
class TrainSettings:
    """Adam, by default at the INP paper's constant rate.

    Attributes:
        steps: The number of optimiser steps.
        learning_rate: The constant rate, or with `cosine` the peak.
        cosine: Warm up for a twentieth of the steps, then let the rate fall to near zero.
        weight_decay: Decoupled decay, of the kernels of layers only.
        clip: The largest gradient norm.
        validate_every: Steps between validations. Logging and saving happen at the same times.
        patience: Stop after this many validations without a new best. None never stops early.
        keep_last: Return the last weights, and not those that validated best.

    Examples:
        >>> import informed_np as inp
        >>> settings = inp.TrainSettings(2000, learning_rate=3e-3, cosine=True, patience=4)
        >>> settings.steps // settings.validate_every
        8
    """

    steps: int
    learning_rate: float = 1e-3
    _: dataclasses.KW_ONLY
    cosine: bool = False
    weight_decay: float = 0.0
    clip: float = 10.0
    validate_every: int = 250
    patience: int | None = None
    keep_last: bool = False

    def __post_init__(self) -> None:
        check_whole("steps", self.steps, 1)
        check_range("validate_every", self.validate_every, 1)
        check_range("learning_rate", self.learning_rate, 0)

    def optimiser(self) -> optax.GradientTransformation:
        rate: optax.ScalarOrSchedule = self.learning_rate
        if self.cosine:
            peak, warmup = self.learning_rate, min(self.steps // 20, 100)
            rate = optax.warmup_cosine_decay_schedule(peak / 10, peak, warmup, self.steps, peak / 200)
        # On one flat vector Adam is a few large operations, which compile and run faster than many small ones.
        adam = optax.flatten(optax.chain(optax.clip_by_global_norm(self.clip), optax.scale_by_adam(b2=0.99)))
        decay = optax.add_decayed_weights(self.weight_decay, mask=_kernels) if self.weight_decay else optax.identity()
        return optax.chain(adam, decay, optax.scale_by_learning_rate(rate))


def _kernels(params: Any) -> Any:
    return jax.tree.map_with_path(lambda path, _: "kernel" in jax.tree_util.keystr(path), params)

"""A smooth, rising map that evens out skewed numbers, such as doses from 0.001 to 1,000."""

import dataclasses
from collections.abc import Callable
from typing import Self

import numpy as np
from jaxtyping import Float

Numbers = Float[np.ndarray, "*shape"]
_QUANTILES = (np.arange(200) + 0.5) / 200
# Against one minus the correlation with the wanted spread: the cost of any bend, and of each tenfold sharper one.
_COST, _COST_OF_SHARPNESS = 0.015, 0.0012


@dataclasses.dataclass(frozen=True)
class Bend:
    """Straight within about `width` of `centre`, and logarithmic farther out."""

    centre: float
    width: float

    @classmethod
    def evening(cls, values: Float[np.ndarray, " values"], wanted: Callable[[Numbers], Numbers]) -> Self | None:
        """The bend that best gives the values the `wanted` quantile function, or None if they need none.

        It bends about one of their ends or their middle, so the choice does not depend on their units.
        """
        ordered = np.quantile(values, _QUANTILES, method="inverted_cdf")
        low, high = values.min(), values.max()
        ordered[[0, -1]] = low, high  # One far value would otherwise squeeze the rest unseen.
        if len(np.unique(ordered)) < 3:
            return None
        widths = (high - low) * 10.0 ** np.arange(0, -9, -0.25)
        bends = [cls(float(centre), float(width)) for centre in (low, high, np.median(values)) for width in widths]
        candidates = np.stack([(ordered - low) / (high - low), *(bend(ordered) for bend in bends)])
        misfits = 1 - np.corrcoef(candidates, wanted(_QUANTILES))[-1, :-1]
        costs = np.r_[0, [_COST + _COST_OF_SHARPNESS * np.log10((high - low) / bend.width) for bend in bends]]
        return [None, *bends][np.round(misfits + costs, 7).argmin()]

    def __call__(self, values: Numbers) -> Numbers:
        return np.arcsinh((values - self.centre) / self.width)

    def inverse(self, bent: Numbers) -> Numbers:
        return self.centre + self.width * np.sinh(bent)


def bent(bend: Bend | None, values: Numbers) -> Numbers:
    return values if bend is None else bend(values)

"""An x column, and its map to the range that models work on."""

import dataclasses
from typing import Self

import numpy as np
import pandas as pd
from jaxtyping import Float

from informed_np.core.errors import InputError
from informed_np.curves.columns.standardisation import quantise
from informed_np.models.extrapolation import EDGE
from informed_np.tables.parsing.kinds import HOUR_KINDS, in_words
from informed_np.tables.parsing.numbers import Values
from informed_np.tables.x_columns import XColumn

MOST_KNOTS = 512


@dataclasses.dataclass(frozen=True)
class Axis(XColumn):
    """A piecewise linear map from `knots`, in the user's units, to `places`, their standardised positions.

    It mostly evens out the training values, so that doses from 0.001 to 1,000, or readings that crowd at the start,
    get the resolution that they were measured at.
    """

    knots: tuple[float, ...]
    places: tuple[float, ...]

    @classmethod
    def of(cls, column: XColumn, values: Values) -> Self:
        knots, counts = np.unique(values, return_counts=True)
        if len(knots) < 2:
            only = in_words(column.shown_as, knots[0])
            raise InputError(f"The x column {column.name!r} is {only} in every reading: there is no curve.")
        even = np.linspace(0, 1, len(knots))
        if len(knots) > MOST_KNOTS or np.median(counts) < 3:  # No shared grid: a few quantiles will do.
            levels = np.linspace(0, 1, 9 if len(values) < 2000 else 17)
            knots, first = np.unique(np.quantile(values, levels, method="nearest"), return_index=True)
            even = levels[first] / levels[first[-1]]
        shares = 0.8 * even + 0.2 * (knots - knots[0]) / (knots[-1] - knots[0])
        return cls(**vars(column), knots=tuple(knots.tolist()), places=tuple((EDGE * (2 * shares - 1)).tolist()))

    def standardise(self, values: Values) -> Values:
        low, high = self.knots[0], self.knots[-1]
        beyond = np.clip((values - np.clip(values, low, high)) / (high - low), -1e6, 1e6)
        return quantise(np.interp(values, self.knots, self.places) + 2 * EDGE * beyond)

    def restore(self, standard: Values) -> Values:
        """The inverse of `standardise`, within the training range."""
        return np.interp(standard, self.places, self.knots)

    @property
    def span(self) -> str:
        return f"{in_words(self.shown_as, self.knots[0])} to {in_words(self.shown_as, self.knots[-1])}"


def usual_targets(
    axes: tuple[Axis, ...], x: Float[np.ndarray, "readings inputs"]
) -> Float[np.ndarray, "targets inputs"]:
    """Where to predict if the user doesn't say: the training tasks' shared grid, or else a spread over their range."""
    grid = pd.DataFrame(x).drop_duplicates()
    if len(grid) <= min(MOST_KNOTS * len(axes), len(x) / 3):
        return grid.sort_values(list(grid)).to_numpy()
    count = 101 if len(axes) == 1 else max(round(500 ** (1 / len(axes))), 2)
    lines = [_rounded(axis, axis.restore(np.linspace(-EDGE, EDGE, count))) for axis in axes]
    return np.stack(np.meshgrid(*lines, indexing="ij"), axis=-1).reshape(-1, len(axes))


def _rounded(axis: Axis, values: Values) -> Float[np.ndarray, " distinct"]:
    """Times and dates to whole seconds or days, so that a table shows exactly what was predicted."""
    if axis.shown_as not in (*HOUR_KINDS, "date"):
        return values
    per_day = 1 if np.all(np.mod(axis.knots, 1) == 0) else 86_400
    unit = 3600 if axis.kind in HOUR_KINDS else per_day
    return np.unique(np.round(values * unit) / unit)

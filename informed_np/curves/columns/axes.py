"""An x column, and its map to the range that models work on."""

import dataclasses
from typing import Self

import numpy as np
import pandas as pd
from jaxtyping import Float

from informed_np.core.errors import InputError
from informed_np.core.limits import EDGE
from informed_np.curves.columns.bend import Bend, bent
from informed_np.curves.columns.standardisation import quantise
from informed_np.tables.parsing.kinds import HOUR_KINDS, in_words
from informed_np.tables.parsing.numbers import Values
from informed_np.tables.x_columns import XColumn

_LARGEST_GRID = 512


@dataclasses.dataclass(frozen=True)
class Axis(XColumn):
    """A map from the user's units to standardised x: the `bend`, and then straight from `knots` to `places`.

    The bend gives readings that crowd at the start the resolution that they were measured at. The knots are the ends of
    training's range. Only a model folder of format 1 has more between them, and no bend.
    """

    knots: tuple[float, ...]
    places: tuple[float, ...]
    bend: Bend | None

    @classmethod
    def of(cls, column: XColumn, values: Values) -> Self:
        if values.min() == values.max():
            only = in_words(column.shown_as, values[0])
            raise InputError(f"The x column {column.name!r} is {only} in every reading: there is no curve.")
        knots = float(values.min()), float(values.max())
        return cls(**vars(column), knots=knots, places=(-EDGE, EDGE), bend=Bend.evening(values, lambda levels: levels))

    def standardise(self, values: Values) -> Values:
        knots, values = bent(self.bend, np.array(self.knots)), bent(self.bend, values)
        beyond = np.clip((values - np.clip(values, knots[0], knots[-1])) / np.ptp(knots), -1e6, 1e6)
        return quantise(np.interp(values, knots, self.places) + 2 * EDGE * beyond)

    def restore(self, standard: Values) -> Values:
        """The inverse of `standardise`."""
        knots, beyond = bent(self.bend, np.array(self.knots)), (standard - np.clip(standard, -EDGE, EDGE)) / (2 * EDGE)
        values = np.interp(standard, self.places, knots) + beyond * np.ptp(knots)
        values = values if self.bend is None else self.bend.inverse(values)
        return np.where(np.abs(standard) == EDGE, np.interp(standard, self.places, self.knots), values)

    @property
    def span(self) -> str:
        return f"{in_words(self.shown_as, self.knots[0])} to {in_words(self.shown_as, self.knots[-1])}"


def usual_targets(
    axes: tuple[Axis, ...], x: Float[np.ndarray, "readings inputs"]
) -> Float[np.ndarray, "targets inputs"]:
    """Where to predict if the user doesn't say: the training tasks' shared grid, or else a spread over their range."""
    grid = pd.DataFrame(x).drop_duplicates()
    if len(grid) <= min(_LARGEST_GRID * len(axes), len(x) / 3):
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

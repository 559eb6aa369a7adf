"""An x column, and its map to the range that models work on."""

import dataclasses
from typing import Self

import numpy as np
import pandas as pd
from jaxtyping import Float

from informed_np.core.errors import InputError, warn
from informed_np.curves.columns.standardisation import quantise
from informed_np.models.extrapolation import EDGE
from informed_np.tables.kinds import Values, day_of_year, in_words
from informed_np.tables.layouts import Readings

MOST_KNOTS = 512
_PERIODS = {"time": 24, "day_of_year": 365}


@dataclasses.dataclass(frozen=True)
class Axis:
    """A piecewise linear map from `knots`, in the user's units, to `places`, their standardised positions.

    It mostly evens out the training values, so that doses from 0.001 to 1,000, or readings that crowd at the start,
    get the resolution that they were measured at. If tasks run through midnight or New Year, a value below `cut`
    belongs to the next day or year, so that 02:00 is 26:00.
    """

    name: str
    kind: str
    knots: tuple[float, ...]
    places: tuple[float, ...]
    cut: float | None = None

    @classmethod
    def of(cls, name: str, kind: str, values: Values) -> Self:
        knots, counts = np.unique(values, return_counts=True)
        if len(knots) < 2:
            only = in_words(kind, knots[0])
            raise InputError(f"The x column {name!r} is {only} in every reading: there is no curve.")
        even = np.linspace(0, 1, len(knots))
        if len(knots) > MOST_KNOTS or np.median(counts) < 3:  # No shared grid: a few quantiles will do.
            levels = np.linspace(0, 1, 9 if len(values) < 2000 else 17)
            knots, first = np.unique(np.quantile(values, levels, method="nearest"), return_index=True)
            even = levels[first] / levels[first[-1]]
        shares = 0.8 * even + 0.2 * (knots - knots[0]) / (knots[-1] - knots[0])
        return cls(name, kind, tuple(knots.tolist()), tuple((EDGE * (2 * shares - 1)).tolist()))

    def unwrap(self, values: Values) -> Values:
        return _unwrap(self.kind, values, self.cut)

    def standardise(self, values: Values) -> Values:
        low, high = self.knots[0], self.knots[-1]
        beyond = np.clip((values - np.clip(values, low, high)) / (high - low), -1e6, 1e6)
        return quantise(np.interp(values, self.knots, self.places) + 2 * EDGE * beyond)

    def restore(self, standard: Values) -> Values:
        """The inverse of `standardise`, within the training range."""
        return np.interp(standard, self.places, self.knots)

    @property
    def span(self) -> str:
        return f"{in_words(self.kind, self.knots[0])} to {in_words(self.kind, self.knots[-1])}"


def learn_axis(readings: Readings, column: int, name: str, may_change: bool) -> tuple[Axis, Values]:
    """Tasks must share their x. Dates that don't become the time of day or the day of the year, if that helps."""
    kind, values = readings.kinds[column], readings.x[:, column]
    if kind == "date" and may_change and _overlap(values, readings.task) < 0.5:
        ranges = pd.Series(values).groupby(readings.task).agg(["min", "max"])
        longest = (ranges["max"] - ranges["min"]).max()
        hours = np.round(values % 1 * 86_400, 3) / 3600
        overnight = longest < 1 and _cut("time", hours) is not None
        if overnight or (np.floor(ranges["min"]) == np.floor(ranges["max"])).all():
            kind, values = "time", hours
        elif longest < 366 and _overlap(day_of_year(values), readings.task) >= 0.5:
            kind, values = "day_of_year", day_of_year(values)
    cut = _cut(kind, values)
    values = _unwrap(kind, values, cut)
    if _overlap(values, readings.task) < 0.15:
        advice = "Give x as the time since each began."
        warn(f"The tasks hardly overlap in {name!r}, so one says little of another. {advice}")
    return dataclasses.replace(Axis.of(name, kind, values), cut=cut), values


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
    if axis.kind not in ("time", "date"):
        return values
    per_day = 1 if np.all(np.mod(axis.knots, 1) == 0) else 86_400
    unit = 3600 if axis.kind == "time" else per_day
    return np.unique(np.round(values * unit) / unit)


def _overlap(values: Values, task: np.ndarray) -> float:
    """The share of the whole range that the longer tasks cover."""
    ranges = pd.Series(values).groupby(task).agg(["min", "max"])
    return float((ranges["max"] - ranges["min"]).quantile(0.9) / np.ptp(values)) if np.ptp(values) else 1.0


def _cut(kind: str, values: Values) -> float | None:
    """The middle of the idle stretch, if readings run through midnight or New Year and stop for long elsewhere."""
    seen = np.unique(values)
    if kind not in _PERIODS or len(seen) < 4 or seen[0] < 0:
        return None
    gaps, across = np.diff(seen), seen[0] + _PERIODS[kind] - seen[-1]
    widest = int(np.argmax(gaps))
    usual = np.delete(gaps, widest).max()
    # Times since a dose also thin out before 24:00, but their gaps grow gradually.
    runs_through = (across > 0 or kind != "time") and across <= 2 * usual
    idle = gaps[widest] > max(3 * usual, _PERIODS[kind] / 6)
    return float(seen[widest] + gaps[widest] / 2) if runs_through and idle else None


def _unwrap(kind: str, values: Values, cut: float | None) -> Values:
    return values if cut is None else np.where(values < cut, values + _PERIODS[kind], values)

"""An input: what training saw of it, its map to a model's columns, and how its gaps are bridged."""

import dataclasses
from collections.abc import Sequence
from statistics import NormalDist
from typing import Self

import numpy as np
from jaxtyping import Float, Int

from informed_np.curves.columns.bend import Bend, bent
from informed_np.tables.inputs import InputReader, InputRows

InputValues = Float[np.ndarray, "rows input_columns"]
_PAIRS = 20_000


@dataclasses.dataclass(frozen=True)
class InputColumn(InputReader):
    """Within `reach` along x, a task's input says more of its value than other tasks' do. None is any distance."""

    centre: float = 0.0
    scale: float = 1.0
    low: float = 0.0
    high: float = 0.0
    bend: Bend | None = None
    reach: float | None = None

    @classmethod
    def of(cls, reader: InputReader, task: Int[np.ndarray, " rows"], x: np.ndarray, values: np.ndarray) -> Self:
        """The rows are sorted by task and x."""
        task, x, values = (part[~np.isnan(values)] for part in (task, x, values))
        bend = None if reader.levels else Bend.evening(values, np.vectorize(NormalDist().inv_cdf))
        even = np.sort(bent(bend, values))
        centre, scale, low, high = map(float, (even.mean(), even.std() or 1, values.min(), values.max()))
        column = cls(**vars(reader), centre=centre, scale=scale, low=low, high=high, bend=bend)
        return dataclasses.replace(column, reach=_reach(task, x, column.encode(values)))

    @property
    def size(self) -> int:
        return len(self.levels) if len(self.levels) > 2 else 1

    def encode(self, values: Float[np.ndarray, " rows"]) -> Float[np.ndarray, "rows size"]:
        """A gap stays NaN. Far outside its training range a model's answer means nothing."""
        if self.size > 1:
            return np.where(np.isnan(values), np.nan, values == np.arange(self.size)[:, None]).T * 2 - 2 / self.size
        extent = self.high - self.low
        return ((bent(self.bend, np.clip(values, self.low - extent, self.high + extent)) - self.centre) / self.scale)[
            :, None
        ]


def bridged(
    columns: Sequence[InputColumn],
    task: Int[np.ndarray, " rows"],
    x: Float[np.ndarray, " rows"],
    values: InputValues,
    known: InputRows,
) -> InputValues:
    """With each gap filled from the task's own nearby values: a number along a line, and a label from before it."""
    values = values.copy()
    for index, column in enumerate(columns):
        gaps, given = np.isnan(values[:, index]), ~np.isnan(known.values[:, index])
        if not (gaps.any() and given.any()):
            continue
        order = np.flatnonzero(given)[np.lexsort((known.x[given], known.task[given]))]
        owner, at, value = known.task[order], known.x[order], known.values[order, index]
        after = np.searchsorted(owner + 1j * at, task[gaps] + 1j * x[gaps], "right")
        near = np.clip([after - 1, after], 0, len(order) - 1)
        distances = np.where(owner[near] == task[gaps], np.abs(at[near] - x[gaps]), np.inf)
        weights = 1 / (distances + 1e-200)
        if column.levels:
            weights[1] *= weights[0] == 0
        is_near = distances.min(axis=0) <= (1e300 if column.reach is None else column.reach)
        mean = (weights / np.maximum(weights.sum(axis=0), 1e-300) * value[near]).sum(axis=0)
        values[gaps, index] = np.where(is_near, mean, np.nan)
    return values


def _reach(task: Int[np.ndarray, " rows"], x: Float[np.ndarray, " rows"], encoded: np.ndarray) -> float | None:
    """How far apart two values of one task may be, and still typically differ by less than a value does from the mean."""
    rng = np.random.default_rng(0)
    first = rng.integers(len(task), size=_PAIRS)
    second = rng.integers(np.searchsorted(task, task[first]), np.searchsorted(task, task[first], "right"))
    distances = np.abs(x[first] - x[second])
    order = np.argsort(distances, kind="stable")[(distances == 0).sum() :]
    changes = ((encoded[first] - encoded[second]) ** 2).sum(axis=1)
    reach = 0.0
    for pairs in np.array_split(order, 20):
        if len(pairs) and changes[pairs].mean() > 0.8 * encoded.var(axis=0).sum():
            return reach
        reach = float(distances[pairs].max(initial=reach))
    return None

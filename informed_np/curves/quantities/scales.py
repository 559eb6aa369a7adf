"""Units of about one for x and y, in which float32 can measure any curve, and the way to them and back."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Bool, Float, Int

from informed_np.core.link import LINEAR, LOG
from informed_np.curves.columns.standardisation import Standardiser
from informed_np.curves.quantities.measures import MEASURES, Terms
from informed_np.curves.statements.condition import SHAPES, X_MEASURES, Condition, Statement

PerOutput = Float[ArrayLike, "*tasks outputs"]
_HEIGHTS = ("value", "peak", "mean")
_STRICTNESS = 2e-6  # So that no curve is both above a level and below it.


class Heights(NamedTuple):
    """`Standardiser.restore` for a curve beneath the noise, on the device, giving (y − origin) / unit."""

    form: PerOutput
    centre: PerOutput
    scale: PerOutput
    half_gap: PerOutput
    gain: PerOutput
    low: PerOutput
    high: PerOutput
    low_edge: PerOutput
    high_edge: PerOutput

    def __call__(self, standard: Float[Array, "draws points outputs"]) -> Float[Array, "draws points outputs"]:
        form, centre, scale, half_gap, gain, low, high, low_edge, high_edge = (jnp.asarray(p)[None, None] for p in self)

        def bounded(y: Array) -> Array:
            y = jnp.where(y - low < low_edge, low + low_edge**2 / (2 * low_edge - (y - low)), y)
            return jnp.where(high - y < high_edge, high - high_edge**2 / (2 * high_edge - (high - y)), y)

        def bent() -> Array:
            large = jnp.exp(jnp.clip(centre + scale * standard, -40, 40))
            small = 1 / large
            curved = half_gap + (large - small) * jnp.sqrt(0.25 + (half_gap / (large + small)) ** 2)
            return bounded(jnp.where(form == LINEAR, standard, jnp.where(form == LOG, large, gain * curved)))

        return jax.lax.cond((form == LINEAR).all(), lambda: bounded(standard), bent)


class Scales(NamedTuple):
    """For a batch of tasks, whose grids run from `first` for a `length`. `bounds` are y's, in the user's units."""

    units: Standardiser
    bounds: Float[np.ndarray, "tasks outputs 2"]
    origin: Float[np.ndarray, " outputs"]
    unit: Float[np.ndarray, " outputs"]
    first: Float[np.ndarray, " tasks"]
    length: Float[np.ndarray, " tasks"]

    @classmethod
    def of(
        cls, units: Standardiser, lifted: Bool[np.ndarray, "tasks outputs 2"], x: Float[np.ndarray, "tasks points"]
    ) -> Self:
        link = units.link
        spread = np.ptp(link.inverse(np.array([[-1.0], [1.0]])), axis=0) / 2
        origin = np.where(link.form == LINEAR, link.centre, link.first * (link.form != LOG))
        unit = np.where(link.form == LOG, link.inverse(0 * spread), spread)
        return cls(units, units.bounds(lifted), origin, unit, x[:, 0], x[:, -1] - x[:, 0])

    def of_tasks(self, tasks: Int[np.ndarray, " chosen"]) -> Self:
        return self._replace(bounds=self.bounds[tasks], first=self.first[tasks], length=self.length[tasks])

    def heights(self) -> Heights:
        link, edges = self.units.link, self.units.soft_edges / self.unit[:, None]
        is_linear, bounds = link.form == LINEAR, (self.bounds - self.origin[:, None]) / self.unit[:, None]
        parts = np.broadcast_arrays(
            link.form, np.where(is_linear | (link.form == LOG), 0, link.centre), np.where(is_linear, 1, link.scale),
            (link.second - link.first) / (2 * link.width), link.width / self.unit, *np.moveaxis(bounds, 2, 0), *edges.T,
        )  # fmt: skip
        return Heights._make(np.clip(part, -1e30, 1e30).astype(np.float32) for part in parts)

    def line(self, task: int, condition: Condition) -> tuple[float, float]:
        """The offset and the factor that take a condition's measure to the user's units."""
        origin, unit, length = self.origin[condition.output], self.unit[condition.output], self.length[task]
        lines = dict.fromkeys(X_MEASURES, (self.first[task], length)) | dict.fromkeys(_HEIGHTS, (origin, unit))
        lines |= dict.fromkeys(("slope", "steepest"), (0, unit / length)) | {"time_above": (0, length)}
        lines["area"] = origin * (condition.end - condition.start), unit * length
        return lines.get(condition.measure, (0, unit))

    def terms(self, statements: Sequence[Sequence[Statement]], size: int) -> Terms:
        """Of each task's statements, padded with conditions of the statement −1."""
        table = np.zeros((len(Terms._fields), len(statements), size))
        table[-1] = -1
        for task, own in enumerate(statements):
            rows = [(*self._row(task, each), index) for index, one in enumerate(own) for each in one.conditions]
            table[:, task, : len(rows)] = np.transpose(rows) if rows else 0
        kinds = (np.int32, np.int32, *[np.float32] * 6, bool, np.int32)
        return Terms._make(part.astype(kind) for part, kind in zip(table.clip(-1e30, 1e30), kinds, strict=True))

    def _row(self, task: int, condition: Condition) -> tuple[float, ...]:
        measure, output, start, end, sign, level, low, high, outside, _ = condition
        if measure in _HEIGHTS:  # A curve may rest on a bound of y, and then keeps to it.
            least, most = self.bounds[task, output]
            low, high = (-np.inf if low <= least else low), (np.inf if high >= most else high)
        if measure == "time_above":  # Likewise it may be above a level all the time, or not at all.
            low, high = (low - 1e-4 * (end - start) if low > 0 else low), high + 1e-4 * (end - start)
        (offset, factor), margin = self.line(task, condition), -_STRICTNESS if outside else _STRICTNESS
        low, high = (low - offset) / factor, (high - offset) / factor
        low, high = (
            low + margin * (1 + min(abs(low), 1e30)),
            high - margin * (1 + min(abs(high), 1e30)) * (measure not in SHAPES),
        )
        start, end = ((x - self.first[task]) / self.length[task] for x in (start, end))
        level = (level - self.origin[output]) / self.unit[output]
        return list(MEASURES).index(measure), output, start, end, sign, level, low, high, outside

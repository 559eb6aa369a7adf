"""Between users' y and the standardised y that models see. On the host, in float64.

A model's value passes through the link's inverse, is then held within the bounds, and for a stated count is rounded. So
a reading at a bound and a count, like a censored reading, each tell of an interval of the model's values.
"""

import dataclasses
import functools
from typing import Self

import numpy as np
from jaxtyping import Bool, Float, Int

from informed_np.core.likelihoods import UNBOUNDED
from informed_np.core.link import BENT, LINEAR, LOG, Link
from informed_np.core.link_moments import Range
from informed_np.curves.columns.kinds_of_y import SMALL_COUNT, Kind

Values = Float[np.ndarray, "*batch outputs"]
Slack = Float[np.ndarray, "*batch outputs 2"]
# For each side, the bounds that a task's own readings have shown not to hold.
Lifted = Bool[np.ndarray, "*_tasks outputs 2"] | bool
_SIDES = np.array([-1.0, 1.0])


def quantise(standard: Float[np.ndarray, "..."]) -> Float[np.ndarray, "..."]:
    """To float32 on an even grid, so that the rounding left by a change of units seldom reaches a model."""
    return (np.round(standard * 2.0**16) / 2.0**16).astype(np.float32)


@dataclasses.dataclass(frozen=True)
class Standardiser:
    """`centre` and `scale` are those of log y if `log`, and otherwise of y after any bend that its kind has."""

    centre: tuple[float, ...]
    scale: tuple[float, ...]
    log: bool
    kinds: tuple[Kind, ...]

    @classmethod
    def of(cls, y: Values, log: bool, kinds: tuple[Kind, ...] | None = None) -> Self:
        outputs = y.shape[-1]
        plain = cls((0.0,) * outputs, (1.0,) * outputs, log, kinds or (Kind(),) * outputs)
        values = plain.standardise(y)
        centre, scale = (tuple(moment(values, axis=0).tolist()) for moment in (np.nanmean, np.nanstd))
        return dataclasses.replace(plain, centre=centre, scale=scale)

    @functools.cached_property
    def link(self) -> Link:
        forms = [LOG if self.log else LINEAR if kind.bend is None else BENT for kind in self.kinds]
        first, second, width = np.transpose([kind.bend or (0.0, 0.0, 1.0) for kind in self.kinds])
        return Link(np.array(forms), first, second, width, np.array(self.centre), np.array(self.scale))

    @property
    def is_whole(self) -> Bool[np.ndarray, " outputs"]:
        return self._each("whole")

    def standardise(self, y: Values) -> Values:
        return self.link(y)

    def restore(self, standard: Values, lifted: Lifted = False, rounded: bool = True) -> Values:
        """A reading is `rounded`: to a bound that it is near, or to a whole count. The curve beneath it is not."""
        y, bounds = self.link.inverse(standard), self.bounds(lifted)
        for side, sign in enumerate(_SIDES):
            bound, edge = bounds[..., side], self.soft_edges[:, side]
            if np.isfinite(bound).any():
                with np.errstate(invalid="ignore", divide="ignore"):
                    inside = sign * (bound - y)
                    y = np.where(inside < edge, bound - sign * np.nan_to_num(edge**2 / (2 * edge - inside)), y)
                y = np.where((inside >= 0) & (inside < self._hard_edges[:, side]) & rounded, bound, y)
        return np.where(self.is_whole & rounded, np.floor(y + 0.5), y)

    def threshold(self, y: Values, lifted: Lifted = False) -> Values:
        """The largest standardised value that is restored to at most y."""
        y, bounds = np.where(self.is_whole, np.floor(y), y), self.bounds(lifted)
        raw = y + self.is_whole / 2
        for side, sign in enumerate(_SIDES):
            inside, edge = sign * (bounds[..., side] - y), self.soft_edges[:, side]
            with np.errstate(invalid="ignore", divide="ignore"):
                raw = np.where(inside < edge, y + sign * (edge - inside) ** 2 / np.maximum(inside, 0), raw)
            raw = np.where(
                inside < self._hard_edges[:, side], bounds[..., side] - sign * self._hard_edges[:, side], raw
            )
        raw = np.where(y < bounds[..., 0], -np.inf, np.where(y >= bounds[..., 1], np.inf, raw))
        return np.clip(self.link(raw), -UNBOUNDED, UNBOUNDED)

    def bounds(self, lifted: Lifted = False) -> Float[np.ndarray, "*_tasks outputs 2"]:
        return np.where(lifted, _SIDES * np.inf, self._each("limits"))

    def outside(self, y: Values) -> Bool[np.ndarray, "*batch outputs 2"]:
        return _SIDES * y[..., None] > _SIDES * self.bounds()

    def at_edge(self, y: Values, lifted: Lifted = False) -> Bool[np.ndarray, "*batch outputs 2"]:
        inside = _SIDES * (self.bounds(lifted) - y[..., None])
        return (inside >= 0) & (inside < self._each("edges"))

    def slack(
        self,
        y: Values,
        sides: Int[np.ndarray, "*batch outputs"] | int = 0,
        rounded: bool | np.ndarray | None = None,
        lifted: Lifted = False,
    ) -> Slack:
        """How far below and above its own value each reading allows the model's to be.

        The readings that are `rounded` stand for half a unit each way. By default those are the small counts.
        """
        is_count = self._each("name") == "count"
        if rounded is None:
            rounded = is_count & (y == np.round(y)) & (y <= SMALL_COUNT)
        is_open = np.equal(np.expand_dims(sides, -1), _SIDES)
        at_edge = self.at_edge(y, lifted) & ~is_open[..., ::-1]
        if not (np.any(rounded) or at_edge.any() or is_open.any()):
            return np.zeros((*y.shape, 2), np.float32)
        # A count below 5 is at most 4, so its interval ends half a unit short of the limit.
        steps = np.where(is_open[..., ::-1], -0.5, 0.5) * np.expand_dims(rounded, -1)
        ends, inner = y[..., None] + _SIDES * steps, (self.bounds() - _SIDES * self._each("edges"))[:, ::-1]
        ends = np.moveaxis(np.where(at_edge[..., ::-1], inner, ends), -1, 0)
        with np.errstate(invalid="ignore"):
            slack = _SIDES * np.moveaxis(self.link(ends) - self.link(y), 0, -1)
        return np.nan_to_num(np.where(is_open | at_edge, UNBOUNDED, np.minimum(slack, UNBOUNDED))).astype(np.float32)

    def range(self, lifted: Lifted = False) -> Range:
        """For the moments. A model of format 1 has no span, and two standard deviations stand in."""
        bounds = np.moveaxis(self.bounds(lifted) - _SIDES * self.soft_edges / 2, -1, 0)
        spans = np.array([kind.span for kind in self.kinds], float).T
        spans = np.where(np.isnan(spans), 2 * _SIDES[:, None], self.link(spans))
        edges = np.moveaxis(self.bounds(lifted) - _SIDES * self._hard_edges, -1, 0)
        return Range.of(self.link, self.is_whole, *self.link(bounds), *self.link(edges), *spans)

    @property
    def _hard_edges(self) -> Float[np.ndarray, "outputs 2"]:
        return self._each("edges") * self._each("reached") * ~self.is_whole[:, None]

    @property
    def soft_edges(self) -> Float[np.ndarray, "outputs 2"]:
        return self._each("edges") * ~self._each("reached") * ~self.is_whole[:, None]

    def _each(self, name: str) -> np.ndarray:
        return np.array([getattr(kind, name) for kind in self.kinds])

"""The general prior, for each of a query's curves: in its own window, and under any shapes named for it."""

import dataclasses
import functools
import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

from informed_np.models.general.posterior import ShapePosterior
from informed_np.models.general.readings import Prepared, Slack, Values, Window, prepared
from informed_np.models.general.shapes import FAMILIES, Family, cycle_of, far_families

_NAMED_LEEWAY = 0.1
_FAR = 1.5  # In spans of the readings, from their middle. A stated level beyond that needs larger shapes.


class Named(NamedTuple):
    """That a curve has one of these shapes, or if `outside` none, with the probability `weight`.

    `sign` is 1 if it rises, −1 if it falls, and otherwise 0. A cycle may have a `period`.
    """

    names: tuple[str, ...]
    sign: int = 0
    period: float = 0.0
    outside: bool = False
    weight: float = 1.0


@dataclasses.dataclass(frozen=True, eq=False)
class LoneCurve:
    """Readings sorted by x. `window` stands where they show none. Statements name `levels` of y, up to x = `end`."""

    x: Values
    y: Values
    slack: Slack
    window: Window
    guard: bool = True
    named: Sequence[Named] = ()
    levels: Sequence[float] = ()
    end: float = 0.0

    @functools.cached_property
    def posterior(self) -> ShapePosterior:
        return ShapePosterior.of(*self._prepared[:2], self._families, self._shares[0], self._leeway)

    @functools.cached_property
    def prior(self) -> ShapePosterior:
        """The readings have set its window, and nothing else."""
        shapes = _prior(tuple(self._families), tuple(self._shares[0].ravel()), tuple(self._leeway.ravel()))
        return dataclasses.replace(shapes, window=self._prepared.window)

    @property
    def slips(self) -> Float[np.ndarray, " readings"]:
        """Each reading's chance of being one."""
        return self.posterior.weights @ self._prepared.dropped[self.posterior.components.kernel]

    @property
    def names(self) -> list[str]:
        """Of each component's shape."""
        return [self._families[family].names[sign] for family, sign in zip(*self._kinds, strict=True)]

    def holds(self, named: Named) -> Bool[np.ndarray, " components"]:
        return self._members(named)[self._kinds]

    @property
    def trust(self) -> Float[np.ndarray, "components named"]:
        """The probability that the expert was right about each named shape, if the curve is of a component."""
        return self._shares[1][self._kinds]

    @property
    def _kinds(self) -> tuple[Int[np.ndarray, " components"], Int[np.ndarray, " components"]]:
        return self.posterior.components.family, self.posterior.components.sign

    @functools.cached_property
    def _prepared(self) -> Prepared:
        return prepared(self.x, self.y, self.slack, self.window, self.guard)

    @functools.cached_property
    def _families(self) -> list[Family]:
        window = self._prepared.window
        cycles = [cycle_of(period) for period in sorted({self._period(each) for each in self.named} - {0})]
        reach = max(np.abs(window.y(np.array([window.middle, *self.levels]))))
        far = far_families(float(window.x(np.array(self.end))), reach) if reach > _FAR else []
        return [*FAMILIES, *far, *cycles]

    @property
    def _leeway(self) -> Float[np.ndarray, "families 2"]:
        """A curve keeps closer to a shape that the expert has rightly named."""
        vouched = (self._shares[1] * [not each.outside for each in self.named]).max(axis=2, initial=0)
        return 1 - (1 - _NAMED_LEEWAY) * vouched

    def _period(self, named: Named) -> float:
        return float(f"{named.period / self.window.length:.9g}")

    def _members(self, named: Named) -> Bool[np.ndarray, "families 2"]:
        period = self._period(named)
        members = [
            [name in named.names and period in (0, family.period) for name in family.names] for family in self._families
        ]
        return (np.array(members) & (named.sign != np.array([-1, 1]))) != named.outside

    @functools.cached_property
    def _shares(self) -> tuple[Float[np.ndarray, "families 2"], Float[np.ndarray, "families 2 named"]]:
        """The log prior of each family and sign, and each name's trust there. They mix as other statements do."""
        usual = np.array([family.shares for family in self._families], float)
        shares, right = np.zeros(usual.shape), np.zeros((*usual.shape, len(self.named)))
        for subset in itertools.product([False, True], repeat=len(self.named)):
            own, chance = usual, 1.0
            for each, is_right in zip(self.named, subset, strict=True):
                own, chance = (
                    (own * self._members(each), chance * each.weight) if is_right else (own, chance * (1 - each.weight))
                )
            if own.any():
                shares += chance * own / own.sum()
                right += (chance * own / own.sum())[..., None] * subset
        return np.log(shares / shares.sum()), right / shares[..., None]


@functools.lru_cache(4)  # Most curves have the same one, in their own window.
def _prior(families: tuple[Family, ...], log_shares: tuple[float, ...], leeway: tuple[float, ...]) -> ShapePosterior:
    empty = prepared(np.zeros(0), np.zeros(0), np.zeros((0, 2)), Window(0.0, 1.0, 0.0, 1.0), guard=False)
    return ShapePosterior.of(*empty[:2], families, np.reshape(log_shares, (-1, 2)), np.reshape(leeway, (-1, 2)))


@dataclasses.dataclass(frozen=True, eq=False)
class GeneralPrior:
    """With a curve for each task of one query. Their x is the user's, and their y is standardised."""

    curves: Sequence[LoneCurve] = ()

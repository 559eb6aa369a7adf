"""What values an output can take: as the user states it, or as its readings show."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from jaxtyping import Float

from informed_np.core.errors import InputError, check_choice
from informed_np.tables.readings import Readings
from informed_np.tables.table import matching

Y_KINDS = ("real", "positive", "count", "proportion")
Y_SCALES = ("auto", "linear")
YKind: TypeAlias = str | Mapping[str, str] | None
YRange: TypeAlias = Sequence[float | None] | Mapping[str, Sequence[float | None]] | None
Bounds = tuple[float | None, float | None]
Numbers = Float[np.ndarray, " readings"]
SMALL_COUNT = 30  # Past this, to round a count adds nothing to its noise.


class Stated(NamedTuple):
    kind: str | None = None
    bounds: Bounds | None = None


@dataclasses.dataclass(frozen=True)
class Kind:
    """Pairs are for the low side and the high one, and None is no bound.

    Attributes:
        name: One of `Y_KINDS`, or `bounded`.
        stated: Whether each bound is the user's. One that is only inferred gives way to a reading beyond it.
        whole: Whether quantiles and samples are whole numbers, which they are only for a stated count.
        edges: A reading this near to a bound says only that the curve is near it, or would lie beyond.
        reached: Whether training had a reading at the bound. If not, predictions approach it and never touch it.
        span: Of the training readings.
        bend: The `first`, `second` and `width` of a bent link.
    """

    name: str = "real"
    bounds: Bounds = (None, None)
    stated: tuple[bool, bool] = (False, False)
    whole: bool = False
    edges: tuple[float, float] = (0.0, 0.0)
    reached: tuple[bool, bool] = (False, False)
    span: Bounds = (None, None)
    bend: tuple[float, float, float] | None = None

    def __post_init__(self) -> None:
        check_choice("kind of y", self.name, (*Y_KINDS, "bounded"))

    @classmethod
    def of(cls, values: Numbers, stated: Stated, unit: str, log: bool) -> Self:
        """`values` has no gaps, and includes the limits of censored readings."""
        if stated.kind == "proportion" and stated.bounds in (None, (0, 1)) and np.isin(values, (0, 1)).all():
            stated = Stated("count", (0, 1))  # Outcomes, whose mean is the proportion.
        name, implied = _named(values, stated, unit, log)
        given = stated.bounds or (None, None)
        low, high = (other if own is None else own for own, other in zip(given, implied, strict=True))
        edges, reached = zip(*(_edge(values, bound, name, log) for bound in (low, high)), strict=True)
        is_stated = (
            log or stated.kind is not None or given[0] is not None,
            stated.kind is not None or given[1] is not None,
        )
        span = float(values.min()), float(values.max())
        return cls(name, (low, high), is_stated, stated.kind == "count", edges, reached, span)

    def bends(self, values: Numbers, at_the_top: bool) -> list[list[Self]]:
        """The scales to try besides the linear one: for each place to bend at, from mild to sharp."""
        low, high = self.bounds[0], self.bounds[1] if at_the_top else None
        places = [(point, point) for point in (low, high) if point is not None] or [(0.0, 0.0)]
        if low is not None and high is not None:
            places.append((low, high))
        families = []
        for first, second in places:
            gaps = np.minimum(np.abs(values - first), np.abs(values - second))
            sides = [side for side in (0, 1) if self.bounds[side] in (first, second)]
            widths = list(0.7 * np.quantile(gaps[gaps > 0], [0.9, 0.5, 0.15])) if gaps.any() else []
            if sides and widths:
                is_reached = any(self.reached[side] for side in sides)
                widths.append(max(gaps[gaps > 0].min() / (2 if is_reached else 1000), 1e-4 * (second - first)))
            kept = widths[:1]
            for width in widths[1:]:
                kept += [width] if width < kept[-1] / 2.5 else []
            families.append([self.bent(first, second, float(width)) for width in kept])
        return families

    def bent(self, first: float, second: float, width: float) -> Self:
        """A scale that is logarithmic up to a bound already keeps clear of it."""
        low, high = (
            min(edge, width) if bound in (first, second) and not reached and self.name != "count" else edge
            for bound, edge, reached in zip(self.bounds, self.edges, self.reached, strict=True)
        )
        return dataclasses.replace(self, bend=(first, second, width), edges=(low, high))

    @property
    def limits(self) -> tuple[float, float]:
        low, high = self.bounds
        return -np.inf if low is None else low, np.inf if high is None else high

    def in_words(self) -> str:
        low, high = (None if bound is None else f"{bound:g}" for bound in self.bounds)
        within = f"from {low} to {high}" if low and high else f"at least {low}" if low else f"at most {high}"
        noun = {"real": "any number", "positive": "never negative", "count": "a count", "proportion": "a proportion"}
        is_range = self.bounds != (None, None) and (
            self.name == "real" or (self.name == "count" and any(self.stated) and not self.whole)
        )
        if self.name == "bounded" or is_range:
            return within
        is_usual = self.bounds in ((None, None), (0, None)) or (self.name, self.bounds) == ("proportion", (0, 1))
        return noun[self.name] + ("" if is_usual else f", {within}")

    def scale_in_words(self, log: bool) -> str:
        if self.bend is None:
            return "a logarithmic scale" if log else "a linear scale"
        first, second, width = self.bend
        scale = "a logit scale" if first != second else "a logarithmic scale" + (f" from {first:g}" if first else "")
        if self.is_logarithmic:
            return scale
        return f"{scale} that is linear within {width:.2g} of {'its ends' if first != second else f'{first:g}'}"

    @property
    def is_logarithmic(self) -> bool:
        """Whether all the training readings lie where a bent scale is a plain logarithm or logit."""
        ends = [end for end in self.span if end is not None]
        if self.bend is None or any(min(ends) <= point <= max(ends) for point in self.bend[:2]):
            return False
        return all(abs(end - point) > 10 * self.bend[2] for end in ends for point in self.bend[:2])


def _named(values: Numbers, stated: Stated, unit: str, log: bool) -> tuple[str, Bounds]:
    """The kind, and the bounds that go with it."""
    is_piled = values.max() == 100 and (values == 100).sum() >= max(3, 0.02 * len(values))
    full = 100.0 if unit == "%" or is_piled else 1.0
    is_count = 0 <= values.min() <= SMALL_COUNT and (values == np.round(values)).all()
    if stated.kind is not None:
        return stated.kind, (None if stated.kind == "real" else 0.0, full if stated.kind == "proportion" else None)
    if log:
        return "positive", (0.0, None)
    if stated.bounds is not None:
        is_count = is_count and all(bound is None or bound == round(bound) for bound in stated.bounds)
        return "count" if is_count else "bounded", (None, None)
    if values.min() < 0:
        return "real", (None, None)
    top = full if full / 2 < values.max() <= full else None
    return "count" if is_count else "positive" if top is None else "proportion", (0.0, top)


def _edge(values: Numbers, bound: float | None, name: str, log: bool) -> tuple[float, bool]:
    """How near to the bound counts as at it, and whether any reading is."""
    if bound is None or (log and bound == 0):
        return 0.0, False
    gaps = np.abs(values - bound)
    nearest = gaps.min(initial=np.ptp(values), where=gaps > 0)
    return 0.5 if name == "count" else float(min(nearest / 2, 0.02 * values.std())), bool((gaps == 0).any())


def stated_kinds(outputs: Sequence[str], kinds: YKind, ranges: YRange, log: bool) -> list[Stated]:
    """For each output, from the arguments of `fit`."""
    found = []
    for kind, bounds in zip(_by_output(outputs, kinds, "y_kind"), _by_output(outputs, ranges, "y_range"), strict=True):
        if kind is not None:
            check_choice("kind of y", kind, Y_KINDS)
        low, high = checked = (None, None) if bounds is None else _bounds(bounds)
        goes_below = (low is not None and low < 0) or (high is not None and high <= 0)
        if goes_below and (log or kind not in (None, "real")):
            raise InputError(f"y_range goes below 0, which {'log_y' if log else f'the kind {kind}'} does not allow.")
        if kind == "count" and any(bound is not None and bound != round(bound) for bound in checked):
            raise InputError(f"The y_range of a count takes whole numbers, not {bounds}.")
        if log and kind == "real":
            raise InputError("log_y is for a positive y, so it does not go with the kind real.")
        found.append(Stated(kind, None if bounds is None else checked))
    return found


def check_stated(readings: Readings, outputs: Sequence[str], kinds: Sequence[Kind]) -> None:
    """Refuse a reading that can't be, by what the user has said of its column."""
    for name, kind, y, sides in zip(outputs, kinds, readings.y.T, readings.sides.T, strict=True):
        low, high = np.where(kind.stated, kind.limits, (-np.inf, np.inf))
        bad = ((y < low) & (sides <= 0)) | ((y > high) & (sides >= 0))
        bad |= kind.whole & (np.nan_to_num(y) % 1 != 0) & (sides == 0)
        if bad.any():
            rows = np.isin(np.arange(len(readings.table.cells)), readings.row[bad])
            readings.table.refuse(
                readings.table.column(name), rows, f"can't be, as the column is stated to be {kind.in_words()}."
            )


def _by_output(outputs: Sequence[str], given: Any, argument: str) -> list[Any]:
    if not isinstance(given, Mapping):
        return [given] * len(outputs)
    named = {next(iter(matching(str(name), outputs)), name): value for name, value in given.items()}
    for name in named:
        check_choice("y column", name, outputs, where=argument)
    return [named.get(output) for output in outputs]


def _bounds(given: Any) -> Bounds:
    try:
        ends = given.split(",") if isinstance(given, str) else list(given)
        low, high = (
            side * np.inf if end in (None, "") else float(end) for side, end in zip((-1, 1), ends, strict=True)
        )
    except (TypeError, ValueError):
        low = high = np.nan
    if not low < high:
        raise InputError(f"y_range takes a low bound and a higher one, such as 1,9 or 0,inf, not {given!r}.")
    return (low if np.isfinite(low) else None), (high if np.isfinite(high) else None)

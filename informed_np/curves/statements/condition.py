"""A quantity of a curve with its bounds, and a statement, which holds if all of its conditions do."""

import math
from typing import NamedTuple

from informed_np.core.errors import InputError

X_MEASURES = ("peak_time", "crossing", "steepest_time", "settling")  # Their value is an x.
SHAPES = ("reversal", "second_peak", "slowing", "bending")  # How far a curve is from a shape, so 0 if it has it.
SHAPE, PARAMETER = "shape", "parameter"  # These are not measured on a curve, but drawn with it.


class Unreadable(InputError):
    """The reason why a clause has no one meaning, to follow "Can't read this:"."""


class Condition(NamedTuple):
    """A `measure` of one output from x = `start` to `end`, in the user's units. Without bounds it is a question.

    `sign` is −1 for a measure's mirror image, such as the trough for the peak, and 0 for either direction. `level` is
    the y that a time refers to. If `outside`, the condition is that the value lies beyond the bounds.
    `names` are those of a parameter, or of the general model's shapes. A cycle's period is its `level`.
    """

    measure: str
    output: int
    start: float
    end: float
    sign: int = 1
    level: float = 0.0
    low: float = -math.inf
    high: float = math.inf
    outside: bool = False
    names: tuple[str, ...] = ()

    @property
    def is_bounded(self) -> bool:
        return math.isfinite(self.low) or math.isfinite(self.high)

    def within(self, low: float, high: float) -> "Condition":
        return self._replace(low=low, high=high)

    def mirrored(self) -> "Condition":
        return self.within(-self.high, -self.low)

    def negation(self) -> "Condition":
        if math.isfinite(self.low) and math.isfinite(self.high):
            return self._replace(outside=not self.outside)
        return self.within(self.high, math.inf) if math.isfinite(self.high) else self.within(-math.inf, self.low)


class Statement(NamedTuple):
    """`text` is the sentence that it came from, and `weight` the prior probability that the expert is right."""

    text: str
    conditions: tuple[Condition, ...]
    weight: float


def is_named(statement: Statement) -> bool:
    return bool(statement.conditions[0].names)

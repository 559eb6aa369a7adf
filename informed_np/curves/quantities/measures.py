"""The quantities of one curve, which is straight between the points of a grid. Here x and y are of about unit size.

Each measure gives its value, which decides whether a condition holds, and a guide, which ranks the curves that break
it. Where the value stands still, as the time to a level that is never reached does, the guide still moves.
"""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

Line = Float[Array, " _points"]
Scalar = Float[Array, ""]
SETTLED = 0.05  # A curve has levelled off once it stays this near its final value, as a share of its whole swing.
_ROUNDING = 2e-7  # Of y, in float32.


class Terms(NamedTuple):
    """A `Condition` as arrays. `measure` indexes `MEASURES`, and `statement` says whose condition it is."""

    measure: Int[Array, "*conditions"]
    output: Int[Array, "*conditions"]
    start: Float[Array, "*conditions"]
    end: Float[Array, "*conditions"]
    sign: Float[Array, "*conditions"]
    level: Float[Array, "*conditions"]
    low: Float[Array, "*conditions"]
    high: Float[Array, "*conditions"]
    outside: Bool[Array, "*conditions"]
    statement: Int[Array, "*conditions"]


class Part(NamedTuple):
    """The curve from `start` to `end`, turned over if the sign is negative. Points outside have moved to those ends."""

    x: Line
    y: Line
    slopes: Line
    middles: Line
    terms: Terms

    @classmethod
    def of(cls, x: Line, y: Line, terms: Terms) -> "Part":
        y, steps = jnp.where(terms.sign < 0, -y, y), jnp.diff(x)
        first, last = _at(terms.start, x, y), _at(terms.end, x, y)
        inner = jnp.where(x < terms.start, first, jnp.where(x > terms.end, last, y))
        slopes = jnp.diff(y) * jnp.where(steps > 0, 1 / steps, 0)
        return cls(jnp.clip(x, terms.start, terms.end), inner, slopes, x[:-1] + steps / 2, terms)

    @property
    def inside(self) -> Bool[Array, " _segments"]:
        return jnp.diff(self.x) > 0

    @property
    def turn(self) -> Scalar:
        return jnp.where(self.terms.sign < 0, -1.0, 1.0)

    @property
    def steepness(self) -> Line:
        return jnp.where(self.inside, jnp.where(self.terms.sign == 0, jnp.abs(self.slopes), self.slopes), -1e30)


def _at(place: Scalar, x: Line, y: Line) -> Scalar:
    after = jnp.clip((x < place).sum(), 1, len(x) - 1)
    share = jnp.clip((place - x[after - 1]) / jnp.maximum(x[after] - x[after - 1], 1e-30), 0, 1)
    return (1 - share) * y[after - 1] + share * y[after]


def _zeros(x: Line, y: Line) -> Line:
    """Where each segment's line is zero."""
    return x[:-1] + jnp.diff(x) * jnp.clip(y[:-1] / jnp.where(y[:-1] == y[1:], 1, y[:-1] - y[1:]), 0, 1)


def _place_of_top(x: Line, y: Line, terms: Terms) -> tuple[Scalar, Scalar]:
    """At the top of the parabola through the highest point and its neighbours."""
    near = jnp.clip(y.argmax() + jnp.arange(-1, 2), 0, len(x) - 1)
    steps, middles = jnp.diff(x[near]), (x[near][1:] + x[near][:-1]) / 2
    is_inner = (steps > 0).all() & (y[near] > -1e29).all()
    place = jnp.where(is_inner, _zeros(middles, jnp.diff(y[near]) / jnp.where(is_inner, steps, 1))[0], x[near[1]])
    place = jnp.clip(place, terms.start, terms.end)
    is_allowed = (jnp.append(x[1:], x[-1]) >= terms.low) & (jnp.append(x[0], x[:-1]) <= terms.high)
    lack = jnp.minimum(y[near[1]] - y.max(where=is_allowed, initial=-1e30), 1e3)
    return place, place + 10 * lack * ((place > terms.high).astype(float) - (place < terms.low))


def _crossing(part: Part) -> tuple[Scalar, Scalar]:
    terms, gaps = part.terms, part.y - part.turn * part.terms.level
    gaps = jnp.where((terms.sign == 0) & (gaps[0] > 0), -gaps, gaps)
    first = _zeros(part.x, gaps).min(where=(gaps[:-1] < 0) & (gaps[1:] >= 0), initial=jnp.inf)
    first = jnp.where(gaps.min() >= 0, terms.start, first)
    return first, jnp.where(jnp.isinf(first), terms.end - jnp.where(gaps.max() < 0, gaps.max(), gaps[-1]), first)


def _time_above(part: Part) -> tuple[Scalar, Scalar]:
    gaps = part.y - part.turn * part.terms.level
    shares = (jax.nn.relu(gaps[1:]) + jax.nn.relu(gaps[:-1])) / (jnp.abs(gaps[1:]) + jnp.abs(gaps[:-1]) + 1e-30)
    time = (shares * jnp.diff(part.x)).sum()
    return time, time + jnp.minimum(gaps.max(), 0) + jnp.maximum(gaps.min(), 0)


def _settling(part: Part) -> tuple[Scalar, Scalar]:
    excess = jnp.abs(part.y - part.y[-1]) - SETTLED * jnp.ptp(part.y)
    time = _zeros(part.x, excess).max(where=excess[:-1] > 0, initial=0)
    time = jnp.maximum(time, part.terms.start)
    return time, time + 10 * excess.max(where=part.x > part.terms.high, initial=0)


def _area(part: Part) -> Scalar:
    return ((part.y[1:] + part.y[:-1]) * jnp.diff(part.x)).sum() / 2


def _slope(part: Part) -> Scalar:
    length = part.terms.end - part.terms.start
    mean = (part.y[-1] - part.y[0]) / jnp.maximum(length, 1e-30)
    return jnp.where(length > 0, mean, _at(part.terms.end, part.middles, part.slopes))


def _falls(y: Line, direction: Line | float = 1.0) -> Scalar:
    return jax.nn.relu(-direction * jnp.diff(y) - _ROUNDING * jnp.abs(y[1:])).sum()


def _second_peak(part: Part) -> Scalar:
    """The peak must lie inside the part, so the first step must rise and the last must fall."""
    inside = part.inside
    first, last = inside.argmax(), len(inside) - 1 - inside[::-1].argmax()
    return _falls(part.y, jnp.where(jnp.arange(len(inside)) < jnp.clip(part.y.argmax(), first + 1, last), 1.0, -1.0))


def _drops(part: Part, slopes: Line) -> Scalar:
    """How much the slopes fall from one segment to the next."""
    rounding = 4 * _ROUNDING * (1 + jnp.abs(part.y[1:-1])) / jnp.maximum(jnp.diff(part.middles), 1e-30)
    return jax.nn.relu(-jnp.diff(slopes) - rounding).sum(where=part.inside[1:] & part.inside[:-1]) / 10


def _plain(measure: Callable[[Part], Scalar]) -> Callable[[Part], tuple[Scalar, Scalar]]:
    return lambda part: (measure(part),) * 2


MEASURES: dict[str, Callable[[Part], tuple[Scalar, Scalar]]] = {
    "value": _plain(lambda part: part.y[-1]),
    "peak": _plain(lambda part: part.turn * part.y.max()),
    "peak_time": lambda part: _place_of_top(part.x, part.y, part.terms),
    "crossing": _crossing,
    "time_above": _time_above,
    "area": _plain(_area),
    "mean": _plain(lambda part: _area(part) / (part.terms.end - part.terms.start)),
    "change": _plain(lambda part: part.y[-1] - part.y[0]),
    "slope": _plain(_slope),
    "steepest": _plain(lambda part: part.steepness.max()),
    "steepest_time": lambda part: _place_of_top(part.middles, part.steepness, part.terms),
    "settling": _settling,
    "swing": _plain(lambda part: jnp.ptp(part.y)),
    "reversal": _plain(lambda part: _falls(part.y)),
    "second_peak": _plain(_second_peak),
    "slowing": _plain(lambda part: _drops(part, part.turn * jnp.abs(part.slopes))),
    "bending": _plain(lambda part: _drops(part, part.slopes)),
}


def measured(
    x: Float[Array, " points"], curves: Float[Array, "draws points outputs"], terms: Terms
) -> tuple[Float[Array, " draws"], Float[Array, " draws"]]:
    """One condition's value on each curve, and its violation: 0 if it holds, and otherwise how far it is from that."""

    def branch(measure: Callable[[Part], tuple[Scalar, Scalar]]) -> Callable[[Array], tuple[Array, Array]]:
        return jax.vmap(lambda y: measure(Part.of(x, y, terms)))

    values, guides = jax.lax.switch(terms.measure, [*map(branch, MEASURES.values())], curves[:, :, terms.output])

    def beyond(found: Array) -> Array:
        distance = jnp.maximum(terms.low - found, found - terms.high)
        return jnp.where(terms.outside, -distance, distance)

    violations = jnp.clip(jnp.nan_to_num(beyond(guides), nan=1e30), 1e-9, 1e30)
    return values, jnp.where(beyond(jnp.minimum(values, 1e29)) <= 0, 0, violations)

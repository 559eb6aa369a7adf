"""The families of shapes that measured curves take. Each maps standard normal parameters to a rising curve."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

Parameters = Float[np.ndarray, "parameters shapes 1"]
X = Float[np.ndarray, " points"]
Curves = Float[np.ndarray, "shapes points"]
Terms = Float[np.ndarray, "terms shapes points"]

HARMONICS = 3
MOST_TERMS = 2 * HARMONICS + 1
SIZE, SIZE_SPREAD = 0.45, 0.6  # A shape's standard deviation over `_REFERENCE`: the median, and that of its logarithm.
_REFERENCE = np.linspace(0, 1.25, 11)
_STATED_SHARE, _LEAST_SHOWN = 1e-6, 0.04


class Family(NamedTuple):
    """`names` and `shares` are those of the rising curve, and of its mirror image. Shares are relative.

    Only beside one that `wanders` can the residual be as large as the curve.
    A far family is `stretched` in x, and has another median `size`. `period` is that of a cycle, if it is stated.
    """

    curve: Callable[[Parameters, X], Curves]
    parameters: int
    names: tuple[str, str]
    shares: tuple[float, float]
    waves: Callable[[Parameters, X], Terms] | None = None
    wanders: bool = False
    period: float = 0.0
    stretched: float = 1.0
    size: float = 1.0

    def terms(self, draws: Float[np.ndarray, "shapes parameters_and_size"], x: X) -> Terms:
        """Curves whose weights are standard normal. The last is the family's own, and its weight gives the sign."""
        parameters, at = draws.T[..., None], np.r_[_REFERENCE, x / self.stretched]
        curve = np.broadcast_to(self.curve(parameters, at), (len(draws), len(at)))
        reference, size = curve[:, : len(_REFERENCE)], self.size * SIZE * np.exp(SIZE_SPREAD * parameters[-1])
        # A step or a pulse that lies beyond the window must not be blown up until its foot fills that.
        least = _LEAST_SHOWN if self.curve in (_logistic, _gompertz, _hill, _bell, _bump) else 1e-9
        own = (curve[:, len(_REFERENCE) :] - reference.mean(axis=1)[:, None]) / (reference.std(axis=1)[:, None] + least)
        own = 300 * np.tanh(own / 300)  # Nothing grows for ever.
        if self.waves is None:
            return (size * own)[None]
        return size * np.r_[self.waves(parameters, x), [own * np.exp(parameters[2] - 1.5)]]


def _around(median: float, spread: float, normal: np.ndarray) -> np.ndarray:
    return median * np.exp(spread * normal)


def _exp(exponent: np.ndarray) -> np.ndarray:
    return np.exp(np.clip(exponent, -60, 60))


def _age(x: X, origin: np.ndarray) -> Float[np.ndarray, "*shapes points"]:
    """The time since an origin before the window. Farther back, it approaches zero."""
    return np.where(x >= 0, x + origin, origin / (1 - np.minimum(x, 0) / origin))


def _hinge(x: np.ndarray, width: np.ndarray) -> Curves:
    return (x + np.hypot(x, width)) / 2


def _constant(p: Parameters, x: X) -> Curves:
    return 0 * (x + p[0])


def _line(p: Parameters, x: X) -> Curves:
    return x + 0 * p[0]


def _approach(p: Parameters, x: X) -> Curves:
    return -_exp(-_around(1.3, 1.0, p[0]) * x)


def _hyperbola(p: Parameters, x: X) -> Curves:
    return -1 / _age(x, _around(0.4, 1.3, p[0]))


def _two_rates(p: Parameters, x: X) -> Curves:
    slow = _around(0.6, 1.0, p[0])
    fast = slow + _around(6.0, 0.9, p[1])
    return -_exp(-slow * x) / slow - _around(0.7, 1.3, p[2]) * _exp(-fast * x)


def _exponential(p: Parameters, x: X) -> Curves:
    return _exp(_around(1.0, 0.9, p[0]) * x)


def _logistic(p: Parameters, x: X) -> Curves:
    return 1 / (1 + _exp((0.8 + 0.4 * p[0] - x) / _around(0.16, 0.85, p[1])))


def _gompertz(p: Parameters, x: X) -> Curves:
    return _exp(-_exp((0.5 + 0.45 * p[0] - x) / _around(0.25, 0.8, p[1])))


def _hill(p: Parameters, x: X) -> Curves:
    """A logistic curve in log x."""
    logs = np.log(_age(x, _around(0.003, 1.5, p[2]))) + 1.0 - 1.4 * p[0]
    return 1 / (1 + _exp(-_around(1.6, 0.5, p[1]) * logs))


def _power(p: Parameters, x: X) -> Curves:
    exponent = 0.85 * p[0] - 0.1
    return np.expm1(exponent * np.log(_age(x, _around(0.1, 1.5, p[1])))) / exponent


def _logarithm(p: Parameters, x: X) -> Curves:
    return np.log(_age(x, _around(0.15, 1.5, p[0])))


def _knee(p: Parameters, x: X) -> Curves:
    """Wear that slows at first, and later speeds up."""
    early = _age(x, np.array(0.05)) ** (1 / (1 + _around(0.2, 1.1, p[0])))
    return early + _around(1.3, 0.8, p[1]) * _hinge(x - 0.92 - 0.45 * p[2], _around(0.25, 0.7, p[3]))


def _uptake(p: Parameters, x: X) -> Curves:
    """In at one rate, and out at a slower one."""
    out, since = _around(1.0, 0.9, p[0]), _hinge(x + 0.05 * p[2], np.array(0.02))
    return _exp(-out * since) - _exp(-(out + _around(5.0, 1.0, p[1])) * since)


def _bell(p: Parameters, x: X) -> Curves:
    return _exp(-0.5 * ((x - 0.65 - 0.4 * p[0]) / _around(0.2, 0.7, p[1])) ** 2)


def _bump(p: Parameters, x: X) -> Curves:
    """It may fall more slowly than it rose, and to another level."""
    t = (x - 0.7 - 0.45 * p[0]) / _around(0.25, 0.7, p[1])
    return _exp(-0.5 * np.where(t > 0, t / _around(1.3, 0.4, p[2]), t) ** 2) * (1 - 0.25 * p[3] * (t > 0)) + (
        0.25 * p[3] * (t > 0)
    )


def frequency_of(p: Parameters) -> Float[np.ndarray, "shapes 1"]:
    """In cycles to a window."""
    return _around(2.0, 1.15, p[0])


def _waves(p: Parameters, x: X, frequency: float | None = None) -> Terms:
    order = np.arange(1, HARMONICS + 1)[:, None, None]
    angles = 2 * np.pi * order * (frequency_of(p) if frequency is None else frequency) * x
    sizes = np.minimum(_around(0.3, 1.0, p[1]), 1) ** (order - 1)
    return np.r_[sizes * np.sin(angles), sizes * np.cos(angles)]


FAMILIES = (
    Family(_constant, 0, ("constant", "constant"), (1, 1)),
    Family(_line, 0, ("linear", "linear"), (2.5, 2.5)),
    Family(_approach, 1, ("saturation", "exponential decay"), (6, 12)),
    Family(_hyperbola, 1, ("saturation", "power law"), (3, 2)),
    Family(_two_rates, 3, ("saturation", "two-phase decay"), (4, 5)),
    Family(_exponential, 1, ("exponential growth", "knee"), (1.5, 1.5)),
    Family(_logistic, 2, ("logistic", "logistic"), (6, 2.5)),
    Family(_gompertz, 2, ("Gompertz", "Gompertz"), (2.5, 1.5)),
    Family(_hill, 3, ("Hill", "Hill"), (3, 2)),
    Family(_power, 2, ("power law", "power law"), (10, 4)),
    Family(_logarithm, 1, ("logarithmic", "logarithmic"), (2, 2)),
    Family(_knee, 4, ("knee", "knee"), (6, 3)),
    Family(_uptake, 3, ("pulse", "dip"), (5, 1)),
    Family(_bell, 2, ("pulse", "dip"), (1.5, 0.5)),
    Family(_bump, 4, ("pulse", "dip"), (3, 1.2)),
    Family(_line, 0, ("drift", "drift"), (2, 2), wanders=True),
    Family(_line, 3, ("cycle", "cycle"), (3, 3), _waves),
)
FREE_CYCLE = FAMILIES[-1]


def cycle_of(period: float) -> Family:
    """With a period that has been stated. Unless it is, it has next to no share."""
    waves = functools.partial(_waves, frequency=1 / period)
    return FREE_CYCLE._replace(shares=(_STATED_SHARE, _STATED_SHARE), waves=waves, period=period)


def far_families(end: float, reach: float) -> list[Family]:
    """Shapes that take until x = `end` to move as far as `reach`, and of which the readings show only the start."""
    stretched = max(end / _REFERENCE[-1], 1.0)
    return [
        family._replace(stretched=stretched, size=reach)
        for family in FAMILIES[1:]
        if not family.waves and not family.wanders
    ]

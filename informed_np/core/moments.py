"""The mean and standard deviation of y, when a link and bounds lie between it and a mixture of Gaussians."""

import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float

from informed_np.core.linalg import full_precision
from informed_np.core.link import BENT, LINEAR, LOG, Link
from informed_np.core.marginals import Marginals

# A tail that no reading will come from would otherwise decide both moments. On a bent or logarithmic scale, y counts as
# at most this factor past so many standard deviations, and past the farther of its typical value and training's.
_MOST_DEVIATIONS, _MOST_FACTOR = 2.0, 10.0
_REACH = 4.55  # Of the quadrature, in standard deviations.
PerOutput = Float[ArrayLike, "*batch outputs"]
Relative = Float[Array | np.ndarray, "*batch 3 targets outputs"]


class Range(NamedTuple):
    """A link's numbers, and in standardised units each output's bounds and the span of its training readings.

    `step` is 1 for an output that is rounded to whole numbers, and otherwise 0.
    """

    form: PerOutput
    centre: PerOutput
    scale: PerOutput
    half_gap: PerOutput
    origin: PerOutput
    log_unit: PerOutput
    step: PerOutput
    low: PerOutput
    high: PerOutput
    smallest: PerOutput
    largest: PerOutput

    @classmethod
    def of(cls, link: Link, whole: np.ndarray, *limits: np.ndarray) -> "Range":
        """`limits` are the last four. Whatever would not fit float32 is left out, since it is not used then."""
        origin, unit = _origin_and_unit(link)
        half_gap, centre = (link.second - link.first) / (2 * link.width), link.centre * (link.form != LINEAR)
        scale = np.where(link.form == LINEAR, 1, link.scale)
        parts = np.broadcast_arrays(link.form, centre, scale, half_gap, origin * whole, np.log(unit), whole, *limits)
        return cls._make(np.clip(part, -1e30, 1e30).astype(np.float32) for part in parts)


def relative_moments(marginals: Marginals, limits: Range, fine: bool = False) -> Relative:
    """The mean and standard deviation in units that `absolute` undoes, and the logarithm of those units.

    Each component gets a few evenly spaced nodes, shifted from one component to the next. That is exact for a straight
    link, and the errors at a bound or a step cancel between components. Steps need the `fine` spacing.
    """
    xp: Any = jnp if isinstance(marginals.means, jax.Array) else np
    form, centre, scale, half_gap, origin, log_unit, step, low, high, smallest, largest = (
        xp.asarray(part)[None, :, None] for part in limits
    )
    weights, deviations = xp.exp(marginals.log_weights), xp.sqrt(marginals.variances)
    nodes, node_weights = _quadrature(len(weights), (7 if len(weights) > 64 else 63) * (4 if fine else 1))
    with full_precision():
        mean = (marginals.means @ weights)[..., None]
        reach = _MOST_DEVIATIONS * xp.sqrt((marginals.variances + (marginals.means - mean) ** 2) @ weights)[..., None]
    typical, margin = xp.clip(mean, low, high), float(np.log(_MOST_FACTOR)) / scale
    reach = reach + margin
    floor = xp.maximum(typical - reach, xp.minimum(smallest, typical) - margin)
    ceiling = xp.minimum(typical + reach, xp.maximum(largest, typical) + margin)
    low, high = (
        xp.where(form == BENT, xp.maximum(low, floor), low),
        xp.where(form == LINEAR, high, xp.minimum(high, ceiling)),
    )
    level = typical * scale + centre
    log_size = xp.where(form == LINEAR, 0, xp.where(form == LOG, level, xp.abs(level)))

    def relative(standard: Any) -> Any:
        t = xp.clip(standard, low, high) * scale + centre
        large = xp.exp(xp.clip(xp.where(form == LOG, t, xp.abs(t)) - log_size, -40, 40))
        shrink = xp.exp(-xp.abs(log_size))
        small = xp.minimum(shrink**2 / large, large)
        bent = xp.sign(t) * (large - small) * xp.sqrt(0.25 + (half_gap * shrink / (large + small)) ** 2)
        value = xp.where(form == LINEAR, t, xp.where(form == BENT, bent, large))
        if not fine:
            return value
        unit = xp.exp(xp.clip(log_unit + log_size, -30, 30))
        return xp.where((step > 0) & (unit < 1e6), (xp.round(origin + unit * value) - origin) / unit, value)

    values = xp.concatenate([marginals.means + deviations * row[None, None] for row in nodes], axis=2)
    middle = relative(typical)
    gaps, weights = relative(values) - middle, (node_weights * weights[None]).ravel()
    with full_precision():
        first, second = gaps @ weights, gaps**2 @ weights
    return xp.stack([middle[..., 0] + first, xp.sqrt(xp.maximum(second - first**2, 0)), log_size[..., 0]])


def absolute(relative: Relative, link: Link) -> Float[np.ndarray, "2 *batch targets outputs"]:
    """The mean and standard deviation in the user's units."""
    mean, deviation, log_size = np.moveaxis(np.asarray(relative, float), -3, 0)
    origin, unit = _origin_and_unit(link)
    with np.errstate(over="ignore"):
        unit = unit * np.exp(log_size)
    return np.stack([origin + unit * mean, unit * deviation])


def _origin_and_unit(link: Link) -> tuple[np.ndarray, np.ndarray]:
    is_linear, is_bent = link.form == LINEAR, link.form == BENT
    origin = np.where(is_linear, link.centre, is_bent * (link.first + link.second) / 2)
    return origin, np.where(is_linear, link.scale, np.where(is_bent, link.width, 1))


@functools.cache
def _quadrature(components: int, count: int) -> Float[np.ndarray, "2 nodes components"]:
    """Nodes and weights for a standard normal, which give its first two moments exactly."""
    shifts = (0.5 + np.arange(components) * (5**0.5 - 1) / 2) % 1
    nodes = _REACH * (2 * (np.arange(count)[:, None] + shifts) / count - 1)
    weights = np.exp(-(nodes**2) / 2)
    weights /= weights.sum(axis=0)
    nodes -= (weights * nodes).sum(axis=0)
    return np.stack([nodes / np.sqrt((weights * nodes**2).sum(axis=0)), weights]).astype(np.float32)

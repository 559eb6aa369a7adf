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

    `step` is 1 for an output that is rounded to whole numbers, and otherwise 0. Past an edge, y is at its bound.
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
    low_edge: PerOutput
    high_edge: PerOutput
    smallest: PerOutput
    largest: PerOutput

    @classmethod
    def of(cls, link: Link, whole: np.ndarray, *limits: np.ndarray) -> "Range":
        """`limits` are the last six. Whatever would not fit float32 is left out, since it is not used then."""
        origin, unit = _origin_and_unit(link)
        half_gap, centre = (link.second - link.first) / (2 * link.width), link.centre * (link.form != LINEAR)
        scale = np.where(link.form == LINEAR, 1, link.scale)
        parts = np.broadcast_arrays(link.form, centre, scale, half_gap, origin * whole, np.log(unit), whole, *limits)
        return cls._make(np.clip(part, -1e30, 1e30).astype(np.float32) for part in parts)


def relative_moments(marginals: Marginals, limits: Range, fine: bool = False) -> Relative:
    """The mean and standard deviation in units that `absolute` undoes, and the logarithm of those units.

    Each component gets a few evenly spaced nodes, shifted from one component to the next. That is exact for a straight
    link, and the errors at a bound or a step cancel between components. Steps need the `fine` spacing. The arrays are
    JAX's for one task, or NumPy's with any batch axes.
    """
    xp: Any = jnp if isinstance(marginals.means, jax.Array) else np
    form, centre, scale, half_gap, origin, log_unit, step, low, high, low_edge, high_edge, smallest, largest = (
        part[..., None, :, None] for part in map(xp.asarray, limits)
    )
    weights, count = xp.exp(marginals.log_weights)[..., None, :], marginals.means.shape[-1]
    nodes, node_weights = _quadrature(count, (7 if count > 16 else 63) * (4 if fine else 1))

    def average(values: Any, weights: Any) -> Any:
        with full_precision():
            flat = values.reshape(*values.shape[:-3], -1, values.shape[-1]) @ weights.mT
        return flat.reshape(*values.shape[:-1], 1)

    variances = marginals.function_var + marginals.noise_var
    mean = average(marginals.means, weights)
    reach = _MOST_DEVIATIONS * xp.sqrt(average(variances + (marginals.means - mean) ** 2, weights))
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
        standard = xp.where(standard < low_edge, low, xp.where(standard > high_edge, high, standard))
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

    deviations = xp.sqrt(variances)
    spread = marginals.means[..., None, :] + deviations[..., None, :] * np.expand_dims(
        nodes, tuple(range(mean.ndim - 1))
    )
    values = relative(xp.concatenate([typical, spread.reshape(*mean.shape[:-1], -1)], axis=-1))
    weights = (weights * np.expand_dims(node_weights, tuple(range(weights.ndim - 2)))).reshape(*weights.shape[:-1], -1)
    middle = values[..., :1]
    first, second = (average((values[..., 1:] - middle) ** power, weights) for power in (1, 2))
    return xp.stack([middle + first, xp.sqrt(xp.maximum(second - first**2, 0)), log_size], axis=-4)[..., 0]


def thinned(marginals: Marginals, count: int) -> Marginals:
    """A batch with at most so many components each, by systematic resampling, and with the same means. On the host."""
    log_weights, means, function_var, noise_var = map(np.asarray, jax.tree.leaves(marginals))
    if log_weights.shape[1] > count:
        weights, levels = np.exp(log_weights), (np.arange(count)[:, None] + 0.5) / count
        kept = (np.cumsum(weights, axis=1)[:, None, :-1] < levels).sum(axis=2)
        mean, items = means @ weights[:, None, :, None], np.arange(len(kept))[:, None]
        means, function_var, noise_var = (
            np.moveaxis(part[items, :, :, kept], 1, -1) for part in (means, function_var, noise_var)
        )
        log_weights, means = (
            np.full(kept.shape, -np.log(count), np.float32),
            means + mean - means.mean(axis=-1, keepdims=True),
        )
    return Marginals(log_weights, means, function_var, noise_var)  # type: ignore[arg-type]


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

"""What a reading says of the value beneath it, which is the curve plus Gaussian noise.

An ordinary reading gives that value. A count, a censored reading and one at a bound give an interval that holds it.
A slip says nothing. The functions take NumPy's arrays or JAX's.
"""

from typing import Any, NamedTuple, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Float

from informed_np.core.gaussian import LOG_2PI
from informed_np.core.link import Link

Values = TypeVar("Values", np.ndarray, jax.Array)
Cells = Float[np.ndarray, "*cells"]
UNBOUNDED = 1e5  # The slack on a reading's open side, in standard deviations of y.
_NARROW = 0.03  # In standard deviations. Within so narrow an interval the density counts as constant.
_SLIP_WIDTH = 2.0


class Truncated(NamedTuple):
    """A standard normal within an interval. `log_chance` is its mass there, or its density if that is a point."""

    log_chance: Any
    mean: Any
    variance: Any


def truncated(value: Values, below: Values, above: Values) -> Truncated:
    """For the interval from value − below to value + above. It stays finite however far out that lies."""
    xp: Any = jnp if isinstance(value, jax.Array) else np
    width, lean = below + above, value + (above - below) / 2
    # Mirrored so that `near` is the end that is closer to the mode, and the other end lies below it.
    sign = xp.where(lean > 0, -1.0, 1.0)
    near = xp.minimum(xp.where(lean > 0, below - value, value + above), 6.0)
    far = xp.where(lean > 0, -value - above, value - below)
    ratio = xp.exp(xp.clip(xp.where(near < 6, width, near - far) * (near + far) / 2, -80, 0))
    mass = xp.maximum(_mills(near, xp) - ratio * _mills(xp.minimum(far, near), xp), 1e-20)
    mean = xp.clip((ratio - 1) / mass, far, near)
    variance = 1 + (xp.maximum(far, -1e3) * ratio - near) / mass - mean**2
    variance = xp.clip(variance, 0, xp.minimum(width**2 / 12, 1 / xp.maximum(-near, 1) ** 2))
    is_narrow = width * (1 + xp.abs(lean) / 4) < _NARROW
    log_mass = xp.log(xp.where(is_narrow, xp.where(width > 0, width, 1), mass))
    log_chance = log_mass - (xp.where(is_narrow, lean, near) ** 2 + LOG_2PI) / 2
    return Truncated(log_chance, xp.where(is_narrow, lean, sign * mean), xp.where(is_narrow, width**2 / 12, variance))


def truncated_draws(value: Cells, below: Cells, above: Cells, rng: np.random.Generator) -> Cells:
    """Of a standard normal within each interval."""
    from scipy import special  # Slow to import.

    low, high, share = value - below, value + above, rng.uniform(1e-9, 1 - 1e-9, value.shape)
    sign = np.where(low + high > 0, -1, 1)  # Only the lower tail can be told from zero.
    ends = special.log_ndtr(np.sort([sign * low, sign * high], axis=0))
    drawn = special.ndtri_exp(np.logaddexp(ends[0] + np.log(share), ends[1] + np.log1p(-share)))
    return np.clip(sign * drawn, low, high)


def _mills(z: Values, xp: Any) -> Values:
    """Φ(z) / φ(z). Far below zero both underflow, and a continued fraction takes over."""
    if xp is np:
        from scipy.special import erfc  # Slow to import.
    else:
        erfc = jax.lax.erfc
    inner, outer = xp.maximum(z, -7), xp.maximum(-z, 7)
    direct = erfc(-inner / 2**0.5) * xp.exp(inner**2 / 2) * (np.pi / 2) ** 0.5
    return xp.where(z > -7, direct, 1 / (outer + 1 / (outer + 2 / (outer + 3 / (outer + 4 / outer)))))


def wild_slip(y: Cells, slack: Float[np.ndarray, "*cells 2"]) -> Cells:
    """The density or mass of a reading that may be anything: a wide Cauchy distribution's."""
    mass = np.arctan((y + slack[..., 1]) / _SLIP_WIDTH) - np.arctan((y - slack[..., 0]) / _SLIP_WIDTH)
    return np.where(slack.any(axis=-1), mass, _SLIP_WIDTH / (_SLIP_WIDTH**2 + y**2)) / np.pi


def log_slip(y: Cells, slack: Float[np.ndarray, "*cells 2"], mean: Cells, deviation: Cells, link: Link) -> Cells:
    """The density or mass of a reading that has slipped, where a sound one would have this prior mean and deviation.

    Half of all slips are of a decimal place, either way. The others are wild.
    """
    is_interval, width = slack.any(axis=-1), slack.sum(axis=-1)
    chance = wild_slip(y, slack) / 2
    for factor in (0.1, 10):
        meant = link(factor * link.inverse(y))
        slope = np.exp(np.clip(link.log_slope(y) - link.log_slope(meant), -50, 50)) * factor
        density = slope / 4 * 0.375 * (1 + ((meant - mean) / deviation) ** 2 / 4) ** -2.5 / deviation  # Student's t₄.
        chance += density * np.where(is_interval, width * (width < UNBOUNDED), 1)
    return np.log(np.maximum(chance, 1e-300))

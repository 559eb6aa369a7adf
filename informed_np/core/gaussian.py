"""The normal distribution, parameterised by its variance."""

import math

import jax
import jax.numpy as jnp
from jax.scipy.special import erf
from jaxtyping import Array, ArrayLike, Float

LOG_2PI = math.log(2 * math.pi)


def log_pdf(y: Float[ArrayLike, "..."], mean: Float[ArrayLike, "..."], var: Float[ArrayLike, "..."]) -> Array:
    return -0.5 * (jnp.square(jnp.subtract(y, mean)) / var + jnp.log(var) + LOG_2PI)


def cdf(y: Float[ArrayLike, "..."], mean: Float[ArrayLike, "..."], var: Float[ArrayLike, "..."]) -> Array:
    return 0.5 + 0.5 * erf(jnp.subtract(y, mean) * jax.lax.rsqrt(2.0 * var))


def floored_variance(raw: Float[Array, "..."], floor: float) -> Float[Array, "..."]:
    """A network's output as a variance, with the standard deviation floor + (1 − floor) · softplus."""
    return (floor + (1 - floor) * jax.nn.softplus(raw)) ** 2


def entropy(var: Float[Array, "..."]) -> Array:
    return 0.5 * (jnp.log(var) + LOG_2PI + 1)


def mean_abs(mean: Float[Array, "..."], var: Float[Array, "..."]) -> Array:
    """E|X| for X ~ N(mean, var)."""
    z = mean / jnp.sqrt(2 * var)
    return mean * erf(z) + jnp.sqrt(2 * var / math.pi) * jnp.exp(-(z**2))


def kl(q_mean: Array, q_var: Array, p_mean: Array, p_var: Array) -> Float[Array, "..."]:
    """KL(q ‖ p), element by element."""
    return 0.5 * ((q_var + (q_mean - p_mean) ** 2) / p_var - 1 + jnp.log(p_var / q_var))

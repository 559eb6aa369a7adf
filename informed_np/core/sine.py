"""A sine that vectorises. XLA's calls the C library once an element on a CPU, over ten times slower."""

import math

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

# Least-squares fit of sin(2πt) / t by a polynomial in t², for |t| ≤ ¼. Highest power first.
_COEFFICIENTS = (39.76027224, -76.58122827, 81.60247843, -41.34168063, 6.28318528)


@jax.custom_jvp
def sine(x: Float[Array, "..."]) -> Float[Array, "..."]:
    """sin(x), to within the rounding of x itself in float32."""
    turns = x / (2 * math.pi)
    halves = jnp.floor(2 * turns + 0.5)
    t = turns - halves / 2
    series = jnp.zeros_like(t)
    for coefficient in _COEFFICIENTS:
        series = series * t * t + coefficient
    return jnp.where(halves == 2 * jnp.floor(halves / 2), t, -t) * series


sine.defjvps(lambda tangent, _, x: tangent * sine(x + math.pi / 2))

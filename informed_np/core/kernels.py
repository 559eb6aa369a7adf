"""Stationary correlation functions, of distance in length scales."""

from collections.abc import Callable

import jax.numpy as jnp
from jaxtyping import Array, Float


def exponentiated_quadratic(distance: Float[Array, "..."]) -> Float[Array, "..."]:
    return jnp.exp(jnp.maximum(-0.5 * distance**2, -30.0))  # Products of tinier numbers are subnormal, and slow.


def matern52(distance: Float[Array, "..."]) -> Float[Array, "..."]:
    scaled = 5**0.5 * distance
    return (1 + scaled + scaled**2 / 3) * jnp.exp(-scaled)


KERNELS: dict[str, Callable[[Array], Array]] = {"eq": exponentiated_quadratic, "matern": matern52}

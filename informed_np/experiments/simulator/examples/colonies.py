"""Logistic growth, read as Poisson counts."""

import jax.numpy as jnp
import numpyro
import numpyro.distributions as dist
from jaxtyping import Array, Float

X_RANGE, FIELDS = "0,24", "inoculum"


def model(x: Float[Array, " hours"], y: Float[Array, " hours"] | None = None) -> None:
    inoculum = numpyro.sample("inoculum", dist.LogNormal(jnp.log(5.0), 0.5))
    rate = numpyro.sample("rate", dist.LogNormal(jnp.log(0.35), 0.3))
    capacity = numpyro.sample("capacity", dist.LogNormal(jnp.log(150.0), 0.4))
    numpyro.sample("y", dist.Poisson(capacity / (1 + (capacity / inoculum - 1) * jnp.exp(-rate * x))), obs=y)

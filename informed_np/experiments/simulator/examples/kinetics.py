"""A drug's level in the blood after one dose by mouth: one compartment, with first-order uptake and elimination."""

import jax.numpy as jnp
import numpyro
import numpyro.distributions as dist
from jaxtyping import Array, Float

X_RANGE, FIELDS = "0.25,24", "dose"


def model(x: Float[Array, " hours"], y: Float[Array, " hours"] | None = None) -> None:
    dose = numpyro.sample("dose", dist.LogNormal(jnp.log(300.0), 0.4))
    volume = numpyro.sample("volume", dist.LogNormal(jnp.log(30.0), 0.25))
    elimination = numpyro.sample("elimination", dist.LogNormal(jnp.log(0.1), 0.3))
    uptake = elimination + numpyro.sample("excess_uptake", dist.LogNormal(0.0, 0.5))
    sigma = numpyro.sample("sigma", dist.LogNormal(jnp.log(0.12), 0.25))
    numpyro.deterministic("half_life", jnp.log(2) / elimination)
    level = dose / volume * uptake / (uptake - elimination) * (jnp.exp(-elimination * x) - jnp.exp(-uptake * x))
    numpyro.sample("y", dist.LogNormal(jnp.log(level), sigma), obs=y)

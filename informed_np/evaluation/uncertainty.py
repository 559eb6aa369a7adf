"""Predictive entropy, split into what more information could remove and what it could not (INP paper, A.7)."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from informed_np.core import gaussian
from informed_np.core.marginals import Marginals


class Uncertainty(NamedTuple):
    """In nats. `epistemic` is the information that a reading would give about the function."""

    epistemic: Float[Array, "targets outputs"]
    aleatoric: Float[Array, "targets outputs"]


def uncertainty(marginals: Marginals, nodes: int = 192) -> Uncertainty:
    """The entropy is a midpoint sum across six standard deviations on each side of the mean."""
    mean, step = marginals.mean(), 12 * marginals.std() / nodes

    def integrand(offset: Float[Array, ""]) -> Float[Array, "targets outputs"]:
        log_density = marginals.log_prob(mean + offset * step)
        return -jnp.exp(log_density) * log_density

    total = jax.lax.map(integrand, jnp.arange(nodes) - (nodes - 1) / 2).sum(axis=0) * step
    aleatoric = marginals.average(gaussian.entropy(marginals.noise_var))
    return Uncertainty(total - aleatoric, aleatoric)

"""Predictive entropy, split into its epistemic and aleatoric parts (INP paper, A.7)."""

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
    """Split the entropy of a prediction: aleatoric is the noise's expected entropy, and epistemic is the rest.

    Args:
        marginals: The prediction.
        nodes: The entropy is a midpoint sum over this many nodes, across six standard deviations on each side.

    Examples:
        >>> import jax
        >>> import informed_np as inp
        >>> marginals = inp.Marginals.of(jax.numpy.zeros((1, 1, 1)), noise_var=1.0, function_var=3.0)
        >>> parts = jax.jit(inp.uncertainty)(marginals)
        >>> round(parts.epistemic.item(), 2), round(parts.aleatoric.item(), 2)
        (0.69, 1.42)
    """
    mean = marginals.mean()
    step = 12 * marginals.std() / nodes

    def integrand(offset: Float[Array, ""]) -> Float[Array, "targets outputs"]:
        log_density = marginals.log_prob(mean + offset * step)
        return -jnp.exp(log_density) * log_density

    total = jax.lax.map(integrand, jnp.arange(nodes) - (nodes - 1) / 2).sum(axis=0) * step
    aleatoric = marginals.average(gaussian.entropy(marginals.noise_var))
    return Uncertainty(total - aleatoric, aleatoric)

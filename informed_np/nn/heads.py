"""The last step of a conditional model: features at each target become a prediction."""

import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Float

from informed_np.core.errors import check_range
from informed_np.core.marginals import Marginals
from informed_np.nn.mlp import linear


class GaussianHead(nnx.Module):
    """One Gaussian at each target. It can't tell noise from ignorance, so all of its variance counts as noise."""

    def __init__(self, width: int, outputs: int, noise_floor: float, rngs: nnx.Rngs) -> None:
        check_range("noise_floor", noise_floor, 1e-6)
        self.noise_floor = noise_floor
        self.layer = linear(width, 2 * outputs, rngs, gain=0.3)

    def __call__(self, features: Float[Array, "targets width"]) -> Marginals:
        means, raw = jnp.split(self.layer(features)[..., None], 2, axis=1)
        return Marginals.of(means, (self.noise_floor + jax.nn.softplus(2 * raw)) ** 2)


def saturating(count: Float[Array, "... counts"]) -> Float[Array, "... 2*counts"]:
    """How much data there is, in two bounded numbers, so that more than training saw is never far from what it saw."""
    return jnp.concatenate([count / (1 + count), count / (8 + count)], axis=-1)

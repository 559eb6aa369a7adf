"""The output layer of a conditional model, from features at each target to a prediction."""

import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Float, Real

from informed_np.core.errors import check_range
from informed_np.core.marginals import Marginals
from informed_np.nn.mlp import linear


class GaussianHead(nnx.Module):
    """One Gaussian at each target. It can't separate epistemic variance, so all of its variance counts as noise."""

    def __init__(self, width: int, outputs: int, noise_floor: float, rngs: nnx.Rngs) -> None:
        check_range("noise_floor", noise_floor, 1e-6)
        self.noise_floor = noise_floor
        self.layer = linear(width, 2 * outputs, rngs, gain=0.3)

    def __call__(self, features: Float[Array, "targets width"]) -> Marginals:
        means, raw = jnp.split(self.layer(features)[..., None], 2, axis=1)
        return Marginals.of(means, (self.noise_floor + jax.nn.softplus(2 * raw)) ** 2)


def bounded_count_features(count: Real[Array, "*batch counts"]) -> Float[Array, "*batch 2*counts"]:
    """Two bounded features of a count of readings, so that counts above those of training stay in distribution."""
    return jnp.concatenate([count / (1 + count), count / (8 + count)], axis=-1)

"""Multi-head cross-attention as a way to pool a set of points (INP paper, A.6.2)."""

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jaxtyping import Array, Bool, Float

from informed_np.core.errors import InputError
from informed_np.nn.mlp import MLP

HEADS = 4
_QUERIES = 16
_KEY_SIZE = 8


class CrossAttention(nnx.Module):
    """Queries are places in x, keys are the points' x and values their codes. The result is the mean over queries.

    The paper's queries are its targets, which always cover the day evenly. These are fixed and spread evenly over
    [−2, 2], so that no prediction depends on which other targets are asked for.
    """

    def __init__(self, inputs: int, width: int, rngs: nnx.Rngs) -> None:
        if width % HEADS:
            raise InputError(f"Attention has {HEADS} heads, so the width must be a multiple of that, not {width}.")
        self.query, self.key = (MLP([inputs, 32, HEADS * _KEY_SIZE], rngs) for _ in range(2))

    def __call__(
        self, x: Float[Array, "points inputs"], codes: Float[Array, "points width"], mask: Bool[Array, " points"]
    ) -> Float[Array, " width"]:
        from scipy.stats import qmc  # Slow to import.

        places = 4 * (qmc.Halton(x.shape[1], scramble=False).random(_QUERIES) + 0.5 / _QUERIES) - 2
        queries = self.query(places.astype(np.float32)).reshape(_QUERIES, HEADS, _KEY_SIZE)
        scores = jnp.einsum("qhd,nhd->hqn", queries, self.key(x).reshape(len(x), HEADS, _KEY_SIZE)) / _KEY_SIZE**0.5
        weights = jax.nn.softmax(jnp.where(mask[None, None], scores, -1e9)).mean(axis=1)
        return (weights.T[..., None] * codes.reshape(len(x), HEADS, -1)).sum(axis=0).ravel()

"""Multi-head cross-attention to a set of points."""

import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Bool, Float

from informed_np.core.episode import Layout, Points
from informed_np.core.errors import InputError
from informed_np.nn.fourier_features import FourierFeatures
from informed_np.nn.mlp import MLP, linear

HEADS = 4
_QUERIES = 16
_KEY_SIZE = 8


class CrossAttention(nnx.Module):
    """Attention pooling (INP paper, A.6.2). Queries are x locations, keys the points' x, and values their encodings.

    The result is the mean over queries. The paper's queries are its targets, which always cover the day evenly. These
    are fixed and spread evenly over [−2, 2], so that no prediction depends on which other targets are asked for.
    """

    def __init__(self, inputs: int, width: int, rngs: nnx.Rngs) -> None:
        _check_width(width)
        self.query, self.key = (MLP([inputs, 32, HEADS * _KEY_SIZE], rngs) for _ in range(2))

    def __call__(
        self, x: Float[Array, "points inputs"], codes: Float[Array, "points width"], mask: Bool[Array, " points"]
    ) -> Float[Array, " width"]:
        from scipy.stats import qmc  # Slow to import.

        locations = 4 * (qmc.Halton(x.shape[1], scramble=False).random(_QUERIES) + 0.5 / _QUERIES) - 2
        queries = self.query(jnp.asarray(locations, jnp.float32)).reshape(_QUERIES, HEADS, _KEY_SIZE)
        scores = jnp.einsum("qhd,nhd->hqn", queries, self.key(x).reshape(len(x), HEADS, _KEY_SIZE)) / _KEY_SIZE**0.5
        weights = jax.nn.softmax(jnp.where(mask[None, None], scores, -1e9)).mean(axis=1)
        return (weights.T[..., None] * codes.reshape(len(x), HEADS, -1)).sum(axis=0).ravel()


class TargetAttention(nnx.Module):
    """Each target attends to the context points. The knowledge modulates the queries and the result, by FiLM.

    There is also a learned null key, so the result tells how much context is near, and no context is no special case.
    """

    def __init__(self, layout: Layout, width: int, rngs: nnx.Rngs) -> None:
        _check_width(width)
        self.places = FourierFeatures(layout.inputs, 1, width, 8, 6.0, 0, rngs)
        self.values = MLP([width + 2 * layout.outputs, width, width], rngs)
        # Queries and keys start alike, so that attention starts out on near points.
        self.query_change = linear(width, width, rngs, gain=0.1)
        self.by_code = linear(width, 4 * width, rngs, gain=0.5, bias=False)
        self.empty = nnx.Param(jnp.ones(HEADS))
        self.merge = linear(2 * width + HEADS, width, rngs)

    def __call__(
        self, context: Points, code: Float[Array, " width"], x: Float[Array, "targets inputs"]
    ) -> Float[Array, "targets width"]:
        film = self.by_code(code).reshape(4, -1)
        keys, encoded = self.places(context.x)[:, 0], self.places(x)[:, 0]
        values = self.values(jnp.c_[keys, 3 * context.y, context.mask])
        queries = (encoded + self.query_change(encoded)) * (1 + film[:1])
        queries, keys, values = (a.reshape(len(a), HEADS, -1) for a in (queries, keys, values))
        scores = jnp.einsum("thd,nhd->htn", queries, keys) / keys.shape[-1] ** 0.5
        scores = jnp.where(context.mask.any(axis=1)[None, None], scores, -1e9)
        empty = jnp.broadcast_to(self.empty[...][:, None, None], (HEADS, len(x), 1))
        weights = jax.nn.softmax(jnp.concatenate([empty, scores], axis=-1))
        attended = jnp.einsum("htn,nhd->thd", weights[..., 1:], values).reshape(len(x), -1)
        return self.merge(jnp.c_[attended, encoded * (1 + film[1:2]), weights[..., 0].T]) * (1 + film[2:3]) + film[3:]


def _check_width(width: int) -> None:
    if width % HEADS:
        raise InputError(f"Attention has {HEADS} heads, so the width must be a multiple of that, not {width}.")

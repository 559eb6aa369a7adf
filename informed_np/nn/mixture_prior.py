"""The learned map from knowledge to a mixture of low-rank Gaussian priors over basis weights."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jaxtyping import Array, Float

from informed_np.core.knowledge import Knowledge, Schema
from informed_np.nn.mlp import MLP, linear
from informed_np.nn.text_reader import FieldReader

SMALLEST_SCALE = 1e-4
# A width's weight, and what it multiplies L and s by.
_WIDTHS = ((0.45, 1.0, 0.7), (0.3, 1.0, 1.3), (0.17, 2.0, 1.0), (0.08, 2.0, 2.5))


class MixturePrior(NamedTuple):
    """`weights` holds the columns of each component's factor L, and last its mean μ."""

    log_mixture: Float[Array, " components"]
    weights: Float[Array, "columns features components"]
    scales: Float[Array, " components"]

    def with_heavy_tails(self) -> "MixturePrior":
        """Each component at four fixed widths, which allows for tasks more extreme than any in training."""
        shares, factors, residuals = np.transpose(_WIDTHS)
        stretch = np.where(np.arange(len(self.weights))[:, None] < len(self.weights) - 1, factors, 1.0)
        weights = (self.weights[..., None] * stretch[:, None, None]).reshape(*self.weights.shape[:2], -1)
        log_mixture = self.log_mixture[:, None] + np.log(shares)[None]
        return MixturePrior(log_mixture.ravel(), weights, jnp.outer(self.scales, residuals).ravel())


class PriorNetwork(nnx.Module):
    """Each component is the sum of three parts, so that few of its weights depend on the knowledge's values.

    - A shift of the mean, shared by all components: a linear map of the knowledge plus an MLP.
    - A tile of a subspace that all components share. Tiles start spread out, which lets the mixture
      learn shapes that are not Gaussian; components that start on top of each other barely part.
    - A part of its own. The knowledge reaches this, and the subspace, only through a narrow code.
    """

    def __init__(
        self, schema: Schema, components: int, rank: int, features: int, width: int, code: int, rngs: nnx.Rngs
    ) -> None:
        self.reader = FieldReader(schema, rngs)
        inputs = self.reader.schema.width + len(schema.fields) + 1
        self.linear_shift = linear(inputs, features, rngs, gain=0.0, bias=False)
        self.trunk = MLP([inputs, width, width, features], rngs, last_gain=0.1)
        self.to_code = linear(width + inputs, code, rngs)

        self.subspace = linear(code, rank * features, rngs, gain=0.3)
        places = jax.random.uniform(rngs.params(), (rank, 1, components), minval=-1.0)
        self.tiles = nnx.Param(jnp.concatenate([jnp.tile(0.4 * jnp.eye(rank)[..., None], components), places], axis=1))

        own = jax.random.uniform(rngs.params(), (rank + 1, features, components), minval=-1.0)
        self.own = nnx.Param(0.3 * own / features**0.5)
        self.own_change = linear(code, own.size, rngs, gain=0.02, bias=False)
        self.mixture_and_scales = linear(code, 2 * components, rngs, gain=0.1)

    def __call__(self, knowledge: Knowledge) -> MixturePrior:
        knowledge = self.reader(knowledge)
        given = jnp.concatenate([knowledge.standardised(), knowledge.present, knowledge.present.any()[None]])
        hidden = self.trunk.hidden(given)
        code = jnp.tanh(self.to_code(jnp.concatenate([hidden, given])))
        columns, features, _ = self.own.shape

        is_mean = jnp.arange(columns) == columns - 1
        shift = is_mean[:, None, None] * (self.linear_shift(given) + self.trunk.last(hidden))[None, :, None]
        tiles = jnp.einsum("kd,kcm->cdm", self.subspace(code).reshape(-1, features), self.tiles[...])
        own = self.own[...] + self.own_change(code).reshape(self.own.shape)
        logits, log_scales = jnp.split(self.mixture_and_scales(code), 2)
        # The mixture's weights learn slowly, or a few early winners starve the other components.
        return MixturePrior(jax.nn.log_softmax(0.1 * logits), shift + tiles + own, SMALLEST_SCALE + jnp.exp(log_scales))

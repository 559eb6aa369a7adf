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
# The scale mixture that gives heavy tails: each member's weight, and its multipliers of L and s.
_SCALE_MIXTURE = ((0.45, 1.0, 0.7), (0.3, 1.0, 1.3), (0.17, 2.0, 1.0), (0.08, 2.0, 2.5))


class MixturePrior(NamedTuple):
    """`weights` holds the columns of each component's factor L, and last its mean μ."""

    log_mixture: Float[Array, " components"]
    weights: Float[Array, "columns features components"]
    scales: Float[Array, " components"]

    def with_heavy_tails(self) -> "MixturePrior":
        """Each component at four fixed scales, which allows for tasks more extreme than any in training."""
        shares, factor_scales, residual_scales = np.transpose(_SCALE_MIXTURE)
        stretch = np.where(np.arange(len(self.weights))[:, None] < len(self.weights) - 1, factor_scales, 1.0)
        weights = (self.weights[..., None] * stretch[:, None, None]).reshape(*self.weights.shape[:2], -1)
        log_mixture = self.log_mixture[:, None] + np.log(shares)[None]
        return MixturePrior(log_mixture.ravel(), weights, jnp.outer(self.scales, residual_scales).ravel())


class PriorNetwork(nnx.Module):
    """Each component is the sum of three parts, so that few of its weights depend on the knowledge's values.

    - A shift of the mean, shared by all components: a linear map of the knowledge plus an MLP.
    - A local Gaussian (`tiles`) in a subspace that all components share. These start spread out, which lets the
      mixture learn shapes that are not Gaussian; components that start on top of each other barely separate.
    - A component-specific part (`own`). The knowledge reaches this, and the subspace, only through a bottleneck of
      `code` units.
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
        centres = jax.random.uniform(rngs.params(), (rank, 1, components), minval=-1.0)
        self.tiles = nnx.Param(jnp.concatenate([jnp.tile(0.4 * jnp.eye(rank)[..., None], components), centres], axis=1))

        specific = jax.random.uniform(rngs.params(), (rank + 1, features, components), minval=-1.0)
        self.own = nnx.Param(0.3 * specific / features**0.5)
        self.own_change = linear(code, specific.size, rngs, gain=0.02, bias=False)
        self.mixture_and_scales = linear(code, 2 * components, rngs, gain=0.1)

    def inputs(self, knowledge: Knowledge) -> Float[Array, " numbers"]:
        knowledge = self.reader(knowledge)
        return jnp.concatenate([knowledge.standardised(), knowledge.present, knowledge.present.any()[None]])

    def __call__(self, knowledge: Knowledge) -> MixturePrior:
        inputs = self.inputs(knowledge)
        hidden = self.trunk.hidden(inputs)
        code = jnp.tanh(self.to_code(jnp.concatenate([hidden, inputs])))
        columns, features, _ = self.own.shape

        is_mean = jnp.arange(columns) == columns - 1
        shift = is_mean[:, None, None] * (self.linear_shift(inputs) + self.trunk.last(hidden))[None, :, None]
        tiles = jnp.einsum("kd,kcm->cdm", self.subspace(code).reshape(-1, features), self.tiles[...])
        specific = self.own[...] + self.own_change(code).reshape(self.own.shape)
        logits, log_scales = jnp.split(self.mixture_and_scales(code), 2)
        # The mixture's weights learn slowly, or a few early winners starve the other components.
        log_mixture = jax.nn.log_softmax(0.1 * logits)
        return MixturePrior(log_mixture, shift + tiles + specific, SMALLEST_SCALE + jnp.exp(log_scales))

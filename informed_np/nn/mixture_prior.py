"""The learned map from knowledge to a mixture of low-rank Gaussian priors over basis weights."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Float

from informed_np.core.knowledge import Knowledge, Schema
from informed_np.nn.mlp import MLP, linear

SMALLEST_SCALE = 1e-4


class MixturePrior(NamedTuple):
    """`weights` holds the columns of each component's factor L, and last its mean μ."""

    log_mixture: Float[Array, " components"]
    weights: Float[Array, "columns features components"]
    scales: Float[Array, " components"]


class PriorNetwork(nnx.Module):
    """Knowledge moves all components' means together, and reshapes each through a narrow code."""

    def __init__(
        self, schema: Schema, components: int, rank: int, features: int, width: int, code: int, rngs: nnx.Rngs
    ) -> None:
        inputs = schema.width + len(schema.fields) + 1
        self.shape = (rank + 1, features, components)
        self.base = nnx.Param(jax.random.uniform(rngs.params(), self.shape, minval=-1.0) / features**0.5)
        self.linear_shift = linear(inputs, features, rngs, gain=0.0, bias=False)
        self.trunk = MLP([inputs, width, width, features], rngs, last_gain=0.1)
        self.to_code = linear(width + inputs, code, rngs)
        self.reshape = linear(code, self.base.size, rngs, gain=0.02, bias=False)
        self.mixture_and_scales = linear(code, 2 * components, rngs, gain=0.1)

    def __call__(self, knowledge: Knowledge) -> MixturePrior:
        given = jnp.concatenate([knowledge.standardised(), knowledge.present, knowledge.present.any()[None]])
        hidden = self.trunk.hidden(given)
        code = jnp.tanh(self.to_code(jnp.concatenate([hidden, given])))
        shift = self.linear_shift(given) + self.trunk.last(hidden)
        is_mean = jnp.arange(self.shape[0]) == self.shape[0] - 1
        weights = (
            self.base[...] + self.reshape(code).reshape(self.shape) + is_mean[:, None, None] * shift[None, :, None]
        )
        logits, log_scales = jnp.split(self.mixture_and_scales(code), 2)
        return MixturePrior(jax.nn.log_softmax(logits), weights, SMALLEST_SCALE + jnp.exp(log_scales))

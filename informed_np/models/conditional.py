"""The conditional neural process of Garnelo et al. (2018), conditioned on knowledge."""

import chex
import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Float, PRNGKeyArray

from informed_np.core.episode import Layout, Points
from informed_np.core.knowledge import Knowledge
from informed_np.core.marginals import Marginals
from informed_np.models.learner import ConditionalLearner
from informed_np.nn.fourier_features import FourierFeatures
from informed_np.nn.heads import GaussianHead, bounded_count_features
from informed_np.nn.mlp import MLP, gelu, linear
from informed_np.nn.set_encoders import knowledge_encoder


class ConditionalNP(ConditionalLearner):
    """p(y | x, C, K) = N(μ(x, r), σ²(x, r)), where r is a deep set of the context C plus an encoding of knowledge K.

    r scales and shifts the layers of the decoder (FiLM).

    Args:
        layout: The tasks' knowledge fields and numbers of x and y columns.
        rngs: For the initial weights.
        width: The size of the hidden layers.
        waves, bandwidth: The number of learned frequencies in x's Fourier features, and the highest at the start.
        noise_floor: The least standard deviation.

    Examples:
        >>> import jax
        >>> from flax import nnx
        >>> import informed_np as inp
        >>> layout = inp.Layout(inp.Schema.numbers("slope"))
        >>> context, knowledge = inp.Points.of([0.0], [0.3]), inp.Knowledge.of(layout.schema, {"slope": 1.0})
        >>> def predict(key, x):
        ...     model = inp.ConditionalNP(layout, nnx.Rngs(key), width=4)
        ...     return model.marginals(model.condition(context, knowledge, key), x).mean()
        >>> jax.eval_shape(predict, jax.random.key(0), jax.numpy.ones((3, 1))).shape
        (3, 1)
    """

    def __init__(
        self,
        layout: Layout,
        rngs: nnx.Rngs,
        *,
        width: int = 64,
        waves: int = 8,
        bandwidth: float = 6.0,
        noise_floor: float = 0.01,
    ) -> None:
        self.layout = layout
        # A basis of x for each output's presence, and another for its value.
        self.point_basis = FourierFeatures(layout.inputs, 2 * layout.outputs, width, waves, bandwidth, 0, rngs)
        self.point_layer = linear(width, width, rngs)
        self.pooled_layer = linear(2 * width + 2, 2 * width, rngs)
        self.knowledge_encoder = knowledge_encoder(layout.schema, width, 2 * width, rngs)
        self.task_mlp = MLP([2 * width, 2 * width, 4 * width], rngs, last_gain=0.5)
        self.target_basis = FourierFeatures(layout.inputs, 1, width, waves, bandwidth, 0, rngs)
        self.target_layer = linear(width, width, rngs)
        self.head = GaussianHead(width, layout.outputs, noise_floor, rngs)

    def encode(self, context: Points, knowledge: Knowledge, key: PRNGKeyArray) -> Float[Array, "4 width"]:
        context = context.checked(self.layout.inputs, self.layout.outputs)
        first = (self.point_basis(_squashed(context.x)) * jnp.c_[context.mask, context.y][..., None]).sum(axis=1)
        encoded = jnp.c_[first, gelu(self.point_layer(gelu(first)))]
        real = context.mask.any(axis=1)
        mean = encoded.sum(axis=0, where=real[:, None]) / (real.sum() + 1)
        hidden = self.pooled_layer(jnp.r_[3 * mean, bounded_count_features(real.sum()[None])])
        if self.knowledge_encoder is not None:
            hidden += self.knowledge_encoder(knowledge)
        # The decoder multiplies these together, so an outlier must not make them large.
        hidden *= jax.lax.rsqrt(1 + (hidden**2).mean() / 4)
        return self.task_mlp(gelu(hidden)).reshape(4, -1)

    def decode(self, state: Float[Array, "4 width"], x: Float[Array, "targets inputs"]) -> Marginals:
        chex.assert_shape(x, (None, self.layout.inputs))
        hidden = self.target_basis(_squashed(x))[:, 0] * (1 + state[:1]) + state[1:2]
        return self.head(hidden + gelu(self.target_layer(gelu(hidden)) * (1 + state[2:3]) + state[3:]))


def _squashed(x: Float[Array, "points inputs"]) -> Float[Array, "points inputs"]:
    """Bounded, and close to the identity over the few units that x should span."""
    return 3 * jnp.tanh(x / 3)

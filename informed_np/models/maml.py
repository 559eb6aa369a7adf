"""Model-agnostic meta-learning (Finn, Abbeel and Levine, 2017), from an initialisation that depends on knowledge."""

import itertools
from typing import NamedTuple

import chex
import jax
import jax.numpy as jnp
import optax
from flax import nnx
from jaxtyping import Array, Float, Int, PRNGKeyArray

from informed_np.core.episode import Layout, Points
from informed_np.core.errors import check_whole
from informed_np.core.knowledge import Knowledge
from informed_np.core.marginals import Marginals
from informed_np.models.learner import ConditionalLearner
from informed_np.nn.heads import bounded_count_features
from informed_np.nn.mlp import MLP, linear
from informed_np.nn.set_encoders import knowledge_encoder

Weights = list[tuple[Float[Array, "_inputs _outputs"], Float[Array, " _outputs"]]]


class Adapted(NamedTuple):
    """The network after the inner loop, and for each output the context's size and the squared error left on it."""

    weights: Weights
    counts: Int[Array, " outputs"]
    error: Float[Array, " outputs"]


class MAML(ConditionalLearner):
    """θ′ = θ(K) − α ∇ MSE(context), repeated: an MLP adapted by gradient descent (Finn, Abbeel and Levine, 2017).

    Training differentiates through the inner loop. Knowledge K rescales each unit's initial weights and shifts its
    bias. Each layer learns its step size α, and a step that would overshoot is shortened. MAML gives only a point
    prediction, so a second network predicts its variance.

    Args:
        layout: The tasks' knowledge fields and numbers of x and y columns.
        rngs: For the initial weights.
        width: The size of the two hidden layers.
        inner_steps: The number of gradient steps on the context.
        noise_floor: The least standard deviation.

    Examples:
        >>> import jax
        >>> from flax import nnx
        >>> import informed_np as inp
        >>> layout = inp.Layout(inp.Schema.numbers("slope"))
        >>> context, knowledge = inp.Points.of([0.0], [0.3]), inp.Knowledge.of(layout.schema, {"slope": 1.0})
        >>> def predict(key, x):
        ...     model = inp.MAML(layout, nnx.Rngs(key), width=4, inner_steps=1)
        ...     return model.marginals(model.condition(context, knowledge, key), x).mean()
        >>> jax.eval_shape(predict, jax.random.key(0), jax.numpy.ones((3, 1))).shape
        (3, 1)
    """

    def __init__(
        self, layout: Layout, rngs: nnx.Rngs, *, width: int = 32, inner_steps: int = 3, noise_floor: float = 0.01
    ) -> None:
        check_whole("inner_steps", inner_steps, 1)
        self.layout, self.inner_steps, self.noise_floor = layout, inner_steps, noise_floor
        sizes = itertools.pairwise([layout.inputs, width, width, layout.outputs])
        self.start = nnx.List([linear(a, b, rngs, gain=gain) for (a, b), gain in zip(sizes, (2, 1, 0.3), strict=True)])
        self.start[0].bias = nnx.Param(jnp.linspace(-3.0, 3.0, width))
        self.log_rates = nnx.Param(jnp.log(jnp.array([0.5, 0.1, 0.05])))
        self.knowledge_encoder = knowledge_encoder(layout.schema, width, 2 * (2 * width + layout.outputs), rngs)
        self.errors = MLP([width + 2 * layout.outputs, width, 2 * layout.outputs], rngs, last_gain=0.3)

    def encode(self, context: Points, knowledge: Knowledge, key: PRNGKeyArray) -> Adapted:
        context = context.checked(self.layout.inputs, self.layout.outputs)
        counts = context.mask.sum(axis=0)

        def squared_errors(weights: Weights) -> Float[Array, " outputs"]:
            # The two extra points make a short context count for less.
            return ((_network(weights, context.x)[0] - context.y) ** 2).sum(axis=0, where=context.mask) / (counts + 2)

        weights = self.initial(knowledge)
        for _ in range(self.inner_steps):  # Unrolled: there are few, and training differentiates through them.
            error, gradient = jax.value_and_grad(lambda w: squared_errors(w).sum())(weights)
            rates = jnp.exp(self.log_rates[...])
            # A step whose first-order decrease exceeds twice the error overshoots, and unusual contexts would diverge.
            decrease = rates @ jnp.stack([optax.tree.norm(layer, squared=True) for layer in gradient])
            rates *= jax.lax.rsqrt(1 + (decrease / (2 * error + 1e-6)) ** 2)
            weights = [optax.tree.add_scale(w, -rate, g) for w, rate, g in zip(weights, rates, gradient, strict=True)]
        return Adapted(weights, counts, squared_errors(weights))

    def decode(self, state: Adapted, x: Float[Array, "targets inputs"]) -> Marginals:
        chex.assert_shape(x, (None, self.layout.inputs))
        mean, hidden = _network(state.weights, x)
        raw, share = jnp.split(
            self.errors(jnp.c_[hidden, jnp.tile(3 * bounded_count_features(state.counts), (len(x), 1))]), 2, 1
        )
        # The context's error adds at most twice itself. As a network feature, it would compound in autoregression.
        variance = (self.noise_floor + jax.nn.softplus(raw)) ** 2 + 2 * jax.nn.sigmoid(share) * state.error[None]
        return Marginals.of(mean[..., None], variance[..., None])

    def initial(self, knowledge: Knowledge) -> Weights:
        """The weights before any step."""
        weights = [(layer.kernel[...], layer.bias[...]) for layer in self.start]  # type: ignore[index]
        if self.knowledge_encoder is None:
            return weights
        ends = list(itertools.accumulate(len(bias) for _, bias in weights[:-1]))
        changes = jnp.split(self.knowledge_encoder(knowledge).reshape(2, -1), ends, axis=1)
        return [(kernel * (1 + c[:1]), bias + c[1]) for (kernel, bias), c in zip(weights, changes, strict=True)]


def _network(weights: Weights, x: Float[Array, "points inputs"]) -> tuple[Array, Float[Array, "points width"]]:
    """The curve, and the last hidden layer."""
    for kernel, bias in weights[:-1]:
        x = jnp.tanh(x @ kernel + bias[None])
    return x @ weights[-1][0] + weights[-1][1][None], x

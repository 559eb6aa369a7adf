"""The convolutional conditional neural process of Gordon et al. (ICLR 2020), conditioned on knowledge."""

from typing import Any, NamedTuple

import chex
import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Bool, Float, PRNGKeyArray

from informed_np.core.episode import Episode, Layout, Points
from informed_np.core.errors import InputError
from informed_np.core.knowledge import Knowledge
from informed_np.core.marginals import Marginals
from informed_np.models.learner import ConditionalLearner
from informed_np.nn.fourier_features import FourierFeatures
from informed_np.nn.heads import GaussianHead, bounded_count_features
from informed_np.nn.mlp import gelu, linear
from informed_np.nn.set_encoders import knowledge_encoder
from informed_np.nn.unet import UNet

_POSITION_CHANNELS = 12  # The positional encoding of a non-stationary model.
_REPEATS_WEIGHT = 0.25


def nonstationary_options(nodes: int, levels: int) -> dict[str, Any]:
    """The options for tasks on [−2, 2] in which it matters where x is, as it does for a slope or a time of day."""
    return {"stationary": False, "span": 4.4, "nodes": nodes, "levels": levels}


class OnGrid(NamedTuple):
    features: Float[Array, "nodes channels"]
    centre: Float[Array, ""]
    has_origin: Bool[Array, ""]


class ConvNP(ConditionalLearner):
    """A set convolution puts the context on a grid, a U-Net follows, and targets interpolate (Gordon et al., 2020).

    The grid is centred on the context, so the model is exactly translation equivariant. Readings off the grid are
    left out, and a target off it is predicted at its edge. Knowledge scales and shifts the U-Net's channels (FiLM).

    Args:
        layout: The tasks' knowledge fields and number of y columns. There must be one x column.
        rngs: For the initial weights.
        channels, levels: The U-Net's width and depth.
        span, nodes: The grid's length in units of x, and its size, a multiple of 2 ** levels.
        stationary: With False the grid is centred on 0 and has a positional encoding, for tasks in which x matters.
        noise_floor: The least standard deviation.
        at_readings: Also train at the context's x, where no target ever lies if tasks share a coarse grid.

    Examples:
        >>> import jax
        >>> from flax import nnx
        >>> import informed_np as inp
        >>> layout = inp.Layout(inp.Schema.numbers("slope"))
        >>> context, knowledge = inp.Points.of([0.0], [0.3]), inp.Knowledge.of(layout.schema, {"slope": 1.0})
        >>> def predict(key, x):
        ...     model = inp.ConvNP(layout, nnx.Rngs(key), channels=2, levels=1, nodes=8)
        ...     return model.marginals(model.condition(context, knowledge, key), x).mean()
        >>> jax.eval_shape(predict, jax.random.key(0), jax.numpy.ones((3, 1))).shape
        (3, 1)
    """

    def __init__(
        self,
        layout: Layout,
        rngs: nnx.Rngs,
        *,
        channels: int = 32,
        levels: int = 4,
        span: float = 6.0,
        nodes: int = 48,
        stationary: bool = True,
        noise_floor: float = 0.01,
        at_readings: bool = False,
    ) -> None:
        if layout.inputs != 1:
            raise InputError(f"convcnp takes one x column, not {layout.inputs}. Give one, or choose another model.")
        if nodes % 2**levels:
            raise InputError(f"A U-Net of {levels} levels needs a multiple of {2**levels} nodes, not {nodes}.")
        self.layout, self.span, self.nodes, self.levels = layout, span, nodes, levels
        self.at_readings = at_readings
        self.log_reach = nnx.Param(jnp.zeros(()))
        inputs = 4 * layout.outputs + (0 if stationary else _POSITION_CHANNELS)
        self.places = None if stationary else FourierFeatures(1, 1, _POSITION_CHANNELS, 6, 6.0, 0, rngs)
        self.knowledge_encoder = knowledge_encoder(layout.schema, channels, 2 * levels * channels, rngs)
        self.unet = UNet(inputs, channels, levels, rngs)
        self.mix = linear(inputs + channels, channels, rngs)
        self.target_layer = linear(channels, channels, rngs)
        self.head = GaussianHead(channels, layout.outputs, noise_floor, rngs)

    def encode(self, context: Points, knowledge: Knowledge, key: PRNGKeyArray) -> OnGrid:
        context = context.checked(1, self.layout.outputs)
        x = context.x[:, 0]
        real = context.mask.any(axis=1)
        centre = self._grid_centre(x, real) if self.places is None else jnp.zeros(())
        signal = 2 * self._set_convolution(self._grid_position(x - centre), context)
        if self.places is not None:
            signal = jnp.c_[signal, self.places(jnp.linspace(-self.span / 2, self.span / 2, self.nodes)[:, None])[:, 0]]
        encoder = self.knowledge_encoder
        film = None if encoder is None else encoder(knowledge).reshape(self.levels, 2, -1)
        return OnGrid(self.unet(signal, film), centre, real.any() | (self.places is not None))

    def decode(self, state: OnGrid, x: Float[Array, "targets 1"]) -> Marginals:
        chex.assert_shape(x, (None, 1))
        # With no context, nothing tells one x from another.
        position = jnp.clip(self._grid_position(jnp.where(state.has_origin, x - state.centre, 0.0)), 0, self.nodes - 1)
        hidden = self.mix(jax.nn.relu(1 - jnp.abs(position - jnp.arange(self.nodes)[None])) @ state.features)
        return self.head(hidden + gelu(self.target_layer(hidden)))

    def loss(self, episode: Episode, key: PRNGKeyArray) -> Float[Array, ""]:
        """With `at_readings`, a repeat of a reading is assumed to have the least predictive spread of any target."""
        if not self.at_readings:
            return super().loss(episode, key)
        context, targets = episode.context, episode.targets.checked(1, self.layout.outputs)
        state = self.encode(context, episode.knowledge, key)
        at_targets, at_context = self.decode(state, targets.x), self.decode(state, context.x)
        scatter = jax.lax.stop_gradient(at_targets.std()).min(axis=0, keepdims=True, where=targets.mask, initial=1.0)
        repeats = 0.5 * (scatter / at_context.std()) ** 2 - at_context.log_prob(context.y)
        return -targets.average(at_targets.log_prob(targets.y)) + _REPEATS_WEIGHT * context.average(repeats)

    def _grid_centre(self, x: Float[Array, " points"], real: Bool[Array, " points"]) -> Float[Array, ""]:
        """The midrange of the readings near the median, so that a far one can't pull the grid off the others."""
        median = jnp.sort(jnp.where(real, x, jnp.inf))[real.sum() // 2]
        near = real & (jnp.abs(x - median) <= 0.7 * self.span)
        return (x.min(where=near, initial=1e30) + x.max(where=near, initial=-1e30)) / 2

    def _grid_position(self, offset: Float[Array, "..."]) -> Float[Array, "..."]:
        return (offset / self.span + 0.5) * (self.nodes - 1)

    def _set_convolution(self, position: Float[Array, " points"], context: Points) -> Float[Array, "nodes channels"]:
        """At each node the density of readings, their mean, and their mean offset, which a coarse grid would lose."""
        offsets = position[None] - jnp.arange(self.nodes)[:, None]
        # The floor keeps the exponential clear of subnormal numbers, which are slow.
        weights = jnp.exp(jnp.maximum(-0.5 * (offsets * jnp.exp(-self.log_reach[...])) ** 2, -30.0))
        present = context.mask.astype(weights.dtype)
        density, total = jnp.split(weights @ jnp.c_[present, context.y], 2, axis=1)
        return jnp.c_[
            bounded_count_features(density), jnp.c_[total, (weights * offsets) @ present] / jnp.tile(density + 1e-2, 2)
        ]

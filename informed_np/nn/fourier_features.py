"""A learned basis of functions of x."""

import math

import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Float

from informed_np.core.episode import Layout
from informed_np.core.sine import sine
from informed_np.nn.mlp import MLP, linear


class FourierFeatures(nnx.Module):
    """φ(x): x and waves of it, through a linear layer plus a small MLP. x should span a few units.

    The waves' frequencies are learned. They start evenly spread from 0 to `bandwidth`, in random directions.
    """

    def __init__(self, layout: Layout, size: int, waves: int, bandwidth: float, width: int, rngs: nnx.Rngs) -> None:
        self.shape = (layout.outputs, size)
        directions = jax.random.normal(rngs.params(), (layout.inputs, waves))
        lengths = bandwidth * (jnp.arange(waves) + 0.5) / waves
        self.frequencies = nnx.Param(directions * (lengths / jnp.linalg.norm(directions, axis=0))[None])
        inputs = layout.inputs + 2 * waves
        self.direct = linear(inputs, layout.outputs * size, rngs)
        self.mlp = MLP([inputs, width, layout.outputs * size], rngs, last_gain=0.3) if width else None

    def __call__(self, x: Float[Array, "points inputs"]) -> Float[Array, "points outputs size"]:
        angles = x @ self.frequencies[...]
        waves = jnp.concatenate([x, sine(angles), sine(angles + math.pi / 2)], axis=1)
        features = self.direct(waves) + (0.0 if self.mlp is None else self.mlp(waves))
        return features.reshape(len(x), *self.shape)

"""Learned Fourier features of x."""

import math

import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Float

from informed_np.core.sine import sine
from informed_np.nn.mlp import MLP, linear


class FourierFeatures(nnx.Module):
    """φ(x) = W u + MLP(u), with u = [x, sin(xΩ), cos(xΩ)]: `size` features for each output. x should span a few units.

    The frequencies Ω are learned. They start evenly spread from 0 to `bandwidth`, in random directions. `width` is the
    MLP's hidden width, and 0 leaves the MLP out.
    """

    def __init__(
        self, inputs: int, outputs: int, size: int, frequencies: int, bandwidth: float, width: int, rngs: nnx.Rngs
    ) -> None:
        self.shape = (outputs, size)
        directions = jax.random.normal(rngs.params(), (inputs, frequencies))
        lengths = bandwidth * (jnp.arange(frequencies) + 0.5) / frequencies
        self.frequencies = nnx.Param(directions * (lengths / jnp.linalg.norm(directions, axis=0))[None])
        encoded = inputs + 2 * frequencies
        self.direct = linear(encoded, outputs * size, rngs)
        self.mlp = MLP([encoded, width, outputs * size], rngs, last_gain=0.3) if width else None

    def __call__(
        self, x: Float[Array, "points inputs"], shift: Float[Array, "inputs frequencies"] | None = None
    ) -> Float[Array, "points outputs size"]:
        angles = x @ (self.frequencies[...] if shift is None else self.frequencies[...] + shift)
        fourier = jnp.concatenate([x, sine(angles), sine(angles + math.pi / 2)], axis=1)
        features = self.direct(fourier) + (0.0 if self.mlp is None else self.mlp(fourier))
        return features.reshape(len(x), *self.shape)

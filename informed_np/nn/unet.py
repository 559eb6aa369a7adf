"""A 1-D U-Net. Each convolution is one matrix product, which XLA differentiates far faster on a CPU."""

import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Float

from informed_np.nn.mlp import linear

KERNEL = 5


def convolve(layer: nnx.Linear, signal: Float[Array, "nodes channels"]) -> Float[Array, "nodes//2 out"]:
    """A convolution of stride 2, with zero padding. `layer` takes a window's nodes side by side."""
    pairs = jnp.pad(signal, ((2, 2), (0, 0))).reshape(-1, 2 * signal.shape[1])
    return layer(jnp.c_[pairs[:-2], pairs[1:-1], pairs[2:, : signal.shape[1]]])


def expand(layer: nnx.Linear, signal: Float[Array, "nodes channels"]) -> Float[Array, "2*nodes out"]:
    """A transposed convolution of stride 2. `layer` gives what a node adds to each of the five around it."""
    taps = jnp.split(layer(signal), KERNEL, axis=1)
    from_next = jnp.pad(jnp.c_[taps[0], taps[1]][1:], ((0, 1), (0, 0)))
    from_previous = jnp.pad(taps[4][:-1], ((1, 0), (0, taps[4].shape[1])))
    return (from_next + jnp.c_[taps[2], taps[3]] + from_previous).reshape(2 * len(signal), -1)


class UNet(nnx.Module):
    """Each level halves the grid on the way down and doubles it on the way up, with a skip connection."""

    def __init__(self, inputs: int, channels: int, levels: int, rngs: nnx.Rngs) -> None:
        down_sizes = [inputs] + [channels] * (levels - 1)
        up_sizes = [channels] + [2 * channels] * (levels - 1)
        self.down = nnx.List([linear(KERNEL * size, channels, rngs, gain=1.4) for size in down_sizes])
        self.up = nnx.List([linear(size, KERNEL * channels, rngs, gain=0.8, bias=False) for size in up_sizes])
        self.biases = nnx.Param(jnp.zeros((levels, channels)))

    def __call__(
        self, signal: Float[Array, "nodes inputs"], film: Float[Array, "levels 2 channels"] | None
    ) -> Float[Array, "nodes features"]:
        """`film` scales and shifts each level on the way down. The nodes must be a multiple of 2 ** levels."""
        skips = []
        for level, layer in enumerate(self.down):
            skips.append(signal)
            signal = convolve(layer, signal)
            signal = jax.nn.relu(signal if film is None else signal * (1 + film[level, :1]) + film[level, 1:])
        for layer, bias in zip(self.up, self.biases[...], strict=True):
            signal = jnp.c_[skips.pop(), jax.nn.relu(expand(layer, signal) + bias[None])]
        return signal

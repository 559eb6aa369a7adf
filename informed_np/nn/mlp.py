"""The multilayer perceptron."""

import itertools
from collections.abc import Sequence

import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Float

from informed_np.core import gaussian


@jax.custom_jvp
def gelu(x: Float[Array, "..."]) -> Float[Array, "..."]:
    """The exact GELU. Its custom JVP stores one array for the backward pass, where autodiff stores four."""
    return x * gaussian.cdf(x, 0.0, 1.0)


gelu.defjvps(lambda tangent, _, x: tangent * (gaussian.cdf(x, 0.0, 1.0) + x * jnp.exp(gaussian.log_pdf(x, 0.0, 1.0))))


def linear(inputs: int, outputs: int, rngs: nnx.Rngs, *, gain: float = 1.0, bias: bool = True) -> nnx.Linear:
    """A linear layer with weights of variance gain² / inputs. Uniform draws compile fastest."""
    init = nnx.initializers.variance_scaling(gain**2, "fan_in", "uniform")
    return nnx.Linear(inputs, outputs, use_bias=bias, kernel_init=init, rngs=rngs)


class MLP(nnx.Module):
    """Linear layers of the given sizes, from input to output, with GELU between them."""

    def __init__(self, sizes: Sequence[int], rngs: nnx.Rngs, *, last_gain: float = 1.0) -> None:
        *inner, last = itertools.pairwise(sizes)
        self.layers = nnx.List([linear(a, b, rngs) for a, b in inner])
        self.last = linear(*last, rngs, gain=last_gain)

    def hidden(self, x: Float[Array, "*batch inputs"]) -> Float[Array, "*batch hidden"]:
        """Everything before the last linear layer."""
        for layer in self.layers:
            x = gelu(layer(x))
        return x

    def __call__(self, x: Float[Array, "*batch inputs"]) -> Float[Array, "*batch outputs"]:
        return self.last(self.hidden(x))

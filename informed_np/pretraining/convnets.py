"""The networks of informed pre-training. Each takes a batch, and is a list of `layers`, so that some can be kept."""

import itertools
from collections.abc import Callable, Sequence

import jax
from flax import nnx
from jaxtyping import Array, Float

from informed_np.nn.convolution import Convolution, Images, max_pool
from informed_np.nn.mlp import linear


class _ConvBlock(nnx.Module):
    def __init__(self, convolution: Convolution, pooled: bool) -> None:
        self.convolution, self.pooled = convolution, pooled

    def __call__(self, images: Images) -> Images:
        result = self.convolution(images)
        return jax.nn.relu(max_pool(result) if self.pooled else result)


class _Dense(nnx.Module):
    def __init__(self, layer: nnx.Linear, activation: Callable | None) -> None:
        self.layer, self.activation = layer, activation

    def __call__(self, x: Float[Array, "batch ..."]) -> Float[Array, "batch outputs"]:
        result = self.layer(x.reshape(len(x), -1))
        return self.activation(result) if self.activation else result


def dense_layers(sizes: Sequence[int], rngs: nnx.Rngs) -> list[_Dense]:
    *inner, last = itertools.pairwise(sizes)
    hidden = [_Dense(linear(*pair, rngs, gain=2**0.5), jax.nn.relu) for pair in inner]
    return [*hidden, _Dense(linear(*last, rngs), None)]


def lenet5(classes: int, rngs: nnx.Rngs) -> nnx.Sequential:
    """LeCun et al.'s network for grey images of 28 pixels, with ReLU and max pooling.

    Args:
        classes: How many logits it gives for each image.
        rngs: Initialises the weights.

    Examples:
        >>> import numpy as np
        >>> from flax import nnx
        >>> import informed_np as inp
        >>> nnx.eval_shape(lambda: inp.lenet5(10, nnx.Rngs(0))(np.zeros((2, 28, 28, 1)))).shape
        (2, 10)
    """
    first = _ConvBlock(Convolution(28, (1, 6), 5, rngs), pooled=True)
    second = _ConvBlock(Convolution(14, (6, 16), 5, rngs, padded=False), pooled=True)
    return nnx.Sequential(first, second, *dense_layers((400, 120, 84, classes), rngs))


def alexnet(classes: int, rngs: nnx.Rngs) -> nnx.Sequential:
    """Five convolutions and three dense layers, as in AlexNet, for colour images of 32 pixels.

    Args:
        classes: How many logits it gives for each image.
        rngs: Initialises the weights.

    Examples:
        >>> import numpy as np
        >>> from flax import nnx
        >>> import informed_np as inp
        >>> nnx.eval_shape(lambda: inp.alexnet(43, nnx.Rngs(0))(np.zeros((2, 32, 32, 3)))).shape
        (2, 43)
    """
    return nnx.Sequential(
        _ConvBlock(Convolution(32, (3, 24), 5, rngs, stride=2), pooled=False),
        _ConvBlock(Convolution(16, (24, 48), 3, rngs, stride=2), pooled=False),
        _ConvBlock(Convolution(8, (48, 48), 3, rngs), pooled=True),
        _ConvBlock(Convolution(4, (48, 64), 3, rngs), pooled=False),
        _ConvBlock(Convolution(4, (64, 48), 3, rngs), pooled=False),
        *dense_layers((768, 128, 128, classes), rngs),
    )

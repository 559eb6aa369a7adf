"""Convolution and pooling of square images, channels last."""

import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, ArrayLike, Float, Real

Images = Float[Array, "batch _rows _columns _channels"]


class Convolution(nnx.Module):
    """A convolution of images `side` pixels wide, padded by half its size unless `padded` is False.

    If the output is a single pixel, the kernel keeps only the `taps` that meet the image. That changes no result, and
    spares two thirds of a ResNet's weights at 32 pixels.
    """

    def __init__(
        self,
        side: int,
        channels: tuple[int, int],
        size: int,
        rngs: nnx.Rngs,
        *,
        stride: int = 1,
        padded: bool = True,
        bias: bool = True,
    ) -> None:
        self.stride = stride
        self.padding = size // 2 if padded else 0
        self.taps = (0, size)
        self.side = (side + 2 * self.padding - size) // stride + 1
        if self.side == 1:
            self.taps = (self.padding, min(self.padding + side, size))
            self.padding = 0
        kept = self.taps[1] - self.taps[0]
        init = nnx.initializers.variance_scaling(2.0, "fan_in", "uniform")
        self.kernel = nnx.Param(init(rngs.params(), (kept, kept, *channels)))
        self.bias = nnx.Param(jnp.zeros(channels[1])) if bias else None

    def __call__(self, images: Real[ArrayLike, "batch side side channels"]) -> Images:
        border = (self.padding, self.padding)
        padded = jnp.pad(jnp.asarray(images, float), ((0, 0), border, border, (0, 0)))
        result = jax.lax.platform_dependent(padded, self.kernel[...], cpu=self._im2col, default=self._natively)
        return result if self.bias is None else result + self.bias[...][None, None, None]

    def _natively(self, images: Images, kernel: Float[Array, "size size inputs outputs"]) -> Images:
        axes = ("NHWC", "HWIO", "NHWC")
        return jax.lax.conv_general_dilated(images, kernel, (self.stride,) * 2, "VALID", dimension_numbers=axes)

    def _im2col(self, images: Images, kernel: Float[Array, "size size inputs outputs"]) -> Images:
        """One matrix product. On a CPU it trains four to ten times as fast as XLA's convolution."""
        patches = jnp.concatenate(_shifts(images, len(kernel), self.stride), axis=-1)
        flat = patches.reshape(-1, patches.shape[-1]) @ kernel.reshape(-1, kernel.shape[-1])
        return flat.reshape(*patches.shape[:-1], -1)


def max_pool(images: Images) -> Images:
    """2 × 2 max pooling."""
    batch, rows, columns, channels = images.shape
    return images.reshape(batch, rows // 2, 2, columns // 2, 2, channels).max(axis=(2, 4))


def _shifts(images: Images, size: int, stride: int) -> list[Images]:
    """The strided slice of the images that each tap of a kernel multiplies."""
    batch, side, _, channels = images.shape
    extent = (side - size) // stride * stride + 1
    strides = (1, stride, stride, 1)
    taps = [(i, j) for i in range(size) for j in range(size)]
    return [jax.lax.slice(images, (0, i, j, 0), (batch, i + extent, j + extent, channels), strides) for i, j in taps]

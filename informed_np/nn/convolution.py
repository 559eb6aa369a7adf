"""Convolution and pooling of square images, channels last."""

import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Float

Images = Float[Array, "batch rows columns channels"]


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
        self.stride, self.padding, self.taps = stride, size // 2 * padded, (0, size)
        self.side = (side + 2 * self.padding - size) // stride + 1
        if self.side == 1:
            self.taps, self.padding = (self.padding, min(self.padding + side, size)), 0
        kept = self.taps[1] - self.taps[0]
        init = nnx.initializers.variance_scaling(2.0, "fan_in", "uniform")
        self.kernel = nnx.Param(init(rngs.params(), (kept, kept, *channels)))
        self.bias = nnx.Param(jnp.zeros(channels[1])) if bias else None

    def __call__(self, images: Images) -> Images:
        padded = jnp.pad(jnp.asarray(images, float), ((0, 0), *[(self.padding,) * 2] * 2, (0, 0)))
        result = jax.lax.platform_dependent(padded, self.kernel[...], cpu=self._by_patches, default=self._natively)
        return result if self.bias is None else result + self.bias[...]

    def _natively(self, images: Images, kernel: Float[Array, "size size inputs outputs"]) -> Images:
        axes = ("NHWC", "HWIO", "NHWC")
        return jax.lax.conv_general_dilated(images, kernel, (self.stride,) * 2, "VALID", dimension_numbers=axes)

    def _by_patches(self, images: Images, kernel: Float[Array, "size size inputs outputs"]) -> Images:
        """One matrix product. On a CPU it trains four to ten times as fast as XLA's own convolution."""
        patches = jnp.concatenate(_shifts(images, len(kernel), self.stride), axis=-1)
        flat = patches.reshape(-1, patches.shape[-1]) @ kernel.reshape(-1, kernel.shape[-1])
        return flat.reshape(*patches.shape[:-1], -1)


def max_pool(images: Images) -> Images:
    """The largest of each two by two pixels."""
    batch, rows, columns, channels = images.shape
    return images.reshape(batch, rows // 2, 2, columns // 2, 2, channels).max(axis=(2, 4))


def _shifts(images: Images, size: int, stride: int) -> list[Images]:
    """What each tap of a kernel sees."""
    reach = (images.shape[1] - size) // stride * stride + 1
    corners = ((i, j) for i in range(size) for j in range(size))
    ends = len(images), images.shape[-1]
    return [
        jax.lax.slice(images, (0, i, j, 0), (ends[0], i + reach, j + reach, ends[1]), (1, stride, stride, 1))
        for i, j in corners
    ]

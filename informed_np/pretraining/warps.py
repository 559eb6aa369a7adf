"""Geometric augmentation: random affine and perspective warps, as pure functions of a key."""

import dataclasses

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, PRNGKeyArray, Shaped

from informed_np.core.errors import InputError, check_range

Image = Float[Array, "rows columns *channels"]
AnyImage = Shaped[np.ndarray | Array, "..."]  # As a user gives it, before its shape is checked.
_LARGEST = {"rotation": 180, "scale": 0.9, "stretch": 0.9, "shear": 1, "shift": 1, "perspective": 0.45}


@dataclasses.dataclass(frozen=True, kw_only=True)
class Warp:
    """`warp(key, image)` draws each amount uniformly within ± its attribute. Without `perspective` it is affine.

    Pixels that come from outside the image repeat its edge.

    Attributes:
        rotation: In degrees.
        scale: The change of size, as a fraction.
        stretch: A further change of the width alone.
        shear: The slant, in pixels across for each pixel down.
        shift: Along each axis, as a fraction of the image's side.
        perspective: How much nearer an edge comes than the centre, as a fraction.

    Examples:
        >>> import jax
        >>> import informed_np as inp
        >>> warp = inp.Warp(rotation=15, shift=0.1)
        >>> jax.jit(warp)(jax.random.key(0), jax.numpy.ones((8, 8, 3))).shape
        (8, 8, 3)
    """

    rotation: float = 5.0
    scale: float = 0.1
    stretch: float = 0.0
    shear: float = 0.0
    shift: float = 0.05
    perspective: float = 0.0

    def __post_init__(self) -> None:
        for name, largest in _LARGEST.items():
            check_range(name, getattr(self, name), 0, largest)

    def __call__(self, key: PRNGKeyArray, image: AnyImage) -> Image:
        if image.ndim not in (2, 3):
            raise InputError(f"A warp takes an image of shape [rows, columns, channels], not {list(image.shape)}.")
        return resample(jnp.asarray(image, float), self.matrix(key, image.shape[0] / image.shape[1]))

    def matrix(self, key: PRNGKeyArray, tallness: float = 1.0) -> Float[Array, "3 3"]:
        """The homography from a pixel of the result to its source, about the centre and in units of half the width."""
        turn, size, width, slant, *moves = jax.random.uniform(key, (8,), minval=-1.0)
        angle = jnp.deg2rad(self.rotation * turn)
        half = jnp.array([1.0, tallness])
        rotate = jnp.array([[jnp.cos(angle), -jnp.sin(angle)], [jnp.sin(angle), jnp.cos(angle)]])
        reshape = jnp.array([[1 / (1 + self.stretch * width), self.shear * slant], [0.0, 1.0]])
        linear = jnp.matmul(reshape, rotate, precision="highest") / (1 + self.scale * size)
        offset = 2 * self.shift * jnp.array(moves[:2]) * half
        tilt = self.perspective * jnp.array(moves[2:]) / half
        return jnp.block([[linear, offset[:, None]], [tilt[None], jnp.ones((1, 1))]])


def resample(image: Image, matrix: Float[Array, "3 3"]) -> Image:
    """Read each pixel from where `matrix` sends it, by bilinear interpolation."""
    rows, columns = image.shape[:2]
    down, across = ((jnp.arange(count) - (count - 1) / 2) / (columns / 2) for count in (rows, columns))
    x, y, depth = (a * across[None] + b * down[:, None] + c for a, b, c in matrix)
    coordinates = [y / depth * columns / 2 + (rows - 1) / 2, x / depth * columns / 2 + (columns - 1) / 2]

    def read(plane: Float[Array, "rows columns"]) -> Float[Array, "rows columns"]:
        return jax.scipy.ndimage.map_coordinates(plane, coordinates, order=1, mode="nearest")

    return read(image) if image.ndim == 2 else jax.vmap(read, 2, 2)(image)

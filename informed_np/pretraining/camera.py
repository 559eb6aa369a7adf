"""Photometric augmentation: what a camera does to a clean drawing, as a pure function of a key."""

import dataclasses

import jax
import jax.numpy as jnp
from jaxtyping import ArrayLike, Float, PRNGKeyArray

from informed_np.core.errors import InputError, check_range
from informed_np.pretraining.warps import AnyImage, Image, Warp


@dataclasses.dataclass(frozen=True)
class Camera:
    """`camera(key, image)` warps a square colour image, and then shows it as a poor photo would.

    Its amounts are drawn up to these, and are relative to the image's own contrast, so pixels may have any scale.

    Attributes:
        warp: The geometric change, which comes first.
        blur: The Gaussian's standard deviation, as a fraction of the side.
        fading: The share of its saturation that the image loses.
        tint: The change in each channel's gain.
        backlight: How much brighter or darker the background is.
        clutter: Random blotches, mostly in the background.
        grain: Noise in each pixel.

    Examples:
        >>> import jax
        >>> import informed_np as inp
        >>> camera = inp.Camera(inp.Warp(perspective=0.1), blur=0.05)
        >>> jax.jit(camera)(jax.random.key(0), jax.numpy.ones((8, 8, 3))).shape
        (8, 8, 3)
    """

    warp: Warp = dataclasses.field(default_factory=Warp)
    _: dataclasses.KW_ONLY
    blur: float = 0.03
    fading: float = 0.7
    tint: float = 0.15
    backlight: float = 4.0
    clutter: float = 1.5
    grain: float = 0.15

    def __post_init__(self) -> None:
        for name in ("blur", "fading", "tint", "backlight", "clutter", "grain"):
            check_range(name, getattr(self, name), 0)

    def __call__(self, key: PRNGKeyArray, image: AnyImage) -> Image:
        if image.shape != (len(image), len(image), 3) or len(image) < 4:
            raise InputError(f"A camera takes a square colour image, [side, side, 3], not {list(image.shape)}.")
        warp_key, amount_key, noise_key = jax.random.split(key, 3)
        side = len(image)
        image = self.warp(warp_key, image)
        blur, fading, backlight, clutter, grain, *tint = jax.random.uniform(amount_key, (8,))
        noise = (jax.random.uniform(noise_key, (side, side, 3)) - 0.5) * 12**0.5 * image.std()

        positions = (jnp.arange(side) + 0.5) / side
        coarse = noise[: side // 4, : side // 4]
        blotches = jax.image.resize(0.8 * coarse[..., :1] + 0.3 * coarse, image.shape, "linear")
        glow = self.backlight * (1.4 * backlight - 0.4) * image.std()
        # The background is whatever has the colour of the corner, away from the middle.
        from_corner = (image - image[:1, :1]) / (0.5 * image.std() + 1e-12)
        background = jnp.exp(-(from_corner**2).sum(axis=-1, keepdims=True))
        background *= jnp.clip(jnp.hypot(positions[:, None] - 0.5, positions[None] - 0.5) * 10 - 1.5, 0, 1)[..., None]
        image += background * glow + self.clutter * clutter * (0.15 + background) * blotches

        image += self.fading * fading * (image.mean(axis=-1, keepdims=True) - image)
        image *= 1 + self.tint * (2 * jnp.array(tint)[None, None] - 1)
        return blurred(image, self.blur * blur + 1e-4) + self.grain * grain * noise


def blurred(image: Image, width: Float[ArrayLike, ""]) -> Image:
    """By a Gaussian whose standard deviation is `width` times the side of the square image."""
    positions = jnp.arange(len(image)) / len(image)
    weights = jax.nn.softmax(-0.5 * ((positions[:, None] - positions[None]) / width) ** 2)
    return jnp.einsum("ia,jb,abc->ijc", weights, weights, image)

"""Ways to bring a batch of images, with pixels from 0 to 255, to a scale that a network can learn from."""

import jax

from informed_np.nn.convolution import Images
from informed_np.pretraining.camera import blurred


def scaled(images: Images) -> Images:
    return images / 255


def equalised(images: Images) -> Images:
    """Each pixel by the brightness and contrast around it, which run from night to glare within one photo."""

    def around(values: Images) -> Images:
        return jax.vmap(blurred, (0, None))(values.mean(axis=-1, keepdims=True), 0.1)

    detail = images / 255 - around(images / 255)
    contrast = around(detail**2)
    return detail * jax.lax.rsqrt(contrast + 0.1 * contrast.mean((1, 2, 3), keepdims=True) + 1e-5)


def standardised(images: Images) -> Images:
    """Each photo as a whole, which keeps it like those that ImageNet's weights know."""
    values = images / 255
    axes = (1, 2, 3)
    return (values - values.mean(axes, keepdims=True)) / (values.std(axes, keepdims=True) + 0.02)

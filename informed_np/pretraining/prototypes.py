"""Knowledge as a few clean examples: from graphs, from image templates, or from an equation."""

import os
from collections.abc import Callable, Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float
from PIL import Image

from informed_np.core.errors import InputError, check_range, check_whole
from informed_np.nn.pretrained.photos import Photo, find_photos
from informed_np.pretraining.digit_graphs import DIGITS, Graph
from informed_np.pretraining.labelled import Labelled

__all__ = ["DIGITS", "from_equation", "from_graphs", "from_templates"]

_LARGEST = 1024


def from_graphs(graphs: Sequence[Graph], size: int = 28, *, stroke: float = 0.1) -> Labelled:
    """An image of shape [size, size, 1] for each graph, with ink 1 on paper 0. Its index in the list is its class.

    Args:
        graphs: Each is `(nodes, edges)`. A node is `(across, down)`, from 0 to 1 in the image. An edge is a pair of
            indices into `nodes`, and is drawn as a straight stroke. `DIGITS` has the ten digits.
        size: The side of an image, in pixels.
        stroke: The width of a stroke, as a fraction of the image's.

    Examples:
        >>> import informed_np as inp
        >>> bar = [(0.5, 0.2), (0.5, 0.8)], [(0, 1)]
        >>> x, y = inp.prototypes.from_graphs([bar, inp.prototypes.DIGITS[7]])
        >>> x.shape, y.tolist()
        ((2, 28, 28, 1), [0, 1])
    """
    _check_size(size, len(graphs), "graphs")
    check_range("stroke", stroke, 1e-3, 1)
    strokes = [_strokes(index, graph) for index, graph in enumerate(graphs)]
    most = max(map(len, strokes))
    padded = np.stack([np.resize(edges, (most, 2, 2)) for edges in strokes])  # Repeats add no ink.
    images = jax.lax.map(lambda edges: _render(edges, size, stroke), padded)
    return Labelled(np.asarray(images)[..., None], np.arange(len(graphs)))


def from_templates(
    paths: Sequence[str | os.PathLike[str]], size: int = 32, *, margin: float = 0.0, background: float = 0.5
) -> Labelled:
    """An image of shape [size, size, 3] for each file, in RGB from 0 to 1. Its index in the list is its class.

    Args:
        paths: One image file for each class.
        size: The side of an image, in pixels.
        margin: The border to add on each side, as a fraction of the image.
        background: The grey of that border, and of whatever is transparent.

    Examples:
        >>> from PIL import Image
        >>> import informed_np as inp
        >>> Image.new("RGB", (64, 64), "red").save("stop.png")
        >>> inp.prototypes.from_templates(["stop.png"], margin=0.1).x.shape
        (1, 32, 32, 3)
    """
    if isinstance(paths, str | os.PathLike):
        raise InputError("Give the templates as a list of files, one for each class and in the classes' order.")
    _check_size(size, len(paths), "templates")
    check_range("margin", margin, 0, 0.45)
    check_range("background", background, 0, 1)
    if len(photos := find_photos(paths)) != len(paths):
        raise InputError("Give each template as one image file, and not as a folder.")
    images = [_framed(photo, size, round(margin * size), (round(255 * background),) * 3) for photo in photos]
    return Labelled(np.stack(images).astype(np.float32) / 255, np.arange(len(paths)))


def from_equation(equation: Callable[[np.ndarray], ArrayLike], x: ArrayLike) -> Labelled:
    """The points `(x, equation(x))`, as [points, inputs] and [points, outputs].

    Args:
        equation: A function that gets all of `x` at once, and returns a value or a row of values for each.
        x: Where to evaluate it.

    Examples:
        >>> import informed_np as inp
        >>> inp.prototypes.from_equation(lambda x: x**2, [1, 2, 3]).y.tolist()
        [[1.0], [4.0], [9.0]]
    """
    inputs = np.atleast_1d(np.asarray(x, float))
    try:
        values = np.asarray(equation(inputs), float)
    except TypeError as error:
        raise InputError(f"The equation must take an array of x, as NumPy's functions do: {error}") from error
    if not len(inputs) or values.shape[:1] != inputs.shape[:1]:
        raise InputError(f"The equation gave shape {list(values.shape)} for {len(inputs)} x. Each needs a value.")
    table = Labelled(*(part.reshape(len(inputs), -1).astype(np.float32) for part in (inputs, values)))
    if not (finite := np.isfinite(np.hstack(table)).all(axis=1)).all():
        raise InputError(f"The equation is not finite at x = {inputs[np.argmin(finite)]}.")
    return table


def _check_size(size: int, count: int, what: str) -> None:
    check_whole("size", size, 2)
    check_range("size", size, 2, _LARGEST)
    if not count:
        raise InputError(f"There are no {what}.")


def _strokes(index: int, graph: Graph) -> Float[np.ndarray, "edges 2 2"]:
    try:
        nodes, edges = np.array(graph[0], np.float32), np.array(graph[1])
    except (ValueError, TypeError, LookupError):
        nodes = edges = np.zeros(0, np.float32)
    if nodes.shape[1:] != (2,) or edges.shape[1:] != (2,) or edges.dtype.kind != "i":
        raise InputError(f"Graph {index} must be (nodes, edges): pairs of coordinates, and pairs of node indices.")
    if not (inside := ((nodes >= 0) & (nodes <= 1)).all(axis=1)).all():
        raise InputError(f"In graph {index}, the node {nodes[np.argmin(inside)].tolist()} is not within 0 to 1.")
    if (absent := edges[(edges < 0) | (edges >= len(nodes))]).size:
        raise InputError(f"In graph {index}, an edge names node {absent[0]}, and the nodes are 0 to {len(nodes) - 1}.")
    return nodes[edges]


def _render(strokes: Float[Array, "edges 2 2"], size: int, width: float) -> Float[Array, "size size"]:
    """Ink by each pixel's distance from the nearest stroke, fading over one pixel."""
    centres = (jnp.arange(size) + 0.5) / size
    start, end = strokes[None, None, :, 0], strokes[None, None, :, 1]
    offset = jnp.stack(jnp.meshgrid(centres, centres), axis=-1)[:, :, None] - start
    along = end - start
    share = jnp.clip((offset * along).sum(axis=-1) / ((along**2).sum(axis=-1) + 1e-12), 0, 1)
    distance = jnp.linalg.norm(offset - share[..., None] * along, axis=-1).min(axis=-1)
    return jnp.clip((width / 2 - distance) * size + 0.5, 0, 1)


def _framed(photo: Photo, size: int, border: int, grey: tuple[int, ...]) -> np.ndarray:
    frame = Image.new("RGB", (size, size), grey)
    frame.paste(photo.open(grey).resize((max(size - 2 * border, 1),) * 2, Image.Resampling.BILINEAR), (border, border))
    return np.asarray(frame)

"""The Matérn kernel, which serves for x and for knowledge alike."""

import numpy as np
from jaxtyping import Float


def distances(a: Float[np.ndarray, "a columns"], b: Float[np.ndarray, "b columns"]) -> Float[np.ndarray, "a b"]:
    return np.sqrt(np.maximum((a * a).sum(axis=1)[:, None] + (b * b).sum(axis=1) - 2 * a @ b.T, 0))


def matern(distance: Float[np.ndarray, "..."]) -> Float[np.ndarray, "..."]:
    """The correlation of a Matérn 5/2 process, which has two derivatives."""
    scaled = 5**0.5 * distance
    return (1 + scaled + scaled * scaled / 3) * np.exp(-scaled)

"""Plain supervised data: what prototypes become, and what a network is fine-tuned on."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Array, Shaped


class Labelled(NamedTuple):
    """Inputs with their labels. Whole numbers in `y` are classes from 0, and other numbers are values to predict."""

    x: Shaped[np.ndarray | Array, "examples ..."]
    y: Shaped[np.ndarray | Array, "examples ..."]

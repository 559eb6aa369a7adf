"""A predictor, with whatever the host does to its inputs first."""

import dataclasses
from collections.abc import Callable

import numpy as np
from jaxtyping import Float

from informed_np.core.episode import Points
from informed_np.core.knowledge import Knowledge
from informed_np.core.predictor import Predictor


@dataclasses.dataclass(frozen=True)
class Pipeline:
    """The encoders take NumPy arrays: a batch of knowledge, and rows of x. Without one, that input passes unchanged.

    Work that needs float64 or varies in shape stays out of the compiled program this way.
    """

    predictor: Predictor
    knowledge_encoder: Callable[[Knowledge], Knowledge] | None = None
    x_encoder: Callable[[np.ndarray], np.ndarray] | None = None

    def knowledge(self, batch: Knowledge) -> Knowledge:
        return batch if self.knowledge_encoder is None else self.knowledge_encoder(batch)

    def x(self, x: Float[np.ndarray, "*batch inputs"]) -> Float[np.ndarray, "*batch encoded"]:
        if self.x_encoder is None:
            return x
        encoded = self.x_encoder(np.reshape(x, (-1, x.shape[-1])))
        return encoded.reshape(*x.shape[:-1], encoded.shape[1])

    def points(self, points: Points) -> Points:
        return dataclasses.replace(points, x=self.x(np.asarray(points.x)))  # type: ignore[arg-type]

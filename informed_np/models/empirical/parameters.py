"""A simulator's parameters as further scores of the prior, on which no curve depends but by their covariance."""

from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Bool, Float, Int

from informed_np.core.knowledge import Knowledge

KNOTS = 129
_REACH = 3.6  # In normal scores.
_NORMALS = np.linspace(-_REACH, _REACH, KNOTS)
Values = Float[np.ndarray, "*draws"]


class NormalScores(NamedTuple):
    """A rising map of each parameter to about a standard normal: straight between knots. Ties share a score."""

    values: Float[np.ndarray, "parameters knots"]
    normals: Float[np.ndarray, "parameters knots"]
    is_discrete: Bool[np.ndarray, " parameters"]

    @classmethod
    def of(cls, draws: Float[np.ndarray, "draws parameters"]) -> Self:
        from scipy import special  # Slow to import.

        values, normals = np.zeros((2, draws.shape[1], KNOTS))
        is_discrete = np.array([len(np.unique(own)) < KNOTS for own in draws.T], bool)
        for index, own in enumerate(draws.T):
            if is_discrete[index]:
                levels, counts = np.unique(own, return_counts=True)
                scores = special.ndtri((np.cumsum(counts) - counts / 2) / len(own))
            else:
                levels, scores = np.quantile(own, special.ndtr(_NORMALS)), _NORMALS
            values[index], normals[index] = (np.pad(part, (0, KNOTS - len(part)), "edge") for part in (levels, scores))
        return cls(values, normals, is_discrete)

    def __call__(self, values: Float[np.ndarray, "rows parameters"]) -> Float[np.ndarray, "rows parameters"]:
        """Beyond the simulated values, as at the nearest."""
        scores = [np.interp(own, *knots) for own, *knots in zip(values.T, self.values, self.normals, strict=True)]
        return np.transpose(scores).reshape(values.shape)

    def inverse(self, index: int, normals: Values) -> Values:
        knots, values = self.normals[index], self.values[index]
        if self.is_discrete[index]:
            return values[np.searchsorted((knots[1:] + knots[:-1]) / 2, normals)]
        return np.interp(normals, knots, values)


class Parameters(NamedTuple):
    """Those that can be asked for are the `scores` of the prior, and the fields are its `field_scores`."""

    scores: Int[np.ndarray, " parameters"]
    asked: NormalScores
    field_scores: Int[np.ndarray, " fields"]
    known: NormalScores

    def restored(self, index: int, normals: Values) -> Values:
        return self.asked.inverse(index, normals)

    def of_fields(self, knowledge: Knowledge) -> Float[np.ndarray, "tasks fields"]:
        return self.known(as_numbers(knowledge))


def as_numbers(knowledge: Knowledge) -> Float[np.ndarray, "tasks fields"]:
    """One number for each field: a category's index, or else its first."""
    values, owners = np.asarray(knowledge.values, float), knowledge.schema.owners
    columns = [
        values[:, owners == index].argmax(axis=1) if field.kind == "category" else values[:, owners == index][:, 0]
        for index, field in enumerate(knowledge.schema.fields)
    ]
    return np.transpose(columns).reshape(len(values), -1) if columns else np.zeros((len(values), 0))

"""The line along x that a text's few numbers imply, given how the training texts' numbers go together.

A text's line is Gaussian at the knots, and each of its numbers is the line at its place, plus noise. So a text that
gives no late number gets the late value that usually follows its others, and a regression can trust the line as it is.
"""

import dataclasses
from collections.abc import Sequence
from typing import Self

import numpy as np
from jaxtyping import Float

Points = Float[np.ndarray, "_numbers 2"]
_STEPS = 30
_IMAGINED_TEXTS = 5  # They keep the line smooth where few texts have a number.


def hats(places: Float[np.ndarray, " places"], knots: int) -> Float[np.ndarray, "places knots"]:
    """The weights that interpolate linearly between evenly spaced knots from 0 to 1."""
    return np.maximum(1 - np.abs(places[:, None] * (knots - 1) - np.arange(knots)[None]), 0)


@dataclasses.dataclass(frozen=True)
class LinePrior:
    """Plain lists, since a model folder keeps them in JSON. `noise` is a variance."""

    mean: list[float]
    covariance: list[list[float]]
    noise: float

    def __post_init__(self) -> None:
        if np.shape(self.covariance) != (len(self.mean),) * 2 or not self.noise > 0:
            raise ValueError("the prior of a text's numbers is not a Gaussian's")

    @classmethod
    def learn(cls, texts: Sequence[Points], knots: int) -> Self:
        """By expectation maximisation. Each text is a row of a place and a standardised value for each number."""
        texts = [points for points in texts if len(points)]
        places = np.linspace(0, 1, knots)
        smooth = 0.5 + 0.5 * np.exp(-np.abs(places[:, None] - places[None]))
        grams, sums = _statistics(texts, knots)
        values = np.concatenate([points[:, 1] for points in texts])
        prior = cls([0.0] * knots, smooth.tolist(), 0.05)
        for _ in range(_STEPS):
            lines, doubts = prior._posterior(grams, sums)
            mean, count = lines.mean(axis=0), len(texts) + _IMAGINED_TEXTS
            scatter = (lines - mean[None]).T @ (lines - mean[None]) + doubts.sum(axis=0) + _IMAGINED_TEXTS * smooth
            misfit = (
                values @ values
                - 2 * (lines * sums).sum()
                + (grams * (doubts + lines[:, None] * lines[..., None])).sum()
            )
            prior = cls(mean.tolist(), (scatter / count).tolist(), float(misfit / len(values) + 1e-4))
        return prior

    def lines(self, texts: Sequence[Points]) -> Float[np.ndarray, "texts knots"]:
        """Each text's expected line, less the usual one."""
        return self._posterior(*_statistics(texts, len(self.mean)))[0] - np.array([self.mean])

    def _posterior(
        self, grams: Float[np.ndarray, "texts knots knots"], sums: Float[np.ndarray, "texts knots"]
    ) -> tuple[Float[np.ndarray, "texts knots"], Float[np.ndarray, "texts knots knots"]]:
        precision = np.linalg.inv(self.covariance)
        doubts = np.linalg.inv(precision[None] + grams / self.noise)
        return np.einsum("tij,tj->ti", doubts, (precision @ self.mean)[None] + sums / self.noise), doubts


def _statistics(
    texts: Sequence[Points], knots: int
) -> tuple[Float[np.ndarray, "texts knots knots"], Float[np.ndarray, "texts knots"]]:
    designs = [hats(points[:, 0], knots) for points in texts]
    sums = [points[:, 1] @ design for points, design in zip(texts, designs, strict=True)]
    return np.array([design.T @ design for design in designs]), np.array(sums)

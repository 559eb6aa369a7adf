"""A curve as its values at nodes, with a cubic spline between them. In one x column that is the natural spline."""

from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Float

from informed_np.core.limits import EDGE

X = Float[np.ndarray, "points inputs"]
Nodes = Float[np.ndarray, "nodes inputs"]


class Basis(NamedTuple):
    """Distances are taken with each column multiplied by its entry in `scales`, so that nodes go where they matter."""

    scales: Float[np.ndarray, " inputs"]
    nodes: Nodes
    weights: Float[np.ndarray, "terms nodes"]

    @classmethod
    def of(cls, x: X, scales: Float[np.ndarray, " inputs"], most: int, rng: np.random.Generator) -> Self:
        """At the distinct x if there are few, and otherwise spread among them."""
        nodes = (
            _along_a_line(x[:, 0], most)[:, None]
            if x.shape[1] == 1
            else _farthest_apart(x * scales, most, rng) / scales
        )
        terms, count = _terms(nodes * scales, nodes * scales), len(nodes)
        system = np.r_[terms, np.pad(terms[:, count:].T, ((0, 0), (0, x.shape[1] + 1)))]
        return cls(scales, nodes, np.linalg.pinv(system, rcond=1e-13)[:, :count])

    def __call__(self, x: X) -> Float[np.ndarray, "points nodes"]:
        """Beyond the training range, as at its edge."""
        return _terms(np.clip(x, -EDGE, EDGE) * self.scales, self.nodes * self.scales) @ self.weights


def _terms(x: X, nodes: Nodes) -> Float[np.ndarray, "points terms"]:
    """A polyharmonic spline in all columns together, one in each column alone, and a plane."""
    squares = np.zeros((len(x), len(nodes)))
    cubes = np.zeros_like(squares)
    for column, at_nodes in zip(x.T, nodes.T, strict=True):
        gaps = np.abs(column[:, None] - at_nodes)
        squares += gaps * gaps
        cubes += gaps * gaps * gaps
    return np.c_[cubes + squares * np.sqrt(squares), np.ones(len(x)), x]


def _along_a_line(x: Float[np.ndarray, " points"], most: int) -> Float[np.ndarray, " nodes"]:
    nodes = np.unique(np.r_[-EDGE, x, EDGE])
    if len(nodes) > most:
        ordered = np.sort(np.r_[-EDGE, x, EDGE])
        shares = np.linspace(0, 0.5, len(ordered)) + (ordered + EDGE) / (4 * EDGE)
        nodes = np.interp(np.linspace(0, 1, most), shares, ordered)
    # A spline through two nodes that nearly touch would swing widely beside them.
    least, kept = EDGE / 2.5 / len(nodes), [-EDGE]
    for node in nodes:
        if min(node - kept[-1], EDGE - node) > least:
            kept.append(node)
    return np.array([*kept, EDGE])


def _farthest_apart(x: X, most: int, rng: np.random.Generator) -> Nodes:
    candidates = np.unique(x[rng.permutation(len(x))[:4096]], axis=0)
    chosen = [int((candidates**2).sum(axis=1).argmin())]
    distance = np.full(len(candidates), np.inf)
    while len(chosen) < most:
        distance = np.minimum(distance, ((candidates - candidates[chosen[-1]]) ** 2).sum(axis=1))
        if distance.max() < 1e-3:
            break
        chosen.append(int(distance.argmax()))
    return candidates[chosen].astype(float)

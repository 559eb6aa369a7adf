"""What inputs add to every task's curve: a Gaussian process over the inputs and x, at a cost linear in the readings.

It has three parts: a slope on each input, a smooth curve in each, and a surface over all of them and x. How far each is
shrunk is chosen on held-out groups of tasks.
"""

import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int
from scipy import linalg

from informed_np.core.limits import EDGE
from informed_np.models.empirical.basis import Basis, X
from informed_np.models.empirical.kernels import distances, matern

Inputs = Float[np.ndarray, "points known"]
Setting = tuple[float, ...]
_KNOTS, _ANCHORS, _FOLDS = 8, 96, 5
_X_RATE, _INPUT_RATE = 0.8, 0.5  # Inverse length scales of the surface.
_PENALTIES = ((1e-4, 0.1), (1e-4, 3e-3, 0.1, 1e3), (1e-4, 3e-3, 0.1, 1e3))  # For each part, and each reading.
_WITHIN_TASKS = (0.0, 0.25, 0.6, 0.99)
_SAYS = np.array(
    [3.0, 1.0]
)  # Of the error between tasks and that within. The first is diluted by what fields will explain.
_AGREEMENT = 0.1


class InputEffect(NamedTuple):
    """An input that is unknown counts as the `usual` one at that x, and adds its `variances` to the reading's."""

    usual: Float[np.ndarray, "*outputs nodes known"]
    knots: Float[np.ndarray, "*outputs knots known"]
    rates: Float[np.ndarray, "*outputs columns"]
    anchors: Float[np.ndarray, "*outputs anchors columns"]
    weights: Float[np.ndarray, "*outputs terms"]
    variances: Float[np.ndarray, "*outputs known"]

    def __call__(self, basis: Basis, x: X, inputs: Inputs) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The effect, the features on which tasks have slopes of their own, and the variance of what is not known."""
        gaps = np.isnan(inputs)
        inputs = np.where(gaps, basis(x) @ self.usual, inputs) if gaps.any() else inputs
        inside = np.clip(inputs, self.knots[0], self.knots[-1])
        beyond, effect = inputs - inside, self._effect(x, inside)
        # Beyond training's range the effect goes on as it went over the last quarter of that.
        steps = 4 * (np.abs(beyond) / (self.knots[-1] - self.knots[0] + 1e-12)).max(axis=1)
        out = steps > 0
        effect[out] += steps[out] * (effect[out] - self._effect(x[out], inside[out] - beyond[out] / steps[out, None]))
        return effect, np.c_[effect, inputs], (gaps + beyond**2) @ self.variances

    def _effect(self, x: X, inputs: Inputs) -> Float[np.ndarray, " points"]:
        rows = np.array_split(np.arange(len(x)), 1 + len(x) // 20_000)
        return np.concatenate([self._terms(x[some], inputs[some]) @ self.weights for some in rows])

    def _terms(self, x: X, inputs: Inputs) -> Float[np.ndarray, "points terms"]:
        curves = matern(np.abs(inputs[..., None] - self.knots.T) / 1.5).reshape(len(x), self.knots.size)
        places = np.c_[np.clip(x, -EDGE, EDGE), inputs] * self.rates
        return np.c_[inputs, curves, matern(distances(places, self.anchors * self.rates))]


def fit_input_effect(
    basis: Basis,
    x: Float[np.ndarray, "pieces rows inputs"],
    inputs: Float[np.ndarray, "pieces rows known"],
    y: Float[np.ndarray, "pieces rows"],
    precision: Float[np.ndarray, "pieces rows rows"],
    groups: Int[np.ndarray, " pieces"],
    rng: np.random.Generator,
) -> tuple[InputEffect, bool, Float[np.ndarray, "pieces rows"]]:
    """The effect, whether it has the same size within tasks as between them, and its change without a piece's group.

    `precision` is that of each piece's readings, and is zero for padding.

    Weighing by it compares readings within a task, which serves a task that has been read. Not to weigh also compares
    tasks, which serves one that has not. The blend is chosen with the shrinkage, for both uses together.
    """
    real, count = np.diagonal(precision, axis1=1, axis2=2) > 0, inputs.shape[2]
    at, given, at_nodes = x[real], inputs[real], basis(x[real])
    usual = np.column_stack([_profile(at_nodes, values) for values in given.T])
    filled = np.where(np.isnan(given), at_nodes @ usual, given)
    knots = np.linspace(filled.min(axis=0), filled.max(axis=0), _KNOTS)
    rates = np.r_[np.full(x.shape[2], _X_RATE / x.shape[2] ** 0.5), np.full(count, _INPUT_RATE / count**0.5)]
    anchors = np.c_[at, filled][np.resize(rng.permutation(len(at)), _ANCHORS)]
    effect = InputEffect(usual, knots, rates, anchors, np.zeros(0), np.zeros(count))

    # The mean curve is fitted beside the effect, so that the effect need not stand in for it.
    priors = [np.eye(count), *(matern(np.abs(one[:, None] - one) / 1.5) for one in knots.T)]
    priors += [matern(distances(anchors * rates, anchors * rates)), 1e-3 * np.linalg.inv(_smooth(basis))]
    parts = [0, *[1] * count, 2, 3]
    table = np.zeros((*real.shape, sum(map(len, priors)) + 1))
    table[real] = np.c_[effect._terms(at, filled), at_nodes, y[real]]
    fold = rng.permutation(groups.max() + 1)[groups] % _FOLDS
    grams = np.stack([_grams(table[fold == k], precision[fold == k]) for k in range(_FOLDS)])
    grams /= np.array([_least_error(gram) for gram in grams.sum(axis=0)])[:, None, None]

    def solved(gram: np.ndarray, penalties: tuple[float, ...]) -> np.ndarray:
        system, start = gram[..., :-1, :-1].copy(), 0
        for prior, part in zip(priors, parts, strict=True):
            block = slice(start, start := start + len(prior))
            system[..., block, block] += (*penalties, 1.0)[part] * (prior + 1e-6 * np.eye(len(prior))) * 100 / len(x)
        return np.linalg.solve(system, gram[..., :-1, -1:])[..., 0]

    def loss(setting: tuple[float, ...]) -> float:
        blended = (1 - setting[0]) * grams[:, 0] + setting[0] * grams[:, 1]
        errors = np.c_[solved(blended.sum(axis=0) - blended, setting[1:]), -np.ones(_FOLDS)]
        return np.log(np.einsum("ka,kgab,kb->g", errors, grams, errors, optimize=True) + 1e-12) @ _SAYS

    best = _coordinate_search(loss, (_WITHIN_TASKS, *_PENALTIES))
    blended = np.tensordot(grams, [1 - best[0], best[0]], (1, 0))
    weights = solved(blended.sum(axis=0), best[1:])
    changes = solved(blended.sum(axis=0) - blended, best[1:]) - weights
    held_out = (table[..., :-1] @ changes[fold, :, None])[..., 0]
    # The effect and the mean curve, each with its size free, against the readings within tasks.
    basis_of = linalg.block_diag(weights[: -len(basis.nodes), None], np.eye(len(basis.nodes) + 1))
    within = basis_of.T @ grams[:, 1].sum(axis=0) @ basis_of
    inverse = np.linalg.inv(within[:-1, :-1] + 1e-9 * np.eye(len(within) - 1))
    size, error = inverse[0] @ within[:-1, -1], np.sqrt(abs(inverse[0, 0]) / len(at))
    effect = effect._replace(weights=weights[: -len(basis.nodes)])
    some = rng.permutation(len(at))[:2000]
    hidden = [np.where(np.arange(count) == column, np.nan, filled[some]) for column in range(-1, count)]
    whole, *without = (effect(basis, at[some], each)[0] for each in hidden)
    effect = effect._replace(variances=((np.array(without) - whole) ** 2).mean(axis=1))
    return effect, bool(abs(size - 1) < _AGREEMENT + 3 * error), held_out


def _grams(table: np.ndarray, precision: np.ndarray) -> Float[np.ndarray, "2 columns columns"]:
    """Unweighted, and weighted by the precision."""
    return np.stack([np.tensordot(table, other, ((0, 1), (0, 1))) for other in (table, precision @ table)])


def _coordinate_search(loss: Callable[[Setting], float], options: Sequence[Setting]) -> Setting:
    loss, best = functools.cache(loss), tuple(one[len(one) // 2] for one in options)
    for index in [*range(len(options))] * 2:
        best = min(((*best[:index], value, *best[index + 1 :]) for value in options[index]), key=loss)
    return best


def _least_error(gram: Float[np.ndarray, "columns columns"]) -> float:
    """Of the last column, given the others."""
    others = gram[:-1, :-1] + 1e-4 * np.diag(gram)[:-1].mean() * np.eye(len(gram) - 1)
    return max(gram[-1, -1] - gram[-1, :-1] @ np.linalg.solve(others, gram[:-1, -1]), 1e-6 * gram[-1, -1] + 1e-12)


def _smooth(basis: Basis) -> Float[np.ndarray, "nodes nodes"]:
    return 1 + matern(distances(basis.nodes, basis.nodes)) + 0.01 * np.eye(len(basis.nodes))


def _profile(at_nodes: Float[np.ndarray, "points nodes"], values: Float[np.ndarray, " points"]) -> np.ndarray:
    design = at_nodes[~np.isnan(values)]
    return np.linalg.solve(design.T @ design + np.eye(design.shape[1]), design.T @ values[~np.isnan(values)])

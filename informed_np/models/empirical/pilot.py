"""The pilot: a small mixed model of one output that takes intervals, slips, inputs and events as they are.

It is too plain to predict with, but quick enough to fit many times. It chooses y's scale, finds the slips, and turns
the rest into the Gaussian readings of a linear model, which is what the prior is learnt from. Intervals are handled by
expectation propagation, and events by linearising at each task's own parameters (Lindstrom and Bates, 1990).
"""

from typing import NamedTuple

import jax
import numpy as np
from jaxtyping import Float

from informed_np.core.gaussian import LOG_2PI
from informed_np.core.likelihoods import truncated_draws
from informed_np.core.link import Link
from informed_np.core.pipeline import Events
from informed_np.models.empirical.basis import Basis
from informed_np.models.empirical.pieces import Pieces, PointColumns
from informed_np.models.empirical.responses import PARAMETERS, Response
from informed_np.models.empirical.screening import training_slips
from informed_np.models.empirical.sites import Sites, precision_of, times, with_noise
from informed_np.models.empirical.slips import FREEDOM, Cells, Flags

Weights = Float[np.ndarray, "pieces weights"]
ROWS = 32  # Of a piece.
_ROUNDS, _CHUNK, _BENT_INPUTS = 6, 2048, 8


class Estimates(NamedTuple):
    """Of each piece. Its `scales` multiply all variances."""

    weights: Weights
    scales: Float[np.ndarray, " pieces"]
    sites: Sites
    slipped: Flags


class Solved(NamedTuple):
    """`precision` is the inverse of the readings' covariance, and `solved` their errors times that."""

    design: Float[np.ndarray, "pieces rows weights"]
    precision: Float[np.ndarray, "pieces rows rows"]
    solved: Cells
    log_evidence: float


class Pilot(NamedTuple):
    """A piece's weights are its values at the nodes, its slopes on the inputs, and its response's parameters.

    `log_noise` is the logarithm of a variance. A reading slips with the chance `slip_share`, which may be zero.
    """

    basis: Basis
    columns: PointColumns
    link: Link
    response: Response | None
    events: Events | None
    mean: Float[np.ndarray, " weights"]
    covariance: Float[np.ndarray, "weights weights"]
    log_noise: Float[np.ndarray, " nodes"]
    slip_share: float
    log_evidence: float = 0.0

    def estimates(self, pieces: Pieces) -> Estimates:
        """With the model held fixed."""
        rounds = _ROUNDS if self.response or pieces.slack.any() else 1
        found = []
        for start in range(0, len(pieces.y), _CHUNK):
            chunk = pieces.only(slice(start, start + _CHUNK))
            fixed, estimates = self.fixed(chunk), self.start(chunk)
            for _ in range(rounds):
                estimates = self.improved(chunk, fixed, estimates)[0]
            found.append(estimates)
        return jax.tree.map(lambda *parts: np.concatenate(parts), *found)

    def curves(self, pieces: Pieces, weights: Weights) -> Cells:
        design, offsets = self._linear(pieces, self.fixed(pieces), weights)
        return offsets + times(design, weights)

    def precision(self, pieces: Pieces) -> Float[np.ndarray, "pieces rows rows"]:
        """Of the readings, were they all exact."""
        design, _ = self._linear(pieces, self.fixed(pieces), self.start(pieces).weights)
        return precision_of(design @ self.covariance @ design.mT, self.noise(design), pieces.real)

    def imputed(self, pieces: Pieces, estimates: Estimates, rng: np.random.Generator) -> Cells:
        """Each interval replaced by a draw from it, about a curve drawn from the posterior (Matheron's rule)."""
        design, offsets = self._linear(pieces, self.fixed(pieces), estimates.weights)
        size, root = np.sqrt(estimates.scales)[:, None], np.linalg.cholesky(self.covariance)
        prior = size * rng.normal(size=estimates.weights.shape) @ root.T
        variances = self.noise(design) + estimates.sites.variances
        errors = times(design, prior) + size * np.sqrt(variances) * rng.normal(size=offsets.shape)
        solved = times(precision_of(design @ self.covariance @ design.mT, variances, pieces.real), errors)
        weights = estimates.weights + prior - times(design.mT, solved) @ self.covariance
        curve, deviation = offsets + times(design, weights), size * np.sqrt(self.noise(design))
        below, above = np.moveaxis(pieces.slack, 2, 0) / deviation
        drawn = truncated_draws((pieces.y - curve) / deviation, below, above, rng)
        return np.where(pieces.slack.any(axis=2), curve + deviation * drawn, pieces.y)

    def fixed(self, pieces: Pieces) -> Float[np.ndarray, "pieces rows fixed"]:
        """The part of the design that no estimate changes."""
        x, inputs, _ = self.columns.split(pieces.x[pieces.real])
        distinct, index = np.unique(x[:, 0], return_inverse=True)
        terms = input_terms(np.nan_to_num(inputs))
        fixed = np.zeros((*pieces.y.shape, len(self.basis.nodes) + terms.shape[1]))
        at_nodes = self.basis(distinct[:, None])[index] if x.shape[1] == 1 else self.basis(x)
        fixed[pieces.real] = np.c_[at_nodes, terms]
        return fixed

    def noise(self, design: Float[np.ndarray, "pieces rows weights"]) -> Cells:
        logs = design[..., : len(self.log_noise)] @ self.log_noise
        return np.exp(np.clip(logs, self.log_noise.min(), self.log_noise.max()))

    def start(self, pieces: Pieces) -> Estimates:
        weights, ones = np.tile(self.mean, (len(pieces.y), 1)), np.ones(len(pieces.y))
        return Estimates(weights, ones, Sites.of(pieces.y, pieces.slack), np.zeros_like(pieces.real))

    def _linear(self, pieces: Pieces, fixed: np.ndarray, weights: Weights) -> tuple[np.ndarray, Cells]:
        offsets = np.zeros_like(pieces.y)
        if self.response is None or self.events is None:
            return fixed, offsets
        slopes, own = np.zeros((*offsets.shape, PARAMETERS)), weights[np.nonzero(pieces.real)[0], -PARAMETERS:]
        timing = self.columns.split(pieces.x[pieces.real])[2]
        offsets[pieces.real], slopes[pieces.real] = self.response.linearised(timing, self.events, own)
        return np.dstack([fixed, slopes]), offsets

    def improved(
        self, pieces: Pieces, fixed: np.ndarray, old: Estimates, weigh: bool = False
    ) -> tuple[Estimates, Solved]:
        """One round: the slips, the weights and then each interval's site. With `weigh`, the evidence too."""
        design, offsets = self._linear(pieces, fixed, old.weights)
        mean, variances = offsets + design @ self.mean, self.noise(design) + old.sites.variances
        errors = (old.sites.values - mean) * pieces.real
        covariance = design @ self.covariance @ design.mT
        precision, slipped, evidence = precision_of(covariance, variances, pieces.real), old.slipped, 0.0
        if self.slip_share:
            slipped, evidence = training_slips(
                pieces, mean, errors, covariance, variances, precision, self.link, self.slip_share
            )
            some = slipped.any(axis=1)
            precision[some] = precision_of(covariance[some], variances[some], (pieces.real & ~slipped)[some])
        kept, solved = pieces.real & ~slipped, times(precision, errors)
        squares, shown = (solved * errors).sum(axis=1), kept - old.sites.variances * np.diagonal(precision, 0, 1, 2)
        scales = (FREEDOM + squares) / (FREEDOM + shown.sum(axis=1))
        sites, of_intervals = old.sites.propagated(pieces.y, pieces.slack, precision, solved, scales)
        if weigh:
            terms = np.linalg.slogdet(with_noise(covariance, variances, kept))[1] + (squares + FREEDOM) / scales
            evidence += of_intervals - (terms + (kept.sum(axis=1) + FREEDOM) * np.log(scales)).sum() / 2
            evidence -= kept.sum() * LOG_2PI / 2
        estimates = Estimates(self.mean + times(design.mT, solved) @ self.covariance, scales, sites, slipped)
        return estimates, Solved(design, precision, solved, evidence)


def input_terms(inputs: Float[np.ndarray, "points known"]) -> Float[np.ndarray, "points terms"]:
    """With bends, or a reading at an extreme input would pass for a slip. Very many inputs get only slopes."""
    bends = [np.maximum(side * inputs - knot, 0) for side, knot in ((1, 0), (1, 1), (-1, 1), (1, 2), (-1, 2))]
    return np.hstack([inputs, *bends]) if inputs.shape[1] <= _BENT_INPUTS else inputs

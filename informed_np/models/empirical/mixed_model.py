"""A small mixed model of one output, which takes readings as they are: intervals, slips, inputs and events.

It is too plain to predict with, but quick enough to fit many times. It chooses y's scale, finds the slips, and turns
the rest into the Gaussian readings of a linear model, which is what the prior is learnt from. Intervals are handled by
expectation propagation, and events by linearising at each task's own parameters (Lindstrom and Bates, 1990).
"""

from typing import NamedTuple

import jax
import numpy as np
from jaxtyping import Float
from scipy import linalg, optimize, special

from informed_np.core.gaussian import LOG_2PI
from informed_np.core.limits import EDGE
from informed_np.core.link import Link
from informed_np.core.pipeline import Events
from informed_np.models.empirical.basis import Basis
from informed_np.models.empirical.kernels import distances, matern
from informed_np.models.empirical.mixture import IMAGINED_TASKS, updated_covariance
from informed_np.models.empirical.pieces import Pieces, PointColumns
from informed_np.models.empirical.responses import PARAMETERS, Response, first_guesses
from informed_np.models.empirical.screening import training_slips
from informed_np.models.empirical.sites import Sites, precision_of, times, with_noise
from informed_np.models.empirical.slips import FREEDOM, LEAST_SLIP_SHARE, Cells, Flags

Weights = Float[np.ndarray, "pieces weights"]
ROWS = 32  # Of a piece.
_NODES, _NODES_OF_SURFACE = 20, 40
_STEPS, _STEPS_WITH_EVENTS, _ROUNDS = 10, 24, 6
_CHUNK, _BENT_INPUTS = 2048, 8
_IMAGINED_READINGS, _NOISE_REACH = 5.0, 2.5
_FIRST_SLIP_SHARE = 0.15
_ROUGH = 0.01


class Beliefs(NamedTuple):
    """Of each piece. Its `scales` multiply all variances."""

    weights: Weights
    scales: Float[np.ndarray, " pieces"]
    sites: Sites
    slipped: Flags


class _Solved(NamedTuple):
    """`precision` is the inverse of the readings' covariance, and `solved` their errors times that."""

    design: Float[np.ndarray, "pieces rows weights"]
    precision: Float[np.ndarray, "pieces rows rows"]
    solved: Cells
    log_evidence: float


class MixedModel(NamedTuple):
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

    def beliefs(self, pieces: Pieces) -> Beliefs:
        """With the model held fixed."""
        rounds = _ROUNDS if self.response or pieces.slack.any() else 1
        found = []
        for start in range(0, len(pieces.y), _CHUNK):
            chunk = pieces.only(slice(start, start + _CHUNK))
            fixed, beliefs = self._fixed(chunk), self._start(chunk)
            for _ in range(rounds):
                beliefs = self._improved(chunk, fixed, beliefs)[0]
            found.append(beliefs)
        return jax.tree.map(lambda *parts: np.concatenate(parts), *found)

    def curves(self, pieces: Pieces, weights: Weights) -> Cells:
        design, offsets = self._linear(pieces, self._fixed(pieces), weights)
        return offsets + times(design, weights)

    def precision(self, pieces: Pieces) -> Float[np.ndarray, "pieces rows rows"]:
        """Of the readings, were they all exact."""
        design, _ = self._linear(pieces, self._fixed(pieces), self._start(pieces).weights)
        return precision_of(design @ self.covariance @ design.mT, self._noise(design), pieces.real)

    def imputed(self, pieces: Pieces, beliefs: Beliefs, rng: np.random.Generator) -> Cells:
        """Each interval replaced by a draw from it, about a curve drawn from the posterior (Matheron's rule)."""
        design, offsets = self._linear(pieces, self._fixed(pieces), beliefs.weights)
        size, root = np.sqrt(beliefs.scales)[:, None], np.linalg.cholesky(self.covariance)
        prior = size * rng.normal(size=beliefs.weights.shape) @ root.T
        variances = self._noise(design) + beliefs.sites.doubts
        errors = times(design, prior) + size * np.sqrt(variances) * rng.normal(size=offsets.shape)
        solved = times(precision_of(design @ self.covariance @ design.mT, variances, pieces.real), errors)
        weights = beliefs.weights + prior - times(design.mT, solved) @ self.covariance
        curve, deviation = offsets + times(design, weights), size * np.sqrt(self._noise(design))
        low, high = (
            (pieces.y - pieces.slack[..., 0] - curve) / deviation,
            (pieces.y + pieces.slack[..., 1] - curve) / deviation,
        )
        sign = np.where(low + high > 0, -1, 1)  # Only the lower tail can be told from zero.
        ends, share = (
            special.log_ndtr(np.sort([sign * low, sign * high], axis=0)),
            rng.uniform(1e-9, 1 - 1e-9, low.shape),
        )
        drawn = sign * special.ndtri_exp(np.logaddexp(ends[0] + np.log(share), ends[1] + np.log1p(-share)))
        return np.where(pieces.slack.any(axis=2), curve + deviation * np.clip(drawn, low, high), pieces.y)

    def _fixed(self, pieces: Pieces) -> Float[np.ndarray, "pieces rows fixed"]:
        x, inputs, _ = self.columns.split(pieces.x[pieces.real])
        distinct, index = np.unique(x[:, 0], return_inverse=True)
        terms = _input_terms(np.nan_to_num(inputs))
        fixed = np.zeros((*pieces.y.shape, len(self.basis.nodes) + terms.shape[1]))
        at_nodes = self.basis(distinct[:, None])[index] if x.shape[1] == 1 else self.basis(x)
        fixed[pieces.real] = np.c_[at_nodes, terms]
        return fixed

    def _noise(self, design: Float[np.ndarray, "pieces rows weights"]) -> Cells:
        logs = design[..., : len(self.log_noise)] @ self.log_noise
        return np.exp(np.clip(logs, self.log_noise.min(), self.log_noise.max()))

    def _start(self, pieces: Pieces) -> Beliefs:
        weights, ones = np.tile(self.mean, (len(pieces.y), 1)), np.ones(len(pieces.y))
        return Beliefs(weights, ones, Sites.of(pieces.y, pieces.slack), pieces.real & False)

    def _linear(self, pieces: Pieces, fixed: np.ndarray, weights: Weights) -> tuple[np.ndarray, Cells]:
        offsets = np.zeros_like(pieces.y)
        if self.response is None or self.events is None:
            return fixed, offsets
        slopes, own = np.zeros((*offsets.shape, PARAMETERS)), weights[np.nonzero(pieces.real)[0], -PARAMETERS:]
        moments = self.columns.split(pieces.x[pieces.real])[2]
        offsets[pieces.real], slopes[pieces.real] = self.response.linearised(moments, self.events, own)
        return np.dstack([fixed, slopes]), offsets

    def _improved(
        self, pieces: Pieces, fixed: np.ndarray, old: Beliefs, weigh: bool = False
    ) -> tuple[Beliefs, _Solved]:
        """One round: the slips, the weights and then each interval's site. With `weigh`, the evidence too."""
        design, offsets = self._linear(pieces, fixed, old.weights)
        errors, variances = (
            (old.sites.values - offsets - design @ self.mean) * pieces.real,
            self._noise(design) + old.sites.doubts,
        )
        covariance = design @ self.covariance @ design.mT
        precision, slipped, evidence = precision_of(covariance, variances, pieces.real), old.slipped, 0.0
        if self.slip_share:
            mean = offsets + design @ self.mean
            slipped, evidence = training_slips(
                pieces, mean, errors, covariance, variances, precision, self.link, self.slip_share
            )
            some = slipped.any(axis=1)
            precision[some] = precision_of(covariance[some], variances[some], (pieces.real & ~slipped)[some])
        kept, solved = pieces.real & ~slipped, times(precision, errors)
        squares, worth = (solved * errors).sum(axis=1), kept - old.sites.doubts * np.diagonal(precision, 0, 1, 2)
        scales = (FREEDOM + squares) / (FREEDOM + worth.sum(axis=1))
        sites, of_intervals = old.sites.propagated(pieces.y, pieces.slack, precision, solved, scales)
        if weigh:
            terms = np.linalg.slogdet(with_noise(covariance, variances, kept))[1] + (squares + FREEDOM) / scales
            evidence += of_intervals - (terms + (kept.sum(axis=1) + FREEDOM) * np.log(scales)).sum() / 2
            evidence -= kept.sum() * LOG_2PI / 2
        beliefs = Beliefs(self.mean + times(design.mT, solved) @ self.covariance, scales, sites, slipped)
        return beliefs, _Solved(design, precision, solved, evidence)


def _kernels(basis: Basis) -> Float[np.ndarray, "kernels nodes nodes"]:
    """A level, lines that fan out from either end, and processes from smooth to rough."""
    nodes = basis.nodes / basis.nodes.shape[1] ** 0.5
    distance, fans = distances(nodes, nodes), [(nodes + side * EDGE) / (2 * EDGE) for side in (1, -1)]
    processes = [matern(distance / length) for length in (4, 1.5)] + [
        matern(distance / 0.7) + 0.05 * np.exp(-2 * distance)
    ]
    return np.stack([np.ones_like(distance), *(fan @ fan.T for fan in fans), *processes]) + 1e-7 * np.eye(len(nodes))


def _input_terms(inputs: Float[np.ndarray, "points known"]) -> Float[np.ndarray, "points terms"]:
    """With bends, or a reading at an extreme input would pass for a slip. Very many inputs get only slopes."""
    bends = [np.maximum(side * inputs - knot, 0) for side, knot in ((1, 0), (1, 1), (-1, 1), (1, 2), (-1, 2))]
    return np.hstack([inputs, *bends]) if inputs.shape[1] <= _BENT_INPUTS else inputs


def _updated_noise(
    noise: Cells, squares: Cells, fit: _Solved, nearness: Float[np.ndarray, "nodes nodes"]
) -> Float[np.ndarray, " nodes"]:
    """MacKay's update from the readings near each node, shrunk towards that from all of them."""
    shares = np.abs(fit.design[..., : len(nearness)])
    worth = noise * np.diagonal(fit.precision, 0, 1, 2)
    sums, counts = np.tensordot([noise**2 * squares, worth], shares, 2) @ nearness
    logs = np.log((sums + 1e-9) / (counts + 1e-9))
    usual, own = logs @ counts / counts.sum(), counts / (counts + _IMAGINED_READINGS)
    return np.maximum(usual + own * np.clip(logs - usual, -_NOISE_REACH, 2 * _NOISE_REACH), np.log(1e-6))


def fit_mixed_model(
    pieces: Pieces, columns: PointColumns, events: Events | None, link: Link, has_slips: bool, rng: np.random.Generator
) -> MixedModel:
    """With events, the form of response that has the most evidence."""
    x, _, moments = columns.split(pieces.x[pieces.real])
    basis = Basis.of(x, np.ones(columns.x), _NODES if columns.x == 1 else _NODES_OF_SURFACE, rng)
    responses = [None] if events is None else first_guesses(moments, events, pieces.y[pieces.real], link)
    return max(
        (_fitted(pieces, basis, columns, link, one, events, has_slips) for one in responses), key=lambda m: m[-1]
    )


def _fitted(
    pieces: Pieces,
    basis: Basis,
    columns: PointColumns,
    link: Link,
    response: Response | None,
    events: Events | None,
    has_slips: bool,
) -> MixedModel:
    distance = distances(basis.nodes, basis.nodes) / columns.x**0.5
    kernels, terms = _kernels(basis), _input_terms(np.zeros((0, columns.inputs))).shape[1]
    smooth, others = kernels.mean(axis=0), [np.eye(terms), np.eye(PARAMETERS if response else 0)]
    shape, block = linalg.block_diag(smooth, *others), np.arange(3).repeat([len(smooth), *map(len, others)])
    # Where events could explain the mean curve, it must earn its size.
    sizes = (1e-5, 1e-3, 0.03, 1) if response else (1,)
    of_mean = [1 + kernels[1] + kernels[2] + share * kernel for kernel in kernels[3:] for share in (0.03, 2)]
    priors = np.stack([linalg.block_diag(size * one, *others) for size in sizes for one in of_mean])
    start = shape * np.array([0.01 if response else 0.4, 0.01, 0.1])[block]
    share = _FIRST_SLIP_SHARE * has_slips
    model = MixedModel(
        basis, columns, link, response, events, np.zeros(len(shape)), start, np.full(len(smooth), -3.0), share
    )
    fixed, beliefs = model._fixed(pieces), model._start(pieces)
    steps = _STEPS_WITH_EVENTS if response or pieces.slack.max() > 1 else _STEPS
    for step in range(steps):
        # Until there is a mean curve, any reading may look like a slip.
        current = model if step else model._replace(slip_share=0.0)
        beliefs, fit = current._improved(pieces, fixed, beliefs, weigh=step == steps - 1)
        gradient, weighed = times(fit.design.mT, fit.solved), fit.precision @ fit.design
        information = np.tensordot(fit.design, weighed, ((0, 1), (0, 1)))
        scaled = np.tensordot(fit.design / beliefs.scales[:, None, None], weighed, ((0, 1), (0, 1)))
        pull = (1 / beliefs.scales) @ gradient + scaled @ model.mean
        systems = np.eye(len(shape)) + priors @ scaled
        means = np.linalg.solve(systems, (priors @ pull)[..., None])[..., 0]
        merits = (means @ pull - np.linalg.slogdet(systems)[1]) / 2
        change = special.softmax(merits) @ means - model.mean
        change /= max(2 * np.abs(change[block == 2]).max(initial=0), 1)  # A long step would leave the linear range.
        evidence = fit.log_evidence + special.logsumexp(merits) - model.mean @ (pull - scaled @ model.mean / 2)

        moved = weighed @ change
        errors = (gradient - times(fit.design.mT, moved)) @ model.covariance
        beliefs = beliefs._replace(weights=model.mean + change + errors)
        scatter = (errors.T / beliefs.scales) @ errors
        own = np.bincount(block, np.diag(model.covariance), 3) / np.maximum(np.bincount(block, minlength=3), 1)
        target, of_curve = shape * (own[block] + 1e-8), np.ix_(block == 0, block == 0)
        shares = optimize.nnls(kernels.reshape(len(kernels), -1).T, model.covariance[of_curve].ravel())[0]
        target[of_curve] = np.tensordot(shares, kernels, 1) + _ROUGH * target[of_curve]
        covariance = updated_covariance(information, len(errors), scatter, model.covariance, target, IMAGINED_TASKS)
        squares = (fit.solved - moved) ** 2 / beliefs.scales[:, None]
        log_noise = _updated_noise(model._noise(fit.design), squares, fit, np.exp(-((distance / 0.5) ** 2)))
        if has_slips and step > 3:
            share = max((beliefs.slipped.sum() - 3) / pieces.real.sum(), LEAST_SLIP_SHARE)
        model = model._replace(mean=model.mean + change, covariance=covariance, log_noise=log_noise, slip_share=share)
    return model._replace(log_evidence=evidence - (2 * response.free.sum() if response else 0))

"""Fitting the pilot model, by a form of expectation maximisation."""

from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Float, Int
from scipy import linalg, optimize, special

from informed_np.core.limits import EDGE
from informed_np.core.link import Link
from informed_np.core.pipeline import Events
from informed_np.models.empirical.basis import Basis
from informed_np.models.empirical.kernels import distances, matern
from informed_np.models.empirical.mixture import IMAGINED_TASKS, updated_covariance
from informed_np.models.empirical.pieces import Pieces, PointColumns
from informed_np.models.empirical.pilot import Estimates, Pilot, Solved, input_terms
from informed_np.models.empirical.response_guesses import first_guesses
from informed_np.models.empirical.responses import PARAMETERS
from informed_np.models.empirical.sites import times
from informed_np.models.empirical.slips import LEAST_SLIP_SHARE, Cells

Weights = Float[np.ndarray, " weights"]
Covariance = Float[np.ndarray, "weights weights"]
_CURVE, _INPUTS, _RESPONSE = range(3)  # The blocks of the weights.
_NODES, _NODES_OF_SURFACE = 20, 40
_STEPS, _STEPS_WITH_LIMITS, _STEPS_WITH_EVENTS = 10, 18, 22
# For the first steps, slips are expected to be common, and events must explain the mean curve by themselves.
_FIRST_SLIP_SHARE, _SETTLING_SLIPS, _SETTLING_EVENTS = 0.15, 4, 6
_CHANCE_SLIPS = 3  # So many don't yet make slips common, however few the readings.
# Beside events, the variances that the mean curve may have. Each further one costs log evidence, as a parameter does.
_SIZES_BESIDE_EVENTS, _COST = (1e-5, 1e-3, 0.03, 1), 3.0
_LONGEST_STEP = 0.5  # In a response's parameter. A longer one would leave the range where the curve is linear in it.
_IMAGINED_READINGS, _NOISE_RANGE = 5.0, (-2.5, 5.0)


class _Priors(NamedTuple):
    """`means` are covariances for the mean, which are averaged by their evidence less their `costs`."""

    block: Int[np.ndarray, " weights"]
    kernels: Float[np.ndarray, "kernels nodes nodes"]
    shape: Covariance
    means: Float[np.ndarray, "priors weights weights"]
    costs: Float[np.ndarray, " priors"]
    nearness: Float[np.ndarray, "nodes nodes"]

    @classmethod
    def of(cls, basis: Basis, inputs: int, has_events: bool) -> Self:
        nodes = basis.nodes / basis.nodes.shape[1] ** 0.5
        distance, fans = distances(nodes, nodes), [(nodes + side * EDGE) / (2 * EDGE) for side in (1, -1)]
        lines = [np.ones_like(distance), *(fan @ fan.T for fan in fans)]
        processes = [matern(distance / 4), matern(distance / 1.5), matern(distance / 0.7) + np.exp(-2 * distance) / 20]
        kernels = np.stack([*lines, *processes]) + 1e-7 * np.eye(len(nodes))
        others = [np.eye(input_terms(np.zeros((0, inputs))).shape[1]), np.eye(PARAMETERS if has_events else 0)]
        curves = [sum(lines) + share * process for process in kernels[len(lines) :] for share in (0.03, 2)]
        sizes = _SIZES_BESIDE_EVENTS if has_events else (1,)
        return cls(
            block=np.arange(3).repeat([len(nodes), *map(len, others)]),
            kernels=kernels,
            shape=linalg.block_diag(kernels.mean(axis=0), *others),
            means=np.stack([linalg.block_diag(size * curve, *others) for size in sizes for curve in curves]),
            costs=_COST * np.arange(len(sizes)).repeat(len(curves)),
            nearness=np.exp(-((distance / 0.5) ** 2)),
        )

    def target(self, covariance: Covariance) -> Covariance:
        """What to shrink a covariance towards: the nearest sum of the kernels, and elsewhere its mean variance."""
        sizes = np.bincount(self.block, np.diag(covariance)) / np.maximum(np.bincount(self.block), 1)
        target, of_curve = self.shape * (sizes[self.block] + 1e-8), np.ix_(*[self.block == _CURVE] * 2)
        shares = optimize.nnls(self.kernels.reshape(len(self.kernels), -1).T, covariance[of_curve].ravel())[0]
        target[of_curve] = np.tensordot(shares, self.kernels, 1) + target[of_curve] / 100
        return target


def fit_pilot(
    pieces: Pieces, columns: PointColumns, events: Events | None, link: Link, has_slips: bool, rng: np.random.Generator
) -> Pilot:
    """With events, the form of response that has the most evidence."""
    x, _, timing = columns.split(pieces.x[pieces.real])
    basis = Basis.of(x, np.ones(columns.x), _NODES if columns.x == 1 else _NODES_OF_SURFACE, rng)
    priors, slip_share = _Priors.of(basis, columns.inputs, events is not None), _FIRST_SLIP_SHARE if has_slips else 0.0
    covariance = priors.shape * np.array([0.4 if events is None else 0.01, 0.01, 0.1])[priors.block]
    guess = np.zeros(len(covariance)), covariance, np.full(len(basis.nodes), -3.0)
    start = Pilot(basis, columns, link, None, events, *guess, slip_share)
    if events is None:
        steps = range(_STEPS_WITH_LIMITS if pieces.slack.max() > 1 else _STEPS)
        return _fitted(start, start.start(pieces), pieces, priors, steps)[0]
    guesses = first_guesses(timing, events, pieces.y[pieces.real], pieces.slack[pieces.real], link)
    found = [(start._replace(response=response), start.start(pieces)) for response in guesses]
    # Only the two most promising forms are fitted to the end.
    for steps in (range(_STEPS), range(_STEPS, _STEPS_WITH_EVENTS)):
        found = [_fitted(model, estimates, pieces, priors, steps) for model, estimates in found]
        found = sorted(found, key=lambda one: -np.nan_to_num(one[0].log_evidence, nan=-np.inf))[:2]
    return found[0][0]


def _fitted(
    model: Pilot, estimates: Estimates, pieces: Pieces, priors: _Priors, steps: range
) -> tuple[Pilot, Estimates]:
    fixed = model.fixed(pieces)
    for step in steps:
        # Until there is a mean curve, any reading may look like a slip.
        current = model if step else model._replace(slip_share=0.0)
        estimates, fit = current.improved(pieces, fixed, estimates, weigh=step == steps[-1])
        costs = priors.costs if step >= _SETTLING_EVENTS else 100 * priors.costs
        model, estimates = _maximised(model, estimates, fit, priors._replace(costs=costs))
        if model.slip_share and step >= _SETTLING_SLIPS:
            share = (estimates.slipped.sum() - _CHANCE_SLIPS) / pieces.real.sum()
            model = model._replace(slip_share=max(share, LEAST_SLIP_SHARE))
    parameters = 0 if model.response is None else model.response.free.sum()
    return model._replace(log_evidence=model.log_evidence - _COST * parameters), estimates


def _maximised(model: Pilot, estimates: Estimates, fit: Solved, priors: _Priors) -> tuple[Pilot, Estimates]:
    """The mean by generalised least squares, and then the covariance and the noise about that."""
    gradients, weighted, over = times(fit.design.mT, fit.solved), fit.precision @ fit.design, ((0, 1), (0, 1))
    curvature = np.tensordot(fit.design / estimates.scales[:, None, None], weighted, over)
    slope = (1 / estimates.scales) @ gradients + curvature @ model.mean  # Of the log likelihood, at a mean of zero.
    systems = np.eye(len(slope)) + priors.means @ curvature
    means = np.linalg.solve(systems, (priors.means @ slope)[..., None])[..., 0]
    log_evidences = (means @ slope - np.linalg.slogdet(systems)[1]) / 2 - priors.costs
    change = special.softmax(log_evidences) @ means - model.mean
    change /= max(np.abs(change[priors.block == _RESPONSE]).max(initial=0) / _LONGEST_STEP, 1)
    evidence = fit.log_evidence + special.logsumexp(log_evidences) - model.mean @ (slope - curvature @ model.mean / 2)

    solved = fit.solved - weighted @ change
    errors = times(fit.design.mT, solved) @ model.covariance
    information, scatter = np.tensordot(fit.design, weighted, over), (errors.T / estimates.scales) @ errors
    target, mean = priors.target(model.covariance), model.mean + change
    covariance = updated_covariance(information, len(errors), scatter, model.covariance, target, IMAGINED_TASKS)
    log_noise = _log_noise(model.noise(fit.design), solved**2 / estimates.scales[:, None], fit, priors.nearness)
    model = model._replace(mean=mean, covariance=covariance, log_noise=log_noise, log_evidence=evidence)
    return model, estimates._replace(weights=mean + errors)


def _log_noise(
    noise: Cells, squares: Cells, fit: Solved, nearness: Float[np.ndarray, "nodes nodes"]
) -> Float[np.ndarray, " nodes"]:
    """MacKay's update from the readings near each node, shrunk towards that from all of them."""
    shares, freedom = np.abs(fit.design[..., : len(nearness)]), noise * np.diagonal(fit.precision, 0, 1, 2)
    sums, counts = np.tensordot([noise**2 * squares, freedom], shares, 2) @ nearness
    logs = np.log((sums + 1e-9) / (counts + 1e-9))
    usual, own = logs @ counts / counts.sum(), counts / (counts + _IMAGINED_READINGS)
    return np.maximum(usual + own * np.clip(logs - usual, *_NOISE_RANGE), np.log(1e-6))

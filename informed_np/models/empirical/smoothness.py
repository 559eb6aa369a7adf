"""What one output's curves are like if only their smoothness is learnt: a Gaussian process, by marginal likelihood.

The covariance that is learnt from the curves themselves is shrunk towards this one.
"""

import itertools
from typing import NamedTuple

import numpy as np
from jaxtyping import Float
from scipy import linalg, optimize, special

from informed_np.core.limits import EDGE
from informed_np.models.empirical.basis import Basis, Nodes
from informed_np.models.empirical.kernels import distances, matern
from informed_np.models.empirical.regressions import Posteriors, Regressions

Curve = Float[np.ndarray, " nodes"]
Covariance = Float[np.ndarray, "nodes nodes"]
_LOG_LEAST_NOISE = np.log(5e-4)  # As a share of the spread of y. Float32 can't weigh readings that are more exact.
_NOISE_PROFILE = 0.4  # The prior on how noise changes along x. A wider one trusts early readings too far.
_CELLS = 60_000  # Of the covariance matrices of the tasks that choose the kernel.


class Process(NamedTuple):
    """`log_noise` is the logarithm of the noise's standard deviation."""

    mean: Curve
    covariance: Covariance
    log_noise: Curve


def fit_process(
    data: Regressions,
    basis: Basis,
    spread: Float[np.ndarray, "terms terms"],
    has_events: bool,
    rng: np.random.Generator,
) -> Process:
    """The weights are the nodes', and then any terms', whose covariance is `spread` with each one's size fitted."""
    nodes, scales = basis.nodes, basis.scales / np.linalg.norm(basis.scales)
    distance = distances(nodes * scales, nodes * scales)
    # Events may well explain all there is, so beside them a curve in x must earn its size.
    share = 0.01 if has_events else 1.0
    first_guess = linalg.block_diag(0.2 * share * (1 + matern(distance) + 0.05 * np.eye(len(nodes))), spread)
    priors = _mean_priors(nodes, distance)
    if has_events:
        priors = np.concatenate([size * priors[:20:2] for size in (1e-6, 1e-4, 1e-3, 1e-2, 0.1, 1)])
    priors = linalg.block_diag(priors, spread * has_events)
    mean = _smooth_mean(data.with_noise(np.pad(np.full(len(nodes), -1.5), (0, len(spread)))), first_guess, priors)
    tasks = np.arange(len(data.y))
    if len(data.designs) > 60:
        tasks = rng.permutation(tasks)[: max(60, _CELLS // data.y.shape[1] ** 2)]
    variations = _variations(mean[: len(nodes)], nodes)
    covariance, log_noise = _fit_kernel(data.of_tasks(tasks).less(mean), nodes, scales, variations, spread, share)
    return Process(_smooth_mean(data.with_noise(log_noise), covariance, priors), covariance, log_noise)


def _mean_priors(nodes: Nodes, distance: Covariance) -> Float[np.ndarray, "priors nodes nodes"]:
    """From smooth to rough. In one x column, also some that change in one part of the range and are level elsewhere."""
    kernels = []
    for length in (0.3, 0.6, 1.2, 2.4, 5.0):
        smooth, rough = matern(distance / length), np.exp(-distance / length)
        kernels += [np.exp(-((distance / length) ** 2) / 2), smooth, smooth + 0.03 * rough, smooth + rough]
    if nodes.shape[1] == 1:
        for middle, width in itertools.product(np.linspace(-EDGE, EDGE, 17), (0.3, 0.45, 0.65, 0.9, 1.3, 2.0)):
            step = np.tanh((nodes - middle) / width)
            kernels += [step @ step.T + bent * np.exp(-((step - step.T) ** 2)) for bent in (0.002, 0.05)]
    return 1 + 2 * np.stack(kernels)


def _smooth_mean(data: Regressions, covariance: Covariance, priors: Float[np.ndarray, "priors nodes nodes"]) -> Curve:
    """Generalised least squares, averaged over the priors by their evidence."""
    posteriors = Posteriors(data.compressed(), None, covariance)
    weights = np.ones(len(data.y))
    information, pull = posteriors.information(weights), weights @ posteriors.gradient
    systems = np.eye(len(pull)) + priors @ information
    means = np.linalg.solve(systems, (priors @ pull)[..., None])[..., 0]
    return special.softmax((means @ pull - np.linalg.slogdet(systems)[1]) / 2) @ means


def _variations(mean: Curve, nodes: Nodes) -> Float[np.ndarray, "nodes 2"]:
    """How the mean curve would change if it were larger or earlier: ways in which real tasks often differ."""
    modes = np.c_[mean - mean[0], np.zeros(len(mean))]
    if nodes.shape[1] == 1:
        modes[:, 1] = np.gradient(mean, nodes[:, 0])
    return modes / (np.abs(modes).max(axis=0) + 1e-9)


def _fit_kernel(
    data: Regressions,
    nodes: Nodes,
    scales: Float[np.ndarray, " inputs"],
    variations: Float[np.ndarray, "nodes 2"],
    of_terms: Float[np.ndarray, "terms terms"],
    share: float,
) -> tuple[Float[np.ndarray, "weights weights"], Float[np.ndarray, " weights"]]:
    """A level, a smooth process and a rough one, whose size and pace change along x. The noise changes too.

    Tasks may also differ by the mean's `variations`. All but the terms are expected to have `share` of the variance.
    """
    inputs = nodes.shape[1]
    orders = np.arange(1, min(4 if inputs == 1 else 2, len(nodes) - 1) + 1)
    cosines = np.cos(np.pi * (nodes[..., None] + EDGE) / (2 * EDGE) * orders).reshape(len(nodes), -1)
    profile, falling = np.c_[np.ones(len(nodes)), cosines], np.tile(1 / orders, inputs) / inputs**0.5
    size = max(np.log((data.y**2).sum() / max(data.counts.sum(), 1) + 1e-12) / 2, _LOG_LEAST_NOISE + 2)
    own, noise_profile = size + np.log(share) / 2, np.pad(profile, ((0, len(of_terms)), (0, 0)))
    # Each part's prior means and standard deviations.
    priors = {
        "noise": (np.r_[size - 1.5, 0 * falling], np.r_[3, _NOISE_PROFILE * falling]),
        "size": (np.r_[own - 0.5, 0 * falling], np.r_[3, falling]),
        "parts": ([0.0, -1.5, -0.5, 0.0], [1.5, 2.0, 1.5, 1.5]),
        "variations": (np.full(2, own - 1), np.full(2, 1.5)),
        "lengths": (0.5 - np.log(scales), np.full(inputs, 1.5)),
        "pace": (np.zeros(inputs), np.ones(inputs)),
        "terms": (np.zeros(len(of_terms)), np.ones(len(of_terms))),
    }
    centre, spread = (np.concatenate(part) for part in zip(*priors.values(), strict=True))
    ends = np.cumsum([len(part[0]) for part in priors.values()])

    def kernel(values: np.ndarray) -> np.ndarray:
        _, sizes, parts, varied, lengths, pace, terms = np.split(values, ends[:-1])
        level, rough, rough_rate, additive = np.exp(2 * parts)
        paced = (nodes + np.tanh(pace) * nodes**2 / (2 * EDGE)) * np.exp(-lengths)
        gaps = np.abs(paced[:, None] - paced)
        distance = np.sqrt((gaps**2).sum(axis=2))
        smooth = matern(distance) + (additive * matern(gaps * inputs**0.5).mean(axis=2) if inputs > 1 else 0)
        deviation = np.exp(profile @ sizes)
        correlated = level + smooth + rough * np.exp(-distance * 4 * rough_rate**0.5)
        whole = 1e-9 * np.eye(len(noise_profile))
        whole[: len(nodes), : len(nodes)] += (
            np.outer(deviation, deviation) * correlated + (variations * np.exp(2 * varied)) @ variations.T
        )
        whole[len(nodes) :, len(nodes) :] += of_terms * np.exp(terms[:, None] + terms)
        return whole

    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        covariance, log_noise = kernel(values), noise_profile @ values[: ends[0]]
        fit = Posteriors(data.with_noise(log_noise), None, covariance)
        by_covariance = (fit.gradient.T * fit.precision) @ fit.gradient - fit.information(np.ones(len(data.y)))
        by_noise = fit.precision[:, None] * fit.solved**2 - np.diagonal(fit.inverses, axis1=1, axis2=2)[data.design]
        steps = 1e-6 * np.eye(len(values))[ends[0] :]
        by_kernel = [(by_covariance * (kernel(values + step) - covariance)).sum() / 2e-6 for step in steps]
        gradient = np.r_[data.each(data.designs.mT, by_noise).sum(axis=0) @ noise_profile, by_kernel]
        log_evidence = fit.log_evidence.sum() - (data.designs @ log_noise).sum(axis=1)[data.design].sum()
        standard, readings = (values - centre) / spread, max(data.counts.sum(), 1)
        return (standard @ standard / 2 - log_evidence) / readings, (standard / spread - gradient) / readings

    lowest = np.r_[_LOG_LEAST_NOISE, (centre - np.minimum(5, 4 * spread))[1:]]
    bounds = optimize.Bounds(lowest, centre + np.minimum(4, 4 * spread))
    best = optimize.minimize(loss, centre, jac=True, bounds=bounds, options={"maxiter": 25, "ftol": 1e-4}).x
    return kernel(best), noise_profile @ best[: ends[0]]

"""Bayes' rule for one task under a fitted model's prior, by dense Gaussians in float64.

It takes the prior's arrays, spline and link from the model, and shares no code with the model's filter.
"""

import itertools
from typing import NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float
from numpyro.infer import MCMC, NUTS
from scipy import special, stats

import informed_np as inp
from informed_np.models.empirical.regressions import SCALES

# Each reading's lowest and highest standardised value. They are equal for an exact reading.
Ends = Float[np.ndarray, "readings 2"]
LogScores = Float[np.ndarray, " targets"]
Readings = Float[np.ndarray, " readings"]
_SLIP_WIDTH, _COMPANY = 2.0, 8.0


class Mixture(NamedTuple):
    """Over a task's noisy, standardised readings. The context comes first, and the targets after it."""

    log_weights: Float[np.ndarray, " components"]
    means: Float[np.ndarray, "components readings"]
    covariances: Float[np.ndarray, "components readings readings"]

    @classmethod
    def of(cls, model: inp.Model, x: Readings) -> Self:
        """For a model with one output and no knowledge, within its training range."""
        shares = model._fitted.learner.uninformed_noise.shares
        weights, means, covariances, noises, shared = _components(model, x)
        weights, covariances = weights[:, None] * shares, covariances + noises[:, None, None] * shared
        component, scale = np.nonzero(weights > 0)
        return cls(np.log(weights[weights > 0]), means[component], SCALES[scale, None, None] * covariances[component])

    def of_readings(self, rows: np.ndarray) -> Self:
        return self._make([self.log_weights, self.means[:, rows], self.covariances[:, rows[:, None], rows]])

    def given(self, values: Float[np.ndarray, "_components draws context"], targets: Ends) -> tuple[np.ndarray, ...]:
        """By component and draw: the log joint of exact values, and each target's log density or mass given them."""
        count = values.shape[2]
        root = np.linalg.cholesky(self.covariances[:, :count, :count])
        whitener = np.linalg.inv(root)
        white = (values - self.means[:, None, :count]) @ whitener.mT
        log_size = np.log(np.diagonal(root, axis1=1, axis2=2)).sum(axis=1) + count * np.log(2 * np.pi) / 2
        cross = whitener @ self.covariances[:, :count, count:]
        stds = np.sqrt(np.diagonal(self.covariances, axis1=1, axis2=2)[:, count:] - (cross**2).sum(axis=1))
        means = self.means[:, None, count:] + white @ cross
        logs = [_log_chance(*ends, means[..., i], stds[:, i, None]) for i, ends in enumerate(targets)]
        return (self.log_weights - log_size)[:, None] - (white**2).sum(axis=2) / 2, np.stack(logs, axis=2)


def standardised(model: inp.Model, y: Readings) -> Readings:
    return model._fitted.columns.units.link(y[:, None])[:, 0]


def slope(model: inp.Model, y: Readings) -> Readings:
    """Of `standardised`, numerically."""
    return (standardised(model, y * (1 + 1e-6)) - standardised(model, y * (1 - 1e-6))) / (2e-6 * y)


def log_slips(model: inp.Model, x: Readings, y: Readings) -> Readings:
    """The standardised density of a slip: half a wide Cauchy's, and half that of a decimal place moved either way."""
    weights, means, covariances, noises, shared = _components(model, x)
    mean = weights @ means
    variance = weights @ (np.diagonal(covariances, axis1=1, axis2=2) + (means - mean[None]) ** 2)
    meant = stats.t(4, mean, np.sqrt(variance + np.exp(weights @ np.log(noises)) * np.diag(shared)))
    moved = sum(meant.pdf(standardised(model, by * y)) * by * slope(model, by * y) for by in (0.1, 10))
    return np.log(stats.cauchy.pdf(standardised(model, y), scale=_SLIP_WIDTH) / 2 + moved / slope(model, y) / 4)


def closed_form(prior: Mixture, context: Ends, targets: Ends) -> LogScores:
    return _averaged(*prior.given(context[None, None, :, 0], targets))


def by_enumeration(prior: Mixture, context: Ends, targets: Ends, as_slips: Readings, share: float) -> LogScores:
    """Over every set of slips among exact readings. Their number is beta-binomial, about this `share` of them."""
    size, joints, scores = len(context), [], []
    for count in range(size + 1):
        log_prior = special.betaln(_COMPANY * share + count, _COMPANY * (1 - share) + size - count)
        for slips in map(list, itertools.combinations(range(size), count)):
            sound = prior.of_readings(np.delete(np.arange(size + len(targets)), slips))
            joint, logs = sound.given(np.delete(context[:, 0], slips)[None, None], targets)
            joints.append(joint + log_prior + as_slips[slips].sum())
            scores.append(logs)
    return _averaged(np.concatenate(joints), np.concatenate(scores))


def by_importance(prior: Mixture, context: Ends, targets: Ends, draws: int, rng: np.random.Generator) -> LogScores:
    """Within each component, every value is drawn within its interval given the earlier ones (the GHK sampler)."""
    order = np.argsort(context[:, 1] - context[:, 0], kind="stable")
    prior = prior.of_readings(np.r_[order, len(context) + np.arange(len(targets))])
    root = np.linalg.cholesky(prior.covariances[:, : len(context), : len(context)])
    white, joint = np.zeros((len(root), draws, len(context))), prior.log_weights[:, None]
    for i, (low, high) in enumerate(context[order]):
        mean, std = prior.means[:, i, None] + (white @ root[:, i, :, None])[..., 0], root[:, i, i, None]
        chance = _log_chance(low, high, mean, std)
        joint, white[..., i] = joint + chance, (low - mean) / std
        if low < high:
            sign, start, _ = _mirrored((low - mean) / std, (high - mean) / std)
            level = np.logaddexp(special.log_ndtr(start), chance + np.log(rng.random(mean.shape)))
            white[..., i] = sign * special.ndtri_exp(level)
    return _averaged(joint, prior.given(prior.means[:, None, : len(context)] + white @ root.mT, targets)[1])


def by_nuts(prior: Mixture, context: Ends, targets: Ends, seed: int) -> LogScores:
    """NUTS draws the context's values within their intervals, with the components summed out."""
    own = prior.of_readings(np.arange(len(context)))
    whitener = np.linalg.inv(np.linalg.cholesky(own.covariances))
    logs = own.log_weights + np.log(np.diagonal(whitener, axis1=1, axis2=2)).sum(axis=1)
    with jax.enable_x64():
        values = np.asarray(_nuts(jax.random.key(seed), logs, own.means, whitener, *context.T))
    joint, scores = prior.given(values[None], targets)
    return _averaged(joint - special.logsumexp(joint, axis=0, keepdims=True), scores)


@jax.jit
def _nuts(key: Array, logs: Array, means: Array, whitener: Array, low: Array, high: Array) -> Array:
    """Intervals may be open below, but not above."""
    is_open, is_exact = jnp.isinf(low), low == high
    width = jnp.where(is_open, 0, high - low)

    def values(free: Array) -> Array:
        return high - jnp.where(is_open, jax.nn.softplus(free), width * jax.nn.sigmoid(free))

    def potential(free: Array) -> Array:
        white = (whitener * (values(free)[None] - means)[:, None]).sum(axis=2)
        slopes = jax.nn.log_sigmoid(free) + jnp.where(is_open, 0, jax.nn.log_sigmoid(-free))
        # An exact reading's coordinate moves nothing, and is given a standard normal.
        return -jax.nn.logsumexp(logs - (white**2).sum(axis=1) / 2) - jnp.where(is_exact, -(free**2) / 2, slopes).sum()

    sampler = MCMC(NUTS(potential_fn=potential), num_warmup=300, num_samples=2000, progress_bar=False)
    sampler.run(key, init_params=jnp.zeros(len(low)))
    return jax.vmap(values)(sampler.get_samples())


def _components(model: inp.Model, x: Readings) -> tuple[np.ndarray, ...]:
    """Weights, means, the principal curves' covariances, and factors on a last covariance, which all share."""
    learner = model._fitted.learner
    prior = jax.tree.map(lambda a: np.asarray(a, float), learner.uninformed)
    spline = learner.basis(model._fitted.columns.standard_x(x[:, None]).astype(float))
    curves, rest = spline @ learner.loadings[0], spline @ learner.rest[0]
    shared = rest @ rest.T + np.diag(np.exp(2 * spline @ learner.log_noise[0]))
    means, roots = spline @ learner.mean[0] + prior.means @ curves.T, curves @ prior.roots
    return prior.weights, means, roots @ roots.mT, learner.uninformed_noise.factors * prior.noises, shared


def _mirrored(low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The sign, and the interval turned to the side where the normal's log cdf is accurate."""
    flip = low > -high
    return np.where(flip, -1, 1), np.where(flip, -high, low), np.where(flip, -low, high)


def _log_chance(low: float, high: float, mean: np.ndarray, std: np.ndarray) -> np.ndarray:
    if low == high:
        return -(((low - mean) / std) ** 2 + np.log(2 * np.pi)) / 2 - np.log(std)
    start, end = map(special.log_ndtr, _mirrored((low - mean) / std, (high - mean) / std)[1:])
    return end + np.log(-np.expm1(start - end))


def _averaged(joint: Float[np.ndarray, "cases draws"], scores: Float[np.ndarray, "cases draws targets"]) -> LogScores:
    return special.logsumexp(joint[..., None] + scores, axis=(0, 1)) - special.logsumexp(joint)

"""How much each field matters: the posterior of a Gaussian process's kernel over the knowledge.

    k(u, v) = Matérn(‖r ∘ (u − v)‖) + (a ∘ u) · (a ∘ v) + g² [u and v are twins]

Each field has its own r and a, under a prior that is densest near zero. So a useless field is shrunk, and none is
tested. Each score has its own ratio of signal to noise, which is summed over a grid, and its noise is integrated out.
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int
from scipy import optimize, special

from informed_np.models.empirical.kernels import distances, matern
from informed_np.models.empirical.knowledge.features import Features
from informed_np.models.empirical.knowledge.kernel_regression import Scores

RATIOS = 10.0 ** np.arange(-3, 4.1, 0.25)
_SHAPE, _SCALE = 0.4, 0.5  # Of the gamma prior on each a and r.
_MOST_TASKS = 450  # That choose the kernel, at a cubic cost.
_LEADING_SCORES = 8


class Kernel(NamedTuple):
    """a and r for each column, and g."""

    linear: Float[np.ndarray, "*batch columns"]
    rates: Float[np.ndarray, "*batch columns"]
    twins: Float[np.ndarray, "*batch"]


def importances(scores: Scores) -> Float[np.ndarray, " scores"]:
    """Each score's say in the kernel. Small ones count, but less, since they add less to a curve's error."""
    spread = scores.std(axis=0) + 1e-9
    return (spread / spread.max()) ** 0.5 * (np.arange(len(spread)) < min(_LEADING_SCORES, len(scores) - 1))


def log_evidence(
    spectrum: Float[np.ndarray, " rank"], rotated: Float[np.ndarray, "rank scores"], scores: Scores
) -> Float[np.ndarray, "ratios scores"]:
    """Of centred scores, jointly with each ratio, given the kernel's eigenvalues and the scores in its basis."""
    signal = RATIOS[:, None] * spectrum
    outside = np.maximum((scores**2).sum(axis=0) - (rotated**2).sum(axis=0), 0)
    squares = outside + (1 / (1 + signal)) @ rotated**2 + 1e-14
    log_prior = -((np.log(RATIOS) / 3) ** 2) / 2
    return (log_prior - np.log1p(signal).sum(axis=1) / 2)[:, None] - (len(scores) - 1) / 2 * np.log(squares)


def plausible_kernels(
    features: Features,
    owners: Int[np.ndarray, " columns"],
    scores: Scores,
    groups: Int[np.ndarray, " tasks"],
    rng: np.random.Generator,
) -> list[Kernel]:
    """The most probable kernel if there are many tasks. If few leave it in doubt, draws from its posterior.

    Columns with one number in `owners` share their a and r.
    """
    # Mostly whole groups, so that twins show how alike they are.
    order = np.argsort(rng.permutation(groups.max() + 1)[groups] + 20 * rng.random(len(groups)))[:_MOST_TASKS]
    twins = (groups[order, None] == groups[order]) & (np.bincount(groups) > 1)[groups[order]]
    posterior = _Posterior(features[order], owners, scores[order], twins)
    parts = posterior.parts
    start = np.r_[np.full(parts, np.log(0.3 / parts**0.5)), np.full(parts, np.log(0.8 / parts**0.5)), -1.0]
    options = {"maxfun": 20, "ftol": 2e-4}
    mode = optimize.minimize(posterior.loss, start, jac=True, bounds=optimize.Bounds(-8, 3), options=options).x
    draws = int(np.clip(1.5e5 / len(scores) ** 2, 1, 24))
    chosen = [mode] if draws == 1 else _metropolis(posterior, mode, draws, rng)
    return [posterior.kernel(logs) for logs in chosen]


class _Posterior:
    """Of the logarithms of each a, each r, and g. Their prior is a gamma distribution."""

    def __init__(
        self, features: Features, owners: Int[np.ndarray, " columns"], scores: Scores, twins: Bool[np.ndarray, "n n"]
    ) -> None:
        self.features, self.owners, self.twins = features, owners, twins
        self.scores, self.importances = scores - scores.mean(axis=0), importances(scores)
        self.parts = owners.max() + 1
        self.prior_scales = np.r_[np.full(2 * self.parts, _SCALE), 1.0]

    def kernel(self, logs: np.ndarray) -> Kernel:
        values = np.exp(logs)
        return Kernel(values[self.owners], values[self.parts + self.owners], values[-1] * self.twins.any())

    def log_prior(self, logs: np.ndarray) -> float:
        return (_SHAPE * logs - np.exp(logs) / self.prior_scales).sum()

    def log_likelihood(self, logs: np.ndarray) -> float:
        return self._total(self._decomposed(self.kernel(logs))[-1])

    def loss(self, logs: np.ndarray) -> tuple[float, np.ndarray]:
        """Minus the log posterior, and its gradient."""
        kernel, features = self.kernel(logs), self.features
        distance, spectrum, vectors, rotated, evidence = self._decomposed(kernel)
        chances = special.softmax(evidence, axis=0) * self.importances
        shrinkage = 1 / (1 + RATIOS[:, None] * spectrum)
        noise = (shrinkage @ rotated**2 + 1e-14) / (len(features) - 1)
        ratio, score = np.nonzero(chances > 0.003)
        sizes = np.sqrt(chances[ratio, score] * RATIOS[ratio] / noise[ratio, score])
        pulls = vectors @ (shrinkage[ratio].T * rotated[:, score] * sizes)
        by_kernel = _centred(pulls @ pulls.T - (vectors * ((chances.sum(axis=1) * RATIOS) @ shrinkage)) @ vectors.T)

        by_distance = by_kernel * (-5 / 3 * (1 + 5**0.5 * distance) * np.exp(-(5**0.5) * distance))
        by_rate = by_distance.sum(axis=0) @ features**2 - (features * (by_distance @ features)).sum(axis=0)
        gradient = np.r_[
            np.bincount(self.owners, kernel.linear**2 * (features * (by_kernel @ features)).sum(axis=0)),
            np.bincount(self.owners, kernel.rates**2 * by_rate),
            kernel.twins**2 * by_kernel[self.twins].sum(),
        ]
        by_prior = _SHAPE - np.exp(logs) / self.prior_scales
        return -self._total(evidence) - self.log_prior(logs), -gradient - by_prior

    def _total(self, evidence: np.ndarray) -> float:
        return np.logaddexp.reduce(evidence, axis=0) @ self.importances

    def _decomposed(self, kernel: Kernel) -> tuple[np.ndarray, ...]:
        scaled, linear = self.features * kernel.rates, self.features * kernel.linear
        distance = distances(scaled, scaled)
        gram = matern(distance) + linear @ linear.T + kernel.twins**2 * self.twins
        spectrum, vectors = np.linalg.eigh(_centred(gram))
        spectrum, rotated = np.maximum(spectrum, 0), vectors.T @ self.scores
        return distance, spectrum, vectors, rotated, log_evidence(spectrum, rotated, self.scores)


def _metropolis(posterior: _Posterior, logs: np.ndarray, draws: int, rng: np.random.Generator) -> list[np.ndarray]:
    """One field at a time takes a small step, or a fresh draw from its prior, which can switch it on or off."""
    parts, chain = posterior.parts, [logs]
    likelihood = posterior.log_likelihood(logs)
    for step in range(int(min(2e6 / len(posterior.scores) ** 2, 400))):
        part = step % (parts + posterior.twins.any())
        moved, proposal, log_odds = [part, parts + part] if part < parts else [-1], logs.copy(), 0.0
        if rng.random() < 0.5:
            proposal[moved] = np.log(rng.gamma(_SHAPE, posterior.prior_scales[moved]) + 1e-9)
        else:
            proposal[moved] += 0.7 * rng.normal(size=len(moved))
            log_odds = posterior.log_prior(proposal) - posterior.log_prior(logs)
        proposed = posterior.log_likelihood(proposal)
        if np.log(rng.random()) < proposed - likelihood + log_odds:
            logs, likelihood = proposal, proposed
        chain.append(logs)
    return [chain[index] for index in np.linspace(len(chain) // 5, len(chain) - 1, draws).astype(int)]


def _centred(matrix: Float[np.ndarray, "n n"]) -> Float[np.ndarray, "n n"]:
    means = matrix.mean(axis=0)
    return matrix - means - means[:, None] + means.mean()

"""Drawing shapes from their posterior, by adaptive importance sampling within each family."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int
from scipy import special

from informed_np.models.general.evidence import Evidence, Regression, evidence
from informed_np.models.general.shapes import FREE_CYCLE, Family, frequency_of

Draws = Float[np.ndarray, "shapes parameters"]
COMPONENTS = 512
_MOST_PARAMETERS = 5
_FIRST, _LATER, _ROUNDS = 192, 64, 4
_FITTED_TO = 6.0  # Draws' worth, at least, that a proposal is fitted to.
_HOPELESS = 12.0  # Nats behind the best, for each round that is still to come.
_UNSEEN = 3.5  # Nats against a cycle that has not come round again. Any one pulse would pass for that.
_TEMPERING = 0.6  # Unlikely components are kept more often than their due, since a statement may need them.


class Components(NamedTuple):
    """`sign` is 0 for a rising shape and 1 for a falling one. `log_weights` sum to the evidence."""

    family: Int[np.ndarray, " components"]
    sign: Int[np.ndarray, " components"]
    kernel: Int[np.ndarray, " components"]
    draws: Float[np.ndarray, "components parameters"]
    sigma: Float[np.ndarray, " components"]
    log_weights: Float[np.ndarray, " components"]


class _Search(NamedTuple):
    """One family's draws so far, and the Gaussian proposals that gave them: a count, a mean and a root for each."""

    draws: Draws
    found: Evidence
    proposals: list[tuple[int, np.ndarray, np.ndarray]]

    def log_ratios(self) -> Float[np.ndarray, " shapes"]:
        """The prior over the sum of the proposals, so that each round's draws count where that round is best."""
        logs = [
            np.log(count / np.diagonal(root).prod()) - (((self.draws - mean) @ np.linalg.inv(root).T) ** 2).sum(1) / 2
            for count, mean, root in self.proposals
        ]
        return -(self.draws**2).sum(axis=1) / 2 - np.logaddexp.reduce(logs)


def searched(data: Regression, families: Sequence[Family], log_shares: Float[np.ndarray, "families 2"]) -> Components:
    def tried(index: int, proposal: tuple[int, np.ndarray, np.ndarray], skip: int) -> _Search:
        count, mean, root = proposal
        draws = mean + _even_normals(len(mean))[skip : skip + count] @ root.T
        found = evidence(data, families[index].terms(draws, data.x))
        logs = found.logs + log_shares[index, :, None, None]
        logs += data.residuals.log_kept(found.sigma, families[index].wanders)
        if families[index] is FREE_CYCLE and len(data.x):
            cycles = frequency_of(draws.T[..., None])[:, 0]
            logs -= 1e3 * (cycles > max(len(np.unique(data.x)) - 1, 6) / 3)  # A faster one would be an alias.
            logs -= _UNSEEN * np.clip((1.8 - cycles) / 0.5, 0, 1)
        return _Search(draws, found._replace(logs=logs), [proposal])

    sizes = [family.parameters + 1 for family in families]
    searches = [tried(i, (min(_FIRST, 24 * size**2), np.zeros(size), np.eye(size)), 0) for i, size in enumerate(sizes)]
    for left in range(_ROUNDS if len(data.x) > 2 else 0, 0, -1):
        logs = [_log_sum(one.found.logs.reshape(-1, len(one.draws))) + one.log_ratios() for one in searches]
        best = max(each.max() for each in logs)
        for index, (old, own) in enumerate(zip(searches, logs, strict=True)):
            if families[index].parameters and own.max() > best - _HOPELESS * left * max(1, len(data.x) / 24):
                new = tried(index, (_LATER, *_proposal(old.draws, own)), len(old.draws))
                found = Evidence(*(np.concatenate(both, axis=-1) for both in zip(old.found, new.found, strict=True)))
                searches[index] = _Search(np.r_[old.draws, new.draws], found, old.proposals + new.proposals)
    return _resampled(searches)


def _proposal(draws: Draws, logs: Float[np.ndarray, " shapes"]) -> tuple[np.ndarray, np.ndarray]:
    """The moments of the weighted draws, at the lowest temperature that leaves enough of them."""
    weights = special.softmax(0.6 ** np.arange(24)[:, None] * np.maximum(logs - logs.max(), -1e4), axis=1)
    weights = weights[np.argmax(1 / (weights**2).sum(axis=1) > _FITTED_TO)]
    mean = weights @ draws
    covariance = 1.5 * ((draws - mean).T * weights) @ (draws - mean)
    return mean, np.linalg.cholesky(covariance + np.diag(0.01 * np.diagonal(covariance) + 1e-10))


def _resampled(searches: Sequence[_Search]) -> Components:
    """Systematically, so that each family, sign and residual gets its share."""
    each = [(one.found.logs + one.log_ratios()).ravel() for one in searches]
    logs, starts = np.concatenate(each), np.cumsum([0, *map(len, each)])
    tempered = np.exp(np.maximum(_TEMPERING * (logs - logs.max()), -60))
    weights = np.exp(np.maximum(logs - logs.max(), -100))
    chances = 0.7 * weights / weights.sum() + 0.3 * tempered / tempered.sum()
    chosen = np.searchsorted(np.cumsum(chances)[:-1], (np.arange(COMPONENTS) + 0.5) / COMPONENTS)
    family = np.searchsorted(starts, chosen, "right") - 1
    parts = []
    for index, one in enumerate(searches):
        sign, kernel, shape = np.unravel_index(chosen[family == index] - starts[index], one.found.logs.shape)
        draws = np.pad(one.draws[shape], ((0, 0), (0, _MOST_PARAMETERS - one.draws.shape[1])))
        parts.append((sign, kernel, draws, one.found.sigma[kernel, shape]))
    log_weights = logs[chosen] - np.log(chances[chosen] * COMPONENTS)
    return Components(family, *map(np.concatenate, zip(*parts, strict=True)), log_weights)  # type: ignore[call-arg]


def _log_sum(logs: Float[np.ndarray, "rows shapes"]) -> Float[np.ndarray, " shapes"]:
    peak = logs.max(axis=0)
    return peak + np.log(np.exp(np.maximum(logs - peak, -60)).sum(axis=0))


@functools.cache
def _even_normals(size: int) -> Draws:
    """By an additive recurrence, which fills a cube more evenly than random numbers do."""
    root = max(np.roots([1, *[0] * (size - 1), -1, -1]).real)
    steps = np.arange(1, _FIRST + _ROUNDS * _LATER + 1)[:, None] / root ** np.arange(1, size + 1)
    return special.ndtri((steps + 0.5) % 1 * 0.9998 + 0.0001)

"""Which training readings to leave out as slips. In doubt a reading stays, since real noise has heavy tails."""

import numpy as np
from scipy import special

from informed_np.core.likelihoods import log_slip
from informed_np.core.link import Link
from informed_np.models.empirical.pieces import Pieces
from informed_np.models.empirical.sites import Matrices, precision_of, times
from informed_np.models.empirical.slips import FAR, FREEDOM, Cells, Flags, paths

COMMON = 0.04  # Below this share, far more is asked of a slip than the share would.
_LOG_ODDS_IF_RARE = -13.0


def training_slips(
    pieces: Pieces,
    mean: Cells,
    errors: Cells,
    covariance: Matrices,
    noise: Cells,
    precision: Matrices,
    link: Link,
    share: float,
) -> tuple[Flags, float]:
    """And what they add to the log evidence of the other readings. `errors` are from the prior's `mean`."""
    log_odds, counts = np.log(share) if share > COMMON else _LOG_ODDS_IF_RARE, pieces.real.sum(axis=1)
    variance = np.diagonal(covariance, 0, 1, 2) + noise
    as_slip = np.where(pieces.real, log_slip(pieces.y, pieces.slack, mean, np.sqrt(variance), link), -np.inf)
    # If more than half of a task's readings are odd, it is the task that is odd.
    allowed = np.where(np.arange(max(counts.max() // 2, 1)) < counts[:, None] // 2, log_odds, -np.inf)
    sets, merits = paths(
        precision, errors, np.abs(errors) / np.sqrt(variance) - FAR, as_slip, pieces.y, pieces.slack, allowed
    ).best(1)
    slipped, some = sets[:, 0] & (merits > 0), merits[:, 0] > 0

    # A second look, against the curve that the other readings give: a slipped decimal must now fit that closely.
    own, kept, errors = pieces.only(some), (pieces.real & ~slipped)[some], errors[some]
    precision = precision_of(covariance[some], noise[some], kept)
    gains = covariance[some] @ precision
    scales = (FREEDOM + (times(precision, errors) * errors).sum(axis=1)) / (FREEDOM + kept.sum(axis=1))
    left = np.maximum(variance[some] - (gains * covariance[some]).sum(axis=2), 1e-9)
    curve, deviation = mean[some] + times(gains, errors), np.sqrt(scales[:, None] * left)
    low, high = ((own.y + side * own.slack[..., i] - curve) / deviation for i, side in enumerate((-1, 1)))
    mass = np.abs(np.subtract(*special.stdtr(FREEDOM, np.where(low + high > 0, -1, 1) * [low, high])))
    density = (1 + low**2 / FREEDOM) ** (-(FREEDOM + 1) / 2) / special.beta(0.5, FREEDOM / 2) / FREEDOM**0.5 / deviation
    as_sound = np.log(np.where(own.slack.any(axis=2), mass, density) + 1e-300)
    slipped[some] &= np.log(share) + log_slip(own.y, own.slack, curve, deviation, link) > as_sound
    sound = counts.sum() - slipped.sum()
    return slipped, (as_slip[slipped] + log_odds).sum() + sound * np.log1p(-np.exp(log_odds))

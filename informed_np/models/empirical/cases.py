"""A first look at each context, on the host and under a single Gaussian, before the exact filter runs.

It finds the sets of readings that are worth trying as slips, and where to linearise a task's response to events.
"""

import dataclasses
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float

from informed_np.core.episode import Points
from informed_np.core.likelihoods import log_slip, wild_slip
from informed_np.core.link import Link
from informed_np.core.pipeline import Cases, Events, Targets
from informed_np.models.empirical.encoding import Encoder
from informed_np.models.empirical.pieces import deal
from informed_np.models.empirical.sites import Sites, precision_of, times
from informed_np.models.empirical.slips import FAR, FREEDOM, likeliest, log_odds_of_another, paths

Flags = Bool[np.ndarray, "items points outputs"]
MOST_CASES = 8  # Of one context, besides the one with no slip.
_MARGIN = 5.0  # In log odds, by which a case may trail the best one. The exact filter may judge otherwise.
_FREEDOM = 4.0  # Heavier tails than the mixture has, so that readings which are far out but agree are believed.
_WILD_RUN, _ANY_RUN = 3, 4
_ROWS = 64  # A longer context is dealt into pieces, and has only one case with slips.
_ROUNDS_OF_SITES, _ROUNDS_OF_EVENTS = 3, 7


class Sketch(NamedTuple):
    """A task's prior as one Gaussian over its scores, and its factor on the variance of the noise and the rest."""

    mean: Float[np.ndarray, "items scores"]
    root: Float[np.ndarray, "items scores scores"]
    noise: Float[np.ndarray, " items"]


def make_cases(
    encoder: Encoder, sketch: Sketch, link: Link, slip_share: float, context: Points, x: Targets, events: Events | None
) -> Cases:
    mask = np.asarray(context.mask)
    items, _, outputs = mask.shape
    deviations = encoder.deviations(sketch.mean, np.zeros((items, encoder.rest.shape[2])))
    if not mask.any() or not (slip_share or encoder.has_events):
        encoded = dataclasses.replace(context, x=encoder(np.asarray(context.x), events, deviations))  # type: ignore[arg-type]
        return Cases.plain(encoded, encoder(x, events, deviations))

    counts = mask.sum(axis=(1, 2))
    owner, index, real = deal(counts, _ROWS)
    cell = np.r_[np.flatnonzero(mask), 0][(np.cumsum(counts) - counts)[owner, None] + index]
    y = np.asarray(context.y, float).ravel()[cell] * real
    slack = (
        np.zeros((*y.shape, 2)) if context.slack is None else np.reshape(context.slack, (-1, 2))[cell] * real[..., None]
    )
    odds, link = log_odds_of_another(slip_share, real.sum(axis=1)), link.of_output(cell % outputs)
    sites, first, is_whole = Sites.of(y, slack), np.searchsorted(owner, np.arange(items)), (counts <= _ROWS)[owner]
    rounds = _ROUNDS_OF_EVENTS if encoder.has_events else _ROUNDS_OF_SITES if slack.any() else 1
    for step in range(rounds):
        if encoder.has_events or not step:
            features = encoder(np.asarray(context.x), events, deviations)
            loadings, mean, rest, noise = encoder.rows(features.reshape(-1, features.shape[2]), cell, outputs)
            design = np.dstack([loadings @ sketch.root[owner], rest * np.sqrt(sketch.noise)[owner, None, None]])
            mean, covariance = mean + times(loadings, sketch.mean[owner]), design @ design.mT
        if not step:
            deviation = np.sqrt(np.diagonal(covariance, 0, 1, 2) + noise * sketch.noise[owner, None])
            as_slip = np.where(real, log_slip(y, slack, mean, deviation, link), -np.inf)
        errors, variances = (sites.values - mean) * real, noise * sketch.noise[owner, None] + sites.variances
        precision = precision_of(covariance, variances, real)
        # Suspects are the readings that lie far out, or on a second path all that the prior alone would call slips.
        distances = np.abs(errors) / deviation
        suspicions = distances - FAR, np.where(slack.any(axis=2), 0, as_slip + distances**2 / 2 + np.log(deviation))
        found = [paths(precision, errors, suspicion, as_slip, y, slack, odds, _FREEDOM) for suspicion in suspicions]
        sets, log_odds = likeliest(found, 1)
        some = log_odds[:, 0] > 0
        precision[some] = precision_of(covariance[some], variances[some], (real & ~sets[:, 0])[some])
        solved = times(precision, errors)
        if step == rounds - 1:
            break
        scales = (FREEDOM + (solved * errors).sum(axis=1)) / (FREEDOM + real.sum(axis=1))
        sites = sites.propagated(y, slack, precision, solved, scales)[0]
        scores, others = np.split(times(design.mT, solved)[first], [sketch.mean.shape[1]], axis=1)
        wanted = encoder.deviations(sketch.mean + times(sketch.root, scores), others * np.sqrt(sketch.noise)[:, None])
        deviations += np.clip(wanted - deviations, -0.7, 0.7)

    sets, log_odds = likeliest(found, MOST_CASES)
    near = log_odds > np.maximum(log_odds[:, :1], 0) - _MARGIN
    odd, wild, error = np.zeros(mask.size, bool), np.zeros(mask.size, bool), np.zeros(mask.size)
    odd[cell[sets[:, 0] & (log_odds[:, :1] > 0)]] = True
    # A reading is wild if no slipped decimal brings it near the prior, nor near the curve that the others give.
    near_curve = log_slip(y, slack, mean + times(covariance, solved), deviation / 4, link)
    is_wild = np.exp(np.maximum(as_slip, near_curve)) < wild_slip(y, slack)
    wild[cell[real]], error[cell[real]] = is_wild[real], errors[real]
    changed = _changes(*(part.reshape(mask.shape) for part in (odd, odd & wild, error, np.asarray(context.y))))
    # In a curve that has changed, only a slipped decimal can still be told.
    believed = changed | (wild.reshape(mask.shape) & changed.any(axis=1, keepdims=True))
    near &= ~(sets & believed.ravel()[cell][:, None]).any(axis=2)
    piece, rank = np.nonzero(np.where(is_whole[:, None], near, near & (log_odds > 2) & (np.arange(MOST_CASES) == 0)))
    keys, case = np.unique(owner[piece] * MOST_CASES + rank, return_inverse=True)
    entry, row = np.nonzero(sets[piece, rank])
    slipped = np.zeros((len(keys), *mask.shape[1:]), bool)
    slipped.reshape(len(keys), mask[0].size)[case[entry], cell[piece[entry], row] % mask[0].size] = True
    each = as_slip[piece[entry], row] + odds[piece[entry], np.arange(len(entry)) - np.searchsorted(entry, entry)]
    log_slips = np.bincount(case[entry], each, len(keys)).astype(float)
    encoded = dataclasses.replace(context, x=features)  # type: ignore[arg-type]
    return Cases(encoded, encoder(x, events, deviations), keys // MOST_CASES, slipped, log_slips)


def _changes(odd: Flags, wild: Flags, errors: np.ndarray, y: np.ndarray) -> Flags:
    """The odd readings that show a change in the curve: a run of them, or two wild ones that agree but are no code.

    Two are too few if a sound reading follows them. Padding has no error.
    """
    is_sound = np.pad(~odd & (errors != 0), ((0, 0), (0, 1), (0, 0)))
    agree = (np.abs(np.diff(errors, axis=1)) < np.abs(errors[:, 1:]) / 4) & (np.diff(y, axis=1) != 0)
    pairs = np.pad(wild[:, 1:] & wild[:, :-1] & agree & ~is_sound[:, 2:], ((0, 0), (1, 1), (0, 0)))
    return _in_runs(odd, _ANY_RUN) | _in_runs(wild, _WILD_RUN) | pairs[:, 1:] | pairs[:, :-1]


def _in_runs(flags: Flags, length: int) -> Flags:
    """Those that are among at least so many in a row."""
    padded = np.pad(flags, ((0, 0), (length - 1, length - 1), (0, 0)))
    whole = np.lib.stride_tricks.sliding_window_view(padded, length, axis=1).all(axis=3)
    return np.asarray(np.lib.stride_tricks.sliding_window_view(whole, length, axis=1).any(axis=3))

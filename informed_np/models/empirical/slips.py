"""Which readings may have slipped, by taking them out of a Student-t process one at a time.

To judge each reading by all the others would blame a slip's neighbours too, and two slips would hide each other.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

from informed_np.core.likelihoods import wild_slip

FREEDOM = 5.0  # A task that is noisy all over is no slip, so each has its own scale.
LEAST_SLIP_SHARE = 0.005  # The prior chance of a slip, if training had fewer.
MOST_SLIPS = 20
_COMPANY, _HOPELESS = 8.0, -6.0
FAR = 5.0  # Standard deviations from the prior, past which a reading is a suspect.
Cells = Float[np.ndarray, "tasks rows"]
Flags = Bool[np.ndarray, "tasks rows"]


class Paths(NamedTuple):
    """`log_odds[t, d, i]` is that of reading i and the d `picks` before it being slips, against none being one."""

    log_odds: Float[np.ndarray, "tasks depth rows"]
    picks: Int[np.ndarray, "tasks depth"]

    def best(self, count: int) -> tuple[Bool[np.ndarray, "tasks count rows"], Float[np.ndarray, "tasks count"]]:
        """The likeliest sets of slips, and their log odds."""
        tasks, depth, rows = self.log_odds.shape
        flat = np.pad(self.log_odds.reshape(tasks, -1), ((0, 0), (0, count)), constant_values=-np.inf)
        chosen = flat.argmax(axis=1)[:, None] if count == 1 else np.argsort(-flat, axis=1, kind="stable")[:, :count]
        picks = self.picks[..., None] == np.arange(rows)
        before = np.cumsum(picks, axis=1) > picks
        level, last = np.divmod(np.minimum(chosen, depth * rows - 1), rows)
        sets = before[np.arange(tasks)[:, None], level] | (last[..., None] == np.arange(rows))
        return sets, np.take_along_axis(flat, chosen, axis=1)


def log_odds_of_another(share: float, readings: Int[np.ndarray, " tasks"]) -> Float[np.ndarray, "tasks depth"]:
    """Of a first reading having slipped, of a second, and so on. Slips come in company (a beta-binomial prior)."""
    before, readings = np.arange(min(readings.max(), MOST_SLIPS)), readings[:, None]
    odds = (_COMPANY * share + before) / np.maximum(_COMPANY * (1 - share) + readings - before - 1, 1e-9)
    return np.where((before < readings) & (share > 0), np.log(odds + 1e-300), -np.inf)


def paths(
    precision: Float[np.ndarray, "tasks rows rows"],
    errors: Cells,
    suspicion: Cells,
    as_slip: Cells,
    y: Cells,
    slack: Float[np.ndarray, "tasks rows 2"],
    log_odds: Float[np.ndarray, "tasks _depth"],
    freedom: float = FREEDOM,
) -> Paths:
    """`as_slip` is a slip's log density or mass, or −∞ for padding, whose `errors` are 0.

    Readings with positive `suspicion` are taken out first. `log_odds` are the prior's
    for each further slip, and are −∞ once no more are allowed.
    """
    is_wild = np.exp(as_slip) < wild_slip(y, slack)
    # A narrow interval is weighed by its density, and an open one by its mass, under either account of it.
    widths = slack.sum(axis=2)
    is_open, as_slip = widths > 2, as_slip - np.log(np.where((widths > 0) & (widths <= 2), widths, 1))
    found = np.full((*log_odds.shape, errors.shape[1]), -np.inf)
    tasks: np.ndarray = np.arange(len(errors))
    total: np.ndarray = np.zeros(len(errors))
    solved = (precision @ errors[..., None])[..., 0]
    squares, counts = (solved * errors).sum(axis=1), np.isfinite(as_slip).sum(axis=1)
    picks, suspicion = np.zeros(log_odds.shape, int), np.where(np.isfinite(as_slip), suspicion, 0)
    active, allowed = np.ones(len(errors), bool), np.maximum(counts // 3, 2)
    for depth in range(found.shape[1]):
        active &= np.isfinite(log_odds[tasks, depth])
        if not active.any():
            return Paths(found[:, : max(depth, 1)], picks[:, : max(depth, 1)])
        tasks, precision, solved, squares, total = (a[active] for a in (tasks, precision, solved, squares, total))
        size = (freedom + counts[tasks] - depth)[:, None]
        diagonal = np.maximum(np.diagonal(precision, axis1=1, axis2=2), 1e-12)
        left = np.maximum(squares[:, None] - solved**2 / diagonal, 0)
        gains = size * np.log1p(squares[:, None] / freedom) - (size - 1) * np.log1p(left / freedom)
        gains += np.where(is_open[tasks], 0, np.log(2 * np.pi * freedom / (size - 1.5) / diagonal))
        found[tasks, depth] = total[:, None] + gains / 2 + as_slip[tasks] + log_odds[tasks, depth, None]

        # Slips side by side bear each other out, so suspects go first.
        has_suspect = suspicion[tasks].max(axis=1) > 0
        picks[tasks, depth] = np.where(has_suspect[:, None], suspicion[tasks], found[tasks, depth]).argmax(axis=1)
        pick = np.arange(len(tasks)), picks[tasks, depth]
        gain, total, squares = found[tasks, depth][pick] - total, found[tasks, depth][pick], left[pick]
        column = precision[pick] / np.sqrt(diagonal[pick])[:, None]
        solved = solved - column * (solved[pick] / np.sqrt(diagonal[pick]))[:, None]
        as_slip[tasks, pick[1]], suspicion[tasks, pick[1]] = -np.inf, 0
        # Many wild readings are a task that has changed, and not slips.
        allowed[tasks] -= is_wild[tasks, pick[1]]
        barred = is_wild & (allowed == 0)[:, None]
        as_slip[barred], suspicion[barred] = -np.inf, 0
        active = ((gain > _HOPELESS) | (squares > 2 * size[:, 0])) & np.isfinite(as_slip[tasks]).any(axis=1)
        precision[active] -= column[active, :, None] * column[active, None]
    return Paths(found, picks)


def likeliest(
    found: Sequence[Paths], count: int
) -> tuple[Bool[np.ndarray, "tasks count rows"], Float[np.ndarray, "tasks count"]]:
    """As `Paths.best`, of several paths together. A set that two of them reach counts once."""
    sets, log_odds = (np.concatenate(part, axis=1) for part in zip(*(one.best(count) for one in found), strict=True))
    codes = sets @ np.random.default_rng(0).random(sets.shape[2])
    is_repeat = (
        np.triu(np.isclose(codes[..., None], codes[:, None], rtol=1e-12), 1) & np.isfinite(log_odds)[..., None]
    ).any(axis=1)
    log_odds = np.where(is_repeat, -np.inf, log_odds)
    order = np.argsort(-log_odds, axis=1, kind="stable")[:, :count]
    return np.take_along_axis(sets, order[..., None], axis=1), np.take_along_axis(log_odds, order, axis=1)

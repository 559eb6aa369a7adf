"""Before any model is fitted: each output's kind and scale, and which readings are slips."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Bool, Float, Int

from informed_np.core.link import Link
from informed_np.core.system.threads import one_blas_thread
from informed_np.curves.columns.columns import row_order
from informed_np.curves.columns.dataset import Dataset
from informed_np.curves.columns.kinds_of_y import Kind, Stated
from informed_np.curves.columns.standardisation import Standardiser, quantise
from informed_np.models.empirical.pieces import Pieces
from informed_np.models.empirical.pilot import ROWS, Pilot
from informed_np.models.empirical.pilot_fit import fit_pilot
from informed_np.models.empirical.preparation import PIECES
from informed_np.models.empirical.screening import COMMON
from informed_np.tasks.ragged import Ragged

_READINGS_FOR_SCALE, _ROWS_FOR_SCALE = 1000, 16
_TASKS_FOR_THE_TOP = 50  # With fewer, a bend at an upper bound fits their scatter but predicts new tasks worse.
_USUAL_VALUE, _MOST_SLIPS = 0.05, 0.25
# What a bent scale must gain in log evidence, in all and for each reading. A linear one is the safer far from the data.
_MARGIN, _MARGIN_FOR_EACH = 8.0, 0.02


class _Output(NamedTuple):
    """One output's readings, in the order of the rows of `data`."""

    dataset: Dataset
    data: Ragged
    output: int
    y: Float[np.ndarray, " readings"]
    sides: Int[np.ndarray, " readings"]
    guard: bool
    seed: int

    def only(self, kept: Bool[np.ndarray, " readings"]) -> Self:
        points = dataclasses.replace(self.data.points, mask=self.data.points.mask & kept[:, None])
        return self._replace(data=dataclasses.replace(self.data, points=points))

    def pieces(self, rows: int) -> Pieces:
        return Pieces.whole(self.data, np.arange(len(self.data.counts)), self.output, rows)

    def on_scale(self, pieces: Pieces, kind: Kind) -> tuple[Pieces, Link]:
        """Standardised by quantiles, which slips hardly move."""
        y, sides = (part[pieces.rows[pieces.real], None] for part in (self.y, self.sides))
        units = Standardiser((0.0,), (1.0,), self.dataset.columns.units.log, (kind,))
        values = units.standardise(y)
        low, middle, high = np.quantile(values, [0.15, 0.5, 0.85])
        units = dataclasses.replace(units, centre=(middle,), scale=(max((high - low) / 2, values.std() / 20) or 1.0,))
        standard, slack = np.zeros_like(pieces.y), np.zeros_like(pieces.slack)
        standard[pieces.real], slack[pieces.real] = quantise(units.standardise(y))[:, 0], units.slack(y, sides)[:, 0]
        return pieces._replace(y=standard, slack=slack), units.link.of_output(0)

    def model(self, pieces: Pieces, link: Link) -> Pilot:
        columns, rng = self.dataset.columns.of_points, np.random.default_rng(self.seed)
        return fit_pilot(pieces, columns, self.data.events, link, self.guard, rng)

    def sample(self, pieces: Pieces, count: int) -> Pieces:
        return pieces.only(
            np.random.default_rng(self.seed).permutation(np.flatnonzero(pieces.real.any(axis=1)))[:count]
        )


@one_blas_thread()
def surveyed(dataset: Dataset, stated: Sequence[Stated], may_bend: bool, guard: bool, seed: int) -> Dataset:
    """The dataset with its `slipped` readings marked, and with units that are learnt without them."""
    columns, data, order = dataset.columns, dataset.ragged(), row_order(dataset.task, dataset.x, dataset.y)
    log, slipped, kinds = columns.units.log, np.zeros(dataset.y.shape, bool), []
    for index, (statement, unit) in enumerate(zip(stated, columns.output_units, strict=True)):
        output = _Output(dataset, data, index, dataset.y[order, index], dataset.sides[order, index], guard, seed)
        seen = ~np.isnan(output.y)
        sound, kind = seen, Kind()
        # Slips may hide the kind, as 9.5 does among proportions, and many blur the scale. Those are then chosen again.
        for attempt in range(2):
            plain, is_blurred = Kind.of(output.y[sound], statement, unit, log), sound.sum() < (1 - COMMON) * seen.sum()
            if not attempt or is_blurred or (kind.name, kind.bounds) != (plain.name, plain.bounds):
                kind = _best_scale(output.only(sound), plain, output.y[sound]) if may_bend and not log else plain
                sound = seen & ~_slips(output, kind, sound) if guard else seen
        slipped[order, index] = seen & ~sound
        kinds.append(dataclasses.replace(kind, span=Kind.of(output.y[sound], statement, unit, log).span))
    units = Standardiser.of(np.sort(np.where(slipped, np.nan, dataset.y), axis=0), log, tuple(kinds))
    return dataclasses.replace(dataset, columns=dataclasses.replace(columns, units=units), slipped=slipped)


def describe_slips(dataset: Dataset) -> str:
    if dataset.slipped is None or not dataset.slipped.any():
        return ""
    named = dataset.columns.name_readings(dataset.slipped, dataset.ids, dataset.task, dataset.x, dataset.y)
    count, share = dataset.slipped.sum(), dataset.slipped.sum() / np.isfinite(dataset.y).sum()
    what = "a slip, since nothing explains it" if count == 1 else "slips, since nothing explains them"
    extent = f" That is {share:.0%} of the readings, and no score counts them." if share >= 0.01 else ""
    return f"Left out as {what}: {named}.{extent} To keep every reading, fit with --no-slip-guard."


def _best_scale(output: _Output, linear: Kind, values: Float[np.ndarray, " values"]) -> Kind:
    """By the evidence for the readings in their own units."""
    pieces = output.pieces(ROWS if output.data.events is not None else _ROWS_FOR_SCALE)
    pieces = output.sample(pieces, int(np.clip(_READINGS_FOR_SCALE / pieces.real.sum(axis=1).mean(), 40, PIECES)))

    def evidence(kind: Kind) -> float:
        scaled, link = output.on_scale(pieces, kind)
        is_exact = scaled.real & ~scaled.slack.any(axis=2)
        return output.model(scaled, link).log_evidence - link.log_slope(scaled.y[is_exact]).sum()

    margin = _MARGIN + _MARGIN_FOR_EACH * pieces.real.sum()
    # The scatter of counts is expected to grow with them.
    found = [(evidence(linear) + (0 if linear.name == "count" and linear.bounds[1] is None else margin), linear)]
    for family in linear.bends(values, at_the_top=len(output.data.counts) >= _TASKS_FOR_THE_TOP):
        # A mild bend may show nothing of a sharp one's worth, so those two come first.
        ends = [(evidence(kind), kind) for kind in dict.fromkeys(family[:1] + family[-1:])]
        is_promising = (
            max(ends, default=found[0], key=lambda one: one[0])[0] > max(one[0] for one in found) - 2 * margin
        )
        found += ends + [(evidence(kind), kind) for kind in family[1:-1] if is_promising]
    return max(found, key=lambda one: np.nan_to_num(one[0], nan=-np.inf))[1]


def _slips(output: _Output, kind: Kind, sound: Bool[np.ndarray, " readings"]) -> Bool[np.ndarray, " readings"]:
    """Among all the readings, by a model of those that have seemed `sound` so far."""
    pieces, link = output.on_scale(output.pieces(ROWS), kind)
    sample = output.sample(pieces, PIECES)
    model = output.model(sample._replace(real=sample.real & sound[sample.rows]), link)
    model = model._replace(slip_share=max(model.slip_share, 1 - sound.sum() / pieces.real.sum()))
    estimates = model.estimates(pieces)
    slipped, errors, is_long = np.zeros(len(output.y), bool), np.zeros(len(output.y)), np.bincount(pieces.owner) > 1
    slipped[pieces.rows[estimates.slipped]] = True
    # A piece lacks a reading's nearest neighbours. If they bear it out, it is part of a narrow peak.
    doubted = is_long[pieces.owner] & np.isin(pieces.owner, pieces.owner[estimates.slipped.any(axis=1)])
    if doubted.any():
        some = pieces.only(doubted)
        errors[some.rows[some.real]] = (some.y - model.curves(some, estimates.weights[doubted]))[some.real]
        rows = np.sort(some.rows[some.real])
        around = np.lib.stride_tricks.sliding_window_view(np.pad(errors[rows], 2), 5) * np.sign(errors[rows, None])
        is_borne_out = (around[:, [1, 3]].min(axis=1) > around[:, 2] / 4) | (
            (around > around[:, 2:3] / 3).sum(axis=1) > 2
        )
        slipped[rows[is_borne_out]] = False
    # An unknown input may explain a reading. A common value is no slip, and very many slips are the model's fault.
    slipped &= ~np.isnan(output.data.points.x).any(axis=1)
    _, index, repeats = np.unique(output.y, return_inverse=True, return_counts=True)
    slipped &= repeats[index] < max(_USUAL_VALUE * pieces.real.sum(), 5)
    rest = output.y[~slipped & ~np.isnan(output.y)]
    return slipped & (rest.min() < rest.max()) & (slipped.sum() < _MOST_SLIPS * pieces.real.sum())

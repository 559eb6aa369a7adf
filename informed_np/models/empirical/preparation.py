"""One output's readings as those of a linear Gaussian model, whatever their intervals, inputs and events."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int
from scipy import linalg

from informed_np.core.link import Link
from informed_np.models.empirical.basis import Basis
from informed_np.models.empirical.encoding import Causes
from informed_np.models.empirical.input_effects import fit_input_effect
from informed_np.models.empirical.pieces import Pieces, PointColumns
from informed_np.models.empirical.pilot import ROWS
from informed_np.models.empirical.pilot_fit import fit_pilot
from informed_np.models.empirical.responses import PARAMETERS
from informed_np.tasks.ragged import Ragged

PIECES = 150  # That the pilot is fitted on.
_PIECES_FOR_INPUTS = 2000
_ON_EFFECT, _ON_INPUT = 0.02, 0.002  # First guesses at the variances of tasks' own slopes.


class Prepared(NamedTuple):
    """`readings` are exact, and less the causes' offset. `spread` is a guess at how tasks differ in the `terms`."""

    readings: Pieces
    causes: Causes
    terms: Float[np.ndarray, "tasks rows terms"]
    spread: Float[np.ndarray, "terms terms"]


def prepared(
    readings: Pieces,
    data: Ragged,
    basis: Basis,
    columns: PointColumns,
    link: Link,
    groups: Int[np.ndarray, " tasks"],
    rng: np.random.Generator,
) -> Prepared:
    """`readings` has a piece for each task."""
    shape = readings.y.shape
    if not (columns.inputs or data.events is not None or readings.slack.any()):
        return Prepared(readings, Causes(), np.zeros((*shape, 0)), np.zeros((0, 0)))
    pieces, place = readings.dealt(ROWS)
    shuffled = rng.permutation(np.flatnonzero(pieces.real.any(axis=1)))
    model = fit_pilot(pieces.only(shuffled[:PIECES]), columns, data.events, link, False, rng)
    deviations, causes, spread = np.zeros((len(pieces.y), PARAMETERS)), Causes(), np.zeros((0, 0))
    if model.response or pieces.slack.any():
        estimates = model.estimates(pieces)
        pieces = pieces._replace(y=model.imputed(pieces, estimates, rng))
    if model.response:
        usual, free = model.mean[-PARAMETERS:], model.response.free
        causes = Causes(events=model.response._replace(logs=model.response.logs + usual * free))
        deviations = (estimates.weights[:, -PARAMETERS:] - usual)[np.searchsorted(pieces.owner, pieces.owner)]
        spread = model.covariance[-PARAMETERS:, -PARAMETERS:] * np.outer(free, free) + 1e-9 * np.eye(PARAMETERS)
    own = deviations[np.nonzero(pieces.real)[0]]
    if columns.inputs:
        left = pieces.y.copy()
        if causes.events is not None:
            timing = columns.split(pieces.x[pieces.real])[2]
            offset, slopes = causes.events.linearised(timing, np.asarray(data.events), own)
            left[pieces.real] -= offset + (slopes * own).sum(axis=1)
        some = pieces._replace(y=left).only(shuffled[:_PIECES_FOR_INPUTS])
        x, inputs, _ = columns.split(some.x)
        effect, agrees, held_out = fit_input_effect(
            basis, x, inputs, some.y, model.precision(some), groups[some.owner], rng
        )
        # So that the prior's spread includes the effect's own error.
        pieces.y[shuffled[:_PIECES_FOR_INPUTS]] -= held_out
        # A task's own slopes are learnt within it. If that is another effect, they would undo the one between tasks.
        slopes = np.diag([_ON_EFFECT, *[_ON_INPUT] * columns.inputs]) * (1 if agrees else 1e-7)
        causes, spread = causes._replace(inputs=effect), linalg.block_diag(slopes, spread)
    offset, found, _ = causes.linearised(basis, pieces.x[pieces.real], data.events, own)
    y, terms = np.zeros(shape), np.zeros((*shape, len(spread)))
    cells = pieces.owner[np.nonzero(pieces.real)[0]], place[pieces.real]
    y[cells], terms[cells] = pieces.y[pieces.real] - offset, found
    return Prepared(readings._replace(y=y), causes, terms, spread)

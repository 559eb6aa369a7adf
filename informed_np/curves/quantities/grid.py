"""Each task's whole curve: where it starts and ends, and the grid that it is measured on."""

import dataclasses
import functools
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
from jaxtyping import Float, Int

from informed_np.core import limits
from informed_np.core.errors import InputError, some
from informed_np.curves.fitted import Fitted
from informed_np.curves.prediction import batches
from informed_np.curves.prediction.query import Query
from informed_np.curves.statements.condition import Condition, Statement
from informed_np.curves.statements.frame import Frame
from informed_np.models.empirical.model import EmpiricalPrior

if TYPE_CHECKING:
    from informed_np.models.general.prior import LoneCurve

Grid = Float[np.ndarray, "tasks points"]
LEAST_POINTS, POINTS_A_NODE = 128, 4
# Where a response is measured, as shares of the way from an event to the next.
_AFTER_AN_EVENT = np.array([0, 0.005, 0.01, 0.02, 0.035, 0.055, 0.08, 0.11, 0.15, 0.2, 0.3, 0.45, 0.7, 0.9995])


def frames(fitted: Fitted, query: Query) -> list[Frame]:
    """A curve spans training's range, and any targets and readings beyond it.

    Where training's curves were of different lengths, one whose targets stop where some of those did stops there too.
    """
    columns, count = fitted.columns, len(query.known)
    axis, task = columns.axes[0], np.r_[query.context_task, query.target_task]
    if varying := [each.name for each, x in zip(columns.axes[1:], query.target_x.T[1:], strict=True) if np.ptp(x)]:
        raise InputError(
            f"Statements and questions are along {axis.name!r}, so at must hold {some(varying)} at one value."
        )
    first, last = np.full(count, np.inf if fitted.is_general else axis.knots[0]), np.full(count, -np.inf)
    np.minimum.at(first, task, np.r_[query.context_x[:, 0], query.target_x[:, 0]])
    if query.events is not None:  # A dose just before the first reading begins the curve.
        is_near = query.events.x >= axis.knots[0] - (axis.knots[-1] - axis.knots[0]) / 4
        np.minimum.at(first, query.events.task[is_near], query.events.x[is_near])
    np.maximum.at(last, query.target_task, query.target_x[:, 0])
    last = np.where(last >= fitted.arrays.get("earliest_end", axis.knots[-1]), last, axis.knots[-1])
    np.maximum.at(last, query.context_task, query.context_x[:, 0])
    first = np.where(first < last, first, axis.knots[0])
    calendar, usual = query.calendar, Frame.of_model(fitted)
    usual = dataclasses.replace(usual, spelling=calendar.choices.spelling) if calendar else usual
    if query.events is not None:
        usual = dataclasses.replace(usual, doses=int(np.bincount(query.events.task, minlength=1).max()))
    origins = calendar.starts if calendar and axis.since_start else np.full(count, np.nan)
    frame = functools.cache(lambda start, end, origin: dataclasses.replace(usual, start=start, end=end, origin=origin))
    rows = np.c_[first, last, origins].tolist()
    return [frame(start, end, None if np.isnan(origin) else origin) for start, end, origin in rows]


def grid_for(
    fitted: Fitted, queries: Sequence[Query], frames: Sequence[Frame], said: Sequence[Sequence[Statement]]
) -> Grid:
    """Even on the model's scale of x, with more points where an input is known or an event begins."""
    axis = fitted.columns.axes[0]
    ends = np.array(list(map(_extent, frames, said)))
    standard = axis.standardise(ends.ravel()).astype(float).reshape(ends.shape)
    nodes = len(fitted.learner.basis.nodes) if isinstance(fitted.learner, EmpiricalPrior) else 0
    nodes = max(map(_nodes_of, fitted.lone_curves, ends), default=nodes)
    wanted = POINTS_A_NODE * nodes * np.ptp(standard, axis=1).max() / (2 * limits.EDGE) / len(fitted.columns.axes) ** 2
    shares = np.linspace(0, 1, min(int(batches.bucket(int(wanted), LEAST_POINTS)), limits.GRID // 2))
    even = standard[:, :1] + shares * np.ptp(standard, axis=1, keepdims=True)
    grid = axis.restore(even.ravel()).reshape(even.shape).clip(ends[:, :1], ends[:, 1:])
    grid[:, [0, -1]] = ends
    marks = [mark for query in queries for mark in _marks(query, ends[:, 1])]
    return _with_marks(grid, *map(np.concatenate, zip(*marks, strict=True))) if marks else grid


def _nodes_of(curve: "LoneCurve", ends: Float[np.ndarray, " 2"]) -> int:
    """Three to each of a likely cycle's periods."""
    return int(min(3 * np.ptp(ends) * curve.posterior.frequency, limits.GRID / 4 / POINTS_A_NODE))


def _extent(frame: Frame, statements: Sequence[Statement]) -> tuple[float, float]:
    parts: list[Frame | Condition] = [frame, *(each for statement in statements for each in statement.conditions)]
    return min(part.start for part in parts), max(part.end for part in parts)


def _marks(query: Query, ends: Float[np.ndarray, " tasks"]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    if query.target_inputs.shape[1]:
        yield from ((query.target_task, query.target_x[:, 0]), (query.context_task, query.context_x[:, 0]))
    if query.events is not None:
        task, x = query.events.task, query.events.x
        gaps = np.where(np.r_[task[1:] == task[:-1], False][: len(task)], np.r_[x[1:], 0][: len(x)], ends[task]) - x
        near = np.abs(gaps) / 2000  # Points beside a corner keep a peak's time there.
        after = np.c_[
            x[:, None] + np.maximum(gaps, 0)[:, None] * _AFTER_AN_EVENT,
            x - near,
            (x + query.events.duration)[:, None] + near[:, None] * [-1, 0, 1],
        ]
        yield task.repeat(after.shape[1]), after.ravel()


def _with_marks(
    grid: Grid, task: Int[np.ndarray, " marks"], x: Float[np.ndarray, " marks"]
) -> Float[np.ndarray, "tasks more"]:
    """A mark replaces any point that it nearly touches, or their slope would be mere rounding. Short rows repeat."""
    inside = (x > grid[task, 0]) & (x < grid[task, -1])
    task, x = task[inside], x[inside]
    keys = (np.arange(len(grid))[:, None] + 1j * grid).ravel()
    after = np.searchsorted(keys, task + 1j * x)
    is_kept, (left, right) = np.ones(grid.size, bool), grid.ravel()[[after - 1, after]]
    is_kept[after[right - x < (right - left) / 3]] = is_kept[after[x - left < (right - left) / 3] - 1] = False
    is_kept.reshape(grid.shape)[:, [0, -1]] = True
    points = np.unique(np.r_[keys[is_kept], task + 1j * x])
    owner, length = points.real.astype(int), np.ptp(grid, axis=1)
    is_apart = (np.diff(points.imag, append=np.inf) > 1e-5 * length[owner]) | (np.diff(owner, append=-1) != 0)
    owner, x = owner[is_apart], points.imag[is_apart]
    counts = np.bincount(owner)
    limits.check(
        "points of one curve for statements and questions, with its inputs and events", counts.max(), limits.GRID
    )
    places = np.minimum(np.arange(-(-counts.max() // LEAST_POINTS) * LEAST_POINTS), counts[:, None] - 1)
    return x[(np.cumsum(counts) - counts)[:, None] + places]

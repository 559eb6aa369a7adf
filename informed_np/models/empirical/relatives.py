"""Imagined relatives of a few real tasks, which stand in for the population that so few can't show.

The general prior reads each real curve. A relative is a draw of that, made earlier or later, larger or smaller, moved,
and given a wander of its own. Each further real task leaves fewer of them, and shows better how far tasks differ.
"""

import dataclasses
from typing import Any

import jax
import numpy as np
from jaxtyping import Float, Int

from informed_np.core.limits import EDGE
from informed_np.models.empirical.kernels import distances, matern
from informed_np.models.empirical.pieces import PointColumns
from informed_np.models.general.prior import LoneCurve
from informed_np.models.general.readings import Window
from informed_np.tasks.held_out import Tasks
from informed_np.tasks.ragged import Ragged

# In standard deviations of y: how far two tasks lie apart, and how far once level and size are matched.
Differences = Float[np.ndarray, " 2"]
ENOUGH_TASKS, MOST_RELATIVES = 8, 24
_USUAL, _SPREAD = (1.0, 0.8), 0.7  # Differences before any are seen, and the spread of their logarithm among relatives.
_LEVEL, _SIZE, _PACE, _START, _WANDER = 0.8, 0.35, 0.35, 0.1, 0.7  # Each way to differ, for differences of 1.
_MOST_ROWS, _ANCHORS = 128, 24


def with_relatives(
    data: Ragged, tasks: Tasks, groups: Int[np.ndarray, " all"], columns: PointColumns, rng: np.random.Generator
) -> tuple[Ragged, Int[np.ndarray, " chosen"], Int[np.ndarray, " more"]]:
    """The data with relatives after its own tasks, those to learn from, and every task's group.

    A relative is read where its parent was, and nothing is known of it, or it would vouch for its parent's fields.
    """
    count = round(MOST_RELATIVES * max(1 - (len(tasks) - 1) / (ENOUGH_TASKS - 1), 0))
    if not count:
        return data, tasks, groups
    starts, counts, parents = np.asarray(data.starts), np.asarray(data.counts), np.arange(count) % len(tasks)
    rows = [starts[t] + np.unique(np.linspace(0, counts[t] - 1, _MOST_ROWS).round().astype(int)) for t in tasks]
    points: Any = data.points[np.concatenate([rows[parent] for parent in parents])]
    y = np.zeros(points.y.shape, np.float32)
    for output in range(y.shape[1]):
        differences = _differences(data, rows, output, columns)
        each = [_Parent(data, own, output, columns) for own in rows]
        y[:, output] = np.concatenate([each[parent].relative(differences, rng) for parent in parents])
    points = dataclasses.replace(points, y=y * points.mask, slack=None if points.slack is None else 0 * points.slack)
    unknown = jax.tree.map(np.zeros_like, data.knowledge_of(tasks[parents]))
    added = points, np.array([len(rows[parent]) for parent in parents]), unknown
    points, sizes, known = jax.tree.map(
        lambda *both: np.concatenate(both), (data.points, counts, data.knowledge), added
    )
    more = Ragged(points, np.cumsum(sizes) - sizes, sizes, known, data.events)
    return more, np.r_[tasks, len(counts) + np.arange(count)], np.r_[groups, groups.max() + 1 + np.arange(count)]


class _Parent:
    """One output of a real task. Only a curve in a single x, with no inputs or events, can change its pace."""

    def __init__(self, data: Ragged, rows: Int[np.ndarray, " rows"], output: int, columns: PointColumns) -> None:
        points = data.points[rows]
        self.x, self.y = np.asarray(points.x[:, : columns.x], float), np.asarray(points.y[:, output], float)
        self.curve, seen = None, np.asarray(points.mask[:, output])
        if points.x.shape[1] == 1 and len(np.unique(self.x[seen])) > 2:
            x, y = self.x[seen, 0], self.y[seen]
            slack = np.zeros((len(x), 2)) if points.slack is None else np.asarray(points.slack[seen, output], float)
            self.curve = LoneCurve(x, y, slack, Window(x[0], np.ptp(x), 0.0, 1.0), guard=False).posterior

    def relative(self, differences: Differences, rng: np.random.Generator) -> Float[np.ndarray, " rows"]:
        apart, unlike = differences * np.exp(_SPREAD * rng.normal())
        level, larger, faster, later = np.array([apart, apart, unlike, unlike]) * rng.normal(size=4).clip(-2.5, 2.5)
        y, noise = self.y, 0.1 * unlike
        if self.curve is not None:
            paced = (self.x[:, 0] + EDGE) * np.exp(np.tanh(_PACE * faster)) - EDGE + _START * later
            component = rng.choice(len(self.curve.weights), p=self.curve.weights)
            y, _, noise_var = (part[component] for part in self.curve.moments(np.maximum(paced, self.x[0, 0])))
            noise = np.sqrt(noise_var)
        anchors = rng.uniform(-EDGE, EDGE, (_ANCHORS, self.x.shape[1]))
        bumps = matern(distances(self.x, anchors) / (self.x.shape[1] * np.exp(0.6 * rng.normal() - 0.3)))
        wander = bumps @ rng.normal(size=_ANCHORS) / np.linalg.norm(bumps, axis=1)
        y = y[0] + (y - y[0]) * np.exp(np.tanh(_SIZE * larger)) + _LEVEL * level + _WANDER * unlike * wander
        return y + noise * rng.normal(size=len(y))


def _differences(data: Ragged, rows: list[np.ndarray], output: int, columns: PointColumns) -> Differences:
    """From each task to the next one's nearest readings, shrunk in their logarithm towards the usual."""
    x, y = np.asarray(data.points.x, float)[:, : columns.x], np.asarray(data.points.y, float)[:, output]
    seen, squares = [own[np.asarray(data.points.mask)[own, output]] for own in rows], []
    for first, second in zip(seen, seen[1:] + seen[:1], strict=True):
        if first is not second and len(first) and len(second):
            own, other = y[first], y[second[distances(x[first], x[second]).argmin(axis=1)]]
            left = own - np.polyval(np.linalg.lstsq(np.vander(other, 2), own)[0], other)
            squares.append([np.mean((own - other) ** 2) / 2, np.sum(left**2) / max(len(left) - 2, 1) / 2])
    shown = 2 * max(len(squares) - 1, 0)
    found = np.log(np.mean(squares, axis=0) + 1e-4) / 2 if shown else 0.0
    return np.exp((np.log(_USUAL) + shown * found) / (1 + shown))

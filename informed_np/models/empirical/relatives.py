"""Imagined relatives of a few real tasks, which stand in for the population that so few can't show.

The general prior reads each real curve. A relative is a draw of that, made earlier or later, larger or smaller, moved,
and given a wander of its own. Each further real task leaves fewer of them, and shows better how far tasks differ.
"""

import dataclasses
import functools
from typing import Any, Self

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

Curves = Float[np.ndarray, "relatives rows"]
ENOUGH_TASKS, MOST_RELATIVES = 8, 24
# How far tasks differ before any are seen, in standard deviations of y: in all, and once level and size are matched.
_USUAL, _SPREAD = (1.0, 0.8), 0.7  # And the spread of their logarithms among relatives.
_TASKS_WORTH = 1.5  # The weight of each further task against those.
_SCATTER, _NEAR = 2.2, 0.4  # The relatives' scatter before any is seen, and the length of x over which it is smoothed.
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
    starts, counts, parents = np.asarray(data.starts), np.asarray(data.counts), np.sort(np.arange(count) % len(tasks))
    rows = [starts[t] + np.unique(np.linspace(0, counts[t] - 1, _MOST_ROWS).round().astype(int)) for t in tasks]
    points: Any = data.points[np.concatenate([rows[parent] for parent in parents])]
    y = np.zeros(points.y.shape, np.float32)
    for output in range(y.shape[1]):
        each = [_Parent(data, own, output, columns) for own in rows]
        read = [parent for parent in each if parent.seen.any()]
        y[:, output] = np.concatenate(
            [
                parent.relatives(many, [other for other in read if other is not parent and parent in read], rng).ravel()
                for parent, many in zip(each, np.bincount(parents, minlength=len(each)), strict=True)
            ]
        )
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
        self.curve, self.seen = None, np.asarray(points.mask[:, output])
        seen = self.seen
        if points.x.shape[1] == 1 and len(np.unique(self.x[seen])) > 2:
            x, y = self.x[seen, 0], self.y[seen]
            slack = np.zeros((len(x), 2)) if points.slack is None else np.asarray(points.slack[seen, output], float)
            self.curve = LoneCurve(x, y, slack, Window(x[0], np.ptp(x), 0.0, 1.0), guard=False).posterior

    def relatives(self, count: int, others: "list[_Parent]", rng: np.random.Generator) -> Curves:
        """At each x they scatter about as the other real tasks do there, as far as so few can show it."""
        overall, local, share = np.array(_USUAL), np.ones(len(self.y)), 1 - 1 / (1 + _TASKS_WORTH * len(others))
        if others:
            squares = np.mean([self._squares(other)[:, self.seen] for other in others], axis=0) + 1e-4
            near = matern(distances(self.x, self.x[self.seen]) / _NEAR) + 1e-9
            overall = overall ** (1 - share) * squares.mean(axis=1) ** (share / 2)
            local = np.sqrt(near @ squares[0] / near.sum(axis=1))
        curves, noises = np.stack([self._drawn(overall, rng) for _ in range(MOST_RELATIVES)], axis=1)
        moves = curves - curves.mean(axis=0)
        moves *= (_SCATTER / moves.std()) ** (1 - share) * (local / moves.std(axis=0)) ** share
        return (self._fitted + moves + noises * rng.normal(size=moves.shape))[:count]

    @functools.cached_property
    def _fitted(self) -> Float[np.ndarray, " rows"]:
        return self.y if self.curve is None else self.curve.weights @ self.curve.moments(self.x[:, 0]).means

    def _squares(self, other: Self) -> Float[np.ndarray, "2 rows"]:
        """Half the squared distance to the other's nearest readings, before and after matching level and size."""
        theirs = other.y[other.seen][distances(self.x, other.x[other.seen]).argmin(axis=1)]
        line, count = np.linalg.lstsq(np.vander(theirs[self.seen], 2), self.y[self.seen])[0], self.seen.sum()
        left = self.y - np.polyval(line, theirs)
        return np.array([(self.y - theirs) ** 2, left**2 * count / max(count - 2, 1)]) / 2

    def _drawn(self, differences: Float[np.ndarray, " 2"], rng: np.random.Generator) -> Float[np.ndarray, "2 rows"]:
        """A curve, and the size of its noise."""
        apart, unlike = differences * np.exp(_SPREAD * rng.normal())
        level, larger, faster, later = np.array([apart, apart, unlike, unlike]) * rng.normal(size=4).clip(-2.5, 2.5)
        y, noise = self.y, np.full(len(self.y), 0.1 * unlike)
        if self.curve is not None:
            paced = (self.x[:, 0] + EDGE) * np.exp(np.tanh(_PACE * faster)) - EDGE + _START * later
            component = rng.choice(len(self.curve.weights), p=self.curve.weights)
            y, _, noise_var = (part[component] for part in self.curve.moments(np.maximum(paced, self.x[0, 0])))
            noise = np.sqrt(noise_var)
        anchors = rng.uniform(-EDGE, EDGE, (_ANCHORS, self.x.shape[1]))
        bumps = matern(distances(self.x, anchors) / (self.x.shape[1] * np.exp(0.6 * rng.normal() - 0.3)))
        wander = bumps @ rng.normal(size=_ANCHORS) / np.linalg.norm(bumps, axis=1)
        y = y[0] + (y - y[0]) * np.exp(np.tanh(_SIZE * larger)) + _LEVEL * level + _WANDER * unlike * wander
        return np.stack([y, noise])

"""Readings as padded arrays, and the columns of a point: its x, its inputs, and its place among its task's events."""

from typing import NamedTuple, Self

import jax
import numpy as np
from jaxtyping import Bool, Float, Int

from informed_np.tasks.held_out import Tasks
from informed_np.tasks.ragged import Ragged


class PointColumns(NamedTuple):
    """How many of a point's columns are x, and how many inputs. If there are events, three more follow."""

    x: int
    inputs: int = 0

    def split(self, points: Float[np.ndarray, "*batch columns"]) -> list[np.ndarray]:
        return np.split(np.asarray(points, float), [self.x, self.x + self.inputs], axis=-1)


class Pieces(NamedTuple):
    """Of one output, padded with zeros. A piece is a task, or some of its readings. `rows` are those in the data."""

    x: Float[np.ndarray, "pieces rows columns"]
    y: Float[np.ndarray, "pieces rows"]
    slack: Float[np.ndarray, "pieces rows 2"]
    real: Bool[np.ndarray, "pieces rows"]
    rows: Int[np.ndarray, "pieces rows"]
    owner: Int[np.ndarray, " pieces"]

    @classmethod
    def thinned(cls, data: Ragged, tasks: Tasks, output: int, most: int) -> Self:
        """Evenly spaced readings of each task, so that tasks which were read alike still share a design."""
        rows, first, counts = _seen(data, tasks, output)
        kept = np.minimum(counts, most)[:, None]
        index = np.arange(max(kept.max(), 1))
        real = index < kept
        chosen = rows[first[:, None] + index * real * (counts[:, None] - 1) // np.maximum(kept - 1, 1)]
        return cls._taken(data, output, chosen, real, np.arange(len(tasks)))

    def dealt(self, most: int) -> tuple[Self, Int[np.ndarray, "_pieces _rows"]]:
        """In pieces of at most so many readings, and where each reading was in its old piece."""
        old, index, real = deal(self.real.sum(axis=1), most)
        x, y, slack, rows = (part[old[:, None], index] for part in (self.x, self.y, self.slack, self.rows))
        return type(self)(
            np.where(real[..., None], x, 0), y * real, slack * real[..., None], real, rows, self.owner[old]
        ), index

    @classmethod
    def whole(cls, data: Ragged, tasks: Tasks, output: int, most: int) -> Self:
        """Every reading, in pieces of at most so many."""
        rows, first, counts = _seen(data, tasks, output)
        owner, index, real = deal(counts, most)
        return cls._taken(data, output, rows[first[owner, None] + index], real, owner)

    @classmethod
    def _taken(cls, data: Ragged, output: int, rows: np.ndarray, real: np.ndarray, owner: np.ndarray) -> Self:
        points, rows = data.points, rows * real
        x, y = np.asarray(points.x)[rows].astype(float), np.asarray(points.y)[rows, output].astype(float)
        slack = np.zeros((*rows.shape, 2)) if points.slack is None else np.asarray(points.slack)[rows, output]
        return cls(np.where(real[..., None], x, 0), y * real, slack.astype(float) * real[..., None], real, rows, owner)

    def only(self, pieces: np.ndarray | slice) -> Self:
        return jax.tree.map(lambda part: part[pieces], self)


def deal(
    counts: Int[np.ndarray, " tasks"], most: int
) -> tuple[Int[np.ndarray, " pieces"], Int[np.ndarray, "pieces rows"], Bool[np.ndarray, "pieces rows"]]:
    """Each piece's task, and its readings' positions in that task. A task with none has one empty piece.

    A long task's readings are dealt like cards, so that each piece spans its whole curve.
    """
    hands = np.maximum(-(-counts // most), 1)
    owner = np.arange(len(counts)).repeat(hands)
    hand = np.arange(len(owner)) - (np.cumsum(hands) - hands)[owner]
    index = hand[:, None] + hands[owner, None] * np.arange(max((-(-counts // hands)).max(), 1))
    real = index < counts[owner, None]
    return owner, index * real, real


def _seen(data: Ragged, tasks: Tasks, output: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows that have the output, each task's first position among those, and its count."""
    rows = np.r_[np.flatnonzero(np.asarray(data.points.mask)[:, output]), len(data.points.x)]
    starts = np.asarray(data.starts)[tasks]
    first = np.searchsorted(rows, starts)
    return rows, first, np.searchsorted(rows, starts + np.asarray(data.counts)[tasks]) - first

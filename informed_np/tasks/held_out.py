"""Held-out tasks, and fixed episodes of them to score on. It runs on the host, where `Ragged` holds NumPy arrays."""

import numpy as np
from jaxtyping import Int

from informed_np.core.episode import Episode, Points
from informed_np.tasks.ragged import Ragged

Tasks = Int[np.ndarray, " tasks"]


def folds(tasks: int, members: int, held: int, rng: np.random.Generator) -> list[tuple[Tasks, Tasks]]:
    """For each ensemble member, the tasks that it trains on and those that it holds out. No task is held out twice."""
    parts = np.array_split(rng.permutation(tasks)[:held], members)
    return [(np.setdiff1d(np.arange(tasks), part), part) for part in parts]


def draw_points(data: Ragged, tasks: Tasks, size: int, rng: np.random.Generator) -> Points:
    """Up to `size` rows of each task, at random and without replacement."""
    starts, counts = np.asarray(data.starts)[tasks], np.asarray(data.counts)[tasks]
    rows = np.zeros((len(tasks), size), int)
    # Floyd's algorithm, for all tasks at once: its cost does not grow with their lengths.
    first = np.maximum(counts - size, 0)
    for index in range(size):
        row = rng.integers(first + index + 1)
        rows[:, index] = np.where((rows[:, :index] == row[:, None]).any(axis=1), first + index, row)
    order = np.argsort(rng.random(rows.shape) + (rows >= counts[:, None]), axis=1)
    rows = np.take_along_axis(rows, order, axis=1)
    real = rows < counts[:, None]
    return _masked(data.points[starts[:, None] + rows * real], real)


def draw_episodes(data: Ragged, tasks: Tasks, context: int, targets: int, rng: np.random.Generator) -> Episode:
    """A short task fills the context first, but keeps at least one target."""
    points = draw_points(data, tasks, context + targets, rng)
    shown = np.minimum(context, np.asarray(data.counts)[tasks, None] - 1)
    later = points[np.arange(len(tasks))[:, None], shown + np.arange(targets)]
    return Episode(_masked(points[:, :context], np.arange(context) < shown), later, data.knowledge_of(tasks))


def _masked(points: Points, real: np.ndarray) -> Points:
    return Points(*(a * real[..., None] for a in (points.x, points.y, points.mask)))

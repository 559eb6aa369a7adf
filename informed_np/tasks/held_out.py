"""Held-out tasks, and fixed episodes of them to score on. It runs on the host, where `Ragged` holds NumPy arrays."""

import jax
import numpy as np
from jaxtyping import Bool, Int

from informed_np.core.episode import Episode, Points
from informed_np.tasks.ragged import Ragged

Tasks = Int[np.ndarray, " tasks"]
Split = tuple[Int[np.ndarray, " training"], Int[np.ndarray, " held"]]
MOST_SCORED = 400
FEW_GROUPS = 20


def folds(tasks: int, members: int, held: int, rng: np.random.Generator, groups: Tasks | None = None) -> list[Split]:
    """For each of `members` folds, the tasks to train on and those held out: about `held` in all, and none twice.

    Tasks with one code in `groups` stay together. With fewer groups than members, there are fewer folds.
    """
    sizes = np.ones(tasks, int) if groups is None else np.bincount(groups)
    members = min(members, len(sizes))
    if groups is None or len(sizes) == tasks:
        parts = np.array_split(rng.permutation(tasks)[:held], members)
    else:
        parts = [np.flatnonzero(np.isin(groups, codes)) for codes in _packed(sizes, members, held, rng)]
    return [(np.setdiff1d(np.arange(tasks), part), part) for part in parts]


def verdict_folds(groups: Tasks, rng: np.random.Generator) -> list[Split]:
    """For a learner that is cheap to fit again: 4 folds below 60 tasks, 2 of 4 up to 200, and above that a fifth.

    Few groups get all 4 folds too, or they would give no standard error. About `MOST_SCORED` at most are scored.
    Each fold leaves two tasks or more for the mixed model, so with fewer than 3 there is none.
    """
    tasks = len(groups)
    if tasks < 3:
        return []
    if tasks < 60 or groups.max() + 1 < FEW_GROUPS:
        splits = [split for split in folds(tasks, 4, tasks, rng, groups) if len(split[0]) > 1]
    elif tasks <= 200:
        splits = folds(tasks, 4, tasks, rng, groups)[:2]
    else:
        splits = folds(tasks, 1, tasks // 5 if groups.max() + 1 < tasks else min(tasks // 5, MOST_SCORED), rng, groups)
    share = min(MOST_SCORED / max(sum(len(held) for _, held in splits), 1), 1)
    return [(training, rng.permutation(held)[: max(round(share * len(held)), 1)]) for training, held in splits]


def _packed(sizes: Int[np.ndarray, " groups"], members: int, held: int, rng: np.random.Generator) -> list[list[int]]:
    """Groups at random while they fit in `held`, dealt largest first to the fold that has the fewest tasks."""
    order, chosen, room = rng.permutation(len(sizes)), [], held
    for group in order:
        if sizes[group] <= room:
            chosen.append(group)
            room -= sizes[group]
    if len(chosen) < members:
        chosen = sorted(order, key=lambda group: sizes[group])[:members]
    parts: list[list[int]] = [[] for _ in range(members)]
    filled = np.zeros(members, int)
    for group in sorted(chosen, key=lambda group: -sizes[group]):
        parts[filled.argmin()].append(group)
        filled[filled.argmin()] += sizes[group]
    return parts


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
    return padded_but(data.points[starts[:, None] + rows * real], real)


def draw_episodes(data: Ragged, tasks: Tasks, context: int, targets: int, rng: np.random.Generator) -> Episode:
    """A short task fills the context first, but keeps at least one target."""
    points = draw_points(data, tasks, context + targets, rng)
    shown = np.minimum(context, np.asarray(data.counts)[tasks, None] - 1)
    later = points[np.arange(len(tasks))[:, None], shown + np.arange(targets)]
    return Episode(padded_but(points[:, :context], np.arange(context) < shown), later, data.knowledge_of(tasks))


def padded_but(points: Points, kept: Bool[np.ndarray, "*batch points"]) -> Points:
    """With all rows as padding but those that are `kept`."""
    return jax.tree.map(
        lambda a: np.where(kept.reshape(kept.shape + (1,) * (a.ndim - kept.ndim)), a, a.dtype.type(0)), points
    )

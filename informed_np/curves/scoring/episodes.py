"""The questions that held-out tasks are asked: which readings are given, which are predicted, and what is known."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from informed_np.core.episode import Points
from informed_np.evaluation.sweep import CONTEXT_SIZES
from informed_np.tasks.held_out import Tasks, draw_episodes, draw_points, padded_but
from informed_np.tasks.ragged import Ragged

LONGEST_CONTEXT = 64
NO_FIELD, EVERY_FIELD = -1, -2
Counts = Int[np.ndarray, " tasks"]


class Question(NamedTuple):
    """A batch of episodes, as NumPy arrays.

    Attributes:
        use: `random` or `first`, for how the `n` given readings were chosen, or `fields`.
        hidden: The field that each episode is not told: its index, `NO_FIELD` or `EVERY_FIELD`.
        horizons: Of a forecast, how far each target lies past the last given reading, in the user's units.
        medians: Whether the error of the median is wanted, which costs more than the other scores together.
    """

    use: str
    n: int
    tasks: Int[np.ndarray, " episodes"]
    hidden: Int[np.ndarray, " episodes"]
    context: Points
    targets: Points
    horizons: Float[np.ndarray, "episodes targets"] | None = None
    medians: bool = True


def context_sizes(counts: Counts) -> tuple[int, ...]:
    """The standard sizes that leave a typical task at least half of its readings as targets."""
    return tuple(n for n in CONTEXT_SIZES if n <= np.median(counts) / 2)


def all_sizes(counts: Counts) -> tuple[int, ...]:
    """The standard sizes from 1 up, and for long tasks a larger one, of up to half of their readings."""
    half = int(np.median(counts) // 2)
    longer = [min(half, LONGEST_CONTEXT)] if half > 2 * max(CONTEXT_SIZES) else []
    return (*context_sizes(counts)[1:], *longer) or (1,)


def few_and_many(counts: Counts) -> tuple[int, ...]:
    """The one or two sizes that a verdict shows."""
    many = all_sizes(counts)[-1]
    return tuple(sorted({3 if many >= 10 else 1, many}))


def random_questions(
    data: Ragged, tasks: Tasks, episodes: int, targets: int, rng: np.random.Generator
) -> list[Question]:
    """Readings given at random. At the standard sizes, all share their targets, without the knowledge and with it.

    There are at least `episodes` of those: few tasks are each split several ways.
    """
    counts = np.asarray(data.counts)
    sizes, shown = context_sizes(counts), (0, *few_and_many(counts))
    repeated = np.tile(tasks, -(-episodes // len(tasks)))
    drawn = draw_episodes(data, repeated, max(*sizes, 1), targets, rng)
    questions = []
    for hidden in (EVERY_FIELD, NO_FIELD):
        for n in sizes:
            question = _question("random", n, repeated, drawn.context[:, :n], drawn.targets, hidden)
            questions.append(question._replace(medians=n in shown if hidden == NO_FIELD else n == 0))
    long = tasks[counts[tasks] > shown[-1]]
    if shown[-1] not in sizes and len(long):
        drawn = draw_episodes(data, long, shown[-1], targets, rng)
        questions.append(_question("random", shown[-1], long, drawn.context, drawn.targets))
    return questions


def forecast_questions(
    data: Ragged,
    along: Float[np.ndarray, " readings"],
    tasks: Tasks,
    sizes: Sequence[int],
    targets: int,
    rng: np.random.Generator,
) -> list[Question]:
    """Each task's first n readings are given, and the targets are drawn from those at a later x.

    `along` is the first x column of `data`'s points, in the user's units. A task with no later reading is left out.
    """
    counts = np.asarray(data.counts)[tasks]
    starts, owner = np.cumsum(counts) - counts, np.arange(len(tasks)).repeat(counts)
    rows = np.asarray(data.starts)[tasks][owner] + np.arange(len(owner)) - starts[owner]
    # Readings at one x are stored in order of y, and the first of those would be the lowest.
    rows = rows[np.lexsort((rng.random(len(rows)), along[rows], owner))]
    questions = []
    for n in sizes:
        last = along[rows[starts + np.minimum(n, counts) - 1]]
        later = np.flatnonzero(along[rows] > last[owner])
        later = later[np.lexsort((rng.random(len(later)), owner[later]))]
        asked, first, available = np.unique(owner[later], return_index=True, return_counts=True)
        if not len(asked):
            continue
        real = np.arange(targets) < available[:, None]
        chosen = rows[later[first[:, None] + np.arange(targets) * real]]
        context = data.points[rows[starts[asked, None] + np.arange(n)]]
        question = _question("first", n, tasks[asked], context, padded_but(data.points[chosen], real))
        questions.append(question._replace(horizons=along[chosen] - last[asked, None]))
    return questions


def field_question(
    data: Ragged, tasks: Tasks, fields: Sequence[int], targets: int, rng: np.random.Generator
) -> Question:
    """From knowledge alone: with all of it, and then without each one of `fields`, on the same targets."""
    hidden = np.array([NO_FIELD, *fields]).repeat(len(tasks))
    rows = np.tile(np.arange(len(tasks)), 1 + len(fields))
    points = draw_points(data, tasks, targets, rng)[rows]
    return Question("fields", 0, tasks[rows], hidden, points[:, :0], points)


def _question(use: str, n: int, tasks: Tasks, context: Points, targets: Points, hidden: int = NO_FIELD) -> Question:
    return Question(use, n, tasks, np.full(len(tasks), hidden), context, targets)

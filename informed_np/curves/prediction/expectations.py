"""What an expert expects of each task: from the argument `expect` to statements, and from their trust to a table."""

import functools
import itertools
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from informed_np.core import limits
from informed_np.core.batching import take
from informed_np.core.errors import InputError, some, warn
from informed_np.curves.fitted import Fitted
from informed_np.curves.prediction.query import Query
from informed_np.curves.quantities.drawn import Drawn
from informed_np.curves.quantities.grid import frames
from informed_np.curves.quantities.whole_curves import Said, WholeCurves
from informed_np.curves.statements.condition import SHAPES, Statement
from informed_np.curves.statements.frame import Frame
from informed_np.curves.statements.sentences import read
from informed_np.curves.statements.wording import read_as, x_in_words
from informed_np.tables.files.sources import read_table
from informed_np.tables.parsing.cells import Spelling, as_text
from informed_np.tables.task_ids import count_parts, match_ids, read_ids, with_task

Expect = Any  # A sentence, a dict of sentences by task, a table of the task and a sentence, or a list of these.
COLUMNS = ["statement", "read_as", "trust"]
_RARE, _WIGGLY = np.log([1e-4, 0.03])
_CLASH = np.log(1e-6)  # Two statements contradict each other if together they are so much rarer than by chance.


def said_of(fitted: Fitted, query: Query, expect: Expect) -> Said:
    """Each task's statements, after those that the model keeps. One that is repeated counts once."""
    texts: list[list[object]] = [list(fitted.record.get("expect", ())) for _ in query.known]
    for source in listed(expect):
        for task, text in _by_task(source, fitted, query):
            texts[task].append(text)
    if not any(texts):
        return [()] * len(texts)
    return [statements(own, frame) for own, frame in zip(texts, frames(fitted, query), strict=True)]


def listed(given: Any) -> list[Any]:
    is_one = (
        isinstance(given, str | Mapping | os.PathLike | pd.Series)
        or hasattr(given, "columns")
        or not isinstance(given, Iterable)
    )
    return [] if given is None else [given] if is_one else list(given)


def statements(texts: Sequence[object], frame: Frame) -> tuple[Statement, ...]:
    found: dict[object, Statement] = {}
    for statement in (each for text in texts for each in read(text, frame)):
        found[statement.conditions] = statement
    limits.check("statements about one task", len(found), limits.STATEMENTS)
    limits.check("conditions in one task's statements", sum(map(len, found)), limits.CONDITIONS)  # type: ignore[arg-type]
    return tuple(found.values())


def _by_task(source: Any, fitted: Fitted, query: Query) -> Iterable[tuple[int, object]]:
    columns, count = fitted.columns, len(query.known)
    if isinstance(source, pd.Series) and isinstance(source.index, pd.RangeIndex) and source.index.name is None:
        raise InputError(f"A Series of statements needs the {columns.task} as its index. For all tasks, give a list.")
    if isinstance(source, Mapping | pd.Series):
        rows = [(task, text) for task, own in source.items() for text in listed(own)]
        source = pd.DataFrame(rows, columns=[columns.task, "statement"])
    elif not (isinstance(source, os.PathLike) or hasattr(source, "columns")):
        return itertools.product(range(count), [source])
    table = with_task(read_table(source, "the statements", [columns.task, "statement"]), columns.task)
    task = table.find(columns.task)
    others = [name for name in table.columns if name != task]
    if not task and len(others) > 1:
        table.column(columns.task)  # It raises, with the nearest name.
    cells = table.column(others[0] if len(others) == 1 else "statement").fillna("").map(as_text)
    given = np.flatnonzero(cells.str.strip() != "")
    if not task or not len(given):
        return itertools.product(range(count), cells.iloc[given])
    if query.ids is None:
        raise InputError(f"{table.name} names tasks, and the context, knowledge and at name none.")
    row_task, ids = read_ids(table, columns.task)
    spelling = query.calendar.choices.spelling if query.calendar else Spelling()
    index = match_ids(ids, query.ids, spelling.date_order, count_parts(columns.task))
    if (index < 0).all():
        raise InputError(f"No task of {table.name} ({some(ids, 3)}) is among those to predict ({some(query.ids, 3)}).")
    if (index < 0).any():
        warn(f"The statements about {some(ids[index < 0], 3)} are not used, since no such task is predicted.")
    return [(index[row_task[row]], cells.iloc[row]) for row in given if index[row_task[row]] >= 0]


def by_task_table(curves: WholeCurves, tasks: Sequence[int], table: pd.DataFrame) -> pd.DataFrame:
    """With the task as its first column, if there are several."""
    ids = curves.query.ids
    if ids is None or len(ids) == 1:
        return table
    return pd.concat([pd.Series(ids[list(tasks)], name=curves.fitted.columns.task), table], axis=1)


def expectations_of(curves: WholeCurves) -> pd.DataFrame:
    places = [(task, index) for task, own in enumerate(curves.said) for index in range(len(own))]
    in_words = functools.cache(read_as)
    trust = curves.drawn.trust if places else np.zeros((0, 0))
    rows = [(curves.said[t][i].text, in_words(curves.said[t][i], curves.frames[t]), trust[t, i]) for t, i in places]
    return by_task_table(
        curves, [task for task, _ in places], pd.DataFrame(rows, columns=COLUMNS).astype({"trust": float})
    )


def warn_of_doubts(curves: WholeCurves) -> None:
    """One warning for each doubt, however many tasks it concerns."""
    warn_of_extent(curves, curves.said)
    ids, found = curves.query.ids, dict[tuple[str, str], list[int]]()
    has_readings = np.bincount(curves.query.context_task, minlength=len(curves.said)) > 0
    for task, own in enumerate(curves.said):
        for doubt in _doubts(own, take(curves.drawn, task), has_readings[task]):
            found.setdefault(doubt, []).append(task)
    for (cause, effect), tasks in found.items():
        warn(f"{cause}{'' if ids is None or len(ids) == 1 else f' for task {some(ids[tasks], 3)}'}, so {effect}.")


def warn_of_extent(curves: WholeCurves, said: Said) -> None:
    """Where the curve is taken to end is plain in `read_as`, but may not be what the user had in mind."""
    axis, query, ends = curves.fitted.columns.axes[0], curves.query, np.array([frame.end for frame in curves.frames])
    parts = np.array(
        [(c.start, c.end, ends[task]) for task, own in enumerate(said) for one in own for c in one.conditions]
    )
    margin, is_to_the_end = (axis.knots[-1] - axis.knots[0]) / 20, (parts[:, 1] == parts[:, 2]).any()
    end = f"{axis.name} {x_in_words(ends[0], curves.frames[0])}"
    if is_to_the_end and ends.max() == ends.min() < axis.knots[-1] - margin:
        warn(f"The curve is taken to end at {end}, where the targets stop, as some training curves did.")
    if is_to_the_end and query.events is not None and (query.events.x > ends[query.events.task]).any():
        warn("Some events come after the curve's end, so the whole curve leaves them out. Give a later --at.")
    if (parts[:, 1] > np.maximum(parts[:, 2], axis.knots[-1] + margin)).any() or (
        parts[:, 0] < min(frame.start for frame in curves.frames) - margin
    ).any():
        warn(f"A statement or question reaches outside the range of {axis.name!r} that training saw, {axis.span}.")


def _doubts(said: Sequence[Statement], drawn: Drawn, has_readings: bool) -> Iterator[tuple[str, str]]:
    """Of one task: each cause, and its effect. A subset of the statements is numbered by its bits."""
    logs, names = drawn.log_priors, [repr(each.text) for each in said]
    impossible = {i for i in range(len(said)) if logs[1 << i] == -np.inf}
    pairs = itertools.combinations(sorted(set(range(len(said))) - impossible), 2)
    clashes = [(i, j) for i, j in pairs if logs[1 << i | 1 << j] < logs[1 << i] + logs[1 << j] + _CLASH]
    yield from ((f"No curve that the model can make keeps to {names[i]}", "that is not used") for i in impossible)
    yield from ((f"{names[i]} and {names[j]} contradict each other", "they share their trust") for i, j in clashes)
    for i in set(range(len(said))) - impossible - set(itertools.chain(*clashes)):
        least = min(0.5, 0.55 * said[i].weight)
        if drawn.trust[i] >= least and logs[1 << i] < _RARE:
            yield (
                f"Under one in 10,000 curves like training's keep to {names[i]}",
                "the prediction rests on the model's tails",
            )
        elif drawn.trust[i] >= least and logs[1 << i] < _WIGGLY and said[i].conditions[0].measure in SHAPES:
            effect = "it may bend the prediction towards curves whose trend hides their wiggles"
            yield f"Under 3% of curves like training's keep strictly to {names[i]}", effect
        elif drawn.trust[i] < least:
            alone = drawn.weights[1 << i] / max(drawn.weights[0] + drawn.weights[1 << i], 1e-300)
            by = "The readings" if has_readings and alone < least else "The other statements, with any readings,"
            yield f"{by} contradict {names[i]}", "its trust is low and the prediction relies mostly on them"


def in_lines(table: pd.DataFrame, most: int = 12) -> list[str]:
    """How each distinct sentence of a table of expectations or answers was read, with any trust."""
    text = "statement" if "statement" in table else "question"
    lines = []
    for (sentence, reading), rows in table.groupby([text, "read_as"], sort=False):
        low, high = (f"{end(rows['trust']):.2f}" for end in (min, max)) if "trust" in rows else ("", "")
        trust = low and f" Trust {low}{'' if low == high else f' to {high}'}."
        lines.append(f"Read {sentence!r} as: {reading}.{trust}")
    return lines[:most] + [f"And {len(lines) - most:,} more readings."] * (len(lines) > most)

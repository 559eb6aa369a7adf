"""What an expert expects of each task: from the argument `expect` to statements, and from their trust to a table."""

import functools
import itertools
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from informed_np.core import limits
from informed_np.core.errors import InputError, about, some, warn
from informed_np.curves.fitted import Fitted
from informed_np.curves.prediction.query import Query
from informed_np.curves.prediction.shapes import named_trust
from informed_np.curves.quantities.grid import frames
from informed_np.curves.quantities.whole_curves import Said, WholeCurves
from informed_np.curves.statements.condition import Statement
from informed_np.curves.statements.frame import Frame
from informed_np.curves.statements.sentences import read
from informed_np.curves.statements.wording import read_as
from informed_np.tables.files.sources import read_table
from informed_np.tables.parsing.cells import Spelling, as_text
from informed_np.tables.task_ids import count_parts, match_ids, read_ids, with_task

Expect = Any  # A sentence, a dict of sentences by task, a table of the task and a sentence, or a list of these.
COLUMNS = ["statement", "read_as", "trust"]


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


@about("expect")
def statements(texts: Sequence[object], frame: Frame) -> tuple[Statement, ...]:
    found = {each.conditions: each for text in texts for each in read(text, frame)}
    limits.check("statements about one task", len(found), limits.STATEMENTS)
    limits.check("conditions in one task's statements", sum(map(len, found)), limits.CONDITIONS)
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


def expectations_of(curves: WholeCurves, named: Said) -> pd.DataFrame:
    """A task's `named` shapes come first."""
    in_words, tasks, rows = functools.cache(read_as), [], []
    of_shapes, of_others = named_trust(curves) if any(named) else {}, curves.drawn.trust if any(curves.said) else None
    for task, (shapes, others) in enumerate(zip(named, curves.said, strict=True)):
        trusts = [*of_shapes.get(task, ()), *(() if of_others is None else of_others[task])]
        for statement, trust in zip((*shapes, *others), trusts, strict=False):
            tasks.append(task)
            rows.append((statement.text, in_words(statement, curves.frames[task]), trust))
    return by_task_table(curves, tasks, pd.DataFrame(rows, columns=COLUMNS).astype({"trust": float}))


def in_lines(table: pd.DataFrame) -> list[str]:
    """How each distinct sentence of a table of expectations or answers was read, with its trust or its one answer."""
    text = "statement" if "statement" in table else "question"
    lines = []
    for (sentence, reading), rows in table.groupby([text, "read_as"], sort=False):
        whose = "" if table.columns[0] == text else f" (of {some(rows.iloc[:, 0], 2)})"
        lines.append(f"Read {sentence!r}{whose} as: {reading}.")
        if text == "statement":
            ends = dict.fromkeys(f"{trust:.2f}" for trust in rows["trust"].agg(["min", "max"]))
            lines[-1] += f" Trust {' to '.join(ends)}."
        elif len(rows) == 1:
            lines[-1] += f" {rows['answer'].item()}"
    return lines

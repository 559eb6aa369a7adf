"""Statements and answers as marks on a task's plot."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from informed_np.curves.prediction.answers import Asked, is_yes_or_no
from informed_np.curves.quantities.whole_curves import WholeCurves
from informed_np.curves.statements.condition import X_MEASURES, Condition, Statement, is_named
from informed_np.curves.statements.frame import Frame
from informed_np.curves.statements.wording import rounded, x_in_words

Line = tuple[tuple[float, ...], tuple[float, ...] | None]


class Mark(NamedTuple):
    """A line has x and y, or no y if it lies along the foot of the plot. The `point` is an answer's median.

    `kind` is statement or answer, and `text` is the sentence.
    """

    output: int
    label: str
    lines: list[Line]
    point: Line | None = None
    kind: str = "answer"
    text: str = ""


def marks_of(
    curves: WholeCurves, task: int, asked: Asked | None, median: Float[np.ndarray, "targets outputs"]
) -> list[Mark]:
    """The statements are left out of a what-if, which they are not about."""
    marks, rows = [], curves.query.target_task == task
    for question, numbers in zip(asked.questions[task], asked.statistics[task], strict=True) if asked else ():
        if is_named(question):
            continue
        top = _top(question.conditions[0], curves.query.target_x[rows, 0], median[rows])
        marks.append(_answer(question, numbers, curves.frames[task], top)._replace(text=question.text))
    for index, statement in enumerate(curves.said[task] if curves.asked is curves.query else ()):
        lines = [line for each in statement.conditions for line in _lines(each, each.low, each.high)]
        label = f"{statement.text}: trust {curves.drawn.trust[task, index]:.2f}"
        marks.append(Mark(statement.conditions[0].output, label, lines, None, "statement", statement.text))
    return marks


def _top(part: Condition, x: Float[np.ndarray, " targets"], median: Float[np.ndarray, "targets outputs"]) -> float:
    heights = np.where((part.start <= x) & (x <= part.end), part.sign * median[:, part.output], -np.inf)
    return float(np.clip(x[heights.argmax()], part.start, part.end))


def _answer(question: Statement, numbers: Float[np.ndarray, " 5"], frame: Frame, top: float) -> Mark:
    """A peak's height is drawn at the `top`, where the median has its own."""
    first, (_, low, median, high, chance) = question.conditions[0], numbers
    if is_yes_or_no(question):
        lines = [line for each in question.conditions for line in _lines(each, each.low, each.high)]
        return Mark(first.output, f"{question.text}: {chance:.0%}", lines)

    def in_words(value: float) -> str:
        if first.measure not in X_MEASURES or frame.axis.shown_as == "number":
            if 0 < high - low < abs(value) / 10:  # Three digits would hide so narrow an interval.
                return f"{rounded(value, high - low):,.12g}"
            return f"{value:.3g}" if abs(value) < 1000 else f"{value:,.0f}" if math.isfinite(value) else "later"
        return x_in_words(value, frame) if math.isfinite(value) else "later"

    label = f"{question.text}: {in_words(median)} ({in_words(low)} to {in_words(high)})"
    if math.isinf(high):
        label = f"{question.text}: {chance:.0%} by the end" if math.isinf(low) else f"{label}, {chance:.0%} by the end"
    if first.measure in X_MEASURES:
        point = (median,), (first.level,) if first.measure == "crossing" else None
        return Mark(first.output, label, list(_lines(first, low, high)), point if math.isfinite(median) else None)
    if first.measure in ("value", "peak", "mean"):
        x = top if first.measure == "peak" else (first.start + first.end) / 2
        return Mark(first.output, label, [((x, x), (low, high))], ((x,), (median,)))
    return Mark(first.output, label, list(_lines(first, low, high)))


def _lines(condition: Condition, low: float, high: float) -> Iterator[Line]:
    measure, part = condition.measure, (condition.start, condition.end)
    bounds = tuple(bound for bound in (low, high) if math.isfinite(bound))
    if measure == "value":
        yield (condition.end,) * len(bounds), bounds
    elif measure in ("peak", "mean"):
        yield from ((part, (bound, bound)) for bound in bounds)
    elif measure == "time_above":
        yield part, (condition.level,) * 2
    elif measure == "settling" and not math.isfinite(low):
        yield (high, condition.end), None
    elif measure in X_MEASURES:
        times = tuple(np.clip([low, high], *part).tolist())
        yield times, (condition.level,) * 2 if measure == "crossing" else None
    else:
        yield part, None

"""How a statement or a question was read, in words that leave nothing open, and a question's answer."""

import math
from collections.abc import Iterable, Sequence

from informed_np.curves.statements.condition import PARAMETER, SHAPE, SHAPES, X_MEASURES, Condition, Statement
from informed_np.curves.statements.frame import Frame
from informed_np.models.robust import PRIOR_TRUST
from informed_np.tables.names import split_unit
from informed_np.tables.parsing.kinds import in_words

# By measure, for the signs 1, −1 and 0.
_NAMES = {
    "value": ["{y} at {end}"],
    "peak": ["peak of {y}", "trough of {y}"],
    "peak_time": ["time of peak of {y}", "time of trough of {y}"],
    "crossing": ["time for {y} to rise to {level}", "time for {y} to fall to {level}", "time for {y} to reach {level}"],
    "time_above": ["time with {y} above {level}", "time with {y} below {level}"],
    "area": ["area under {y}"],
    "mean": ["mean of {y}"],
    "change": ["net change in {y}"],
    "slope": ["slope of {y}"],
    "steepest": ["steepest rise of {y}", "steepest fall of {y}", "steepest slope of {y}"],
    "steepest_time": ["time of steepest rise of {y}", "time of steepest fall of {y}", "time of steepest slope of {y}"],
    "settling": ["time for {y} to level off"],
    "swing": ["peak less trough of {y}"],
    "reversal": ["{y} never falls", "{y} never rises"],
    "second_peak": ["{y} has one peak", "{y} has one trough"],
    "slowing": ["{y} gets ever steeper", "{y} gets ever less steep"],
    "bending": ["{y} is convex", "{y} is concave"],
}


def read_as(statement: Statement, frame: Frame) -> str:
    hedge = "" if statement.weight == PRIOR_TRUST else f" ({statement.weight:.1%} sure)".replace(".0%", "%")
    each = (_in_words(condition, frame) for condition in statement.conditions)
    return (_box_in_words(statement.conditions, frame) or ", and ".join(each)) + hedge


def _box_in_words(conditions: Sequence[Condition], frame: Frame) -> str | None:
    """A peak above one level and a trough below a higher one say that the curve passes between them."""
    top, low, high = conditions[0], conditions[0].low, conditions[-1].high
    if (top.measure, top.sign) != ("peak", 1) or not -math.inf < low < high < math.inf:
        return None
    if tuple(conditions) != (top.within(low, math.inf), top.within(-math.inf, high)._replace(sign=-1)):
        return None
    part = f"from {_x_name(frame)} {x_in_words(top.start, frame)} to {x_in_words(top.end, frame)}"
    return f"{frame.outputs[top.output].name} is between {low + 0:.6g} and {high + 0:.6g} at some point {part}"


def _in_words(condition: Condition, frame: Frame) -> str:
    measure, x_name, is_x = condition.measure, _x_name(frame), condition.measure in X_MEASURES
    if measure == SHAPE:
        return _shape_in_words(condition, frame)

    def number(value: float) -> str:
        return x_in_words(value, frame) if is_x else f"{value + 0:.6g}"

    start, end = (x_in_words(x, frame) for x in (condition.start, condition.end))
    names = _NAMES.get(measure, [""])
    name = names[(1, -1, 0).index(condition.sign) % len(names)].format(
        y=frame.outputs[condition.output].name, end=f"{x_name} {end}", level=f"{condition.level:.6g}"
    )
    name = f"mean {name}" if measure == "slope" and start != end else name
    if measure == PARAMETER:
        name = f"the parameter {condition.names[0]}"
    elif measure != "value":
        name += f" at {x_name} {end}" if start == end else f" from {x_name} {start} to {end}"
    low, high = condition.low, condition.high
    if measure in SHAPES:
        return name if math.isfinite(high) else f"it is not so that {name}"
    if measure == "settling" and math.isinf(low) != math.isinf(high):
        whether = "levels off by" if math.isfinite(high) else "has not levelled off by"
        return f"{frame.outputs[condition.output].name} {whether} {x_name} {number(min(low, high, key=abs))}"
    if measure == "crossing" and (low, high) in ((-math.inf, condition.end), (condition.end, math.inf)):
        name = name.removeprefix("time for ").replace(" to ", " does " if math.isfinite(high) else " does not ", 1)
        return name
    if math.isfinite(low) and math.isfinite(high):
        return f"{name} is {'not ' if condition.outside else ''}between {number(low)} and {number(high)}"
    if math.isfinite(low):
        return f"{name} is {'after' if is_x else 'above'} {number(low)}{', or never' if measure == 'crossing' else ''}"
    return f"{name} is {'before' if is_x else 'below'} {number(high)}" if math.isfinite(high) else name


def _shape_in_words(condition: Condition, frame: Frame) -> str:
    shapes = " or ".join(condition.names) + {1: ", rising", -1: ", falling", 0: ""}[condition.sign]
    period = f" with a period of {condition.level:.6g} {frame.axis.step_unit}".rstrip() if condition.level else ""
    name = f"log {frame.outputs[0].name}" if frame.shapes_of_log else frame.outputs[0].name
    return f"the shape of {name} is {'not ' if condition.outside else ''}{shapes}{period}"


def answer_in_words(question: Statement, statistics: Iterable[float], frame: Frame) -> str:
    """From its mean, its 5%, 50% and 95% quantiles, and its probability."""
    first, (_, low, median, high, chance) = question.conditions[0], statistics
    share = "over 99%" if chance > 0.99 else "under 1%" if chance < 0.01 else f"{chance:.0%}"
    if first.is_bounded:
        return f"The chance is {share}."
    is_x, spread = (
        first.measure in X_MEASURES,
        min(high, first.end) - low if first.measure in X_MEASURES else high - low,
    )

    def number(value: float) -> str:
        value = rounded(value, spread)
        return when(value) if is_x else in_words("number", float(value))

    def when(x: float) -> str:
        if frame.origin is None or frame.axis.kind != "date":
            return x_in_words(x, frame)
        steps = 1 if spread > 72 else 1440
        return f"{x_in_words(x, frame)} ({in_words('date', math.floor((frame.origin + x / 24) * steps) / steps)})"

    def named(text: str) -> str:
        if not is_x or frame.axis.shown_as != "number":
            return text
        name, unit = split_unit(_x_name(frame))
        if name == "x" and frame.axis.unit:  # A wide table's x has no name.
            return f"{text} {frame.axis.unit}"
        return f"{name} {text}" if name == _x_name(frame) else f"{text} {unit}"

    if math.isfinite(high):
        return f"Probably about {named(number(median))}. The 90% interval is {number(low)} to {number(high)}."
    by_the_end = f"The chance of getting there by {named(when(first.end))} is {share}."
    if math.isfinite(median):
        return f"Probably about {named(number(median))}, and hardly before {number(low)}. {by_the_end}"
    return f"Probably not within the range. {by_the_end}"


def rounded(value: float, spread: float) -> float:
    """To two digits of an interval's width."""
    return round(value, 1 - math.floor(math.log10(spread))) if 0 < spread < math.inf else value


def _x_name(frame: Frame) -> str:
    return "hour" if frame.axis.since_start and frame.axis.step_unit == "h" else frame.axis.name


def x_in_words(x: float, frame: Frame) -> str:
    """To the minute or the day, where finer steps would be noise."""
    kind, length = frame.axis.shown_as, frame.end - frame.start
    steps = 1 if kind == "date" and length > 20 else 1440 if kind == "date" else 60 if kind == "time" else 0
    return in_words(
        kind, round(x * steps) / steps if steps else float(f"{x:.12g}") if abs(x) >= 1e5 else float(f"{x:.6g}")
    )

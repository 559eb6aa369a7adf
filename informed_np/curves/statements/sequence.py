"""Two statements that "then" joins: the second's part of the curve begins where the first's ends."""

from informed_np.core.errors import warn
from informed_np.curves.statements.changes import has_amount
from informed_np.curves.statements.condition import X_MEASURES, Condition, Statement, Unreadable
from informed_np.curves.statements.frame import Frame
from informed_np.curves.statements.shapes import LEVEL_PART

_MOVES = ("reversal", "change")
_COURSES = (*_MOVES, "slowing", "bending", "swing")
_NO_BORDER = "it doesn't say where one part ends and the next begins. Add 'until' and an x"


def in_turn(first: Statement, second: Statement, frame: Frame, shares_part: bool) -> list[Statement]:
    """With `shares_part`, the first's part stood before both, as in "from 6 to 10 it rises and then falls"."""
    before, after = first.conditions[-1], second.conditions[0]
    was_whole, is_whole = ((each.start, each.end) == (frame.start, frame.end) for each in (before, after))
    is_sized = has_amount(before, frame) or has_amount(after, frame)
    if is_whole and (was_whole or shares_part) and _turns(before, after) and not is_sized:
        shape = Condition("second_peak", before.output, before.start, before.end, _direction(before), high=0.0)
        if before.measure in _MOVES:
            return [first._replace(conditions=(shape,))]
        return [first, second._replace(conditions=(shape,))]

    border = before.high if before.measure in X_MEASURES else before.end
    has_no_time = after.measure == "settling" and after.high == frame.end - LEVEL_PART * (frame.end - frame.start)
    if has_no_time and before.measure in _COURSES and border < frame.end:
        return [first, second._replace(conditions=(after._replace(high=border), *second.conditions[1:]))]
    is_course = after.measure in (*_COURSES, "slope", "steepest", "mean")
    if after.start == frame.start and (is_course or (after.measure == "peak" and border < after.end)):
        if not border < after.end:
            raise Unreadable(_NO_BORDER)
        return [first, second._replace(conditions=tuple(_from(border, each) for each in second.conditions))]
    if before.measure in _COURSES and before.end == frame.end:
        if after.measure in _COURSES and before.start < after.start:
            return [first._replace(conditions=(*first.conditions[:-1], before._replace(end=after.start))), second]
        if was_whole and after.measure not in ("settling", "value"):
            raise Unreadable(_NO_BORDER)
    if was_whole and is_whole and {before.measure, after.measure} <= {"crossing", "peak"} and border >= frame.end:
        warn(f"In {first.text!r}, 'then' is read as 'and'. To keep the order, say by when the first part happens.")
    return [first, second]


def _from(start: float, condition: Condition) -> Condition:
    """A shorter part must be flatter, as in `shapes.flat`."""
    share = (condition.end - start) / (condition.end - condition.start)
    return condition._replace(start=start, high=condition.high * (share**0.5 if condition.measure == "swing" else 1))


def _turns(before: Condition, after: Condition) -> bool:
    is_moving = before.measure in (*_MOVES, "peak", "peak_time") and after.measure in _MOVES
    return is_moving and before.output == after.output and _direction(before) == -_direction(after)


def _direction(condition: Condition) -> int:
    if condition.measure != "change":
        return condition.sign
    return 1 if condition.low >= 0 else -1

"""A figure as the bounds of a quantity: a range, one bound, or a margin about a rough value."""

import math

from informed_np.curves.statements.condition import Condition, Unreadable
from informed_np.curves.statements.places import EXACTLY
from informed_np.curves.statements.slots import Figure, Slots
from informed_np.text.english.grammar import Term

_ROUGH = 0.1


def compared(slots: Slots, condition: Condition, figure: Figure | None) -> Condition:
    if figure is None:
        if not slots.is_question:
            raise Unreadable("it names a quantity, but no range, bound or rough value for it")
        return condition
    if slots.is_bare_question and figure.relation == "is" and not slots.has_verb:
        raise Unreadable(
            f"it is not clear whether {figure.terms[0].text} is a place or a value. Add a unit, or 'about'"
        )
    value = _number(slots, condition, figure.terms[0])
    if figure.side:
        return condition.within(value, math.inf) if figure.side > 0 else condition.within(-math.inf, value)
    if figure.relation in ("between", "outside"):
        low, high = sorted((value, _number(slots, condition, figure.terms[1])))
        if low == high:
            raise Unreadable("its range is empty")
        return condition.within(low, high)._replace(outside=figure.relation == "outside")
    if figure.relation == "around":
        margin = abs(_number(slots, condition, figure.terms[1], is_margin=True))
    else:
        margin = _margin(slots, condition, value) * (EXACTLY if figure.relation == "exactly" else 1)
    if not margin:
        raise Unreadable("its range is empty")
    return condition.within(value - margin, value + margin)


def _number(slots: Slots, condition: Condition, term: Term, is_margin: bool = False) -> float:
    frame = slots.frame
    if condition.measure == "time_above":
        return frame.duration(term)
    readers = {"area": frame.area, "slope": frame.rate, "steepest": frame.rate, "change": frame.difference}
    return readers.get(condition.measure, frame.difference if is_margin else frame.y)(term, slots.output)


def _margin(slots: Slots, condition: Condition, value: float) -> float:
    """A tenth of a rough value, but for 0 °C not nothing, and for 290 K not everything."""
    about, length = slots.frame.outputs[slots.output], slots.frame.end - slots.frame.start
    (low, high), rate = about.span, about.swing / length
    usual = {"area": (high - low) * length, "slope": rate, "steepest": rate, "time_above": length}
    if condition.measure in usual:
        return _ROUGH * (abs(value) or usual[condition.measure] / 2)
    least = (high - low) / 5 if low < 0 or condition.measure == "change" or not value else 0
    return _ROUGH * min(max(abs(value), least), max(high - low, abs(value - low)))

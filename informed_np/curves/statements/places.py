"""A clause's figures as places along x: a point, a part of the curve, or the bounds of a time."""

import math

from informed_np.curves.statements.condition import Condition, Unreadable
from informed_np.curves.statements.frame import Span
from informed_np.curves.statements.slots import Figure, Slots
from informed_np.text.english.grammar import Term

TIME_WORDS = ("time", "when", "take", "duration")
EXACTLY = 0.2  # The share of a rough value's margin that is left by this word.
_FARTHEST = 3  # Lengths of the curve beyond its ends, past which a number is more likely a mistake than an x.


def is_point(slots: Slots, figure: Figure) -> bool:
    """As in "at hour 5" and "at dawn", but not "in March" or "early"."""
    term = figure.terms[0]
    if figure.lead not in ("at", "", "of") or figure.relation not in ("is", "exactly", "about"):
        return False
    first, last = slots.frame.span(term)
    return term.kind != "position" and (first == last or (figure.lead == "at" and term.kind == "daytime"))


def points(slots: Slots) -> list[Figure]:
    return slots.places(lambda figure: is_point(slots, figure))


def at_point(slots: Slots, measure: str, figure: Figure) -> Condition:
    x = sum(_span(slots, slots.pop(figure), 0, figure.lead == "by")) / 2
    return Condition(measure, slots.output, x, x)


def at_an_end(slots: Slots, measure: str) -> Condition:
    x = slots.frame.start if slots.sign("start", "end") > 0 else slots.frame.end
    return Condition(measure, slots.output, x, x)


def over_part(slots: Slots, measure: str, sign: int = 1, level: float = 0.0) -> Condition:
    """Takes all the figures that could be of x, as the part of the curve that they leave."""
    start, end = -math.inf, math.inf
    for figure in slots.places():
        if figure.is_length and figure.is_single and (figure.lead in ("in", "for") or figure.written == "over"):
            if measure == "change" or len(slots.places()) > 1 or figure.written not in ("is", "over"):
                raise Unreadable(f"it gives a length of {slots.frame.axis.name!r}, and not where. Say 'from' and 'to'")
            end = min(end, slots.frame.span(slots.pop(figure).terms[0])[0])  # "The area over 24 h"
            continue
        if figure.side and not (figure.lead or figure.dimension):
            raise Unreadable("it has two bounds. Give one, or a range")
        if is_point(slots, figure) or (figure.lead == "for" and figure.terms[0].kind == "clock"):
            raise Unreadable(f"it needs a part of the curve, such as 'after {figure.terms[0].text}', and no one point")
        low, high = stretch(slots, slots.pop(figure))
        start, end = max(start, low), min(end, high)
    start, end = (slots.frame.start if start == -math.inf else start), (slots.frame.end if end == math.inf else end)
    if not start < end:
        raise Unreadable(f"that part is empty, or outside the curve's range of {slots.frame.axis.name!r}")
    return Condition(measure, slots.output, start, end, sign, level)


def timed(slots: Slots, measure: str, sign: int, level: float = 0.0) -> Condition:
    """A quantity that is an x. The last figure bounds it, and any others give the part of the curve."""
    is_bare = slots.is_bare_question and slots.has("time")
    slots.take(*TIME_WORDS, "occur", "reach", "first", "until", "before", "ever")
    found = slots.places()
    is_part = not found or found[-1].lead in ("from", "since") or (found[-1].lead == "after" and is_bare)
    if slots.wants_number or (slots.is_question and is_part):
        return over_part(slots, measure, sign, level)
    if not found:
        raise Unreadable("it says nothing of when")
    bound, is_outside = slots.pop(found[-1]), found[-1].relation == "outside"
    if (bound.lead, bound.relation) == ("after", "about") and bound.is_length:
        bound = bound._replace(lead="at")  # "After about 2 hours"
    for vague in slots.places(lambda figure: figure.terms[0].kind == "position" and not figure.lead):
        slots.pop(vague)  # "Late, after hour 10"
    condition = over_part(slots, measure, sign, level)
    low, high = stretch(slots, bound._replace(relation="between") if is_outside else bound)
    if math.isfinite(high - low) and not is_outside:
        # A bound at the curve's own end says nothing, except that a level is reached at all.
        low = low if low > condition.start else -math.inf
        high = high if high < condition.end or measure == "crossing" or low == -math.inf else math.inf
    # A time past the curve's end can be told only by following the curve there.
    stated = [] if is_point(slots, bound) else [x for x in (low, high) if math.isfinite(x)]
    return condition._replace(end=max([condition.end, *stated]), low=low, high=high, outside=is_outside)


def stretch(slots: Slots, figure: Figure) -> Span:
    """The x that a figure allows."""
    lead, relation, term, frame = figure.lead, figure.relation, figure.terms[0], slots.frame
    is_upper = lead in ("before", "by", "until", "to") or figure.side < 0
    first, last = _span(slots, figure, 0, is_upper)
    if relation == "outside":
        raise Unreadable("a part of a curve is one stretch. Say it once for each side")
    if relation == "between":
        last = _span(slots, figure, 1, True)[1]
        if first > last:
            raise Unreadable(f"{term.text!r} comes after {figure.terms[1].text!r}")
        return (-math.inf if is_upper else first), last
    if relation == "around":
        first, last = first - frame.duration(figure.terms[1]), last + frame.duration(figure.terms[1])
    if relation == "within" and first < last:
        return first, last
    if is_upper:
        return -math.inf, first if lead == "before" or (lead in ("by", "until") and term.kind == "date") else last
    if lead in ("after", "from", "since") or figure.side > 0:
        return (first if lead in ("from", "since") else last), math.inf
    if term.kind == "position":
        third = (frame.end - frame.start) / 3
        return first - third * term.value, first + third * (1 - term.value)
    margin = 0 if first < last else frame.x_margin(first) * (EXACTLY if relation == "exactly" else 1)
    return first - margin, last + margin


def place_from_verb(slots: Slots) -> None:
    """So that "starts to rise at 5" is "rises from 5 on", and "ends with a fall" is "falls late"."""
    found = slots.places()
    if found and slots.take("start"):
        is_last = found[0].terms[0].kind == "position" and found[0].terms[0].value == 1
        if found[0].lead in ("", "at", "in") and found[0].is_single and not is_last:
            slots.change(found[0], lead="from", dimension="x")
    elif not found and slots.has("start", "end"):
        position = Term("position", "", float(slots.sign("start", "end") < 0))
        slots.figures.append(Figure("in", "is", (position,), -1, "x"))


def _span(slots: Slots, figure: Figure, which: int, is_end: bool) -> Span:
    frame, (low, high) = slots.frame, slots.frame.outputs[slots.output].span
    first, last = frame.span(figure.terms[which], is_end)
    beyond = max(frame.start - first, last - frame.end) / (frame.end - frame.start)
    could_be_y = figure.is_bare and low <= first <= high
    is_far = beyond > (0.25 if could_be_y else 0.05 if figure.terms[which].kind == "stretch" else _FARTHEST)
    if could_be_y and frame.start < first < frame.end and not frame.could_hold(first):
        raise Unreadable(f"{first:g} could be of {frame.axis.name!r} or a level. Give a unit, or name the column")
    if is_far or (could_be_y and figure.is_plain_range and figure.terms[0].value >= frame.end):
        raise Unreadable(
            f"it would be about {frame.axis.name!r}, and lies outside its range, {frame.axis.span}. If it is, reach it "
            "with --at, or name the column. If not, give a unit"
        )
    return first, last

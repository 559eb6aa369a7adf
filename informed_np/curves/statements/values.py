"""Clauses about y at one x, throughout a part of the curve, or in its mean or area."""

import math

from informed_np.curves.statements.bounds import compared
from informed_np.curves.statements.condition import Condition, Unreadable
from informed_np.curves.statements.places import at_an_end, at_point, is_point, over_part
from informed_np.curves.statements.slots import Figure, Slots


def total(slots: Slots) -> list[Condition]:
    measure = "area" if slots.has("area") else "mean"
    slots.take(measure, "overall", "stay", "occur", "daily")
    ranges = slots.find("", where=lambda figure: figure.written == "to" and not figure.lead)
    if (
        slots.is_bare_question
        and len(slots.figures) == 1
        and ranges
        and ranges[0].terms[1].value <= 1.25 * slots.frame.end
    ):
        slots.change(ranges[0], dimension="x")  # "AUC 0-24"
    figure = slots.comparison("area" if slots.find("area") and measure == "area" else "y")
    return [compared(slots, over_part(slots, measure), figure)]


def value(slots: Slots) -> list[Condition]:
    slots.take("daily")
    if slots.has("start", "end"):
        slots.take("stay", "high", "low", "occur", "reach", "last", "first")
        return [compared(slots, at_an_end(slots, "value"), slots.comparison("y"))]
    is_throughout = slots.has("stay", "ever")
    # Of two bare numbers, as in "value at 12 about 5", the one after "at" is the x.
    bare = slots.find("", where=lambda figure: figure.lead in ("at", "by") and figure.is_single)
    if bare and not slots.find("x") and (len(slots.figures) > 1 or (slots.is_question and not is_throughout)):
        slots.change(bare[0], dimension="x")
    figure, places = slots.comparison("y"), slots.places()
    if slots.wants_number:
        slots.take("high", "low")
    if len(places) == 1 and not is_throughout and _names_a_point(slots, places[0], figure):
        if figure and (figure.relation, places[0].relation) == ("is", "within"):
            raise Unreadable("it could reach that level sooner, or be there then. Say 'reaches', or 'at' that x")
        slots.take("occur")
        return [compared(slots, at_point(slots, "value", places[0]), figure)]
    if figure is None:
        raise Unreadable("it names no quantity or shape that the reader knows")
    if not (places or is_throughout or slots.has("not") or figure.terms[0].kind == "zero"):
        raise Unreadable("it doesn't say where. Add 'always', 'ends' or an x")
    if places and not is_throughout and figure.relation in ("is", "about", "exactly"):
        return [compared(slots, over_part(slots, "mean"), figure)]  # "About 50 in March"
    return _throughout(slots, figure)


def _names_a_point(slots: Slots, place: Figure, height: Figure | None) -> bool:
    """With a bound, "after 10 days" is from then on. With a rough value, it is just then."""
    term, is_rough = place.terms[0], height is None or not height.side
    if place.is_length and (place.relation == "within" or (place.lead, place.relation) == ("in", "is")):
        return True
    if place.relation not in ("is", "about", "exactly"):
        return False
    if term.kind == "position":
        return place.relation == "is" and (place.lead in ("at", "by") or (place.lead == "in" and is_rough))
    first, last = slots.frame.span(term)
    is_deadline = place.lead == "by" and (first == last or term.kind == "daytime")
    return is_point(slots, place) or is_deadline or (place.lead in ("after", "in") and place.is_length and is_rough)


def _throughout(slots: Slots, figure: Figure) -> list[Condition]:
    """A floor bounds the trough, and a ceiling the peak. For "at some point" it is the other way round."""
    bounded = compared(slots, over_part(slots, "peak"), figure)
    is_always, is_ever = slots.take("stay"), slots.take("ever")
    if not is_always and slots.take("not"):
        bounded = bounded.negation()
    elif is_ever and figure.relation in ("between", "to"):  # It passes through that range.
        return [bounded._replace(high=math.inf), bounded._replace(sign=-1, low=-math.inf)]
    elif is_ever:
        if not figure.side:
            raise Unreadable("say that it 'reaches' one level")
        return [bounded._replace(sign=figure.side)]
    if bounded.outside:
        raise Unreadable("say that it stays above one level, or below one")
    floor, ceiling = bounded._replace(sign=-1, high=math.inf), bounded._replace(low=-math.inf)
    return [condition for condition in (floor, ceiling) if condition.is_bounded]

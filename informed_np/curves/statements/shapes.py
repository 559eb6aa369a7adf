"""Clauses about a shape: one peak, a bend, a plateau or a flat stretch."""

import math

from informed_np.curves.statements.bounds import compared
from informed_np.curves.statements.condition import Condition, Unreadable
from informed_np.curves.statements.extremes import extreme
from informed_np.curves.statements.places import TIME_WORDS, is_point, over_part, place_from_verb, stretch, timed
from informed_np.curves.statements.slots import Figure, Slots

FLAT = 1 / 3  # As a share of how far a typical training curve moves. A part gets less, by the root of its length.
LEVEL_PART = 0.2  # Of the curve's length, at its end.
MANNERS = ("sharp", "slight", "overall", "strict", "stay", "ever", "daily")


def shape(slots: Slots, measure: str, sign: int) -> Condition:
    return over_part(slots, measure, sign).within(-math.inf, 0.0)


def one_extreme(slots: Slots) -> list[Condition]:
    """In "one peak, at hour 3" the figure is the peak's own. In "one peak after hour 3" it is the part's."""

    def is_its_own(figure: Figure) -> bool:
        is_height = figure.dimension == "y" or (figure.side and not figure.dimension)
        is_place = figure.is_single and figure.terms[0].kind == "position"
        return is_height or is_place or (figure.is_plain_range and figure.offset > head) or is_point(slots, figure)

    head, sign = slots.offset("one_peak", "one_trough"), slots.sign("one_peak", "one_trough")
    slots.take(*MANNERS)
    if not any(map(is_its_own, slots.figures)):
        return [shape(slots, "second_peak", sign)]
    slots.add("peak" if sign > 0 else "trough")
    return [Condition("second_peak", slots.output, slots.frame.start, slots.frame.end, sign, high=0.0), *extreme(slots)]


def bend(slots: Slots) -> list[Condition]:
    """It speeds up, slows down, or curves one way. To never speed up is to slow down."""
    if slots.has("convex", "concave"):
        measure, sign = "bending", slots.sign("convex", "concave")
    else:
        measure, sign = "slowing", slots.sign("speed_up", "slow_down")
        slots.sign("rise", "fall")  # "Its growth speeds up"
        if slots.has("not") and not slots.has("stay", "ever"):
            raise Unreadable("it could mean several things. Say 'never', or 'not always'")
        sign *= -1 if not slots.has("stay") and slots.take("not") else 1
    slots.take(*MANNERS, "slope", "change")
    place_from_verb(slots)
    return [shape(slots, measure, sign)]


def level_off(slots: Slots) -> list[Condition]:
    frame = slots.frame
    slots.take("level_off", "reach", "occur", "end", "slight", "stay", "ever", "start", "flat", "strict", "daily")
    slots.sign("rise", "fall")  # "Its growth levels off"
    if slots.has(*TIME_WORDS):
        return [timed(slots, "settling", 1)]
    height, final = _height(slots), Condition("value", slots.output, frame.end, frame.end)
    if slots.wants_number:
        slots.take("high", "low")
        return [final]
    latest = frame.end - LEVEL_PART * (frame.end - frame.start)
    settled = Condition("settling", slots.output, frame.start, frame.end, high=latest)
    if places := slots.places():
        settled = _settled_by(slots, settled, slots.pop(places[-1]))
    return [settled] if height is None else [settled, compared(slots, final, height)]


def _height(slots: Slots) -> Figure | None:
    """A bare number that is no likely y but a likely x, as in "plateaus at 600", could be either."""
    frame, height = slots.frame, slots.comparison("y")
    numbers = [term.value for term in height.terms] if height and not (height.dimension or height.side) else []
    if numbers and all(frame.could_hold(n) and not frame.outputs[slots.output].could_hold(n) for n in numbers[-1:]):
        raise Unreadable(f"{numbers[-1]:g} could be of {frame.axis.name!r} or a level. Give a unit, or name the column")
    return height


def _settled_by(slots: Slots, settled: Condition, place: Figure) -> Condition:
    """By, at and after an x all say that it is level from there on. "Near the end" adds nothing."""
    low, high = stretch(slots, place)
    if place.relation == "between" and place.lead != "from":
        return settled.within(low, high)
    if is_point(slots, place):
        return settled._replace(high=slots.frame.span(place.terms[0])[1])
    if high < settled.end:
        return settled._replace(high=high)
    return settled._replace(high=low) if low > settled.start and not place.is_vague else settled


def is_flat(slots: Slots) -> bool:
    return slots.has("flat") or (slots.has("same") and slots.has("stay"))


def flat(slots: Slots) -> list[Condition]:
    slots.take("flat", "same", *MANNERS)
    place_from_verb(slots)
    height, part = _height(slots), over_part(slots, "swing")
    share = (part.end - part.start) / (slots.frame.end - slots.frame.start)
    still = part.within(-math.inf, FLAT * share**0.5 * slots.frame.outputs[slots.output].swing)
    return [still] if height is None else [still, compared(slots, part._replace(measure="mean"), height)]

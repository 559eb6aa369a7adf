"""Clauses about how fast a curve moves: at one x, on average, or at its steepest."""

import math

from informed_np.curves.statements.bounds import compared
from informed_np.curves.statements.condition import Condition, Unreadable
from informed_np.curves.statements.places import TIME_WORDS, at_an_end, at_point, is_point, over_part, timed
from informed_np.curves.statements.slots import Slots

_SPEEDS = ("rate", "speed", "pace")  # Unlike a slope, these have no sign: a fast fall is no low rate.


def is_slope(slots: Slots) -> bool:
    is_daily = (
        slots.has("daily") and slots.has("rise", "fall", "change") and (slots.figures or slots.has("peak", "mean"))
    )
    return slots.has("steepest", "slope") or bool(slots.find("rate") or is_daily)


def slope(slots: Slots) -> list[Condition]:
    is_speed = any(word.tag == "slope" and word.text.lower() in _SPEEDS for word in slots.words)
    is_steepest, is_mean, is_noun = slots.take("steepest", "peak"), slots.take("mean"), slots.take("slope")
    sign = slots.sign("rise", "fall")
    slots.take("change", "gain", "daily", "sharp", "overall")
    if is_steepest and _gives_its_time(slots):
        return [timed(slots, "steepest_time", sign)]
    slots.take("occur", "reach")
    at = None if is_steepest else _at_one_x(slots, is_noun)
    figure = slots.comparison("rate" if slots.find("rate") else "y", ("", "at", "of", "to", "by"))
    if is_steepest:
        if figure and figure.lead == "at" and figure.dimension == "y":
            raise Unreadable("a slope needs a rate, such as '2 per day'")
        slots.take("stay", "ever")
        return [compared(slots, over_part(slots, "steepest", sign), figure)]
    bounded = compared(slots, at or over_part(slots, "slope"), figure)
    is_limit = (
        figure is not None
        and figure.side
        and (figure.side < 0 or not figure.terms[0].value or slots.has("stay", "ever", "not"))
    )
    if at is None and is_limit and not is_mean:
        return [_everywhere(slots, bounded, sign)]
    size = min(bounded.low, bounded.high, key=abs)
    if at and is_speed and not sign and figure and figure.side and size > 0:
        return [bounded.within(-size, size)._replace(outside=figure.side > 0)]
    return [bounded.mirrored() if sign < 0 else bounded]


def _gives_its_time(slots: Slots) -> bool:
    """As in "grows fastest on day 5", but not in the question "fastest growth after day 5"."""
    is_placed = slots.find("x") and not slots.find("rate", "y", "")
    return slots.has(*TIME_WORDS) or bool(is_placed and not slots.is_bare_question)


def _at_one_x(slots: Slots, is_noun: bool) -> Condition | None:
    found = slots.find("x", where=lambda figure: is_point(slots, figure) or (figure.lead == "at" and figure.is_vague))
    if not found and is_noun and (len(slots.figures) > 1 or slots.is_question):  # "Slope at 12"
        found = slots.find("", where=lambda figure: figure.lead == "at" and figure.is_single)
    if found:
        return at_point(slots, "slope", found[0])
    return at_an_end(slots, "slope") if slots.has("start", "end") else None


def _everywhere(slots: Slots, bounded: Condition, sign: int) -> Condition:
    """A limit on the slope is one on the steepest rise or fall. A limit of 0 is a shape."""
    is_always, is_ever = slots.take("stay"), slots.take("ever") and not slots.has("not")
    if not is_always and slots.take("not"):
        bounded = bounded.negation()
    is_ceiling = math.isfinite(bounded.high)
    if 0 in (bounded.low, bounded.high) and not is_ever:
        return bounded._replace(measure="reversal", sign=(sign or 1) * (-1 if is_ceiling else 1)).within(-math.inf, 0.0)
    if is_ceiling != is_ever:
        return bounded._replace(measure="steepest", sign=sign)
    return bounded.mirrored()._replace(measure="steepest", sign=-(sign or 1))

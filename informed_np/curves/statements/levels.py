"""The meaning of clauses about where a curve is: its values, its extremes, its area, and when it gets somewhere."""

import math

from informed_np.curves.statements.condition import Condition, Unreadable
from informed_np.curves.statements.slots import LOWER_BOUNDS, UPPER_BOUNDS, Figure, Slots

_ROUGH = ("is", "about", "exactly", "around", "between")


def timed(slots: Slots, measure: str, sign: int, level: float = 0.0) -> Condition:
    """A quantity that is an x. Its last figure bounds it, and any others give the part of the curve."""
    slots.take("time", "when", "occur", "take", "duration", "reach", "first", "until", "before", "ever")
    found = [] if slots.wants_number else slots.find("x", "")
    if slots.is_question and found and found[-1].lead in ("from", "since"):
        found = []
    if not found and not slots.is_question:
        raise Unreadable("it says nothing of when")
    bound = slots.pop(found[-1]) if found else None
    condition = slots.over_part(measure, sign, level)
    if bound is None:
        return condition
    is_outside = bound.relation == "outside"
    low, high = slots.x_bounds(bound._replace(relation="between") if is_outside else bound)
    if math.isfinite(low) and math.isfinite(high) and not is_outside:
        low = low if low > condition.start else -math.inf
        high = high if high < condition.end or measure == "crossing" or low == -math.inf else math.inf
    # A time past the curve's end can be told only by following the curve there.
    end = max([condition.end, *(x for x in (low, high) if math.isfinite(x) and not slots.is_point(bound))])
    return condition._replace(end=end, low=low, high=high, outside=is_outside)


def total(slots: Slots) -> list[Condition]:
    """The area or the mean."""
    measure = "area" if slots.take("area") else "mean"
    slots.take(measure, "overall", "stay", "occur", "daily")
    figure = _plain_comparison(slots, "area" if slots.find("area") and measure == "area" else "y")
    return [slots.compared(slots.over_part(measure), figure, "area" if measure == "area" else "y")]


def extreme(slots: Slots) -> list[Condition]:
    """The peak or the trough: its height, its time, or both."""
    head = next(word for word in slots.words if word.tag in ("peak", "trough", "high", "low"))
    before = {word.tag for word in slots.words if word.index == head.index - 1}
    is_verb = bool(
        before & {"modal", "to", "be"}
        and slots.has("modal", "to")
        or head.text.lower().partition(" ")[0].endswith(("aks", "sts", "oms", "ops", "xes", "ghs", "ed", "ing"))
    )
    is_verb |= slots.has("reach", "occur") or (
        slots.has("modal") and slots.index("modal") < head.index and not slots.has("ask")
    )
    sign = slots.sign("peak", "trough") or slots.sign("high", "low")
    slots.take("overall", "stay", "sharp", "ever", "high" if sign > 0 else "low")
    if slots.index("rise" if sign > 0 else "fall") < head.index and slots.has("to"):
        is_verb = slots.take("rise" if sign > 0 else "fall")
    if (
        slots.find("x", where=lambda each: each.relation == "between" and each.index == slots.index("fall") + 1)
        and slots.index("fall") > head.index
    ):
        is_verb = slots.take("fall")  # As in "the peak falls between hours 2 and 4".
    if slots.has("start", "end") and not slots.figures:  # As in "ends at its highest".
        slots.add_place(0.0 if slots.sign("start", "end") > 0 else 1.0)
        is_verb = True
    if slots.has("time", "when", "take", "duration"):
        heights = slots.find("y")
        timing = timed(slots, "peak_time", sign)
        return [
            timing,
            *(
                slots.compared(timing._replace(measure="peak", low=-math.inf, high=math.inf), slots.pop(f))
                for f in heights
            ),
        ]
    if is_verb and not slots.find("x", "y") and not slots.wants_number:
        _tell_time_from_height(slots)
    height = _plain_comparison(slots, "y")
    places = slots.find("x", "")
    is_time = bool(places) and not slots.wants_number and (
        is_verb or slots.is_point(places[-1]) or (height is None and (not slots.is_question or slots.has("be")))
        or (height is not None and height.lead == "of" and height.index < places[-1].index and slots.has("be"))
    )  # fmt: skip
    if not is_time:
        slots.take("reach", "occur")
        return [slots.compared(slots.over_part("peak", sign), height)]
    timing = timed(slots, "peak_time", sign)
    whole = Condition("peak", slots.output, timing.start, timing.end, sign)
    return [timing] if height is None else [slots.compared(whole, height), timing]


def _tell_time_from_height(slots: Slots) -> None:
    """In "peaks between 1 and 3" and "peaks at 20", a bare number could be of either axis."""
    frame, (low, high) = slots.frame, slots.frame.outputs[slots.output].span
    for figure in slots.find("", where=lambda figure: figure.relation in _ROUGH and figure.lead != "of"):
        values = [term.value for term in figure.terms[: 1 if figure.relation == "around" else 2]]
        could_be_x = frame.axis.shown_as not in ("date", "time") and all(frame.start <= v <= frame.end for v in values)
        could_be_y = all(low <= value <= high + (high - low) / 2 for value in values)
        if could_be_x and could_be_y and (figure.relation != "between" or figure.lead):
            raise Unreadable(
                f"{figure.terms[0].text} could be of {frame.axis.name!r} or of {frame.outputs[slots.output].name!r}. Give a unit, or say 'time of peak' or 'peak'"
            )
        slots.figures[slots.figures.index(figure)] = figure._replace(dimension="x" if could_be_x else "y")


def _plain_comparison(slots: Slots, dimension: str) -> Figure | None:
    """After a quantity's name, "falls between 3 and 5" only compares."""
    figure = slots.comparison(dimension)
    if figure is not None:
        verbs = {"between": "fall", "below": "fall", "above": "rise"}
        if slots.index(verbs.get(figure.relation, "")) == figure.index - 1:
            slots.take(verbs[figure.relation])
    return figure


def time_beyond(slots: Slots) -> list[Condition]:
    """How long it is above a level, or below."""
    slots.take("duration", "time", "stay", "overall", "take")
    levels = slots.find("y") or slots.find("")
    if not levels:
        raise Unreadable("it names no level")
    level = slots.pop(levels[0])
    sign = slots.sign("exceed", "undercut") or (level.relation in LOWER_BOUNDS) - (level.relation in UPPER_BOUNDS)
    if not sign:
        raise Unreadable("it must be the time above a level, or below one")
    lengths = slots.find(
        "x",
        "",
        where=lambda f: (
            is_length(f) and not (slots.wants_number or f.lead in ("from", "after", "before", "until", "in"))
        ),
    )
    length = slots.pop(lengths[-1]) if lengths else None
    condition = slots.over_part("time_above", sign, slots.frame.y(level.terms[0], slots.output))
    return [slots.compared(condition, length, "duration")]


def is_length(figure: Figure) -> bool:
    return all(term.kind == "number" and not term.is_point for term in figure.terms)


def crossing(slots: Slots) -> list[Condition]:
    """It reaches a level, exceeds it or falls below it, perhaps by some time."""
    levels = slots.find("y") or slots.find("", where=lambda figure: figure.lead != "by")
    if not levels:
        raise Unreadable("it names no level")
    level, is_passed = slots.pop(levels[0]), slots.has("exceed", "undercut")
    side = (level.relation in LOWER_BOUNDS) - (level.relation in UPPER_BOUNDS)
    sign = slots.sign("exceed", "undercut") or slots.sign("rise", "fall") or side
    slots.take("rise" if sign > 0 else "fall", *(("sharp", "slight") if slots.figures else ()))
    if side and side != sign:
        raise Unreadable("its direction and its comparison disagree")
    is_passed, places = is_passed or bool(side), slots.find("x", "")
    if slots.has("time", "when", "take", "duration", "first"):
        return [_time_to(slots, level, sign)]
    slots.take("reach", "occur")
    is_exact = level.relation in ("is", "exactly") or is_passed
    if len(places) == 1 and (
        (slots.is_point(places[0]) and places[0].relation == "is" and is_passed)
        or (not is_exact and places[0].lead in ("at", "by"))
    ):
        at = slots.point(places[0])
        figure = level._replace(relation="above" if sign > 0 else "below") if is_passed else level
        return [slots.compared(Condition("value", slots.output, at, at), figure)]
    if not is_exact and not places:
        return [slots.compared(slots.over_part("peak", sign or 1), level)]
    is_deadline = any(
        f.lead in ("by", "until", "before", "at")
        and not (f.is_vague and f.lead == "at")
        or f.relation in ("about", *UPPER_BOUNDS)
        for f in places
    )
    is_negated = slots.has("not")
    is_between = bool(places) and places[-1].relation == "between" and not places[-1].lead
    is_ever = slots.take("ever") and is_passed and (is_negated or is_between)
    if (
        places
        and not is_ever
        and (is_deadline or not (is_negated or (is_passed and places[-1].lead != "after" and not is_between)))
    ):
        timing = _time_to(slots, level, sign)
        return [timing._replace(high=timing.end) if timing.high == math.inf and not is_negated else timing]
    if is_passed:
        figure = level._replace(relation="above" if sign > 0 else "below")
        return [slots.compared(slots.over_part("peak", sign), figure)]
    condition = slots.over_part("crossing", sign, slots.frame.y(level.terms[0], slots.output))
    return [condition.within(-math.inf, condition.end)]


def _time_to(slots: Slots, level: Figure, sign: int) -> Condition:
    if len(level.terms) > 1:
        raise Unreadable("a time is to one level, and not to a range")
    return timed(slots, "crossing", sign, slots.frame.y(level.terms[0], slots.output))


def value(slots: Slots) -> list[Condition]:
    """At one x, or throughout a part."""
    is_throughout = slots.has("stay", "ever")
    if slots.has("start", "end"):
        at = slots.frame.start if slots.sign("start", "end") > 0 else slots.frame.end
        slots.take("stay", "high", "low", "occur", "reach", "last", "first")
        return [slots.compared(Condition("value", slots.output, at, at), _plain_comparison(slots, "y"))]
    # Of two bare numbers, as in "value at 12 about 5", the one after "at" is the x.
    bare = slots.find("", where=lambda figure: figure.lead in ("at", "by") and len(figure.terms) == 1)
    if bare and not slots.find("x") and (len(slots.figures) > 1 or (slots.is_question and not is_throughout)):
        slots.figures[slots.figures.index(bare[0])] = bare[0]._replace(dimension="x")
    figure, places = _plain_comparison(slots, "y"), slots.find("x", "")
    if slots.wants_number:
        slots.take("high", "low")
    if len(places) == 1 and not is_throughout and _names_a_point(slots, places[0], figure):
        slots.take("occur")
        at = slots.point(places[0])
        return [slots.compared(Condition("value", slots.output, at, at), figure)]
    if figure is None:
        raise Unreadable("it names no quantity or shape that the reader knows")
    if not (places or is_throughout or slots.has("not") or figure.terms[0].kind == "zero"):
        raise Unreadable("it doesn't say where. Add 'always', 'ends' or an x")
    return _throughout(slots, figure)


def _names_a_point(slots: Slots, place: Figure, figure: Figure | None) -> bool:
    term, is_rough = place.terms[0], figure is None or figure.relation in _ROUGH
    if len(place.terms) > 1 or place.relation not in ("is", "about", "exactly"):
        return False
    if term.kind == "position":
        return place.lead in ("at", "by", "in") and place.relation == "is" and (place.lead != "in" or is_rough)
    first, last = slots.frame.span(term)
    is_elapsed = place.lead in ("after", "in") and is_length(place) and is_rough
    return slots.is_point(place) or is_elapsed or (place.lead == "by" and (first == last or term.kind == "daytime"))


def _throughout(slots: Slots, figure: Figure) -> list[Condition]:
    bounded = slots.compared(slots.over_part("peak"), figure)
    is_always, is_ever = slots.take("stay"), slots.take("ever")
    if not is_always and slots.take("not"):
        bounded = bounded.negation()
    elif is_ever:
        if math.isfinite(bounded.low) and math.isfinite(bounded.high):
            raise Unreadable("say that it 'reaches' one level")
        return [bounded._replace(sign=1 if math.isfinite(bounded.low) else -1)]
    if bounded.outside:
        raise Unreadable("say that it stays above one level, or below one")
    floor, ceiling = bounded._replace(sign=-1, high=math.inf), bounded._replace(low=-math.inf)
    return [condition for condition in (floor, ceiling) if condition.is_bounded]

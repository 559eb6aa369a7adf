"""Clauses about a peak or a trough: its height, its time, or both."""

from informed_np.curves.statements.bounds import compared
from informed_np.curves.statements.condition import Condition, Unreadable
from informed_np.curves.statements.places import (
    TIME_WORDS,
    at_point,
    is_point,
    over_part,
    place_from_verb,
    points,
    stretch,
    timed,
)
from informed_np.curves.statements.slots import Figure, Slots

_WORDS = ("peak", "trough", "high", "low")
_TROUGHS = ("trough", "ctrough", "cmin")  # Unlike "lowest", these mean the level before a dose, if there are doses.
_VERB_ENDINGS = ("aks", "sts", "oms", "ops", "xes", "ghs", "ed", "ing")  # Of peaks, crests, bottoms, tops and so on.


def is_extreme(slots: Slots) -> bool:
    """Not "ends high" or "how high is it at 12"."""
    is_a_value = slots.has("start", "end") or (slots.has("ask") and slots.places(lambda f: f.lead in ("at", "by")))
    return slots.has("peak", "trough") or (slots.has("high", "low") and not is_a_value)


def extreme(slots: Slots) -> list[Condition]:
    if any(
        figure.is_bare and figure.written == "is" and not figure.lead and figure.offset < slots.offset(*_WORDS)
        for figure in slots.figures
    ):
        raise Unreadable("it counts peaks or troughs, and the only count that can be stated is 'has one peak'")
    is_a_trough = any(word.text.lower().startswith(_TROUGHS) for word in slots.words)
    is_verb = _took_verb(slots)
    sign = slots.sign("peak", "trough") or slots.sign("high", "low")
    slots.take("overall", "stay", "sharp", "ever", "daily", "high" if sign > 0 else "low")
    is_timed = slots.has(*TIME_WORDS)
    is_between_doses = sign < 0 and slots.frame.doses > 1 and not (is_verb or is_timed)
    found = slots.places(lambda f: f.lead in ("at", "") and is_point(slots, f) and (f.lead or f.dimension))
    is_last = is_a_trough and not is_verb and found and slots.frame.span(found[0].terms[0])[0] == slots.frame.end
    if (is_between_doses and found) or (is_last and len(slots.figures) > 1):
        # The trough at 48 h is the level just before the dose that is due then.
        at = at_point(slots, "peak", found[0])
        before = at._replace(start=at.end - (slots.frame.end - slots.frame.start) / 500, sign=-1)
        return [compared(slots, before, slots.comparison("y"))]
    if is_verb and not (is_timed or slots.find("x", "y") or slots.wants_number):
        _tell_time_from_height(slots)
    height = slots.comparison("y", () if is_timed else ("", "at", "of", "to"))
    if not (is_timed or _gives_its_time(slots, is_verb, height)):
        slots.take("reach", "occur")
        part = over_part(slots, "peak", sign)
        if is_between_doses and is_a_trough and part.start <= slots.frame.start:
            raise Unreadable(
                "with repeated doses that would be the level before the first. Say which trough, as in 'trough at "
                "48' or 'trough after 24'"
            )
        return [compared(slots, part, height)]
    timing = timed(slots, "peak_time", sign)
    whole = Condition("peak", slots.output, timing.start, timing.end, sign)
    return [timing] if height is None else [compared(slots, whole, height), timing]


def _took_verb(slots: Slots) -> bool:
    """Whether the extreme happens, as in "peaks", "will peak", "rises to a peak" and "ends at its highest"."""
    head = next(word for word in slots.words if word.tag in _WORDS)
    towards = "rise" if head.tag in ("peak", "high") else "fall"
    if slots.offset(towards) < head.offset and slots.has("to"):
        return slots.take(towards)
    if slots.has("start", "end") and not slots.figures:
        place_from_verb(slots)
        return True
    is_inflected = head.text.lower().partition(" ")[0].endswith(_VERB_ENDINGS)
    has_auxiliary = slots.follows(head.tag, "to") or (slots.offset("modal") < head.offset and not slots.has("ask"))
    return is_inflected or has_auxiliary or slots.has("reach", "occur")


def _gives_its_time(slots: Slots, is_verb: bool, height: Figure | None) -> bool:
    """Otherwise a place is the part in which to look, as in "the peak before day 3 is under 5"."""
    places = slots.places()
    if not places or slots.wants_number:
        return False
    if height is None and not slots.is_question:
        return True
    follows_height = height is None or (height.lead == "of" and height.offset < places[-1].offset)
    return is_verb or is_point(slots, places[-1]) or (follows_height and slots.has("be"))


def _tell_time_from_height(slots: Slots) -> None:
    """A bare number is of the axis that it fits. If both do, "peaks between" is of x, and "peaks at" is refused."""
    frame, output = slots.frame, slots.frame.outputs[slots.output]
    for figure in slots.find("", where=lambda figure: not figure.side and figure.lead != "of"):
        numbers = [term.value for term in figure.terms[: 1 if figure.relation == "around" else 2]]
        fits_x = frame.axis.shown_as not in ("date", "time") and all(map(frame.could_hold, numbers))
        fits_y = all(output.could_hold(number) for number in numbers)
        if fits_x == fits_y and not (fits_x and figure.is_plain_range):
            raise Unreadable(
                f"{figure.terms[0].text} could be of {frame.axis.name!r} or of {output.name!r}. Give a unit, or say "
                "'time of peak' or 'peak'"
            )
        slots.change(figure, dimension="x" if fits_x else "y")


def is_local(slots: Slots) -> bool:
    return slots.has("bump", "dip") or (slots.has("peak", "trough") and slots.has("slight"))


def local_extreme(slots: Slots) -> list[Condition]:
    """A bump or a dip: the extreme of a somewhat wider part lies in this one, and not at its ends."""
    sign, frame = slots.sign("bump", "dip") or slots.sign("peak", "trough"), slots.frame
    slots.take(
        "sharp", "slight", "occur", "reach", *(("rise", "high", "peak") if sign > 0 else ("fall", "low", "trough"))
    )
    place_from_verb(slots)
    found = points(slots)
    first, last = stretch(slots, slots.pop(found[0])) if found else over_part(slots, "peak_time")[2:4]
    margin = (last - first) / 4
    start, end = max(first - margin, frame.start), min(last + margin, frame.end)
    low, high = max(first, start + margin / 4), min(last, end - margin / 4)
    if not low < high:
        raise Unreadable(f"that place is outside the curve's range of {frame.axis.name!r}")
    return [Condition("peak_time", slots.output, start, end, sign, low=low, high=high)]

"""Clauses about a level: that the curve reaches or passes it, when, and how long it stays beyond."""

import math

from informed_np.curves.statements.bounds import compared
from informed_np.curves.statements.condition import Condition, Unreadable
from informed_np.curves.statements.places import TIME_WORDS, at_point, is_point, over_part, timed
from informed_np.curves.statements.slots import Figure, Slots


def is_time_beyond(slots: Slots) -> bool:
    heights = slots.heights()
    lasts = slots.has("duration", "time") or slots.find("x", where=lambda each: _is_a_spell(each, slots))
    arrives = slots.has("reach", "rise", "fall", "take", "until", "before", "when", "first")
    is_beyond = slots.has("exceed", "undercut") or any(figure.side for figure in heights)
    return bool(lasts) and is_beyond and not arrives and not any(figure.lead == "to" for figure in heights)


def _is_a_spell(figure: Figure, slots: Slots) -> bool:
    """As in "above 5 for 3 hours" and "at least 3 hours above 5"."""
    levels = [each for each in slots.heights() if each.written not in ("at_least", "at_most")]  # Not "2 h < 140".
    following = min((each.offset for each in levels if each.offset > figure.offset), default=-1)
    is_beside = following > 0 and not any(figure.offset < word.offset < following for word in slots.words)
    is_before_level = is_beside and not figure.lead and figure.is_single
    return figure.is_length and (
        figure.lead == "for" or (is_before_level and figure.relation not in ("above", "below"))
    )


def time_beyond(slots: Slots) -> list[Condition]:
    slots.take("duration", "time", "stay", "overall", "daily")
    level = _level(slots)
    sign = slots.sign("exceed", "undercut") or level.side
    if not sign:
        raise Unreadable("it must be the time above a level, or below one")
    lengths = [] if slots.wants_number else slots.places(lambda f: f.is_length and f.lead in ("", "for", "of", "at"))
    length = slots.pop(lengths[-1]) if lengths else None
    if length and slots.is_question and (length.lead, length.relation) == ("for", "is"):
        length = length._replace(relation="at_least")  # It does stay for 12 h if it stays for 40.
    return [compared(slots, over_part(slots, "time_above", sign, _height(slots, level)), length)]


def is_crossing(slots: Slots) -> bool:
    """Not "ends above 5" or "stays above 5"."""
    if slots.has("start", "end", "stay") and not slots.has("rise", "fall"):
        return False
    return slots.has("reach", "exceed", "undercut", "rise", "fall", "first", *TIME_WORDS)


def crossing(slots: Slots) -> list[Condition]:
    level, is_passed = _level(slots), slots.has("exceed", "undercut")
    if level.relation == "at_most" and slots.has("reach") and not slots.has("fall", *TIME_WORDS):
        slots.take("reach", "rise", "ever")
        return [compared(slots, over_part(slots, "peak"), level)]
    sign = slots.sign("exceed", "undercut") or slots.sign("rise", "fall") or level.side
    slots.take("rise" if sign > 0 else "fall", "daily", *(("sharp", "slight") if slots.figures else ()))
    if level.side not in (0, sign):
        raise Unreadable("its direction and its comparison disagree")
    if slots.has(*TIME_WORDS, "first"):
        return [timed(slots, "crossing", sign, _height(slots, level))]
    slots.take("reach", "occur")
    if is_passed or level.side:
        return [_passes(slots, level._replace(relation="above" if sign > 0 else "below"), sign)]
    places = slots.places()
    if level.relation not in ("is", "exactly"):  # A rough level is a height: "reaches about 20 by day 30".
        if not places:
            return [compared(slots, over_part(slots, "peak", sign or 1), level)]
        if len(places) == 1 and places[0].lead in ("at", "by"):
            return [compared(slots, at_point(slots, "value", places[0]), level)]
    slots.take("ever")
    if places and (any(map(_is_deadline, places)) or not slots.has("not")):
        return [_arrival(slots, level, sign)]
    condition = over_part(slots, "crossing", sign, _height(slots, level))
    return [condition.within(-math.inf, condition.end)]


def _passes(slots: Slots, level: Figure, sign: int) -> Condition:
    """A place is when it first does. But with "never" or "at some point", and in "in March", it is where to look."""
    places, is_denied = slots.places(), slots.has("not")
    if len(places) == 1 and places[0].relation == "is" and is_point(slots, places[0]):
        return compared(slots, at_point(slots, "value", places[0]), level)
    is_range = bool(places) and places[-1].is_plain_range
    is_anywhere = slots.take("ever") and (is_denied or is_range)
    is_first = bool(places) and not is_denied and (is_range or places[-1].lead == "after")
    if not is_anywhere and (is_first or any(map(_is_deadline, places))):
        return _arrival(slots, level, sign)
    return compared(slots, over_part(slots, "peak", sign), level)


def _arrival(slots: Slots, level: Figure, sign: int) -> Condition:
    """To reach a level after day 5 is to reach it at all."""
    timing = timed(slots, "crossing", sign, _height(slots, level))
    return timing._replace(high=timing.end) if timing.high == math.inf and timing.is_bounded else timing


def _is_deadline(place: Figure) -> bool:
    is_moment = (place.lead == "at" and not place.is_vague) or place.relation == "about"
    is_moment |= place.lead == "in" and place.is_length and place.is_single
    return place.lead in ("by", "until", "before") or place.side < 0 or is_moment


def _level(slots: Slots) -> Figure:
    if not (found := slots.find("y") or sorted(slots.heights(), key=lambda figure: figure.lead == "at")):
        raise Unreadable("it names no level")
    return slots.pop(found[0])


def _height(slots: Slots, level: Figure) -> float:
    if not level.is_single:
        raise Unreadable("a time is to one level, and not to a range")
    return slots.frame.y(level.terms[0], slots.output)

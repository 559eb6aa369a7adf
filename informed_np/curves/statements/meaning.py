"""One clause's conditions: which kind of clause it is, and then its negation."""

from collections.abc import Callable

from informed_np.curves.statements import courses, levels
from informed_np.curves.statements.condition import Condition, Unreadable
from informed_np.curves.statements.slots import LOWER_BOUNDS, UPPER_BOUNDS, Slots

_BOUNDS = (*LOWER_BOUNDS, *UPPER_BOUNDS)


def conditions_of(slots: Slots) -> tuple[Condition, ...]:
    if sum(word.tag == "not" for word in slots.words) > 1:
        raise Unreadable("it has a double negative")
    _name_the_time(slots)
    found = _reader(slots)(slots)
    if slots.take("not"):
        if len(found) > 1 or not found[0].is_bounded:
            raise Unreadable("it is not clear which part is denied. Say one thing at a time")
        found = [found[0].negation()]
    slots.finish()
    return tuple(found)


def _name_the_time(slots: Slots) -> None:
    """Without a number, x's name or unit stands for the time, as in "day of peak" and "hours above 5"."""
    first = min(
        [figure.index for figure in slots.figures]
        + [word.index for word in slots.words if word.tag not in ("ask", "be", "output", "chance")],
        default=0,
    )
    for place, word in enumerate(slots.words):
        if word.tag in ("unit", "x_name"):
            follows_extreme = any(
                other.tag in ("peak", "trough") and other.index == word.index - 1 for other in slots.words
            )
            slots.words[place] = word._replace(tag="time" if word.index == first or follows_extreme else "of")


def _reader(slots: Slots) -> Callable[[Slots], list[Condition]]:
    has, heights = slots.has, slots.find("y", "", where=lambda figure: figure.lead != "by")
    is_level = any(figure.lead == "to" or figure.relation in ("above", "below") for figure in heights)
    if has("dip", "bump") and (heights or has("not", "ever")):
        slots.words = [
            word._replace(tag={"dip": "fall", "bump": "rise"}.get(word.tag, word.tag)) for word in slots.words
        ]
    if has("one_peak", "one_trough"):
        return courses.one_extreme
    if has("level_off"):
        return courses.level_off
    if has("speed_up", "slow_down", "convex", "concave"):
        return courses.bend
    if (
        has("steepest", "slope")
        or slots.find("rate")
        or (has("daily") and has("rise", "fall", "change") and slots.figures)
    ):
        return courses.slope
    if has("area", "mean"):
        return levels.total
    if has("bump", "dip") or (has("peak", "trough") and has("slight")):
        return courses.local_extreme
    if has("peak", "trough") or (
        has("high", "low")
        and not has("start", "end")
        and not (has("ask") and slots.find("x", "", where=lambda f: f.lead in ("at", "by")))
    ):
        return levels.extreme
    if has("flat") or (has("same") and has("stay")):
        return courses.flat
    if has("higher", "lower", "same", "above", "below", "at_least", "at_most") or (
        has("start") and has("end") and not has("rise", "fall", "change")
    ):
        return courses.between_places
    if (
        has("end")
        and not heights
        and slots.find("x", where=lambda figure: figure.is_vague and figure.terms[0].value == 0)
        and not has("rise", "fall", "change", "flat")
    ):
        return courses.between_places
    is_arrival = has("reach", "rise", "fall", "take", "until", "before", "when", "first") or any(
        f.lead == "to" for f in heights
    )
    lasts = has("duration", "time") or slots.find(
        "x", where=lambda figure: figure.lead == "for" and levels.is_length(figure)
    )
    if (
        lasts
        and not is_arrival
        and (has("exceed", "undercut") or any(figure.relation in _BOUNDS for figure in heights))
    ):
        return levels.time_beyond
    if (
        has("start", "end")
        and heights
        and not has("change", "gain")
        and not (has("start") and has("end"))
        and not has("rise", "fall")
    ):
        return levels.value
    verb = slots.index("rise", "fall")
    is_size = has("gain", "change", "overall") or any(word.tag == "be" and word.index > verb for word in slots.words)
    if has("rise", "fall", "change") and not has("reach", "exceed", "undercut") and (is_size or not is_level):
        return courses.move
    if (
        has("rise", "fall", "change")
        and has("exceed")
        and (has("change", "gain", "overall") or verb < slots.index("exceed") - 0.5 and not has("to"))
    ):
        return courses.move
    if has("reach", "exceed", "undercut", "rise", "fall", "time", "when", "duration", "take", "first") and not (
        has("stay") and not has("rise", "fall")
    ):
        return levels.crossing
    return levels.value

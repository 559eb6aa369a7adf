"""One clause's conditions: which kind of clause it is, and then its negation."""

from collections.abc import Callable

from informed_np.curves.statements import courses, levels
from informed_np.curves.statements.condition import Condition, Unreadable
from informed_np.curves.statements.slots import LOWER_BOUNDS, UPPER_BOUNDS, Slots
from informed_np.text.english.grammar import Word

_BOUNDS = (*LOWER_BOUNDS, *UPPER_BOUNDS)


def conditions_of(slots: Slots) -> tuple[Condition, ...]:
    if sum(word.tag == "not" for word in slots.words) > 1:
        raise Unreadable("it has a double negative")
    _settle_words(slots)
    found = _reader(slots)(slots)
    if slots.take("not"):
        if len(found) > 1 or not found[0].is_bounded:
            raise Unreadable("it is not clear which part is denied. Say one thing at a time")
        found = [found[0].negation()]
    slots.finish()
    return tuple(found)


def _settle_words(slots: Slots) -> None:
    """Give its tag to each word whose meaning depends on its neighbours."""
    indices = [word.index for word in slots.words if word.tag not in ("ask", "be", "output", "chance")]
    first = min([figure.index for figure in slots.figures] + indices, default=0)

    def settled(word: Word) -> str:
        before, after = ({other.tag for other in slots.words if other.index == word.index + step} for step in (-1, 1))
        figure = next((each for each in slots.figures if each.index == word.index + 1), None)
        if word.text.lower() == "top" and before - {"ask"} and figure and not figure.lead and figure.dimension != "x":
            return "exceed"
        if word.tag == "make":  # "Makes 8 g" is "reaches 8 g", and "makes a dip" only "dips".
            return "reach" if figure and not figure.lead else "of"
        if word.tag == "steady":  # "Holds steady" is a shape, and "a steady rise" only a manner.
            return (
                "of"
                if slots.has("rise", "fall", "dip", "bump", "speed_up", "slow_down") and not slots.has("slope")
                else "flat"
            )
        if word.tag == "take" and after & {"rise", "fall", "dip", "bump", "sharp", "slight"}:
            return "of"
        if word.tag in ("first", "last") and after & {"value", "output"}:
            return "start" if word.tag == "first" else "end"
        if word.tag in ("unit", "x_name"):
            # "Day of peak" and "hours above 5" are about time, and "the day ends cold" is not.
            is_subject = after & {"start", "end", "rise", "fall", "stay", "get", "modal"}
            return "time" if (word.index == first and not is_subject) or before & {"peak", "trough"} else "of"
        return word.tag

    slots.words = [word._replace(tag=settled(word)) for word in slots.words]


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
    if has("peak") and slots.index("rise", "fall") - slots.index("peak") == 1 and slots.is_noun("rise", "fall"):
        return courses.slope
    if (
        has("steepest", "slope")
        or slots.find("rate")
        or (has("daily") and has("rise", "fall", "change") and (slots.figures or has("peak", "mean")))
    ):
        return courses.slope
    if has("mean") and has("rise", "fall") and not heights:  # As in "rises on average".
        slots.words = [word._replace(tag="overall") if word.tag == "mean" else word for word in slots.words]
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

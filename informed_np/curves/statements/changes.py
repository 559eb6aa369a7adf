"""Clauses in which a curve rises, falls or differs between two places."""

import math

from informed_np.curves.statements.bounds import compared
from informed_np.curves.statements.condition import Condition, Unreadable
from informed_np.curves.statements.frame import Frame
from informed_np.curves.statements.places import TIME_WORDS, at_point, over_part, place_from_verb, points
from informed_np.curves.statements.shapes import FLAT, MANNERS, shape
from informed_np.curves.statements.slots import Figure, Slots

SHARP = 0.4  # As a share of how far a typical training curve moves.
_MOVES = ("rise", "fall", "change")


def is_between_places(slots: Slots) -> bool:
    if slots.has("higher", "lower", "same", "above", "below", "at_least", "at_most"):
        return True
    starts = slots.find("x", where=lambda figure: figure.is_vague and figure.terms[0].value == 0)
    return slots.has("end") and (slots.has("start") or bool(starts and not slots.heights())) and not slots.has(*_MOVES)


def between_places(slots: Slots) -> list[Condition]:
    """It ends higher than it starts, or is lower at one x than at another."""
    frame = slots.frame
    ends = {"start": frame.start, "end": frame.end}
    places = [(word.offset, ends[word.tag]) for word in slots.words if word.tag in ends]
    side = slots.sign("higher", "lower") or slots.sign("above", "below") or slots.sign("at_least", "at_most")
    found = slots.find("x", where=lambda each: each.is_single and each.lead in ("", "at", "in", "to", "from"))
    if slots.has("same"):  # "Back to baseline by 150"
        found += slots.places(lambda each: each.is_single and each.lead == "by")
    for figure in found:
        side = side or figure.side
        places.append((figure.offset, at_point(slots, "value", figure).end))
    xs = list(dict.fromkeys(x for _, x in sorted(places)))
    xs += [frame.start] if xs == [frame.end] else []
    is_same = slots.take("same") or (not side and slots.has("ask", "about"))
    if len(xs) != 2 or bool(side) == is_same:
        raise Unreadable("it must compare two places, as in 'ends higher than it starts'")
    slots.take("start", "end", "than", "about")
    change, margin = Condition("change", slots.output, min(xs), max(xs)), FLAT / 2 * frame.outputs[slots.output].swing
    if is_same:
        return [change.within(-margin, margin)]
    return [_sized(slots, change, side if xs[0] > xs[1] else -side, slots.comparison("y", ("", "by")))]


def join_route(slots: Slots) -> None:
    """Makes one figure of the two in "falls to 10 from 30", as in "falls from 30 to 10"."""

    def level(lead: str) -> list[Figure]:
        found = slots.find("", "x", "y", where=lambda f: (f.lead, f.relation) == (lead, "is"))
        return [figure for figure in found if figure.dimension == "y" or figure.is_bare]

    starts, ends = level("from"), level("to")
    if not slots.has("rise", "fall") or slots.has(*TIME_WORDS) or len(starts) != 1:
        return
    if len(ends) == 1:
        first, last = slots.pop(starts[0]), slots.pop(ends[0])
        dimension = "y" if "y" in (first.dimension, last.dimension) else "x"
        slots.figures.append(first._replace(relation="between", terms=first.terms + last.terms, dimension=dimension))
    elif slots.has("to") or any(figure.lead == "to" for figure in slots.figures):
        raise Unreadable("'from' could lead to a level or a place. Say where it starts in a clause of its own")


def is_move(slots: Slots) -> bool:
    """Not "rises to 10" or "falls below 2", which are about a level, though "the rise exceeds 10" is about a move."""
    if slots.has("get") and _routes(slots):  # "Goes from 100 to 200 g"
        return True
    if not slots.has(*_MOVES) or slots.has(*TIME_WORDS):
        return False
    if slots.has("exceed"):
        return _is_noun(slots) or (slots.offset(*_MOVES) < slots.offset("exceed") and not slots.has("to"))
    is_level = any(figure.lead == "to" or figure.relation in ("above", "below") for figure in slots.heights())
    return not slots.has("reach", "undercut") and (slots.has("gain") or _is_noun(slots) or not is_level)


def _routes(slots: Slots) -> list[Figure]:
    return slots.find("y", where=lambda figure: figure.lead == "from" and figure.relation == "between")


def _is_noun(slots: Slots) -> bool:
    """As in "the total rise" and "the drop is under 5"."""
    verb = slots.offset(*_MOVES)
    return slots.has("change", "overall") or any(word.tag == "be" and word.offset > verb for word in slots.words)


def move(slots: Slots) -> list[Condition]:
    """By an amount, from one level to another, or as a shape."""
    after_verb = slots.offset(*_MOVES) + 1
    goes_to = slots.offset("to") == after_verb or any((f.lead, f.offset) == ("to", after_verb) for f in slots.figures)
    is_noun, is_change, sign = _is_noun(slots), slots.take("change"), slots.sign("rise", "fall")
    is_about_size = (slots.take("gain") and not slots.has("output")) or is_noun
    if sign and not (is_noun or slots.wants_number or slots.has("not", "ever", "strict", "stay")):
        _tell_part_from_levels(slots, sign)
    if route := _routes(slots):
        return _from_level_to_level(slots, slots.pop(route[0]))
    # In "rises between 2 and 8" the range is of x, and in "gains 2 to 8" it is not.
    sizes = slots.find("y") or slots.find(
        "", where=lambda f: is_about_size or not f.is_plain_range or len(slots.figures) > 1
    )
    asks_size = slots.wants_number or (slots.is_question and slots.has("overall") and not slots.has("modal", "be"))
    if not (sizes or asks_size or (is_change and not sign)):
        return [_course(slots, sign)]
    if any(size.lead != "by" and (goes_to or (size.lead not in ("", "of") and not is_noun)) for size in sizes):
        raise Unreadable("the number could be a level or a change. Put 'to' or 'by' straight before it")
    slots.take("overall", "start", "end", "stay", *(() if sign else ("ever",)))
    if slots.has("ever"):
        raise Unreadable("a change is from the start of a part to its end. Say 'overall', or give a rate")
    figure = slots.comparison("y", ("", "by", "of", "at"))
    change = compared(slots, over_part(slots, "change"), figure)
    if not sign and figure and figure.lead == "by" and figure.side:  # "Changes by less than 2", either way.
        size = min(abs(change.low), abs(change.high))
        return [change.within(-size, size)._replace(outside=figure.side > 0)]
    return [change.mirrored() if sign < 0 else change]


def _tell_part_from_levels(slots: Slots, sign: int) -> None:
    """In "grows from 20 to 60", bare numbers are of the axis that they fit."""
    frame, output = slots.frame, slots.frame.outputs[slots.output]
    routes = slots.find("x", where=lambda figure: figure.lead == "from" and figure.is_bare and not figure.is_single)
    if len(routes) == 1 and len(slots.find("x")) == len(slots.figures):
        first, last = (term.value for term in routes[0].terms)
        fits_y = sign * (last - first) > 0 and output.could_hold(first) and output.could_hold(last)
        if fits_y and len(slots.figures) == 1 and first < last and frame.could_hold(first) and frame.could_hold(last):
            raise Unreadable(
                f"the numbers could be of {frame.axis.name!r} or of {output.name!r}. Give a unit, or name the column"
            )
        slots.change(routes[0], dimension="y" if fits_y else "x")


def _from_level_to_level(slots: Slots, route: Figure) -> list[Condition]:
    slots.take(*MANNERS)
    part, levels = over_part(slots, "value"), [route._replace(relation="is", terms=(term,)) for term in route.terms]
    ends = zip((part.start, part.end), levels, strict=True)
    return [compared(slots, part._replace(start=x, end=x), level) for x, level in ends]


def _course(slots: Slots, sign: int) -> Condition:
    """Strictly, unless it has a size or a vague place."""
    place_from_verb(slots)
    if found := points(slots):
        slots.take("sharp", "slight")
        rising = at_point(slots, "slope", found[0]).within(0.0, math.inf)
        return rising.mirrored() if sign < 0 else rising
    is_strict = slots.take("strict", "stay", "daily")
    is_loose = slots.has("sharp", "slight", "overall") or slots.find("x", where=lambda f: f.is_vague and f.is_single)
    if not is_strict and slots.has("not", "ever") and not slots.has("sharp", "overall"):
        is_never, _ = slots.take("not"), slots.take("ever", "slight")
        other_way = shape(slots, "reversal", -sign)
        return other_way if is_never else other_way.negation()
    if slots.is_question and slots.has("modal") and not (is_loose or is_strict or slots.figures):
        raise Unreadable("it could mean several things. Add 'ever', 'always' or 'overall'")
    if is_loose and not is_strict:
        return _sized(slots, over_part(slots, "change"), sign, None)
    slots.take("sharp", "slight", "overall")
    return shape(slots, "reversal", sign)


def has_amount(condition: Condition, frame: Frame) -> bool:
    """A change by some figure, and not just in a direction or "sharply"."""
    sharp = SHARP * frame.outputs[condition.output].swing
    return condition.measure == "change" and {abs(condition.low), abs(condition.high)} - {0, sharp} != {math.inf}


def _sized(slots: Slots, change: Condition, sign: int, figure: Figure | None) -> Condition:
    """A change in one direction, by a figure or by a word for its size."""
    if figure is not None or slots.wants_number:
        change = compared(slots, change, figure)
    else:
        change = change.within(SHARP * slots.frame.outputs[slots.output].swing * slots.has("sharp"), math.inf)
    slots.take("sharp", "slight", "overall")
    return change.mirrored() if sign < 0 else change

"""One clause's conditions: which kind of clause it is, and then its negation."""

from collections.abc import Callable

from informed_np.curves.statements import changes, crossings, doubts, extremes, shapes, slopes, values
from informed_np.curves.statements.condition import Condition, Unreadable
from informed_np.curves.statements.senses import settle_senses
from informed_np.curves.statements.slots import Slots

# The first kind that a clause fits reads it. Any other clause is about a value.
_KINDS: list[tuple[Callable[[Slots], bool], Callable[[Slots], list[Condition]]]] = [
    (lambda slots: slots.has("one_peak", "one_trough"), shapes.one_extreme),
    (lambda slots: slots.has("level_off"), shapes.level_off),
    (lambda slots: slots.has("speed_up", "slow_down", "convex", "concave"), shapes.bend),
    (slopes.is_slope, slopes.slope),
    (lambda slots: slots.has("area", "mean"), values.total),
    (extremes.is_local, extremes.local_extreme),
    (extremes.is_extreme, extremes.extreme),
    (shapes.is_flat, shapes.flat),
    (changes.is_between_places, changes.between_places),
    (crossings.is_time_beyond, crossings.time_beyond),
    (changes.is_move, changes.move),
    (crossings.is_crossing, crossings.crossing),
]


def conditions_of(slots: Slots) -> tuple[Condition, ...]:
    if sum(word.tag == "not" for word in slots.words) > 1:
        raise Unreadable("it has a double negative")
    settle_senses(slots)
    changes.join_route(slots)
    doubts.check_clause(slots)
    is_bare = all(figure.relation == "is" for figure in slots.figures)
    found = next((read for fits, read in _KINDS if fits(slots)), values.value)(slots)
    if slots.take("not"):
        if len(found) > 1 or not found[0].is_bounded:
            raise Unreadable("it is not clear which part is denied. Say one thing at a time")
        found = [found[0].negation()]
        if found[0].outside and is_bare and found[0].measure in ("value", "crossing"):  # "Is not yet 100 on day 8"
            raise Unreadable("it doesn't say on which side the curve is. Say 'above', 'below' or 'by'")
    slots.finish()
    return tuple(found)

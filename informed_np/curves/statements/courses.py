"""The meaning of clauses about how a curve moves: its changes, its slopes and its shapes."""

import math

from informed_np.curves.statements import levels
from informed_np.curves.statements.condition import Condition, Unreadable
from informed_np.curves.statements.slots import LOWER_BOUNDS, UPPER_BOUNDS, Figure, Slots
from informed_np.text.english.grammar import Word

# As shares of how far a typical training curve moves.
FLAT, SHARP = 1 / 3, 0.4
LEVEL_PART = 0.2  # Of the curve's length, at its end.
_ADVERBS = ("sharp", "slight", "overall", "strict", "stay", "ever", "daily")


def _shape(slots: Slots, measure: str, sign: int) -> Condition:
    return slots.over_part(measure, sign).within(-math.inf, 0.0)


def one_extreme(slots: Slots) -> list[Condition]:
    sign = slots.sign("one_peak", "one_trough")
    slots.take(*_ADVERBS)
    if (
        slots.find("y")
        or slots.find("", where=lambda f: f.relation in (*LOWER_BOUNDS, *UPPER_BOUNDS))
        or slots.find(
            "x",
            "",
            where=lambda f: (
                slots.is_point(f)
                or f.terms[0].kind == "position"
                and len(f.terms) == 1
                or f.lead == ""
                and f.relation == "between"
            ),
        )
    ):
        shape = Condition("second_peak", slots.output, slots.frame.start, slots.frame.end, sign, high=0.0)
        slots.words.append(Word("peak" if sign > 0 else "trough", "", 0, 0))
        return [shape, *levels.extreme(slots)]
    return [_shape(slots, "second_peak", sign)]


def bend(slots: Slots) -> list[Condition]:
    """It speeds up, slows down, or curves one way. "Never speeds up" is "slows down"."""
    if slots.has("convex", "concave"):
        measure, sign = "bending", slots.sign("convex", "concave")
    else:
        measure, sign = "slowing", slots.sign("speed_up", "slow_down")
        slots.sign("rise", "fall")
        sign *= -1 if not slots.has("stay") and slots.take("not") else 1
    slots.take(*_ADVERBS, "slope", "change")
    _from_its_start(slots)
    return [_shape(slots, measure, sign)]


def level_off(slots: Slots) -> list[Condition]:
    frame = slots.frame
    slots.take("level_off", "reach", "occur", "end", "slight", "stay", "ever", "start", "flat", "strict")
    slots.sign("rise", "fall")  # As in "its growth levels off".
    if slots.has("time", "when", "take", "duration"):
        return [levels.timed(slots, "settling", 1)]
    height = slots.comparison("y")
    final = Condition("value", slots.output, frame.end, frame.end)
    if slots.wants_number:
        slots.take("high", "low")
        return [final]
    settled = Condition(
        "settling", slots.output, frame.start, frame.end, high=frame.end - LEVEL_PART * (frame.end - frame.start)
    )
    if places := slots.find("x", ""):
        place = slots.pop(places[-1])
        low, high = slots.x_bounds(place)
        if place.relation == "between" and place.lead != "from":
            settled = settled.within(low, high)
        elif slots.is_point(place):
            settled = settled._replace(high=frame.span(place.terms[0])[1])
        elif not place.is_vague or high < frame.end:
            settled = settled._replace(high=high if high < frame.end else low if low > frame.start else settled.high)
    return [settled] if height is None else [settled, slots.compared(final, height)]


def flat(slots: Slots) -> list[Condition]:
    slots.take("flat", *_ADVERBS, "same")
    _from_its_start(slots)
    height = slots.comparison("y")
    condition = slots.over_part("swing").within(-math.inf, FLAT * slots.frame.outputs[slots.output].swing)
    if height is None:
        return [condition]
    return [condition, slots.compared(condition._replace(measure="mean", high=math.inf), height)]


def local_extreme(slots: Slots) -> list[Condition]:
    """A bump or a dip: the part's extreme lies inside it, and not at its ends."""
    sign = slots.sign("bump", "dip") or slots.sign("peak", "trough")
    slots.take(*_ADVERBS, "occur", "reach", *(("rise", "high", "peak") if sign > 0 else ("fall", "low", "trough")))
    _from_its_start(slots)
    points = slots.find("x", "", where=slots.is_point)
    part = (
        slots.over_part("peak_time", sign)
        if not points
        else Condition("peak_time", slots.output, *slots.x_bounds(slots.pop(points[0])), sign)
    )
    frame, margin = slots.frame, (part.end - part.start) / 4
    start, end = max(part.start - margin, frame.start), min(part.end + margin, frame.end)
    return [
        part._replace(start=start, end=end).within(max(part.start, start + margin / 4), min(part.end, end - margin / 4))
    ]


def slope(slots: Slots) -> list[Condition]:
    is_steepest = slots.take("steepest", "peak")
    is_mean, sign = slots.take("mean"), slots.sign("rise", "fall")
    is_noun = slots.take("slope")
    slots.take("change", "gain", "daily", "sharp", "overall")
    if is_steepest and (slots.has("time", "when", "take", "duration") or (
        slots.find("x") and not slots.find("rate", "y", "") and (not slots.is_question or slots.has("be", "modal", "occur")) and not slots.wants_number
    )):  # fmt: skip
        return [levels.timed(slots, "steepest_time", sign)]
    slots.take("occur", "reach")
    points = slots.find("x", where=slots.is_point) or slots.find("x", where=lambda f: f.lead == "at" and f.is_vague)
    bare = slots.find("", where=lambda figure: figure.lead == "at" and len(figure.terms) == 1)
    if not points and not is_steepest and is_noun and (len(slots.figures) > 1 or slots.is_question):
        points = bare[:1]
    at = slots.point(points[0]) if points and not is_steepest else None
    if at is None and not is_steepest and slots.has("start", "end"):
        at = slots.frame.start if slots.sign("start", "end") > 0 else slots.frame.end
    figure = slots.comparison("rate" if slots.find("rate") else "y", ("", "at", "of", "to", "by"))
    if is_steepest:
        slots.take("stay", "ever")
        return [slots.compared(slots.over_part("steepest", sign), figure, "rate")]
    condition = slots.over_part("slope") if at is None else Condition("slope", slots.output, at, at)
    bounded = slots.compared(condition, figure, "rate")
    is_bound = math.isinf(bounded.low) != math.isinf(bounded.high)
    if (
        at is not None
        or is_mean
        or not (is_bound and (slots.has("stay", "ever", "not") or math.isfinite(bounded.high)))
    ):
        return [_mirrored(bounded) if sign < 0 else bounded]
    is_always = slots.take("stay")
    is_ever = slots.take("ever") and not slots.has("not")
    bounded = bounded.negation() if not is_always and slots.take("not") else bounded
    bound = bounded.high if math.isfinite(bounded.high) else bounded.low
    if not bound and not is_ever:
        return [
            condition._replace(
                measure="reversal", sign=(sign or 1) * (1 if math.isfinite(bounded.low) else -1), high=0.0
            )
        ]
    if math.isfinite(bounded.high) != is_ever:
        return [bounded._replace(measure="steepest", sign=sign)]
    return [_mirrored(bounded)._replace(measure="steepest", sign=-(sign or 1))]


def _mirrored(condition: Condition) -> Condition:
    return condition.within(-condition.high, -condition.low)


def between_places(slots: Slots) -> list[Condition]:
    """It ends higher than it starts, or is lower at one x than at another."""
    frame = slots.frame
    places = [
        (word.index, frame.start if word.tag == "start" else frame.end)
        for word in slots.words
        if word.tag in ("start", "end")
    ]
    side = slots.sign("higher", "lower") or slots.sign("above", "below") or slots.sign("at_least", "at_most")
    for figure in slots.find(
        "x", where=lambda figure: len(figure.terms) == 1 and figure.lead in ("", "at", "in", "to", "from")
    ):
        side = side or (figure.relation in LOWER_BOUNDS) - (figure.relation in UPPER_BOUNDS)
        places.append((figure.index, slots.point(figure)))
    xs = list(dict.fromkeys(x for _, x in sorted(places)))
    if xs == [frame.end]:
        xs.append(frame.start)
    is_same = slots.take("same") or (not side and slots.has("ask", "about"))
    if len(xs) != 2 or bool(side) == is_same:
        raise Unreadable("it must compare two places, as in 'ends higher than it starts'")
    slots.take("start", "end", "than")
    condition = Condition("change", slots.output, min(xs), max(xs))
    if is_same:
        margin = FLAT / 2 * frame.outputs[slots.output].swing
        return [condition.within(-margin, margin)]
    return [_sized(slots, condition, side * (1 if xs[0] > xs[1] else -1), slots.comparison("y", ("", "by")))]


def _sized(slots: Slots, change: Condition, sign: int, figure: Figure | None) -> Condition:
    """A change in one direction, by a figure or by a word for its size."""
    swing = slots.frame.outputs[slots.output].swing
    if figure is not None or slots.wants_number:
        bounded = slots.compared(change, figure, "difference")
    elif slots.take("sharp"):
        bounded = change.within(SHARP * swing, math.inf)
    else:
        bounded = change.within(0.0, math.inf)
    slots.take("sharp", "slight", "overall")
    return _mirrored(bounded) if sign < 0 else bounded


def move(slots: Slots) -> list[Condition]:
    """It rises, falls or changes: by an amount, from one level to another, or as a shape."""
    verb = slots.index("rise", "fall", "change")
    sign, is_change = slots.sign("rise", "fall"), slots.take("change")
    slots.take("gain")
    if route := slots.find("y", where=lambda figure: figure.lead == "from" and figure.relation == "between"):
        slots.pop(route[0])
        part, ends = (
            slots.over_part("value"),
            [route[0]._replace(relation="is", terms=(term,)) for term in route[0].terms],
        )
        slots.take(*_ADVERBS)
        return [
            slots.compared(part._replace(start=x, end=x), end)
            for x, end in zip((part.start, part.end), ends, strict=True)
        ]
    is_noun = is_change or slots.has("overall") or any(word.tag == "be" and word.index > verb for word in slots.words)
    sizes = slots.find("y") or slots.find(
        "", where=lambda figure: is_noun or figure.relation != "between" or figure.lead or len(slots.figures) > 1
    )
    if (
        slots.wants_number
        or sizes
        or (is_change and not sign)
        or (slots.is_question and slots.has("overall") and not slots.has("modal", "be"))
    ):
        slots.take("overall", "start", "end", "stay", "ever")
        figure = slots.comparison("y", ("", "by", "of", "at"))
        change = slots.compared(slots.over_part("change"), figure, "difference")
        is_either_way = not sign and figure is not None and figure.lead == "by" and change.low == -math.inf
        if is_either_way:
            return [change.within(-change.high, change.high)]
        return [_mirrored(change) if sign < 0 else change]
    _from_its_start(slots)
    if points := slots.find("x", "", where=slots.is_point):
        slots.take("sharp", "slight")
        at = slots.point(points[0])
        rising = Condition("slope", slots.output, at, at, low=0.0)
        return [_mirrored(rising) if sign < 0 else rising]
    is_strict = slots.take("strict", "stay", "daily")
    if not is_strict and slots.has("not", "ever"):
        is_never = slots.take("not")
        slots.take("ever")
        other_way = _shape(slots, "reversal", -sign)
        return [other_way if is_never else other_way.negation()]
    if not is_strict and (
        slots.has("sharp", "slight", "overall") or slots.find("x", where=lambda f: f.is_vague and len(f.terms) == 1)
    ):
        return [_sized(slots, slots.over_part("change"), sign, None)]
    slots.take("sharp", "slight", "overall")
    return [_shape(slots, "reversal", sign)]


def _from_its_start(slots: Slots) -> None:
    """ "Starts to rise at 5" is "rises after 5", and "ends with a fall" is "falls late"."""
    places = slots.find("x", "")
    if places and slots.take("start"):
        is_last = places[0].terms[0].kind == "position" and places[0].terms[0].value == 1
        if places[0].lead in ("", "at", "in") and len(places[0].terms) == 1 and not is_last:
            slots.figures[slots.figures.index(places[0])] = places[0]._replace(lead="from", dimension="x")
    elif slots.has("start", "end") and not places:
        slots.add_place(0.0 if slots.sign("start", "end") > 0 else 1.0)

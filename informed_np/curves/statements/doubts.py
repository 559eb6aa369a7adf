"""Wordings that would fit a kind of clause, but that people mean in more than one way. They are refused."""

import itertools
import re
from collections.abc import Sequence

from informed_np.curves.statements.condition import Unreadable
from informed_np.curves.statements.frame import Frame
from informed_np.curves.statements.places import points
from informed_np.curves.statements.slots import Slots
from informed_np.tables.names import is_time_unit
from informed_np.text.english.tokens import Token, words_of

_RATES = ("growth", "gain", "loss", "fade", "decline", "decay", "absorption", "elimination", "uptake")
_COSTS = ("loss", "error", "cost", "risk", "pain", "perplexity", "rmse", "mse")
_JUDGEMENTS = ("improv", "best", "worst", "deteriorat", "degrad", "setback")
_LIMITS = ("minimum", "maximum", "min", "max")
_GROUPED = re.compile(r"(?<![\d.,])([1-9]\d{0,2})([.,])(\d{3})(?![.,]?\d)")


def check_numbers(text: str, tokens: Sequence[Token], frame: Frame) -> None:
    """Much of Europe writes 1.500 for 1,500, and 1,012 for 1.012."""

    def is_level(value: float) -> bool:
        return any(not each.is_open and each.could_hold(value) for each in frame.outputs)

    for head, mark, tail in _GROUPED.findall(text) if frame.spelling.decimal is None else ():
        whole, decimal = int(head + tail), float(f"{head}.{tail}")
        whole_fits = frame.could_hold(whole) or is_level(whole) or any(token.tag == "area" for token in tokens)
        if (whole_fits and tail.endswith("00")) if mark == "." else (is_level(decimal) and not whole_fits):
            raise Unreadable(f"{head}{mark}{tail} could be {decimal:g} or {whole}. Write it as one of those")


def check_words(tokens: Sequence[Token], frame: Frame) -> None:
    texts = [token.text.lower() for token in tokens]
    is_cost = any(word in _COSTS for output in frame.outputs for word in words_of(output.name))
    if is_cost and any(text.startswith(_JUDGEMENTS) for text in texts):
        raise Unreadable("better could be higher or lower here. Say which")
    if any(token.tag == "not" for token in tokens) and any(text.startswith(("sudden", "abrupt")) for text in texts):
        raise Unreadable("it doesn't say how fast is sudden. Give a limit, as in 'steepest slope below 2'")
    tags = {token.tag for token in tokens}
    if "rise" not in tags:
        _check_past(tokens)
    moves = tags & {"rise", "fall"} and "steepest" not in tags  # The fastest growth may well fall on some day.
    for token, following in itertools.pairwise(token for token in tokens if token.tag != "gain"):
        text = token.text.lower()
        if moves and text.startswith("toward") and following.tag == "number":
            raise Unreadable("it doesn't say how near the curve comes. Say where it ends")
        if moves and following.tag in ("start", "end") and following.text.lower().endswith(" day"):
            raise Unreadable("a change needs a stretch. Say 'in the first day' or 'in the last day'")
        if (token.tag, following.tag) == ("half", "unit"):
            raise Unreadable(f"give half of one {following.text} as a number")
        if token.tag == "number" and following.text == "s" and token.value >= 100 and frame.axis.step_unit != "s":
            raise Unreadable(f"{token.text}s could be seconds or a range of ten. Give a range, or another unit")
        if following.tag == "last" and (token.tag == "modal" or text in ("it", "they")):
            raise Unreadable("'last' is known only as a place. Say 'stays' and 'until'")
        if moves and text in _RATES and token.tag in ("rise", "fall") and following.tag in ("rise", "fall"):
            raise Unreadable("it could be about the curve or its rate. Say 'speeds up' or 'slows down'")


def _check_past(tokens: Sequence[Token]) -> None:
    """Only a rise shows which side of a level is past it."""
    for token, number, unit in zip(tokens, tokens[1:], [*tokens[2:], None], strict=False):
        is_time = unit and (unit.tag in ("unit", "x_name") or is_time_unit(unit.text))
        if token.text.lower() in ("past", "beyond") and number.tag == "number" and not is_time:
            raise Unreadable(f"{token.text!r} could be above, below or after. Say which")


def check_clause(slots: Slots) -> None:
    _check_extreme(slots)
    if slots.find("y", where=lambda figure: figure.relation == "within"):
        raise Unreadable("'within' needs a number on both sides, as in 'within 5 of 20'")
    if slots.has("rise", "fall") and not slots.is_question:
        _check_move(slots)


def _check_extreme(slots: Slots) -> None:
    """In "it is high at 2 h", "it is maximum 5 at 2 h" and "max 5 at 2 h", the curve need not peak there."""
    head = next((word for word in slots.words if word.tag in ("peak", "trough", "high", "low")), None)
    if head is None or slots.is_question or slots.has("time", "reach") or not points(slots):
        return
    is_subject = not any(word.tag == "be" and word.offset < head.offset for word in slots.words)
    heights = slots.find("y")
    is_limit = head.text.lower() in _LIMITS and heights
    is_clipped = is_limit and not slots.has("be") and not any(height.lead for height in heights)
    is_vague = head.tag in ("high", "low") and not any(height.lead == "of" for height in heights)
    if is_clipped or (not is_subject and (is_limit or is_vague)):
        raise Unreadable("it could be about that one x or the whole curve. Say 'above', 'below' or 'peaks'")


def _check_move(slots: Slots) -> None:
    has_size = any(not figure.lead or figure.lead in ("by", "of") for figure in slots.find("y", ""))
    for place in slots.find("x", where=lambda figure: figure.is_single):
        is_elapsed = place.lead == "after" and place.is_length and not place.is_bare
        is_total = is_elapsed or (place.lead == "at" and place.terms[0].kind == "position")
        is_level = any(figure.lead == "to" or figure.relation in ("above", "below") for figure in slots.heights())
        if has_size and is_total and not is_level and not slots.has("slope", "daily", "steepest"):
            raise Unreadable("the change could be up to that x or from there on. Say 'by' or 'from' it")
        is_begun = slots.has("start") and (place.lead == "before" or place.relation == "within")
        is_alone = len(slots.figures) == 1 and not slots.has("not", "sharp", "slight", "overall", "stay", "steepest")
        is_course = not slots.has("peak", "trough", "high", "low", "level_off", "speed_up", "slow_down")
        if is_alone and is_course and (place.lead == "by" or is_begun):
            raise Unreadable("it could move until that x or from there on. Say 'until' or 'after'")

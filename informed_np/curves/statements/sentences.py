"""A text's statements or questions: its clauses, with what each takes over from its neighbours."""

import dataclasses
import difflib
import functools
import math
from collections.abc import Sequence

from informed_np.core import limits
from informed_np.core.errors import InputError, some
from informed_np.curves.statements.condition import Condition, Statement, Unreadable
from informed_np.curves.statements.frame import Frame
from informed_np.curves.statements.meaning import conditions_of
from informed_np.curves.statements.slots import Slots
from informed_np.models.robust import PRIOR_TRUST
from informed_np.text.english.grammar import Amount, Clause, Term, Word, parse_clauses
from informed_np.text.english.lexicon import lexicon
from informed_np.text.english.tokens import UNKNOWN, Token, tokenise

HEDGES = {"definitely": 0.99, "probably": 0.75, "maybe": 0.5}
FORMS = (
    "never falls", "never rises after 6", "has one peak", "levels off between 15 and 25", "stays flat late",
    "speeds up early", "slows down", "is convex", "value at 12 about 5", "final value between 15 and 25",
    "initial value below 1", "peak above 20", "trough above 0", "time of peak between 1 and 3", "time to 10 below 8",
    "time to fall to 2 above 12", "time above 5 between 3 and 6", "area from 0 to 24 about 100", "mean above 5",
    "change from 2 to 8 above 3", "steepest slope below 2", "slope at 12 above 0", "ends higher than it starts",
)  # fmt: skip
# A piece with only these words adds to a clause beside it, as "by day 3," and ", I think" do.
_ASIDES = {
    *HEDGES,
    "sure",
    "chance",
    "overall",
    "at",
    "in",
    "of",
    "output",
    "strict",
    "sharp",
    "slight",
    "unit",
    "x_name",
}
_SHAPE_TAGS = {"rise", "fall", "flat", "speed_up", "slow_down", "convex", "concave"}
_NOT_CARRIED = {*HEDGES, "sure", "not", "ever", "output"}


def read(text: object, frame: Frame, is_question: bool = False) -> tuple[Statement, ...]:
    """Several yes-or-no questions in one text become one, which asks for all of them together."""
    what = "question" if is_question else "statement"
    if not isinstance(text, str) or not text.strip():
        raise InputError(
            f"A {what} is some words, such as {'time to 10' if is_question else FORMS[0]!r}, not {text!r}."
        )
    limits.check(f"characters in a {what}", len(text), limits.TEXT_CHARACTERS)
    # A column may be named like a word of the lexicon, such as area or loss, so the text is tried both ways.
    plain = {key: token for key, token in frame.names.items() if key not in lexicon().tags or token.tag != "output"}
    attempts = dict.fromkeys(
        tuple(token for token in tokenise(text, names, frame.is_unit, frame.spelling.decimal) if token.tag != "filler")
        for names in (frame.names, plain)
    )
    readings, reasons = [], []
    for tokens in attempts:
        try:
            readings.append(_statements(text, tokens, frame, is_question))
        except Unreadable as reason:
            reasons.append(reason)
    if len(set(readings)) == 1:
        return readings[0]
    reason = reasons[0] if not readings else "a word is both a column's name and a quantity's. Call the column 'it'"
    raise Unreadable(
        f"Can't read {text!r}: {reason}. The nearest forms are {some(_nearest(next(iter(attempts)), is_question), 3)}."
    )


def _statements(text: str, tokens: Sequence[Token], frame: Frame, is_question: bool) -> tuple[Statement, ...]:
    if unknown := next((token.text for token in tokens if token.tag == UNKNOWN), None):
        raise Unreadable(_about_unknown(unknown, frame))
    if not is_question and any(token.tag in ("question", "when") for token in tokens):
        raise Unreadable("it is a question, which ask takes")
    clauses = _joined(parse_clauses(tokens), frame)
    if not clauses:
        raise Unreadable("it names no quantity or shape that the reader knows")
    found, output = list[Statement](), None
    for index, clause in enumerate(clauses):
        output = _output(clause, frame, output)
        slots = Slots(clause, frame, output, is_question)
        weight = _weight(slots)
        conditions = conditions_of(slots)
        if "then" in clause.joint and index:
            found[-1:] = _in_turn(found[-1], Statement(text, conditions, weight), frame, bool(clause.amounts))
        else:
            found.append(Statement(text, conditions, weight))
    if is_question and all(condition.is_bounded for each in found for condition in each.conditions):
        return (Statement(text, tuple(condition for each in found for condition in each.conditions), PRIOR_TRUST),)
    return tuple(found)


def _joined(pieces: list[Clause], frame: Frame) -> list[Clause]:
    clauses: list[Clause] = []
    waiting, fronted = None, list[Amount]()
    for piece in pieces:
        if waiting:
            fronted = waiting.amounts
            piece, waiting = (
                Clause(
                    waiting.joint | (piece.joint & {"then"}),
                    waiting.words + piece.words,
                    waiting.amounts + piece.amounts,
                ),
                None,
            )
        elif "stop" in piece.joint or "then" in piece.joint or not clauses:
            fronted = []
        last = clauses[-1] if clauses and not piece.joint & {"stop", "question"} else None
        heights = [a for a in piece.amounts if a.lead in ("", "at", "to", "by") and _could_be_y(a, frame)]
        is_aside = (
            piece.tags <= _ASIDES | {"be"}
            and not (heights and piece.tags & {"be", "output"})
            or (not piece.amounts and piece.tags <= _ASIDES | {"be", "modal"})
        )
        is_listed = bool(piece.joint & {"and", "but", "then"})
        if not is_aside:
            if last and fronted and "and" in piece.joint and not any(not _could_be_y(a, frame) for a in piece.amounts):
                piece = dataclasses.replace(piece, amounts=[*fronted, *piece.amounts])
            clauses.append(piece)
        elif last and heights and any(_could_be_y(amount, frame) for amount in last.amounts):
            # As in "the mean is above 5 early, and below 3 late".
            places = [] if len(piece.amounts) > len(heights) else [a for a in last.amounts if not _could_be_y(a, frame)]
            words = [word for word in last.words if word.tag not in _NOT_CARRIED]
            clauses.append(Clause(piece.joint, words + piece.words, places + piece.amounts))
        elif last and (not is_listed or piece is pieces[-1] or heights):
            clauses[-1] = Clause(last.joint, last.words + piece.words, last.amounts + piece.amounts)
        elif heights and len(piece.amounts) > 1:
            clauses.append(piece)
        else:
            waiting = piece
    return [*clauses, waiting] if waiting else clauses


def _could_be_y(amount: Amount, frame: Frame) -> bool:
    is_x = any(
        term.kind not in ("number", "zero") or term.is_point or (term.unit and _is_x(term, frame))
        for term in amount.terms
    )
    return not is_x and amount.lead in ("", "at", "to", "by", "of")


def _is_x(term: Term, frame: Frame) -> bool:
    try:
        return frame.dimension(term, 0) == "x"
    except Unreadable:  # It may be another output's unit.
        return False


def _in_turn(first: Statement, second: Statement, frame: Frame, has_place: bool) -> list[Statement]:
    """After "then", a shape starts where the statement before it ended."""
    before, after = first.conditions[-1], second.conditions[0]
    is_whole = [(each.start, each.end) == (frame.start, frame.end) for each in (before, after)]
    turning = before.measure in ("reversal", "peak", "peak_time", "change") and after.measure in ("reversal", "change")
    if turning and all(is_whole) and _direction(before) == -_direction(after) and before.output == after.output:
        shape = Condition("second_peak", before.output, frame.start, frame.end, _direction(before), high=0.0)
        return (
            [first._replace(conditions=(shape,))]
            if before.measure in ("reversal", "change")
            else [first, second._replace(conditions=(shape,))]
        )
    is_course = [each.measure in ("reversal", "slowing", "bending", "swing", "change") for each in (before, after)]
    if is_course[1] and after.start == frame.start:
        handover = (
            before.high if before.measure in ("peak_time", "crossing", "settling", "steepest_time") else before.end
        )
        if not handover < after.end:
            raise Unreadable("it doesn't say where one part ends and the next begins. Add 'until' and an x")
        return [first, second._replace(conditions=(after._replace(start=handover), *second.conditions[1:]))]
    if all(is_course) and before.end == frame.end and before.start < after.start:
        return [first._replace(conditions=(*first.conditions[:-1], before._replace(end=after.start))), second]
    if is_course[0] and is_whole[0] and after.measure not in ("settling", "value"):
        raise Unreadable("it doesn't say where one part ends and the next begins. Add 'until' and an x")
    if after.measure == "peak" and after.start == frame.start and before.end < frame.end:
        return [first, second._replace(conditions=tuple(each._replace(start=before.end) for each in second.conditions))]
    return [first, second]


def _direction(condition: Condition) -> int:
    return condition.sign if condition.measure != "change" else 1 if condition.low >= 0 else -1


def _output(clause: Clause, frame: Frame, earlier: int | None) -> int:
    named = {int(word.value) for word in clause.words if word.tag == "output"}
    if len(named) > 1:
        raise Unreadable("a clause is about one y column at a time")
    if named or earlier is not None or len(frame.outputs) == 1:
        return named.pop() if named else earlier or 0
    units = {term.unit for amount in clause.amounts for term in amount.terms if term.unit}
    matching = [index for index, output in enumerate(frame.outputs) if output.unit in units]
    if len(matching) != 1:
        raise Unreadable(f"it must name one of {some(output.name for output in frame.outputs)}")
    return matching[0]


def _weight(slots: Slots) -> float:
    """The weakest hedge counts. "A 20% chance" is an 80% chance of the opposite."""
    weights = [HEDGES.get(word.tag, word.value) for word in slots.words if word.tag in (*HEDGES, "sure")]
    hedge, denial = slots.index("definitely"), slots.index("not")
    if denial < hedge <= denial + 1:
        raise Unreadable("it says how unsure you are, and not what you expect. Use 'maybe'")
    slots.take(*HEDGES, "sure")
    if slots.is_question or weights:
        slots.take("chance")
    weight = min(weights, default=PRIOR_TRUST)
    if not 0 <= weight <= 1:
        raise Unreadable("a chance lies between 0 and 100%")
    if weight < 0.5:
        slots.words.append(Word("not", "", 0, 0))
    return min(max(weight, 1 - weight), 0.999)


def _about_unknown(word: str, frame: Frame) -> str:
    if any(word.casefold() == name.casefold() for name in frame.others):
        return f"{word!r} is a field or an input, and a statement is about {some(each.name for each in frame.outputs)}"
    known = [" ".join(phrase) for phrase in (*frame.names, *lexicon().tags) if len(phrase) == 1]
    nearest = difflib.get_close_matches(word.casefold(), known, n=1, cutoff=0.8)
    return f"the reader doesn't know {word!r}" + (f" (did you mean {nearest[0]!r}?)" if nearest else "")


def _nearest(tokens: Sequence[Token], is_question: bool) -> list[str]:
    """The forms that share the rarest tags with the text."""
    tags, forms = {token.tag for token in tokens}, _tags_of_forms()
    rarity = {tag: 1 / math.fsum(tag in own for own in forms.values()) for own in forms.values() for tag in own}
    return sorted(forms, key=lambda form: -sum(rarity[tag] for tag in tags & forms[form]))[:3]


@functools.cache
def _tags_of_forms() -> dict[str, set[str]]:
    return {form: {token.tag for token in tokenise(form)} for form in FORMS}

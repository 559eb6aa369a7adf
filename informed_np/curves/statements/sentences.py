"""A text's statements or questions: its clauses, with what each takes over from its neighbours."""

import contextlib
import dataclasses
import difflib
import functools
import itertools
import math
import re
from collections.abc import Sequence

from informed_np.core import limits
from informed_np.core.errors import InputError, no_warnings, some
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
    "over",
    "stay",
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
_CUT = re.compile(r"(?:[,;.?]\s+|\s+(?=and |but ))(?:(?:and|but)\s+)?", re.IGNORECASE)
_EXTREMES = ("peak", "trough", "one_peak", "one_trough")
_NOT_CARRIED = {*HEDGES, "sure", "not", "ever", "output"}


def read(text: object, frame: Frame, is_question: bool = False) -> tuple[Statement, ...]:
    """Each statement has its own part of the text, where that part alone means the same.

    Several yes-or-no questions in one text become one, which asks for all of them together.
    """
    found = _read_whole(text, frame, is_question)
    cuts = [(0, 0), *(match.span() for match in _CUT.finditer(str(text))), (len(str(text)),) * 2]
    parts = {}
    if len(found) > 1 and len(cuts) <= limits.CONDITIONS:
        for first, last in sorted(itertools.combinations(cuts, 2), key=lambda pair: pair[0][1] - pair[1][0]):
            with contextlib.suppress(InputError), no_warnings():
                alone = _read_whole(str(text)[first[1] : last[0]], frame, is_question)
                parts |= {alone[0][1:]: alone[0]} if len(alone) == 1 else {}
    return tuple(parts.get(statement[1:], statement) for statement in found)


def _read_whole(text: object, frame: Frame, is_question: bool) -> tuple[Statement, ...]:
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
    found, output, earlier = list[Statement](), None, None
    for clause in clauses:
        output = _output(clause, frame, output)
        if earlier and _is_about_the_extreme(clause, earlier):
            extremes = [
                word._replace(tag=word.tag.removeprefix("one_"), index=-1)
                for word in earlier.words
                if word.tag in _EXTREMES
            ]
            words = [word._replace(tag="occur") if word.tag == "fall" else word for word in clause.words]
            clause = dataclasses.replace(clause, words=extremes + words)
        slots = Slots(clause, frame, output, is_question)
        weight = _weight(slots)
        statement = Statement(text, conditions_of(slots), weight)
        leads = bool(
            "comma" not in clause.joint
            and earlier
            and earlier.amounts
            and earlier.amounts[0].relation == "between"
            and earlier.amounts[0].index < min(w.index for w in earlier.words or clause.words or [Word("", "", 0, 0)])
        )
        earlier = clause
        if found and "then" in clause.joint:
            found[-1:] = _in_turn(found[-1], statement, frame, leads)
        else:
            found.append(statement)
    if is_question and all(condition.is_bounded for each in found for condition in each.conditions):
        return (Statement(text, tuple(condition for each in found for condition in each.conditions), PRIOR_TRUST),)
    return tuple(found)


def _joined(pieces: list[Clause], frame: Frame) -> list[Clause]:
    """A piece that is no clause by itself joins a neighbour, or borrows its words."""
    clauses, waiting, fronted = list[Clause](), None, list[Amount]()

    def heights(piece: Clause) -> list[Amount]:
        return [amount for amount in piece.amounts if _could_be_y(amount, frame)]

    def places(piece: Clause) -> list[Amount]:
        return [amount for amount in piece.amounts if not _could_be_y(amount, frame)]

    for piece in pieces:
        if waiting:
            piece, waiting, fronted = waiting.followed_by(piece), None, waiting.amounts
        elif piece.joint & {"stop", "then"}:
            fronted = []
        last = clauses[-1] if clauses and not piece.joint & {"stop", "question"} else None
        is_aside = piece.tags <= _ASIDES | ({"not", "ever"} if piece.amounts and last else set())
        is_aside |= piece.tags <= _ASIDES | {"be", "modal", "ask"} and not heights(piece)
        is_listed = bool(piece.joint & {"and", "but", "then"})
        if (
            last
            and "with" in piece.joint
            and last.tags <= {"time", "duration", "unit", "ask", "be", "start", "end"}
            and not last.amounts
        ):
            clauses[-1] = last.followed_by(piece)
        elif (
            last
            and is_aside
            and piece.amounts
            and piece.tags & {*HEDGES, "sure"}
            and last.tags & {"one_peak", "one_trough"}
        ):
            clauses.append(dataclasses.replace(piece, words=[*piece.words, Word("occur", "", 0, 0)]))
        elif not is_aside or (heights(piece) and "output" in piece.tags):
            if last and "and" in piece.joint and not places(piece):
                piece = dataclasses.replace(piece, amounts=[*fronted, *piece.amounts])
            clauses.append(piece)
        elif last and (
            heights(piece)
            and heights(last)
            or (is_listed and piece is pieces[-1] and places(piece) and places(last) and not _is_range(last, piece))
        ):
            # As in "the mean is above 5 early, and below 3 late".
            kept = [*([] if places(piece) else places(last)), *([] if heights(piece) else heights(last))]
            words = [
                word
                for word in last.words
                if word.tag not in _NOT_CARRIED
                or (word.tag in ("not", "ever") and not heights(piece) and not piece.tags & {"not"})
            ]
            clauses.append(Clause(piece.joint, words + piece.words, kept + piece.amounts))
        elif last and (not is_listed or piece is pieces[-1] or heights(piece)):
            clauses[-1] = last.followed_by(piece)
        elif heights(piece) and len(piece.amounts) > 1:
            clauses.append(piece)
        else:
            waiting = piece
    return [*clauses, waiting] if waiting else clauses


def _is_range(first: Clause, second: Clause) -> bool:
    """As in "after day 3 but before day 8"."""
    return {first.amounts[-1].lead, second.amounts[0].lead} in ({"after", "before"}, {"after", "by"})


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


def _is_about_the_extreme(clause: Clause, earlier: Clause) -> bool:
    """As in "it has one peak, and it comes early" or "..., which falls between 3 and 5"."""
    tags = clause.tags - {*HEDGES, "sure", "modal", "ask", "be"}
    is_placed = tags == {"occur"} or (
        tags == {"fall"}
        and "be" in clause.tags
        and [a.relation for a in clause.amounts] == ["between"]
        and not clause.amounts[0].lead
    )
    return is_placed and bool(earlier.tags & set(_EXTREMES))


def _in_turn(first: Statement, second: Statement, frame: Frame, first_leads: bool) -> list[Statement]:
    """After "then", a shape starts where the statement before it ended."""
    before, after = first.conditions[-1], second.conditions[0]
    is_whole = [(each.start, each.end) == (frame.start, frame.end) for each in (before, after)]
    turning = before.measure in ("reversal", "peak", "peak_time", "change") and after.measure in ("reversal", "change")
    is_open = all(is_whole) or (is_whole[1] and before.measure == "reversal" and first_leads)
    if turning and is_open and _direction(before) == -_direction(after) and before.output == after.output:
        shape = Condition("second_peak", before.output, before.start, before.end, _direction(before), high=0.0)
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

"""A text's statements or questions. Every word must find its use, or the text is refused."""

import contextlib
import itertools
from collections.abc import Sequence

from informed_np.core import limits
from informed_np.core.errors import InputError, about, no_warnings, some, warn
from informed_np.curves.statements.condition import Statement, Unreadable
from informed_np.curves.statements.doubts import check_numbers, check_words
from informed_np.curves.statements.ellipsis import whole_clauses
from informed_np.curves.statements.frame import Frame
from informed_np.curves.statements.hedges import taken_weight
from informed_np.curves.statements.meaning import conditions_of
from informed_np.curves.statements.named import JOINT, is_only_a_name, named_shapes
from informed_np.curves.statements.parameters import named_parameter
from informed_np.curves.statements.refusals import about_unknown, refusal
from informed_np.curves.statements.sequence import in_turn
from informed_np.curves.statements.slots import Slots
from informed_np.models.robust import PRIOR_TRUST
from informed_np.tables.names import is_time_unit
from informed_np.tables.parsing.units import convertible
from informed_np.text.english.grammar import Clause, Term, parse_clauses
from informed_np.text.english.lexicon import lexicon
from informed_np.text.english.tokens import UNKNOWN, Token, tokenise

_MOST_JOINTS = 16


def read(text: object, frame: Frame, is_question: bool = False) -> tuple[Statement, ...]:
    """Several yes-or-no questions in one sentence become one, which asks for all of them together."""
    what, example = ("question", "time to 10") if is_question else ("statement", "never falls")
    with about("question" if is_question else "expect", str(text)):
        if not isinstance(text, str) or not text.strip():
            raise InputError(f"A {what} is some words, such as {example!r}, not {text!r}.")
        limits.check(f"characters in a {what}", len(text), limits.TEXT_CHARACTERS)
        if (text, is_question) not in frame.known_texts:
            with no_warnings() as held:
                found = _read_with_names(text, frame, is_question)
            for message in dict.fromkeys(map(str, held)):
                warn(message)
            frame.known_texts[text, is_question] = found
    return frame.known_texts[text, is_question]


def _read_with_names(text: str, frame: Frame, is_question: bool) -> tuple[Statement, ...]:
    """A parameter's name comes before any other sense. Most shapes' come last, since "constant" has others."""
    if parameter := named_parameter(text, frame, is_question):
        return (parameter,)
    if is_only_a_name(text, frame) and (found := _with_shapes(text, frame, is_question)):
        return found
    try:
        found = _read_either_way(text, frame, is_question)
    except Unreadable:
        if found := _with_shapes(text, frame, is_question):
            return found
        raise
    return _with_own_words(found, frame, is_question) if len(found) > 1 else found


def _with_shapes(text: str, frame: Frame, is_question: bool) -> tuple[Statement, ...]:
    """Nothing, if no clause names a shape."""
    try:
        shapes, rest = named_shapes(text, frame, is_question)
    except Unreadable as reason:
        raise Unreadable(f"Can't read {text!r}: {reason}.") from None
    return (*shapes, *(_read_with_names(rest, frame, is_question) if shapes and rest.strip() else ()))


def _read_either_way(text: str, frame: Frame, is_question: bool) -> tuple[Statement, ...]:
    """A column may be named like a quantity, such as area. Only one sense may fit. One named loss is never a fall."""
    senses = {key: lexicon().tags.get(key, ()) for key, token in frame.names.items() if token.tag == "output"}
    plain = {
        key: token for key, token in frame.names.items() if not senses.get(key) or senses[key][0] in ("rise", "fall")
    }
    attempts = [tuple(tokenise(text, names, frame.is_unit, frame.spelling.decimal)) for names in (frame.names, plain)]
    readings, reasons = set[tuple[Statement, ...]](), list[object]()
    for tokens in dict.fromkeys(attempts):
        try:
            readings.add(_statements(text, tokens, frame, is_question))
        except Unreadable as reason:
            reasons.append(reason)
    if len(readings) != 1:
        ambiguous = "a word is both a column's name and a quantity's. Call the column 'it'"
        raise refusal(text, ambiguous if readings else reasons[0], attempts[0], is_question)
    return readings.pop()


def _with_own_words(found: tuple[Statement, ...], frame: Frame, is_question: bool) -> tuple[Statement, ...]:
    """Each statement gets the shortest part of the text that means the same alone, if there is one."""
    text, parts = found[0].text, dict[object, Statement]()
    joints = [(0, 0), *(match.span() for match in JOINT.finditer(text)), (len(text), len(text))][:_MOST_JOINTS]
    pieces = (text[first[1] : last[0]] for first, last in itertools.combinations(joints, 2))
    for piece in sorted(pieces, key=len, reverse=True):
        with contextlib.suppress(InputError), no_warnings():
            alone = _read_either_way(piece, frame, is_question)
            parts |= {alone[0][1:]: alone[0]} if len(alone) == 1 else {}
    return tuple(parts.get(statement[1:], statement) for statement in found)


def _statements(text: str, tokens: Sequence[Token], frame: Frame, is_question: bool) -> tuple[Statement, ...]:
    if unknown := [token.text for token in tokens if token.tag == UNKNOWN]:
        raise Unreadable(about_unknown(unknown[0], frame))
    if not is_question and any(token.tag in ("question", "when") for token in tokens):
        raise Unreadable("it is a question, which ask takes")
    for unit in (token.text.split()[-1] for token in tokens if token.tag == "duration"):
        if is_time_unit(unit) and frame.duration(Term("number", unit, 1.0, unit=unit)) != 1:
            raise Unreadable(f"answers are in {frame.axis.step_unit!r}, and not in {unit}. Ask 'how long'")
    tokens = [token for token in tokens if token.tag != "filler"]
    check_numbers(text, tokens, frame)
    check_words(tokens, frame)
    clauses = whole_clauses(parse_clauses(tokens), frame, is_question)
    if not clauses:
        raise Unreadable("it names no quantity or shape that the reader knows")
    found, output = list[Statement](), None
    for earlier, clause in zip([None, *clauses], clauses, strict=False):
        output = _output(clause, frame, output)
        slots = Slots(clause, frame, output, is_question)
        weight = taken_weight(slots)
        statement = Statement(text, conditions_of(slots), weight)
        if earlier and "then" in clause.joint:
            found[-1:] = in_turn(
                found[-1], statement, frame, "comma" not in clause.joint and _opens_with_range(earlier)
            )
        else:
            found.append(statement)
    conditions = tuple(condition for each in found for condition in each.conditions)
    is_one_question = is_question and not any("question" in clause.joint for clause in clauses)
    if is_one_question and all(condition.is_bounded for condition in conditions):
        return (Statement(text, conditions, PRIOR_TRUST),)
    return tuple(found)


def _opens_with_range(clause: Clause) -> bool:
    ranges = [amount.offset for amount in clause.amounts if amount.relation in ("between", "to")]
    return bool(ranges) and all(word.offset > ranges[0] for word in clause.words)


def _is_in(unit: str, own: str) -> bool:
    return bool(own) and convertible([unit, own])


def _output(clause: Clause, frame: Frame, earlier: int | None) -> int:
    """The y column that it names, or else that of the clause before it, or else the one in its unit."""
    named = {int(word.value) for word in clause.words if word.tag == "output"}
    if len(named) > 1:
        raise Unreadable("a clause is about one y column at a time")
    if named or earlier is not None or len(frame.outputs) == 1:
        return named.pop() if named else earlier or 0
    units = {term.unit for amount in clause.amounts for term in amount.terms if term.unit}
    matching = [index for index, output in enumerate(frame.outputs) if any(_is_in(unit, output.unit) for unit in units)]
    if len(matching) != 1:
        raise Unreadable(f"it must name one of {some(output.name for output in frame.outputs)}")
    return matching[0]

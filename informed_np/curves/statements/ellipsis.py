"""Whole clauses from the pieces between a sentence's commas and conjunctions, which often leave words out."""

import dataclasses

from informed_np.curves.statements.condition import Unreadable
from informed_np.curves.statements.frame import Frame
from informed_np.curves.statements.hedges import HEDGE_TAGS
from informed_np.text.english.grammar import Amount, Clause, Term, Word

# A piece with no other words than these is an aside, as "by day 3," and ", I think" are.
_ASIDES = {*HEDGE_TAGS, "chance", "overall", "over", "at", "in", "of", "output", "strict", "sharp", "slight", "unit"}
_AUXILIARIES, _DENIALS = {"be", "modal", "ask", "x_name"}, {"not", "ever"}
_BEFORE_WITH = {"time", "duration", "unit", "ask", "be", "start", "end"}  # As in "time with y above 5".
_VERBS = (
    "rise",
    "fall",
    "level_off",
    "peak",
    "trough",
    "reach",
    "exceed",
    "stay",
    "end",
    "dip",
    "speed_up",
    "slow_down",
)
_EXTREMES = {"peak": "peak", "trough": "trough", "one_peak": "peak", "one_trough": "trough"}


def whole_clauses(pieces: list[Clause], frame: Frame, is_question: bool) -> list[Clause]:
    clauses, fronted = list[Clause](), list[Amount]()
    waiting: Clause | None = None
    for piece in pieces:
        is_final = piece is pieces[-1]
        if waiting:
            piece, fronted = waiting.followed_by(piece), waiting.amounts
            waiting = None
        elif piece.joint & {"stop", "then"}:
            fronted = []
        last = clauses[-1] if clauses and not piece.joint & {"stop", "question"} else None
        heights, places = _parted(piece, frame)
        is_listed = bool(piece.joint & {"and", "but", "then"})

        if last and "with" in piece.joint and last.tags <= _BEFORE_WITH and not last.amounts:
            clauses[-1] = last.followed_by(piece)
        elif last and (is_question or "and" in piece.joint) and (again := _at_another_x(piece, last)):
            clauses.append(again)
        elif last and _is_about_an_extreme(piece, last, is_listed and is_final and not heights):
            clauses.append(_with_extreme(piece, last))
        elif not _is_aside(piece, heights, last, is_question):
            _check_denial(piece, last)
            # In "after day 5, it slows down and never falls", the place is of both.
            shared = fronted if last and "and" in piece.joint and not places else []
            clauses.append(dataclasses.replace(piece, amounts=[*shared, *piece.amounts]))
        elif last and _repeats(piece, last, frame, is_listed and is_final):
            clauses.append(_with_words_of(piece, last, frame))
        elif last and (not is_listed or is_final or heights):
            clauses[-1] = last.followed_by(piece)
        elif heights and places:
            clauses.append(piece)
        else:
            waiting = piece
    return [*clauses, waiting] if waiting else clauses


def _parted(clause: Clause, frame: Frame) -> tuple[list[Amount], list[Amount]]:
    """The amounts that could be of y, and those that are of x."""

    def is_x(term: Term) -> bool:
        try:
            return frame.dimension(term, 0) == "x"
        except Unreadable:  # It may be in another output's unit.
            return False

    heights = [a for a in clause.amounts if a.lead in ("", "at", "to", "by", "of") and not any(map(is_x, a.terms))]
    return heights, [amount for amount in clause.amounts if amount not in heights]


def _at_another_x(piece: Clause, last: Clause) -> Clause | None:
    """As in "the value at day 20 and 40"."""
    if piece.words or [(each.lead, each.relation) for each in piece.amounts] != [("", "is")] or not last.amounts:
        return None
    (term,), (*others, place) = piece.amounts[0].terms, last.amounts
    if (
        (place.lead, place.relation) != ("at", "is")
        or term.kind != "number"
        or place.terms[0].kind != "number"
        or term.unit
    ):
        return None
    moved = place._replace(terms=(place.terms[0]._replace(text=term.text, value=term.value),))
    return Clause(piece.joint, last.words, [*others, moved])


def _check_denial(piece: Clause, last: Clause | None) -> None:
    """In "does not rise and level off" a denial may reach both verbs. In "never falls and levels off" it does not."""
    if (
        last
        and piece.joint - {"then"} == {"and"}
        and "not" in last.tags
        and last.tags & {"modal", "can", "to"}
        and piece.words
    ):
        first = piece.words[0]
        if first.tag in _VERBS and not first.text.lower().split()[0].endswith(("s", "ed", "ing")):
            raise Unreadable("it is not clear how far its denial reaches. Make it two sentences")


def _is_aside(piece: Clause, heights: list[Amount], last: Clause | None, is_question: bool) -> bool:
    if "then" in piece.joint and not piece.amounts and piece.tags & {"sharp", "slight"}:
        return False  # "Quickly, then slowly"
    if heights:
        return piece.tags <= (_ASIDES - {"output"}) | (_DENIALS if last else set())
    if "output" in piece.tags and [amount.lead for amount in piece.amounts] == ["at"] and is_question:
        return False  # "The weight at day 20"
    return piece.tags <= _ASIDES | _AUXILIARIES | (set() if piece.amounts else {"stay"})


def _repeats(piece: Clause, last: Clause, frame: Frame, ends_a_list: bool) -> bool:
    """As in "the mean is above 5 early, and below 3 late", but not in "after day 3 but before day 8"."""
    (heights, places), (last_heights, last_places) = _parted(piece, frame), _parted(last, frame)
    if heights and last_heights:
        return True
    leads = {amount.lead for amount in (*last_places[-1:], *places[:1])}
    return bool(ends_a_list and places and last_places) and leads not in ({"after", "before"}, {"after", "by"})


def _with_words_of(piece: Clause, last: Clause, frame: Frame) -> Clause:
    """A denial carries over to another place, and not to another height."""
    (heights, places), (last_heights, last_places) = _parted(piece, frame), _parted(last, frame)
    dropped = {*HEDGE_TAGS, "output", *(_DENIALS if heights or "not" in piece.tags else ())}
    amounts = [
        *([] if places or "then" in piece.joint else last_places),
        *([] if heights else last_heights),
        *piece.amounts,
    ]
    return Clause(piece.joint, [word for word in last.words if word.tag not in dropped] + piece.words, amounts)


def _is_about_an_extreme(piece: Clause, last: Clause, ends_with_place: bool) -> bool:
    """As in "one peak, probably early", "..., and it comes late" and "..., and it falls between 3 and 5"."""
    verbs, hedges = piece.tags - {*HEDGE_TAGS, *_AUXILIARIES}, piece.tags & set(HEDGE_TAGS)
    if not (last.tags & set(_EXTREMES) and piece.amounts):
        return False
    if verbs == {"fall"}:
        return "be" in piece.tags and [(each.lead, each.relation) for each in piece.amounts] in (
            [("", "between")],
            [("", "to")],
        )
    if ends_with_place and not verbs and [amount.lead for amount in last.amounts] == [""]:
        return True  # "The peak is below 160 and before 60 min"
    return verbs == {"occur"} or bool(hedges and not verbs and (last.amounts or last.tags & {"one_peak", "one_trough"}))


def _with_extreme(piece: Clause, last: Clause) -> Clause:
    extremes = [word._replace(tag=_EXTREMES[word.tag], offset=-2) for word in last.words if word.tag in _EXTREMES]
    words = [word for word in piece.words if word.tag not in ("fall", "occur")]
    return dataclasses.replace(piece, words=[*extremes, Word("occur", "", 0, -1), *words])

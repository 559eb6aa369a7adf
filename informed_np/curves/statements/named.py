"""Clauses that name a shape of the general model, such as "logistic"."""

import itertools
import math
import re
from collections.abc import Sequence

from informed_np.curves.statements.condition import SHAPE, Condition, Statement, Unreadable
from informed_np.curves.statements.frame import Frame
from informed_np.curves.statements.hedges import HEDGE_TAGS, SUREST, WEIGHTS
from informed_np.models.robust import PRIOR_TRUST
from informed_np.text.english.grammar import Term, parse_clauses
from informed_np.text.english.tokens import Token, tokenise

_GROWS, _DECAYS = r"(?:grow|ris|increas)\w*", r"(?:decay|declin|fall|decreas|drop)\w*"
_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
_TWO_PHASE = r"two[ -]phase"
_UNIT = r"[^\W\d_]+"
_CALENDAR = {"hourly": "hour", "daily": "day", "diurnal": "day", "weekly": "week", "yearly": "year", "annual": "year"}
_CYCLE = r"(?:repeat\w*(?: itself)?|cycl\w*|oscillat\w*|periodic\w*|rhythm\w*|seasonal\w*|sinusoid\w*)"
_LENGTH = rf"(?P<size>{_NUMBER}) ?(?P<unit>{_UNIT})?"
_PERIODS = [
    rf"(?:{_CYCLE},? )?(?:with |has )?(?:an? |its |the )?period (?:of |is |= ?)?{_LENGTH}",
    rf"{_CYCLE} (?:every|each|once an?) (?:(?P<size>{_NUMBER}) ?)?(?P<unit>{_UNIT})?",
    rf"(?P<size>{_NUMBER})[ -]?(?P<unit>{_UNIT})[ -](?:{_CYCLE}|period)\b(?! \d)",
    rf"(?P<unit>{'|'.join(_CALENDAR)}) (?:{_CYCLE}|pattern)",
    rf"{_CYCLE} (?P<unit>{'|'.join(_CALENDAR)})",
]
# With the shapes that each stands for. A pattern that holds another comes before it.
_NAMES: list[tuple[str, tuple[str, ...]]] = [
    (rf"(?:{_TWO_PHASE}|bi-?phasic|(?:bi-?|double[ -])exponential)(?: decay)?", ("two-phase decay",)),
    (rf"exponential {_DECAYS}|{_DECAYS} exponentially|first[ -]order (?:decay|elimination)", ("exponential decay",)),
    (rf"exponential {_GROWS}|{_GROWS} exponentially", ("exponential growth",)),
    (r"exponential", ("exponential growth", "exponential decay")),
    (r"logistic(?:ally)?", ("logistic",)),
    (r"gompertz(?:ian)?", ("Gompertz",)),
    (r"hill(?: equation)?", ("Hill",)),
    (r"sigmoid(?:al)?|s[ -]shaped?|s[ -]curve", ("logistic", "Gompertz", "Hill")),
    (r"saturati(?:on|ng)|michaelis[ –-]menten|hyperbolic", ("saturation",)),
    (r"power[ -]law", ("power law",)),
    (r"logarithmic(?:ally)?", ("logarithmic",)),
    (r"linear(?:ly)?|straight line", ("linear",)),
    (r"pulse|bell[ -]shaped?|bell curve", ("pulse",)),
    (r"(?:wears? with an? )?knee", ("knee",)),
    (r"dip|u[ -]shaped?", ("dip",)),
    (r"constant", ("constant",)),
    (_CYCLE, ("cycle",)),
]
_IDLE = re.compile(
    r"\b(?:curve|shaped?|function|model|law|like|looks?|follows?|kinetics|trend|either|n?or|with)\b", re.I
)
_IDLE_TAGS = {"be", "it", "output", "question", "stop", "comma", "do", "will", "chance", "ask", "filler"}
JOINT = re.compile(r"(?:[,;.?]\s+|\s+(?=and |but ))(?:(?:and|but)\s+)?", re.IGNORECASE)
_ONE = rf"\b(?:{'|'.join(pattern for pattern, _ in _NAMES)})\b"
_EITHER = re.compile(rf"(?:{_ONE},\s+)+(?=(?:{_ONE}\s+)?n?or\s+(?:an? )?{_ONE})", re.IGNORECASE)
_MARK = "\0"  # Stands where a name was.
# What a shape is called when it falls. Any other keeps its name, if it can fall.
_FALLING = {"saturation": ("exponential decay", "two-phase decay", "power law")}
_ONE_WAY = {
    "exponential growth": 1,
    "exponential decay": -1,
    "two-phase decay": -1,
    "pulse": 0,
    "dip": 0,
    "constant": 0,
}


def named_shapes(text: str, frame: Frame, is_question: bool) -> tuple[list[Statement], str]:
    """The clauses that name a shape, and the rest of the text."""
    found, rest = [], ""
    lists = [match.span() for match in _EITHER.finditer(text)]  # The commas of "a, b or c" part no clauses.
    inner = [m.span() for m in JOINT.finditer(text) if not any(first <= m.start() < end for first, end in lists)]
    joints = [(0, 0), *inner, (len(text), len(text))]
    for before, after in itertools.pairwise(joints):
        if statement := _shape(text[before[1] : after[0]], frame, is_question):
            found.append(statement)
        else:
            rest += text[before[0 if rest else 1] : after[0]]
    if found and re.search(r"\b(?:then|after that|afterwards)\b", rest, re.IGNORECASE):
        raise Unreadable("a shape is named for the whole curve, so nothing comes after it")
    return found, rest


def is_only_a_name(text: str, frame: Frame) -> bool:
    """Whether a shape's name should win over any other sense of its words, as "Hill" over a hill."""
    return bool(
        re.search(_TWO_PHASE, text, re.I) or (frame.names_shapes and re.search(r"\b(?:hill|dip)\b", text, re.I))
    )


def is_shape_word(word: str) -> bool:
    return any(re.fullmatch(pattern, word, re.IGNORECASE) for pattern, _ in _NAMES)


def _shape(text: str, frame: Frame, is_question: bool) -> Statement | None:
    words, names, period = " ".join(text.split()), list[str](), 0.0
    for pattern in _PERIODS:
        if match := re.search(rf"\b{pattern}", words, re.IGNORECASE):
            names, period, words = ["cycle"], _period(match, frame), words.replace(match[0], _MARK, 1)
            break
    for pattern, own in _NAMES:
        words, count = re.subn(rf"\b(?:{pattern})\b", _MARK, words, flags=re.IGNORECASE)
        names += own if count else ()
    if not names:
        return None
    between = words.split(_MARK)[1:-1]
    tokens = tokenise(_IDLE.sub(" ", words.replace(_MARK, " ")), frame.names, frame.is_unit, frame.spelling.decimal)
    tags = [token.tag for token in tokens]
    weight, others = _weight([token for token in tokens if token.tag not in (*_IDLE_TAGS, "rise", "fall", "not")])
    if others or ("rise" in tags and "fall" in tags) or tags.count("not") > 1:
        return None
    if not frame.names_shapes:
        raise Unreadable("only the general model, which needs no folder, knows shapes by name. Say what the curve does")
    if "question" in tags and not is_question:
        raise Unreadable("it is a question, which ask takes")
    if period and (len(set(names)) > 1 or is_question or "not" in tags):
        raise Unreadable("a period can only be stated, and by itself. Ask 'is it periodic?'")
    if any(not re.fullmatch(r"\s*(?:,|,? ?n?or)\s*(?:an? )?", words, re.IGNORECASE) for words in between):
        raise Unreadable("a curve has one shape. Name it alone, or join those that it may have by 'or'")
    sign = 1 if "rise" in tags else -1 if "fall" in tags else 0
    names = [each for name in names for each in (_FALLING.get(name, (name,)) if sign < 0 else (name,))]
    if sign and not (names := [name for name in names if _ONE_WAY.get(name, sign) == sign]):
        raise Unreadable(f"that shape can't be said to {'rise' if sign > 0 else 'fall'}. Give its name alone")
    if frame.shapes_of_log and (signs := {_ONE_WAY[name] for name in names if name.startswith("exponential")}):
        if len(names) > len(signs):
            raise Unreadable("with log_y, an exponential is named by itself")
        names, sign = ["linear"], sum(signs)
    outside = ("not" in tags) != (weight < 0.5)
    condition = Condition(SHAPE, 0, frame.start, frame.end, sign, period, 0.5, outside=outside)
    weight = PRIOR_TRUST if is_question else min(max(weight, 1 - weight), SUREST)
    return Statement(text.strip(), (condition._replace(names=tuple(dict.fromkeys(names))),), weight)


def _weight(tokens: Sequence[Token]) -> tuple[float, bool]:
    """Of any hedges, and whether other words are left."""
    clauses = parse_clauses(list(tokens)) if tokens and all(token.tag != "unknown" for token in tokens) else []
    words = [word for clause in clauses for word in clause.words]
    is_hedged = bool(words) and all(word.tag in HEDGE_TAGS for word in words) and not any(c.amounts for c in clauses)
    weights = [WEIGHTS.get(word.tag, word.value) for word in words] if is_hedged else []
    return min(weights, default=PRIOR_TRUST), bool(tokens) and not (is_hedged and 0 <= min(weights) <= 1)


def _period(match: re.Match[str], frame: Frame) -> float:
    size, unit = match.groupdict().get("size"), match["unit"] or ""
    unit = _CALENDAR.get(unit.casefold(), unit)
    if not (size or unit) or (unit and not frame.is_unit(unit) and frame.dimension(_length(1, unit), 0) != "x"):
        raise Unreadable("a period is a number with any unit, as in 'repeats every 24'")
    if not size and not frame.axis.step_unit:
        raise Unreadable(f"{frame.axis.name!r} has no unit, so give the period as a number")
    period = frame.duration(_length(float(size or 1), unit))
    if not 0 < period < math.inf:
        raise Unreadable("a period is longer than 0")
    return period


def _length(size: float, unit: str) -> Term:
    return Term("number", f"{size:g} {unit}", size, unit=unit)

"""The grammar of amounts and places, and the clauses that they stand in.

English orders a clause's parts freely, so a clause is kept as its words and phrases. Only a phrase, such as "between
hours 2 and 8" or "in the last third", has a grammar. It is written in pyparsing, over the tokens' tags.
"""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import pyparsing as pp
from pyparsing import FollowedBy, Opt

from informed_np.text.english.tokens import Token

POSITIONS = {"start": 0.0, "early": 0.0, "middle": 0.5, "end": 1.0, "late": 1.0}
JOINTS = ("with", "stop", "question", "comma", "and", "but", "then")
_FRACTIONS = {"half": 2, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "tenth": 10}
_ORDINALS = {"first": 0, "start": 0, "second": 1, "third": 2, "fourth": 3, "last": -1, "end": -1}
_RELATIONS = {"or_more": "at_least", "or_less": "at_most", "or_so": "about"}


class Term(NamedTuple):
    """One number or place, by its `kind`: a token's tag, or `share` for the stretch of x from `value` to `until`.

    A number has a `unit` and perhaps another that it is `per`. It `is_point` if named as one, as in "day 3". A `side`
    picks the start, middle or end of a month or a daytime, or says that a number counts from the curve's start or end.
    """

    kind: str
    text: str
    value: float = 0.0
    until: float = 0.0
    unit: str = ""
    per: str = ""
    is_point: bool = False
    side: str = ""


class Amount(NamedTuple):
    """`lead` is its preposition. `relation` is a comparison's tag, `to` for "3 to 5", or `is`.

    `offset` is the index of its first token.
    """

    lead: str
    relation: str
    terms: tuple[Term, ...]
    offset: int = 0


class Word(NamedTuple):
    """For a hedge in figures, the tag is `sure` and the value its probability."""

    tag: str
    text: str
    value: float
    offset: int


@dataclasses.dataclass
class Clause:
    """`joint` has the tags of the words and marks that come before it."""

    joint: set[str]
    words: list[Word]
    amounts: list[Amount]

    def followed_by(self, other: "Clause") -> "Clause":
        return Clause(self.joint | (other.joint & {"then"}), self.words + other.words, self.amounts + other.amounts)

    @property
    def tags(self) -> set[str]:
        return {word.tag for word in self.words}


def parse_clauses(tokens: Sequence[Token]) -> list[Clause]:
    """Cut at every joint outside a phrase, so a piece such as "by day 3," is a clause of its own."""
    line = " ".join(f"{token.tag}:{index}" for index, token in enumerate(tokens))
    clauses = [Clause({"stop"}, [], [])]
    for build in _phrases(line):
        item, last = build(tokens), clauses[-1]
        if isinstance(item, Amount):
            last.amounts.append(item)
        elif item.tag == "afterwards":
            last.joint.add("then")
        elif item.tag not in JOINTS:
            last.words.append(item)
        elif last.words or last.amounts:
            clauses.append(Clause({item.tag}, [], []))
        else:
            last.joint.add(item.tag)
    return [clause for clause in clauses if clause.words or clause.amounts]


@functools.lru_cache(1024)
def _phrases(line: str) -> tuple[Callable[[Sequence[Token]], Any], ...]:
    return tuple(_sentence().parse_string(line, parse_all=True))


def _tag(*tags: str) -> pp.ParserElement:
    return pp.Regex(rf"(?:{'|'.join(tags)}):\d+").set_parse_action(_rule_of_token)


# Actions take all three arguments. Otherwise pyparsing tries how many, which two threads can't do at once.
def _rule_of_token(text: str, place: int, found: pp.ParseResults) -> Callable[[Sequence[Token]], Word]:
    index = int(found[0].partition(":")[2])
    return lambda tokens: Word(*tokens[index][:3], index)


def _rule(pattern: pp.ParserElement, build: Callable[..., Any]) -> pp.ParserElement:
    """A match becomes a function of the tokens, so one grammar serves every text. Named parts are its arguments."""

    def action(found: pp.ParseResults) -> Callable[[Sequence[Token]], Any]:
        named = {name: part[0] if isinstance(part, pp.ParseResults) else part for name, part in found.items()}
        return lambda tokens: build(tokens, **{name: part(tokens) for name, part in named.items()})

    return pp.Group(pattern).set_parse_action(lambda text, place, found: action(found[0]))


def _number(
    tokens: Sequence[Token],
    number: Word,
    name: Word | None = None,
    unit: Word | None = None,
    times: Word | None = None,
    per: Word | None = None,
) -> Term:
    written = unit or (name if name and name.tag == "unit" else None)
    text = "·".join(word.text for word in (written, times) if word)
    return Term("number", number.text, number.value, 0, text, per.text if per else "", name is not None)


def _moment(tokens: Sequence[Token], word: Word, side: Word | None = None) -> Term:
    if word.tag in POSITIONS:
        return Term("position", word.text, POSITIONS[word.tag])
    return Term(word.tag, word.text, word.value, tokens[word.offset].until, side=side.tag if side else "")


def _share(tokens: Sequence[Token], part: Word, which: Word | None = None, count: Word | None = None) -> Term:
    size = (count.value if count else 1) / (100 if part.tag == "percent" else _FRACTIONS[part.tag])
    if which is None:
        return Term("share", part.text, size, size)
    if which.tag == "middle":
        return Term("share", part.text, 0.5 - size / 2, 0.5 + size / 2)
    first = 1 - size if _ORDINALS[which.tag] < 0 else _ORDINALS[which.tag] * size
    return Term("share", part.text, first, first + size)


def _stretch(tokens: Sequence[Token], which: Word, unit: Word | None = None, count: Word | None = None) -> Term:
    side = "end" if _ORDINALS[which.tag] < 0 else "start"
    return Term("stretch", which.text, count.value if count else 1.0, unit=unit.text if unit else "", side=side)


def _amount(relation: str) -> Callable[..., Amount]:
    def build(tokens: Sequence[Token], a: Term, b: Term | None = None, word: Word | None = None) -> Amount:
        found = relation or (_RELATIONS.get(word.tag, word.tag) if word else "is")
        return Amount("", found, (a,) if b is None else (a, b))

    return build


def _led(
    tokens: Sequence[Token], here: int, amount: Amount, lead: Word | None = None, after: Word | None = None
) -> Amount:
    tails = {"onward": "after", "at": "after", "or_later": "after", "or_earlier": "by"}
    found = tails[after.tag] if after else lead.tag if lead else ""
    return amount._replace(lead="in" if found == "over" else found, offset=here)


def _number_rule() -> pp.ParserElement:
    """As "5", "day 5", "5 mg/L", "5 g a day" and "5 g days"."""
    name, word = _tag("unit", "x_name")("name"), _tag("measure", "percent", "unit", "x_name")
    # In "5 day 8" the word names the next number, and in "5 days 8 g" it does not.
    unit = _tag("measure", "percent")("unit") | word("unit") + ~(_tag("number") + ~word)
    product, quotient = word("times") + ~_tag("number"), _tag("per") + word("per")
    return _rule(
        Opt(name + Opt(_tag("be"))) + _tag("number")("number") + Opt(unit) + Opt(product) + Opt(quotient), _number
    )


def _measured_rule() -> pp.ParserElement:
    """A number, a date, a time of day, or a stretch such as "the last third" or "the first 2 hours"."""
    side, count, unit = (
        _tag("first", "start", "last", "end"),
        _tag("number")("count"),
        _tag("measure", "unit", "x_name"),
    )
    nth = (side | _tag("second", "third", "fourth", "middle"))("which") + Opt(count) + _tag(*_FRACTIONS)("part")
    of_the_way = Opt(count) + _tag("third", "quarter", "fourth")("part") + Opt(_tag("of")) + Opt(_tag("in", "to"))
    share = _rule(nth | side("which") + count + _tag("percent")("part") | of_the_way, _share)
    one_unit = _tag("first", "last", "end")("which") + unit("unit") + ~_tag("number")
    stretch = _rule(side("which") + count + Opt(unit("unit")) | one_unit, _stretch)
    period = Opt(_tag(*POSITIONS)("side") + Opt(_tag("of", "in"))) + _tag("date", "daytime")("word")
    return share | stretch | _rule(period | _tag("figures", "clock")("word"), _moment) | _number_rule()


def _position_rule() -> pp.ParserElement:
    """As "the end", "halfway" and "the start of the day"."""
    of_what = Opt(_tag("of") + ~_tag("number")) + Opt(_tag("unit", "x_name") + ~_tag("number"))
    return _rule(Opt(_tag("in") + FollowedBy(_tag("middle"))) + _tag(*POSITIONS)("word") + of_what, _moment)


def _comparison_rule(measured: pp.ParserElement, position: pp.ParserElement) -> pp.ParserElement:
    """Without a word that leads to it, "end" is no place but a verb, as in "it ends at 5"."""
    a, b, term, number = measured("a"), measured("b"), measured | position, _number_rule()("b")
    loose, joint = Opt(_tag("about", "exactly")), pp.OneOrMore(_tag("and", "but", "comma"))
    low, high = _tag("above", "over", "at_least"), _tag("below", "at_most")
    halfway = FollowedBy(Opt(_tag("in")) + _tag("middle")) + position("a")
    forms = [
        ("between", _tag("between") + loose + term("a") + _tag("and", "to") + loose + term("b")),
        ("outside", _tag("outside") + term("a") + _tag("and", "to") + term("b")),
        ("between", low + a + joint + high + b | high + b + joint + low + a),
        (
            "around",
            _tag("within") + number + _tag("of") + a | loose + a + Opt(_tag("comma")) + _tag("plus_minus") + number,
        ),
        ("", (low | high)("word") + loose + (a | halfway) + Opt(_tag("or_so"))),
        ("to", Opt(_tag("within")) + loose + a + _tag("to") + loose + b),
        ("", loose + a + _tag("or_more", "or_less", "or_so", "at_least", "at_most")("word") + ~(loose + measured)),
        ("", _tag("about", "exactly", "within")("word") + loose + term("a")),
        ("", a | FollowedBy(_tag("early", "late", "middle")) + position("a")),
    ]
    whole = _rule(_tag("start") + _tag("to") + _tag("end"), lambda _: Amount("", "is", (Term("share", "all", 0, 1),)))
    signed = _rule(_tag("positive", "negative")("word"), _signed)
    return pp.MatchFirst([whole, signed, *(_rule(form, _amount(relation)) for relation, form in forms)])


def _hedge_rule() -> pp.ParserElement:
    """As "80% sure" and "with probability 0.8"."""
    number, percent = _tag("number")("number"), _tag("percent")
    before = Opt(_tag("about")) + number + percent + _tag("definitely", "probably", "chance")
    after = _tag("chance") + Opt(_tag("of", "be")) + number + (percent | FollowedBy(_tag(*JOINTS)) | pp.StringEnd())
    return _rule(before | after, _sure)


@functools.cache
def _sentence() -> pp.ParserElement:
    measured, position, any_word = _measured_rule(), _position_rule(), _tag(r"\w+")
    comparison, term = (
        _comparison_rule(measured, position),
        Opt(_tag("about", "exactly")).suppress() + (measured | position),
    )
    span = _rule(term("a") + Opt(_tag("onward")) + _tag("to", "until") + term("b"), _amount("between"))
    period = ~_number_rule() + measured("a")
    lead = _tag("at", "in", "by", "before", "after", "since", "from", "to", "until", "for", "of")("lead")
    tail = Opt(_tag("onward", "or_later", "or_earlier")("after"))
    forms = [
        _tag("from", "since")("lead") + span("amount"),
        _tag("from") + _rule(term("a"), _amount(""))("amount") + _tag("at")("after") + ~term,  # "From day 3 on"
        Opt(_tag("in", "within")) + span("amount") + _tag("range"),
        _tag("over")("lead") + (span | _rule(period, _amount("")))("amount"),
        lead
        + Opt(_tag("after") | _tag("time") + FollowedBy(_tag("number")))
        + (comparison | _rule(position("a"), _amount("")))("amount")
        + tail,
        comparison("amount") + tail,
    ]
    here = FollowedBy(_rule(any_word("word"), lambda _, word: word.offset)("here"))
    return pp.ZeroOrMore(_hedge_rule() | _rule(here + pp.MatchFirst(forms), _led) | any_word)


def _sure(tokens: Sequence[Token], number: Word) -> Word:
    is_percent = number.value > 1 or any(token.tag == "percent" for token in tokens[number.offset + 1 :][:1])
    return Word("sure", number.text, number.value / (100 if is_percent else 1), number.offset)


def _signed(tokens: Sequence[Token], word: Word) -> Amount:
    return Amount("", "above" if word.tag == "positive" else "below", (Term("zero", word.text),))

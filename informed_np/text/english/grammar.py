"""The grammar of amounts and places, and the clauses that they stand in.

English orders a clause's parts freely, so a clause is kept as its words and its phrases. Only a phrase, such as "between
hours 2 and 8" or "in the last third", has a grammar. It is written in pyparsing, over the tokens' tags.
"""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import pyparsing as pp

from informed_np.text.english.tokens import Token

POSITIONS = {"start": 0.0, "early": 0.0, "middle": 0.5, "end": 1.0, "late": 1.0}
JOINTS = ("with", "stop", "question", "comma", "and", "but", "then")
_FRACTIONS = {"half": 2, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "tenth": 10}
_ORDINALS = {"first": 0, "start": 0, "second": 1, "third": 2, "fourth": 3, "last": -1, "end": -1}
_RELATIONS = {"or_more": "at_least", "or_less": "at_most", "or_so": "about", "over": "above"}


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
    """`lead` is its preposition. `relation` is a comparison's tag, or `is`. `index` is its first token's."""

    lead: str
    relation: str
    terms: tuple[Term, ...]
    index: int = 0


class Word(NamedTuple):
    """For a hedge in figures, the tag is `sure` and the value its probability."""

    tag: str
    text: str
    value: float
    index: int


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
    for build in _sentence().parse_string(line, parse_all=True):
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


def _tag(*tags: str) -> pp.ParserElement:
    return pp.Regex(rf"(?:{'|'.join(tags)}):\d+").set_parse_action(_rule_of_token)


def _rule_of_token(found: pp.ParseResults) -> Callable[[Sequence[Token]], Word]:
    index = int(found[0].partition(":")[2])
    return lambda tokens: Word(*tokens[index][:3], index)


def _rule(pattern: pp.ParserElement, build: Callable[..., Any]) -> pp.ParserElement:
    """A match becomes a function of the tokens, so that one grammar serves every text. Named parts are its arguments."""

    def action(found: pp.ParseResults) -> Callable[[Sequence[Token]], Any]:
        named = {name: part[0] if isinstance(part, pp.ParseResults) else part for name, part in found.items()}
        return lambda tokens: build(tokens, **{name: part(tokens) for name, part in named.items()})

    return pp.Group(pattern).set_parse_action(lambda found: action(found[0]))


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
    return Term(word.tag, word.text, word.value, tokens[word.index].until, side=side.tag if side else "")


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
    return amount._replace(lead="in" if found == "over" else found, index=here)


@functools.cache
def _sentence() -> pp.ParserElement:
    maybe, tag = pp.Opt, _tag
    percent, any_word = tag("percent"), tag(r"\w+")
    name, unit = tag("unit", "x_name"), tag("measure", "percent", "unit", "x_name")
    number = _rule(
        maybe(name("name") + maybe(tag("be"))) + tag("number")("number") + maybe(tag("measure", "percent")("unit") | unit("unit") + ~(tag("number") + ~unit))
        + maybe(unit("times") + ~tag("number"))
        + maybe(tag("per") + tag("unit", "x_name", "measure")("per")),
        _number,
    )  # fmt: skip
    fraction, side = tag(*_FRACTIONS), tag("first", "start", "last", "end")
    share = _rule(
        (side | tag("second", "third", "fourth", "middle"))("which") + maybe(tag("number")("count")) + fraction("part")
        | side("which") + tag("number")("count") + percent("part")
        | maybe(tag("number")("count"))
        + tag("third", "quarter", "fourth")("part")
        + maybe(tag("of"))
        + maybe(tag("in", "to")),
        _share,
    )
    stretch = _rule(
        side("which") + tag("number")("count") + maybe(unit("unit"))
        | tag("first", "last", "end")("which") + unit("unit") + ~tag("number"),
        _stretch,
    )
    dated = _rule(
        maybe(tag(*POSITIONS)("side") + maybe(tag("of", "in"))) + tag("date", "daytime")("word")
        | tag("figures", "clock")("word"),
        _moment,
    )
    position = _rule(
        maybe(tag("in") + pp.FollowedBy(tag("middle")))
        + tag(*POSITIONS)("word")
        + maybe(tag("of") + ~tag("number"))
        + maybe(name + ~tag("number")),
        _moment,
    )
    measured = share | stretch | dated | number
    term = measured | position
    halfway = _rule(pp.FollowedBy(maybe(tag("in")) + tag("middle")) + position("a"), lambda _, a: a)
    loose = maybe(tag("about", "exactly"))
    low, high = tag("above", "over", "at_least"), tag("below", "at_most")
    comparison = (
        _rule(tag("between") + loose + term("a") + tag("and", "to") + loose + term("b"), _amount("between"))
        | _rule(tag("outside") + term("a") + tag("and", "to") + term("b"), _amount("outside"))
        | _rule(
            low + measured("a") + pp.OneOrMore(tag("and", "but", "comma")) + high + measured("b"), _amount("between")
        )
        | _rule(
            high + measured("b") + pp.OneOrMore(tag("and", "but", "comma")) + low + measured("a"), _amount("between")
        )
        | _rule(tag("within") + number("b") + tag("of") + measured("a"), _amount("around"))
        | _rule(loose + measured("a") + maybe(tag("comma")) + tag("plus_minus") + number("b"), _amount("around"))
        | _rule(
            (low | high)("word") + loose + (measured | halfway)("a") + maybe(tag("or_so")),
            _amount(""),
        )
        | _rule(
            maybe(tag("within")) + loose + measured("a") + tag("to", "until") + loose + measured("b"),
            _amount("between"),
        )
        | _rule(tag("start") + tag("to") + tag("end"), lambda tokens: Amount("", "is", (Term("share", "whole", 0, 1),)))
        | _rule(
            loose
            + measured("a")
            + tag("or_more", "or_less", "or_so", "at_least", "at_most")("word")
            + ~(loose + measured),
            _amount(""),
        )
        | _rule(tag("about", "exactly", "within")("word") + loose + term("a"), _amount(""))
        | _rule(measured("a") | pp.FollowedBy(tag("early", "late", "middle")) + position("a"), _amount(""))
        | _rule(tag("positive", "negative")("word"), _signed)
    )
    lead = tag("at", "in", "by", "before", "after", "since", "from", "to", "until", "for", "of")
    span = _rule(
        loose + term("a") + maybe(tag("onward")) + tag("to", "until", "at_most") + loose + term("b"), _amount("between")
    )
    here = pp.FollowedBy(_rule(any_word("word"), lambda _, word: word.index)("here"))
    tail = maybe(tag("onward", "or_later", "or_earlier")("after"))
    amount = _rule(
        here + (
            tag("from", "since")("lead") + span("amount")
            | tag("from")("lead") + _rule(loose + term("a"), _amount(""))("amount") + tag("at")("after") + ~(loose + term)
            | maybe(tag("in", "within")) + span("amount") + tag("range")
            | tag("over")("lead") + (span | _rule((share | stretch | dated)("a"), _amount("")))("amount")
            | lead("lead") + maybe(tag("after")) + (comparison | _rule(position("a"), _amount("")))("amount") + tail
            | comparison("amount") + tail
        ),
        _led,
    )  # fmt: skip
    sure = tag("definitely", "probably", "chance")
    hedge = _rule(
        maybe(tag("about")) + tag("number")("number") + percent + sure
        | tag("chance")
        + maybe(tag("of", "be"))
        + tag("number")("number")
        + (percent | pp.FollowedBy(tag(*JOINTS)) | pp.StringEnd()),
        lambda tokens, number: Word("sure", number.text, number.value / (100 if number.value > 1 else 1), number.index),
    )
    return pp.ZeroOrMore(hedge | amount | any_word)


def _signed(tokens: Sequence[Token], word: Word) -> Amount:
    return Amount("", "above" if word.tag == "positive" else "below", (Term("zero", word.text),))

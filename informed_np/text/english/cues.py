"""A text as a row of cues, read leniently: places along x, numbers, and the words that shape or join them."""

import difflib
import functools
import importlib.resources
import re
import tomllib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from informed_np.text.english.lexicon import Phrase, lexicon, phrases_of
from informed_np.text.english.respelling import plain_numbers
from informed_np.text.english.tokens import UNKNOWN, Date, Token, tokenise
from informed_np.text.numbers import parse_text

PLACES = ("share", "daytime", "time")
_SIDES = {
    "start": (0.0, 0.2), "first": (0.0, 0.2), "early": (0.0, 0.3), "middle": (0.4, 0.6), "late": (0.7, 1.0),
    "last": (0.8, 1.0), "end": (0.8, 1.0),
}  # fmt: skip
_HOURS = {"s": 1 / 3600, "mi": 1 / 60, "h": 1.0, "d": 24.0, "w": 168.0, "mo": 730.5, "y": 8766.0}
_WEEKDAY = re.compile(r"\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun|to)day|tomorrow)(?:['’]s)?\b", re.IGNORECASE)
_ONE = re.compile(r"(?<!minus )\bone\b(?! (?:degree|below|third|quarter))", re.IGNORECASE)
_READING = re.compile(r"(?<=\d)(?= (?:in the|this|tonight)\b)", re.IGNORECASE)
_DAWN, _LATE_MORNING, _EVENING = 0.15, 0.45, 0.75  # As shares of a day.


class Cue(NamedTuple):
    """A place lasts from `value` to `until`: in shares of x or of a day, or in hours if it is a `time`.

    A number's `text` is its unit.
    """

    tag: str
    text: str
    value: float = 0.0
    until: float = 0.0

    @property
    def centre(self) -> float:
        return (self.value + self.until) / 2


def read_cues(text: str, decimal: str | None = None) -> list[Cue]:
    """Any text is read. A word that is not known stays as a cue that means nothing."""
    text = re.sub(r"\bmay\b", "might", plain_numbers(text))  # Or "8 may seem mild" would hold a date.
    text = _READING.sub(" just", text)  # A filler keeps the 6 of "6 in the morning" from being read as a time.
    if re.search(r"\d", text):  # Among digits, "one" is a pronoun.
        text = _ONE.sub("", text)
    text = re.sub(r"[A-Za-z]{6,}", lambda word: _respelt(word[0]), _WEEKDAY.sub("", text))
    tokens = [token for token in tokenise(text, _vocabulary(), decimal=decimal) if token.tag != "filler"]
    return _with_nights_settled(_merged(list(_cues(tokens))))


@functools.cache
def _vocabulary() -> dict[Phrase, Token]:
    content = tomllib.loads((importlib.resources.files(__package__) / "cues.toml").read_text(encoding="utf-8"))
    entries = [(Token(tag, ""), entry) for tag, entry in content["tags"].items()]
    for table, tag in (("shares", "share"), ("hours", "daytime")):
        entries += [(Token(tag, "", *map(float, span.split())), entry) for span, entry in content[table].items()]
    return {phrase: token for token, entry in entries for phrase in phrases_of(entry, True)}


@functools.cache
def _known_words() -> frozenset[str]:
    return frozenset(word for phrase in (*lexicon().tags, *lexicon().daytimes, *_vocabulary()) for word in phrase)


@functools.lru_cache(maxsize=100_000)
def _respelt(word: str) -> str:
    """A typo seldom changes the first letters, and a looser match would turn "sending" into "ending"."""
    lower = word.lower()
    if lower in _known_words():
        return word
    alike = sorted(known for known in _known_words() if known[:2] == lower[:2] and len(known) > 5)
    return next(iter(difflib.get_close_matches(lower, alike, 1, cutoff=0.87)), word)


def _cues(tokens: Sequence[Token]) -> Iterator[Cue]:
    padded = [Token("stop", ""), *tokens, Token("stop", ""), Token("stop", "")]
    for index, token in enumerate(tokens):
        before, after, next_but_one = padded[index], padded[index + 2], padded[index + 3]
        if token.tag == "number":
            yield _number(token, before, after, padded[max(index - 1, 0)])
        elif token.tag in ("clock", "daytime"):
            yield Cue("daytime", token.text, token.value / 24, max(token.value, token.until) / 24)
        elif token.tag == "date":
            date = Date.of(token.text)
            start = (date.month - 1) * _HOURS["mo"] + max(date.day - 1, 0) * _HOURS["d"]
            yield Cue("time", token.text, start, start + _HOURS["d" if date.day else "mo"])
        elif token.tag == "start" and _is_auxiliary(token, after, next_but_one):
            continue
        elif token.tag in _SIDES:
            yield Cue("share", token.tag, *_SIDES[token.tag])
        elif not (before.tag == "number" and token.tag == UNKNOWN and _is_degrees(token.text)):
            yield Cue(*token)


def _is_auxiliary(start: Token, after: Token, next_but_one: Token) -> bool:
    """As in "starts falling" and "begins to rise", which say nothing of the curve's start."""
    verb = next_but_one if after.tag == "to" else after
    is_verb = start.text.lower().startswith(("start", "beg")) and (after.tag == "to" or verb.text.endswith("ing"))
    return is_verb and verb.tag in ("rise", "fall", "dip")


def _is_degrees(word: str) -> bool:
    return word.lower().startswith(("°", "deg"))


def _number(token: Token, before: Token, after: Token, lead: Token) -> Cue:
    """A time, as in "3 days" or "day 3", or else an amount with its unit."""
    unit = "".join(number.unit for number in parse_text(f"1 {after.text}").numbers[:1])
    is_named = before.tag == "unit" and not unit and lead.tag not in _SIDES
    is_counted = after.tag in ("unit", "measure") and (after.text.lower() != "day" or token.value == 1)
    if (is_named or is_counted) and token.value >= 0:
        word = (before if is_named else after).text.lower()
        hours = token.value * next((size for start, size in _HOURS.items() if word.startswith(start)), 1.0)
        return Cue("time", word, hours, hours)
    return Cue("number", unit, token.value)


def _merged(cues: list[Cue]) -> list[Cue]:
    """Neighbouring places become one, as in "late in the evening"."""
    merged: list[Cue] = []
    for cue in cues:
        links = ("of", "in", "at", "be", "about", *(("to",) if cue.tag == "daytime" else ()))
        back = 2 if len(merged) > 1 and merged[-1].tag in links else 1
        last = merged[-back] if merged else Cue("", "")
        if cue.tag in PLACES and last.tag in PLACES and (back == 1 or last.tag == "share" or merged[-1].tag != "to"):
            merged[-back:] = [_narrowed(last, cue)]
        else:
            merged.append(cue)
    return merged


def _narrowed(first: Cue, second: Cue) -> Cue:
    if first.tag == second.tag == "share":
        return second
    if "share" not in (first.tag, second.tag):  # The shorter is the more exact, and a daytime says more than a date.
        return min(first, second, key=lambda cue: (cue.tag != "daytime", cue.text == "midnight", cue.until - cue.value))
    part, whole = (first, second) if first.tag == "share" else (second, first)
    if whole.tag == "daytime" and _is_either_end(whole):  # "The night starts" and "begins at midnight" open a day.
        opens = part.text == "start" and (part is second or whole.until == 0)
        return Cue("daytime", "", *((0.0, 0.1) if opens else (0.9, 1.0)))
    length = whole.until - whole.value
    return whole._replace(value=whole.value + part.value * length, until=whole.value + part.until * length)


def _with_nights_settled(cues: list[Cue]) -> list[Cue]:
    """Night and midnight lie at both ends of a day. One opens it if the text goes on from there to a later evening."""
    times = [(index, cue) for index, cue in enumerate(cues) if cue.tag == "daytime"]
    for order, (index, cue) in enumerate(times):
        if not _is_either_end(cue):
            continue
        earlier, later = [each for _, each in times[:order]], [each for _, each in times[order + 1 :]]
        has_day_begun = any(each.centre > _DAWN and not _is_either_end(each) for each in earlier)
        has_noon = any(_LATE_MORNING < each.centre < _EVENING for each in later)
        has_evening = any(each.centre >= _EVENING or _is_either_end(each) for each in later)
        if cue.text.lower() == "overnight":
            has_evening |= any(each.tag == "share" and each.centre >= _EVENING for each in cues[index:])
        is_deadline = index > 0 and cues[index - 1].tag in ("by", "until", "before", "to", "in")
        goes_on = has_evening or (has_noon and later[0].centre < _LATE_MORNING)
        opens = goes_on and not has_day_begun and not is_deadline
        length = 0.0 if cue.until <= 1 else 0.125
        cues[index] = cue._replace(value=0.0, until=length) if opens else cue._replace(value=1 - length, until=1.0)
    return cues


def _is_either_end(cue: Cue) -> bool:
    return cue.until > 1 or cue.text.lower() == "midnight"

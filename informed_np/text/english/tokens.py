"""A text as tagged tokens: numbers, dates, the user's own names, and the phrases of the lexicon."""

import calendar
import re
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from informed_np.text.english.durations import with_single_units
from informed_np.text.english.lexicon import Phrase, lexicon
from informed_np.text.numbers import parse_text

UNKNOWN = "unknown"
_LONGEST_PHRASE = 6
_ARTICLES = ("the", "a", "an", "its")
_NAMES = (
    "january", "february", "march", "april", "may", "june", "july", "august", "september", "october", "november",
    "december",
)  # fmt: skip
_MONTH = rf"(?:{'|'.join(f'{name[:3]}(?:{name[3:]})?' for name in _NAMES)}|sept)\b"
_DAY, _YEAR = r"(?<![\d.:])[0-3]?\d(?:st|nd|rd|th)?(?![.:]?\d)\b", r"(?:,? (?:19|20)\d\d\b)?"
# May is a hedge too, so alone it is a month only after a word that leads to a date.
_START = r"\b"
_BEFORE_MAY = "in|of|to|by|and|mid|late|from|early|until|after|before|during|through|throughout|between|over|for|since"
_DATE = re.compile(
    rf"(?P<figures>\b(?:\d{{4}}-\d\d?-\d\d?|\d\d?[./]\d\d?[./]\d{{2,4}})(?:[ T]\d\d?:\d\d(?::\d\d)?)?)"
    rf"|{_DAY} (?:of )?{_MONTH}{_YEAR}|\b{_MONTH}\.? (?:the )?{_DAY}{_YEAR}"
    rf"|\b(?:(?!may){_MONTH}|(?:{'|'.join(f'(?<={_START}{word} )' for word in _BEFORE_MAY.split('|'))})may\b){_YEAR}",
    re.IGNORECASE,
)
_ORDINALS = ("first", "second", "third", "fourth")
_TIME_UNIT = r"(?:minute|hour|day|week|fortnight|month|year)\b"
_REWRITES = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in (
        (r"’", "'"),
        (r"\bwon'?t\b", "will not"),
        (r"\bcan'?t\b|\bcannot\b", "can not"),
        (r"n't\b|(?<=does)nt\b|(?<=\bis)nt\b|(?<=\bdo)nt\b", " not"),
        (r"\b(it|that|there|what|when|where)'s\b", r"\1 is"),
        (r"\b(?:day|hour|week|month|year)'s\b|'(?:s|m|re|ve)\b", ""),
        (r"'(?:ll|d)\b", " will"),
        (r"\b(approx|ca|avg|conc|temp|max|min|vs)\.(?= (?-i:[a-z\d]))", r"\1"),
        (r"(?<=\d)\.\.\.?(?=[-\d])", " to "),
        (r"\[ ?(-?[\d.]+), ?(-?[\d.]+) ?\]", r"between \1 and \2"),
        (r"\b(aue?c)_?(\d+)\b(?![.\d]* ?(?:-|–|to\b))", r"\1 until \2"),
        (r"\b(aue?c)[_(]?(?=\d)| (aue?c) \((?=\d)", r" \1\2 from "),
        (
            r"\b(?:exactly |only |just )?(?:one|1)[ -](?=(?:\w+ )?(?:peak|maxim|hump|trough|minim|dip|valley))",
            "single ",
        ),
        (r"\b(day|hour|week|month|year|d)-?(?=\d)", r"\1 "),
        (rf"\bhalf an? ({_TIME_UNIT})", r"0.5 \1"),
        (rf"\b(for|than|within|least|most|about|under|over|after|takes?) an? ({_TIME_UNIT})", r"\1 1 \2"),
        (rf"(?<!than )\b(?:an?|each|every) ({_TIME_UNIT})", r"per \1"),
        (r"\b(?:1st|2nd|3rd|4th)(?= (?:half|third|quarter))", lambda found: _ORDINALS[int(found[0][0]) - 1]),
        (r"(\d)(?: o'clock)? (?:in the morning|this morning)", r"\1am"),
        (r"(\d)(?: o'clock)? (?:(?:in the|this) (?:afternoon|evening)|tonight)", r"\1pm"),
        (r"\bQ([1-4])\b", lambda found: f"{_NAMES[3 * int(found[1]) - 3]} to {_NAMES[3 * int(found[1]) - 1]}"),
        (r"\b(?:whole|entire|full) (?=\d)", "first "),
        (r"(\bfrom\b[^,;]{1,24}?) up to\b", r"\1 to"),
        (r"\b(?:ris|grow|climb|increas|go|get|head|mov)[a-z]{0,3} up to\b", "rises to"),
        (rf"\b(\d+)(?:st|nd|rd|th)\b(?= (?:and|to) (?:the )?\d+(?:st|nd|rd|th) {_TIME_UNIT})", r"\1"),
        (rf"\b(\d+)(?:st|nd|rd|th) ({_TIME_UNIT})", r"\2 \1"),
        (r"\b(mid|early|late)-", r"\1 "),
        (rf"\b(\d\d?) ?[-–] ?(?=\d\d? {_MONTH})", r"\1 to "),
        (rf"\b({_MONTH} \d\d?) ?[-–] ?(?=\d\d?\b)", r"\1 to "),
        (r"(?<=\d)(?-i:k)\b", "e3"),
        (r"(?<![\d:])(\d:\d\d)\b", r"0\1"),
        (r"(?<=\d) ?(?:degrees?|deg|°) ?(c|f)(?:elsius|ahrenheit)?\b", lambda found: f" °{found[1].upper()}"),
        (r"\bper ?cent\b", "%"),
        (r"\b(above|below|under|to|at|past|around|near|of) freezing\b", r"\1 0 °C"),
    )
]
_WORD = re.compile(r"[<>]=?|(?:[^\W\d_]|[°%])(?:[^\W_]|[°%]|[/·*^_](?=[\w°(]))*|\w+|[^\w\s()'\"“”]")
_UNITS_TOO = ["NUMBER", "min"], ["NUMBER", "second"], ["per", "min"], ["per", "second"]
_STOPS = {".": "stop", ";": "stop", "!": "stop", "?": "question", ",": "comma"}


class Token(NamedTuple):
    """`value` is a number, an hour of the day, or the index of a y column. A daytime lasts `until` a later hour."""

    tag: str
    text: str
    value: float = 0.0
    until: float = 0.0


class Date(NamedTuple):
    """A part that the text leaves out is 0."""

    year: int
    month: int
    day: int

    @classmethod
    def of(cls, text: str) -> "Date":
        """From a date that names its month."""
        month = next(number for number, name in enumerate(_NAMES, 1) if name[:3] in text.lower())
        numbers = list(map(int, re.findall(r"\d+", text)))
        return cls(
            max((n for n in numbers if n > 99), default=0), month, max((n for n in numbers if n < 99), default=0)
        )

    def exists_in(self, year: int) -> bool:
        return self.day <= calendar.monthrange(year, self.month)[1]

    def days(self, year: int) -> tuple[str, str]:
        """Its first and last, in ISO's spelling."""
        first, last = (self.day,) * 2 if self.day else (1, calendar.monthrange(year, self.month)[1])
        return f"{year:04}-{self.month:02}-{first:02}", f"{year:04}-{self.month:02}-{last:02}"


def words_of(text: str) -> Phrase:
    return tuple(word for word in re.findall(r"[^\W_]+", text.casefold()) if word not in _ARTICLES) or (
        text.casefold(),
    )


def tokenise(
    text: str,
    names: Mapping[Phrase, Token] | None = None,
    is_unit: Callable[[str], bool] = lambda word: False,
    decimal: str | None = None,
) -> list[Token]:
    """`names` come before the lexicon. A word after a number is a `measure` if it `is_unit`. Fillers are left out."""
    text = with_single_units(" ".join(text.split()))
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    pieces, done = list[Token](), 0
    for date in _DATE.finditer(text):
        pieces += [
            *_pieces(text[done : date.start()], decimal),
            Token("figures" if date["figures"] else "date", date[0]),
        ]
        done = date.end()
    return list(_tagged([*pieces, *_pieces(text[done:], decimal)], names or {}, is_unit))


def _pieces(text: str, decimal: str | None) -> Iterator[Token]:
    """Numbers, and words without a tag yet."""
    # Only a word makes "5 below" negative, as in "5 below zero". In "time to 5 below 0.5" it compares.
    first, *others = re.split(r"(?i)(?<=\S) (?=below\b(?! zero| freezing))", text, maxsplit=1)
    if others:
        yield from (*_pieces(first, decimal), *_pieces(others[0], decimal))
        return
    parsed, done = parse_text(text, decimal), 0
    for number in (*parsed.numbers, None):
        for word in _WORD.findall(
            re.sub(r"(?<=\w)-(?=\w)|^-(?=[a-z])", " ", parsed.words[done : number and number.start])
        ):
            if word.casefold() not in _ARTICLES:
                yield Token("", word)
        if number:
            done = number.end
            yield Token("clock" if number.clock else "number", f"{number.value:g}", number.value)


def _tagged(pieces: list[Token], names: Mapping[Phrase, Token], is_unit: Callable[[str], bool]) -> Iterator[Token]:
    known, keys, index = lexicon(), [piece.tag.upper() or piece.text.casefold() for piece in pieces], 0
    while index < len(pieces):
        piece, follows_number = pieces[index], "NUMBER" in keys[max(index - 2, 0) : index]
        phrases = (tuple(keys[index : index + length]) for length in range(_LONGEST_PHRASE, 0, -1))
        phrase = next((each for each in phrases if each in names or each in known.tags or each in known.daytimes), None)
        text = " ".join(each.text for each in pieces[index : index + len(phrase or "1")])
        index += len(phrase or "1")
        if piece.tag or piece.text in _STOPS:
            yield piece._replace(tag=piece.tag or _STOPS[piece.text])
        elif (follows_number and phrase is None and is_unit(text)) or keys[index - 2 : index] in _UNITS_TOO:
            yield Token("measure", text)
        elif phrase is None:
            yield Token(UNKNOWN, text)
        elif phrase in names:
            yield names[phrase]._replace(text=text)
        elif phrase in known.daytimes:
            yield Token("daytime", text, *known.daytimes[phrase])
        else:
            yield from (Token(tag, text) for tag in known.tags[phrase] if tag != "filler")

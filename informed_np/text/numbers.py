"""The numbers in a text, however they are spelt, separated from its words."""

import re
from typing import NamedTuple

from informed_np.core import limits
from informed_np.text.number_spelling import normalise

_PLACEHOLDER = "7"  # A pretrained encoder knows the grammar of a number better than that of any symbol.

_ONES = [
    "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine",
    "ten", "eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen",
]  # fmt: skip
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_WORDS = {word: value for value, word in enumerate(_ONES)} | {word: 10 * (i + 2) for i, word in enumerate(_TENS)}
_SCALES = {"hundred": 100, "thousand": 1000, "million": 10**6, "billion": 10**9}

_SMALL = rf"(?:(?:{'|'.join(_TENS)})(?:[- ](?:{'|'.join(_ONES[1:10])}))?|{'|'.join(_ONES)})\b"
_SCALE = rf"(?: (?:{'|'.join(_SCALES)})\b)+"
_SPELT = rf"(?:(?:a|{_SMALL}){_SCALE}(?:(?: and)? {_SMALL}(?:{_SCALE})?)*|{_SMALL})"
_GROUPED = r"[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?(?!\d)"
_DIGITS = rf"(?:{_GROUPED}|(?<!\d,)\d+,\d+(?![,.]?\d)|\d+(?:\.\d+)?|\.\d+)(?:e[+-]?\d\d?\b)?"
_SIGN = r"(?:-|\b(?:minus|negative) )"
_DEGREES = r"(?: ?(?:°|degrees?\b|deg\b)(?: ?(?:c|f|celsius|fahrenheit)\b)?)?"
_BELOW = r" below(?: (?:zero|0|freezing)\b|(?=[,.;]|$))"
_MERIDIEM = r" ?[ap](?:\.m\b\.?|m\b)"
_HOUR = r"(?P<hour>[01]?\d|2[0-4])"
_CLOCK = rf"{_HOUR}(?:(?:[:.](?P<minute>[0-5]\d))?(?P<half>{_MERIDIEM})|:(?P<sharp>[0-5]\d)(?::\d\d)?\b)"
_NUMBER = rf"(?:(?P<sign>{_SIGN})|\+)?(?P<currency>[$€£])?(?P<amount>{_DIGITS}(?:{_SCALE})?|{_SPELT})"
# Digits that end a name, as in CO2 and COVID-19, are part of the word.
_TOKEN = re.compile(
    rf"(?<![a-z\d.])(?<![a-z]-)(?:{_CLOCK}|{_NUMBER}(?:(?P<unit>{_DEGREES})(?P<below>{_BELOW}))?)",
    re.IGNORECASE | re.ASCII,
)
_SHARED_BELOW = re.compile(rf"{_DEGREES} (?:to|or) (?:{_DIGITS}|{_SPELT}){_DEGREES}{_BELOW}", re.IGNORECASE)
# The units that can be told from ordinary words. Each is known by its group's name, or else by its spelling.
_UNIT = re.compile(
    r"(?: to -?[\d.,]+)?[ -]?(?:(?P<fahrenheit>(?:°|degrees?) ?f(?:ahrenheit)?\b)|(?P<degrees>°|deg(?:rees?)?\b)"
    r"|(?P<percent>%|per ?cent\b)|(?:(?P<hours>h|hrs?|hours?)|(?P<minutes>mins?|minutes?)|(?P<g>g|grams?)"
    r"|(?P<days>days?)|[kmµμnc]?[glm]|mph|kph|knots|inch(?:es)?|feet|ft|miles|hpa|ppm|rpm|weeks|months|years)\b(?!['’]))",
    re.IGNORECASE,
)


class Number(NamedTuple):
    """A number, or with `clock` a time of day in hours. `unit` may be empty. It stands at `start` in the words."""

    value: float
    clock: bool
    unit: str
    start: int
    end: int


class ParsedText(NamedTuple):
    """`words` is the text with a placeholder for every number, so that it says what they measure and not how large."""

    words: str
    numbers: tuple[Number, ...]


def parse_text(text: str, decimal: str | None = None) -> ParsedText:
    """English number words count too. 1,200 is over a thousand unless `decimal` is comma, and 2,5 is two and a half."""
    text = normalise(text, decimal)
    words, numbers, done = "", [], 0
    for match in _TOKEN.finditer(text):
        value, shown = _clock(match) if match["hour"] else (_signed(match), _PLACEHOLDER)
        if not abs(value) < limits.MAGNITUDE or _is_pronoun(match):
            continue
        words += text[done : match.start()] + (match["currency"] or "")
        numbers.append(Number(value, bool(match["hour"]), _unit(match), len(words), len(words + shown)))
        words += shown + (match["unit"] or "")
        done = match.end()
    return ParsedText(words + text[done:], tuple(numbers))


def _is_pronoun(match: re.Match[str]) -> bool:
    """As in "no one", "one of them" and "the early one"."""
    before, after = match.string[: match.start()].lower(), match.string[match.end() :]
    if match[0].lower() != "one" or re.search(r"\b(?:at|to|from|of|about|around|near|is|be|and) $", before):
        return False
    ends_clause = before and re.match(r"[,.;!?]|$", after)
    return before.endswith("no ") or bool(ends_clause or re.match(r" (?:of|another)\b", after))


def _clock(match: re.Match[str]) -> tuple[float, str]:
    """A time stays among the words, in one spelling, because it says when the numbers beside it hold."""
    hour, minute = int(match["hour"]), int(match["minute"] or match["sharp"] or 0)
    if match["half"] and hour <= 12:
        hour = hour % 12 + 12 * ("p" in match["half"].lower())
    shown = f"{hour % 12 or 12}:{minute:02}".removesuffix(":00")
    return hour + minute / 60, shown + ("pm" if 12 <= hour < 24 else "am")


def _unit(match: re.Match[str]) -> str:
    found = match["amount"] and _UNIT.match(match.string, match.end("amount"))
    return (found.lastgroup or re.split(r"[\d -]", found[0])[-1].lower()) if found else match["currency"] or ""


def _signed(match: re.Match[str]) -> float:
    below = match["below"] or _SHARED_BELOW.match(match.string, match.end())
    return _amount(match["amount"].lower()) * (-1 if match["sign"] or below else 1)


def _amount(text: str) -> float:
    total = part = 0.0
    for word in re.split(r" |(?<=ty)-", text):
        if word in _SCALES:
            part *= _SCALES[word]
            if word != "hundred":
                total, part = total + part, 0.0
        elif word[0].isalpha():
            part += _WORDS.get(word, word == "a")
        else:
            part = float(word.replace(",", "" if re.match(_GROUPED, word) else "."))
    return total + part

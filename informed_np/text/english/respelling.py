"""Loose spellings of times and numbers, made plain before a text is read."""

import re

_HOURS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_SPELT = "|".join(_HOURS)
_HALF = r"(?:in the|this|that) (?:morning|afternoon|evening)|at night|tonight"
_LEAD = r"\b(?:at|by|around|about|before|after|until|near|towards?) "
_HOUR = rf"{_SPELT}|1[0-2]|[1-9]"
# "At 6 in the morning" may be a reading. It is a time if it says o'clock, follows a reading, or leads up to one.
_TIMES = [
    re.compile(pattern, re.IGNORECASE | re.ASCII)
    for pattern in (
        rf"(\b)({_HOUR}) o['’ ]?clock(?= ({_HALF}))",
        rf"(\d(?: ?°[CF]?| degrees)? {_LEAD})({_HOUR})(?= ({_HALF}))",
        rf"((?:^|[.;,] |and |but ){_LEAD})({_HOUR})(?= ({_HALF})(?::| it\b| we\b| -?\d))",
    )
]
_SPELT_TIME = re.compile(rf"({_LEAD})({_SPELT})(?= ({_HALF}))", re.IGNORECASE | re.ASCII)
_FOUR_FIGURES = re.compile(
    rf"({_LEAD}|^|[.;] )([01]\d|2[0-3])([0-5]\d)(?: ?(?:hours|hrs|h|z))?\b(?![.,-]\d)", re.IGNORECASE | re.ASCII
)
_NO_OBJECT = r"[,.;]|$| (?:at|in|by|when|for|as|this|late|early|tonight|and|but|to)\b"
_BELOW = re.compile(
    rf"((?:\d|{_SPELT}|teen|ty)(?: degrees?)? below)(?={_NO_OBJECT})",
    re.IGNORECASE | re.ASCII,
)


def plain_numbers(text: str) -> str:
    """Times of day such as "0400" and "ten tonight" become clock times, and "5 below at dawn" gets its zero."""
    for pattern in _TIMES:
        text = pattern.sub(_clock, text)
    if re.search(r"\d(?![\d:]* ?[ap]m)", text):  # Where readings are in digits, a number in words is a time.
        text = _SPELT_TIME.sub(_clock, text)
    if any(hour.startswith("0") for _, hour, _ in _FOUR_FIGURES.findall(text)):
        text = _FOUR_FIGURES.sub(r"\1\2:\3", text)
    return _BELOW.sub(r"\1 zero", text)


def _clock(found: re.Match[str]) -> str:
    lead, hour, half = found[1], found[2].lower(), found[3].lower()
    number = int(hour) if hour.isdigit() else _HOURS.index(hour) + 1
    is_morning = half.endswith("morning") or (half.endswith("night") and number % 12 < 5)
    return f"{lead}{number}{'am' if is_morning else 'pm'}"

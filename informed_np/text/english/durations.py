"""A length of time in several words, such as "1 h 30 min" or "an hour and a half", as one number and its unit."""

import re

# Each unit's spellings, and its length in seconds.
_UNITS = {
    "years?|yrs?": 31_557_600,
    "months?": 2_629_800,
    "weeks?|wks?": 604_800,
    "days?|d": 86_400,
    "hours?|hrs?|h": 3600,
    "minutes?|mins?": 60,
    "seconds?|secs?|s": 1,
}
_UNIT = rf"(?:{'|'.join(_UNITS)})(?![a-z/])"
_WHOLE = r"(?<![\d.,:])\d+"
_HALF = re.compile(rf"({_WHOLE}|\ban?|\bone)(?: ({_UNIT}) and a half| and a half ({_UNIT}))", re.IGNORECASE)
_GLUED = re.compile(rf"({_WHOLE})h([0-5]\d)\b(?! ?{_UNIT})", re.IGNORECASE)
_PAIR = re.compile(rf"({_WHOLE}) ?({_UNIT})(?: and)? ?(\d+(?:\.\d+)?) ?({_UNIT})", re.IGNORECASE)


def with_single_units(text: str) -> str:
    text = _HALF.sub(lambda found: f"{found[1] if found[1].isdigit() else 1}.5 {found[2] or found[3]}", text)
    text = _GLUED.sub(r"\1 h \2 min", text)
    while (joined := _PAIR.sub(_joined, text)) != text:
        text = joined
    return text


def _joined(found: re.Match[str]) -> str:
    """Only if the second is a part of the first's unit, which it is not in "between 1 day and 36 hours"."""
    first, second = (
        next(seconds for spellings, seconds in _UNITS.items() if re.fullmatch(spellings, unit, re.IGNORECASE))
        for unit in (found[2], found[4])
    )
    if not int(found[1]) or second >= first or float(found[3]) * second >= first:
        return found[0]
    return f"{int(found[1]) * first / second + float(found[3]):.12g} {found[4]}"

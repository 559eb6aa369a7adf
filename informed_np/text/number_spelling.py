"""Normalisation of the ways in which a text writes numbers, before they are parsed."""

import re

_MARKS = str.maketrans("−–‑‒－﹣º⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "------°-0123456789")
_COMMA_TO_POINT = str.maketrans(",.", ".,")
_NEXT = r"(?=[-$€£]?\.?\d)"
_REWRITES = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in (
        (r"\b(\d{4})-(\d\d)-(\d\d)\b", r"\1/\2/\3"),
        (r"(\d) ?[x×*·] ?10\^([+-]?\d+)", r"\1e\2"),
        (r"(?<![\d.])10\^([+-]?\d+)", r"1e\1"),
        (r"\b(\d{1,3}) (0\d\d)(?: (\d{3}))?\b", r"\1\2\3"),
        (r"\+/?-|\bplus or minus ", "±"),
        (r"\b(mid|low|high|upper)-(?=\d)", r"\1 "),
        (r"([a-z]{2}\.)(?=\d)|([a-z])(?=\d+\.\d)", r"\1\2 "),
        # A dash straight after a number or its unit, or with spaces on both sides, joins a range and is no sign.
        (rf"(\d(?: ?°[cf]?| ?%|[ap]m)?)(?:-| - ){_NEXT}", r"\1 to "),
        (r"(\d ?([^\W\d]+(?:/\w+)?))(?:-| - )(?=-?[\d.,]+ ?\2)", r"\1 to "),
        # A ratio such as 1:10 is spaced out, so that it is not read as a time of day.
        (r"(?<!\bat )(?<!\bby )(?<!\bto )(?<!\bfrom )(?<![\d:])(\d):(?=\d\d\b(?!:| ?[ap]\.?m\b))", r"\1 : "),
    )
]


def normalise(text: str, decimal: str | None) -> str:
    """Plain signs, a decimal point if `decimal` is comma, powers of ten as 1e6, and ranges with the word to."""
    text = re.sub(r"(?<=\d)[\u00a0\u2009\u202f](?=\d{3}\b)", "", text)
    text = " ".join(re.sub("(?<=10)(?=[⁻⁰¹²³⁴-⁹])", "^", text).translate(_MARKS).split())
    if decimal == "comma":
        text = re.sub(r"\d(?:[.,]\d+)+", lambda digits: digits[0].translate(_COMMA_TO_POINT), text)
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return text

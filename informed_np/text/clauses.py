"""Which words of a text belong to which of its numbers."""

import itertools
import re

from informed_np.text.numbers import ParsedText

_JOINING = r"(?:and|but|or|while|whilst|whereas|then|though|although|yet|versus|against|than|compared|with)\b"
# From the surest boundary between two numbers' words to the least sure. Past the punctuation they are English.
_BOUNDARIES = [
    re.compile(boundary, re.IGNORECASE)
    for boundary in (
        r"(?<=[.!?;]) ",
        rf"(?<=,) (?={_JOINING}|(?:before|after|from|to|up|down)\b|\w+ing\b)",
        r"(?<=[,—]) |(?<=—)",
        rf" (?={_JOINING})",
        r" (?=(?:before|after) (?:\w+ly )?(?!morning|evening)\w+ing\b|(?:before|after) (?:it|we|a)\b)",
        r" (?=(?:to|from)\b)",
        r" (?=[^ ]+ $|[^ ]*$)",
    )
]


def clauses(text: ParsedText) -> list[tuple[int, int]]:
    """For each number, the start and end of its clause. A time of day shares the clause that it stands in."""
    amounts = [number for number in text.numbers if not number.clock]
    boundaries = [_boundary(text.words, left.end, right.start) for left, right in itertools.pairwise(amounts)]
    spans = list(itertools.pairwise([0, *boundaries, len(text.words)]))
    return [next(span for span in spans if number.start < span[1]) for number in text.numbers]


def _boundary(words: str, start: int, end: int) -> int:
    found = (boundary.search(words, start, end) for boundary in _BOUNDARIES)
    return next((match.end() for match in found if match), end)

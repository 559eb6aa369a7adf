"""Which words of a statement belong to which of its numbers."""

import itertools
import re

from informed_np.text.numbers import ParsedText

_JOINING = r"(?:and|but|or|while|whilst|whereas|then|though|although|yet|versus|against|than|compared|with)\b"
# From the surest border between two numbers' words to the least sure. Past the punctuation they are English.
_BORDERS = [
    re.compile(border, re.IGNORECASE)
    for border in (
        r"(?<=[.!?;]) ",
        rf"(?<=,) (?={_JOINING}|(?:before|after|from|to|up|down)\b|\w+ing\b)",
        r"(?<=[,—]) |(?<=—)",
        rf" (?={_JOINING})",
        r" (?=(?:before|after) (?:\w+ly )?(?!morning|evening)\w+ing\b|(?:before|after) (?:it|we|a)\b)",
        r" (?=(?:to|from)\b)",
        r" (?=[^ ]+ $|[^ ]*$)",
    )
]


def clauses(statement: ParsedText) -> list[tuple[int, int]]:
    """For each quantity, the start and end of its words. A time of day shares the clause that it stands in."""
    words, amounts = statement.words, [q for q in statement.numbers if not q.clock]
    edges = [0, *(_border(words, left.end, right.start) for left, right in itertools.pairwise(amounts)), len(words)]
    return [next(span for span in itertools.pairwise(edges) if q.start < span[1]) for q in statement.numbers]


def _border(words: str, start: int, end: int) -> int:
    found = (border.search(words, start, end) for border in _BORDERS)
    return next((match.end() for match in found if match), end)

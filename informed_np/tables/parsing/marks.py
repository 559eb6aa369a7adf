"""How a cell says that its reading lies beyond a limit: `<1.5`, a word such as `OVRFLW`, or a mark of the user's."""

import re
from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from jaxtyping import Int

from informed_np.core.errors import InputError
from informed_np.tables.names import name_key
from informed_np.tables.parsing.cells import as_text, as_texts, matches

_BELOW, _ABOVE = "(?:[<＜]=?|=<|[≤⩽≦])", "(?:[>＞]=?|=>|[≥⩾≧])"
_LIMIT = r"(?:the )?(?:[ul]?lo[dq]|[ul]lq|[dqr]l|mdl|min|max|range|limit|(?:detection|quantification)(?: limit)?)"
_WORDS = {
    -1: rf"b[lq][lq]|bl?lo[dq]|bdl|bld|l?lo[dq]|unde?r[ _-]?(?:flo?w|range)?|(?:{_BELOW}|below) ?{_LIMIT}",
    1: rf"ove?r[ _-]?(?:flo?w|range|load)?|ovfl?|sat|saturat(?:ed|ion)|a[lq][lq]|[au]loq|(?:{_ABOVE}|above) ?{_LIMIT}",
}
NOT_DETECTED = r"n[./]?d\.?"
# Whatever may stand in the place of a number, which is enough to tell a table's shape.
ANY_WORD = rf"(?i)^(?:{_WORDS[-1]}|{_WORDS[1]}|{NOT_DETECTED}|tntc|not detected|undetermined)\.*$"
_STATED = re.compile(rf"(.+?) ?= ?(?:({_BELOW})|{_ABOVE}) ?([-+−.,$€£¥]*\d.*)")


class Mark(NamedTuple):
    """What `BLQ=<0.05` says. `side` is −1 for below and 1 for above. The `word` may follow a y column and a colon."""

    word: str
    side: int
    limit: str

    @classmethod
    def of(cls, text: str) -> Self:
        match = _STATED.fullmatch(as_text(text))
        if match is None:
            raise InputError(f"--censored takes a mark and its limit, as in 'BLQ=<0.05' or 'OVRFLW=>2', not {text!r}.")
        return cls(match[1], -1 if match[2] else 1, match[3])

    def __str__(self) -> str:
        return f"{self.word}={'<' if self.side < 0 else '>'}{self.limit}"

    def is_named_by(self, word: str) -> bool:
        """A word without a column names the mark in every column."""
        return name_key(word) in (name_key(self.word), name_key(self.word.rpartition(":")[2]))


def as_marks(given: object) -> tuple[str, ...]:
    """From the argument `censored`: texts such as `BLQ=<0.05`, or a dict such as `{"BLQ": "<0.05"}`."""
    texts = [f"{as_text(word)}={limit}" for word, limit in given.items()] if isinstance(given, Mapping) else given
    found: dict[str, Mark] = {}
    for mark in map(Mark.of, as_texts(texts)):
        earlier = found.setdefault(name_key(mark.word), mark)
        if earlier[1:] != mark[1:]:
            raise InputError(f"--censored gives {mark.word!r} two limits: {str(earlier)!r} and {str(mark)!r}.")
    return tuple(map(str, found.values()))


def split_bounds(texts: pd.Series) -> tuple[pd.Series, Int[np.ndarray, " texts"]]:
    """`<0.05` as `0.05`, and −1 for a text that lies below its number, 1 for one above, or else 0."""
    bare = texts.str.replace(rf"^(?:{_BELOW}|{_ABOVE}) ?(?=[-+−$€£¥]?[.,]?\d)", "", regex=True)
    return bare, np.where(bare == texts, 0, np.where(matches(texts, f"^{_BELOW}"), -1, 1))


def sides_of_words(texts: pd.Series) -> Int[np.ndarray, " texts"]:
    """−1 or 1 for a well-known mark whose direction is clear, and 0 for any other text."""
    below, above = (matches(texts, rf"(?i)^(?:{_WORDS[side]})\.*$") for side in (-1, 1))
    return above.astype(int) - below

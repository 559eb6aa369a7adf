"""The phrases that the reader knows, from `lexicon.toml`."""

import functools
import importlib.resources
import itertools
import tomllib
from typing import NamedTuple

Phrase = tuple[str, ...]


class Lexicon(NamedTuple):
    """`tags` are what each phrase stands for, and `daytimes` the first and last hour that one covers.

    The `listed` phrases are those without an added ending.
    """

    tags: dict[Phrase, tuple[str, ...]]
    daytimes: dict[Phrase, tuple[float, float]]
    synonyms: list[list[str]]
    listed: list[Phrase]


@functools.cache
def lexicon() -> Lexicon:
    content = tomllib.loads((importlib.resources.files(__package__) / "lexicon.toml").read_text(encoding="utf-8"))
    tags: dict[Phrase, tuple[str, ...]] = {}
    # A form that is listed wins over one that only an ending makes: `slow` is a size, though `slow* down` is a shape.
    for is_inflected in (True, False):
        for key, entry in content["tags"].items():
            tags |= dict.fromkeys(phrases_of(entry, is_inflected), tuple(key.split()))
    daytimes = {
        phrase: (float(hours.split()[0]), float(hours.split()[1]))
        for hours, entry in content["daytimes"].items()
        for phrase in phrases_of(entry, True)
    }
    listed = [phrase for entry in content["tags"].values() for phrase in phrases_of(entry, False)]
    return Lexicon(tags, daytimes, [group.split(", ") for group in content["names"]["synonyms"]], listed)


def phrases_of(entry: str, is_inflected: bool) -> list[Phrase]:
    def choices(slot: str) -> list[str]:
        words = slot.removesuffix("?").split("|")
        forms = [form for word in words for form in (_inflections(word) if is_inflected else [word.removesuffix("*")])]
        return [*forms, ""] if slot.endswith("?") else forms

    products = (itertools.product(*map(choices, pattern.split())) for pattern in entry.split(","))
    return [tuple(filter(None, words)) for product in products for words in product]


def _inflections(word: str) -> list[str]:
    """With forms that English lacks, such as "droped", which do no harm."""
    if not word.endswith("*"):
        return [word]
    word = word[:-1]
    stems = word.removesuffix("e"), word + word[-1], word[:-1] + "i" if word.endswith("y") else word.removesuffix("e")
    return [word, f"{word}s", *(stem + ending for stem in stems for ending in ("es", "ed", "ing"))]

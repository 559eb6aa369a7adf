"""Texts to the values of a text field, by a frozen pretrained encoder and statistics of the training texts."""

import dataclasses
import functools
from collections.abc import Collection, Sequence
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from jaxtyping import Float

from informed_np.core import limits
from informed_np.core.errors import some, warn
from informed_np.core.text_layout import LEVELS, MOVES, TextLayout, outline
from informed_np.nn.pretrained.hub import EncoderId
from informed_np.text.clauses import clauses
from informed_np.text.course import CourseReader
from informed_np.text.english.cues import Cue, read_cues
from informed_np.text.english.respelling import plain_numbers
from informed_np.text.numbers import parse_text

_RANKS = np.linspace(-1.7, 1.7, 65)  # Evenly spread with a variance near 1.
_MOST_DEVIATIONS = 5.0
_COLUMNS = {"text": int, "clock": bool, "unit": object, "value": float, "words": object}


class EmbeddedTexts(NamedTuple):
    """Texts parsed and embedded. `meanings` embeds each whole text, and the others have a row for each number.

    `text_index` says which text a number is in, `slots` its position there, and `clocks` whether it is a time of day.
    `words` embeds its clause. `cues` has each text as the plain-English reader sees it.
    """

    meanings: Float[np.ndarray, "texts width"]
    text_index: np.ndarray
    slots: np.ndarray
    clocks: np.ndarray
    units: np.ndarray
    numbers: Float[np.ndarray, " numbers"]
    words: Float[np.ndarray, "numbers width"]
    cues: list[list[Cue]]

    def ranges(self) -> dict[str, tuple[float, float]]:
        """The least and greatest number in each unit. A number with no unit could be any of them."""
        amounts = pd.Series(self.numbers)[~self.clocks]
        groups = [*amounts.groupby(self.units[~self.clocks]), ("", amounts)]
        return {str(unit): (float(group.min()), float(group.max())) for unit, group in groups if len(group)}

    def fewest(self) -> int:
        """The smallest count of numbers in any text, times of day aside."""
        return int(np.bincount(self.text_index[~self.clocks], minlength=len(self.meanings)).min())


def read_texts(
    texts: Sequence[str],
    name: str,
    encoder: EncoderId,
    most: int,
    decimal: str | None,
    units: Collection[str] = (),
    progress: bool = False,
    respell: bool = False,
) -> EmbeddedTexts:
    """`name` is the field's. A text is cut to the limit, and only its first `most` numbers are read.

    If `units` names any, a number in another unit is passed over: a 30% chance of snow is no temperature.
    With `respell`, the "0400" of "3 at 0400" is a time of day.
    """
    from informed_np.text.embedding import embed  # Flax is slow to import.

    too_long = [f"{text:.30}…" for text in texts if len(text) > limits.TEXT_CHARACTERS]
    if too_long:
        limit = f"{limits.TEXT_CHARACTERS:,} characters"
        warn(f"{name!r} takes {limit}, so {len(too_long):,} text(s) are cut: {some(too_long, 2)}.")
    kept = [_truncate(text) for text in texts]
    parsed = [parse_text(plain_numbers(text) if respell else text, decimal) for text in kept]
    rows = [
        (index, number.clock, number.unit, number.value, text.words[start:end].strip())
        for index, text in enumerate(parsed)
        for number, (start, end) in zip(text.numbers, clauses(text), strict=True)
    ]
    table = pd.DataFrame(rows, columns=[*_COLUMNS]).astype(_COLUMNS)
    if any(units) and (foreign := ~table.unit.isin({"", *units})).any():
        warn(f"Training's {name!r} had no numbers in {some(table.unit[foreign].unique())}, so those are passed over.")
        table = table[~foreign]
    slots = table.groupby("text").cumcount()
    if many := [f"{texts[index]:.30}…" for index in table.text[slots == most]]:
        how = f"reads the first {most} numbers of a text" if most else "had no numbers in training, so it reads none"
        warn(f"{name!r} {how}. {len(many):,} text(s) have more: {some(many, 2)}.")
    table = table.assign(slot=slots)[slots < most]
    vectors = embed([*(text.words for text in parsed), *table.words], encoder, f"reading {name}" if progress else None)
    columns = (table[column].to_numpy() for column in ("text", "slot", "clock", "unit", "value"))
    cues = [read_cues(text, decimal) for text in kept]
    return EmbeddedTexts._make([vectors[: len(texts)], *columns, vectors[len(texts) :], cues])


@dataclasses.dataclass(frozen=True, eq=False)
class TextCodec:
    """`meaning` and `words` are affine maps, offset last, to the leading principal components of training's embeddings.

    `knots` holds quantiles of training's numbers. A number is given both standardised, which keeps differences, and as
    its rank, which keeps the detail of a pH that shares its texts with doses in the thousands.
    """

    shape: TextLayout
    meaning: Float[np.ndarray, "rows meaning"]
    words: Float[np.ndarray, "rows words"]
    knots: Float[np.ndarray, " knots"]
    course: CourseReader

    @classmethod
    def learn(cls, seen: EmbeddedTexts, tasks: int) -> Self:
        """Few tasks get few components, or a model would know each task by its text."""
        meaning = _principal_components(seen.meanings, np.clip(tasks // 4, 2, 32), whiten=0.5)
        words = _principal_components(seen.words, np.clip(tasks // 2, 4, 96), whiten=0.0)
        amounts = seen.numbers[~seen.clocks]
        knots = np.quantile(amounts if len(amounts) else [0.0], np.linspace(0, 1, len(_RANKS)))
        slots = min(int(seen.slots.max()) + 3, limits.TEXT_NUMBERS) if len(seen.slots) else 0
        binding = min(10, tasks // 12, words.shape[1]) if slots else 0
        course = CourseReader.learn(seen.cues, functools.partial(_standardised, knots))
        levels, moves = LEVELS if course.level_gain else 0, MOVES if course.move_gain else 0
        shape = TextLayout(binding, meaning.shape[1], slots, words.shape[1], levels, moves)
        return cls(shape, meaning, words, knots, course)

    def encode(self, given: EmbeddedTexts) -> Float[np.ndarray, "texts size"]:
        values = np.zeros((len(given.meanings), self.shape.size))
        text = self.shape.unpack(values)
        text.meaning[:] = given.meanings @ self.meaning[:-1] + self.meaning[-1]
        index = given.text_index, given.slots
        text.words[index] = given.words @ self.words[:-1] + self.words[-1]
        text.flags[index] = np.c_[np.ones(len(given.clocks)), given.clocks]
        hours = (given.numbers[:, None] - 12) / 7
        text.values[index] = np.where(given.clocks[:, None], hours, self._scaled(given.numbers))

        text.outline[:] = outline(text)
        deviations = (text.values[..., 0] - text.outline[:, 1:2]) * (text.flags[..., 0] > text.flags[..., 1])
        text.binding[:] = np.einsum("ts,tsw->tw", deviations, text.words[..., : self.shape.binding])
        if self.shape.levels:
            text.levels[:] = self.course.levels(given.cues, functools.partial(_standardised, self.knots))
        if self.shape.moves:
            text.moves[:] = self.course.moves(given.cues)
        return values

    def _scaled(self, numbers: Float[np.ndarray, " numbers"]) -> Float[np.ndarray, "numbers 2"]:
        knots, tied = np.unique(self.knots, return_inverse=True)
        ranks = np.interp(numbers, knots, np.bincount(tied, _RANKS) / np.bincount(tied))
        return np.c_[_standardised(self.knots, numbers), ranks]


def _standardised(
    knots: Float[np.ndarray, " knots"], numbers: Float[np.ndarray, " numbers"]
) -> Float[np.ndarray, " numbers"]:
    """By quantiles, so that a stray year among temperatures leaves their scale alone."""
    low, centre, high = knots[[6, 32, 58]]
    standard = (numbers - centre) / ((high - low) / 2.6 or np.ptp(knots) / 2 or 1.0)
    return np.clip(standard, -_MOST_DEVIATIONS, _MOST_DEVIATIONS)


def _truncate(text: str) -> str:
    """At a space, so that no number loses digits."""
    most = limits.TEXT_CHARACTERS
    return text if len(text) <= most else text[: most + 1].rpartition(" ")[0] or text[:most]


def _principal_components(
    vectors: Float[np.ndarray, "rows width"], most: int, whiten: float
) -> Float[np.ndarray, "width+1 kept"]:
    """Scaled to a mean variance of 1. If the rows are all alike, one component that is always zero."""
    rows = np.asarray(vectors, float)
    centre = rows.sum(axis=0) / max(len(rows), 1)
    variances, directions = np.linalg.eigh((rows - centre).T @ (rows - centre) / max(len(rows), 1))
    kept = np.flatnonzero(variances > 1e-8)[::-1][:most]
    if not len(kept):
        return np.zeros((len(centre) + 1, 1), np.float32)
    weights = variances[kept] ** (-whiten / 2)
    scaled = directions[:, kept] * weights / np.sqrt((weights**2 * variances[kept]).mean())
    return np.r_[scaled, -centre[None] @ scaled].astype(np.float32)

"""The layout of a text in `Knowledge.values`: summaries, a sentence embedding, and a slot for each number."""

import dataclasses
import itertools
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Shaped

OUTLINE = 4  # Whether there is a number, the numbers' mean and range, and their mean rank.
KNOTS = 5  # The places along x at which a text's course is summed up.
LEVELS, MOVES = KNOTS + 2, 4 * KNOTS + 1
_PLAIN_MEANING = 16


class Text(NamedTuple):
    """The parts of a text's values.

    Attributes:
        outline: Summary statistics of the text's numbers.
        binding: The sum of each number's deviation from the mean times its `words`, which a linear model can use.
        levels: The line that the numbers imply: its mean, its deviation at each knot, and its trend. It may be empty.
        moves: The rises, extremes, bumps and flat stretches at each knot, and the net change. It may be empty.
        meaning: The embedding of the whole text.
        flags: Whether a slot is filled, and whether its number is a time of day.
        values: The number standardised, and its rank among the numbers of the training texts.
        words: The embedding of the number's clause.
    """

    outline: Float[Any, "*batch 4"]
    binding: Float[Any, "*batch binding"]
    levels: Float[Any, "*batch levels"]
    moves: Float[Any, "*batch moves"]
    meaning: Float[Any, "*batch meaning"]
    flags: Float[Any, "*batch slots 2"]
    values: Float[Any, "*batch slots 2"]
    words: Float[Any, "*batch slots words"]


def outline(text: Text) -> Float[Any, "*batch 4"]:
    """Summary statistics of the numbers that are not times of day, for NumPy or JAX arrays."""
    amounts = text.flags[..., 0] > text.flags[..., 1]
    mean = (text.values * amounts[..., None]).sum(axis=-2) / amounts.sum(axis=-1).clip(1)[..., None]
    deviations = (text.values[..., 0] - mean[..., :1]) * amounts
    spread = deviations.max(axis=-1, initial=0) - deviations.min(axis=-1, initial=0)
    return mean.__array_namespace__().stack([amounts.any(axis=-1), mean[..., 0], spread, mean[..., 1]], axis=-1)


@dataclasses.dataclass(frozen=True)
class TextLayout:
    binding: int
    meaning: int
    slots: int
    words: int
    levels: int = 0
    moves: int = 0

    @property
    def of_numbers(self) -> int:
        """How many leading values sum up the numbers."""
        return OUTLINE + self.binding + self.levels

    @property
    def size(self) -> int:
        return self.of_numbers + self.moves + self.meaning + self.slots * (4 + self.words)

    @property
    def plain(self) -> int:
        """How many leading values make sense as regressors."""
        return self.of_numbers + self.moves + min(self.meaning, _PLAIN_MEANING)

    @property
    def embedded(self) -> Bool[np.ndarray, " size"]:
        """True for the values that come from the pretrained encoder."""
        marks = np.zeros(self.size, bool)
        text = self.unpack(marks)
        text.meaning[:] = text.words[:] = True
        return marks

    def unpack(self, values: Shaped[Any, "*batch size"]) -> Text:
        """For a NumPy array the parts are views, so writing to them fills it."""
        ends = np.cumsum([0, OUTLINE, self.binding, self.levels, self.moves, self.meaning])
        slots = values[..., ends[-1] :].reshape(*values.shape[:-1], self.slots, 4 + self.words)
        per_slot = slots[..., :2], slots[..., 2:4], slots[..., 4:]
        return Text._make([*(values[..., start:end] for start, end in itertools.pairwise(ends)), *per_slot])

"""How a text lies among a `Knowledge`'s values: a summary, its overall meaning, and a slot for each of its numbers."""

import dataclasses
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Bool, Float

OUTLINE = 4  # Whether there is a number, the numbers' mean and range, and their mean rank.
_PLAIN_MEANING = 16


class Text(NamedTuple):
    """`binding` sums each number's departure from the mean times its words, which is what a linear model can use.

    A slot's `flags` say that it is filled and that it is a time of day. Its `values` are the number standardised,
    and the number's rank among those of training. `words` embeds its clause.
    """

    outline: Float[Any, "*batch 4"]
    binding: Float[Any, "*batch binding"]
    meaning: Float[Any, "*batch meaning"]
    flags: Float[Any, "*batch slots 2"]
    values: Float[Any, "*batch slots 2"]
    words: Float[Any, "*batch slots words"]


def outline(text: Text) -> Float[Any, "*batch 4"]:
    """From the filled slots that are no times of day, for NumPy or JAX arrays."""
    amounts, standard = text.flags[..., 0] > text.flags[..., 1], text.values[..., 0]
    mean = (text.values * amounts[..., None]).sum(axis=-2) / amounts.sum(axis=-1).clip(1)[..., None]
    apart = (standard - mean[..., :1]) * amounts
    spread = apart.max(axis=-1, initial=0) - apart.min(axis=-1, initial=0)
    return mean.__array_namespace__().stack([amounts.any(axis=-1), mean[..., 0], spread, mean[..., 1]], axis=-1)


@dataclasses.dataclass(frozen=True)
class TextLayout:
    binding: int
    meaning: int
    slots: int
    words: int

    @property
    def size(self) -> int:
        return OUTLINE + self.binding + self.meaning + self.slots * (4 + self.words)

    @property
    def plain(self) -> int:
        """How many leading values make sense as regressors."""
        return OUTLINE + self.binding + min(self.meaning, _PLAIN_MEANING)

    @property
    def embedded(self) -> Bool[np.ndarray, " size"]:
        """True for the values that come from a tower."""
        text = self.unpack(marks := np.zeros(self.size, bool))
        text.meaning[:] = text.words[:] = True
        return marks

    def unpack(self, values: Float[Any, "*batch size"]) -> Text:
        """For a NumPy array the parts are views, so writing to them fills it."""
        a, b, c = np.cumsum([OUTLINE, self.binding, self.meaning])
        slots = values[..., c:].reshape(*values.shape[:-1], self.slots, 4 + self.words)
        return Text(
            values[..., :a], values[..., a:b], values[..., b:c], slots[..., :2], slots[..., 2:4], slots[..., 4:]
        )

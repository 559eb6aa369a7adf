"""A predictor, with whatever the host does to its inputs first."""

import dataclasses
from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Bool, Float, Int

from informed_np.core.episode import Points
from informed_np.core.knowledge import Knowledge
from informed_np.core.predictor import Predictor

Targets = Float[np.ndarray, "items width columns"]
Events = Float[np.ndarray, "events 3"]  # Each one's x, amount and duration.


class Cases(NamedTuple):
    """A batch as its predictor takes it, and further cases in which some readings of an item, the `owner`, are slips.

    `log_slips` is what such readings add to the log evidence, with their prior odds.
    """

    context: Points
    x: Float[np.ndarray, "items width encoded"]
    owner: Int[np.ndarray, " cases"]
    slipped: Bool[np.ndarray, "cases points outputs"]
    log_slips: Float[np.ndarray, " cases"]

    @classmethod
    def plain(cls, context: Points, x: Float[np.ndarray, "items width encoded"]) -> Self:
        return cls(context, x, np.zeros(0, int), np.asarray(context.mask)[:0], np.zeros(0))

    def context_of(self, cases: Int[np.ndarray, " chosen"]) -> Points:
        context = self.context[self.owner[cases]]
        return dataclasses.replace(context, mask=context.mask & ~self.slipped[cases])


@dataclasses.dataclass(frozen=True)
class Pipeline:
    """The encoders take batches, as NumPy arrays. Without one, that input passes unchanged.

    Work that needs float64 or varies in shape stays out of the compiled program this way.
    """

    predictor: Predictor
    knowledge_encoder: Callable[[Knowledge], Knowledge] | None = None
    case_maker: Callable[[Points, Knowledge, np.ndarray, np.ndarray | None], Cases] | None = None

    def knowledge(self, batch: Knowledge) -> Knowledge:
        return batch if self.knowledge_encoder is None else self.knowledge_encoder(batch)

    def cases(self, context: Points, knowledge: Knowledge, x: Targets, events: Events | None = None) -> Cases:
        """`knowledge` is encoded already. The points refer to `events`, if the model has any."""
        if self.case_maker is None:
            return Cases.plain(dataclasses.replace(context, slack=None), x)
        return self.case_maker(context, knowledge, x, events)

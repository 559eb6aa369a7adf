"""What training saw of events, and events as a model takes them."""

import dataclasses
from typing import Self

import numpy as np
import pandas as pd
from jaxtyping import Float, Int

from informed_np.tables.events import Events


@dataclasses.dataclass(frozen=True)
class EventsColumn:
    """`usual` has the x, amount and duration of each event of the commonest plan, which `sharing` tasks had.

    `amounts` are the least and the greatest size of those that are not zero.
    """

    unit: str
    count: int
    amounts: tuple[float, float]
    durations: tuple[float, float]
    usual: tuple[tuple[float, float, float], ...]
    sharing: int

    @classmethod
    def of(cls, events: Events) -> Self:
        table = pd.DataFrame(as_table(events))
        hashes = pd.util.hash_pandas_object(table, index=False) // 2**24
        plans = pd.DataFrame({"hash": hashes, "total": events.amount}).groupby(events.task).sum()
        plans["sharing"] = plans.groupby("hash").hash.transform("size")
        plans["rarity"] = (plans.total - plans.total.median()).abs()
        chosen = plans.sort_values(["sharing", "rarity", "hash"], ascending=[False, True, True]).iloc[:1]
        usual = tuple(map(tuple, table[events.task == chosen.index[0]].to_numpy().tolist()))
        sizes = np.abs(events.amount[events.amount != 0])
        amounts, durations = ((float(part.min()), float(part.max())) for part in (sizes, events.duration))
        return cls(events.unit, len(table), amounts, durations, usual, int(chosen.sharing.iloc[0]))

    def usual_for(self, tasks: int) -> Events:
        x, amount, duration = np.tile(np.transpose(self.usual), tasks)
        return Events(np.arange(tasks).repeat(len(self.usual)), x, amount, duration, self.unit)


def as_table(events: Events) -> Float[np.ndarray, "events 3"]:
    return np.column_stack([events.x, events.amount, events.duration])


def renumbered(events: Events, numbers: Int[np.ndarray, " tasks"]) -> Events:
    """With each task's new number, and without those that get −1."""
    return events._replace(task=numbers[events.task]).only(numbers[events.task] >= 0).in_order()


def timing(
    events: Events, task: Int[np.ndarray, " rows"], x: Float[np.ndarray, " rows"]
) -> Float[np.ndarray, "rows 3"]:
    """Each row's x, its task's first event, and how many of those have begun."""
    first = np.searchsorted(events.task, task)
    return np.c_[x, first, np.searchsorted(events.task + 1j * events.x, task + 1j * x, "right") - first]

"""A benchmark's labelled examples, and the parts that one repetition trains and validates on."""

import dataclasses

import numpy as np
import pandas as pd
from jaxtyping import Int

from informed_np.pretraining.labelled import Labelled

Rows = Int[np.ndarray, " _rows"]  # The underscore lets two of them differ in length.


@dataclasses.dataclass(frozen=True)
class LabelledSet:
    """Examples of `pool` that share a track show one object, so they are never split. Pixels run from 0 to 255.

    Attributes:
        max_validation: The largest validation set. It is also at most a fifth of the pool.
        whole_tracks: From this size, a training set is made of whole tracks, as in the paper.
        validation: Examples to validate on in position of any from the pool.
    """

    name: str
    pool: Labelled
    tracks: Int[np.ndarray, " examples"]
    tests: dict[str, Labelled]
    max_validation: int
    whole_tracks: float = np.inf
    validation: Labelled | None = None

    @property
    def has_classes(self) -> bool:
        return self.pool.y.dtype.kind == "i"

    @property
    def room(self) -> int:
        """How many examples every split leaves to train on."""
        return len(self.tracks) - self.held - int(np.bincount(self.tracks).max() - 1)

    @property
    def held(self) -> int:
        return min(self.max_validation, len(self.tracks) // 5)

    def split(self, rng: np.random.Generator) -> tuple[Rows, Rows]:
        """The rows for training and for validation. Of the track that `held` cuts, the rest is in neither."""
        order = self._in_proportion(np.arange(len(self.tracks)), rng, by_track=True)
        held = order[: self.held]
        return np.flatnonzero(~np.isin(self.tracks, self.tracks[held])), held

    def draw(self, rows: Rows, size: int, rng: np.random.Generator) -> Rows:
        """`size` of the rows, with each class in its proportion."""
        return self._in_proportion(rows, rng, by_track=size >= self.whole_tracks)[:size]

    def _in_proportion(self, rows: Rows, rng: np.random.Generator, by_track: bool) -> Rows:
        """A random order, in which every beginning has the classes in nearly the proportions of the whole."""
        units, first, unit_of = np.unique(self.tracks[rows] if by_track else rows, True, True)
        labels = np.asarray(self.pool.y)[rows[first]].astype(int) * self.has_classes
        classes = pd.Series(rng.random(len(units))).groupby(labels)
        position = (classes.rank() - rng.random(labels.max() + 1)[labels]) / classes.transform("size")
        return rows[np.argsort(position.to_numpy()[unit_of], kind="stable")]


def taken(examples: Labelled, rows: Rows | slice) -> Labelled:
    return Labelled(examples.x[rows], examples.y[rows])

"""A knowledge column of sentences."""

import dataclasses
import os
from collections.abc import Mapping
from typing import Any, Self

import msgspec
import numpy as np
import pandas as pd
from jaxtyping import Float, Int

from informed_np.core import limits
from informed_np.core.errors import warn
from informed_np.core.knowledge import Field
from informed_np.core.text_layout import TextLayout
from informed_np.curves.columns.fields import FieldColumn
from informed_np.curves.columns.standardisation import quantise
from informed_np.nn.pretrained.hub import EncoderId
from informed_np.tables.fields import FieldReader, one_per_task
from informed_np.tables.parsing.cells import Spelling, distinct, is_missing
from informed_np.tables.table import Table
from informed_np.text.codec import EmbeddedTexts, TextCodec, read_texts
from informed_np.text.course import CourseReader

Encoded = Float[np.ndarray, "tasks size"]
_ARRAYS = ("meaning", "words", "knots")


@dataclasses.dataclass(frozen=True, kw_only=True)
class TextColumn(FieldColumn):
    """Its values are already encoded, so only `read` needs the pretrained encoder, which `tower` identifies.

    `ranges` bounds training's numbers in each unit, and `fewest` is the least count of them in a text. A field
    of format 1 does not `respell` loose times and numbers, so it reads what it always did.
    """

    tower: EncoderId
    codec: TextCodec
    distinct: int
    ranges: dict[str, tuple[float, float]]
    fewest: int
    respell: bool

    @classmethod
    def learn_texts(
        cls,
        table: Table,
        name: str,
        row_task: Int[np.ndarray, " rows"],
        tasks: int,
        spelling: Spelling,
        encoder: str | os.PathLike[str],
        progress: bool,
    ) -> tuple[FieldColumn, np.ndarray]:
        """The field and its values. A column with no text at all needs no encoder, and becomes an empty category."""
        indices, texts = _texts(table, name, row_task, tasks, spelling)
        if not texts:
            return FieldColumn.of(FieldReader(str(table.column(name).name), "category"), np.full(tasks, np.nan))
        from informed_np.nn.pretrained.loading import sentence_encoder  # Flax is slow to import.

        header = str(table.column(name).name)
        identity = sentence_encoder(encoder)
        seen = read_texts(texts, header, identity, limits.TEXT_NUMBERS, spelling.decimal, (), progress, respell=True)
        known = int((indices >= 0).sum())
        codec = TextCodec.learn(seen, known)
        field = cls(
            header, "text", known=known, used=len(texts) > 1, tower=identity, codec=codec, distinct=len(texts),
            ranges=seen.ranges(), fewest=seen.fewest(), respell=True,
        )  # fmt: skip
        return field, _by_task(codec.encode(seen), indices)

    def read(self, table: Table, row_task: Int[np.ndarray, " rows"], tasks: int, spelling: Spelling) -> Encoded:
        indices, texts = _texts(table, self.name, row_task, tasks, spelling)
        if not texts:
            return np.full((tasks, self.width), np.nan)
        slots = self.codec.shape.slots
        given = read_texts(texts, self.name, self.tower, slots, spelling.decimal, self.ranges, respell=self.respell)
        if self.used:
            self._warn_if_out_of_range(given)
        return _by_task(self.codec.encode(given), indices)

    @property
    def width(self) -> int:
        return self.codec.shape.size

    @property
    def varies(self) -> bool:
        return self.distinct > 1

    @property
    def encoding(self) -> Field:
        return Field(self.name, "text", self.width, text=self.codec.shape)

    @property
    def span(self) -> str:
        numbers = " with numbers from {:g} to {:g}".format(*self.ranges[""]) if self.ranges else ""
        return f"{self.distinct:,} different{numbers}, read by {self.tower}"

    def encode(self, values: Encoded) -> Encoded:
        return quantise(np.nan_to_num(values))

    def distance(self, values: Float[np.ndarray, "1 size"], others: Encoded) -> Float[np.ndarray, " tasks"]:
        return 2 * ((self.encode(others) - self.encode(values))[:, : self.codec.shape.plain] ** 2).mean(axis=1)

    def with_encoder(self, source: str | os.PathLike[str]) -> Self:
        """The same column, with its pretrained encoder's files somewhere else."""
        from informed_np.nn.pretrained.loading import reopen

        moved = dataclasses.replace(self.tower, source=str(source), revision=None)
        return dataclasses.replace(self, tower=reopen(moved).id)

    def stored(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        record = dataclasses.asdict(self) | {
            "codec": vars(self.codec.shape),
            "course": dataclasses.asdict(self.codec.course),
        }
        return record, {name: getattr(self.codec, name) for name in _ARRAYS}

    @classmethod
    def restored(cls, record: dict[str, Any], arrays: Mapping[str, np.ndarray]) -> Self:
        shape = msgspec.convert(record["codec"], TextLayout)
        course = msgspec.convert(record["course"], CourseReader)
        codec = TextCodec(shape, course=course, **{name: arrays[name] for name in _ARRAYS})
        field = msgspec.convert(record | {"codec": codec}, cls)
        if field.ranges and "" not in field.ranges:
            raise ValueError(f"{field.name!r} has lost the range of all its numbers")
        return field

    def _warn_if_out_of_range(self, given: EmbeddedTexts) -> None:
        for unit, (least, most) in given.ranges().items():
            low, high = self.ranges.get(unit) or self.ranges.get("") or (least, most)
            if least < low or most > high:
                number = f"{least if least < low else most:g} {unit}".strip()
                warn(f"{self.name!r} holds the number {number}, outside the range of training, {low:g} to {high:g}.")
                break
        if given.fewest() < self.fewest:
            warn(
                f"Every {self.name!r} in training had {self.fewest} number(s) or more, and one here has "
                f"{given.fewest()}. The model may misread it."
            )


def _texts(
    table: Table, name: str, row_task: Int[np.ndarray, " rows"], tasks: int, spelling: Spelling
) -> tuple[Int[np.ndarray, " tasks"], list[str]]:
    """The distinct texts in sorted order, and each task's index into them or −1."""
    cells = table.column(name)
    codes, texts = distinct(cells)
    by_task = one_per_task(table, cells, np.where(is_missing(texts, spelling)[codes], np.nan, codes), row_task, tasks)
    if not np.isnan(by_task).all():
        limits.check(f"tasks for the text field {name!r}", tasks, limits.TEXT_TASKS)
    indices, kept = pd.factorize(texts.reindex(by_task).to_numpy(), sort=True)
    return indices, kept.tolist()


def _by_task(encoded: Float[np.ndarray, "texts size"], indices: Int[np.ndarray, " tasks"]) -> Encoded:
    return np.r_[encoded, np.full((1, encoded.shape[1]), np.nan)][indices]

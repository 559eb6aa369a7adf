"""An input: a column of the readings that changes along a curve, and is known."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from jaxtyping import Float, Int

from informed_np.core import limits
from informed_np.core.errors import InputError, check_choice, some, warn
from informed_np.tables.fields import FieldReader, parse_field
from informed_np.tables.parsing.categories import learn_levels
from informed_np.tables.parsing.cells import Spelling, distinct
from informed_np.tables.parsing.kinds import guess_kind
from informed_np.tables.parsing.numbers import Values
from informed_np.tables.table import Table
from informed_np.tables.y_columns import without_gap_code

INPUT_KINDS = ("number", "category")


class InputRows(NamedTuple):
    """Every row that has the first x and any input, even with no reading. Sorted by task and x, which may repeat."""

    task: Int[np.ndarray, " rows"]
    x: Float[np.ndarray, " rows"]
    values: Float[np.ndarray, "rows input_columns"]


@dataclasses.dataclass(frozen=True)
class InputReader:
    """A value is a number in `unit`, or an index into `levels`. NaN is a gap."""

    name: str
    kind: str
    levels: tuple[str, ...] = ()
    unit: str = ""

    def __post_init__(self) -> None:
        check_choice("kind of input", self.kind, INPUT_KINDS)

    @classmethod
    def learn(cls, table: Table, name: str, kind: str | None, spelling: Spelling) -> tuple[Self, Values]:
        """The input and its value in each row. Without a `kind`, that is guessed."""
        cells = table.column(name)
        name, own = str(cells.name), spelling.keeping_zero()
        kind = kind or guess_kind(cells, own) or "category"
        if kind not in INPUT_KINDS:
            raise InputError(
                f"In {table.name}, the input {name!r} holds {kind}s. Write it as numbers, or for labels give --kind "
                f"'{name}=category'."
            )
        if kind == "number":
            values, unit = parse_field(kind, table, cells, own, None, f" For labels, give --kind '{name}=category'.")
            reader, values = cls(name, kind, unit=unit), without_gap_code(table, name, values)
        else:
            reader = cls(name, kind, _levels(table, cells, own, stated=guess_kind(cells, own) is not None))
            values = reader.read(table, spelling)
        seen = values[~np.isnan(values)]
        if len(values) and (not len(seen) or seen.min() == seen.max()):
            state = "never changes" if len(seen) else "is always empty"
            raise InputError(
                f"In {table.name}, the input {name!r} {state}, so it says nothing. Leave it out of --inputs."
            )
        return reader, values

    def read(self, table: Table, spelling: Spelling) -> Values:
        """Of any table. One without the column has only gaps."""
        if not table.find(self.name):
            return np.full(len(table.cells), np.nan)
        values = FieldReader(self.name, self.kind, self.levels, self.unit).by_row(table, spelling.keeping_zero())
        return without_gap_code(table, self.name, values)


def read_inputs(
    table: Table, inputs: Sequence[str | InputReader], kinds: Mapping[str, str], spelling: Spelling
) -> tuple[tuple[InputReader, ...], Float[np.ndarray, "rows input_columns"]]:
    """Names are learnt from the table, and readers are a model's."""
    limits.check("inputs", len(inputs), limits.INPUTS)
    readers, values = [], np.empty((len(table.cells), len(inputs)))
    for index, given in enumerate(inputs):
        if isinstance(given, str):
            reader, values[:, index] = InputReader.learn(table, given, kinds.get(given), spelling)
        else:
            reader, values[:, index] = given, given.read(table, spelling)
        readers.append(reader)
    return tuple(readers), values


def _levels(table: Table, cells: pd.Series, spelling: Spelling, stated: bool) -> tuple[str, ...]:
    levels, remarks = tuple(distinct(cells)[1]), list[str]()
    if len(levels) <= 100 * limits.INPUT_LEVELS:  # Or they are too many however they are spelt, and slow to compare.
        levels, remarks = learn_levels(cells, np.arange(len(cells)), spelling, stated)
    if len(levels) > limits.INPUT_LEVELS:
        raise InputError(
            f"In {table.name}, the input {cells.name!r} has {len(levels):,} labels, and the limit is "
            f"{limits.INPUT_LEVELS}: {some(levels)}. If it holds numbers, give --kind '{cells.name}=number'."
        )
    for remark in remarks:
        warn(f"In {table.name}, column {cells.name!r}: {remark}.")
    return levels

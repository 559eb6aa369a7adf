"""`--where`: the conditions that choose a table's rows."""

import dataclasses
import operator
import re
from collections.abc import Collection, Mapping, Sequence
from typing import Self

import numpy as np
import pandas as pd
from jaxtyping import Bool

from informed_np.core.errors import InputError, check_choice, some, warn
from informed_np.tables.names import name_key
from informed_np.tables.parsing.categories import label_key
from informed_np.tables.parsing.cells import Spelling, as_texts, distinct
from informed_np.tables.parsing.kinds import guess_kind, parse, parse_with_unit
from informed_np.tables.table import Table

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


@dataclasses.dataclass(frozen=True)
class Condition:
    column: str
    relation: str
    values: tuple[str, ...]

    def __post_init__(self) -> None:
        check_choice("relation", self.relation, ("=", "!=", *_ORDERS))
        if not self.values:
            raise InputError(f"--where gives no value for {self.column!r}.")

    def __str__(self) -> str:
        return f"{self.column}{self.relation}{','.join(self.values)}"

    def same_column(self, other: Self) -> bool:
        return name_key(self.column) == name_key(other.column)

    def holds(self, table: Table, spelling: Spelling, is_remembered: bool) -> Bool[np.ndarray, " rows"]:
        cells = table.column(self.column)
        if self.relation in _ORDERS:
            spelling = spelling.for_x()
            kind = guess_kind(cells, spelling) or "number"
            values, unit = parse_with_unit(kind, table, cells, spelling)
            bound = Table(f"--where {self}", pd.DataFrame({"": self.values}))
            return _ORDERS[self.relation](
                values, parse(kind, bound, bound.cells[""], dataclasses.replace(spelling, missing=()), unit=unit)[0]
            )
        codes, texts = distinct(cells)
        keys = texts.map(label_key)
        chosen, absent = np.zeros(len(texts), bool), list[str]()
        for value in self.values:
            for part in [value] if (keys == label_key(value)).any() else map(str.strip, value.split(",")):
                found = (texts == part) if (texts == part).any() else (keys == label_key(part))
                chosen |= found.to_numpy()
                absent += [] if found.any() else [part]
        if absent and not is_remembered and (chosen.any() or self.relation == "!="):
            warn(f"--where names {some(absent)}, which no row of {table.name} has as its {self.column!r}.")
        return chosen[codes] == (self.relation == "=")


def as_conditions(given: object) -> tuple[Condition, ...]:
    """From texts such as `read=OD600` and `hour<=24`, or a dict of each column's value or values."""
    if isinstance(given, Mapping):
        return tuple(Condition(str(column), "=", as_texts(values)) for column, values in given.items())
    conditions: list[Condition] = []
    for text in as_texts(given):
        match = re.fullmatch(r"(.+?) *(<=|>=|!=|==?|<|>) *(.*)", text, re.DOTALL)
        if match is None:
            raise InputError(f"--where takes COLUMN=VALUE, or !=, <, <=, > or >= in place of =. It got {text!r}.")
        new = Condition(match[1], match[2].replace("==", "="), (match[3],))
        # No cell equals two values, so those are alternatives.
        earlier = [old for old in conditions if old.same_column(new) and old.relation == new.relation == "="]
        conditions = [old for old in conditions if old not in earlier]
        conditions.append(dataclasses.replace(new, values=(*(earlier[0].values if earlier else ()), *new.values)))
    return tuple(conditions)


def select(table: Table, conditions: Sequence[Condition], spelling: Spelling, remembered: Collection[str]) -> Table:
    """The rows that meet every condition."""
    for condition in conditions:
        is_remembered = str(condition) in remembered
        table = table.without(~meets(table, condition, spelling, is_remembered), f"--where {condition}", is_remembered)
    return table


def meets(table: Table, condition: Condition, spelling: Spelling, is_remembered: bool) -> Bool[np.ndarray, " rows"]:
    """Some row must. A condition that a model remembers applies only if the table has its column."""
    if not len(table.cells) or (is_remembered and not table.find(condition.column)):
        return np.ones(len(table.cells), bool)
    holds = condition.holds(table, spelling, is_remembered)
    if not holds.any():
        _, texts = distinct(table.column(condition.column))
        advice = " The model was fitted with that condition. Give --where to replace it." if is_remembered else ""
        has = some(texts[texts != ""], 10)
        raise InputError(f"No row of {table.name} meets --where {condition}. The column has {has}.{advice}")
    return holds

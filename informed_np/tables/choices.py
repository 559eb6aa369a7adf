"""What a user has said about how to read their files. A model folder keeps it."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, Self, TypeAlias

from informed_np.core.errors import InputError, check_choice
from informed_np.tables.parsing.cells import Spelling, as_texts
from informed_np.tables.parsing.marks import Mark, as_marks
from informed_np.tables.selection.where import Condition, as_conditions

Names: TypeAlias = str | Sequence[str] | None
Where: TypeAlias = str | Sequence[str] | Mapping[str, Any] | None
Censored: TypeAlias = str | Sequence[str] | Mapping[Any, str] | None
LAYOUTS = ("long", "rows", "columns")


@dataclasses.dataclass(frozen=True)
class Choices:
    """The reading arguments of `fit`, apart from the columns' names and kinds.

    Attributes:
        file_column: The part of the task's id that the files' names supplied.
        remembered: The choices that come from a model, and so give way to what a new file shows.
        censored: Marks with their limits, such as `BLQ=<0.05`, or for one y column `od:OVRFLW=>2`.
        flags: Whether a column such as BLQ marks readings as censored. Not for a model that can't take those.
    """

    missing: tuple[str, ...] = ()
    decimal: str | None = None
    date_order: str | None = None
    layout: str | None = None
    block: tuple[str, ...] = ()
    where: tuple[Condition, ...] = ()
    first_value: tuple[str, ...] = ()
    file_column: str | None = None
    remembered: tuple[str, ...] = ()
    censored: tuple[str, ...] = ()
    flags: bool = True

    def __post_init__(self) -> None:
        Spelling(self.missing, self.decimal, self.date_order)
        if self.layout is not None:
            check_choice("layout", self.layout, LAYOUTS)
        for mark in map(Mark.of, self.censored):
            if any(map(mark.is_named_by, self.missing)):
                raise InputError(f"Both --missing and --censored name {mark.word!r}. It can be only one of the two.")

    @classmethod
    def of(
        cls,
        missing: object = (),
        censored: Censored = (),
        decimal: str | None = None,
        date_order: str | None = None,
        layout: str | None = None,
        block: object = None,
        where: Where = None,
        first_value: object = None,
    ) -> Self:
        """From the arguments of a public function."""
        chosen = (as_texts(block), as_conditions(where), as_texts(first_value))
        return cls(as_texts(missing), decimal, date_order, layout, *chosen, censored=as_marks(censored))

    @property
    def spelling(self) -> Spelling:
        return Spelling(self.missing, self.decimal, self.date_order, "decimal" in self.remembered)

    @property
    def filtered(self) -> tuple[str, ...]:
        """The columns that `where` names."""
        return tuple(condition.column for condition in self.where)

    def is_stated(self, name: str) -> bool:
        """Whether this call gave a choice, and not the one that fitted the model."""
        return bool(getattr(self, name)) and name not in self.remembered

    def updated(self, given: Self) -> Self:
        """A model's choices under those of a later call, whose word on a column or a mark replaces the model's."""
        replaced = {name: getattr(given, name) for name in ("decimal", "date_order", "layout", "block")}
        kept = [old for old in self.where if not any(old.same_column(new) for new in given.where)]
        new = list(map(Mark.of, given.censored))
        words = [*given.missing, *(mark.word for mark in new)]
        marks = [old for old in self.censored if not any(map(Mark.of(old).is_named_by, words))]
        gaps = [old for old in self.missing if not any(mark.is_named_by(old) for mark in new)]
        return dataclasses.replace(
            self,
            **{name: value for name, value in replaced.items() if value},
            missing=(*gaps, *given.missing),
            censored=(*marks, *given.censored),
            where=(*kept, *given.where),
            remembered=(*(name for name, value in replaced.items() if not value), *map(str, kept), *marks),
        )

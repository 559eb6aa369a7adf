"""What the page may send. No value is ever taken for a path: a file or a model goes by the id that it was given."""

from typing import Annotated, Any, Literal

import msgspec
import pandas as pd

MOST_ROWS = 2000  # Of a table that is edited on the page.


class Form(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    def given(self) -> dict[str, Any]:
        """The arguments that differ from their defaults."""
        return msgspec.to_builtins(self)


class Choices(Form, frozen=True):
    """How to read a file, as in `read`."""

    layout: str | None = None
    block: tuple[str, ...] = ()
    where: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    censored: tuple[str, ...] = ()
    decimal: str | None = None
    date_order: str | None = None


class Roles(Form, frozen=True):
    """What the columns are, as in `read`."""

    task: str | None = None
    x: str | None = None
    y: str | None = None
    fields: tuple[str, ...] | None = None
    inputs: tuple[str, ...] = ()
    first_value: tuple[str, ...] = ()
    kinds: dict[str, str] = {}
    since_start: bool = False


class Scale(Form, frozen=True):
    """What y can be, as in `fit` and `general`."""

    y_kind: str | None = None
    y_range: str | None = None
    log_y: bool = False


class File(Form, frozen=True):
    id: str
    role: Literal["readings", "knowledge", "events"] = "readings"


class Training(Form, frozen=True):
    files: tuple[File, ...]
    roles: Roles = Roles()
    choices: Choices = Choices()
    scale: Scale = Scale()
    group: str | None = None


class Source(Form, frozen=True):
    """One task's readings in a file. Without a file they are among the model's training curves."""

    model: str | None
    file: str | None = None
    task: str | None = None
    roles: Roles = Roles()
    choices: Choices = Choices()


class Grid(Form, frozen=True):
    """Cells as they were typed."""

    columns: tuple[str, ...]
    rows: Annotated[tuple[tuple[str, ...], ...], msgspec.Meta(max_length=MOST_ROWS)] = ()

    def __post_init__(self) -> None:
        if any(len(row) != len(self.columns) for row in self.rows):
            raise ValueError("a row has not one cell for each column")

    def frame(self) -> pd.DataFrame:
        return pd.DataFrame(list(self.rows), columns=list(self.columns), dtype=object)


class Curve(Form, frozen=True):
    """All that was entered of one curve. Without a model it is for the general one, in the columns of `readings`.

    Attributes:
        span: The lowest and the highest x to predict at.
        held: The one value of an input, or of a further x column, wherever no table gives another.
        inputs: The first x column, and the inputs' values there.
    """

    model: str | None
    readings: Grid
    span: tuple[str, str] | None = None
    log_x: bool = False
    knowledge: tuple[tuple[str, str], ...] = ()
    held: tuple[tuple[str, str], ...] = ()
    inputs: Grid | None = None
    events: Grid | None = None
    expect: tuple[str, ...] = ()
    questions: tuple[str, ...] = ()
    slip_guard: bool = True
    choices: Choices = Choices()
    scale: Scale = Scale()

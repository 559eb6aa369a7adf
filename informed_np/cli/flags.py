"""Flags that several commands share."""

import dataclasses
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from informed_np.core.errors import InputError

Texts = Annotated[Sequence[str], Parameter(allow_leading_hyphen=True, show_default=False, json_list=False)]


@Parameter(name="*", group="Ambiguous files")
@dataclasses.dataclass(frozen=True, kw_only=True)
class Ambiguity:
    """Only needed when a message asks.

    Attributes:
        missing: A value that marks a gap, such as -999. Repeatable. A model remembers those given to fit.
        decimal: The decimal mark, where 1,234 could be read either way.
        date_order: The order of day, month and year, where 01/02/24 could be read either way.
    """

    missing: Texts = ()
    decimal: Literal["point", "comma"] | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None


@Parameter(name="*")
@dataclasses.dataclass(frozen=True, kw_only=True)
class Known:
    """What is known of the task.

    Attributes:
        context: A table of the readings so far.
        know: FIELD=VALUE. Repeat it for each field that is known.
        knowledge: A table with a row of knowledge for each task. --know overrides it.
        at: A table of the x to consider. By default, they span the training range.
        tower: A folder with a copy of the pretrained encoder that the model was fitted with, if that can't be fetched.
    """

    context: Path | None = None
    know: Texts = ()
    knowledge: Path | None = None
    at: Path | None = None
    tower: str | None = None

    def arguments(self) -> dict[str, Any]:
        knowledge = [source for source in (self.knowledge, pairs("--know", self.know)) if source]
        return {"at": self.at, "context": self.context, "knowledge": knowledge}


def pairs(flag: str, given: Iterable[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for pair in given:
        # A name may start with an equals sign, and a value may hold one.
        cut = pair.find("=", 1)
        if cut < 0:
            raise InputError(f"{flag} takes NAME=VALUE, not {pair!r}.")
        if pair != pair.encode(errors="replace").decode():
            raise InputError(f"{flag} holds bytes that are not UTF-8: {pair!a}.")
        name, value = pair[:cut].strip(), pair[cut + 1 :].strip()
        if found.setdefault(name, value) != value:
            raise InputError(f"{flag} gives {name!r} two values: {found[name]!r} and {value!r}.")
    return found

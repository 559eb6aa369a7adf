"""Flags that several commands share."""

import dataclasses
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from informed_np.core.choices import DRAWS
from informed_np.core.errors import InputError
from informed_np.core.ranges import in_round_steps

Texts = Annotated[Sequence[str], Parameter(allow_leading_hyphen=True, show_default=False, json_list=False)]
SlipGuard = Annotated[bool, Parameter(negative="--no-slip-guard")]


@Parameter(name="*", group="Reading files")
@dataclasses.dataclass(frozen=True, kw_only=True)
class Reading:
    """A model remembers those that fit was given.

    Attributes:
        where: COLUMN=VALUE, to read only those rows. Also !=, <, <=, > and >=, and values joined by commas. Repeatable.
        block: The table to read of a file that has several: its sheet, its title or its number, or all. Repeatable.
        layout: Whether a task has many rows (long), one row or one column. Only needed in doubt.
        missing: A value that marks a gap, such as -999. Repeatable.
        censored: A mark for a reading beyond a limit, with that limit, as in "BLQ=<0.05" or "OVRFLW=>2". Repeatable.
        decimal: The decimal mark, where 1,234 could be read either way.
        date_order: The order of day, month and year, where 01/02/24 could be read either way.
    """

    where: Texts = ()
    block: Texts = ()
    layout: Literal["long", "rows", "columns"] | None = None
    missing: Texts = ()
    censored: Texts = ()
    decimal: Literal["point", "comma"] | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None


@Parameter(name="*")
@dataclasses.dataclass(frozen=True, kw_only=True)
class ColumnRoles:
    """What the columns are.

    Attributes:
        task: The column that says which curve a row belongs to, or several joined by commas. Of several files, file is
            each one's name. Optional where the table shows it.
        x: The x column, or several joined by commas. Optional where the table shows it.
        y: The y column, or several joined by commas. Optional likewise.
        knowledge: A table with a row of knowledge for each task, or a plate map.
        fields: The knowledge columns, of either table, joined by commas. By default, all of --knowledge.
        inputs: Columns of the readings that change along a curve and are known, joined by commas.
        events: A table of events such as doses: the task, x, amount and optionally duration.
        kind: COLUMN=KIND, to read a column as number, category, text, time, duration, minutes (as in 50:00), date,
            day_of_year or ratio (as in 1:100). Repeatable.
        first_value: A column of the readings that changes within a task. Its earliest value becomes a field.
        since_start: Count x from each task's first reading. Times and dates become hours.
    """

    task: str | None = None
    x: Texts = ()
    y: Texts = ()
    knowledge: Path | None = None
    fields: Texts = ()
    inputs: Texts = ()
    events: Path | None = None
    kind: Texts = ()
    first_value: Texts = ()
    since_start: bool = False

    def arguments(self) -> dict[str, Any]:
        given = dataclasses.asdict(self) | {"fields": self.fields or None}
        del given["kind"]
        return given | {"kinds": pairs("--kind", self.kind)}


@Parameter(name="*")
@dataclasses.dataclass(frozen=True, kw_only=True)
class Known:
    """What is known of the task.

    Attributes:
        context: A table of the readings so far.
        know: FIELD=VALUE. Repeat it for each field that is known.
        knowledge: A table with a row of knowledge for each task. --know overrides it.
        at: A table of the x to consider, with any inputs. Or a list such as 6,12,24, or a range such as 0..48. By
            default, they span the training range, or without a model twice the readings'.
        events: A table of the events, past and planned. It takes over from the context's dose rows at its first.
        expect: What you know of the curve, in plain English, such as "never falls". Or a table of the task and a
            statement. Repeatable.
        draws: How many curves stand for the prediction under statements. More are slower and more exact.
        slip_guard: Outweigh a context reading that nothing explains.
        tower: A folder with a copy of the pretrained encoder that the model was fitted with, if that can't be fetched.
    """

    context: Path | None = None
    know: Texts = ()
    knowledge: Path | None = None
    at: Annotated[Path | None, Parameter(allow_leading_hyphen=True)] = None
    events: Path | None = None
    expect: Texts = ()
    draws: int = DRAWS
    slip_guard: SlipGuard = True
    tower: str | None = None

    @property
    def statements(self) -> list[str | Path]:
        """A file of that name wins."""
        return [Path(text) if os.path.isfile(text) or text.endswith(".csv") else text for text in self.expect]  # noqa: PTH113 (Any text is safe.)

    def arguments(self) -> dict[str, Any]:
        knowledge = [source for source in (self.knowledge, pairs("--know", self.know)) if source]
        return {
            "at": _targets(self.at),
            "context": self.context,
            "knowledge": knowledge,
            "events": self.events,
            "expect": self.statements,
            "draws": self.draws,
            "slip_guard": self.slip_guard,
        }


@Parameter(name="*", group="Without a model")
@dataclasses.dataclass(frozen=True, kw_only=True)
class Alone:
    """What the general model is told of the columns.

    Attributes:
        x: The context's x column, where the table doesn't show it.
        y: Its y column, likewise.
        task: The column that says which curve a row belongs to. Each is predicted from its own readings.
        y_kind: real, positive, count or proportion. By default y is held at or above 0 if no reading is below it.
        y_range: Other bounds, such as 1,9 or 0,inf.
        log_y: Take the shapes for those of log y, which suits a y that spans many powers of ten.
        since_start: Count x from each task's first reading. Times and dates become hours.
    """

    x: str | None = None
    y: str | None = None
    task: str | None = None
    y_kind: str | None = None
    y_range: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None
    log_y: bool = False
    since_start: bool = False


def _targets(at: Path | None) -> Path | list[float] | None:
    """A file of that name wins."""
    if at is None or at.exists():
        return at
    try:
        if ".." not in str(at):
            return [float(part) for part in str(at).split(",")]
        low, high = map(float, str(at).split(".."))
    except ValueError:
        return at
    if not low < high:
        raise InputError(f"--at takes a range from a low x to a higher one, not {str(at)!r}.")
    return in_round_steps(low, high, 40)


def by_column(flag: str, given: Sequence[str]) -> str | dict[str, str] | None:
    """One value for all y columns, or COLUMN=VALUE for each."""
    return given[0] if len(given) == 1 and "=" not in given[0] else pairs(flag, given) or None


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

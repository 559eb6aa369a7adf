"""User-facing errors and warnings, and the argument checks that raise them."""

import contextlib
import difflib
import numbers
import sys
import traceback
import warnings
from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from typing import Any

# Unlike the filters of `warnings`, these belong to one thread.
_cause = ContextVar[tuple[str | None, str | None]]("cause", default=(None, None))
_held = ContextVar[list["InputWarning"] | None]("held", default=None)


class _WithCause(Exception):
    argument: str | None = None
    item: str | None = None

    def __init__(self, *arguments: object) -> None:
        super().__init__(*arguments)
        self.argument, self.item = _cause.get()


class InputError(_WithCause, ValueError):
    """Something that the user gave is wrong. The message says what, and nothing has been changed.

    Attributes:
        argument: Of a prediction, the one at fault: at, context, knowledge, events, expect or question. Or None.
        item: The field, input or sentence at fault within it. Or None.

    Examples:
        >>> import informed_np as inp
        >>> try:
        ...     inp.Knowledge.of(inp.Schema.numbers("dose"), {"dosage": 1.0})
        ... except inp.InputError as error:
        ...     print(error)
        Unknown knowledge field 'dosage'. Did you mean 'dose'? Valid values: dose.
    """


class TrainingError(RuntimeError):
    """Training could not go on, because the loss or the validation score was not finite."""


class InputWarning(_WithCause, UserWarning):
    """The input could be used, but the result may not be what the user expects.

    Attributes:
        argument, item: Its cause, as in `InputError`.
    """


def warn(message: str | InputWarning) -> None:
    warning, held = InputWarning(message) if isinstance(message, str) else message, _held.get()
    if held is None:
        warnings.warn(warning, stacklevel=_users_level())
    else:
        held.append(warning)


def _users_level() -> int:
    """So that a warning points at the call into this package."""
    frames = [frame for frame, _ in traceback.walk_stack(sys._getframe(1))]
    ours = [
        level for level, frame in enumerate(frames, 1) if frame.f_globals.get("__name__", "").startswith("informed_np.")
    ]
    return ours[-1] + 1


def no_warnings() -> contextlib.AbstractContextManager[list[InputWarning]]:
    """Hold this thread's warnings back. It gives the list that they go to."""
    return set_to(_held, [])


@contextlib.contextmanager
def about(argument: str | None, item: str | None = None) -> Iterator[None]:
    """Name the cause of any error or warning within."""
    with set_to(_cause, (argument, item)):
        yield


@contextlib.contextmanager
def set_to(variable: ContextVar[Any], value: Any) -> Iterator[Any]:
    token = variable.set(value)
    try:
        yield value
    finally:
        variable.reset(token)


def some(names: Iterable[object], most: int = 5) -> str:
    """The first few names, quoted, and a count of the rest."""
    listed = [repr(str(name)) for name in names]
    return ", ".join(listed[:most]) + (f" and {len(listed) - most:,} more" if len(listed) > most else "")


def check_choice(what: str, value: object, valid: Iterable[object], where: str | None = None) -> None:
    """Raise an `InputError` that lists the valid values, and the nearest, unless `value` is one of them."""
    choices = list(valid)
    if value in choices:
        return
    names = {str(choice).lower(): str(choice) for choice in choices}
    nearest = difflib.get_close_matches(str(value).lower(), names, n=1)
    hint = f" Did you mean {names[nearest[0]]!r}?" if nearest else ""
    location = f" in {where}" if where else ""
    shown = choices if len(choices) <= 40 else [*choices[:40], "..."]
    listed = ", ".join(map(str, shown)) or "(there are none)"
    raise InputError(f"Unknown {what} {value!r}{location}.{hint} Valid values: {listed}.")


def check_range(what: str, value: float, low: float, high: float = float("inf")) -> None:
    """Raise an `InputError` unless `low <= value <= high`."""
    if isinstance(value, str | tuple | list | None):
        raise InputError(f"{what} must be one number, not {value!r}.")
    if not low <= value <= high:
        bounds = f"at least {low:,}" if high == float("inf") else f"from {low:,} to {high:,}"
        raise InputError(f"{what} must be {bounds}, not {value:,}.")


def check_whole(what: str, value: int, low: int) -> None:
    """Raise an `InputError` unless `value` is a whole number from `low` up that fits JAX's 32 bits."""
    if not isinstance(value, numbers.Integral):
        raise InputError(f"{what} must be a whole number, not {value!r}.")
    check_range(what, value, low, 2**31 - 1)


def check_seed(seed: int) -> None:
    check_whole("The seed", seed, 0)

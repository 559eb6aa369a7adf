"""The API's errors and warnings, each with its cause, so that the page can put it there."""

import contextlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from informed_np.core.errors import InputError, InputWarning, TrainingError, no_warnings


class Message(NamedTuple):
    level: str
    text: str
    argument: str | None = None
    item: str | None = None

    @classmethod
    def of(cls, raised: Exception, argument: str | None = None) -> "Message":
        """`argument` stands in if the API names no cause."""
        level = "warning" if isinstance(raised, InputWarning) else "error"
        return cls(level, str(raised), getattr(raised, "argument", None) or argument, getattr(raised, "item", None))


@contextlib.contextmanager
def caught(argument: str | None = None) -> Iterator[list[Message]]:
    """The list is filled on leaving. An error ends the block, and comes first."""
    messages: list[Message] = []
    with no_warnings() as held:
        try:
            yield messages
        except (InputError, TrainingError) as error:
            messages.append(Message.of(error, argument))
    messages += [Message.of(warning, argument) for warning in held]


def listed(messages: Iterable[Message]) -> list[dict[str, str | None]]:
    return [message._asdict() for message in dict.fromkeys(messages)]

"""What a reader has to tell: the rows and columns that it left out, and what it assumed."""

import dataclasses
from collections.abc import Iterable

import numpy as np
from jaxtyping import Int

from informed_np.core.errors import InputWarning, some, warn

_MOST_SPANS = 8


class NoteWarning(InputWarning):
    """A serious note. A command that prints all the notes need not print these again."""


@dataclasses.dataclass(frozen=True, eq=False)
class Note:
    """With `rows` or `columns`, `text` is why they are left out. A `serious` note concerns what may be data."""

    source: str
    text: str
    serious: bool = False
    rows: Int[np.ndarray, " rows"] = dataclasses.field(default_factory=lambda: np.zeros(0, int))
    columns: tuple[str, ...] = ()

    def __str__(self) -> str:
        if not len(self.rows) and not self.columns:
            return f"In {self.source}, {self.text}."
        what = spans(self.rows) if len(self.rows) else f"column{'s' * (len(self.columns) > 1)} {some(self.columns, 40)}"
        return f"Left out of {self.source}: {what} ({self.text})."


def spans(rows: Int[np.ndarray, " rows"]) -> str:
    """Sorted row numbers in words: `rows 1 to 4, 9`."""
    breaks = np.flatnonzero(np.diff(rows) > 1)
    firsts, lasts = rows[np.r_[0, breaks + 1]][:_MOST_SPANS], rows[np.r_[breaks, -1]][:_MOST_SPANS]
    listed = ", ".join(f"{a}" if a == b else f"{a} to {b}" for a, b in zip(firsts, lasts, strict=True))
    more = (rows > lasts[-1]).sum()
    return f"row{'s' * (len(rows) > 1)} {listed}" + (f" and {more:,} more" if more else "")


def in_brief(notes: Iterable[Note]) -> list[str]:
    """A line for each note. The same note on many files is given once."""
    alike: dict[tuple, list[Note]] = {}
    for note in notes:
        alike.setdefault((note.text, note.columns, note.rows.tobytes()), []).append(note)
    lines = []
    for group in alike.values():
        others = len({note.source for note in group}) - 1
        source = group[0].source + (f" and {others:,} more" if others else "")
        lines.append(str(dataclasses.replace(group[0], source=source)))
    return lines


def warn_of(notes: Iterable[Note]) -> None:
    for line in in_brief(note for note in notes if note.serious):
        warn(NoteWarning(line))

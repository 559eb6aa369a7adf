"""Status messages and a progress bar on standard error, or for a listener."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from contextvars import ContextVar

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from informed_np.core.errors import set_to
from informed_np.core.system import devices

Listener = Callable[[str, int, int], None]  # It takes a stage's name, its steps done and all its steps.
_listener = ContextVar[Listener | None]("listener", default=None)


def reporting_to(progress: bool | Listener) -> contextlib.AbstractContextManager[object]:
    """Within it, a function hears of the progress in place of standard error."""
    return set_to(_listener, progress if callable(progress) else None)


def begin(stage: str) -> None:
    """A stage that has no steps to count, and so no bar."""
    if listener := _listener.get():
        listener(stage, 0, 0)


def say(text: str) -> None:
    if devices.is_lead_host() and not _listener.get():
        print(text, end="\n\n", file=sys.stderr)


@contextlib.contextmanager
def progress_bar(label: bool | str | None, total: int) -> Iterator[Callable[[int, str], None]]:
    """Yields `report(done, note)`. Without a label, and on all hosts but the lead, it shows nothing."""
    if not label or not devices.is_lead_host():
        yield lambda done, note: None
        return
    name = "" if label is True else label
    if listener := _listener.get():
        listener(name, 0, total)
        yield lambda done, note: listener(name, done, total)
        return
    columns = (
        TextColumn("{task.description:<28}", markup=False),
        BarColumn(bar_width=16),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.fields[note]}", markup=False),
    )
    with Progress(*columns, console=Console(stderr=True), refresh_per_second=2) as bar:
        task = bar.add_task(name, total=total, note="")
        yield lambda done, note: bar.update(task, completed=done, note=note)

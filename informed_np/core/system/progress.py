"""Status messages and a progress bar on standard error."""

import contextlib
import sys
from collections.abc import Callable, Iterator

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from informed_np.core.system import devices


def say(text: str) -> None:
    if devices.is_lead_host():
        print(text, end="\n\n", file=sys.stderr)


@contextlib.contextmanager
def progress_bar(label: bool | str | None, total: int) -> Iterator[Callable[[int, str], None]]:
    """Yields `report(done, note)`. Without a label, and on all hosts but the lead, it shows nothing."""
    if not label or not devices.is_lead_host():
        yield lambda done, note: None
        return
    columns = (
        TextColumn("{task.description:<28}", markup=False),
        BarColumn(bar_width=16),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.fields[note]}", markup=False),
    )
    with Progress(*columns, console=Console(stderr=True), refresh_per_second=2) as bar:
        task = bar.add_task("" if label is True else label, total=total, note="")
        yield lambda done, note: bar.update(task, completed=done, note=note)

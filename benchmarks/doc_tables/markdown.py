"""Tables, the lines that say where their figures came from, and the check on a verdict."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from doc_tables.result import Result


def table(header: Sequence[str], rows: Iterable[Sequence[str]], *results: Result) -> None:
    """Print the table, and under it the command, commit and machine of each of `results`."""
    print(f"\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for row in rows:
        if len(row) != len(header):
            raise ValueError(f"The row {row} does not fit the header {header}.")
        print(f"| {' | '.join(row)} |")
    print()
    commands = defaultdict(list)
    for result in results:
        source = result.provenance
        commands[source.commit, source.machine, source.note].append(f"`{source.command}`")
    for (commit, machine, note), listed in commands.items():
        print(f"<sub>{', '.join(listed)}: commit {commit}, on {machine}. {note}".strip() + "</sub>\n")


def beside(ours: str, published: float | None, decimals: int = 1) -> str:
    """With a paper's figure in brackets, if it has one."""
    return ours if published is None or not ours else f"{ours} ({published:,.{decimals}f})".replace("-", "−")


def verdict(text: str, holds: bool) -> str:
    """A finding in words. New figures that contradict it stop the docs from being written."""
    if not holds:
        raise ValueError(f"The figures no longer support this, so reword it in benchmarks/doc_tables: {text}")
    return text

"""A paper's finding beside ours, with an outcome that follows from the figures."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from doc_tables.markdown import table
from doc_tables.result import Result


class Finding(NamedTuple):
    """`claims` says, for each thing that `there` claims, whether it holds here. With none, nothing was compared."""

    place: str
    flags: str
    there: str
    here: str
    claims: tuple[bool, ...] = ()

    @property
    def outcome(self) -> str:
        if not self.claims:
            return "not compared"
        return "the same" if all(self.claims) else "**partly**" if any(self.claims) else "**differs**"


def findings(rows: Iterable[Finding], *runs: Result) -> None:
    cells = [[row.place, row.flags, row.there, row.here, row.outcome] for row in rows]
    table(["in the paper", "flags", "there", "here", "outcome"], cells, *runs)


def above_zero(run: Result, metric: str, **labels: object) -> bool:
    """By more than two standard errors."""
    return run.number(metric, **labels) > 2 * run.stderr(metric, **labels)


def near(run: Result, published: float, metric: str, error: float | None = None, **labels: object) -> bool:
    """Within two standard errors of the difference. A published figure with no `error` is as uncertain as ours."""
    ours = run.stderr(metric, **labels)
    return abs(run.number(metric, **labels) - published) < 2 * math.hypot(ours, ours if error is None else error)

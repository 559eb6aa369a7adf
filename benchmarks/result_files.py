"""The files in benchmarks/results: comment lines that say where the figures came from, then one figure to a row.

The columns are any labels, such as `model`, and then `metric`, `value` and `stderr`.
"""

import dataclasses
import numbers
import subprocess
from pathlib import Path

import pandas as pd

ROOT = Path(__file__).resolve().parent.parent
FOLDER = ROOT / "benchmarks" / "results"
FIGURE_COLUMNS = ["metric", "value", "stderr"]


@dataclasses.dataclass(frozen=True)
class Provenance:
    """`note` is for whatever else a reader must know, and is printed under each table that uses the file."""

    command: str
    commit: str
    machine: str
    note: str = ""


def write(name: str, rows: pd.DataFrame, provenance: Provenance) -> Path:
    labels = [column for column in rows if column not in FIGURE_COLUMNS]
    table = rows.reindex(columns=[*labels, *FIGURE_COLUMNS])
    cells = table[labels].map(_label).join(table[FIGURE_COLUMNS].map(_figure))
    header = "".join(f"# {key}: {text}\n" for key, text in vars(provenance).items() if text)
    path = FOLDER / f"{name}.csv"
    path.parent.mkdir(exist_ok=True)
    path.write_text(header + cells.to_csv(index=False, lineterminator="\n"), encoding="utf-8")
    return path


def read(name: str) -> tuple[pd.DataFrame, Provenance]:
    """Every cell is text, so that a figure keeps exactly the digits that it was written with."""
    path = FOLDER / f"{name}.csv"
    comments = [line[2:] for line in path.read_text(encoding="utf-8").splitlines() if line.startswith("# ")]
    rows = pd.read_csv(path, skiprows=len(comments), dtype=str, keep_default_na=False)
    return rows, Provenance(**dict(comment.split(": ", 1) for comment in comments))


def current_commit() -> str:
    """With `-dirty` if the code differs from it. New results and docs don't count."""
    code = ["informed_np", "benchmarks", ":!benchmarks/results", ":!benchmarks/doc_tables"]
    edited = _git("status", "--porcelain", "--", *code)
    commit = _git("rev-parse", "--short=7", "HEAD")
    return f"{commit}-dirty" if edited else commit


def _git(*arguments: str) -> str:
    return subprocess.run(["git", *arguments], cwd=ROOT, check=True, capture_output=True, text=True).stdout.strip()


def _label(cell: object) -> str:
    if pd.isna(cell):
        return ""
    # pandas makes floats of a column of whole numbers that has gaps.
    return f"{cell:.12g}" if isinstance(cell, float) else str(cell)


def _figure(cell: object) -> str:
    if pd.isna(cell):
        return ""
    return str(cell) if isinstance(cell, str | numbers.Integral) else f"{cell:#.7g}"

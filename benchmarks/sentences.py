"""How many model-written statements and questions are read rightly, refused, or misread.

    python benchmarks/sentences.py

Each set in sentence_sets/ was written by a language model from the guide alone, with no sight of the reader. Beside
each text it wrote the same meaning in the guide's plain forms. A text is right if both give the same conditions and
hedges, and any other reading counts as wrong. first_scores.csv has each set's score before the reader had
learnt from it.

unguided.csv was written with no sight of the guide either. It has no plain forms, so its writer labelled each first
reading, and only those labels are counted.
"""

import dataclasses
import math
import warnings
from pathlib import Path

import pandas as pd
from benchmark import Benchmark

from informed_np.core.errors import InputError, InputWarning
from informed_np.curves.columns.axes import Axis
from informed_np.curves.statements.frame import Frame, Output
from informed_np.curves.statements.sentences import read

FOLDER = Path(__file__).parent / "sentence_sets"
OUTCOMES = ("right", "refused", "wrong")


def frame(name: str, kind: str, unit: str, x: tuple[float, float], *outputs: tuple[str, str, float, float]) -> Frame:
    described = tuple(Output(name, unit, (low, high), 0.6 * (high - low)) for name, unit, low, high in outputs)
    return Frame(dataclasses.replace(Axis(name, kind, x, (-2.0, 2.0), None), unit=unit), described, *x)


SETTINGS = {
    "plants": frame("day", "number", "day", (0, 60), ("weight", "g", 0, 40)),
    "drug": frame("time", "number", "h", (0, 24), ("concentration", "mg/L", 0, 200), ("effect", "", 0, 1)),
    "weather": frame("clock", "time", "", (0, 23.5), ("temperature", "°C", -20, 30)),
    "sales": frame("date", "date", "", (19723, 19904), ("sales", "", 0, 5000)),  # The first half of 2024.
}


def meaning(text: str, setting: str, kind: str) -> list[tuple] | None:
    """To reach a level after some x says a little more than the plain form can: that it is reached at all."""
    try:
        statements = read(text, SETTINGS[setting], kind == "question")
    except InputError:
        return None
    found = []
    for statement in statements:
        for each in statement.conditions:
            is_after = each.measure == "crossing" and math.isfinite(each.low) and each.high == each.end
            parts = each._replace(high=math.inf) if is_after else each
            numbers = (float(f"{part:.7g}") for part in parts[1:-1])
            found.append((parts.measure, *numbers, parts.names, statement.weight))
    return sorted(found)


def outcomes(path: Path) -> pd.Series:
    with warnings.catch_warnings(action="ignore", category=InputWarning):
        rows = pd.read_csv(path).itertuples()
        pairs = [[meaning(text, row.setting, row.kind) for text in (row.text, row.plain)] for row in rows]
    return pd.Series(["refused" if found is None else "right" if found == meant else "wrong" for found, meant in pairs])


def main() -> None:
    benchmark, first = Benchmark(__doc__), pd.read_csv(FOLDER / "first_scores.csv", index_col="set")
    for name, counts in first.iterrows():
        now = outcomes(FOLDER / f"set{name}.csv")
        for outcome in OUTCOMES:
            benchmark.add(outcome, counts[outcome], set=name, score="first")
            benchmark.add(outcome, (now == outcome).sum(), set=name, score="now")
    labels = pd.read_csv(FOLDER / "unguided.csv").first_outcome
    for outcome in OUTCOMES:
        benchmark.add(outcome, (labels == outcome).sum(), set="unguided", score="first")
    benchmark.save()


if __name__ == "__main__":
    main()

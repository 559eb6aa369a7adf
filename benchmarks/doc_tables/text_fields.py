"""docs/text.md: what `fit` gains from texts that describe a course."""

from doc_tables.markdown import table
from doc_tables.result import Result

_PAIRS = {
    "fresh": "fresh pairs, scored once the reader was finished",
    "development": "pairs that guided the reader",
    "experiment": "the weather experiment's pairs, which guided it too",
}


def gains() -> None:
    run = Result("text_fields")
    without, given = (run.value("crps", 2, knowledge=knowledge) for knowledge in ("none", "text"))
    lower = f"{without} without the text and {given} with it: {run.value('per_cent_lower', 0)}% lower"
    rows = [["captions: CRPS of a forecast", lower]]
    for data, words in _PAIRS.items():
        rows.append([words, f"{run.value('pairs_right', data=data)}% of {run.value('pairs', data=data)} right"])
    table(["test", "result"], rows, run)

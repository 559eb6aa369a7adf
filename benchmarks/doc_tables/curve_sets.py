"""docs/results.md: the benchmarks on the 26 real sets of curves."""

import pandas as pd
from result_files import ROOT

from doc_tables.markdown import table, verdict
from doc_tables.result import Result

_METHODS = {"fit": "`fit`", "mixed": "mixed model", "gpboost": "GPBoost", "lightgbm": "LightGBM"}
_QUESTIONS = ("cold", "forecast", "fill")
_HEADER = [f"`{question}`" for question in _QUESTIONS]


def _credits() -> pd.DataFrame:
    return pd.read_csv(ROOT / "benchmarks/curve_sets/credits.csv", index_col="name", keep_default_na=False)


def against_rivals() -> None:
    run, rows = Result("against_rivals"), []
    for method, title in _METHODS.items():
        ratios = [run.value("ratio", 3, method=method, set="all", question=each) for each in ("all", *_QUESTIONS)]
        rest = [run.value(metric, method=method, set="all") for metric in ("coverage90", "seconds")]
        rows.append([title, *ratios, *rest])
    published = [run.value("published", 3, method="fit", set="all", question=each) for each in ("all", *_QUESTIONS)]
    rows.append(["`fit`, over the data's own rivals", *published, "", ""])
    table(["method", "all", *_HEADER, "`coverage90`", "median fit (s)"], rows, run)
    ours = {each: run.number("ratio", method="fit", set="all", question=each) for each in _QUESTIONS}
    holds = max(ours.values()) < 1 and min(ours, key=ours.__getitem__) == "fill"
    print(verdict("`fit` is ahead of the best rival on all three questions, and by most in filling gaps.", holds))


def by_set() -> None:
    run, rows = Result("against_rivals"), []
    for name, about in _credits().iterrows():
        ratios = [run.value("ratio", 2, method="fit", set=name, question=each) for each in _QUESTIONS]
        covered = run.numbers("coverage90", method="fit", set=name)
        rows.append([f"`{name}`", about.field, f"{about.tasks:,}", *ratios, f"{sum(covered) / len(covered):.2f}"])
    table(["set", "field", "tasks", *_HEADER, "`coverage90`"], rows, run)


def credits() -> None:
    rows = [[f"`{name}`", row.original_credit, row.licence, f"`{row.source}`"] for name, row in _credits().iterrows()]
    table(["set", "credit", "licence", "taken from"], [[cell.replace("|", r"\|") for cell in row] for row in rows])


def random_fields() -> None:
    run = Result("random_fields")
    row = [run.value("crps_ratio", set="all", question=each) for each in ("all", *_QUESTIONS)]
    worst = max(run.labels("set"), key=lambda name: run.number("crps_ratio", set=name, question="all"))
    row.append(f"{run.value('crps_ratio', set=worst, question='all')} on `{worst}`")
    table(["all", *_HEADER, "worst set"], [row], run)


def extrapolation() -> None:
    run = Result("extrapolation")
    decimals = {"tasks": 0, "crps": 4, "mae": 4, "last_reading_mae": 4, "coverage90": 2}
    rows = [
        [f"`{name}`", by, *(run.value(metric, count, set=name, by=by) for metric, count in decimals.items())]
        for name in run.labels("set")
        for by in run.labels("by")
        if run.number("tasks", set=name, by=by)
    ]
    header = ["set", "80% of x's", "test tasks", "CRPS", "median's error", "last reading's error", "`coverage90`"]
    table(header, rows, run)

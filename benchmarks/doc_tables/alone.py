"""docs/results.md: predictions from no training curves, from a few, and from a simulator."""

from doc_tables.markdown import table, verdict
from doc_tables.result import Result

_EXAMPLES = ("kinetics", "colonies", "epidemic")


def lone_curves() -> None:
    run = Result("lone_curves")
    rows = [
        [
            name if name == "all" else f"`{name}`",
            run.value("ratio", 2, method="general", set=name),
            *(run.value("coverage90", 2, method=method, set=name) for method in ("general", "Chronos-2")),
        ]
        for name in run.labels("set")
    ]
    table(["set", "CRPS over Chronos-2's", "`coverage90`", "Chronos-2's"], rows, run)
    sterner = run.value("best_ratio", 2, method="general", set="all")
    print(
        f"Over the better, in each set, of this run of Chronos-2 and the one that comes with the data, it is {sterner}."
    )


def first_prediction() -> None:
    run = Result("first_prediction")
    rows = [
        [call, *(run.value("seconds", 1, call=call, cache=cache) for cache in run.labels("cache"))]
        for call in run.labels("call")
    ]
    table(["seconds of the command", *(f"{cache} cache" for cache in run.labels("cache"))], rows, run)


def few_tasks() -> None:
    run, rows = Result("few_tasks"), []
    for method, tasks in run.rows[["method", "tasks"]].drop_duplicates().to_numpy():
        where = {"method": method, "tasks": tasks, "set": "all"}
        counts = [run.value(metric, 0, **where) if method != "general" else "" for metric in ("better", "refused")]
        rows.append([method, tasks, run.value("ratio", 2, **where), run.value("coverage90", 2, **where), *counts])
    table(["method", "training tasks", "CRPS", "`coverage90`", "sets better than general", "sets refused"], rows, run)
    ours, theirs = (run.number("ratio", method=method, tasks=3, set="all") for method in ("fit", "release 0.1"))
    print(verdict("From three tasks, `fit` beats both the general model and release 0.1.", ours < min(theirs, 1)))
    print("Where so few tasks make it refuse a test curve as out of scale, the general model's score stands in.")


def simulators() -> None:
    runs = [Result(f"simulator_{name}") for name in _EXAMPLES]

    def span(run: Result, metric: str) -> str:
        return f"{min(run.numbers(metric)):.2f} to {max(run.numbers(metric)):.2f}"

    rows = {
        "`gap`": lambda run: run.cell("gap", model="conjugate"),
        "`gap` of `inp`": lambda run: run.cell("gap", model="inp"),
        "`coverage90`": lambda run: run.cell("coverage90", model="conjugate"),
        "training (s)": lambda run: run.value("seconds", 0, model="conjugate"),
        "a task (ms)": lambda run: run.value("ms", 1, model="conjugate"),
        "the same for NUTS": lambda run: run.value("ms", 0, model="nuts"),
        "times cheaper": lambda run: run.value("times_cheaper", 0, model="conjugate"),
        "one task alone (ms)": lambda run: run.value("ms_alone", 0, model="conjugate"),
        "parameters' coverage": lambda run: span(run, "parameter_coverage"),
        "their width over NUTS's": lambda run: span(run, "width_ratio"),
        "NUTS's untrusted runs": lambda run: f"{run.value('untrusted', 0)} of {run.value('runs', 0)}",
    }
    header = ["", *(f"`{name}`" for name in _EXAMPLES)]
    table(header, [[title, *map(cell, runs)] for title, cell in rows.items()], *runs)

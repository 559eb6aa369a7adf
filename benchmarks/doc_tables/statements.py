"""docs/results.md: statements and questions."""

from doc_tables.markdown import table
from doc_tables.result import Result

_QUESTIONS = {"peak": "peak", "area": "area", "time": "time to a level"}


def _name(label: str) -> str:
    return label if label == "all" else f"`{label}`"


def true_ranges() -> None:
    run, rows = Result("stated_ranges"), []
    for name in (label for label in run.labels("set") if not label.startswith(("wrong", "shape"))):
        covered = [run.cell("coverage90", error=False, set=name, case=case) for case in ("plain", "stated")]
        rows.append([_name(name), run.cell("crps_ratio", set=name), *covered, run.cell("trust", set=name)])
    table(
        ["set", "CRPS with the range over that without", "`coverage90` without", "and with", "median `trust`"],
        rows,
        run,
    )


def wrong_ranges() -> None:
    run = Result("stated_ranges")
    titles = {
        "wrong": "logistic growth",
        "wrong_exact": "the same, by exact Bayes with the true generator",
        "wrong_cultures": "the example's cultures, with their fields",
    }
    rows = [
        [title, *(run.cell(metric, set=name) for metric in ("crps_ratio", "trust"))] for name, title in titles.items()
    ]
    table(["curves", "CRPS with the range over that without", "median `trust`"], rows, run)


def true_shapes() -> None:
    run, rows = Result("stated_ranges"), []
    for name in (label for label in run.labels("set") if label.startswith("shape")):
        covered = [run.cell("coverage90", error=False, set=name, case=case) for case in ("plain", "stated")]
        rows.append(
            [
                _name(name.removeprefix("shape_")),
                run.cell("crps_ratio", set=name),
                *covered,
                run.cell("trust", set=name),
            ]
        )
    table(
        ["set", "CRPS with the shape over that without", "`coverage90` without", "and with", "median `trust`"],
        rows,
        run,
    )


def answers() -> None:
    run = Result("answers")
    columns = [(given, question) for given in ("first", "random") for question in _QUESTIONS]
    rows = [
        [
            _name(name),
            run.cell("tasks", set=name),
            *(run.value("coverage90", 2, set=name, given=g, question=q) for g, q in columns),
        ]
        for name in run.labels("set")
    ]
    table(["set", "tasks", *(f"{_QUESTIONS[question]}, {given}" for given, question in columns)], rows, run)


def descriptions() -> None:
    run, titles = (
        Result("descriptions"),
        {"plain": "none", "apart": "each sentence", "together": "the three as one text"},
    )
    metrics = ("crps", "crps_ratio", "coverage90", "refused")
    rows = [
        [title, *(run.cell(metric, error=False, case=case) for metric in metrics)] for case, title in titles.items()
    ]
    table(["statements", "CRPS", "ratio", "`coverage90`", "share refused"], rows, run)


def sentences() -> None:
    run, outcomes = Result("sentences"), ("right", "refused", "wrong")
    rows = [
        [name, *(run.cell(outcome, set=name, score=score) for score in ("first", "now") for outcome in outcomes)]
        for name in run.labels("set")
    ]
    table(["set", "right at first", "refused", "wrong", "right now", "refused", "wrong"], rows, run)


def planned_readings() -> None:
    run = Result("planned_readings")
    columns = [(metric, advice) for metric in ("width", "error") for advice in ("general", "question")]
    rows = [
        [_name(name), count, *(run.cell(metric, set=name, advice=advice, readings=count) for metric, advice in columns)]
        for name in run.labels("set")
        for count in run.labels("readings")
    ]
    header = [
        "90% interval's width, general advice",
        "for the question",
        "median's error, general advice",
        "for the question",
    ]
    table(["set", "readings", *header], rows, run)


def speed() -> None:
    run = Result("statement_speed")
    cases = run.rows.case[run.rows.metric == "seconds"].unique()
    rows = [[case, *(run.cell("seconds", case=case, run=each) for each in ("first", "warm"))] for case in cases]
    table(["call", "first (s)", "warm (s)"], rows, run)
    moves = [
        f"{run.number(metric, case=case):.1%}"
        for metric in ("grid_move", "draws_move")
        for case in ("none", "three statements")
    ]
    print(
        "Over 13 questions, twice the grid moves a mean or a quantile by at most {} of its 90% interval, and by {} "
        "under three statements. The usual number of draws is at most {} and {} from the most.".format(*moves)
    )

"""docs/results.md: the benchmarks of `fit` and `suggest`."""

from doc_tables.markdown import table
from doc_tables.result import Result


def against_gaussian(real: Result, data: str) -> str:
    """A tie is a paired difference within two standard errors."""
    difference, error = real.number("nll_difference", data=data), real.stderr("nll_difference", data=data)
    if abs(difference) <= 2 * error:
        return "a tie"
    return "better" if difference < 0 else "worse"


def real_curves() -> None:
    real, rows = Result("real_curves"), []
    for data in real.labels("data"):
        models = ("conjugate", "conjugate_uninformed", "gaussian")
        scores = [real.value("nll", data=data, model=model) for model in models]
        difference = f"{real.cell('nll_difference', data=data)}, {against_gaussian(real, data)}"
        coverage = real.value("coverage90", data=data)
        rows.append([f"`{data}`", real.value("tasks", data=data), *scores, difference, coverage])
    header = ["data", "test tasks", "`conjugate`", "without knowledge", "`gaussian`", "`conjugate` − `gaussian`"]
    table([*header, "`coverage90`"], rows, real)


def fitted_sinusoids() -> None:
    run = Result("fitted_sinusoids")
    known = {"all": "all three", "some": "one or two"}
    rows = [
        [f"{int(tasks):,}", known[fields], run.cell("gap", tasks=tasks, fields=fields)]
        for tasks, fields in zip(run.rows.tasks, run.rows.fields, strict=True)
    ]
    table(["training tasks", "fields known of each", "`gap`"], rows, run)


def sentences() -> None:
    run = Result("bike_sentences")
    rows = [[form, run.cell("nll_gain", knowledge=form)] for form in run.labels("knowledge")]
    table(["knowledge", "drop in `nll`"], rows, run)


def prototypes() -> None:
    run, metrics = Result("theoph_prototypes"), ("nll", "coverage90")
    rows = [
        [label, *(run.value(metric, prototypes=label) for metric in metrics), run.cell("nll_gain", prototypes=label)]
        for label in ("without", "with")
    ]
    table(["prototypes", "`nll`", "`coverage90`", "drop in `nll`"], rows, run)


def suggestions() -> None:
    run = Result("suggestions")
    row = [run.value("nll", choice="random"), *(run.cell("nll_gain", choice=c) for c in ("batch", "sequential"))]
    header = ["`nll` after random readings", "drop with those that `suggest` ranks", "if it is asked again after each"]
    table(header, [row], run)

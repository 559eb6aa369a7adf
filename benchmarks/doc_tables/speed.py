"""docs/results.md: times, memory, and agreement with PyTorch."""

from doc_tables.markdown import table
from doc_tables.result import Result

_PREDICTORS = {
    "conjugate": "`conjugate`",
    "exact": "`exact`",
    "nuts": "`nuts`",
    "pymc_short_chains": "PyMC, with the chains and starts of `nuts`",
    "pymc_long_chains": "PyMC, 4 chains of 1,000 + 2,000 steps",
}


def main_command() -> None:
    run = Result("ood_b")
    row = [run.cell("seconds", stage=stage) for stage in ("total", "train_conjugate", "train_conjugate_compile")]
    table(["whole run", "training `conjugate`", "of that, compilation"], [row], run)


def commands() -> None:
    run = Result("command_speed")
    cases = {
        "fit_cold": "`fit`, from an empty cache",
        "fit_shared": "`fit`, from a cache that has seen only other sets",
        "predict_first": "`predict`, first call",
        "predict_later": "`predict`, later calls",
    }
    rows = []
    for case, title in cases.items():
        seconds = [run.value("seconds", case=case, set="median", program=each) for each in ("this", "other")]
        rows.append([title, *seconds, run.value("ratio", case=case)])
    table(["command", "median (s)", "the other release (s)", "median ratio"], rows, run)


def wide_fit() -> None:
    run = Result("command_speed")
    row = [
        *(run.value("seconds", case=case) for case in ("fit_plain", "fit_wide")),
        run.value("ratio", case="fit_wide"),
    ]
    table(["1 x column and 3 fields (s)", "8 x columns and 100 fields (s)", "ratio"], [row], run)


def training_step() -> None:
    run = Result("training")
    row = [run.value("ms", model="inp"), run.value("ms", model="torch_inp"), run.value("ratio")]
    table(["`inp` (ms)", "PyTorch INP (ms)", "ratio"], [row], run)


def time_to_score() -> None:
    run = Result("training")
    row = [run.value("nll"), *(run.value("seconds", model=model) for model in ("torch_inp", "conjugate"))]
    header = ["PyTorch INP's best `nll`", "its time to within 0.01 of that (s)", "`conjugate`'s time to that (s)"]
    table([*header, "plus compilation (s)"], [[*row, run.value("compile_seconds")]], run)


def convcnp_step() -> None:
    run, models = Result("convcnp_step"), ("convcnp", "neuralprocesses")
    rows = [
        [size, *(run.value("ms", size=size, model=model) for model in models), run.value("ratio", size=size)]
        for size in run.labels("size")
    ]
    table(["channels × levels, grid", "`convcnp` (ms)", "the package (ms)", "ratio"], rows, run)


def prediction() -> None:
    run = Result("prediction")
    rows = [
        [title, *(run.cell(metric, model=model) for metric in ("compile_seconds", "ms", "gap"))]
        for model, title in _PREDICTORS.items()
    ]
    table(["method", "compilation (s)", "ms a task", "`gap`"], rows, run)


def scaling() -> None:
    run, rows = Result("scaling"), []

    def both(metric: str, grows: str, size: int) -> str:
        return ", ".join(run.value(metric, residual=residual, grows=grows, size=size) for residual in (False, True))

    for grows in run.labels("grows"):
        sizes = [int(size) for size in run.rows[run.rows.grows == grows]["size"].unique()]
        times = [both("ms", grows, size) for size in sizes]
        rows.append([grows, f"{sizes[0]:,}", *times, both("peak_mb", grows, sizes[-1])])
    table(["what grows", "from", "ms at that size", "at 10 times", "at 100 times", "peak MB at the largest"], rows, run)
    time, memory = (run.value("ratio", largest_growth_of=metric) for metric in ("ms", "program_mb"))
    print(f"Ten times the work takes at most {time} times the time, and {memory} times the compiled program's memory.")


def reading() -> None:
    run = Result("reading")
    titles = {
        "plate": "a plate reader's export, 384 wells × 200 times",
        "long": "a row for each reading",
        "columns": "a column for each task",
        "too large": "3 GB in a gzip file of 3 MB, refused",
    }
    rows = [
        [title, f"{size:,}" if size else "", *(run.value(m, case=case, readings=size) for m in ("seconds", "peak_mb"))]
        for case, title in titles.items()
        for size in map(int, run.rows[run.rows.case == case].readings.unique())
    ]
    table(["file", "readings", "`read` (s)", "peak MB"], rows, run)


def table_sizes() -> None:
    run = Result("table_sizes")
    columns = {
        "tasks": ("tasks", ""),
        "`fit` (s)": ("seconds", "fit"),
        "its peak GB": ("peak_gb", "fit"),
        "first `predict` (s)": ("seconds", "first predict"),
        "later `predict` (s)": ("seconds", "later predict"),
        "warm call in Python (ms)": ("ms", "warm call"),
    }
    rows = [
        [f"{int(size):,}", *(run.value(metric, rows=size, step=step) for metric, step in columns.values())]
        for size in run.labels("rows")
    ]
    table(["rows", *columns], rows, run)


def encoder_parity() -> None:
    run = Result("encoder_parity")
    rows = [[f"`{name}`", run.value("largest_difference", encoder=name)] for name in run.labels("encoder")]
    table(["encoder", "largest difference"], rows, run)


def page() -> None:
    run = Result("page_speed")
    cases = {
        "no question": "no statement or question",
        "no statements": "one question",
        "three statements": "three statements and a question",
        "early": "no statement or question, while it still compiles",
    }
    columns = [(model, statistic) for model in ("fitted", "general") for statistic in ("median", "slowest")]
    rows = [
        [name, *(run.cell("ms", case=case, model=model, statistic=statistic) for model, statistic in columns)]
        for case, name in cases.items()
    ]
    table(["with", *(f"{model} model, {statistic} (ms)" for model, statistic in columns)], rows, run)
    fitted, general = (run.value("seconds", 0, model=model) for model in ("fitted", "general"))
    print(
        f"After the first plot it compiles what it will need, for {fitted} s with an empty cache, or {general} s for "
        "the general model. That model searches its shapes anew for each change."
    )

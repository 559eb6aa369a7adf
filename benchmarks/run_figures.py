"""For each kind of experiment, the figures that the docs need from its run folder."""

import json
import re
from pathlib import Path

import pandas as pd
from result_files import FIGURE_COLUMNS


def sinusoid(folder: Path) -> pd.DataFrame:
    overall = "knowledge == 'all' and metric in ['gap', 'coverage90', 'nll_gain', 'nll_gain_n0', 'nll_paper']"
    knowing_b = "knowledge == 'b' and metric in ['gap', 'nll_gain_n0']"
    uninformed = "knowledge == 'none' and metric == 'gap'"
    where = f"split == 'test' and (({overall}) or ({knowing_b}) or ({uninformed}))"
    return _rows(folder, "summary", where, "model", "knowledge")


def timed_sinusoid(folder: Path) -> pd.DataFrame:
    """The times mean something only if the run had the machine to itself."""
    timings = json.loads((folder / "timings.json").read_text())
    stages = ("total", "train_conjugate", "train_conjugate_compile")
    times = pd.DataFrame({"stage": stages, "metric": "seconds", "value": [timings[stage] for stage in stages]})
    return pd.concat([sinusoid(folder), times], ignore_index=True)


def sinusoid_by_size(folder: Path) -> pd.DataFrame:
    """Also the cells of the paper's Table A.3."""
    where = "split == 'test' and metric == 'nll_paper' and model in ['np', 'inp']"
    cells = _rows(folder, "metrics", where, "model", "knowledge", "n_context")
    return pd.concat([sinusoid(folder), cells], ignore_index=True)


def simulator(folder: Path) -> pd.DataFrame:
    means = _rows(folder, "summary", "knowledge == 'all' and metric in ['gap', 'coverage90']", "model")
    times = pd.read_csv(folder / "times.csv").eval("ms = 1000 * seconds_a_task\nms_alone = 1000 * seconds_alone")
    times = times.rename(columns={"training_seconds": "seconds"})[
        ["model", "seconds", "ms", "ms_alone", "times_cheaper"]
    ]
    parameters = pd.read_csv(folder / "parameters.csv").query("model == 'conjugate'")
    parameters = parameters.rename(columns={"coverage90": "parameter_coverage"}).drop(columns="n_tasks")
    runs = pd.read_csv(folder / "diagnostics.csv")[["runs", "untrusted"]].sum().to_frame().T.assign(model="nuts")
    wide = [(times, ["model"]), (parameters, ["model", "parameter"]), (runs, ["model"])]
    return pd.concat(
        [means, *(table.melt(keys, var_name="metric").dropna() for table, keys in wide)], ignore_index=True
    )


def gains(folder: Path) -> pd.DataFrame:
    where = "metric == 'nll_gain_over_uninformed' or (metric == 'auc_gain' and model == 'inp')"
    return _rows(folder, "gains", where, "model", "fields", "train_tasks", "correlation")


def correlation(folder: Path) -> pd.DataFrame:
    models = "((model == 'inp' and knowledge == 'mixed') or model == 'np')"
    cells = _rows(folder, "metrics", f"metric == 'nll_paper' and {models}", "model", "correlation", "n_context")
    return pd.concat([gains(folder), cells], ignore_index=True)


def aggregators(folder: Path) -> pd.DataFrame:
    return _rows(folder, "summary", "metric == 'nll_paper' and knowledge == 'mixed'", "aggregator")


def wrong_knowledge(folder: Path) -> pd.DataFrame:
    cells = _rows(folder, "metrics", "n_context == 10 and metric in ['nll', 'trust']", "model", "quality")
    over_patterns = cells.groupby(["model", "quality", "metric"], sort=False).value.mean().reset_index()
    true = _rows(folder, "summary", "quality == 'true' and knowledge == 'all' and metric == 'nll'", "model")
    nll = true.set_index("model").value
    cost = {"model": "conjugate", "quality": "true", "metric": "nll_cost"}
    cost["value"] = nll["conjugate"] - nll["conjugate_unguarded"]
    return pd.concat([over_patterns, pd.DataFrame([cost])], ignore_index=True)


def gp(folder: Path) -> pd.DataFrame:
    """With its knowledge, where a model has any."""
    rows = _rows(folder, "summary", "knowledge != 'all' and model != 'exact'", "model", "split", "knowledge")
    rows = rows[rows.metric == ("kl" if "kl" in set(rows.metric) else "loglik")]
    informed = rows[rows.knowledge != "none"]
    return (rows if informed.empty else informed).drop(columns="knowledge")


def weather(folder: Path) -> pd.DataFrame:
    means = _rows(folder, "summary", "knowledge != 'all' and metric in ['nll', 'coverage90']", "model", "knowledge")
    pairs = pd.read_csv(folder / "pairs.csv").groupby("model", sort=False).right.mean().reset_index(name="value")
    tables = [means, pairs.assign(knowledge="text", metric="pairs_right")]
    if (folder / "gains.csv").exists():
        tables.append(pd.read_csv(folder / "gains.csv").drop(columns="n_tasks"))
        tables.append(_rows(folder, "metrics", "metric == 'nll_paper'", "model", "knowledge", "n_context"))
    return pd.concat(tables, ignore_index=True)


def timed_weather(folder: Path) -> pd.DataFrame:
    seconds = json.loads((folder / "timings.json").read_text())["total"]
    return pd.concat([weather(folder), pd.DataFrame([{"metric": "seconds", "value": seconds}])], ignore_index=True)


def birds(folder: Path) -> pd.DataFrame:
    labels = ("model", "knowledge", "n_way", "n_context")
    accuracy = _rows(folder, "metrics", "metric == 'accuracy'", *labels)
    errors = _rows(folder, "metrics", "metric == 'ece'", *labels)
    largest = errors.groupby(["model", "knowledge"], sort=False).value.max().reset_index()
    return pd.concat([accuracy, largest.assign(metric="largest_ece")], ignore_index=True)


def pretrain(folder: Path) -> pd.DataFrame:
    labels = ["split", "n_context"]
    scores = _repetitions(folder, "model", *labels)
    gain = _paired(scores["prototypes_augmented"] - scores["default"], labels).assign(model="prototypes_augmented")
    return pd.concat([_rows(folder, "metrics", "split != 'val'", "model", *labels), gain], ignore_index=True)


def pretrain_with_speed(folder: Path) -> pd.DataFrame:
    """Also the step by which each arm's mean validation accuracy reaches what `default` ends with."""
    curves = pd.read_csv(folder / "history.csv").pivot_table("validation", ["n_context", "step"], "model")
    reached = curves.ge(curves["default"].groupby("n_context").transform("last"), axis=0).stack()
    steps = reached[reached].reset_index().groupby(["model", "n_context"]).step.min()
    return pd.concat([pretrain(folder), steps.reset_index(name="value").assign(metric="steps")], ignore_index=True)


def augmentation(folder: Path) -> pd.DataFrame:
    """What the most copies of each image gain over one."""
    scores = _repetitions(folder, "copies", "model", "data", "split").xs("test", level="split")
    return _paired(scores[scores.columns.max()] - scores[1], ["model", "data"])


def layers(folder: Path) -> pd.DataFrame:
    """Accuracy by the layers that are kept, and what the first half of them gains, and then the rest."""
    tables = [_rows(folder, "metrics", "split == 'test' and metric == 'accuracy'", "model", "kept_layers")]
    for model, rows in _repetitions(folder, "kept_layers", "model", "split").xs("test", level="split").groupby("model"):
        scores = rows.dropna(axis=1)
        none, half, whole = (scores.iloc[:, column] for column in (0, (scores.shape[1] - 1) // 2, -1))
        for part, gain in {"early": half - none, "late": whole - half}.items():
            tables.append(_paired(gain, ["model"]).assign(model=model, layers=part))
    return pd.concat(tables, ignore_index=True)


def co2(folder: Path) -> pd.DataFrame:
    # The equation is no arm, so only the report has its score.
    (alone,) = re.findall(r"equation alone has an rmse of ([\d.]+)", (folder / "report.html").read_text("utf-8"))
    equation = pd.DataFrame([{"model": "equation", "metric": "rmse", "value": alone}])
    return pd.concat([_rows(folder, "metrics", "split == 'test'", "model", "n_context"), equation], ignore_index=True)


def _rows(folder: Path, table: str, where: str, *labels: str) -> pd.DataFrame:
    """The figures that match `where`, with those of `labels` that the table has."""
    rows = pd.read_csv(folder / f"{table}.csv").query(where)
    return rows[[*(label for label in labels if label in rows), *FIGURE_COLUMNS]]


def _repetitions(folder: Path, across: str, *labels: str) -> pd.DataFrame:
    """Test accuracy, with a column for each value of `across`."""
    rows = pd.read_csv(folder / "repetitions.csv").query("split != 'val'")
    return rows.pivot_table("accuracy", [*labels, "repetition"], across)


def _paired(differences: pd.Series, labels: list[str]) -> pd.DataFrame:
    statistics = differences.dropna().groupby(labels).agg(value="mean", stderr="sem")
    return statistics.reset_index().assign(metric="accuracy_gain")

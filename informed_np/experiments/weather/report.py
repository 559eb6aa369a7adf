"""What the weather report says and shows about the scores."""

from collections.abc import Iterator, Mapping

import pandas as pd

from informed_np.evaluation.metrics import STATISTICS, paired_difference
from informed_np.experiments.common.figures import training_sections
from informed_np.experiments.common.findings import change
from informed_np.experiments.common.summary import paper_areas, relative_gain
from informed_np.experiments.weather.figures import pairs_figure, scores_figure
from informed_np.experiments.weather.pairs import EARLY, LATE
from informed_np.experiments.weather.setup import WeatherSetup
from informed_np.report.page import Section
from informed_np.report.tables import by_context_size, select, with_error

# Table 7b of Kobalczyk and van der Schaar (2025): per cent, with bootstrap standard errors.
PAPER_TABLE = pd.DataFrame(
    {
        "minmax": ["63.5 ± 1.8", "21.1 ± 1.4", "14.0 ± 1.1", "11.1 ± 1.0", "4.1 ± 0.5", "0.6 ± 0.3", "24.6 ± 1.1"],
        "text": ["60.7 ± 3.0", "17.3 ± 1.3", "16.3 ± 1.3", "13.8 ± 1.2", "1.1 ± 0.3", "0.1 ± 0.2", "22.2 ± 1.0"],
    },
    index=["0", "1", "3", "5", "10", "15", "AUC"],
)


def introduction(setup: WeatherSetup) -> str:
    counts = setup.days.weather.days.split.value_counts()
    sentences = [
        "Each task is one day of air temperatures at Aleknagik, Alaska, read every five minutes by NOAA's Climate "
        f"Reference Network. The models trained on {counts['train']} days, stopped by {counts['val']} and were scored "
        f"on {counts['test']}. The context is the earliest n of 15 random readings, and targets come from the rest.",
        "The knowledge is an oracle: minmax is the day's true extremes, and text is a forecast that GPT-4 wrote from "
        "the day's true readings. A real forecast would help less. Most test days also border a training day.",
        "nll is the negative log density of a reading in °C. Text and tables give ± one standard error over days, and "
        "bands show two.",
    ]
    if "conjugate" in setup.names and setup.generated:
        sentences.append(
            f"conjugate also trained on {setup.generated} generated variation(s) on each training day, with their "
            "extremes and with forecasts from templates. The other models saw the real days alone."
        )
    if "text" in setup.patterns and "inp" in setup.names:
        how = "tuned encoder, as in the paper" if setup.tuned else "frozen encoder, where the paper tunes RoBERTa"
        sentences.append(f"inp reads text with a {how}.")
    return " ".join(sentences)


def headline(summary: pd.DataFrame, pairs: pd.DataFrame | None) -> pd.DataFrame:
    rows = summary[summary.knowledge != "all"].set_index(["model", "knowledge"])
    nll, coverage = (select(rows, metric=metric) for metric in ("nll", "coverage90"))
    table = pd.DataFrame({"nll": nll.apply(with_error, axis=1), "coverage90": coverage.value.map("{:.3f}".format)})
    if pairs is not None:
        right = pairs.assign(knowledge="text").groupby(["model", "knowledge"]).right.mean()
        table["pairs right"] = right.map("{:.0%}".format)
    return table.fillna("–").reset_index()


def findings(scores: pd.DataFrame, summary: pd.DataFrame, pairs: pd.DataFrame | None) -> Iterator[str]:
    models = set(scores.model)
    for kind in scores.knowledge.unique():
        rows = select(scores, knowledge=kind)
        means = select(summary, knowledge=kind, metric="nll").sort_values("value")
        listed = ", ".join(f"{row.model} {with_error(row)}" for row in means.itertuples())
        sentence = f"With {'no knowledge' if kind == 'none' else kind}, the mean nll is: {listed}."
        if {"conjugate", "gaussian"} <= models:
            difference = paired_difference(select(rows, model="conjugate"), select(rows, model="gaussian"))
            sentence += f" Using conjugate in place of gaussian {change(*difference, what='it')}."
        if kind != "none" and {"np", "inp"} <= models:
            first = paired_difference(select(rows, model="inp", n_context=0), select(scores, model="np", n_context=0))
            sentence += f" Before any reading, using inp in place of np {change(*first, what='it')}."
        yield sentence
    if pairs is not None:
        shares = ", ".join(f"{m} {share:.0%}" for m, share in pairs.groupby("model", sort=False).right.mean().items())
        yield (
            f"Of {pairs.pair.nunique()} pairs of forecasts that only their words tell apart, the share with both "
            f"directions right is: {shares}."
        )


def sections(tables: Mapping[str, pd.DataFrame], examples: list[Section]) -> Iterator[Section]:
    metrics = tables["metrics"]
    caption = "Lower is better. np takes no knowledge, and is drawn in each panel for comparison."
    yield Section("scores", "How good is each model?", caption, scores_figure(metrics), by_context_size(metrics))
    yield from examples
    if "gains" in tables:
        caption = (
            "After Table 7b: by how many per cent inp's nll_paper is below np's, and the same for the areas under the "
            "curves. nll_paper averages the joint density of all 288 readings over 32 draws. It is far too high when "
            "little is known, so it overstates what knowledge gains, and serves only to compare with the paper."
        )
        yield Section("paper", "Beside the paper's table", caption, table=_beside_the_paper(tables["gains"]))
    if "pairs" in tables:
        caption = (
            f"The predicted change from {EARLY:02.0f}:00 to {LATE:02.0f}:00, without readings. The two sentences of a "
            "pair have the same numbers in the same order, so a model that ignores the words lies on the diagonal. "
            "They are model-written and were kept out of training. pairs.csv has them all."
        )
        yield Section("pairs", "Does it read the words?", caption, pairs_figure(tables["pairs"]))
    yield from training_sections(tables["history"])


def paper_gains(scores: pd.DataFrame) -> pd.DataFrame:
    """Table 7b: by what share inp's `nll_paper` is below np's at each context size, and in the area under it."""

    def curves(**where: str) -> pd.DataFrame:
        rows = select(scores, **where)
        return rows.pivot_table("nll_paper", "task", "n_context").assign(AUC=paper_areas(rows)).rename(columns=str)

    plain, rows = curves(model="np"), []
    for kind in PAPER_TABLE.columns.intersection(scores.knowledge.unique()):
        informed = curves(model="inp", knowledge=kind)
        for n in PAPER_TABLE.index:
            cell = (None, "auc_gain") if n == "AUC" else (int(n), "nll_paper_gain")
            rows.append(("inp", kind, *cell, *relative_gain(plain[n], informed[n]), len(plain)))
    table = pd.DataFrame(rows, columns=["model", "knowledge", "n_context", "metric", *STATISTICS])
    return table.astype({"n_context": "Int64"})


def _beside_the_paper(gains: pd.DataFrame) -> pd.DataFrame:
    table = pd.DataFrame(index=PAPER_TABLE.index.rename("context points"))
    for kind, rows in gains.groupby("knowledge", sort=False):
        table[f"{kind}, here"] = [f"{100 * row.value:z.1f} ± {100 * row.stderr:.1f}" for row in rows.itertuples()]
        table[f"{kind}, paper"] = PAPER_TABLE[kind]
    return table.reset_index()

"""What the main sinusoid report says and shows about the scores."""

import numpy as np
import pandas as pd

from informed_np.evaluation.summary import paired_difference
from informed_np.experiments.bench import training_sections
from informed_np.experiments.lineup import AR
from informed_np.report import findings as words
from informed_np.report import score_figures
from informed_np.report.page import Section
from informed_np.report.tables import by_model, grid, select, with_error

# The INP's nll_paper in Table A.3 of Kobalczyk and van der Schaar (2025).
PAPER_TABLE = pd.DataFrame(
    [
        [292.7, 196.2, 80.9, 222.1, 43.1, 49.3, 106.8],
        [218.1, 165.9, 47.8, 192.6, 30.3, 40.6, 145.1],
        [97.4, 75.3, 10.8, 88.7, 3.1, 8.9, 64.8],
        [47.0, 34.6, -1.6, 45.8, -3.4, -1.5, 31.7],
        [8.5, 7.2, -9.1, 7.9, -9.3, -9.1, 4.5],
        [2.2, 0.0, -9.0, 1.5, -9.9, -9.3, -0.3],
    ],
    index=[0, 1, 3, 5, 10, 15],
    columns=["none", "a", "b", "c", "ab", "bc", "ac"],
)


def headline(summary: pd.DataFrame) -> pd.DataFrame:
    columns = {
        "gap": {"metric": "gap", "knowledge": "all"},
        "gap, no knowledge": {"metric": "gap", "knowledge": "none"},
        "gap, knows b": {"metric": "gap", "knowledge": "b"},
        "gain from b at n=0": {"metric": "nll_gain_n0", "knowledge": "b"},
        "coverage90": {"metric": "coverage90", "knowledge": "all"},
    }
    if summary.model.str.endswith(AR).any():
        columns["nll_joint"] = {"metric": "nll_joint", "knowledge": "all"}
    test = select(summary, split="test")
    # NUTS runs on fewer tasks, so only its paired gap can stand beside the others' figures.
    return by_model(test[(test.model != "nuts") | (test.metric == "gap")], columns)


def findings(scores: pd.DataFrame, summary: pd.DataFrame, shift: str) -> list[str]:
    test, means = (select(table[~table.model.str.endswith(AR)], split="test") for table in (scores, summary))
    models = [str(model) for model in test.model.unique()]
    sentences = words.closeness(means, [model for model in models if model not in ("exact", "nuts")])
    sentences += words.knowledge_gains(means)
    if "np" in models and "inp" in models:
        difference = paired_difference(select(test, model="inp", knowledge="none"), select(test, model="np"))
        sentences.append(f"When it is given no knowledge, using inp in place of np {words.change(*difference)}.")
    if "inp" in models and shift == "none":
        ours = select(means, model="inp", metric="nll_paper", knowledge="all").iloc[0]
        sentences.append(
            f"By the paper's own estimator inp scores {with_error(ours, 1)} over the cells of its Table A.3, "
            f"where the paper has {PAPER_TABLE.to_numpy().mean():.1f}."
        )
    return sentences + words.nuts_check(means) + words.autoregression(select(scores, split="test"), "nll_joint")


def score_sections(metrics: pd.DataFrame, summary: pd.DataFrame, shift: str) -> list[Section]:
    test = select(metrics[~metrics.model.str.endswith(AR)], split="test")
    patterns = ["none", "b"] if shift == "ood_b" else ["none", "a", "b", "ab"]
    sections = [
        Section(
            "against_bayes",
            "How close is each model to exact Bayes?",
            "After the paper's Figure A.5. A gap of zero is the limit. The table averages over context sizes, and "
            "its first column over knowledge patterns too (np has only one).",
            score_figures.by_knowledge(test, patterns),
            headline(summary),
        )
    ]
    if shift == "none":
        informed = [model for model in test.model.unique() if model not in ("np", "nuts")]
        caption = (
            "After Figure 4. Relative ΔAUC is the area between the informed and uninformed curves of nll_paper, as "
            "a share of the uninformed area. That area can be near zero for a good model, which inflates the share: "
            "the plain change in nll, on the right, is the steadier measure."
        )
        figure = score_figures.value_of_knowledge(test, select(summary, split="test"), informed)
        sections.append(Section("knowledge", "What is each piece of knowledge worth?", caption, figure))
    return sections


def shift_section(metrics: pd.DataFrame, by_b: pd.DataFrame, training_b: np.ndarray) -> Section:
    caption = (
        "After Figure 5. Test tasks have higher frequencies than most training tasks. On each split, exact uses "
        "that split's true prior, which no learner is told."
    )
    figure = score_figures.under_shift(metrics, by_b, training_b)
    return Section("shift", "Does knowledge bridge the shift?", caption, figure)


def closing_sections(metrics: pd.DataFrame, history: pd.DataFrame, shift: str) -> list[Section]:
    sections: list[Section] = []
    for model, rows in select(metrics, split="test", metric="nll_paper").groupby("model", sort=False):
        if model in ("inp", "conjugate", "exact"):
            beside = PAPER_TABLE if model == "inp" and shift == "none" else None
            caption = (
                "After Table A.3: minus the log of the joint density of 100 targets, averaged over 32 sampled curves. "
                "It is far too high when little is known, even for exact Bayes, and serves only to compare with the "
                "paper." + (" The paper's figures are in brackets." if beside is not None else "")
            )
            caption = caption if not sections else "The same estimator."
            sections.append(Section(f"paper_{model}", f"nll_paper of {model}", caption, table=grid(rows, 1, beside)))
    return sections + training_sections(history)

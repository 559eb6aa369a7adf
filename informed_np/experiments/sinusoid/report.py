"""What the main sinusoid report says and shows about the scores."""

import numpy as np
import pandas as pd

from informed_np.experiments.common.figures import training_sections
from informed_np.experiments.common.model_names import AR
from informed_np.experiments.common.summary import by_model, grid
from informed_np.experiments.sinusoid import figures
from informed_np.experiments.sinusoid.findings import PAPER_TABLE
from informed_np.report.page import Section
from informed_np.report.tables import select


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


def score_sections(metrics: pd.DataFrame, summary: pd.DataFrame, shift: str) -> list[Section]:
    test = select(metrics[~metrics.model.str.endswith(AR)], split="test")
    patterns = ["none", "b"] if shift == "ood_b" else ["none", "a", "b", "ab"]
    sections = [
        Section(
            "against_bayes",
            "How close is each model to exact Bayes?",
            "After the paper's Figure A.5. A gap of zero is the limit. The table averages over context sizes, and "
            "its first column over knowledge patterns too (np has only one).",
            figures.by_knowledge(test, patterns),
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
        figure = figures.value_of_knowledge(test, select(summary, split="test"), informed)
        sections.append(Section("knowledge", "What is each piece of knowledge worth?", caption, figure))
    return sections


def shift_section(metrics: pd.DataFrame, by_b: pd.DataFrame, training_b: np.ndarray) -> Section:
    caption = (
        "After Figure 5. Test tasks have higher frequencies than most training tasks. On each split, exact uses "
        "that split's true prior, which no learner is told."
    )
    figure = figures.under_shift(metrics, by_b, training_b)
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

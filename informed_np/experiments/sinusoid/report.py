"""What the main sinusoid report says and shows about the scores."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from informed_np.experiments.common.figures import by_knowledge, training_sections
from informed_np.experiments.common.model_names import AR
from informed_np.experiments.common.summary import binned, by_model, grid
from informed_np.experiments.sinusoid import figures
from informed_np.experiments.sinusoid.findings import PAPER_TABLE, findings
from informed_np.experiments.sinusoid.setup import SinusoidSetup, introduction
from informed_np.report.page import Page, Section
from informed_np.report.tables import select


def page(
    setup: SinusoidSetup, scores: pd.DataFrame, tables: Mapping[str, pd.DataFrame], examples: list[Section]
) -> Page:
    shift = setup.experiment.shift
    sections = [
        *_score_sections(setup, scores, tables["metrics"], tables["summary"]),
        *examples,
        *_paper_sections(tables["metrics"], shift),
        *training_sections(tables["history"]),
    ]
    title = "Informed neural processes on sinusoids" + (", under a shift in b" if shift == "ood_b" else "")
    return Page(title, introduction(setup.experiment), list(findings(scores, tables["summary"], shift)), sections)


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


def paper_section(
    model: str, rows: pd.DataFrame, caption: str, published: pd.DataFrame | None, by: str = "knowledge"
) -> Section:
    """A model's `nll_paper` by context size and `by`, beside the paper's table if it has one."""
    if published is not None:
        caption += " The paper's figures are in brackets."
    return Section(f"paper_{model}", f"nll_paper of {model}", caption, table=grid(rows, 1, published, by))


def _score_sections(
    setup: SinusoidSetup, scores: pd.DataFrame, metrics: pd.DataFrame, summary: pd.DataFrame
) -> Iterator[Section]:
    test = select(metrics[~metrics.model.str.endswith(AR)], split="test")
    shifted = setup.experiment.shift == "ood_b"
    caption = (
        "After the paper's Figure A.5. A gap of zero is the limit. The table averages over context sizes, and "
        "its first column over knowledge patterns too (np has only one)."
    )
    figure = by_knowledge(test, ["none", "b"] if shifted else ["none", "a", "b", "ab"])
    yield Section("against_bayes", "How close is each model to exact Bayes?", caption, figure, headline(summary))
    if shifted:
        caption = (
            "After Figure 5. Test tasks have higher frequencies than most training tasks. On each split, exact uses "
            "that split's true prior, which no learner is given."
        )
        test_b, training_b = (np.asarray(tasks)[:, 1] for tasks in (setup.test_tasks, setup.training_tasks))
        by_b = binned(select(scores, split="test", n_context=0), test_b, np.arange(0, 6.6, 0.5))
        figure = figures.under_shift(metrics, by_b, training_b)
        yield Section("shift", "Does knowledge bridge the shift?", caption, figure)
    else:
        caption = (
            "After Figure 4. Relative ΔAUC is the area between the informed and uninformed curves of nll_paper, as "
            "a share of the uninformed area. That area can be near zero for a good model, which inflates the share: "
            "the plain change in nll, on the right, is the steadier measure."
        )
        informed = [model for model in test.model.unique() if model not in ("np", "nuts")]
        figure = figures.value_of_knowledge(test, select(summary, split="test"), informed)
        yield Section("knowledge", "What is each piece of knowledge worth?", caption, figure)


def _paper_sections(metrics: pd.DataFrame, shift: str) -> Iterator[Section]:
    caption = (
        "After Table A.3: minus the log of the joint density of 100 targets, averaged over 32 sampled curves. It is "
        "far too high when little is known, even for exact Bayes, and serves only to compare with the paper."
    )
    for model, rows in select(metrics, split="test", metric="nll_paper").groupby("model", sort=False):
        if model in ("inp", "conjugate", "exact"):
            yield paper_section(model, rows, caption, PAPER_TABLE if model == "inp" and shift == "none" else None)
            caption = "The same estimator."

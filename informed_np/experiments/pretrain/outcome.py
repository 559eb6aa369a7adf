"""A finished study, and the tables and sentences that all of its reports draw from it."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any

import pandas as pd

from informed_np.evaluation.metrics import metrics_table, paired_difference
from informed_np.experiments.common.findings import Difference
from informed_np.experiments.pretrain import paper
from informed_np.experiments.pretrain.arms import ARMS
from informed_np.experiments.pretrain.problems import Problem
from informed_np.experiments.pretrain.setup import PretrainSetup
from informed_np.report.tables import pivot_text, select, with_error

LABELS = ["data", "network", "copies", "kept_layers"]
SPLIT_NAMES = {"usps": "USPS", "usps_margin": "USPS with MNIST's margin"}


@dataclasses.dataclass(frozen=True, eq=False)
class Outcome:
    """`scores` has a repetition as each `task`."""

    study: str
    setup: PretrainSetup
    problems: list[Problem]
    notes: list[str]
    scores: pd.DataFrame
    history: pd.DataFrame

    @property
    def metric(self) -> str:
        return self.problems[0].metric

    @property
    def models(self) -> list[str]:
        return list(self.scores.model.unique())

    @property
    def unit(self) -> int:
        """People read accuracy in percent."""
        return 100 if self.metric == "accuracy" else 1

    @functools.cached_property
    def means(self) -> pd.DataFrame:
        """The test scores over repetitions, with the paper's as `paper` and the test set's name as `on`."""
        scores = self.scores[self.scores.split != "val"].fillna({"kept_layers": -1})
        table = metrics_table(scores, LABELS).merge(paper.ACCURACY.rename(columns={"value": "paper"}), how="left")
        table[["value", "stderr", "paper"]] *= self.unit
        return table.assign(on=table.split.map(SPLIT_NAMES).fillna(table.data.str.upper()))

    def gain(self, first: dict[str, Any], second: dict[str, Any], **where: Any) -> Difference:
        """The first selection's score minus the second's, paired by repetition."""
        rows = select(self.scores, **where)
        value, error = paired_difference(select(rows, **first), select(rows, **second), self.metric)
        return self.unit * value, self.unit * error

    def table(self, keys: Sequence[str], column: str, title: str, with_paper: bool = False) -> pd.DataFrame:
        text = [with_error(row, 1 if self.unit > 1 else 2) for row in self.means.itertuples()]
        rows = self.means.assign(text=text)
        if with_paper:
            rows["text"] += ["" if pd.isna(value) else f"  [{value:.1f}]" for value in rows.paper]
        return pivot_text(rows, keys, column, title).rename(columns={"on": "test set"})

    def headline(self, varied: Sequence[str]) -> pd.DataFrame:
        if varied:
            return self.table(["on", "model", "n_context"], varied[-1], f"{varied[-1]}={{}}")
        return self.table(["on", "model"], "n_context", f"{self.metric}{' %' if self.unit > 1 else ''}, n={{}}")

    def method(self) -> str:
        counts = " or ".join(dict.fromkeys(str(p.schedule.repeats(self.setup.experiment)) for p in self.problems))
        arms = " ".join(f"{name} {ARMS[name].description}." for name in self.models)
        return (
            f"{arms} All arms get the same real examples, batches, steps and settings, and keep their last weights. "
            f"Each of {counts} repetitions redoes both phases, with new weights and examples. Text and tables give ± "
            f"one standard error over repetitions, and bands two."
        )

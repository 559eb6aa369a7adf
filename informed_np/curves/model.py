"""The fitted model that users hold."""

import dataclasses
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from informed_np.curves import model_folder
from informed_np.curves.fitted import Fitted
from informed_np.curves.prediction.prediction import Prediction
from informed_np.curves.prediction.query import KnowledgeSource, read_query
from informed_np.curves.scoring.verdict import describe_input
from informed_np.tables.cells import Spelling, as_texts
from informed_np.tables.table import Source

if TYPE_CHECKING:
    from informed_np.curves.scoring.evaluate import Evaluation


class Model:
    """What `fit` and `load` return. Tables may be DataFrames, dicts of columns or paths.

    Each method that reads tables takes `missing`, `decimal` and `date_order` as `fit` does.
    """

    def __init__(self, fitted: Fitted) -> None:
        self._fitted = fitted

    @property
    def verdict(self) -> str:
        """How the model did on the tasks that fitting held out, in words."""
        return "\n".join(self._fitted.record["verdict"])

    @property
    def metrics(self) -> pd.DataFrame:
        """The scores behind the verdict, with the columns of `metrics.csv`."""
        return pd.DataFrame(self._fitted.record["metrics"])

    def predict(
        self,
        at: Any = None,
        context: Source | None = None,
        knowledge: KnowledgeSource = None,
        *,
        missing: object = (),
        decimal: str | None = None,
        date_order: str | None = None,
    ) -> Prediction:
        """Predict one task, or many if the tables have the task column.

        Args:
            at: Where to predict: an array of x, or a table with the x columns. By default, across the training range.
            context: The task's readings so far, with the columns that the model was fitted on.
            knowledge: A dict of the fields that are known, or a table with a row for each task. In a list of these,
                later values replace earlier ones.
        """
        spelling = self._spelling(missing, decimal, date_order)
        return Prediction(self._fitted, read_query(self._fitted, at, context, knowledge, spelling))

    def suggest(
        self,
        at: Any = None,
        context: Source | None = None,
        knowledge: KnowledgeSource = None,
        *,
        count: int = 3,
        seed: int = 0,
        missing: object = (),
        decimal: str | None = None,
        date_order: str | None = None,
    ) -> pd.DataFrame:
        """What to find out next about one task: `count` readings among `at`, and each missing field, best first.

        `gain` is the expected drop in epistemic uncertainty, in nats, averaged over `at`. A reading's gain assumes
        that those ranked above it are taken too. A field's gain is its own.
        """
        from informed_np.curves.prediction.suggest import suggest

        query = read_query(self._fitted, at, context, knowledge, self._spelling(missing, decimal, date_order))
        return suggest(self._fitted, query, count, seed)

    def evaluate(
        self,
        readings: Source,
        knowledge: KnowledgeSource = None,
        *,
        out: str | os.PathLike[str] | None = None,
        seed: int = 0,
        missing: object = (),
        decimal: str | None = None,
        date_order: str | None = None,
    ) -> "Evaluation":
        """Score the model and the baseline on new tasks. With `out`, write the report to that folder."""
        from informed_np.curves.scoring.evaluate import evaluate  # Matplotlib is slow to import.

        spelling = self._spelling(missing, decimal, date_order)
        return evaluate(self._fitted, readings, knowledge, None if out is None else Path(out), spelling, seed)

    def info(self) -> str:
        """The model, its columns, fields and ranges, and its verdict."""
        record = self._fitted.record
        members = (
            f", {record['members']} member(s) at training step {record['best_step']:,}" if record["members"] else ""
        )
        columns = describe_input(self._fitted.columns, record["tasks"], record["readings"])
        return f"Model: {record['model']}{members}, seed {record['seed']}.\n\n{columns}\n\n{self.verdict}"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model folder, or replace one. An interrupted save leaves the old model whole."""
        model_folder.save(self._fitted, Path(path))

    def __repr__(self) -> str:
        return f"<Model {self._fitted.record['model']} of {', '.join(self._fitted.columns.outputs)}>"

    def _spelling(self, missing: object, decimal: str | None, date_order: str | None) -> Spelling:
        return Spelling(self._fitted.columns.missing + as_texts(missing), decimal, date_order)


def load(path: str | os.PathLike[str], *, tower: str | os.PathLike[str] | None = None) -> Model:
    """Open a model folder, on whatever device there is.

    A model with a text field fetches its tower when it first meets a new text. `tower` names a copy to use instead.
    """
    fitted = model_folder.load(Path(path))
    return Model(fitted if tower is None else dataclasses.replace(fitted, columns=fitted.columns.with_encoder(tower)))

"""The fitted model that users hold."""

import dataclasses
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from informed_np.core.choices import DRAWS
from informed_np.curves import model_folder
from informed_np.curves.columns.description import describe_columns, tabulate_columns
from informed_np.curves.columns.known import KnowledgeSource
from informed_np.curves.fitted import Fitted
from informed_np.curves.prediction.expectations import Expect, in_lines, listed
from informed_np.curves.prediction.prediction import Prediction
from informed_np.curves.prediction.query import Query, read_query
from informed_np.curves.statements.frame import Frame
from informed_np.curves.statements.sentences import read
from informed_np.curves.statements.wording import read_as
from informed_np.tables.choices import Censored, Choices, Where
from informed_np.tables.table import Source

if TYPE_CHECKING:
    from informed_np.curves.reading.read import Tables
    from informed_np.curves.scoring.evaluate import Evaluation


class Model:
    """What `fit`, `fit_simulator`, `general` and `load` return.

    Tables may be whatever `read` takes, in any layout.

    It remembers how `fit` read its tables. A method's own reading arguments replace those choices.

    Attributes:
        verdict: How the model did on the tasks that fitting held out, in words.
        metrics: The scores behind the verdict.

    Examples:
        >>> import informed_np as inp
        >>> tables = inp.example_tables(12)
        >>> model = inp.fit(tables["readings"], task="culture", x="hour", y="density", model="gaussian")
        >>> sorted(set(model.metrics.metric))
        ['coverage90', 'nll', 'rmse']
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

    @property
    def columns(self) -> pd.DataFrame:
        """As `Tables.columns`, with training's ranges."""
        return tabulate_columns(self._fitted.columns)

    @property
    def parameters(self) -> tuple[str, ...]:
        """The names of a simulator's parameters, which `ask` takes."""
        return tuple(self._fitted.record["parameters"]) if self._fitted.has_parameters else ()

    def read(
        self,
        readings: Source,
        *,
        missing: object = (),
        censored: Censored = (),
        decimal: str | None = None,
        date_order: str | None = None,
        layout: str | None = None,
        block: object = None,
        where: Where = None,
    ) -> "Tables":
        """New readings as the model takes them: in its columns and units, with any fields and doses among them.

        Args:
            readings: A context, as `predict` takes it.
            missing, censored, decimal, date_order, layout, block, where: As in `read`.

        Examples:
            >>> import informed_np as inp
            >>> tables = inp.example_tables(12)
            >>> model = inp.fit(tables["readings"], task="culture", x="hour", y="density", model="gaussian")
            >>> len(model.read({"hour": [0, 3], "A1": [0.1, 0.2], "A2": [0.1, 0.3]}).readings)
            4
        """
        choices = self._choices.updated(Choices.of(missing, censored, decimal, date_order, layout, block, where))
        return self._read(readings, choices)

    def predict(
        self,
        at: Any = None,
        context: Source | None = None,
        knowledge: KnowledgeSource = None,
        *,
        events: Source | None = None,
        expect: Expect = (),
        draws: int = DRAWS,
        slip_guard: bool = True,
        missing: object = (),
        censored: Censored = (),
        decimal: str | None = None,
        date_order: str | None = None,
        layout: str | None = None,
        block: object = None,
        where: Where = None,
    ) -> Prediction:
        """Predict one task, or many if the tables have the task column.

        Args:
            at: Where to predict: an array of x, or a table with the x columns and any inputs. By default, across
                the training range.
            context: The task's readings so far, with the columns that the model was fitted on.
            knowledge: A dict of the fields that are known, or a table with a row for each task. In a list of these,
                later values replace earlier ones.
            events: A table of the events, past and planned. It takes over from the context's dose rows at its first.
            expect: Statements in plain English, such as "never falls": one or a list. For several tasks, also a dict
                of those by task, or a table of the task and a `statement`.
            draws: How many curves stand for the prediction under statements. More are slower and more exact.
            slip_guard: Outweigh a context reading that nothing explains, if the model was fitted with the guard.
            missing, censored, decimal, date_order, layout, block, where: As in `read`.

        Examples:
            >>> import informed_np as inp
            >>> tables = inp.example_tables(12)
            >>> model = inp.fit(tables["readings"], task="culture", x="hour", y="density", model="gaussian")
            >>> model.predict(at=[12, 18, 24], context=tables["today"]).mean.shape
            (3,)
        """
        choices = self._choices.updated(Choices.of(missing, censored, decimal, date_order, layout, block, where))
        fitted, query = self._query(at, context, knowledge, events, expect, choices, slip_guard)
        return Prediction(fitted, query, expect=expect, draws=draws)

    def interpret(self, *texts: str | Sequence[str]) -> pd.DataFrame:
        """How some statements would be read, over training's range of x. Nothing is predicted.

        Args:
            texts: In plain English, singly or in lists. One that can't be read raises an `InputError`.

        Examples:
            >>> import informed_np as inp
            >>> tables = inp.example_tables(12)
            >>> model = inp.fit(tables["readings"], task="culture", x="hour", y="density", model="gaussian")
            >>> model.interpret("probably keeps growing after 6 h").read_as[0]
            'density never falls from hour 6 to 24 (75% sure)'
        """
        frame, flat = Frame.of_model(self._fitted), [text for given in texts for text in listed(given)]
        rows = [(each.text, read_as(each, frame)) for text in flat for each in read(text, frame, False)]
        return pd.DataFrame(rows, columns=["statement", "read_as"])

    def suggest(
        self,
        at: Any = None,
        context: Source | None = None,
        knowledge: KnowledgeSource = None,
        *,
        events: Source | None = None,
        expect: Expect = (),
        draws: int = DRAWS,
        slip_guard: bool = True,
        question: str | Sequence[str] = (),
        count: int = 3,
        seed: int = 0,
        missing: object = (),
        censored: Censored = (),
        decimal: str | None = None,
        date_order: str | None = None,
        layout: str | None = None,
        block: object = None,
        where: Where = None,
    ) -> pd.DataFrame:
        """What to find out next about one task: `count` readings among `at`, and each missing field, best first.

        `gain` is the expected drop in epistemic uncertainty, in nats, averaged over `at` or over the questions. A
        reading's gain assumes that those ranked above it are taken too. A field's gain assumes nothing else. The
        table's `attrs["read_as"]` says how each sentence was read.

        Args:
            at: The x that could be read, which are also the x that matter. By default, across the training range,
                but on a curve in time only later readings are proposed.
            context, knowledge, events, expect, draws, slip_guard: What is known of the task so far, as in `predict`.
            question: What the readings should settle, as `ask` takes it: one or a list. By default, the whole curve.
            count: How many readings to suggest, up to 10.
            seed: Fixes the sampled curves that the expectation is taken over.
            missing, censored, decimal, date_order, layout, block, where: As in `read`.

        Examples:
            >>> import informed_np as inp
            >>> tables = inp.example_tables(12)
            >>> model = inp.fit(tables["readings"], task="culture", x="hour", y="density", model="gaussian")
            >>> list(model.suggest(at=[12, 18, 24], context=tables["today"], count=1).columns)
            ['kind', 'rank', 'hour', 'field', 'gain']
        """
        from informed_np.curves.prediction.suggest import check_request, suggest

        choices = self._choices.updated(Choices.of(missing, censored, decimal, date_order, layout, block, where))
        fitted, query = self._query(at, context, knowledge, events, expect, choices, slip_guard)
        check_request(query, count, seed)
        curves, lines = None, []
        if question or listed(expect) or fitted.record.get("expect") or fitted.is_general:
            prediction = Prediction(fitted, query, expect=expect, draws=draws)
            curves = prediction._curves
            lines = in_lines(prediction.expectations) + (in_lines(prediction.ask(question)) if question else [])
        advice = suggest(fitted, query, count, seed, curves, question, past=at is not None)
        advice.attrs["read_as"] = lines
        return advice

    def evaluate(
        self,
        readings: Source,
        knowledge: KnowledgeSource = None,
        *,
        events: Source | None = None,
        given: str = "random",
        question: str | Sequence[str] = (),
        out: str | os.PathLike[str] | None = None,
        seed: int = 0,
        missing: object = (),
        censored: Censored = (),
        decimal: str | None = None,
        date_order: str | None = None,
        layout: str | None = None,
        block: object = None,
        where: Where = None,
    ) -> "Evaluation":
        """Score the model on new tasks, beside a mixed model and the last reading.

        Args:
            readings: Whole curves, with the columns that the model was fitted on.
            knowledge: A table with a row for each task.
            events: A table of the tasks' events, besides any dose rows among the readings.
            given: With `first`, the verdict and the examples are about forecasts from each task's first readings.
                It also sets the readings that questions are answered from.
            question: Also score the answers to this, as `ask` takes it: one or a list.
            out: A folder to write the report to. By default nothing is written.
            seed: Fixes which readings are context and which are targets.
            missing, censored, decimal, date_order, layout, block, where: As in `read`.

        Examples:
            >>> import informed_np as inp
            >>> tables = inp.example_tables(12)
            >>> model = inp.fit(tables["readings"], task="culture", x="hour", y="density", model="gaussian")
            >>> list(model.evaluate(tables["test"]).tasks.columns)
            ['task', 'model', 'knowledge', 'nll', 'rmse', 'coverage90']
        """
        from informed_np.curves.scoring.evaluate import evaluate  # Matplotlib is slow to import.

        choices = self._choices.updated(Choices.of(missing, censored, decimal, date_order, layout, block, where))
        return evaluate(
            self._fitted,
            readings,
            knowledge,
            None if out is None else Path(out),
            choices,
            seed,
            given,
            events,
            question,
        )

    def info(self) -> str:
        """The model, its columns, fields and ranges, and its verdict.

        Examples:
            >>> import informed_np as inp
            >>> tables = inp.example_tables(12)
            >>> model = inp.fit(tables["readings"], task="culture", x="hour", y="density", model="gaussian")
            >>> model.info().splitlines()[0]
            'Model: gaussian, seed 0.'
        """
        record = self._fitted.record
        name = record["model"]
        if record["members"]:
            name += f", {record['members']} member(s) at training step {record['best_step']:,}"
        elif self._fitted.learner is not None:
            name += ", learnt in closed form"
        columns = describe_columns(self._fitted.columns, record["tasks"], record["readings"])
        return f"Model: {name}, seed {record['seed']}.\n\n{columns}\n\n{self.verdict}"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model folder, or replace one. An interrupted save leaves the old model whole.

        Args:
            path: The folder, which `load` opens again.

        Examples:
            >>> import informed_np as inp
            >>> tables = inp.example_tables(12)
            >>> model = inp.fit(tables["readings"], task="culture", x="hour", y="density", model="gaussian")
            >>> model.save("growth")
            >>> inp.load("growth").verdict == model.verdict
            True
        """
        model_folder.save(self._fitted, Path(path))

    def __repr__(self) -> str:
        return f"<Model {self._fitted.record['model']} of {', '.join(self._fitted.columns.outputs)}>"

    @property
    def _choices(self) -> Choices:
        return dataclasses.replace(self._fitted.columns.choices, flags=self._fitted.takes_censored)

    def _read(self, readings: Source, choices: Choices) -> "Tables":
        from informed_np.curves.prediction.new_tables import new_tables

        return new_tables(self._fitted, readings, choices)

    def _query(
        self,
        at: Any,
        context: Source | None,
        knowledge: KnowledgeSource,
        events: Source | None,
        expect: Expect,
        choices: Choices,
        slip_guard: bool,
    ) -> tuple[Fitted, Query]:
        return self._fitted, read_query(self._fitted, at, context, knowledge, choices, events, slip_guard)

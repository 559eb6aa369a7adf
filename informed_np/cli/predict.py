"""`informed-np predict`, `ask`, `suggest` and `evaluate`: the commands that put a fitted model to use."""

import dataclasses
import os
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from informed_np.cli.flags import Alone, Known, Reading, Texts, pairs
from informed_np.cli.outputs import check_outputs, check_table_name, write_table
from informed_np.core.choices import PICTURE_FORMATS
from informed_np.core.errors import InputError, check_choice, check_range

if TYPE_CHECKING:
    import pandas as pd

    from informed_np.curves.model import Model
    from informed_np.curves.prediction.prediction import Prediction


def predict(
    model: Path | None = None,
    /,
    *,
    known: Known | None = None,
    what_if: Texts = (),
    what_if_events: Path | None = None,
    out: Path | None = None,
    plot: Path | None = None,
    samples: int = 0,
    seed: int = 0,
    alone: Alone | None = None,
    reading: Reading | None = None,
) -> None:
    """Predict one task or many from their readings so far and what is known of them.

    Args:
        model: The folder that fit wrote. Without one, the general model predicts each curve from its own readings.
        what_if: FIELD=VALUE or INPUT=VALUE: predict the same individual, had that been otherwise. Repeatable.
        what_if_events: Predict the same individual under this table of events, in place of --events.
        out: Write the CSV table here, and not to standard output.
        plot: Also draw the prediction, as .png, .svg, .pdf or .jpg.
        samples: Add this many sampled curves: with noise to the table, and without it to the plot.
        seed: Fixes the sampled curves.
    """
    check_range("--samples", samples, 0)
    prediction = _predicted(model, known or Known(), what_if, what_if_events, out, plot, alone, reading)
    table = prediction.to_frame(samples=samples, seed=seed)
    if plot is not None:
        prediction.plot(plot, samples=samples, seed=seed)
    write_table(table, out)


def ask(
    *questions: str,
    known: Known | None = None,
    what_if: Texts = (),
    what_if_events: Path | None = None,
    out: Path | None = None,
    plot: Path | None = None,
    alone: Alone | None = None,
    reading: Reading | None = None,
) -> None:
    """Answer questions about one task's curve or many: a time, a peak, an area or a chance.

    probability answers a yes-or-no question. For a time to a level, it is the chance of getting there at all.

    Args:
        questions: The folder that fit wrote, if any, and then questions in plain English, such as "time to 10" or "peak
            above 20". Without a folder, the general model answers.
        what_if: FIELD=VALUE or INPUT=VALUE: ask about the same individual, had that been otherwise. Repeatable.
        what_if_events: Ask about the same individual under this table of events, in place of --events.
        out: Write the CSV table here, and not to standard output.
        plot: Also draw the prediction with the answers, as .png, .svg, .pdf or .jpg.
    """
    known, model = known or Known(), None
    if questions and os.path.isdir(questions[0]):  # noqa: PTH112 (Any text is safe.)
        model, questions = Path(questions[0]), questions[1:]
    elif len(questions) > 1 and re.fullmatch(r"\S*[/\\_]\S*|model\S*", questions[0]):
        raise InputError(f"{questions[0]} is not a model folder: there is none.")
    try:
        prediction = _predicted(model, known, what_if, what_if_events, out, plot, alone, reading)
        answers = prediction.ask(*questions)
    except InputError as error:
        if model is None and len(questions) > 1 and " " not in questions[0]:
            raise InputError(f"{error} If {questions[0]} is meant as the model folder, there is none.") from error
        raise
    if plot is not None:
        prediction.plot(plot, question=questions)
    write_table(answers, out)
    _say_how_read(answers)


def suggest(
    model: Path | None = None,
    /,
    *,
    known: Known | None = None,
    question: Texts = (),
    count: int = 3,
    out: Path | None = None,
    seed: int = 0,
    alone: Alone | None = None,
    reading: Reading | None = None,
) -> None:
    """Rank what to find out next: where to take readings, and which missing field to ask for.

    gain is the expected drop in uncertainty about the curve, in nats. A reading's gain assumes that those above it
    are taken too.

    Args:
        model: The folder that fit wrote. Without one, the general model advises.
        question: What the readings should settle, such as "time to 10". By default, the whole curve. Repeatable.
        count: How many readings to suggest.
        out: Write the CSV table here, and not to standard output.
        seed: Fixes the sampled curves that the gains are averaged over.
    """
    known = known or Known()
    options = dataclasses.asdict(reading or Reading())
    _check_outputs(model, known, out)
    advice = _open(model, known.tower, alone).suggest(
        **known.arguments(), question=question, count=count, seed=seed, **options
    )
    for line in advice.attrs["read_as"]:
        print(line, file=sys.stderr)
    write_table(advice.round({"gain": 4}), out)


def evaluate(
    model: Path,
    readings: Path,
    /,
    *more: Path,
    knowledge: Path | None = None,
    events: Path | None = None,
    given: Literal["random", "first"] = "random",
    question: Texts = (),
    tower: str | None = None,
    out: Path = Path("report"),
    seed: int = 0,
    reading: Reading | None = None,
) -> None:
    """Score a model on tasks that it has not seen, and write a report with calibration.

    Args:
        model: The folder that fit wrote.
        readings: A file or a folder of whole curves, with the columns that the model was fitted on.
        more: Further files like it.
        knowledge: A table with a row of knowledge for each task.
        events: A table of the tasks' events, besides any dose rows among the readings.
        given: With first, the verdict and the examples are about forecasts from each task's first readings. It also
            sets the readings that questions are answered from.
        question: Also score the answers to this, such as "peak" or "time to 10". Repeatable.
        tower: A folder with a copy of the pretrained encoder that the model was fitted with, if that can't be fetched.
        out: The folder for the report and its tables.
        seed: Fixes which readings are given and which are predicted.
    """
    from informed_np.curves.scoring.evaluate import SEEN

    options = dataclasses.asdict(reading or Reading())
    result = _open(model, tower).evaluate(
        [readings, *more], knowledge, events=events, given=given, question=question, out=out, seed=seed, **options
    )
    verdict = result.verdict.partition(f"\n{SEEN}")[0]  # That was a warning already.
    print(f"{verdict}\n\nReport: {result.report}")


def _predicted(
    model: Path | None,
    known: Known,
    what_if: Texts,
    plan: Path | None,
    out: Path | None,
    plot: Path | None,
    alone: Alone | None,
    reading: Reading | None,
) -> "Prediction":
    _check_outputs(model, known, out, plot, plan)
    if plot is not None:
        check_choice("picture format", plot.suffix.lower(), PICTURE_FORMATS)
    changes, fitted = pairs("--what-if", what_if), _open(model, known.tower, alone)
    if "" in changes.values():
        raise InputError("--what-if takes NAME=VALUE, and a value is missing.")
    from informed_np.curves.prediction.shapes import shapes_in_lines

    prediction = fitted.predict(**known.arguments(), **dataclasses.asdict(reading or Reading()))
    _say_how_read(prediction.expectations)
    for line in shapes_in_lines(prediction.shapes):
        print(line, file=sys.stderr)
    if not changes and not plan:
        return prediction
    from informed_np.tables.table import matching

    names = fitted.columns.query("role == 'input'").name.tolist()
    inputs = {name: changes.pop(name) for name in list(changes) if matching(name, names)}
    return prediction.what_if(changes or None, inputs=inputs or None, events=plan)


def _say_how_read(table: "pd.DataFrame") -> None:
    from informed_np.curves.prediction.expectations import in_lines

    for line in in_lines(table):
        print(line, file=sys.stderr)


def _check_outputs(
    model: Path | None, known: Known, table: Path | None, plot: Path | None = None, plan: Path | None = None
) -> None:
    check_table_name(table)
    tables = [
        known.at,
        known.context,
        known.knowledge,
        known.events,
        plan,
        *(each for each in known.statements if isinstance(each, Path)),
    ]
    check_outputs([table, plot], [*tables, *(model.glob("*") if model else ())])


def _open(folder: Path | None, tower: str | None, alone: Alone | None = None) -> "Model":
    from informed_np.cli import runtime
    from informed_np.curves.load import load

    runtime.use_compilation_cache()
    columns = dataclasses.asdict(alone or Alone())
    if folder is None:
        from informed_np.curves.general.model import general

        if tower is not None:
            raise InputError("--tower belongs to a model folder with a text field.")
        return general(**columns)
    if given := [f"--{name.replace('_', '-')}" for name, value in columns.items() if value]:
        raise InputError(f"A model folder knows its columns, so leave out {', '.join(given)}.")
    return load(folder, tower=tower)

"""`informed-np predict`, `suggest` and `evaluate`: the commands that put a fitted model to use."""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from informed_np.cli.flags import Known, Reading, Texts, pairs
from informed_np.cli.outputs import check_outputs, check_table_name, write_table
from informed_np.core.choices import PICTURE_FORMATS
from informed_np.core.errors import InputError, check_choice, check_range

if TYPE_CHECKING:
    from informed_np.curves.model import Model


def predict(
    model: Path,
    /,
    *,
    known: Known | None = None,
    what_if: Texts = (),
    what_if_events: Path | None = None,
    out: Path | None = None,
    plot: Path | None = None,
    samples: int = 0,
    seed: int = 0,
    reading: Reading | None = None,
) -> None:
    """Predict one task or many from their readings so far and what is known of them.

    Args:
        model: The folder that fit wrote.
        what_if: FIELD=VALUE or INPUT=VALUE: predict the same individual, had that been otherwise. Repeatable.
        what_if_events: Predict the same individual under this table of events, in place of --events.
        out: Write the CSV table here, and not to standard output.
        plot: Also draw the prediction, as .png, .svg, .pdf or .jpg.
        samples: Add this many sampled curves: with noise to the table, and without it to the plot.
        seed: Fixes the sampled curves.
    """
    known = known or Known()
    check_range("--samples", samples, 0)
    _check_outputs(model, known, out, plot, what_if_events)
    if plot is not None:
        check_choice("picture format", plot.suffix.lower(), PICTURE_FORMATS)
    changes, fitted = pairs("--what-if", what_if), _open(model, known.tower)
    if "" in changes.values():
        raise InputError("--what-if takes NAME=VALUE, and a value is missing.")
    prediction = fitted.predict(**known.arguments(), **dataclasses.asdict(reading or Reading()))
    if changes or what_if_events:
        from informed_np.tables.table import matching

        inputs = {name: changes.pop(name) for name in list(changes) if matching(name, fitted.inputs)}
        prediction = prediction.what_if(changes or None, inputs=inputs or None, events=what_if_events)
    table = prediction.to_frame(samples=samples, seed=seed)
    if plot is not None:
        prediction.plot(plot, samples=samples, seed=seed)
    write_table(table, out)


def suggest(
    model: Path,
    /,
    *,
    known: Known | None = None,
    count: int = 3,
    out: Path | None = None,
    seed: int = 0,
    reading: Reading | None = None,
) -> None:
    """Rank what to find out next: where to take readings, and which missing field to ask for.

    gain is the expected drop in uncertainty about the curve, in nats. A reading's gain assumes that those above it
    are taken too.

    Args:
        model: The folder that fit wrote.
        count: How many readings to suggest.
        out: Write the CSV table here, and not to standard output.
        seed: Fixes the sampled curves that the gains are averaged over.
    """
    known = known or Known()
    options = dataclasses.asdict(reading or Reading())
    _check_outputs(model, known, out)
    advice = _open(model, known.tower).suggest(**known.arguments(), count=count, seed=seed, **options)
    write_table(advice.round({"gain": 4}), out)


def evaluate(
    model: Path,
    readings: Path,
    /,
    *more: Path,
    knowledge: Path | None = None,
    events: Path | None = None,
    given: Literal["random", "first"] = "random",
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
        given: With first, the verdict and the examples are about forecasts from each task's first readings. The tables
            are the same either way.
        tower: A folder with a copy of the pretrained encoder that the model was fitted with, if that can't be fetched.
        out: The folder for the report and its tables.
        seed: Fixes which readings are given and which are predicted.
    """
    from informed_np.curves.scoring.evaluate import SEEN

    options = dataclasses.asdict(reading or Reading())
    result = _open(model, tower).evaluate(
        [readings, *more], knowledge, events=events, given=given, out=out, seed=seed, **options
    )
    verdict = result.verdict.partition(f"\n{SEEN}")[0]  # That was a warning already.
    print(f"{verdict}\n\nReport: {result.report}")


def _check_outputs(
    model: Path, known: Known, table: Path | None, plot: Path | None = None, plan: Path | None = None
) -> None:
    check_table_name(table)
    check_outputs([table, plot], [known.at, known.context, known.knowledge, known.events, plan, *model.glob("*")])


def _open(folder: Path, tower: str | None) -> "Model":
    from informed_np.cli import runtime
    from informed_np.curves.model import load

    runtime.use_compilation_cache()
    return load(folder, tower=tower)

"""`informed-np fit`, `info` and `example`."""

import dataclasses
from pathlib import Path

from informed_np.cli.flags import Ambiguity, Texts, pairs
from informed_np.core.choices import DEFAULT_TEXT_ENCODER
from informed_np.core.errors import InputError, check_seed, some


def fit(
    readings: Path,
    /,
    *,
    task: str,
    x: Texts = (),
    y: Texts = (),
    knowledge: Path | None = None,
    fields: Texts = (),
    kind: Texts = (),
    all_fields: bool = False,
    log_y: bool = False,
    tower: str = DEFAULT_TEXT_ENCODER,
    prototypes: Path | None = None,
    model: str = "conjugate",
    steps: int | None = None,
    seed: int = 0,
    out: Path = Path("model"),
    ambiguity: Ambiguity | None = None,
) -> None:
    """Learn from a table of many curves, say how well it went, and save the model.

    Args:
        readings: A CSV, TSV, Parquet or Excel file, with a row for each reading or a row for each task.
        task: The column that says which curve a row belongs to.
        x: The x column, or several joined by commas. Optional for a table with a row for each task.
        y: The y column, or several joined by commas. Optional likewise.
        knowledge: A table with a row of knowledge for each task.
        fields: The knowledge columns, of either table, joined by commas. By default, all of --knowledge.
        kind: COLUMN=KIND, to read a column as number, category, text, time, date or day_of_year. Repeatable.
        all_fields: Also use the fields that show no relation to the curves.
        log_y: Model the logarithm of y, which must be positive. Results stay in y's units.
        tower: The pretrained encoder of text fields: BERT, MiniLM or RoBERTa, by its Hugging Face name or folder.
        prototypes: A table of curves simulated from your equation, to learn first. It has the columns of the readings,
            and any of the fields.
        model: conjugate, inp, np, cnp, anp, convcnp (for one x column), maml or gaussian.
        steps: The most training steps, and as many for any prototypes. By default the number of tasks sets it.
        seed: Fixes the held-out tasks, the weights and every other draw.
        out: The folder to save the model in.
    """
    kinds = pairs("--kind", kind)

    from informed_np.cli import runtime
    from informed_np.curves import model_folder
    from informed_np.curves.fitting.fit import fit as fit_model

    model_folder.claim_model_folder(out)
    runtime.use_compilation_cache()
    fitted = fit_model(
        readings, task=task, x=x, y=y, knowledge=knowledge, fields=fields or None, kinds=kinds, all_fields=all_fields,
        log_y=log_y, tower=tower, prototypes=prototypes, model=model, steps=steps, seed=seed, progress=True,
        **dataclasses.asdict(ambiguity or Ambiguity()),
    )  # fmt: skip
    fitted.save(out)
    print(f"{fitted.verdict}\n\nModel: {out}")


def info(model: Path, /) -> None:
    """Describe a model folder: its columns, fields, ranges and scores.

    Args:
        model: The folder that fit wrote.
    """
    from informed_np.curves.model import load
    from informed_np.report.tables import by_context_size

    fitted = load(model)
    print(f"{fitted.info()}\n\n{by_context_size(fitted.metrics).to_string(index=False)}")


def example(folder: Path = Path("example"), /, *, seed: int = 0) -> None:
    """Write synthetic growth curves to try the other commands on.

    Args:
        folder: Where to put readings.csv, facts.csv, notes.csv, test.csv and today.csv.
        seed: Fixes the data.
    """
    from informed_np.core.system.files import write_atomically
    from informed_np.curves.example import example_tables
    from informed_np.tables.csv_output import to_csv

    check_seed(seed)
    files = {folder / f"{name}.csv": to_csv(table).encode() for name, table in example_tables(seed=seed).items()}
    others = [path for path in files if path.exists() and path.read_bytes() != files[path]]
    if others:
        raise InputError(f"{some(others)} would be overwritten. Give a new folder.")
    for path, content in files.items():
        write_atomically(path, content)
        print(path)

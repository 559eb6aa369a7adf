"""`informed-np fit`."""

import dataclasses
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from informed_np.cli.flags import ColumnRoles, Reading, SlipGuard, Texts, by_column
from informed_np.core.choices import DEFAULT_TEXT_ENCODER
from informed_np.core.errors import InputError


def fit(
    readings: Path | None = None,
    /,
    *more: Path,
    roles: ColumnRoles | None = None,
    group: Texts = (),
    all_fields: bool = False,
    y_kind: Texts = (),
    y_range: Texts = (),
    y_scale: Literal["auto", "linear"] = "auto",
    log_y: bool = False,
    expect: Texts = (),
    slip_guard: SlipGuard = True,
    tower: str = DEFAULT_TEXT_ENCODER,
    prototypes: Path | None = None,
    simulator: str | None = None,
    x_range: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    simulations: int | None = None,
    model: str = "conjugate",
    steps: int | None = None,
    seed: int = 0,
    out: Path = Path("model"),
    reading: Reading | None = None,
) -> None:
    """Learn from a table of curves or from a simulator, say how well it went, and save the model.

    Args:
        readings: A file or a folder, as the command read takes it. Use that to see how it is read.
        more: Further files like it.
        group: A column of either table whose value near twins share, such as a batch or a patient, or several joined
            by commas. Such tasks are held out together. It is a field only if --fields names it.
        all_fields: Has no effect: every field is used, and a useless one is shrunk.
        y_kind: real, positive, count or proportion, or COLUMN=KIND for one y column. By default the readings show it.
            Only a stated count has whole quantiles and samples.
        y_range: Other bounds, such as 1,9 or 0,inf, or COLUMN=LOW,HIGH for one y column.
        y_scale: With auto, a logarithmic or logit scale is chosen if the readings favour one.
        expect: A statement that holds for every task, such as "never falls". The model keeps it. Repeatable.
        slip_guard: Leave out a reading that nothing explains, and let the model outweigh one in a context.
        log_y: Model the logarithm of y, which must be positive. Results stay in y's units.
        tower: The pretrained encoder of text fields: BERT, MiniLM or RoBERTa, by its Hugging Face name or folder.
        prototypes: A table of curves simulated from your equation, to learn first. It has the columns of the readings,
            and any fields.
        simulator: FILE.py:FUNCTION, a NumPyro model or a function f(x, rng), to learn from its draws. This runs the
            file. --fields names its sites that may be known. Any readings correct it.
        x_range: The simulator's lowest and highest x, such as 0,24.
        simulations: About how many tasks to draw from it. By default 60,000.
        model: conjugate, inp, np, cnp, anp, convcnp (for one x column), maml or gaussian.
        steps: A network's most training steps, and as many for any prototypes. By default the number of tasks sets it.
            Without prototypes, conjugate is no network, and takes only a few closed-form steps.
        seed: Fixes the held-out tasks, the weights and every other draw.
        out: The folder to save the model in.
    """
    of_tables: dict[str, Any] = (roles or ColumnRoles()).arguments()
    of_tables |= {"group": group, "log_y": log_y, "expect": expect}
    of_tables |= {"all_fields": all_fields, "prototypes": prototypes}
    shared: dict[str, Any] = {
        "y_kind": by_column("--y-kind", y_kind),
        "y_range": by_column("--y-range", y_range),
        "model": model,
    }
    shared |= {"steps": steps, "seed": seed, "slip_guard": slip_guard, "progress": True}
    shared |= dataclasses.asdict(reading or Reading())
    files = None if readings is None else [readings, *more]
    if simulator is None and (x_range is not None or simulations is not None):
        raise InputError("--x-range and --simulations belong to --simulator.")
    if simulator is None and files is None:
        raise InputError("Give a table of curves to learn from, or a --simulator.")
    if simulator is not None:
        other = {"y_scale": y_scale != "auto", "tower": tower != DEFAULT_TEXT_ENCODER}
        shared |= _for_a_simulator(of_tables | other, x_range, simulations)

    from informed_np.cli import runtime
    from informed_np.curves import model_folder
    from informed_np.curves.fitting.fit import fit as fit_model

    model_folder.claim_model_folder(out)
    runtime.use_compilation_cache()
    if simulator is None:
        fitted = fit_model(files or [], **of_tables, **shared, tower=tower, y_scale=y_scale)
    else:
        from informed_np.curves.fitting.fit_simulator import fit_simulator

        fitted = fit_simulator(simulator, readings=files, **shared)
    fitted.save(out)
    print(f"{fitted.verdict}\n\nModel: {out}")


def _for_a_simulator(given: dict[str, Any], x_range: str | None, simulations: int | None) -> dict[str, Any]:
    """Its arguments among the flags of a table. Any other of those is refused."""
    if x_range is None:
        raise InputError("Give the simulator's lowest and highest x, such as --x-range=0,24.")
    arguments = {name: value for name, value in given.items() if value}
    for name in arguments.keys() & {"x", "y"}:
        arguments[name], *others = ",".join(arguments[name]).split(",")
        if others:
            raise InputError(f"A simulator has one {name} column.")
    if refused := [name for name in arguments if name not in ("task", "x", "y", "knowledge", "fields")]:
        raise InputError(f"--{refused[0].replace('_', '-').replace('kinds', 'kind')} can't go with --simulator.")
    return arguments | {"x_range": x_range} | ({} if simulations is None else {"simulations": simulations})

"""Compiling ahead what the user will probably need next, while they look at their first plot."""

import functools
import threading

import msgspec
import numpy as np

import informed_np as inp
from informed_np.explore.calls import predict_arguments
from informed_np.explore.forms import Curve, Grid
from informed_np.explore.messages import caught
from informed_np.explore.predicting import SAMPLES, model_for

_started: dict[inp.Model | None, threading.Thread] = {}


def warm_up(model: inp.Model | None, curve: Curve) -> bool:
    """Start on a model's first curve, and say whether it is still going on."""
    if model not in _started:
        _started[model] = threading.Thread(target=_rehearse, args=[model, curve], daemon=True)
        _started[model].start()
    return _started[model].is_alive()


def _rehearse(model: inp.Model | None, curve: Curve) -> None:
    """Each number of readings up to a power of two has its own programs, as have slips, questions and statements."""
    with caught():
        chosen = model_for(model, curve)
        usual = chosen.predict(**predict_arguments(curve, chosen)).plot_table(samples=1)
        drawn = usual[(usual.layer == "sample") & (usual.output == usual.output.iloc[0])]
        call = functools.partial(_with_readings, chosen, curve, drawn.x.astype(str).to_numpy(), drawn.y.to_numpy())
        peak = f"peak of {drawn.output.iloc[0]}" if usual.output.nunique() > 1 else "peak"
        statements = [f"{peak} above {level:.6g}" for level in np.quantile(drawn.y, [0.2, 0.5, 0.8])]
        call(4, peak)
        call(0, peak)
        call(4, peak, statements[:1])
        for count in (4, 12, 24) if model else (4,):  # The general model takes its readings on the host.
            call(count, peak, has_slip=True)
            call(count, peak, statements)
            call(count, peak)


def _with_readings(
    model: inp.Model,
    curve: Curve,
    x: np.ndarray,
    y: np.ndarray,
    count: int,
    question: str,
    statements: list[str] | None = None,
    has_slip: bool = False,
) -> None:
    rows, names, columns = np.linspace(0, len(x) // 2, count).astype(int), curve.readings.columns, model.columns
    values = y[rows] + has_slip * (np.arange(count) == 2) * 3 * np.ptp(y)
    cells = {names[0]: x[rows], columns.name[columns.role == "y"].iloc[0]: values.astype(str)}
    readings = Grid(names, tuple(zip(*(cells.get(name, [""] * count) for name in names), strict=True)))
    with caught():
        rehearsed = msgspec.structs.replace(curve, readings=readings, expect=tuple(statements or ()))
        prediction = model.predict(**predict_arguments(rehearsed, model))
        prediction.plot_table(samples=SAMPLES, question=question)
        prediction.next_readings(question, count=1)

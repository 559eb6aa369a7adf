"""What can be taken from the page: its results, its model, and the command and the Python that give the same."""

import io
import shlex
import tempfile
import threading
import zipfile
from pathlib import Path
from typing import Any

import pandas as pd

import informed_np as inp
from informed_np.explore.calls import general_arguments, predict_arguments
from informed_np.explore.forms import Curve
from informed_np.explore.predicting import SAMPLES, Outcome, model_for
from informed_np.tables.csv_output import to_csv

_FILES = {"at": "at.csv", "context": "readings.csv", "events": "events.csv", "knowledge": "facts.csv"}
_drawing = threading.Lock()  # Matplotlib's settings are the whole process's.


def code(model: inp.Model | None, curve: Curve) -> dict[str, str]:
    """Both run in the folder that `everything.zip` unpacks to."""
    arguments = _arguments(model, curve)
    arguments |= {name: _FILES[name] for name, value in arguments.items() if isinstance(value, pd.DataFrame)}
    general, questions = general_arguments(curve) if model is None else {}, list(curve.questions)
    folder, flags = ["model"] if model else [], _flags(general | arguments)
    commands = [["predict", *folder, *flags, "--out=prediction.csv"]]
    script = [
        "import informed_np as inp\n",
        'model = inp.load("model")' if model else f"model = inp.general({', '.join(_keywords(general))})",
        "\n    ".join(["prediction = model.predict(", *(f"{each}," for each in _keywords(arguments))]) + "\n)",
        "print(prediction.to_frame())",
    ]
    if questions:
        commands.append(["ask", *folder, *(f" {text}" if text[0] == "-" else text for text in questions), *flags])
        script.append(f"print(prediction.ask({questions!r}).to_string())")
    script.append(f"print(prediction.next_readings({questions!r}, count=1))")
    script.append(f'prediction.plot("prediction.png", samples={SAMPLES}, question={questions!r})')
    return {"command": "\n".join(shlex.join(["informed-np", *each]) for each in commands), "python": "\n".join(script)}


def _arguments(model: inp.Model | None, curve: Curve) -> dict[str, Any]:
    arguments = predict_arguments(curve, model_for(model, curve))
    if any("=" in name for name, _ in curve.knowledge):  # --know would cut it there.
        arguments["knowledge"] = pd.DataFrame([arguments["knowledge"]])
    return arguments


def _keywords(arguments: dict[str, Any]) -> list[str]:
    return [f"{name}={value!r}" for name, value in arguments.items()]


def _flags(arguments: dict[str, Any]) -> list[str]:
    flags = []
    for name, value in arguments.items():
        flag = name.replace("_", "-")
        if isinstance(value, bool):
            flags.append(f"--{flag}" if value else f"--no-{flag}")
        elif isinstance(value, dict):
            flags += [f"--know={field}={known}" for field, known in value.items()]
        else:
            flags += [f"--{flag}={each}" for each in ([value] if isinstance(value, str) else value)]
    return flags


def download(name: str, model: inp.Model | None, found: Outcome) -> bytes:
    used, _, prediction, answers = found
    if prediction is None:
        raise inp.InputError("There is no prediction to take yet.")
    if name == "prediction.csv":
        return to_csv(prediction.to_frame()).encode()
    if name in ("prediction.png", "prediction.svg"):
        with _drawing, tempfile.TemporaryDirectory() as folder:
            prediction.plot(Path(folder, name), samples=SAMPLES, question=used.questions)
            return Path(folder, name).read_bytes()
    if name != "everything.zip":
        raise inp.InputError(f"There is no download {name!r}.")
    arguments, texts = _arguments(model, used), code(model, used)
    tables = {file: arguments.get(name) for name, file in _FILES.items()} | {"answers.csv": answers}
    files = {file: to_csv(table) for file, table in tables.items() if isinstance(table, pd.DataFrame)}
    results = {each: download(each, model, found) for each in ("prediction.csv", "prediction.png")}
    return zipped(
        model, files | results | {"command.sh": texts["command"] + "\n", "predict.py": texts["python"] + "\n"}
    )


def zipped(model: inp.Model | None, files: dict[str, Any]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive, tempfile.TemporaryDirectory() as folder:
        if model is not None:
            model.save(folder)
        for path in Path(folder).glob("[!.]*"):
            archive.write(path, f"model/{path.name}")
        for name, each in files.items():
            archive.writestr(name, each)
    return content.getvalue()

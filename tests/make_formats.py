"""Write a tiny model folder of each kind in the current format, with its predictions, and half a run's checkpoint.

    python tests/make_formats.py

It adds only what is missing: a fixture that a release wrote must never change.
"""

import contextlib
import dataclasses
from pathlib import Path
from unittest import mock

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
from flax import nnx

import informed_np as inp
from informed_np.curves import model_folder
from informed_np.curves.fitting import network_fit, recipes
from informed_np.training import checkpoints

FIXTURES = Path(__file__).resolve().parent / "fixtures"
QUESTION = {"context": {"hour": [1, 4], "density": [0.05, 0.19]}, "knowledge": {"temperature": 30, "medium": "lactose"}}
NOTE = {"note": "Grown on lactose, kept at 30 °C, with 3 g/L of sugar."}
_SMALL = {"convcnp": {"channels": 4}, "conjugate": {"width": 4}, "gaussian": {}}
# Each kind, and the first format that has it. Since format 2, `conjugate` is a network only after prototypes.
KINDS = dict.fromkeys(("conjugate", "np", "inp", "cnp", "anp", "convcnp", "maml", "gaussian", "text"), 1)
KINDS |= {"prototypes": 2, "simulator": 2, "doses": 2, "dates": 2, "course": 2}
_SOWN = pd.Timestamp("2024-05-01 09:00", tz="Europe/Paris")


def predict(path, at=(2, 12, 20)):
    """A table that rests on all that the folder of its kind holds. Columns named `drawn_` come from random draws."""
    at, context = list(at), QUESTION["context"]
    if path.name in ("text", "course"):
        note = NOTE if path.name == "text" else {"note": _forecast(0.4, 1.3, 9)}
        return inp.load(path, tower=FIXTURES / "encoders/bert").predict(at, context, note).to_frame()
    model = inp.load(path)
    if path.name == "doses":
        tables = inp.example_doses(1)
        at = {"TIME": [26, 40], "flow": [80, 100]}
        return model.predict(at, _with_input(tables["patient"]), events=tables["plan"]).to_frame()
    if path.name == "dates":
        context = {"seen": [_SOWN, _SOWN + pd.Timedelta(hours=4)], "density": [0.05, 0.19], "cells": [2, 8]}
        table = model.predict([_SOWN + pd.Timedelta(hours=12)], context, {"sown": "2024-05-01"}).to_frame()
        return table[["output", "mean", "std"]].rename(columns={"mean": "drawn_mean", "std": "drawn_std"})
    prediction = model.predict(at, **QUESTION)
    table = prediction.to_frame()
    return table.assign(drawn_plateau=prediction.ask("plateau")["mean"][0]) if path.name == "simulator" else table


def train(checkpoints=None):
    def loss(model, x, key):
        return ((model(x) - x.sum(axis=1, keepdims=True)) ** 2).mean()

    return inp.train(
        nnx.Linear(2, 1, rngs=nnx.Rngs(0)),
        loss,
        lambda key: jax.random.normal(key, (4, 2)),
        lambda model: loss(model, jnp.eye(2), None),
        inp.TrainSettings(steps=20, learning_rate=0.05, cosine=True, weight_decay=0.1, validate_every=10),
        jax.random.key(0),
        checkpoints=checkpoints,
    )


def _small_recipe(name, *sizes):
    full, held = recipes.recipe(name, *sizes)
    return dataclasses.replace(full, options=full.options | _SMALL.get(name, {"width": 8}), members=2), held


def _culture(hours, rng):
    temperature, medium = rng.uniform(20, 40), rng.choice(["glucose", "lactose"])
    plateau, rate = rng.lognormal(0.2 * (medium == "glucose"), 0.2), temperature / 70 * rng.lognormal(0, 0.1)
    density = plateau / (1 + (plateau / 0.035 - 1) * np.exp(-rate * hours)) * rng.lognormal(0, 0.05, len(hours))
    return density, {"temperature": temperature, "medium": medium, "plateau": plateau}


def _with_input(records):
    return records.assign(flow=90 + 20 * np.sin(records.TIME / 9 + records.ID), site="A")


def _forecast(early, late, hour):
    return f"Rises sharply early to {early:.1f} by hour {hour}, then levels off at {late:.1f} by hour 24."


def _on_dates(readings):
    sown = _SOWN + pd.to_timedelta(pd.factorize(readings.culture)[0] * 29, "D")
    seen, cells = sown + pd.to_timedelta(readings.hour.to_numpy(), "h"), (40 * readings.density).round()
    table = readings.assign(seen=seen, cells=cells, sown=sown.strftime("%Y-%m-%d")).drop(columns="hour")
    options = {"y_kind": {"cells": "count"}, "since_start": True, "expect": "density ends above 0.5"}
    return inp.fit(table, task="culture", x="seen", y=["density", "cells"], fields="sown", **options)


def _fitted(path):
    tables = inp.example_tables(12)
    columns = {"task": "culture", "x": "hour", "y": "density"}
    if path.name == "doses":
        options = {"fields": "WT", "inputs": "flow", "where": "site=A", "censored": "BLQ=<2"}
        return inp.fit(_with_input(inp.example_doses(12)["study"]), task="ID", x="TIME", y="DV", **options)
    if path.name == "dates":
        return _on_dates(tables["readings"])
    if path.name == "course":
        curves = tables["readings"].groupby("culture").density
        notes = map(_forecast, curves.median(), curves.max(), range(4, 16))
        knowledge = {"culture": list(curves.groups), "note": list(notes)}
        return inp.fit(tables["readings"], **columns, knowledge=knowledge, tower=FIXTURES / "encoders/bert")
    if path.name == "simulator":
        real = {"readings": tables["readings"], "knowledge": tables["facts"][["culture", "temperature"]]}
        return inp.fit_simulator(_culture, (0, 24), "temperature,medium", **real, **columns, simulations=1000)
    options = {"knowledge": tables["notes" if path.name == "text" else "facts"]}
    if path.name == "prototypes":
        options["prototypes"] = inp.example_tables(12, seed=1)["readings"]
    elif path.name != "text":
        options["model"] = path.name
    with mock.patch.object(network_fit, "recipe", _small_recipe):
        return inp.fit(tables["readings"], **columns, **options, tower=FIXTURES / "encoders/bert", steps=40)


def _write_model(path):
    _fitted(path).save(path)
    predict(path).to_csv(path.with_suffix(".csv"), index=False)


def _write_checkpoint(path):
    save = checkpoints.Checkpoints.save

    def save_once(*arguments):
        save(*arguments)
        raise KeyboardInterrupt

    with mock.patch.object(checkpoints.Checkpoints, "save", save_once), contextlib.suppress(KeyboardInterrupt):
        train(path)


def _without_local_paths(target):
    for path in (*target.glob("model.json"), *target.glob("**/commit_success.txt")):
        path.write_text(path.read_text(encoding="utf-8").replace(f"{FIXTURES}/", ""), encoding="utf-8")


if __name__ == "__main__":
    for kind in KINDS:
        if not (target := FIXTURES / f"format_{model_folder.FORMAT_VERSION}" / kind).exists():
            _write_model(target)
            _without_local_paths(target)
    if not (target := FIXTURES / f"checkpoint_{checkpoints.FORMAT_VERSION}").exists():
        _write_checkpoint(target)
        _without_local_paths(target)

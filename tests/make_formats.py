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
KINDS |= {"prototypes": 2, "simulator": 2}


def predict(path, at):
    if path.name == "text":
        return inp.load(path, tower=FIXTURES / "encoders/bert").predict(at, QUESTION["context"], NOTE).to_frame()
    return inp.load(path).predict(at, **QUESTION).to_frame()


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


def _fitted(path):
    tables = inp.example_tables(12)
    columns = {"task": "culture", "x": "hour", "y": "density"}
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
    predict(path, [2, 12, 20]).to_csv(path.with_suffix(".csv"), index=False)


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

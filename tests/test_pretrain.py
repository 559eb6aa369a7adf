"""`pretrain` on users' own models, and `fit` with prototypes."""

from unittest import mock

import jax
import numpy as np
import pandas as pd
import pytest
from flax import linen, nnx

import informed_np as inp
from informed_np.cli.main import main
from informed_np.curves.columns.training_tables import training_dataset
from informed_np.curves.fitting import network_fit
from informed_np.curves.fitting.prototypes import with_prototypes
from informed_np.pretraining.labelled import Labelled
from informed_np.pretraining.supervised import supervised_loss
from informed_np.tables.choices import Choices
from informed_np.tables.tidy import read_tidy

RNG = np.random.default_rng(0)
X = RNG.normal(5, 2, (64, 2)).astype(np.float32)
CLASSES = (X, (X[:, 0] > 5).astype(int))


class WithState(nnx.Module):
    def __init__(self, rngs):
        self.norm, self.drop = nnx.BatchNorm(2, momentum=0.9, rngs=rngs), nnx.Dropout(0.2, rngs=rngs)
        self.last = nnx.Linear(2, 2, rngs=rngs)

    def __call__(self, x):
        return self.last(self.drop(self.norm(x)))


class LinenWithState(linen.Module):
    @linen.compact
    def __call__(self, x, train):
        x = linen.BatchNorm(use_running_average=not train, momentum=0.9)(x)
        return linen.Dense(2)(linen.Dropout(0.2, deterministic=not train)(x))


def test_prototypes_teach_what_the_data_leaves_open():
    """The data never varies its second input, so only the equation can set that weight."""
    model, data = nnx.Linear(2, 1, rngs=nnx.Rngs(0)), ((X - 5) * [1, 0], 2.5 * (X[:, 0] - 5))
    before = np.array(model.kernel[...])
    points = inp.prototypes.from_equation(lambda x: x @ [2, -3], X - 5)
    found = inp.pretrain(model, points, data, prototype_steps=300, steps=200, learning_rate=0.1)
    np.testing.assert_allclose(found.before_tuning.kernel[:, 0], [2, -3], atol=0.01)
    np.testing.assert_allclose(found.model.kernel[:, 0], [2.5, -3], atol=0.01)
    assert (model.kernel[...] == before).all()
    assert found.history.groupby("phase").step.max().to_dict() == {"prototypes": 300, "data": 200}


@pytest.mark.parametrize("kind", ["nnx", "linen"])
def test_batch_statistics_are_kept_and_dropout_is_off_afterwards(kind):
    start = WithState(nnx.Rngs(0)) if kind == "nnx" else LinenWithState()
    model = inp.pretrain(start, None, CLASSES, steps=100, learning_rate=0.1).model
    mean = model.norm.mean[...] if kind == "nnx" else model.variables["batch_stats"]["BatchNorm_0"]["mean"]
    np.testing.assert_allclose(mean, X.mean(axis=0), atol=0.3)
    assert (model(X).argmax(axis=1) == CLASSES[1]).mean() > 0.9
    np.testing.assert_allclose(model(X[:1]), model(X)[:1], atol=1e-5)
    if kind == "linen":
        np.testing.assert_allclose(start.apply(model.variables, X, train=False), model(X))


def test_dropout_follows_the_steps_key():
    model = WithState(nnx.Rngs(0))
    losses = [supervised_loss(nnx.clone(model), Labelled(*CLASSES), jax.random.key(seed)) for seed in (0, 0, 1)]
    assert losses[0] == losses[1] != losses[2]


@pytest.mark.parametrize(
    ("prototypes", "data", "words"),
    [
        (None, X, "pair of arrays"),
        (None, (X, CLASSES[1][:3]), "Each x needs one y"),
        (None, (X, ["a"] * 64), "Number the classes"),
        (None, (X * np.nan, CLASSES[1]), "example 0 is not finite"),
        (None, (X, CLASSES[1] + 1), "classes 1 to 2"),
        (None, (X, X[:, 0]), r"gives shape \[2\], and y has \[1\]"),
        (None, (X[:, :1], CLASSES[1]), "can't take a batch"),
        ((X[:, :1], CLASSES[1]), CLASSES, r"\[1\] in the prototypes, and \[2\] in the data"),
        ((X, X), CLASSES, "whole numbers in the data"),
        (None, pd.DataFrame({"t": [1], "y": [2]}), "pair of arrays"),
    ],
)
def test_arrays_that_do_not_fit_are_named(prototypes, data, words):
    with pytest.raises(inp.InputError, match=words):
        inp.pretrain(nnx.Linear(2, 2, rngs=nnx.Rngs(0)), prototypes, data)


@pytest.mark.filterwarnings("error::informed_np.InputWarning")
@pytest.mark.parametrize(("data", "part"), [((60 * X, X), "x"), ((X, X + 2000), "y")])
def test_data_on_another_scale_than_the_prototypes_is_warned_of(data, part):
    with pytest.raises(inp.InputWarning, match=f"^{part} reaches"):
        inp.pretrain(nnx.Linear(2, 2, rngs=nnx.Rngs(0)), (X, X), data)


@pytest.mark.parametrize("augment", [inp.Warp, lambda x: x, lambda key, x: x[:1]])
def test_a_wrong_augment_is_named(augment):
    with pytest.raises(inp.InputError, match="augment"):
        inp.pretrain(nnx.Linear(2, 2, rngs=nnx.Rngs(0)), CLASSES, CLASSES, augment=augment)


def decay(hours, rng):
    dose = rng.uniform(1, 5)
    return dose * np.exp(-rng.uniform(0.2, 0.4) * hours), {"dose": dose}


def curves(count, noise, rng):
    hours, frames = np.arange(8.0), []
    for number in range(count):
        y, facts = decay(hours, rng)
        frames.append(pd.DataFrame({"id": number, "hour": hours, "y": y + noise * rng.normal(size=8)} | facts))
    return pd.concat(frames)


@pytest.fixture(scope="module")
def dataset():
    table = curves(4, 0.1, np.random.default_rng(0)).assign(dose=3)
    return training_dataset(read_tidy(table, "id", "hour", "y", None, "dose", None, Choices()))


def test_simulated_curves_are_the_functions_and_widen_a_field_that_never_varied(dataset):
    real, simulated = with_prototypes(dataset, decay, 0)
    at_start = simulated.x[:, 0] == 0
    np.testing.assert_allclose(simulated.y[at_start, 0], simulated.known[simulated.task[at_start], 0])
    assert (simulated.x.min(), simulated.x.max()) == (0, 7)
    assert (dataset.columns.fields[0].used, real.columns.fields[0].used, real.columns.fields[0].known) == (
        False,
        True,
        4,
    )


@pytest.mark.parametrize(
    ("prototypes", "words"),
    [
        ((X, X), "is for pretrain"),
        (lambda x: x, r"f\(x, rng\)"),
        (lambda x, rng: x[:2], "must return y of shape"),
        (lambda x, rng: np.full_like(x, np.inf), "not finite"),
        (lambda x, rng: (x, {"doze": 1}), "Did you mean 'dose'"),
        ({"id": [1, 1], "hour": [60, 120], "y": [1, 2]}, "Are the units the same"),
        ({"id": [1, 1], "time": [1, 2], "y": [1, 2]}, "Unknown column 'hour' in the prototypes"),
    ],
)
def test_bad_prototypes_are_named(dataset, prototypes, words):
    with pytest.raises(inp.InputError, match=words):
        with_prototypes(dataset, prototypes, 0)


@pytest.mark.parametrize(
    ("column", "factor", "words"),
    [
        ("hour", 60, "over 10 times as wide"),
        ("hour", 1 / 24, "less than half"),
        ("dose", 70, "'dose'"),
        ("y", 1e3, "'y'"),
    ],
)
def test_prototypes_in_other_units_are_warned_of(dataset, column, factor, words):
    table = curves(20, 0, np.random.default_rng(0))
    with pytest.warns(inp.InputWarning, match=f"{words}.*Are the units the same"):
        with_prototypes(dataset, table.assign(**{column: factor * table[column]}), 0)


def test_a_field_and_a_range_that_only_the_prototypes_have(dataset):
    def warmed(x, rng):
        y, facts = decay(x, rng)
        return y, facts | {"warmth": rng.uniform(20, 30)}

    real, simulated = with_prototypes(dataset, warmed, 0, (0, 21))
    assert real.columns.axes[0].knots == (0, 21) and simulated.x.max() > 20 and real.columns is simulated.columns
    assert [field.name for field in real.columns.fields] == ["dose", "warmth"]
    assert np.isnan(real.known[:, 1]).all() and 20 < simulated.known[:, 1].min() < 21
    table = curves(20, 0, np.random.default_rng(0)).eval("hour = 2 * hour\nbatch = id % 3\nwind = hour")
    assert [field.name for field in with_prototypes(dataset, table, 0)[0].columns.fields] == ["dose", "batch"]
    assert with_prototypes(dataset, table, 0, more=())[0].columns.axes[0].knots == (0, 14)


def test_a_field_that_is_named_like_y_is_not_taken_from_it():
    table, facts = curves(4, 0.1, np.random.default_rng(0)), {"id": range(4), "y": [1, 2, 3, 4]}
    dataset = training_dataset(read_tidy(table, "id", "hour", "y", facts, None, None, Choices()))
    assert np.isnan(with_prototypes(dataset, table, 0)[1].known[:, 0]).all()
    with pytest.raises(inp.InputError, match="also a column"):
        with_prototypes(dataset, lambda x, rng: (x, {"y": 1}), 0)


def test_the_command_trains_on_a_table_of_prototypes(tmp_path, monkeypatch):
    """`test_guides.py` has a whole fit that learns from prototypes."""
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    curves(4, 0.1, rng).to_csv("real.csv", index=False)
    curves(200, 0, rng).to_csv("simulated.csv", index=False, sep=";")
    arguments = ["fit", "real.csv", "--task=id", "--x=hour", "--y=y", "--fields=dose", "--prototypes=simulated.csv"]
    assert main([*arguments, "--model=gaussian"]) == 2
    with mock.patch.object(network_fit, "train_ensemble", side_effect=inp.TrainingError) as training:
        assert main(arguments) == 1
    _, layout, real, *_, simulated = training.call_args.args
    assert (layout.schema.names, len(real.counts), len(simulated.counts)) == (("dose",), 4, 200)
    at_start = simulated.points.x[:, 0] == simulated.points.x.min()
    assert np.corrcoef(simulated.points.y[at_start, 0], simulated.knowledge.values[:, 0])[0, 1] > 0.999
